# ./dev web: the npm package and the game, which client/web/Makefile builds.

WEB_PACKAGES=(ca-certificates clang curl libclang-rt-dev-wasm32 lld wasi-libc)
# Node from elsewhere brings its own npm, and conflicts with Debian's.
command -v node >/dev/null || WEB_PACKAGES+=(nodejs)
command -v npm >/dev/null || WEB_PACKAGES+=(npm)

# build_web GOAL...
build_web() {
    say "building in client/web/: $*"
    locked client/web quietly make -s -j"$JOBS" -C client/web CACHE="$CACHE" "$@"
}
