# ./dev sdk and ./dev sdk-test. Every archive is built from the tree that the source archive holds.

SDKS=(c godot csharp npm)
NATIVE_PACKAGES=(cmake gcc gcc-mingw-w64-x86-64-win32 libc6-dev ninja-build rsync zip)
SDK_TEST_PACKAGES=("${WEB_PACKAGES[@]}" "${NATIVE_PACKAGES[@]}" "${CSHARP_PACKAGES[@]}" unzip)

# MinGW's isfinite() converts to float on a branch that is not taken.
SDK_WARNINGS='-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wno-float-conversion'

SDK_VERSION=$(sed -n 's/^AC_INIT(.*, \[\(.*\)\])/\1/p' configure.ac)
SDK_OUT=$ROOT/build/sdk
SDK_WORK=$ROOT/build/sdk-work
SDK_SOURCE=$SDK_WORK/nestclient-source-$SDK_VERSION

# notice NAME FILE
notice() {
    printf '==== %s\n\n' "$1" && cat "$2" && echo
}

write_licenses() {
    local folder
    notice nestd LICENSE
    for folder in "$SDK_SOURCE"/deps/*; do
        notice "${folder##*/}" "$folder"/LICENSE*
    done
    notice "MinGW-w64's runtime, on Windows" /usr/share/doc/mingw-w64-common/copyright
}

# It is put together afresh, and then only what has changed is copied, so that builds stay quick.
gather_source() {
    local tree=$SDK_SOURCE SDK_SOURCE=$SDK_WORK/fresh
    rm -rf "$SDK_SOURCE" && mkdir -p "$SDK_SOURCE/deps"
    cp -r --parents LICENSE configure.ac client/{*.[ch],CMakeLists.txt,deps/*.cmake,examples/*.c} \
        client/godot proto/{*.[ch],*.proto} transport/*.[ch] "$SDK_SOURCE"
    cp docs/client-guide.md "$SDK_SOURCE/README.md"
    client/deps/fetch.sh "$CACHE/sources" "$SDK_SOURCE/deps"
    protoc-c --c_out="$SDK_SOURCE" proto/nest.proto
    generate_godot
    write_licenses >"$SDK_WORK/licenses.txt"
    rsync -rl --checksum --delete "$SDK_SOURCE/" "$tree"
}

# compile_native PLATFORM CMAKE_OPTION...: the add-on's build includes the library's, as a game's would.
compile_native() {
    local tree=$SDK_WORK/$1 prefix=$SDK_WORK/c-$1
    quietly cmake -G Ninja -S "$SDK_SOURCE/client/godot" -B "$tree" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_C_FLAGS="$SDK_WARNINGS ${WERROR:-} \"-ffile-prefix-map=$SDK_SOURCE/=\"" \
        -DCMAKE_C_FLAGS_RELEASE=-O2 -DCMAKE_INSTALL_LIBDIR=lib "${@:2}"
    quietly cmake --build "$tree" -j "$JOBS"
    rm -rf "$prefix"
    quietly cmake --install "$tree/nestclient" --strip --prefix "$prefix"
}

# c_folder PLATFORM: prints its name, in SDK_WORK.
c_folder() {
    local name=nestclient-c-$SDK_VERSION-$1-x86_64
    rm -rf "${SDK_WORK:?}/$name" && cp -r "$SDK_WORK/c-$1" "$SDK_WORK/$name"
    mkdir "$SDK_WORK/$name/examples" && cp client/examples/*.c "$SDK_WORK/$name/examples"
    cp "$SDK_WORK/licenses.txt" "$SDK_WORK/$name"
    cp docs/client-guide.md "$SDK_WORK/$name/README.md"
    echo "$name"
}

pack_c() {
    local name
    for name in "$(c_folder linux)" "${SDK_SOURCE##*/}"; do
        tar -C "$SDK_WORK" --owner=0 --group=0 -czf "$SDK_OUT/$name.tar.gz" "$name"
    done
    name=$(c_folder windows)
    (cd "$SDK_WORK" && rm -f "$SDK_OUT/$name.zip" && zip -qr "$SDK_OUT/$name.zip" "$name")
}

pack_npm() {
    build_web package
}

# pack_sdks SDK...
pack_sdks() {
    local sdk
    if [[ $* != npm ]]; then
        gather_source
        compile_native linux -DCMAKE_C_COMPILER=gcc
        compile_native windows -DCMAKE_SYSTEM_NAME=Windows \
            -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-win32
    fi
    find "$SDK_OUT" -type f ! -name "*$SDK_VERSION*" -delete
    for sdk; do "pack_$sdk"; done
}

# build_sdks [SDK...]: by default, all.
build_sdks() {
    (($#)) || set -- "${SDKS[@]}"
    local packages=(make protobuf-c-compiler "${WEB_PACKAGES[@]}")
    [[ $* == npm ]] || packages+=("${NATIVE_PACKAGES[@]}")
    [[ $* != *csharp* ]] || packages+=("${CSHARP_PACKAGES[@]}")
    locked . install_packages "${packages[@]}"
    say "building in build/sdk/: $*"
    mkdir -p "$SDK_OUT" "$SDK_WORK"
    locked "$SDK_WORK" pack_sdks "$@"
}

# run_sdk_tests [PYTEST_OPTION...]
run_sdk_tests() {
    install_godot
    NESTD_DOTNET=$(from_conda dotnet-sdk 10.0.401 lib/dotnet/dotnet)
    NESTD_ZIG=$(from_conda zig 0.15.2 bin/zig) # its cc has the headers of macOS
    export NESTD_DOTNET NESTD_ZIG
    NESTD_BUILD=$ROOT/build "$PYTHON" -m pytest -q -p no:cacheprovider --tb=short \
        tests/e2e/sdk tests/e2e/web/test_package.py "$@"
}
