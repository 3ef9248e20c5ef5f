# The C# SDK: a package for Unity and one for NuGet, from the same sources.

CSHARP_PACKAGES=(mono-mcs mono-runtime zip)
MCS=(mcs -warnaserror -optimize)

# compile_csharp DIRECTORY: leaves Header.cs there, and Nestd.Client.dll with its XML docs. On
# Windows an assembly called NestClient.dll would be the same file as nestclient.dll.
compile_csharp() {
    local sources=(client/csharp/Runtime/*.cs)
    node client/bindings/csharp.js client/nestclient.h "$1/Header.cs" "${sources[@]}" &&
        "${MCS[@]}" -unsafe -target:library -out:"$1/Nestd.Client.dll" -doc:"$1/Nestd.Client.xml" \
            "${sources[@]}" "$1/Header.cs"
}

# import_plugin EDITOR_OS PLAYER: for that editor and that player alone.
import_plugin() {
    cat <<END
PluginImporter:
  serializedVersion: 2
  platformData:
  - first:
      Any:
    second:
      enabled: 0
      settings: {}
  - first:
      Editor: Editor
    second:
      enabled: 1
      settings:
        CPU: x86_64
        DefaultValueInitialized: true
        OS: $1
  - first:
      Standalone: $2
    second:
      enabled: 1
      settings:
        CPU: x86_64
END
}

# write_metas DIRECTORY: Unity ignores a packaged file that has none. Scenes refer to a script by
# its GUID, which is made from its path, so NestConnection.cs must never move.
write_metas() {
    local path
    find "$1" -mindepth 1 ! -name '*.meta' -printf '%P\n' | while read -r path; do
        {
            echo "fileFormatVersion: 2"
            echo "guid: $(md5sum <<<"org.nestd.client/$path" | cut -c-32)"
            case $path in
            *.so) import_plugin Linux Linux64 ;;
            *.dll) import_plugin Windows Win64 ;;
            *.cs) printf 'MonoImporter:\n  serializedVersion: 2\n' ;;
            *.asmdef) printf 'AssemblyDefinitionImporter:\n  externalObjects: {}\n' ;;
            *.json) printf 'PackageManifestImporter:\n  externalObjects: {}\n' ;;
            *.md) printf 'TextScriptImporter:\n  externalObjects: {}\n' ;;
            *) printf 'folderAsset: yes\nDefaultImporter:\n  externalObjects: {}\n' ;;
            esac
        } >"$1/$path.meta"
    done
}

# fill_package DIRECTORY MANIFEST LINUX_FOLDER WINDOWS_FOLDER: what both packages have.
fill_package() {
    install -D -m 644 -t "$1/$3" "$SDK_WORK/c-linux/lib/libnestclient.so"
    install -D -m 644 -t "$1/$4" "$SDK_WORK/c-windows/bin/nestclient.dll"
    sed "s/@VERSION@/$SDK_VERSION/" "client/csharp/$2" >"$1/$2"
    cp docs/csharp.md "$1/README.md"
    cp LICENSE "$1/LICENSE.md"
    cp "$SDK_WORK/licenses.txt" "$1/Third Party Notices.md"
}

pack_csharp() {
    local work=$SDK_WORK/csharp
    local unity=$work/package nuget=$work/nuget
    rm -rf "$work" && mkdir -p "$work"
    compile_csharp "$work"

    fill_package "$unity" package.json Plugins/Linux/x86_64 Plugins/Windows/x86_64
    cp -r client/csharp/{Runtime,Unity} "$unity"
    cp "$work/Header.cs" "$unity/Runtime"
    write_metas "$unity"
    tar -czf "$SDK_OUT/org.nestd.client-$SDK_VERSION.tgz" -C "$work" \
        --sort=name --owner=0 --group=0 package

    fill_package "$nuget" Nestd.Client.nuspec runtimes/{linux,win}-x64/native
    install -D -m 644 -t "$nuget/lib/netstandard2.0" "$work"/Nestd.Client.{dll,xml}
    cp -r client/csharp/examples "$nuget"
    (cd "$nuget" && zip -qrXD - .) >"$SDK_OUT/Nestd.Client.$SDK_VERSION.nupkg"
}

# A file compiles only with its fellows, so whichever are named, all are compiled.
lint_csharp() {
    local work status=0
    if LC_ALL=C.UTF-8 grep -HnE '^.{101}|\s$' "$@"; then
        say "those lines are over 100 columns, or end in a space"
        status=1
    fi
    work=$(mktemp -d)
    compile_csharp "$work" &&
        "${MCS[@]}" -target:library -reference:"$work/Nestd.Client.dll" -out:"$work/rest.dll" \
            client/csharp/{examples,Unity}/*.cs tests/e2e/sdk/csharp/*.cs || status=1
    rm -r "$work"
    return $status
}
