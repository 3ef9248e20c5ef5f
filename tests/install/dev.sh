#!/usr/bin/env bash
# ./dev builds rightly whatever came before it. The project here is a toy, whose one object file
# records whether configure found a library.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/tap.sh"
command -v autoreconf >/dev/null || skip "autoconf is missing"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work"/{bin,libraries,toy}
cp -r "$srcdir"/{dev,scripts} "$work/toy"
chmod -R u+w "$work/toy"
cd "$work/toy" || exit
unset MAKEFLAGS MAKELEVEL
export PATH=$work/bin:$PATH PKG_CONFIG_PATH=$work/libraries
install <(printf '#!/bin/sh\necho installed\n') "$work/bin/dpkg-query"

cat >configure.ac <<'END'
AC_INIT([toy], [1])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign])
echo "$CFLAGS" >>../configured
PKG_CHECK_MODULES([YOLK], [yolk], [], [YOLK_LIBS=none])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
test -z "$INTERRUPT" || { : >Makefile; kill $$; }
END
cat >Makefile.am <<'END'
generated:
all-local: toy.o
toy.o: ; mkdir busy && echo $(YOLK_LIBS) >$@ && sleep 0.2 && rmdir busy
END

# install_library VERSION
install_library() {
    printf 'Name:\nDescription:\nVersion: %s\nLibs: -lyolk%s\n' "$1" "$1" >../libraries/yolk.pc
}

built() {
    ./dev build && cat build/toy.o
}

expect two-commands-can-start-together 'none none' "$({ built & built; } | xargs)"
expect the-second-configures-nothing 1 "$(wc -l <configured)"

install_library 1
expect a-library-that-is-installed-later-is-used -lyolk1 "$(built)"

install_library 2
INTERRUPT=1 ./dev build 2>/dev/null
expect an-interrupted-configure-is-run-again -lyolk2 "$(built)"

sed -i "s/CFLAGS='-O2 -g'/CFLAGS=-O3/" scripts/build.sh
expect new-options-are-used -O3 "$(./dev build && tail -n 1 configured)"
finish
