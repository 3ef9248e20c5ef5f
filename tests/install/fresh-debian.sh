#!/usr/bin/env bash
# Runs first-steps.sh in a bare tree of each Debian release that is named. Needs root.
# Usage: fresh-debian.sh CACHE SOURCE_TAR RELEASE...
# CACHE keeps the bare trees, apt's downloads, and the tree of a run that failed.
set -euo pipefail

HERE=$(dirname "$(realpath "$0")")

# The mirror and the proxy are those of this machine's apt.
make_bare_tree() {
    local mirror
    # shellcheck disable=SC2016 # apt's own variable
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n '/^http/{p;q}')
    echo "making a bare tree in $bare"
    rm -rf --one-file-system "$bare.new"
    (
        eval "$(apt-config shell http_proxy Acquire::http::Proxy https_proxy Acquire::https::Proxy)"
        export http_proxy https_proxy
        unshare --mount debootstrap --variant=minbase "$release" "$bare.new" ${mirror:+"$mirror"}
    ) >"$bare.log" 2>&1 || {
        tail "$bare.log" >&2
        return 1
    }
    mv "$bare.new" "$bare"
}

# The tree shares this machine's network and its ways to packages, so it must start no service.
fill_tree() {
    rm -rf --one-file-system "$tree"
    cp -a "$bare" "$tree"
    cp /etc/{hosts,resolv.conf} "$tree/etc"
    apt-config dump Acquire::{http,https,Check-Date,Check-Valid-Until} >"$tree/etc/apt/apt.conf"
    if command -v npm >/dev/null; then
        echo "registry=$(npm config get registry)" >"$tree/root/.npmrc"
    fi
    [[ -z ${NODE_EXTRA_CA_CERTS:-} ]] || cp "$NODE_EXTRA_CA_CERTS" "$tree/etc/extra-ca.pem"
    echo force-unsafe-io >"$tree/etc/dpkg/dpkg.cfg.d/no-sync"
    install <(printf '#!/bin/sh\nexit 101\n') "$tree/usr/sbin/policy-rc.d"
    install "$HERE/first-steps.sh" "$tree"
    mkdir -p "$tree/nestd" "$downloads"
    tar -C "$tree/nestd" -xf "$source"
}

# Runs in namespaces of its own, and so its mounts and its processes end with it.
# shellcheck disable=SC2317 # unshare calls this
enter_tree() {
    mount --bind "$tree" "$tree"
    mount -t proc proc "$tree/proc"
    mount --rbind /dev "$tree/dev"
    mount --rbind /sys "$tree/sys"
    mount --bind "$downloads" "$tree/var/cache/apt/archives"
    exec env -i HOME=/root PATH=/usr/sbin:/usr/bin ${http_proxy:+"http_proxy=$http_proxy"} \
        ${https_proxy:+"https_proxy=$https_proxy"} \
        ${NODE_EXTRA_CA_CERTS:+NODE_EXTRA_CA_CERTS=/etc/extra-ca.pem} chroot "$tree" /first-steps.sh /nestd
}

if (($# < 3 || EUID != 0)); then
    echo "Usage, as root: $0 CACHE SOURCE_TAR RELEASE..." >&2
    exit 2
fi
cache=$(realpath -m "$1") source=$2 status=0 verdicts=()
mkdir -p "$cache"
export tree downloads
export -f enter_tree

for release in "${@:3}"; do
    bare=$cache/$release.bare tree=$cache/$release downloads=$cache/$release.downloads
    echo "==== $release"
    exec 9>"$tree.lock"
    flock 9
    [[ -d $bare ]] || make_bare_tree
    fill_tree
    if unshare --mount --pid --kill-child bash -euc enter_tree </dev/null 9>&-; then
        verdicts+=("$release: ok")
        rm -rf --one-file-system "$tree"
    else
        (($? != 130)) || exit 130
        verdicts+=("$release: FAILED; the logs are in $tree/nestd/")
        status=1
    fi
done
printf '%s\n' "${verdicts[@]}"
exit $status
