# Turns three inputs into a manual page, as `part` says:
#   reference  Markdown, of which the two-column tables are kept, by the heading above them
#   help       the program's --help, and then each subcommand's
#   roff       the rest of the page, in which ".table HEADING" stands for one of those tables

function escape(text,    out, i, c) {
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		out = out (c in specials ? specials[c] : c)
	}
	return "\\&" out
}

function unlink(text,    link) {
	while (match(text, /\[[^]]*\]\([^)]*\)/)) {
		link = substr(text, RSTART + 1, RLENGTH - 2)
		sub(/\]\(/, " (", link)
		text = substr(text, 1, RSTART - 1) link ")" substr(text, RSTART + RLENGTH)
	}
	return text
}

# `Code` becomes bold.
function prose(text,    pieces, count, out, i) {
	count = split(escape(unlink(text)), pieces, "`")
	for (i = 1; i <= count; i++)
		out = out (i % 2 ? pieces[i] : "\\fB" pieces[i] "\\fR")
	return out
}

function begin_page(    words) {
	split(version, words, " ")
	program = words[1]
	printf ".TH %s 1 \"\" \"%s\"\n.nh\n.ad l\n", toupper(program), version
	synopsis = prose("`" program "`" substr($0, length("Usage: " program) + 1))
}

BEGIN {
	specials["\\"] = "\\e"
	specials["-"] = "\\-"
	specials["'"] = "\\(aq"
	specials["~"] = "\\(ti"
}

part == "reference" && /^#/ { sub(/^#+ /, ""); heading = $0 }
part == "reference" && /^\| `/ && split($0, cells, / ?\| ?/) == 4 {
	tables[heading] = tables[heading] ".TP\n" prose(cells[2]) "\n" prose(cells[3]) "\n"
}

part == "help" && FNR == 1 { begin_page(); next }
part == "help" && FNR == 3 {
	sub(/\.$/, "")
	print ".SH NAME\n" program " \\- " tolower(substr($0, 1, 1)) substr($0, 2)
	print ".SH SYNOPSIS\n" synopsis "\n.SH COMMANDS"
	print prose("Every command takes `--help` and `--version`.")
}
part == "help" && /^Usage: / { print ".SS\n" escape(substr($0, length("Usage: ") + 1)); begun = 1; next }
part == "help" && (!begun || /^(Options:)?$/) { next }
part == "help" && /^  --/ { print ".TP\n" prose("`" $1 "`" substr($0, length($1) + 3)); next }
part == "help" { sub(/^ +/, ""); print prose($0) }

part == "roff" && $1 == ".table" { printf "%s", tables[$2]; next }
part == "roff" { print }
