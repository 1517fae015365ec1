package dialect

import (
	"strings"
	"unicode/utf8"
)

// Decode returns a statement that a client wrote in a character set of single bytes as UTF-8. A string after a word
// such as _binary keeps its bytes, since that word says what they mean.
func Decode(text string, mode Mode, decode func(string) string) string {
	var out strings.Builder
	l, copied := lexer{src: text, mode: mode}, 0
	for before, t := (token{}), l.next(); t.kind != tEnd; before, t = t, l.next() {
		if t.kind == tString && before.kind == tWord && before.text[0] == '_' {
			out.WriteString(decode(text[copied:t.pos]) + t.text)
			copied = t.end()
		}
	}
	return out.String() + decode(text[copied:])
}

// MayHoldBytes reports whether all of a statement's bytes that are no UTF-8 stand in comments, or in strings that may
// be binary: those after a word such as _binary, and the values of an INSERT or REPLACE.
func MayHoldBytes(text string, mode Mode) bool {
	l := lexer{src: text, mode: mode}
	first := l.next()
	for before, t := (token{}), first; t.kind != tEnd; before, t = t, l.next() {
		isIntroduced := before.kind == tWord && before.text[0] == '_'
		mayBeBinary := t.kind == tString && (isIntroduced || first.isAny("insert", "replace"))
		if !mayBeBinary && !utf8.ValidString(t.text) {
			return false
		}
	}
	return true
}
