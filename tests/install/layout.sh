#!/usr/bin/env bash
# scripts/check_layout.py finds each kind of violation that is planted in a toy tree, and no more.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/tap.sh"
command -v python3 >/dev/null || skip "python3 is missing"

checker=$(realpath "$srcdir/scripts/check_layout.py")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# plant FILE LINE...
plant() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

# Prints the places that are blamed and the exit status, and clears the tree.
findings() {
    local files output status
    mapfile -t files < <(find -- * -name '*.[ch]' | sort)
    output=$("$checker" "${files[@]}" 2>&1)
    status=$?
    cut -d' ' -f1 <<<"$output" | sort | xargs -I{} printf '%s ' {}
    echo "status=$status"
    rm -r -- *
}

while read -r verdict file header; do
    plant "$file" '#include "config.h"' "#include \"$header\""
    [[ $verdict == may ]] && wanted=status=0 || wanted="$file:2: status=1"
    expect "$file-$verdict-include-$header" "$wanted" "$(findings)"
done <<'END'
may server/match/a.c server/match/b.h
may server/match/a.c server/game/b.h
may server/nestctl/a.c server/control/b.h
may server/store/postgres/a.c server/store/sqlite/b.h
may client-sim/a.c server/game/rng.h
may client/play/a.c client/nestclient.h
may-not server/game/a.h server/config/b.h
may-not server/net/a.c server/accounts/b.h
may-not server/store/a.c server/store/sqlite/b.h
may-not server/game/a.c ../config/b.h
may-not server/daemon/a.c client/nestclient.h
may-not proto/a.c server/util/b.h
may-not transport/a.c server/util/b.h
may-not client/a.c server/nav/b.h
may-not client-sim/a.c server/game/room.h
may-not client/play/a.c client/client.h
may-not client/examples/a.c proto/b.h
END

plant server/core/b.h
plant server/game/a.c '#include <stdio.h>' '#include <server/core/b.h>'
expect angle-brackets-hide-nothing 'server/game/a.c:2: status=1' "$(findings)"

plant server/a.c
plant server/new/a.h
expect a-loose-file-and-a-new-folder-fail 'server/a.c:1: server/new/a.h:1: status=1' "$(findings)"

# plant_call FOLDER CALLER CALLEE [FIRST_LINE]
plant_call() {
    plant "$1/$2.c" "${4:-}" "void $2(void) {" "    $3();" '}'
}

plant_call proto a b
plant_call proto b c
plant_call proto c a
expect a-circle-fails 'proto/a.c:3: proto/b.c:3: proto/c.c:3: status=1' "$(findings)"

plant_call proto a b
plant_call proto b it-\>a '/* a() */'
plant_call proto c d
plant_call proto d c 'static void c(void) {'
expect comments-fields-and-static-functions-make-no-circle status=0 "$(findings)"

plant_call server/game a b '#include "server/game/rules.h"'
plant_call server/game b a '#include "server/game/rules.h"'
expect the-rules-are-one-module status=0 "$(findings)"
finish
