package function

import (
	"math"
	"strings"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

var (
	upper          = recased((*types.Collation).AppendUpper, 'a')
	lower          = recased((*types.Collation).AppendLower, 'A')
	substring      = shortened(counted(2, firstLength), cutSubstring)
	substringIndex = textFunction{length: firstLength, row: cutAtDelimiter}.build
	insert         = textFunction{length: totalLength, row: splice}.build

	charLength = measured(func(a alphabet, v []types.Value) int { return a.count(v[0].Str()) })
	byteLength = measured(func(a alphabet, v []types.Value) int { return len(a.collation.Charset.Encode(v[0].Str())) })
	strcmp     = measured(func(a alphabet, v []types.Value) int { return a.collation.Compare(v[0].Str(), v[1].Str()) })
)

var left = shortened(counted(1, firstLength), func(a alphabet, s string, v []types.Value) string {
	return s[:a.offset(s, v[1].Int())]
})

var right = shortened(counted(1, firstLength), func(a alphabet, s string, v []types.Value) string {
	return s[a.offset(s, int64(a.count(s))-max(v[1].Int(), 0)):]
})

var reverse = shortened(firstLength, func(a alphabet, s string, _ []types.Value) string {
	reversed := make([]byte, len(s))
	for s != "" {
		first := s[:a.offset(s, 1)]
		s = s[len(first):]
		copy(reversed[len(s):], first)
	}
	return string(reversed)
})

var instr = textFunction{row: func(a alphabet, v []types.Value) (types.Value, error) {
	return position(a, v[1].Str(), v[0].Str(), 1)
}}.build

var locate = textFunction{row: func(a alphabet, v []types.Value) (types.Value, error) {
	start := int64(1)
	if len(v) > 2 {
		start = v[2].Int()
	}
	return position(a, v[0].Str(), v[1].Str(), start)
}}.build

var concat = textFunction{
	length: totalLength,
	row:    func(_ alphabet, v []types.Value) (types.Value, error) { return join("concat", "", v) },
	append: func(dst []byte, v []types.Value) ([]byte, bool) { return appendJoined(dst, "", v), true },
}.build

var concatWithSeparator = textFunction{
	seesNulls: true,
	length:    func(args []*expr.Expr) int { return totalLength(args[1:]) + (len(args)-2)*firstLength(args) },
	row: func(_ alphabet, v []types.Value) (types.Value, error) {
		if v[0].IsNull() {
			return v[0], nil
		}
		return join("concat_ws", v[0].Str(), v[1:])
	},
}.build

var replace = textFunction{
	length: anyLength,
	append: appendReplaced,
	row: func(_ alphabet, v []types.Value) (types.Value, error) {
		s, from, to := v[0].Str(), v[1].Str(), v[2].Str()
		err := expr.CheckSize("replace", float64(strings.Count(s, from))*float64(len(to)))
		if err != nil || from == "" {
			return v[0], err
		}
		return types.StringValue(strings.ReplaceAll(s, from, to)), nil
	},
}.build

var repeat = textFunction{length: anyLength, row: func(a alphabet, v []types.Value) (types.Value, error) {
	return a.repeat("repeat", v[0].Str(), v[1].Int())
}}.build

var space = textFunction{length: anyLength, row: func(a alphabet, v []types.Value) (types.Value, error) {
	return a.repeat("space", " ", v[0].Int())
}}.build

func cutSubstring(a alphabet, s string, v []types.Value) string {
	start := v[1].Int()
	if start < 0 {
		start += int64(a.count(s)) + 1
	}
	if start <= 0 {
		return ""
	}
	s = s[a.offset(s, start-1):]
	if len(v) > 2 {
		return s[:a.offset(s, v[2].Int())]
	}
	return s
}

// position returns the position, from 1, of needle in s from character start on, or 0.
func position(a alphabet, needle, s string, start int64) (types.Value, error) {
	if start < 1 || start > int64(a.count(s))+1 {
		return types.IntValue(0), nil
	}
	from := a.offset(s, start-1)
	var at int
	switch c, rest := a.collation, s[from:]; {
	case c.IsRaw():
		at = strings.Index(rest, needle)
	case c.FoldsASCII() && c.HasRegularASCII() && !c.HasContractions() && types.IsASCII(rest) && types.IsASCII(needle):
		at = strings.Index(strings.ToLower(rest), strings.ToLower(needle))
	default:
		var err error
		if at, err = a.index(rest, needle); err != nil {
			return types.Value{}, err
		}
	}
	if at < 0 {
		return types.IntValue(0), nil
	}
	return types.IntValue(int64(a.count(s[:from+at]) + 1)), nil
}

// splice is the function INSERT.
func splice(a alphabet, v []types.Value) (types.Value, error) {
	s, start, length := v[0].Str(), v[1].Int(), v[2].Int()
	if start < 1 || start > int64(a.count(s)) {
		return v[0], nil
	}
	if length < 0 {
		length = math.MaxInt64
	}
	from := a.offset(s, start-1)
	to := from + a.offset(s[from:], length)
	return join("insert", v[3].Str(), []types.Value{types.StringValue(s[:from]), types.StringValue(s[to:])})
}

func join(name, separator string, parts []types.Value) (types.Value, error) {
	size := 0
	for _, part := range parts {
		size += len(separator) + len(part.Str())
	}
	if err := expr.CheckSize(name, float64(size)); err != nil {
		return types.Value{}, err
	}
	return types.StringValue(expr.UnsafeString(appendJoined(make([]byte, 0, size), separator, parts))), nil
}

// padded builds LPAD or RPAD.
func padded(name string) builder {
	return textFunction{length: counted(1, anyLength), row: func(a alphabet, v []types.Value) (types.Value, error) {
		s, length, pad := v[0].Str(), v[1].Int(), v[2].Str()
		missing := length - int64(a.count(s))
		if length < 0 {
			return types.Value{}, nil
		}
		if err := expr.CheckSize(name, float64(length)*float64(a.collation.ID.CharacterSet().MaxLength())); err != nil {
			return types.Value{}, err
		}
		if missing <= 0 {
			return types.StringValue(s[:a.offset(s, length)]), nil
		}
		if pad == "" {
			return v[0], nil
		}
		filler, err := a.repeat(name, pad, missing/int64(a.count(pad)))
		rest := pad[:a.offset(pad, missing%int64(a.count(pad)))]
		if name == "lpad" {
			return types.StringValue(filler.Str() + rest + s), err
		}
		return types.StringValue(s + filler.Str() + rest), err
	}}.build
}

// ends is a set of the two ends of a string.
type ends uint8

const (
	leading ends = 1 << iota
	trailing
)

// trimmed builds TRIM of a string, or of spaces, from the chosen ends.
func trimmed(from ends) builder {
	return shortened(firstLength, func(_ alphabet, s string, v []types.Value) string {
		cut := " "
		if len(v) > 1 {
			cut = v[1].Str()
		}
		for more := from&leading != 0 && cut != ""; more; {
			s, more = strings.CutPrefix(s, cut)
		}
		for more := from&trailing != 0 && cut != ""; more; {
			s, more = strings.CutSuffix(s, cut)
		}
		return s
	})
}

// recased builds UPPER or LOWER. first is the first of the ASCII letters that it changes.
func recased(change func(*types.Collation, []byte, string) []byte, first byte) builder {
	return func(c *call) (*expr.Expr, error) {
		f := textFunction{length: firstLength, row: func(a alphabet, v []types.Value) (types.Value, error) {
			if a.isBinary() {
				return v[0], nil
			}
			changed := change(a.collation, make([]byte, 0, len(v[0].Str())+8), v[0].Str())
			return types.StringValue(expr.UnsafeString(changed)), nil
		}}
		if c.collation != types.Binary && hasUsualCases(c.collation) {
			f.append = func(dst []byte, v []types.Value) ([]byte, bool) {
				if s := v[0].Str(); !types.IsASCII(s) {
					return change(c.collation, dst, s), true
				}
				return expr.AppendRecased(dst, v[0].Str(), first)
			}
		}
		return f.build(c)
	}
}

// hasUsualCases reports whether a collation changes the case of ASCII as English does, which Turkish does not.
func hasUsualCases(c *types.Collation) bool {
	const small, capital = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return c == types.Default || c.Upper(small+capital) == capital+capital && c.Lower(small+capital) == small+small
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

// cutAtDelimiter returns what precedes the count-th delimiter, or follows it when counted from the end. MySQL finds
// delimiters from the start in either case, unless each character is one byte: that matters where they overlap.
func cutAtDelimiter(a alphabet, v []types.Value) (types.Value, error) {
	s, delimiter, count := v[0].Str(), v[1].Str(), v[2].Int()
	if delimiter == "" || count == 0 {
		return types.StringValue(""), nil
	}
	fromEnd, at := count < 0, 0
	if fromEnd && a.collation.ID.CharacterSet().MaxLength() == 1 {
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
