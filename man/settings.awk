# Turns the reference in docs/settings.md, which a test holds to the settings table, into roff.

BEGIN { FS = " *[|] *" }
/^<!-- The rest is made by/ { in_reference = 1 }
!in_reference { next }
{ gsub(/`/, ""); sub(/[*]Needs a restart[.][*]/, "Needs a restart.") }
/^### / { print ".SS " escaped(substr($0, 5)) }
$2 == "Setting" { for (i = 2; i < NF; i++) heading[i] = $i }
$2 ~ /[.]/ {
    print ".TP\n" bold($2) " = " escaped($3)
    for (i = 4; i < NF; i++)
        if (heading[i] == "Meaning")
            print escaped($i)
    for (i = 4; i < NF; i++)
        if (heading[i] != "Meaning" && $i != "")
            print ".br\n" escaped(heading[i] ": " $i)
    count++
}
END { exit !count }
