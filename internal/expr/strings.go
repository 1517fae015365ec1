package expr

import (
	"encoding/binary"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// MaxValueBytes is the size of the largest computed string: MySQL's default max_allowed_packet.
const MaxValueBytes = 64 << 20

// CheckSize returns an error if a function's result would have too many bytes.
func CheckSize(name string, bytes float64) error {
	if bytes > MaxValueBytes {
		return sqlerr.ErrResultTooLarge.New("Result of %s() was larger than max_allowed_packet (%d)", name,
			MaxValueBytes)
	}
	return nil
}

// letters counts and cuts the characters of a collation's strings: bytes, if they are binary.
type letters struct {
	binary bool
	env    *Env // of the call
}

func (l letters) count(s string) int {
	if l.binary {
		return len(s)
	}
	return utf8.RuneCountInString(s)
}

// offset returns the bytes that s's first n characters take.
func (l letters) offset(s string, n int64) int {
	n = min(max(n, 0), int64(len(s)))
	if l.binary || types.IsASCII(s[:n]) {
		return int(n)
	}
	return len(types.Prefix(s, int(n)))
}

// textFunction describes a function of strings and counts.
type textFunction struct {
	name   string
	args   string                 // s for a string, n for a count; the last one repeats
	length func(args []*Expr) int // of the result; nil if that is a number
	nulls  bool                   // it sees NULLs
	row    func(c *types.Collation, l letters, v []types.Value) (types.Value, error)
	append appendFunc // for text that is not binary
}

func (f textFunction) build(args []*Expr) (*Expr, error) {
	isText := func(i int) bool { return f.args[min(i, len(f.args)-1)] == 's' }
	var texts []*Expr
	for i, arg := range args {
		if isText(i) {
			texts = append(texts, arg)
		}
	}
	if f.name == "lpad" || f.name == "rpad" { // the padding is converted
		texts = texts[:1]
	}
	c, err := CommonCollation(f.name, texts...)
	if err != nil {
		return nil, err
	}
	cast := make([]*Expr, len(args))
	for i, arg := range args {
		if isText(i) {
			cast[i] = AsText(arg, c)
		} else {
			cast[i] = asCount(arg)
		}
	}
	t := types.BigInt
	if f.length != nil {
		t = types.VarcharOf(f.length(args), c)
	}
	e := NewCall(&Function{Name: f.name, SeesNulls: f.nulls, Row: func(env *Env, v []types.Value) (types.Value, error) {
		return f.row(c, letters{c == types.Binary, env}, v)
	}}, t, cast...)
	e.Origin = strongest(texts)
	if c != types.Binary {
		e.Fn.Append = f.append
	}
	return e, nil
}

func firstLength(args []*Expr) int { return args[0].Type.TextLength() }

func totalLength(args []*Expr) (n int) {
	for _, arg := range args {
		n += arg.Type.TextLength()
	}
	return n
}

func anyLength([]*Expr) int { return math.MaxInt32 }

// counted returns a length that is at most the argument at, where that is a constant.
func counted(at int, otherwise func([]*Expr) int) func([]*Expr) int {
	return func(args []*Expr) int {
		most := otherwise(args)
		if at < len(args) && args[at].Op == Const && args[at].Type.Kind == types.Int && !args[at].Value.IsNull() {
			return int(min(max(args[at].Value.Int(), 0), int64(most)))
		}
		return most
	}
}

// shorter defines a function whose result is no longer than its first argument.
func shorter(
	args string, least int, length func([]*Expr) int, f func(l letters, s string, v []types.Value) string,
	names ...string,
) {
	define(least, len(args), textFunction{name: names[0], args: args, length: length,
		row: func(_ *types.Collation, l letters, v []types.Value) (types.Value, error) {
			return types.StringValue(f(l, v[0].Str(), v)), nil
		}}.build, names...)
}

// measure defines a function whose result is a number.
func measure(args string, least int, f func(c *types.Collation, l letters, v []types.Value) int, names ...string) {
	define(least, len(args), textFunction{name: names[0], args: args,
		row: func(c *types.Collation, l letters, v []types.Value) (types.Value, error) {
			return types.IntValue(int64(f(c, l, v))), nil
		}}.build, names...)
}

func substring(l letters, s string, v []types.Value) string {
	start := v[1].Int()
	if start < 0 {
		start += int64(l.count(s)) + 1
	}
	if start <= 0 {
		return ""
	}
	s = s[l.offset(s, start-1):]
	if len(v) > 2 {
		return s[:l.offset(s, v[2].Int())]
	}
	return s
}

// locate returns the position, from 1, of needle in s from character start on, or 0.
func locate(c *types.Collation, l letters, needle, s string, start int64) (types.Value, error) {
	if start < 1 || start > int64(l.count(s))+1 {
		return types.IntValue(0), nil
	}
	from := l.offset(s, start-1)
	var at int
	switch rest := s[from:]; {
	case c.IsRaw():
		at = strings.Index(rest, needle)
	case c.FoldsASCII() && types.IsASCII(rest) && types.IsASCII(needle):
		at = strings.Index(strings.ToLower(rest), strings.ToLower(needle))
	default:
		p := likePattern{meter: meter{env: l.env}, collation: c}
		text, piece := []rune(rest), []rune(needle)
		for i := 0; i+len(piece) <= len(text) && p.spend(len(piece)); i++ {
			if p.begins(text[i:], piece) {
				return types.IntValue(start + int64(i)), nil
			}
		}
		return types.IntValue(0), p.err
	}
	if at < 0 {
		return types.IntValue(0), nil
	}
	return types.IntValue(int64(l.count(s[:from+at]) + 1)), nil
}

// splice is the function INSERT.
func splice(_ *types.Collation, l letters, v []types.Value) (types.Value, error) {
	s, start, length := v[0].Str(), v[1].Int(), v[2].Int()
	if start < 1 || start > int64(l.count(s)) {
		return v[0], nil
	}
	if length < 0 {
		length = math.MaxInt64
	}
	from := l.offset(s, start-1)
	to := from + l.offset(s[from:], length)
	return join("insert", v[3].Str(), []types.Value{types.StringValue(s[:from]), types.StringValue(s[to:])})
}

func join(name, separator string, parts []types.Value) (types.Value, error) {
	size := 0
	for _, part := range parts {
		size += len(separator) + len(part.Str())
	}
	if err := CheckSize(name, float64(size)); err != nil {
		return types.Value{}, err
	}
	return types.StringValue(borrow(appendJoined(make([]byte, 0, size), separator, parts))), nil
}

func (l letters) repeat(name, s string, times int64) (types.Value, error) {
	if err := CheckSize(name, float64(len(s))*float64(times)); err != nil || times <= 0 || s == "" {
		return types.StringValue(""), err
	}
	if len(s)*int(times) > stride {
		if err := l.env.interrupted(); err != nil {
			return types.Value{}, err
		}
	}
	return types.StringValue(strings.Repeat(s, int(times))), nil
}

func padder(name string) textFunction {
	return textFunction{name: name, args: "sns", length: counted(1, anyLength),
		row: func(_ *types.Collation, l letters, v []types.Value) (types.Value, error) {
			s, length, pad := v[0].Str(), v[1].Int(), v[2].Str()
			missing := length - int64(l.count(s))
			if length < 0 {
				return types.Value{}, nil
			}
			if missing <= 0 {
				return types.StringValue(s[:l.offset(s, length)]), nil
			}
			if pad == "" {
				return types.StringValue(""), nil
			}
			filler, err := l.repeat(name, pad, missing/int64(l.count(pad)))
			rest := pad[:l.offset(pad, missing%int64(l.count(pad)))]
			if name == "lpad" {
				return types.StringValue(filler.Str() + rest + s), err
			}
			return types.StringValue(s + filler.Str() + rest), err
		}}
}

// trimmer returns TRIM of a string, or of spaces, from the chosen ends.
func trimmer(leading, trailing bool) func(letters, string, []types.Value) string {
	return func(_ letters, s string, v []types.Value) string {
		cut := " "
		if len(v) > 1 {
			cut = v[1].Str()
		}
		for more := leading && cut != ""; more; {
			s, more = strings.CutPrefix(s, cut)
		}
		for more := trailing && cut != ""; more; {
			s, more = strings.CutSuffix(s, cut)
		}
		return s
	}
}

// recase defines UPPER or LOWER. first is the first of the ASCII letters that it changes.
func recase(change func(string) string, first byte, names ...string) {
	define(1, 1, textFunction{name: names[0], args: "s", length: firstLength,
		row: func(_ *types.Collation, l letters, v []types.Value) (types.Value, error) {
			if l.binary {
				return v[0], nil
			}
			return types.StringValue(change(v[0].Str())), nil
		},
		append: func(dst []byte, v []types.Value) ([]byte, bool) {
			return appendRecased(dst, v[0].Str(), first)
		}}.build, names...)
}

// appendRecased appends s with the 26 letters from first in their other case. It reports whether s is ASCII; if not,
// the result is of no use.
func appendRecased(dst []byte, s string, first byte) ([]byte, bool) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	end := len(dst) + len(s)
	all := append(append(dst, s...), make([]byte, 7)...)
	var seen uint64
	for text := all[len(dst):]; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		letters := (word + ones*uint64(0x80-first)) &^ (word + ones*uint64(0x80-26-first)) & tops
		binary.LittleEndian.PutUint64(text, word^letters>>2)
		seen |= word
	}
	return all[:end], seen&tops == 0
}

func appendJoined(dst []byte, separator string, parts []types.Value) []byte {
	before := ""
	for _, part := range parts {
		if !part.IsNull() {
			dst = append(append(dst, before...), part.Str()...)
			before = separator
		}
	}
	return dst
}

func appendReplaced(dst []byte, v []types.Value) ([]byte, bool) {
	s, from := v[0].Str(), v[1].Str()
	for at := strings.Index(s, from); at >= 0 && from != ""; at = strings.Index(s, from) {
		dst = append(append(dst, s[:at]...), v[2].Str()...)
		s = s[at+len(from):]
	}
	return append(dst, s...), true
}

// substringIndex returns what precedes the count-th delimiter, or follows it when counted from the end. MySQL finds
// delimiters from the start in either case, unless each character is one byte: that matters where they overlap.
func substringIndex(c *types.Collation, _ letters, v []types.Value) (types.Value, error) {
	s, delimiter, count := v[0].Str(), v[1].Str(), v[2].Int()
	if delimiter == "" || count == 0 {
		return types.StringValue(""), nil
	}
	fromEnd, at := count < 0, 0
	if fromEnd && c.ID.CharacterSet().MaxLength() == 1 {
		for at = len(s); count < 0; count++ {
			at = strings.LastIndex(s[:at], delimiter)
			if at < 0 {
				return v[0], nil
			}
		}
		return types.StringValue(s[at+len(delimiter):]), nil
	}
	if fromEnd {
		count += int64(strings.Count(s, delimiter)) + 1
	}
	for ; count > 0; count-- {
		next := strings.Index(s[at:], delimiter)
		if next < 0 {
			return v[0], nil
		}
		at += next + len(delimiter)
	}
	if fromEnd {
		return types.StringValue(s[at:]), nil
	}
	return types.StringValue(s[:at-len(delimiter)]), nil
}

func init() {
	shorter("snn", 2, counted(2, firstLength), substring, "substring", "substr", "mid")
	shorter("sn", 2, counted(1, firstLength),
		func(l letters, s string, v []types.Value) string { return s[:l.offset(s, v[1].Int())] }, "left")
	shorter("sn", 2, counted(1, firstLength), func(l letters, s string, v []types.Value) string {
		return s[l.offset(s, int64(l.count(s))-max(v[1].Int(), 0)):]
	}, "right")
	define(3, 3, textFunction{name: "substring_index", args: "ssn", length: firstLength, row: substringIndex}.build,
		"substring_index")
	recase(strings.ToUpper, 'a', "upper", "ucase")
	recase(strings.ToLower, 'A', "lower", "lcase")
	shorter("s", 1, firstLength, func(l letters, s string, _ []types.Value) string {
		reversed := make([]byte, len(s))
		for s != "" {
			first := s[:l.offset(s, 1)]
			s = s[len(first):]
			copy(reversed[len(s):], first)
		}
		return string(reversed)
	}, "reverse")
	shorter("ss", 1, firstLength, trimmer(true, true), "trim")
	shorter("ss", 1, firstLength, trimmer(true, false), "ltrim")
	shorter("ss", 1, firstLength, trimmer(false, true), "rtrim")

	measure("s", 1, func(_ *types.Collation, l letters, v []types.Value) int { return l.count(v[0].Str()) },
		"char_length", "character_length")
	measure("s", 1, func(c *types.Collation, _ letters, v []types.Value) int { return len(encode(c, v[0].Str())) },
		"length", "octet_length")
	measure("ss", 2,
		func(c *types.Collation, _ letters, v []types.Value) int { return c.Compare(v[0].Str(), v[1].Str()) }, "strcmp")
	define(2, 2,
		textFunction{name: "instr", args: "ss",
			row: func(c *types.Collation, l letters, v []types.Value) (types.Value, error) {
				return locate(c, l, v[1].Str(), v[0].Str(), 1)
			}}.build, "instr")
	define(2, 3,
		textFunction{name: "locate", args: "ssn",
			row: func(c *types.Collation, l letters, v []types.Value) (types.Value, error) {
				if len(v) > 2 {
					return locate(c, l, v[0].Str(), v[1].Str(), v[2].Int())
				}
				return locate(c, l, v[0].Str(), v[1].Str(), 1)
			}}.build, "locate")

	define(1, math.MaxInt, textFunction{name: "concat", args: "s", length: totalLength,
		row: func(_ *types.Collation, _ letters, v []types.Value) (types.Value, error) {
			return join("concat", "", v)
		},
		append: func(dst []byte, v []types.Value) ([]byte, bool) { return appendJoined(dst, "", v), true },
	}.build, "concat")
	define(2, math.MaxInt, textFunction{name: "concat_ws", args: "s", nulls: true,
		length: func(a []*Expr) int { return totalLength(a[1:]) + (len(a)-2)*firstLength(a) },
		row: func(_ *types.Collation, _ letters, v []types.Value) (types.Value, error) {
			if v[0].IsNull() {
				return v[0], nil
			}
			return join("concat_ws", v[0].Str(), v[1:])
		}}.build, "concat_ws")
	define(3, 3, textFunction{name: "replace", args: "s", length: anyLength, append: appendReplaced,
		row: func(_ *types.Collation, _ letters, v []types.Value) (types.Value, error) {
			s, from, to := v[0].Str(), v[1].Str(), v[2].Str()
			if err := CheckSize("replace", float64(strings.Count(s, from))*float64(len(to))); err != nil || from == "" {
				return v[0], err
			}
			return types.StringValue(strings.ReplaceAll(s, from, to)), nil
		}}.build, "replace")
	define(2, 2, textFunction{name: "repeat", args: "sn", length: anyLength,
		row: func(_ *types.Collation, l letters, v []types.Value) (types.Value, error) {
			return l.repeat("repeat", v[0].Str(), v[1].Int())
		},
	}.build, "repeat")
	define(1, 1, textFunction{name: "space", args: "n", length: anyLength,
		row: func(_ *types.Collation, l letters, v []types.Value) (types.Value, error) {
			return l.repeat("space", " ", v[0].Int())
		},
	}.build, "space")
	define(4, 4, textFunction{name: "insert", args: "snns", length: totalLength, row: splice}.build, "insert")
	define(3, 3, padder("lpad").build, "lpad")
	define(3, 3, padder("rpad").build, "rpad")
}
