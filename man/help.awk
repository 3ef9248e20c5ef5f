# Turns a program's --help into the first sections of its manual page. An indented line is an option
# or a command, a line indented further carries it on, and the rest is prose.

function open_section(name) {
    if (name != section)
        print ".SH " name
    section = name
}

# The meaning starts after a gap or, where a long term has closed the gap, after the last argument.
function print_entry(line,    term_length, term, meaning) {
    if (match(line, /  /))
        term_length = RSTART - 1
    else if (match(line, /[]A-Z.] [a-z]/))
        term_length = RSTART
    else
        term_length = length(line)
    term = substr(line, 1, term_length)
    meaning = substr(line, term_length + 1)
    sub(/^ +/, "", meaning)
    open_section(term ~ /^-/ ? "OPTIONS" : "COMMANDS")
    print ".TP\n" bold(term)
    if (meaning != "")
        print escaped(meaning)
}

NR == 1 {
    open_section("SYNOPSIS")
    print bold($2) escaped(substr($0, length($1 " " $2) + 1))
    open_section("DESCRIPTION")
    next
}
/^$/ { opens_paragraph = 1; next }
/^  [^ ]/ { print_entry(substr($0, 3)); opens_paragraph = 1; next }
/^ / { sub(/^ +/, ""); print escaped($0); next }
{
    if (opens_paragraph || /^Exit status/)
        print ".PP"
    print escaped($0)
    opens_paragraph = /^Exit status/
}
END { exit section != "OPTIONS" && section != "COMMANDS" }
