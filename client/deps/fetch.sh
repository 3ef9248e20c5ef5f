#!/usr/bin/env bash
# Unpacks upstream tarballs, which it keeps in CACHE and fetches from a Debian mirror: apt's own,
# or DEBIAN_MIRROR. A line of LIST is a SHA-256 and a path in the mirror's pool/main/.
# Usage: fetch.sh LIST CACHE DIRECTORY
set -euo pipefail
list=$1 cache=$2 directory=$3

fail() {
    echo "fetch.sh: $*" >&2
    exit 1
}

# is_intact FILE SHA256
is_intact() {
    [[ -f $1 && $(sha256sum <"$1") == "$2 "* ]]
}

mirrors() {
    # shellcheck disable=SC2016 # apt's own variable
    echo "${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | uniq)}"
}

# download PATH FILE SHA256
download() {
    local mirror part=$2.$$
    for mirror in $(mirrors); do
        curl --fail --silent --show-error --location --retry 3 --output "$part" \
            "${mirror%/}/pool/main/$1" || continue
        is_intact "$part" "$3" && mv "$part" "$2" && return
        echo "fetch.sh: $1 from $mirror has the wrong checksum" >&2
    done
    rm -f "$part"
    fail "cannot fetch $1; run apt-get update, set DEBIAN_MIRROR, or put the file at $2"
}

if command -v apt-config >/dev/null; then
    eval "$(apt-config shell http_proxy Acquire::http::Proxy https_proxy Acquire::https::Proxy)"
    export http_proxy https_proxy
fi
mkdir -p "$cache"
while read -r sha256 path; do
    file=$cache/${path##*/}
    is_intact "$file" "$sha256" || download "$path" "$file" "$sha256"
    tar -C "$directory" --no-same-owner -xf "$file"
done <"$list"
