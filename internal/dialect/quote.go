package dialect

import "strings"

// QuoteName returns name as a quoted identifier.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

var stringEscaper = strings.NewReplacer(`'`, `''`, `\`, `\\`, "\x00", `\0`, "\n", `\n`, "\r", `\r`)

// QuoteString returns s as a string literal, for a mode in which backslashes escape.
func QuoteString(s string) string { return "'" + stringEscaper.Replace(s) + "'" }

// unquoteName returns the name that text spells, quoted or not.
func unquoteName(text string) string {
	if text == "" || !isQuote(text[0]) {
		return text
	}
	quote := text[:1]
	return strings.ReplaceAll(text[1:len(text)-1], quote+quote, quote)
}

func unquoteString(text string, mode Mode) string {
	if mode.NoBackslashEscapes || strings.IndexByte(text, '\\') < 0 {
		return unquoteName(text)
	}
	out := make([]byte, 0, len(text))
	for i := 1; i < len(text)-1; i++ {
		c := text[i]
		if c == text[0] {
			i++
		} else if c == '\\' {
			i++
			c = text[i]
			if k := strings.IndexByte("0bnrtZ", c); k >= 0 {
				c = "\x00\b\n\r\t\x1a"[k]
			} else if c == '%' || c == '_' { // LIKE is to see this backslash
				out = append(out, '\\')
			}
		}
		out = append(out, c)
	}
	return string(out)
}
