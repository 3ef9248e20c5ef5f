#!/usr/bin/env bash
# Unpacks the sources of libnestclient's dependencies. It keeps their tarballs in CACHE, and fetches
# them from a Debian mirror: apt's own, or DEBIAN_MIRROR. A line of sources.txt is a SHA-256 and a
# path in the mirror's pool/main/.
# Usage: fetch.sh CACHE DIRECTORY
set -euo pipefail
list=$(dirname "$0")/sources.txt cache=$1 directory=$2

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

# All that libsodium needs of its configure.
for header in "$directory"/libsodium-*/src/libsodium/include/sodium/version.h.in; do
    sed '/^@/d; s/@[A-Z_]*@/0/' "$header" >"${header%.in}"
done
