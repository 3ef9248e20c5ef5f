# What the shell tests share. Each prints a TAP line for a test, and ends with `finish`.
# shellcheck shell=bash

srcdir=${srcdir:-.}
count=0 failures=0

# expect NAME WANTED GOT
expect() {
    count=$((count + 1))
    if [[ $2 == "$3" ]]; then
        echo "ok $count $1"
    else
        printf 'not ok %d %s\n# wanted: %s\n# got: %s\n' "$count" "$@"
        failures=$((failures + 1))
    fi
}

skip() {
    echo "skipped: $1"
    exit 77
}

finish() {
    exit $((failures > 0))
}

nestctl_commands() {
    sed -n 's/^ *ROW("\([^"]*\)".*/\1/p' "$srcdir/server/control/command_list.h"
}
