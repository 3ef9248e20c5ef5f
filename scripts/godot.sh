# The Godot add-on's share of ./dev sdk and ./dev sdk-test.

generate_godot() {
    local generated=$SDK_SOURCE/client/godot/generated
    mkdir -p "$generated"
    node client/bindings/godot.js client/nestclient.h client/godot/src "$generated/types.c"
}

# zip_godot NAME FOLDER: FOLDER is relative to the current one.
zip_godot() {
    rm -f "$SDK_OUT/$1-$SDK_VERSION.zip" && zip -qr "$SDK_OUT/$1-$SDK_VERSION.zip" "$2"
}

pack_godot() {
    local demo=$SDK_WORK/nestclient-godot-demo-$SDK_VERSION
    local addon=$demo/addons/nest
    rm -rf "$demo" && mkdir -p "$addon"/bin/{linux,windows}
    cp client/godot/demo/*.{gd,tscn,godot} "$demo"
    cp client/godot/nest.gdextension "$SDK_WORK/licenses.txt" "$addon"
    cp docs/godot.md "$addon/README.md"
    strip -o "$addon/bin/linux/libnest_godot.so" "$SDK_WORK/linux/libnest_godot.so"
    x86_64-w64-mingw32-strip -o "$addon/bin/windows/nest_godot.dll" \
        "$SDK_WORK/windows/nest_godot.dll"
    (cd "$demo" && zip_godot nestclient-godot addons)
    (cd "$SDK_WORK" && zip_godot nestclient-godot-demo "${demo##*/}")
}

# unpack_from_sid DIRECTORY PACKAGE...: with all that they depend on. apt gets sources, lists and a
# status of its own, so the machine's stay as they are.
unpack_from_sid() {
    local apt=$1/apt keys=/usr/share/keyrings/debian-archive-keyring.gpg mirror package options
    # shellcheck disable=SC2016 # apt's own variable
    mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian')}
    options=(-qq -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o Dir::State="$apt" -o Dir::State::Status="$apt/status" -o Dir::Cache="$apt"
        -o APT::Sandbox::User="$(id -un)")
    mkdir -p "$apt"/{lists,archives}/partial
    touch "$apt/status"
    echo "deb [signed-by=$keys] ${mirror%%$'\n'*} sid main" >"$apt/sources.list"
    quietly apt-get "${options[@]}" update --error-on=any
    quietly apt-get "${options[@]}" install --download-only --no-install-recommends "${@:2}"
    for package in "$apt"/archives/*.deb; do
        dpkg-deb --extract "$package" "$1"
    done
    rm -r "$apt"
}

# Godot 4 is only in Debian unstable, so it runs on that release's loader and libraries. The
# launcher is written last, and shows that the rest is there.
unpack_godot() {
    local root=$CACHE/godot
    [[ ! -x $root/godot ]] || return 0
    say "unpacking Godot from Debian unstable into $root"
    find "$root" -mindepth 1 -delete
    unpack_from_sid "$root" godot godot-template-release
    cat >"$root/godot" <<'END'
#!/bin/sh
root=$(dirname "$0")
libraries=$(dirname "$root"/usr/lib/*/libc.so.6)
exec "$libraries"/ld-linux*.so.* --library-path "$libraries:$libraries/pulseaudio" \
    "$root/usr/bin/godot" "$@"
END
    chmod +x "$root/godot"
}

# Set NESTD_GODOT to test with a Godot of your own.
install_godot() {
    locked . install_packages debian-archive-keyring g++ libgl1 libgl1-mesa-dri
    [[ -z ${NESTD_GODOT:-} ]] || return 0
    mkdir -p "$CACHE/godot"
    locked "$CACHE/godot" unpack_godot
    export NESTD_GODOT=$CACHE/godot/godot
}
