# Turns the output of "tracekeep [COMMAND] --help" into a manual page.
# Variables: command (empty for the overview), version and docdir.

function escaped(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\\\-", text)
    gsub(/…/, "...", text)
    return "\\&" text
}

function entry(term, meaning) {
    body = body ".TP\n\\fB" escaped(term) "\\fR\n" escaped(meaning) "\n"
}

/^Example:/ { in_example = 1; next }
in_example && NF { example = substr($0, 3); next }
/^(Usage: |  )tracekeep / { sub(/^(Usage:)? +/, ""); usage = $0; next }
/^[A-Z].*[^:]$/ && !summary { summary = $0; sub(/\.$/, "", summary) }
/^  -/ { line = substr($0, 3); split(line, parts, /  +/); entry(parts[1], parts[2]) }
/^  [a-z]/ { name = $1; sub(/^ +[^ ]+ +/, ""); entry("tracekeep-" name "(1)", $0) }

END {
    page = command ? "tracekeep-" command : "tracekeep"
    print ".TH " toupper(page) " 1 \"\" \"tracekeep " version "\""
    print ".nh\n.ad l"
    print ".SH NAME\n" page " \\- " escaped(tolower(substr(summary, 1, 1)) substr(summary, 2))
    print ".SH SYNOPSIS\n" escaped(usage)
    printf ".SH %s\n%s", command ? "OPTIONS" : "COMMANDS", body
    print ".SH EXAMPLE\n" escaped(command ? example : "tracekeep serve --demo")
    print ".SH EXIT STATUS\n0 when done, 1 on failure and 2 on wrong usage."
    print ".SH SEE ALSO" (command ? "\n.BR tracekeep (1)\n.PP" : "")
    print "The manual is in " escaped(docdir) "."
}
