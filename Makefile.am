# One non-recursive build. Each directory lists its own files in a Makemodule.am.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_builddir) \
	$(ENET_CFLAGS) $(PROTOBUF_C_CFLAGS) $(LIBCONFIG_CFLAGS) $(LIBEVENT_CFLAGS) \
	$(GLIB_CFLAGS) $(JOSE_CFLAGS) $(LIBCRYPTO_CFLAGS) $(LIBPQ_CFLAGS) $(LUA_CFLAGS) \
	$(JANSSON_CFLAGS) $(SODIUM_CFLAGS) $(SQLITE_CFLAGS) $(UTF8PROC_CFLAGS) $(SYSTEMD_CFLAGS)

# No fused multiply-add: the room step must give the same bits on every machine.
LANGUAGE_CFLAGS = -std=c17 -ffp-contract=off -fno-math-errno -pthread
WARNING_CFLAGS = -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Wwrite-strings $(WERROR)
# What the programs share with libnestclient is compiled once, as PIC, and should still be inlined.
AM_CFLAGS = $(LANGUAGE_CFLAGS) $(WARNING_CFLAGS) -fno-semantic-interposition
AM_LDFLAGS = -pthread
ARFLAGS = cr

bin_PROGRAMS =
noinst_LIBRARIES =
noinst_LTLIBRARIES =
check_LIBRARIES =
check_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES = $(BUILT_SOURCES)
EXTRA_DIST = CHANGELOG.md LICENSE README.md dev .ci .clang-format .clang-tidy .flake8 mypy.ini \
	client/CMakeLists.txt client/bindings client/csharp client/deps client/godot client/python \
	debian docs scripts tests/.clang-tidy tests/bench tests/e2e tests/systemd

# $(EMBED) HEADER NAME FILE [NAME FILE]... makes the target a C file in which each FILE is a string.
EMBED = embed() { \
	  printf '\043include "%s"\n' "$$1"; shift; \
	  while test -n "$$1"; do \
	    bytes=$$(od -An -v -tu1 "$(top_srcdir)/$$2") || return; \
	    echo "const unsigned char $$1[] = {"; \
	    echo "$$bytes" | sed 's/[0-9][0-9]*/&,/g'; \
	    echo '0};'; shift 2; \
	  done; \
	}; \
	write() { $(MKDIR_P) $(@D) && embed "$$@" >$@.new && mv $@.new $@; }; write

# Automake makes these first only for `all`, `check` and `install`.
.PHONY: generated
generated: $(BUILT_SOURCES)

# The browser game needs Node and clang, so it has a Makefile of its own, in client/web/. It is
# installed if that has left it in this build directory.
webdir = $(pkgdatadir)/web
install-data-hook:
	test ! -d web || { $(MKDIR_P) "$(DESTDIR)$(webdir)" && \
	  $(INSTALL_DATA) web/* "$(DESTDIR)$(webdir)"; }
uninstall-hook:
	rm -rf "$(DESTDIR)$(webdir)"

# Whole directories are listed above, and Python leaves its caches in them.
dist-hook:
	chmod -R u+w $(distdir)
	tar -C $(srcdir) --exclude=node_modules --exclude=dist --exclude=header.ts -cf - client/web | \
	  tar -C $(distdir) -xf -
	find $(distdir) -name __pycache__ -prune -exec rm -r {} +

include proto/Makemodule.am
include transport/Makemodule.am
include server/util/Makemodule.am
include server/nav/Makemodule.am
include server/game/Makemodule.am
include server/config/Makemodule.am
include server/record/Makemodule.am
include server/store/Makemodule.am
include server/store/sqlite/Makemodule.am
include server/store/postgres/Makemodule.am
include server/core/Makemodule.am
include server/restart/Makemodule.am
include server/login/Makemodule.am
include server/fleet/Makemodule.am
include server/match/Makemodule.am
include server/mods/Makemodule.am
include server/accounts/Makemodule.am
include server/net/Makemodule.am
include server/replicate/Makemodule.am
include server/daemon/Makemodule.am
include server/control/Makemodule.am
include server/http/Makemodule.am
include server/agones/Makemodule.am
include server/nestctl/Makemodule.am
include client/Makemodule.am
include client/play/Makemodule.am
include client-sim/Makemodule.am
include server/nestmod/Makemodule.am
include etc/mods/Makemodule.am
include deploy/Makemodule.am
include systemd/Makemodule.am
include man/Makemodule.am
include completion/Makemodule.am
include tests/Makemodule.am
