package expr

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// regexpCall is the arguments of a REGEXP function for one row.
type regexpCall struct {
	pattern       *regexp.Regexp
	source, flags string // of pattern
	skipped       string // the text before the position at which the search begins
	text          string
	occurrence    int
	values        []types.Value
}

var groupReference = regexp.MustCompile(`\\.|\$\d`)

// defineRegexp defines a function whose arguments after the text and the pattern are given by letters:
// r for a replacement, p for a position, o for an occurrence, e for whether to give the end, m for the match type.
// It declines a constant pattern that Go cannot compile, which ICU may yet.
func defineRegexp(name, kinds string, t types.Type, f func(*regexpCall) types.Value) {
	define(2+strings.Count(kinds, "r"), 2+len(kinds), func(given []*Expr) (*Expr, error) {
		args := slices.Clone(given)
		for i, e := range args {
			if args[i] = AsString(e); i >= 2 && strings.IndexByte("poe", kinds[i-2]) >= 0 {
				args[i] = asInt32(e)
			}
		}
		collation, err := CommonCollation(name, args[:2]...)
		if pattern := Fold(args[1], nil); err != nil {
			return nil, err
		} else if _, err := regexp.Compile(pattern.Value.Str()); pattern.Op == Const && err != nil {
			return nil, nil
		}
		result := t
		if t.IsString() {
			result = types.TextOf(collation)
		}
		e := NewCall(&Function{Name: name, Fails: true, Prepare: func([]*Expr) RowFunc {
			var c regexpCall
			return func(_ *Env, values []types.Value) (types.Value, error) {
				if err := c.read(values, kinds, collation.FoldsASCII()); err != nil {
					return types.Value{}, err
				}
				v := f(&c)
				return v, CheckSize(name, float64(len(v.Str())))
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
				return sqlerr.New(3686, "Index out of bounds in regular expression search.")
			}
			c.skipped = types.Prefix(c.text, int(v.Int())-1)
			c.text = c.text[len(c.skipped):]
		case 'o':
			c.occurrence = int(max(v.Int(), 0))
		case 'm':
			if strings.Trim(v.Str(), "cimnu") != "" {
				return sqlerr.New(1210, "Incorrect arguments to a regular expression: the match type has the letters c, i, m, n and u")
			} else if last := strings.LastIndexAny(v.Str(), "ci"); last >= 0 {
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
		return sqlerr.New(3685, "Illegal argument to a regular expression.")
	} else if c.pattern == nil || c.source != source || c.flags != flags {
		c.source, c.flags = source, flags
		if c.pattern, err = regexp.Compile("(?" + flags + ")" + source); err != nil {
			return sqlerr.New(3688, "Syntax error in regular expression: %v", err)
		}
	}
	return nil
}

// match returns the bounds of the occurrence that was asked for, or nil.
func (c *regexpCall) match() []int {
	n := max(c.occurrence, 1)
	if all := c.pattern.FindAllStringIndex(c.text, n); len(all) == n {
		return all[n-1]
	}
	return nil
}

func (c *regexpCall) replace() types.Value {
	out, copied := []byte(c.skipped), 0
	for i, m := range c.pattern.FindAllStringSubmatchIndex(c.text, -1) {
		if c.occurrence != 0 && i+1 != c.occurrence || len(out) > MaxValueBytes {
			continue
		}
		out = append(out, c.text[copied:m[0]]...)
		out = append(out, groupReference.ReplaceAllStringFunc(c.values[2].Str(), func(s string) string {
			if group := 2 * int(s[1]-'0'); s[0] == '\\' {
				return s[1:]
			} else if group < len(m) && m[group] >= 0 {
				return c.text[m[group]:m[group+1]]
			}
			return ""
		})...)
		copied = m[1]
	}
	return types.StringValue(string(out) + c.text[copied:])
}

func init() {
	defineRegexp("regexp_like", "m", types.Bool, func(c *regexpCall) types.Value { return types.BoolValue(c.pattern.MatchString(c.text)) })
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
		} else if len(c.values) > 4 && c.values[4].Int() != 0 {
			m[0] = m[1]
		}
		return types.IntValue(int64(utf8.RuneCountInString(c.skipped+c.text[:m[0]]) + 1))
	})
}
