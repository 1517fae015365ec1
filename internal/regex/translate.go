package regex

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/firndb/firn/internal/sqlerr"
)

var (
	errSyntax    = sqlerr.ErrRegexpRuleSyntax.New("Syntax error in regular expression.")
	errParen     = sqlerr.ErrRegexpMismatchedParen.New("Mismatched parenthesis in regular expression.")
	errEscape    = sqlerr.ErrRegexpBadEscapeSequence.New("Unrecognized escape sequence in regular expression.")
	errInterval  = sqlerr.ErrRegexpBadInterval.New("Incorrect description of a {min,max} interval.")
	errMaxBelow  = sqlerr.ErrRegexpMaxBelowMin.New("The maximum is less than the minimum in a {min,max} interval.")
	errReference = sqlerr.ErrRegexpInvalidBackRef.New("Invalid back-reference in regular expression.")
	errBracket   = sqlerr.ErrRegexpMissingCloseBracket.New(
		"The regular expression contains an unclosed bracket expression.")
	errRange = sqlerr.ErrRegexpInvalidRange.New(
		"The regular expression contains an [x-y] range where x comes after y.")
	errTooComplex = sqlerr.ErrRegexpPatternTooBig.New("The regular expression pattern is too large or too complex.")
)

// Limits on a pattern.
const (
	maxDepth           = 200
	maxTranslatedBytes = 4 << 20
)

// spelling is a part of a pattern as each engine is to read it.
type spelling struct{ linear, backtracking string }

func both(text string) spelling { return spelling{text, text} }

func (s spelling) within(before, after string) spelling {
	return spelling{before + s.linear + after, before + s.backtracking + after}
}

// translator reads ICU's syntax. Its first error sticks, and ends the input.
type translator struct {
	rest    string
	flags   Flags
	quoting bool // between \Q and \E
	depth   int
	written int

	groups, lastReference int
	names                 map[string]int
	needs                 needs
	err                   error
}

func (t *translator) fail(err error) {
	if t.err == nil {
		t.err = err
	}
	t.rest = ""
}

func (t *translator) accept(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

// match takes what re, which is anchored, finds, and returns it with its groups.
func (t *translator) match(re *regexp.Regexp) []string {
	m := re.FindStringSubmatch(t.rest)
	if m != nil {
		t.rest = t.rest[len(m[0]):]
	}
	return m
}

func (t *translator) translate() (spelling, error) {
	out := t.alternatives()
	if t.rest != "" {
		t.fail(errParen)
	}
	if t.lastReference > t.groups {
		t.fail(errReference)
	}
	return out, t.err
}

var (
	comment  = regexp.MustCompile(`^\(\?#[^)]*\)`)
	blanks   = regexp.MustCompile(`^(\s|#[^\n]*)+`)
	interval = regexp.MustCompile(`^\{(\d{1,7})(,(\d{0,7}))?\}`)
	modes    = regexp.MustCompile(`^\?([imsxwd]*)(?:-([imsxwd]*))?([:)])`)
	named    = regexp.MustCompile(`^\??<([A-Za-z][A-Za-z0-9]*)>`)
)

// skipIgnored passes over what matches nothing by itself.
func (t *translator) skipIgnored() {
	for {
		switch {
		case t.quoting && !t.accept(`\E`):
			return
		case t.quoting:
			t.quoting = false
		case t.accept(`\Q`):
			t.quoting = true
		case strings.HasPrefix(t.rest, "(?#") && t.match(comment) != nil:
		case t.flags.comments && t.match(blanks) != nil:
		default:
			return
		}
	}
}

// alternatives reads up to a closing parenthesis, or to the end.
func (t *translator) alternatives() spelling {
	var linear, backtracking strings.Builder
	for t.skipIgnored(); t.rest != "" && (t.quoting || t.rest[0] != ')'); t.skipIgnored() {
		part := both("|")
		if t.quoting || !t.accept("|") {
			part = t.repeated(t.atom())
		}
		linear.WriteString(part.linear)
		backtracking.WriteString(part.backtracking)
		t.written += len(part.backtracking)
		if t.written > maxTranslatedBytes {
			t.fail(errTooComplex)
		}
	}
	return spelling{linear.String(), backtracking.String()}
}

// repeated reads the quantifier of an atom, if it has one.
func (t *translator) repeated(atom spelling) spelling {
	t.skipIgnored()
	if t.quoting || t.rest == "" || !strings.ContainsAny(t.rest[:1], "*+?{") {
		return atom
	}
	quantifier := t.rest[:1]
	if quantifier != "{" {
		t.rest = t.rest[1:]
	} else if m := t.match(interval); m == nil {
		t.fail(errInterval)
	} else {
		least, _ := strconv.Atoi(m[1])
		if most, err := strconv.Atoi(m[3]); err == nil && most < least {
			t.fail(errMaxBelow)
		}
		quantifier = m[0]
	}
	switch {
	case t.accept("?"):
		quantifier += "?"
	case t.accept("+"):
		t.needs.backtracking = true
		return atom.within("(?>(?:", ")"+quantifier+")")
	}
	return atom.within("(?:", ")"+quantifier)
}

func (t *translator) atom() spelling {
	r := t.next()
	if t.quoting {
		return t.literal(r)
	}
	switch r {
	case '(':
		return t.group()
	case '[':
		return both(t.bracket().String())
	case '.':
		return t.dot()
	case '^':
		return t.lineStart()
	case '$':
		return t.lineEnd(t.flags.Multiline)
	case '\\':
		return t.escape()
	case '*', '+', '?', '{', '}':
		t.fail(errSyntax)
	}
	return t.literal(r)
}

// ligatures has the characters that fold to two letters.
var ligatures = map[string]string{"ss": "ßẞ", "ff": "ﬀ", "fi": "ﬁ", "fl": "ﬂ", "st": "ﬅﬆ"}

var quantified = regexp.MustCompile(`^.[*+?{]`)

func (t *translator) literal(r rune) spelling {
	plain := func(r rune) spelling {
		if !t.flags.AnyCase {
			return both(set{{r, r}}.String())
		}
		return spelling{"(?i:" + regexp.QuoteMeta(string(r)) + ")", set{{r, r}}.folded().String()}
	}
	if !t.flags.AnyCase {
		return plain(r)
	}
	for letters, ligature := range ligatures {
		isLigature := strings.ContainsRune(ligature, r)
		spellsIt := t.rest != "" && strings.ToLower(string(r)+t.rest[:1]) == letters && !quantified.MatchString(t.rest)
		if !isLigature && !spellsIt {
			continue
		}
		a, b := plain(rune(letters[0])), plain(rune(letters[1]))
		out := spelling{a.linear + b.linear, "(?:" + a.backtracking + b.backtracking + "|[" + ligature + "])"}
		t.needs.noLigature = true
		if spellsIt {
			t.next()
		}
		return out
	}
	return plain(r)
}

func (t *translator) group() spelling {
	t.depth++
	if t.depth > maxDepth {
		t.fail(errTooComplex)
	}
	outer, opening := t.flags, "("
	defer func() { t.depth-- }()
	if !strings.HasPrefix(t.rest, "?") {
		t.groups++
	} else if m := t.match(named); m != nil {
		t.groups++
		t.names[m[1]] = t.groups
	} else if m := t.match(modes); m != nil {
		t.setModes(m[1], true)
		t.setModes(m[2], false)
		if m[3] == ")" {
			return both("")
		}
		opening = "(?:"
	} else {
		opening += t.lookAround()
	}
	inner := t.alternatives()
	if !t.accept(")") {
		t.fail(errParen)
	}
	t.flags = outer
	return inner.within(opening, ")")
}

func (t *translator) lookAround() string {
	for _, kind := range [...]string{"?=", "?!", "?<=", "?<!", "?>"} {
		if t.accept(kind) {
			t.needs.backtracking = true
			return kind
		}
	}
	t.fail(errSyntax)
	return ""
}

func (t *translator) setModes(letters string, on bool) {
	flags := map[rune]*bool{
		'i': &t.flags.AnyCase, 'm': &t.flags.Multiline, 's': &t.flags.DotAll, 'x': &t.flags.comments,
		'd': &t.flags.UnixLines,
	}
	for _, letter := range letters {
		if flag := flags[letter]; flag != nil {
			*flag = on
		} else if on {
			t.fail(sqlerr.Unsupported("the mode %c in a regular expression", letter))
		}
	}
}

func (t *translator) lineEnds() set {
	if t.flags.UnixLines {
		return setOf("\n")
	}
	return setOf(lineEnds)
}

func (t *translator) dot() spelling {
	if t.flags.DotAll {
		t.needs.noLineEnd = true
		return spelling{`(?s:.)`, `(?>\r\n|(?s:.))`}
	}
	return both(t.lineEnds().negated().String())
}

// withinLineEnd keeps an anchor from the middle of CR LF.
func (t *translator) withinLineEnd() string {
	if t.flags.UnixLines {
		return ""
	}
	return `(?!(?<=\r)\n)`
}

func (t *translator) lineStart() spelling {
	if !t.flags.Multiline {
		return both(`\A`)
	}
	t.needs.noLineEnd = true
	return spelling{`\A`, `(?:\A|(?<=` + t.lineEnds().String() + `)(?!\z))`}
}

func (t *translator) lineEnd(ofAnyLine bool) spelling {
	end := t.lineEnds().String()
	if ofAnyLine {
		t.needs.noLineEnd = true
		return spelling{`\z`, t.withinLineEnd() + `(?=` + end + `|\z)`}
	}
	if !t.flags.UnixLines {
		end = `\r\n|` + end
	}
	t.needs.noFinalLineEnd = true
	return spelling{`\z`, t.withinLineEnd() + `(?=(?:` + end + `)?\z)`}
}

const wordClass = `[\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}\u200C\u200D]`

// escape reads what follows a backslash outside brackets.
func (t *translator) escape() spelling {
	before := t.rest
	switch r := t.next(); {
	case r == 'A' || r == 'z':
		return both(`\` + string(r))
	case r == 'Z':
		return t.lineEnd(false)
	case r == 'b' || r == 'B':
		t.needs.ascii = true
		boundary := fmt.Sprintf(`(?<=%[1]s)(?!%[1]s)|(?<!%[1]s)(?=%[1]s)`, wordClass)
		if r == 'B' {
			return spelling{`\B`, "(?!" + boundary + ")"}
		}
		return spelling{`\b`, "(?:" + boundary + ")"}
	case r == 'R':
		t.needs.noLineEnd = true
		return spelling{`\n`, `(?>\r\n|` + setOf(lineEnds).String() + ")"}
	case r == 'X' || r == 'G':
		t.fail(sqlerr.Unsupported(`\%c in a regular expression`, r))
	case r == 'k':
		m := t.match(named)
		if m == nil || t.names[m[1]] == 0 {
			t.fail(errReference)
			break
		}
		return t.reference(t.names[m[1]])
	case r >= '1' && r <= '9':
		group := int(r - '0')
		for group < t.groups && t.rest != "" && unicode.IsDigit(rune(t.rest[0])) {
			group = 10*group + int(t.next()-'0')
		}
		return t.reference(group)
	default:
		t.rest = before
	}
	class, r := t.escaped()
	if class != nil {
		return both(class.String())
	}
	return t.literal(r)
}

func (t *translator) reference(group int) spelling {
	t.needs.backtracking = true
	t.lastReference = max(t.lastReference, group)
	if t.flags.AnyCase {
		return both(fmt.Sprintf(`(?i:\k<%d>)`, group))
	}
	return both(fmt.Sprintf(`\k<%d>`, group))
}

var (
	hexadecimal = regexp.MustCompile(
		`^(?:u([[:xdigit:]]{4})|U([[:xdigit:]]{8})|x\{([[:xdigit:]]{1,6})\}|x([[:xdigit:]]{1,2}))`)
	octal    = regexp.MustCompile(`^0([0-3]?[0-7]{1,2})`)
	property = regexp.MustCompile(`^[pP]\{([^}]*)\}`)
	classes  = map[rune]string{'d': "nd", 's': "whitespace", 'w': "word", 'h': "blank", 'v': "vertical"}
)

// escaped reads what follows a backslash anywhere: a class, or else one character.
func (t *translator) escaped() (set, rune) {
	code := func(digits string, base int) rune {
		n, _ := strconv.ParseUint(digits, base, 32)
		if n > unicode.MaxRune {
			t.fail(errEscape)
		}
		return rune(n)
	}
	if m := t.match(hexadecimal); m != nil {
		return nil, code(strings.Join(m[1:], ""), 16)
	}
	if m := t.match(octal); m != nil {
		return nil, code(m[1], 8)
	}
	if m := t.match(property); m != nil {
		return t.property(m[1], m[0][0] == 'P'), 0
	}
	if t.rest == "" {
		t.fail(errEscape)
	}
	r := t.next()
	if name, ok := classes[unicode.ToLower(r)]; ok {
		return t.property(name, unicode.IsUpper(r)), 0
	}
	if i := strings.IndexRune("aefnrt", r); i >= 0 {
		return nil, rune("\a\x1B\f\n\r\t"[i])
	}
	switch r {
	case 'c':
		return nil, t.next() & 0x1F
	case 'N':
		t.fail(sqlerr.Unsupported("naming a character in a regular expression"))
	case 'u', 'U', 'x', 'p', 'P', '0':
		t.fail(errEscape)
	}
	return nil, r
}

func (t *translator) property(name string, negated bool) set {
	s := namedSet(name)
	if s == nil {
		t.fail(sqlerr.Unsupported("the class '%.40s' in a regular expression", name))
	}
	if t.flags.AnyCase {
		s = s.folded()
	}
	if negated {
		return s.negated()
	}
	return s
}

var posixClass = regexp.MustCompile(`^:(\^?)([\w =]+):\]`)

// bracket reads a set after its opening bracket.
func (t *translator) bracket() set {
	if m := t.match(posixClass); m != nil {
		return t.property(m[2], m[1] != "")
	}
	t.depth++
	if t.depth > maxDepth {
		t.fail(errTooComplex)
	}
	defer func() { t.depth-- }()
	negated := t.accept("^")
	s := t.members(true)
	for !t.accept("]") && t.err == nil {
		switch {
		case t.accept("&&"), t.accept("&"):
			s = s.without(t.members(false).negated())
		case t.accept("--"), t.accept("-"):
			s = s.without(t.members(false))
		default:
			t.fail(errBracket)
		}
	}
	if negated {
		return s.negated()
	}
	return s
}

// members reads the union of characters, ranges and sets, up to an operator or the closing bracket.
func (t *translator) members(first bool) set {
	s, afterSet := set{}, false
	for ; t.rest != ""; first = false {
		if t.flags.comments {
			t.match(blanks)
		}
		startsWith := func(prefix string) bool { return strings.HasPrefix(t.rest, prefix) }
		isOperator := startsWith("&&") || startsWith("--") || afterSet && (startsWith("&[") || startsWith("-["))
		if !first && (startsWith("]") || isOperator) {
			break
		}
		class, lo := t.member()
		afterSet = class != nil
		if afterSet {
			s = append(s, class...)
			continue
		}
		hi := lo
		if startsWith("-") && !startsWith("-]") && !startsWith("--") && !startsWith("-[") && len(t.rest) > 1 {
			t.next()
			if class, hi = t.member(); class != nil || hi < lo {
				t.fail(errRange)
			}
		}
		s = append(s, span{lo, hi})
	}
	if t.flags.AnyCase {
		return s.normalized().folded()
	}
	return s.normalized()
}

func (t *translator) member() (set, rune) {
	switch r := t.next(); r {
	case '[':
		return t.bracket(), 0
	case '\\':
		return t.escaped()
	default:
		return nil, r
	}
}
