package function

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/regex"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// regexpCall is the arguments of a REGEXP function for one row.
type regexpCall struct {
	expr.Meter
	pattern *regex.Pattern
	source  string // of pattern
	flags   regex.Flags

	text              string
	start, occurrence int // the first is in bytes
	values            []types.Value
	out               []byte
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

var errRegexpIndex = sqlerr.ErrRegexpIndexOutOfBounds.New("Index out of bounds in regular expression search.")

// regexpFunction builds a REGEXP function.
func regexpFunction(t types.Type, f func(*regexpCall) (types.Value, error), options ...regexpOption) builder {
	return func(c *call) (*expr.Expr, error) {
		collation, err := regexpCollation(c)
		if err != nil {
			return nil, err
		}
		prepare := func([]*expr.Expr) expr.RowFunc {
			var search regexpCall
			return func(env *expr.Env, values []types.Value) (types.Value, error) {
				search.Meter = expr.Meter{Env: env}
				if err := search.read(values, options, collation.FoldsASCII()); err != nil {
					return types.Value{}, err
				}
				v, err := f(&search)
				return v, cmp.Or(search.Err, err, expr.CheckSize(c.name, float64(len(v.Str()))))
			}
		}
		if collation == types.Binary { // each byte is a character
			for i, arg := range c.args {
				if arg.Type.Collation == types.Binary {
					c.args[i] = InCharset(arg, latin1)
				}
			}
		}
		e := expr.NewCall(&expr.Function{Name: c.name, Fails: true, Prepare: prepare}, t, c.args...)
		switch {
		case t == types.Bool:
			return expr.AsBoolean(e), nil
		case t.IsString() && collation == types.Binary:
			e.Type = types.TextOf(latin1)
			return expr.Encoded(e), nil
		case t.IsString():
			e.Type = types.TextOf(collation)
		}
		return e, nil
	}
}

var latin1 = types.CollationOf(sql.Collation_latin1_bin)

// regexpCollation refuses a binary string beside a text.
func regexpCollation(c *call) (*types.Collation, error) {
	isBinary := func(e *expr.Expr) bool { return e.Type.Kind != types.Char && e.Type.Collation == types.Binary }
	isText := func(e *expr.Expr) bool { return e.Type.Collation != nil && e.Type.Collation != types.Binary }
	text, pattern := c.given[0], c.given[1]
	if isBinary(text) && isText(pattern) || isText(text) && isBinary(pattern) {
		return nil, sqlerr.ErrCharacterSetMismatch.New(
			"A binary string cannot be used in conjunction with a text in a call to %s.", c.name)
	}
	return expr.CommonCollation(c.name, text, pattern)
}

func (c *regexpCall) read(values []types.Value, options []regexpOption, anyCase bool) (err error) {
	c.values, c.text, c.start, c.occurrence = values, values[0].Str(), 0, 0
	flags := regex.Flags{AnyCase: anyCase}
	for i, v := range values[2:] {
		switch options[i] {
		case startPosition:
			if v.Int() < 1 || v.Int() > int64(utf8.RuneCountInString(c.text))+1 {
				return errRegexpIndex
			}
			c.start = len(types.Prefix(c.text, int(v.Int())-1))
		case occurrence:
			c.occurrence = int(v.Int())
			if c.occurrence < 0 {
				c.occurrence = 1
			}
		case wantsEnd:
			if v.Int() != 0 && v.Int() != 1 {
				return sqlerr.ErrWrongArguments.New("Incorrect arguments to regexp_instr: return_option must be 1 or 0")
			}
		case matchType:
			letters := v.Str()
			if strings.Trim(letters, "cimnu") != "" {
				return sqlerr.ErrWrongArguments.New(
					"Incorrect arguments to a regular expression: the match type has the letters c, i, m, n and u")
			}
			if last := strings.LastIndexAny(letters, "ci"); last >= 0 {
				flags.AnyCase = letters[last] == 'i'
			}
			flags.Multiline = strings.Contains(letters, "m")
			flags.DotAll = strings.Contains(letters, "n")
			flags.UnixLines = strings.Contains(letters, "u")
		}
	}
	source := values[1].Str()
	if source == "" {
		return sqlerr.ErrRegexpIllegalArgument.New("Illegal argument to a regular expression.")
	}
	if c.pattern == nil || c.source != source || c.flags != flags {
		c.source = strings.Clone(source)
		c.flags = flags
		c.pattern, err = regex.Compile(source, flags)
	}
	if err != nil {
		c.pattern = nil
	}
	return err
}

// eachMatch calls f with the bounds of each match and of its groups, from the wanted occurrence on, while f asks for
// more.
func (c *regexpCall) eachMatch(f func(m []int) (more bool)) error {
	search := c.pattern.In(c.text, &c.Meter)
	for at, n := c.start, 1; at <= len(c.text) && c.Spend(8); n++ {
		m, err := search.Find(at)
		if m == nil || n >= c.occurrence && !f(m) {
			return err
		}
		at = m[1]
		if m[0] == m[1] {
			_, size := utf8.DecodeRuneInString(c.text[at:])
			at += max(size, 1)
		}
	}
	return nil
}

func (c *regexpCall) like() (types.Value, error) {
	search := c.pattern.In(c.text, &c.Meter)
	found, err := search.Matches()
	return types.BoolValue(found), err
}

func (c *regexpCall) substr() (v types.Value, err error) {
	err = c.eachMatch(func(m []int) bool {
		v = types.StringValue(c.text[m[0]:m[1]])
		return false
	})
	return v, err
}

func (c *regexpCall) instr() (types.Value, error) {
	skipped := utf8.RuneCountInString(c.text[:c.start])
	position := 0
	c.text, c.start = c.text[c.start:], 0 // here alone, ^ matches where the search begins
	err := c.eachMatch(func(m []int) bool {
		at := m[0]
		if len(c.values) > 4 {
			at = m[c.values[4].Int()]
		}
		position = skipped + utf8.RuneCountInString(c.text[:at]) + 1
		return false
	})
	return types.IntValue(int64(position)), err
}

func (c *regexpCall) replace() (types.Value, error) {
	if c.text == "" {
		return c.values[0], nil
	}
	out := c.out[:0]
	var errExpand error
	copied := 0
	err := c.eachMatch(func(m []int) bool {
		out, errExpand = c.expand(append(out, c.text[copied:m[0]]...), m)
		copied = m[1]
		fits := len(out) <= expr.MaxValueBytes && c.Spend(len(c.values[2].Str()))
		return c.occurrence == 0 && errExpand == nil && fits
	})
	if copied == 0 && len(out) == 0 {
		return c.values[0], cmp.Or(err, errExpand)
	}
	out = append(out, c.text[copied:]...)
	c.out = out
	return types.StringValue(string(c.out)), cmp.Or(err, errExpand)
}

// expand appends the replacement of a match.
func (c *regexpCall) expand(out []byte, m []int) ([]byte, error) {
	for rest := c.values[2].Str(); len(out) <= expr.MaxValueBytes; {
		i := strings.IndexAny(rest, `\$`)
		if i < 0 {
			return append(out, rest...), nil
		}
		out = append(out, rest[:i]...)
		isEscape := rest[i] == '\\'
		rest = rest[i+1:]
		if isEscape {
			_, size := utf8.DecodeRuneInString(rest)
			out, rest = append(out, rest[:size]...), rest[size:]
			continue
		}
		group, size, err := c.groupAt(rest)
		if err != nil {
			return nil, err
		}
		if m[2*group] >= 0 {
			out = append(out, c.text[m[2*group]:m[2*group+1]]...)
		}
		rest = rest[size:]
	}
	return out, nil
}

// groupAt reads the number or the {name} of a group, with which text begins.
func (c *regexpCall) groupAt(text string) (group, size int, err error) {
	if name, _, closed := strings.Cut(text, "}"); closed && text[0] == '{' && c.pattern.Names[name[1:]] > 0 {
		return c.pattern.Names[name[1:]], len(name) + 1, nil
	}
	for ; size < len(text) && text[size]-'0' <= 9; size++ {
		longer := 10*group + int(text[size]-'0')
		if longer > c.pattern.Groups && size == 0 {
			return 0, 0, errRegexpIndex
		}
		if longer > c.pattern.Groups {
			break
		}
		group = longer
	}
	if size == 0 {
		return 0, 0, sqlerr.ErrRegexpInvalidCaptureGroupName.New("A capture group has an invalid name.")
	}
	return group, size, nil
}
