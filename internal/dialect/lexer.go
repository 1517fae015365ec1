package dialect

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// Mode holds the parts of sql_mode that change how text is read.
type Mode struct {
	AnsiQuotes         bool `json:",omitempty"`
	PipesAsConcat      bool `json:",omitempty"`
	NoBackslashEscapes bool `json:",omitempty"`
	HighNot            bool `json:",omitempty"`
	RealAsFloat        bool `json:",omitempty"`
}

// ModeOf returns the Mode of sql_mode's names, given in upper case and with groups such as ANSI spelled out.
func ModeOf(names []string) Mode {
	return Mode{
		AnsiQuotes:         slices.Contains(names, "ANSI_QUOTES"),
		PipesAsConcat:      slices.Contains(names, "PIPES_AS_CONCAT"),
		NoBackslashEscapes: slices.Contains(names, "NO_BACKSLASH_ESCAPES"),
		HighNot:            slices.Contains(names, "HIGH_NOT_PRECEDENCE"),
		RealAsFloat:        slices.Contains(names, "REAL_AS_FLOAT"),
	}
}

type kind uint8

const (
	tEnd      kind = iota
	tWord          // a keyword or a bare name
	tName          // a quoted name
	tString        // with its quotes
	tNumber        // decimal digits, with a point or an exponent if any
	tHex           // 0x1F or X'1F'
	tBits          // 0b01 or B'01'
	tParam         // ?
	tVariable      // @name or @@name
	tSymbol        // an operator or punctuation
	tBroken        // a quote or comment that never ends, or a name with a NUL
	tInserted      // text of our own, which stands nowhere in the source
)

type token struct {
	text  string
	pos   int32
	param int32 // of a tParam, from 0
	kind  kind
}

func (t token) end() int { return int(t.pos) + len(t.text) }

// is reports whether t is the keyword or symbol word, which is in lower case.
func (t token) is(word string) bool { return len(t.text) == len(word) && t.matches(word) }

// matches is the rest of is, which is then short enough to be inlined.
func (t *token) matches(word string) bool {
	return t.kind == tSymbol && t.text == word || t.kind == tWord && strings.EqualFold(t.text, word)
}

func (t token) isAny(words ...string) bool {
	for _, word := range words {
		if t.is(word) {
			return true
		}
	}
	return false
}

func (t token) isName() bool { return t.kind == tWord || t.kind == tName }

// canBeName reports whether t is a name wherever it stands. Beside a point a reserved word is one too.
func (t token) canBeName() bool { return t.isName() && !t.isReserved() }

func (t token) isKeywordConstant() bool { return t.isAny("null", "true", "false") }

func (t token) isNumeric() bool { return t.kind == tNumber || t.kind == tHex || t.kind == tBits }

func (t token) lowerName() string { return strings.ToLower(unquoteName(t.text)) }

// newestVersion is the last MySQL whose /*!NNNNN comments are run.
const newestVersion = 80499

// A lexer whose context has ended, or that passes MaxStatementBytes, takes the rest of the text for one broken token.
// Whoever gives it a context must ask that before using what was read.
type lexer struct {
	ctx          context.Context // may be nil
	checkedAt    int             // where ctx was last checked
	src          string
	mode         Mode
	pos          int
	params       int32
	nameEnd      int      // where the last name ended: a point there qualifies it, and starts no number
	qualified    bool     // the last token was such a point
	versioned    bool     // inside /*! ... */
	versionMarks [][2]int // the openers and closers of versioned comments so far
	hints        []token  // the insides of /*+ ... */ so far
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isSpace(c byte) bool { return c == ' ' || c-'\t' < 5 }

func isQuote(c byte) bool { return c == '`' || c == '\'' || c == '"' }

func isWordByte(c byte) bool {
	return (c|0x20)-'a' < 26 || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

func (l *lexer) byteAt(i int) byte {
	if i < len(l.src) {
		return l.src[i]
	}
	return 0
}

func (l *lexer) skipWhile(i int, in func(byte) bool) int {
	for i < len(l.src) && in(l.src[i]) {
		i++
	}
	return i
}

// skipBlanks moves past spaces and comments. It stops at a comment that never ends.
func (l *lexer) skipBlanks() {
	for l.pos < len(l.src) {
		c, next := l.src[l.pos], l.byteAt(l.pos+1)
		switch {
		case isSpace(c):
			l.pos++
		case c == '#', c == '-' && next == '-' && l.byteAt(l.pos+2) <= ' ':
			l.pos = l.skipWhile(l.pos, func(c byte) bool { return c != '\n' })
		case c == '*' && next == '/' && l.versioned:
			l.mark(l.pos+2, false)
		case c == '/' && next == '*':
			if !l.skipComment() {
				return
			}
		default:
			return
		}
	}
}

func (l *lexer) mark(end int, versioned bool) {
	l.versionMarks = append(l.versionMarks, [2]int{l.pos, end})
	l.pos, l.versioned = end, versioned
}

func (l *lexer) skipComment() bool {
	inside := l.pos + 3
	if l.byteAt(l.pos+2) == '!' {
		digits := l.skipWhile(inside, isDigit) - inside
		if digits < 5 {
			digits = 0
		}
		digits = min(digits, 6)
		if version, _ := strconv.Atoi(l.src[inside : inside+digits]); version <= newestVersion {
			l.mark(inside+digits, true)
			return true
		}
	}
	n := strings.Index(l.src[l.pos+2:], "*/")
	if n < 0 {
		return false
	}
	end := l.pos + 2 + n
	if l.src[l.pos+2] == '+' {
		l.hints = append(l.hints, token{text: l.src[inside:end], pos: int32(inside)})
	}
	l.pos = end + 2
	return true
}

func (l *lexer) next() token {
	l.skipBlanks()
	start := l.pos
	k, end := l.scan(start)
	if end-l.checkedAt > cancelCheckBytes && k != tEnd {
		l.checkedAt = end
		if end > MaxStatementBytes || l.ctx != nil && l.ctx.Err() != nil {
			l.pos = len(l.src)
			return token{pos: int32(min(start, MaxStatementBytes)), kind: tBroken}
		}
	}
	t := token{text: l.src[start:end], pos: int32(start), kind: k}
	l.pos, l.qualified = end, false
	switch k {
	case tParam:
		t.param = l.params
		l.params++
	case tWord, tName:
		l.nameEnd = end
	case tSymbol:
		l.qualified = t.text == "." && l.nameEnd == start
	}
	return t
}

func (l *lexer) scan(i int) (kind, int) {
	if i == len(l.src) {
		return tEnd, i
	}
	c, next := l.src[i], l.byteAt(i+1)
	switch {
	case isDigit(c) && !l.qualified, c == '.' && isDigit(next) && !l.followsName(i):
		return l.scanNumber(i)
	case next == '\'' && c|0x20 == 'x':
		return l.scanQuoted(i+1, tHex)
	case next == '\'' && c|0x20 == 'b':
		return l.scanQuoted(i+1, tBits)
	case isWordByte(c):
		return tWord, l.skipWhile(i, isWordByte)
	case c == '`' || c == '"' && l.mode.AnsiQuotes:
		return l.scanQuoted(i, tName)
	case c == '\'' || c == '"':
		return l.scanQuoted(i, tString)
	case c == '?':
		return tParam, i + 1
	case c == '@':
		return l.scanVariable(i)
	case c == '/' && next == '*':
		return tBroken, len(l.src)
	case strings.IndexByte("<>-!|&:=", c) >= 0:
		for _, symbol := range [...]string{"<=>", "->>", "<=", ">=", "<>", "!=", "<<", ">>", "||", "&&", ":=", "->",
			"=>"} {
			if strings.HasPrefix(l.src[i:], symbol) {
				return tSymbol, i + len(symbol)
			}
		}
	}
	return tSymbol, i + 1
}

func (l *lexer) followsName(i int) bool { return i > 0 && i == l.nameEnd }

func (l *lexer) scanVariable(i int) (kind, int) {
	i++
	if l.byteAt(i) == '@' {
		i++
	}
	i = l.skipWhile(i, func(c byte) bool { return isWordByte(c) || c == '.' })
	if c, last := l.byteAt(i), l.src[i-1]; isQuote(c) && (last == '@' || last == '.') {
		return l.scanQuoted(i, tVariable)
	}
	return tVariable, i
}

func isPrefixedNumber(word, prefix, alphabet string) bool {
	digits, ok := strings.CutPrefix(word, prefix)
	return ok && digits != "" && strings.Trim(digits, alphabet) == ""
}

func (l *lexer) scanNumber(start int) (kind, int) {
	word := l.src[start:l.skipWhile(start, isWordByte)]
	if isPrefixedNumber(word, "0x", "0123456789abcdefABCDEF") {
		return tHex, start + len(word)
	}
	if isPrefixedNumber(word, "0b", "01") {
		return tBits, start + len(word)
	}
	i := l.skipWhile(start, isDigit)
	whole := i
	if l.byteAt(i) == '.' {
		i = l.skipWhile(i+1, isDigit)
	}
	if l.byteAt(i)|0x20 == 'e' {
		digits := i + 1
		if c := l.byteAt(digits); c == '+' || c == '-' {
			digits++
		}
		if isDigit(l.byteAt(digits)) {
			i = l.skipWhile(digits, isDigit)
		}
	}
	if i == whole && start+len(word) > i {
		return tWord, start + len(word)
	}
	return tNumber, i
}

func (l *lexer) scanQuoted(i int, k kind) (kind, int) {
	quote, escapes := l.src[i], k == tString && !l.mode.NoBackslashEscapes
	for i++; i < len(l.src); i++ {
		switch c := l.src[i]; {
		case c == '\\' && escapes, c == quote && l.byteAt(i+1) == quote:
			i++
		case c == quote:
			return k, i + 1
		case c == 0 && (k == tName || k == tVariable): // MySQL refuses it too, and the markers rely on that
			k = tBroken
		}
	}
	return tBroken, len(l.src)
}
