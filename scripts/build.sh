# Installs Debian packages, and configures and compiles each kind of build.

BUILD_PACKAGES=(
    autoconf automake gcc libc6-dev libtool make pkgconf
    libconfig-dev libevent-dev libjansson-dev libjose-dev libprotobuf-c-dev
    libglib2.0-dev libgnutls28-dev liblua5.4-dev libmicrohttpd-dev libwslay-dev
    libpq-dev libsodium-dev libssl-dev libsqlite3-dev libsystemd-dev libutf8proc-dev
    protobuf-c-compiler tzdata
)
PLAY_PACKAGES=(fonts-dejavu-core fonts-noto-color-emoji fonts-wqy-microhei)
PLAY_PACKAGES+=(libpango1.0-dev libsdl2-dev)
TEST_PACKAGES=(
    "${PLAY_PACKAGES[@]}"
    bash-completion check clang groff-base libclang-rt-dev libenet-dev
    protobuf-compiler python3 python3-enet python3-protobuf python3-psycopg2 python3-pytest systemd
    python3-pytest-xdist python3-cffi python3-cryptography python3-dissononce python3-jwt
    chromium chromium-driver python3-selenium openssl pgbouncer postgresql prometheus xdotool xvfb
    nginx python3-wsproto x11-xkb-utils
    libjson-validator-perl python3-jsonschema python3-yaml
)
LINT_PACKAGES=("${PLAY_PACKAGES[@]}" check clang clang-format clang-tidy flake8 mypy shellcheck)
LINT_PACKAGES+=(libclang-rt-dev libenet-dev lua-check)
FUZZ_PACKAGES=(check clang libclang-rt-dev llvm)
DEBIAN_PACKAGES=("${PLAY_PACKAGES[@]}" build-essential debhelper lintian systemd)
BENCH_PACKAGES=("${PLAY_PACKAGES[@]}" check iproute2 postgresql python3 python3-psycopg2 xvfb)
BENCH_PACKAGES+=(libenet-dev nginx openssl)

SANITIZED='-O1 -gline-tables-only -fno-omit-frame-pointer'
SANITIZED+=' -fsanitize=address,undefined -fno-sanitize-recover=all'
# Tests look for a NaN in the processor's flags, so clang must not divide on a branch not taken.
SANITIZED+=' -ffp-exception-behavior=maytrap'
# Enough to guide libFuzzer. Tracing comparisons too, as build-fuzz does, would slow every test.
COUNT_EDGES=-fsanitize-coverage=inline-8bit-counters,pc-table

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "this is not Debian, so install the equivalents of these yourself: $*"
        return
    fi
    local package missing=() services=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        say "there is no sudo here, so run this as root: apt-get install ${missing[*]}"
        exit 1
    fi
    # Debian starts these as services, and the tests run their own. One that was here is left alone.
    for package in nginx pgbouncer postgresql prometheus; do
        [[ " ${missing[*]} " != *" $package "* || -e /etc/init.d/$package ]] ||
            services+=("$package")
    done
    say "installing ${missing[*]}"
    as_root apt-get -qq update || say "the package lists could not all be updated"
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=600 install --no-install-recommends "${missing[@]}" \
        >/dev/null
    for package in "${services[@]}"; do
        as_root /usr/sbin/service "$package" stop >/dev/null || true
        as_root /usr/sbin/update-rc.d "$package" disable
    done
}

# from_conda PACKAGE VERSION PROGRAM: prints the path of a program that Debian lacks. It is
# conda-forge's or, with no micromamba, the one on PATH.
from_conda() {
    local prefix=$CACHE/$1-$2
    if [[ ! -f $prefix/installed ]] && command -v micromamba >/dev/null; then
        say "installing $1 $2 in $prefix"
        rm -rf "$prefix"
        quietly micromamba create --yes --prefix "$prefix" --override-channels \
            --channel conda-forge "$1=$2" && touch "$prefix/installed" || return
    fi
    [[ -f $prefix/installed ]] && echo "$prefix/$3" || command -v "${3##*/}" || {
        say "there is no ${3##*/} here; install $1 $2, or micromamba to have it fetched"
        return 1
    }
}

# locked PATH COMMAND...: commands that run side by side take turns at the source, and at each build.
locked() {
    (
        flock 9
        "${@:2}"
    ) 9<"$1"
}

# Left to make, two builds would each write Makefile.in. The stamp shows that a run was finished.
generate() {
    local stamp=build-aux/generated
    [[ -x configure && -f Makefile.in && -f $stamp &&
        -z $(find . -path './build*' -prune -o -name '*.a[cm]' -newer $stamp -print) ]] && return
    rm -f $stamp && quietly autoreconf --install --force && touch $stamp
}

# set_up [PACKAGE...]
set_up() {
    locked . install_packages "${BUILD_PACKAGES[@]}" "$@"
    locked . generate
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    echo "$output" >&2
    return 1
}

# circumstances CC=COMPILER OPTION...: all that configure's findings depend on.
circumstances() {
    local places
    IFS=: read -ra places <<<"$(pkg-config --variable pc_path pkg-config):${PKG_CONFIG_PATH:-}"
    echo "$ROOT $*"
    "${1#CC=}" --version
    find "${places[@]}" -name '*.pc' -printf '%p %T@\n' 2>/dev/null | sort || true
}

# remove_objects DIRECTORY [FIND_TEST...]
remove_objects() {
    find "$1" \( -name '*.o' -o -name '*.lo' \) "${@:2}" -delete
}

# A directory is configured and compiled again unless it was last configured, to the end, with these
# options and with the compiler and libraries that are installed now.
configure() {
    local directory=$1 stamp=$1/configured options=() now
    case $directory in
    build) options=(CC=gcc CFLAGS='-O2 -g') ;;
    build-sanitize) options=(CC=clang CFLAGS="$SANITIZED $COUNT_EDGES" --enable-fuzz) ;;
    build-fuzz) options=(CC=clang CFLAGS="$SANITIZED -fsanitize=fuzzer-no-link" --enable-fuzz) ;;
    build-coverage) options=(CC=gcc CFLAGS='-O0 --coverage -fprofile-update=atomic') ;;
    build-unoptimised) options=(CC=clang CFLAGS=-O0) ;;
    build-lint) options=(CC=gcc) ;;
    esac
    now=$(circumstances "${options[@]}")
    [[ -f $directory/Makefile && -f $stamp && $(<"$stamp") == "$now" ]] && return
    rm -f "$stamp" && remove_objects "$directory" || return
    # Left to itself, configure picks bash, in which libtool is half as slow again.
    (cd "$directory" && CONFIG_SHELL=/bin/sh quietly ../configure "${options[@]}") &&
        echo "$now" >"$stamp"
}

# Automake makes the generated sources first only for `all` and `check`. Those start another make,
# which races with any other goal, so beside one use `all-am`. A file of tests takes longer to
# optimise than to run.
compile() {
    configure "$1" && quietly make -s -C "$1" generated &&
        quietly make -s -j"$JOBS" --eval '%_test.o: CFLAGS += -O0' -C "$@"
}

# build DIRECTORY [MAKE_ARGUMENT...]
build() {
    say "building in $1/"
    mkdir -p "$1" && locked "$1" compile "$@"
}

# With the flags of build/, since the benchmark compares the two.
build_last_release() {
    local old=build-$LAST_RELEASE
    say "building $LAST_RELEASE"
    set_up git libenet-dev libjwt-dev
    mkdir -p "$old"
    [[ -f $old/Makefile ]] || {
        git archive "$LAST_RELEASE" | tar -x -C "$old"
        (cd "$old" && quietly autoreconf --install && quietly ./configure CC=gcc CFLAGS='-O2 -g')
    }
    quietly make -s -j"$JOBS" -C "$old"
}

# make_variables DIRECTORY NAME...: their values, on one line.
make_variables() {
    local directory=$1
    shift
    make -s --no-print-directory -C "$directory" \
        --eval "print-variables: ; @echo $(printf "\$(%s) " "$@")" print-variables
}
