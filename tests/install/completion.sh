#!/usr/bin/env bash
# What pressing Tab offers after nestctl and nestmod.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/tap.sh"
library=/usr/share/bash-completion/bash_completion
[[ -r $library ]] || skip "bash-completion is missing"
# shellcheck source=/dev/null
. "$library" && . "$srcdir/completion/nestctl" && . "$srcdir/completion/nestmod"

# shellcheck disable=SC2317 # the library calls it, and the real one needs readline
compopt() { :; }

# offers WORD...: for the last of these words, sorted, on one line.
offers() {
    COMP_WORDS=("$program" "$@") COMP_CWORD=$# COMP_LINE="$program $*" COMPREPLY=()
    COMP_POINT=${#COMP_LINE}
    "_${program##*/}" "$program"
    printf '%s\n' "${COMPREPLY[@]}" | sort -u | xargs
}

program=$PWD/nestctl
first_words=$(nestctl_commands | cut -d' ' -f1 | sort -u | xargs)
files=$(mktemp -d)
trap 'rm -r "$files"' EXIT
mkdir "$files/state"
touch "$files/saved.db"

expect every-command-is-offered "$first_words" "$(offers '')"
expect a-command-is-finished backup "$(offers bac)"
expect second-words-are-offered 'list start stop' "$(offers event '')"
expect options-are-passed-over 'start stop' "$(offers --socket status --json event st)"
expect an-option-is-finished '--socket --state-dir' "$(offers --s)"
expect nothing-follows-a-whole-command '' "$(offers status '')"
expect a-placeholder-is-not-offered '' "$(offers player show '')"
expect backup-takes-a-file "$files/saved.db" "$(offers backup "$files/sa")"
expect state-dir-takes-a-directory "$files/state" "$(offers --state-dir "$files/s")"

if [[ -e nestmod ]]; then
    program=$PWD/nestmod
    touch "$files/shop.lua"
    expect nestmod-offers-its-options '--config --help --only --set --version' "$(offers --)"
    expect nestmod-takes-directories-and-lua "$files/shop.lua $files/state" "$(offers "$files/s")"
fi
finish
