# What help.awk and settings.awk share. Each prints the roff that stands for a page's @BODY@ line.

# Text as roff will print it. A hyphen becomes the kind that can be searched for and pasted.
function escaped(text,    result, i, letter) {
    for (i = 1; i <= length(text); i++) {
        letter = substr(text, i, 1)
        if (letter == "\\")
            letter = "\\e"
        else if (letter == "-")
            letter = "\\-"
        else if (letter == "'")
            letter = "\\(aq"
        else if (letter == "~")
            letter = "\\(ti"
        result = result letter
    }
    return (result ~ /^\./ ? "\\&" : "") result
}

function bold(text) {
    return "\\fB" escaped(text) "\\fR"
}
