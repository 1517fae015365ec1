package dialect

import "strings"

// SpellNames returns a statement in which each name is spelled in one way: as spellings has it under its lower case, or
// if it may be an alias or a CTE's, as it first stands. Firn ignores the case of those, but MySQL on Linux does not.
func SpellNames(text string, mode Mode, spellings map[string]string) string {
	var names []token
	first, local := map[string]string{}, map[string]bool{}
	l := lexer{src: text, mode: mode}
	for before, t := (token{}), l.next(); t.kind != tEnd; before, t = t, l.next() {
		switch {
		case t.is("."):
			local[strings.ToLower(unquotedName(before))] = true
		case t.is("(") && before.is("as") && len(names) > 1:
			local[strings.ToLower(unquotedName(names[len(names)-2]))] = true
		case before.isAny("from", "join", "with", "recursive"):
			local[strings.ToLower(unquotedName(t))] = true
		}
		if name := unquotedName(t); name != "" {
			names = append(names, t)
			if first[strings.ToLower(name)] == "" {
				first[strings.ToLower(name)] = name
			}
		}
	}
	var out strings.Builder
	copied := 0
	for _, t := range names {
		name := unquotedName(t)
		spelling := spellings[strings.ToLower(name)]
		if spelling == "" && local[strings.ToLower(name)] {
			spelling = first[strings.ToLower(name)]
		}
		if spelling == "" || spelling == name || t.isReserved() {
			continue
		}
		if t.kind == tName {
			spelling = QuoteName(spelling)
		}
		out.WriteString(text[copied:t.pos] + spelling)
		copied = t.end()
	}
	return out.String() + text[copied:]
}

// unquotedName returns the name that a token may be, or "".
func unquotedName(t token) string {
	switch {
	case t.kind == tWord:
		return t.text
	case t.kind == tName && len(t.text) > 2:
		quote := t.text[:1]
		return strings.ReplaceAll(t.text[1:len(t.text)-1], quote+quote, quote)
	}
	return ""
}
