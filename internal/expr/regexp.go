package expr

import (
	"cmp"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// regexpCall is the arguments of a REGEXP function for one row.
type regexpCall struct {
	meter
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

// defineRegexp defines a function whose arguments after the text and the pattern are given by letters:
// r for a replacement, p for a position, o for an occurrence, e for whether to give the end, m for the match type.
// It declines a constant pattern that Go cannot compile, which ICU may yet.
func defineRegexp(name, kinds string, t types.Type, f func(*regexpCall) types.Value) {
	define(2+strings.Count(kinds, "r"), 2+len(kinds), func(given []*Expr) (*Expr, error) {
		args := slices.Clone(given)
		for i, e := range args {
			args[i] = AsString(e)
			if i >= 2 && strings.IndexByte("poe", kinds[i-2]) >= 0 {
				args[i] = asInt32(e)
			}
		}
		collation, err := CommonCollation(name, args[:2]...)
		pattern := Fold(args[1], nil)
		if err != nil {
			return nil, err
		}
		if _, err := regexp.Compile(pattern.Value.Str()); pattern.Op == Const && err != nil {
			return nil, nil
		}
		result := t
		if t.IsString() {
			result = types.TextOf(collation)
		}
		e := NewCall(&Function{Name: name, Fails: true, Prepare: func([]*Expr) RowFunc {
			var c regexpCall
			return func(env *Env, values []types.Value) (types.Value, error) {
				c.meter = meter{env: env}
				if err := c.read(values, kinds, collation.FoldsASCII()); err != nil {
					return types.Value{}, err
				}
				v := f(&c)
				return v, cmp.Or(c.err, CheckSize(name, float64(len(v.Str()))))
			}
		}}, result, args...)
		if t == types.Bool {
			return AsBoolean(e), nil
		}
		return e, nil
	}, name)
}

func (c *regexpCall) read(values []types.Value, kinds string, anyCase bool) (err error) {
	c.values, c.skipped, c.text, c.occurrence = values, "", values[0].Str(), 0
	flags := ""
	for i, v := range values[2:] {
		switch kinds[i] {
		case 'p':
			if v.Int() < 1 || v.Int() > int64(utf8.RuneCountInString(c.text))+1 {
				return sqlerr.ErrRegexpIndexOutOfBounds.New("Index out of bounds in regular expression search.")
			}
			c.skipped = types.Prefix(c.text, int(v.Int())-1)
			c.text = c.text[len(c.skipped):]
		case 'o':
			c.occurrence = int(max(v.Int(), 0))
		case 'm':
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
		if c.pattern, err = regexp.Compile("(?" + flags + ")" + widened(source)); err != nil {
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
	c.folded, ascii = appendRecased(c.folded[:0], c.text, 'A')
	return !ascii || strings.Contains(borrow(c.folded), c.piece)
}

// isQuick reports whether a search ends soon. Any other reads the text through the meter, one match at a time.
func (c *regexpCall) isQuick() bool { return len(c.text)*max(len(c.source), 8) <= 64*stride }

// find returns the first match from a place on, with its groups.
func (c *regexpCall) find(at int) []int {
	if at == 0 {
		return c.pattern.FindReaderSubmatchIndex(&meteredText{&c.meter, c.text, len(c.source)})
	}
	// The search begins a character early, which ^ and \b must see.
	if c.onward == nil {
		var tree *syntax.Regexp
		tree, c.err = syntax.Parse(c.pattern.String(), syntax.Perl)
		if c.err == nil {
			c.onward, c.err = regexp.Compile("(?s:.)(" + tree.String() + ")")
		}
		if c.err != nil {
			return nil
		}
	}
	_, size := utf8.DecodeLastRuneInString(c.text[:at])
	m := c.onward.FindReaderSubmatchIndex(&meteredText{&c.meter, c.text[at-size:], len(c.source)})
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
			if m == nil || c.err != nil {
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
	return types.BoolValue(c.isQuick() && c.mayMatch() && c.pattern.MatchString(c.text) ||
		!c.isQuick() && c.find(0) != nil)
}

func (c *regexpCall) replace() types.Value {
	out, copied := []byte(c.skipped), 0
	for n, m := range c.matches(c.occurrence) {
		if len(out) > MaxValueBytes || !c.spend(len(c.values[2].Str())) {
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
			if group < len(m) && m[group] >= 0 && size <= MaxValueBytes {
				size += m[group+1] - m[group]
				return c.text[m[group]:m[group+1]]
			}
			return ""
		})...)
		copied = m[1]
	}
	return types.StringValue(string(out) + c.text[copied:])
}

func init() {
	defineRegexp("regexp_like", "m", types.Bool, (*regexpCall).like)
	defineRegexp("regexp_replace", "rpom", types.LongText, (*regexpCall).replace)
	defineRegexp("regexp_substr", "pom", types.LongText, func(c *regexpCall) types.Value {
		if m := c.match(); m != nil {
			return types.StringValue(c.text[m[0]:m[1]])
		}
		return types.Value{}
	})
	defineRegexp("regexp_instr", "poem", types.BigInt, func(c *regexpCall) types.Value {
		m := c.match()
		if m == nil {
			return types.IntValue(0)
		}
		if len(c.values) > 4 && c.values[4].Int() != 0 {
			m[0] = m[1]
		}
		return types.IntValue(int64(utf8.RuneCountInString(c.skipped+c.text[:m[0]]) + 1))
	})
}
