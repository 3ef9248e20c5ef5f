# ./dev package, install-test and fresh-test: what is released, and trials of it.

# Sets `release`, the name of the tarball that it leaves in build/ and of the directory inside.
make_release() {
    build build dist
    release=$(make_variables build distdir)
}

build_packages() {
    local release source
    make_release
    [[ nestd-$(dpkg-parsechangelog -S Version) == "$release" ]] || {
        say "debian/changelog does not open with the version of $release; add an entry for it"
        return 1
    }
    rm -rf build/packages
    mkdir build/packages
    tar -C build/packages -xf "build/$release.tar.gz"
    source=build/packages/$release

    # debhelper gives the build a home of its own, where ccache would start empty.
    if command -v ccache >/dev/null; then
        CCACHE_DIR=$(ccache --get-config cache_dir)
        export CCACHE_DIR
    fi
    say "packaging $release"
    (cd "$source" && DEB_BUILD_OPTIONS="nocheck ${DEB_BUILD_OPTIONS:-}" \
        quietly dpkg-buildpackage --build=binary --no-sign --build-profiles=nocheck -J"$JOBS")
    rm -rf "$source"
    say "running lintian"
    lintian --allow-root --fail-on error build/packages/*.changes >&2
    printf '%s\n' "$ROOT"/build/packages/*.deb
}

# The clone has only what is committed.
run_install_test() {
    local release
    make_release
    tests/install/fresh-prefix.sh "$ROOT/build/$release.tar.gz" "file://$ROOT" "$@"
}

run_fresh_test() {
    (($#)) || set -- bookworm trixie
    mkdir -p build
    git archive --output build/committed.tar HEAD
    as_root tests/install/fresh-debian.sh "$CACHE/fresh" build/committed.tar "$@"
}
