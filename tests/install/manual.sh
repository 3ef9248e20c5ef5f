#!/usr/bin/env bash
# Each manual page renders cleanly, and has an entry for all that the source says it should.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/tap.sh"
command -v groff >/dev/null || skip "groff is missing"

# Those in the tables of options in this file or directory.
options_in() {
    grep -rhoE --include='*.c' '\{"[a-z-]+", ([a-z]+_argument|\.[a-z]+ = )' "$srcdir/$1" |
        sed -E 's/\{"([^"]*)".*/--\1/'
}

settings() {
    ./nestd --print-config | awk '
        /^world/ { exit }
        /^[a-z_]+ = [{]/ { group = $1 }
        /^  [a-z0-9_]+ = / { print group "." $1 }'
}

# check_page PAGE NAMES: the names, one to a line, must each head an entry.
check_page() {
    local name entries missing=''
    expect "$1-renders-without-warnings" '' "$(groff -man -ww -z -Tutf8 "man/$1" 2>&1)"
    expect "$1-has-every-blank-filled" '' "$(grep -E '@[A-Za-z]+@' "man/$1")"
    entries=$(sed -n '/^\.TP/{n;s/\\f[BR]/ /g;s/\\-/-/g;s/,/ /g;p;}' "man/$1")
    while read -r name; do
        [[ -n $name && $entries == *" $name "* ]] || missing+="[$name]"
    done <<<"$2"
    expect "$1-has-an-entry-for-everything" '' "$missing"
}

check_page nestd.8 "$(options_in server/daemon/options.c)"
check_page nestctl.1 "$(options_in server/nestctl && nestctl_commands)"
check_page nestsim.1 "$(options_in client-sim)"
[[ ! -e nestmod ]] || check_page nestmod.1 "$(options_in server/nestmod)"
[[ ! -e nestplay ]] || check_page nestplay.1 "$(options_in client/play)"
check_page nestd.conf.5 "$(settings)"
finish
