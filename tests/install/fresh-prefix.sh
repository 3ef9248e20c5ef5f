#!/usr/bin/env bash
# Usage: fresh-prefix.sh TARBALL GIT_URL [CONFIGURE_OPTION...]
# Installs from each under a prefix of its own, removes the source, and uses what is left.
set -euo pipefail

tarball=$1 url=$2 options=("${@:3}")
work=$(mktemp -d)
server=''
trap '[[ -z $server ]] || kill "$server"; rm -rf "$work"' EXIT
cp "$(dirname "$0")/version.c" "$work"
unset NOTIFY_SOCKET RUNTIME_DIRECTORY STATE_DIRECTORY

fail() {
    cat "$work/log" >&2
    echo "install-test: FAILED: $*" >&2
    exit 1
}

step() {
    "$@" >"$work/log" 2>&1 || fail "$*"
}

files_in() {
    find "$1" ! -type d -printf '%P\n' | sort
}

# The same files must arrive under DESTDIR as without it, and uninstall must take them all away.
install_from_source() {
    mkdir "$work/source/build"
    cd "$work/source/build"
    step ../configure --prefix="$root/prefix" --sysconfdir="$root/settings" "${options[@]}"
    step make -j"$(getconf _NPROCESSORS_ONLN)"
    step make install DESTDIR="$work/stage"
    step test ! -e "$root"
    step make install
    step diff <(files_in "$work/stage$root") <(files_in "$root")
    step make uninstall DESTDIR="$work/stage"
    step diff /dev/null <(files_in "$work/stage")
    cd "$work"
    rm -rf source stage
    step grep -F "$root/prefix/bin/nestd --config $root/settings/nestd/nestd.conf" \
        "$root/prefix/lib/systemd/system/nestd.service"
}

run_heist() {
    local address='' tries bin=$root/prefix/bin
    "$bin/nestd" --config "$root/settings/nestd/nestd.conf" --state-dir "$root/state" --seed 1 \
        --listen 127.0.0.1:0 --set http.listen=127.0.0.1:0 --set web.listen=127.0.0.1:0 \
        --set player.starting_speed=1000000 2>"$work/nestd.log" &
    server=$!
    for ((tries = 0; tries < 300 && ${#address} == 0; tries++)); do
        sleep 0.1
        address=$(sed -nE 's/.*listening on ([0-9.]+:[0-9]+).*/\1/p;T;q' "$work/nestd.log")
    done
    cp "$work/nestd.log" "$work/log"
    [[ -n $address ]] || fail "nestd did not start"
    step "$bin/nestsim" --connect "$address" --bots 8 --seconds 8 --biome 1 --ledger "$root/eggs"
    [[ -s $root/eggs ]] || fail "no egg was brought home"
    step "$bin/nestctl" --state-dir "$root/state" status
    kill "$server"
    step wait "$server"
    server=''
}

link_program() {
    local flags
    export PKG_CONFIG_PATH=$root/prefix/lib/pkgconfig
    read -ra flags < <(pkg-config --cflags --libs nestclient)
    step cc version.c "${flags[@]}" -o version
    step diff <(pkg-config --modversion nestclient) <(LD_LIBRARY_PATH=$root/prefix/lib ./version)
}

try_source() {
    root=$work/$1
    install_from_source
    run_heist
    link_program
    [[ ! -e $root/prefix/bin/nestmod ]] ||
        step "$root/prefix/bin/nestmod" "$root/prefix/share/nestd/mods"
    [[ ! -e $root/prefix/bin/nestplay ]] || step "$root/prefix/bin/nestplay" --version
    echo "from the $1: installed, $(wc -l <"$root/eggs") eggs brought home, and a program linked"
}

mkdir "$work/source"
step tar -C "$work/source" --strip-components=1 -xf "$tarball"
try_source tarball

step git clone "$url" "$work/source"
step autoreconf --install "$work/source"
try_source clone
