#!/usr/bin/env bash
# Boots Debian in a container with a private network, and runs checks.sh in it. Needs root.
# Usage: run.sh TREE PACKAGES
# TREE is made if it is missing and never changed after that; PACKAGES holds the .deb files.
set -euo pipefail

HERE=$(dirname "$(realpath "$0")")
SUITE=bookworm
TIME_LIMIT_SECONDS=480

make_tree() {
    [[ -d $tree ]] && return
    echo "making a Debian tree in $tree, which takes a few minutes" >&2
    rm -rf "$tree.new"
    mkdir -p "$tree.new"
    debootstrap --variant=minbase --include=systemd,dbus "$SUITE" "$tree.new" >/dev/null
    mv "$tree.new" "$tree"
}

# The container has no network, so this machine's apt fetches what the tree lacks.
# fetch DIRECTORY PACKAGE...
fetch() {
    mkdir -p "$1/partial"
    apt-get -qq install --download-only --no-install-recommends -o APT::Sandbox::User=root \
        -o Dir::State::status="$tree/var/lib/dpkg/status" -o Dir::Cache::pkgcache= \
        -o Dir::Cache::archives="$1" "${@:2}"
}

gather_packages() {
    local ours=("$packages"/{nestd,nestd-tools,libnestclient0}_*.deb)
    fetch "$work/test/packages" "${ours[@]}" openssl
    cp "${ours[@]}" "$work/test/packages"
    fetch "$work/test/postgresql" postgresql
}

repack_as_upgrade() {
    dpkg-deb --raw-extract "$packages"/nestd_*.deb "$work/upgrade"
    sed -i 's/^Version: .*/&+upgrade/' "$work/upgrade/DEBIAN/control"
    dpkg-deb -Znone --build "$work/upgrade" "$work/test/upgrade.deb" >/dev/null
}

# The container's systemd takes over the cgroup that it starts in, so it needs one of its own. The
# name is the same in each hierarchy, or systemd-nspawn would make another to match.
make_cgroups() {
    local hierarchy
    for hierarchy in /sys/fs/cgroup{,/systemd,/unified}; do
        [[ -f $hierarchy/cgroup.procs ]] || continue
        mkdir "$hierarchy/nestd-test-$$"
        cgroups+=("$hierarchy/nestd-test-$$")
    done
}

# Runs in a mount namespace, and so its mounts, with all that the container wrote, end with it.
# shellcheck disable=SC2317 # unshare calls this
boot() {
    mount -t tmpfs tmpfs /run
    mkdir /run/{changes,scratch,root}
    mount -t overlay overlay /run/root \
        -o "lowerdir=$tree,upperdir=/run/changes,workdir=/run/scratch"
    cp "$HERE/checks.service" /run/root/etc/systemd/system/
    exec timeout -k 5 "$TIME_LIMIT_SECONDS" systemd-nspawn --directory=/run/root --boot \
        --machine=nestd-test --register=no --keep-unit --private-network --link-journal=no \
        --resolv-conf=off --console=pipe --bind="$work/test:/test" systemd.unit=checks.service
}

start_container() {
    export HERE TIME_LIMIT_SECONDS tree work
    export -f boot
    (
        for cgroup in "${cgroups[@]}"; do echo "$BASHPID" >"$cgroup/cgroup.procs"; done
        exec unshare --mount bash -euc boot
    ) </dev/null >"$work/console" 2>&1 &
    container=$!
}

clean_up() {
    if [[ -n $container ]]; then
        kill "$container" 2>/dev/null || true
        wait "$container" || true
    fi
    ((${#cgroups[@]} == 0)) || find "${cgroups[@]}" -depth -type d -delete
    rm -rf "$work"
}

if (($# != 2 || EUID != 0)); then
    echo "Usage, as root: $0 TREE PACKAGES" >&2
    exit 2
fi
tree=$(realpath -m "$1") packages=$(realpath "$2") work=$(mktemp -d) container='' cgroups=()
trap clean_up EXIT

make_tree
gather_packages
repack_as_upgrade
cp "$HERE/checks.sh" "$work/test"
touch "$work/test/output"
make_cgroups
start_container
tail -n +1 --follow --pid="$container" "$work/test/output"
wait "$container" || true
container=''

if [[ ! -e $work/test/passed ]]; then
    grep -q '^fail ' "$work/test/output" || cat "$work/console" >&2
    echo "the checks under systemd FAILED" >&2
    exit 1
fi
