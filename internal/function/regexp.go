package function

import (
	"cmp"
	"io"
	"iter"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// regexpCall is the arguments of a REGEXP function for one row.
type regexpCall struct {
	expr.Meter
	pattern       *regexp.Regexp
	onward        *regexp.Regexp // any one character and then pattern, once that is needed
	source, flags string         // of pattern
	piece         string         // ASCII in lower case that each match has, in some case
	skipped       string         // the text before the position at which the search begins
	text          string
	occurrence    int
	values        []types.Value
	folded        []byte
}

var groupReference = regexp.MustCompile(`\\.|\$\d`)

const wordCharacters = `\pL\pM\p{Nd}\p{Pc}`

// wideClasses has what ICU means by the classes that Go confines to ASCII, as they stand within brackets.
var wideClasses = map[string]string{
	`\w`: wordCharacters, "[:alpha:]": `\pL`, "[:alnum:]": `\pL\p{Nd}`, "[:upper:]": `\p{Lu}`, "[:lower:]": `\p{Ll}`,
}

var classPart = regexp.MustCompile(`(?s)\\Q.*?(\\E|$)|\\.|\[:\w+:]|\[\^?]?|]`)

// widened returns a pattern in which the classes of letters have those of all scripts.
func widened(pattern string) string {
	inBrackets := false
	return classPart.ReplaceAllStringFunc(pattern, func(part string) string {
		switch wide, ok := wideClasses[part]; {
		case ok && inBrackets:
			return wide
		case ok:
			return "[" + wide + "]"
		case part == `\W` && !inBrackets:
			return "[^" + wordCharacters + "]"
		case part[0] != '\\' && !strings.HasPrefix(part, "[:"):
			inBrackets = part != "]" && !(inBrackets && strings.HasSuffix(part, "]"))
		}
		return part
	})
}

// regexpOption is the meaning of an argument that follows the text and the pattern.
type regexpOption uint8

const (
	replacement regexpOption = iota
	startPosition
	occurrence
	wantsEnd
	matchType
)

var (
	regexpLike    = regexpFunction(types.Bool, (*regexpCall).like, matchType)
	regexpSubstr  = regexpFunction(types.LongText, (*regexpCall).substr, startPosition, occurrence, matchType)
	regexpInstr   = regexpFunction(types.BigInt, (*regexpCall).instr, startPosition, occurrence, wantsEnd, matchType)
	regexpReplace = regexpFunction(types.LongText, (*regexpCall).replace,
		replacement, startPosition, occurrence, matchType)
)

// regexpFunction builds a REGEXP function. It declines a constant pattern that Go cannot compile, which ICU may yet.
func regexpFunction(t types.Type, f func(*regexpCall) types.Value, options ...regexpOption) builder {
	return func(c *call) (*expr.Expr, error) {
		collation, err := expr.CommonCollation(c.name, c.args[:2]...)
		if err != nil {
			return nil, err
		}
		if isBeyondGo(c.args[1]) {
			return nil, nil
		}
		prepare := func([]*expr.Expr) expr.RowFunc {
			var search regexpCall
			return func(env *expr.Env, values []types.Value) (types.Value, error) {
				search.Meter = expr.Meter{Env: env}
				if err := search.read(values, options, collation.FoldsASCII()); err != nil {
					return types.Value{}, err
				}
				v := f(&search)
				return v, cmp.Or(search.Err, expr.CheckSize(c.name, float64(len(v.Str()))))
			}
		}
		e := expr.NewCall(&expr.Function{Name: c.name, Fails: true, Prepare: prepare}, t, c.args...)
		if t.IsString() {
			e.Type = types.TextOf(collation)
		}
		if t == types.Bool {
			e = expr.AsBoolean(e)
		}
		return e, nil
	}
}

// isBeyondGo reports whether a pattern is a constant that Go cannot compile.
func isBeyondGo(pattern *expr.Expr) bool {
	pattern = expr.Fold(pattern, nil)
	_, err := regexp.Compile(pattern.Value.Str())
	return pattern.Op == expr.Const && err != nil
}

func (c *regexpCall) read(values []types.Value, options []regexpOption, anyCase bool) (err error) {
	c.values, c.skipped, c.text, c.occurrence = values, "", values[0].Str(), 0
	flags := ""
	for i, v := range values[2:] {
		switch options[i] {
		case startPosition:
			if v.Int() < 1 || v.Int() > int64(utf8.RuneCountInString(c.text))+1 {
				return sqlerr.ErrRegexpIndexOutOfBounds.New("Index out of bounds in regular expression search.")
			}
			c.skipped = types.Prefix(c.text, int(v.Int())-1)
			c.text = c.text[len(c.skipped):]
		case occurrence:
			c.occurrence = int(max(v.Int(), 0))
		case matchType:
			if strings.Trim(v.Str(), "cimnu") != "" {
				return sqlerr.ErrWrongArguments.New(
					"Incorrect arguments to a regular expression: the match type has the letters c, i, m, n and u")
			}
			if last := strings.LastIndexAny(v.Str(), "ci"); last >= 0 {
				anyCase = v.Str()[last] == 'i'
			}
			flags = strings.NewReplacer("c", "", "i", "", "u", "", "n", "s").Replace(v.Str())
		}
	}
	if anyCase {
		flags += "i"
	}
	source := values[1].Str()
	if source == "" {
		return sqlerr.ErrRegexpIllegalArgument.New("Illegal argument to a regular expression.")
	}
	if c.pattern == nil || c.source != source || c.flags != flags {
		c.source, c.flags, c.onward = source, flags, nil
		c.pattern, err = regexp.Compile("(?" + flags + ")" + widened(source))
		if err != nil {
			return sqlerr.ErrRegexpRuleSyntax.New("Syntax error in regular expression: %v", err)
		}
		tree, _ := syntax.Parse(c.pattern.String(), syntax.Perl) // it has compiled
		c.piece = requiredPiece(tree)
	}
	return nil
}

// requiredPiece returns the longest run of ASCII that any match must have, in lower case, or "".
func requiredPiece(tree *syntax.Regexp) (piece string) {
	switch {
	case tree.Op == syntax.OpLiteral && types.IsASCII(string(tree.Rune)):
		return strings.ToLower(string(tree.Rune))
	case tree.Op == syntax.OpConcat || tree.Op == syntax.OpCapture || tree.Op == syntax.OpPlus ||
		tree.Op == syntax.OpRepeat && tree.Min > 0:
		for _, part := range tree.Sub {
			if own := requiredPiece(part); len(own) > len(piece) {
				piece = own
			}
		}
	}
	return piece
}

// mayMatch is false for most short texts that lack the piece, and far quicker than a search.
func (c *regexpCall) mayMatch() bool {
	if c.piece == "" || !c.isQuick() {
		return true
	}
	var ascii bool
	c.folded, ascii = expr.AppendRecased(c.folded[:0], c.text, 'A')
	return !ascii || strings.Contains(expr.UnsafeString(c.folded), c.piece)
}

// isQuick reports whether a search ends soon. Any other reads the text through the meter, one match at a time.
func (c *regexpCall) isQuick() bool {
	return len(c.text)*max(len(c.source), 8) <= 64*expr.CancelCheckBytes
}

// find returns the first match from a place on, with its groups.
func (c *regexpCall) find(at int) []int {
	if at == 0 {
		return c.pattern.FindReaderSubmatchIndex(&meteredText{&c.Meter, c.text, len(c.source)})
	}
	// The search begins a character early, which ^ and \b must see.
	if c.onward == nil {
		var tree *syntax.Regexp
		tree, c.Err = syntax.Parse(c.pattern.String(), syntax.Perl)
		if c.Err == nil {
			c.onward, c.Err = regexp.Compile("(?s:.)(" + tree.String() + ")")
		}
		if c.Err != nil {
			return nil
		}
	}
	_, size := utf8.DecodeLastRuneInString(c.text[:at])
	m := c.onward.FindReaderSubmatchIndex(&meteredText{&c.Meter, c.text[at-size:], len(c.source)})
	for i := range m {
		if m[i] >= 0 {
			m[i] += at - size
		}
	}
	return m[min(2, len(m)):]
}

// matches yields the matches with their groups, and their numbers from 1. No more than most are wanted, unless that is
// 0.
func (c *regexpCall) matches(most int) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		if !c.mayMatch() {
			return
		}
		if c.isQuick() {
			for i, m := range c.pattern.FindAllStringSubmatchIndex(c.text, cmp.Or(most, -1)) {
				if !yield(i+1, m) {
					return
				}
			}
			return
		}
		for at, end, n := 0, -1, 0; at <= len(c.text) && (most == 0 || n < most); {
			m := c.find(at)
			if m == nil || c.Err != nil {
				return
			}
			if m[1] != end { // an empty match right after another does not count
				n++
				if !yield(n, m) {
					return
				}
			}
			at, end = m[1], m[1]
			if m[0] == m[1] {
				_, size := utf8.DecodeRuneInString(c.text[at:])
				at += max(size, 1)
			}
		}
	}
}

// match returns the bounds of the occurrence that was asked for, or nil.
func (c *regexpCall) match() []int {
	wanted := max(c.occurrence, 1)
	for n, m := range c.matches(wanted) {
		if n == wanted {
			return m
		}
	}
	return nil
}

func (c *regexpCall) like() types.Value {
	if c.isQuick() {
		return types.BoolValue(c.mayMatch() && c.pattern.MatchString(c.text))
	}
	return types.BoolValue(c.find(0) != nil)
}

func (c *regexpCall) replace() types.Value {
	out, copied := []byte(c.skipped), 0
	for n, m := range c.matches(c.occurrence) {
		if len(out) > expr.MaxValueBytes || !c.Spend(len(c.values[2].Str())) {
			break
		}
		if n < c.occurrence {
			continue
		}
		out = append(out, c.text[copied:m[0]]...)
		size := len(out)
		out = append(out, groupReference.ReplaceAllStringFunc(c.values[2].Str(), func(s string) string {
			group := 2 * int(s[1]-'0')
			if s[0] == '\\' {
				return s[1:]
			}
			if group < len(m) && m[group] >= 0 && size <= expr.MaxValueBytes {
				size += m[group+1] - m[group]
				return c.text[m[group]:m[group+1]]
			}
			return ""
		})...)
		copied = m[1]
	}
	return types.StringValue(string(out) + c.text[copied:])
}

func (c *regexpCall) substr() types.Value {
	if m := c.match(); m != nil {
		return types.StringValue(c.text[m[0]:m[1]])
	}
	return types.Value{}
}

func (c *regexpCall) instr() types.Value {
	m := c.match()
	if m == nil {
		return types.IntValue(0)
	}
	at := m[0]
	if len(c.values) > 4 && c.values[4].Int() != 0 {
		at = m[1]
	}
	return types.IntValue(int64(utf8.RuneCountInString(c.skipped+c.text[:at]) + 1))
}

// meteredText gives the runes of a text, which ends early if the statement does.
type meteredText struct {
	*expr.Meter
	rest string
	cost int // of a rune
}

// ReadRune implements io.RuneReader.
func (t *meteredText) ReadRune() (r rune, size int, err error) {
	if !t.Spend(t.cost) || t.rest == "" {
		return 0, 0, io.EOF
	}
	r, size = utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r, size, nil
}
