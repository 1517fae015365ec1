package dialect

import (
	"strings"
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
