package function

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// This file has the functions that choose among strings, or make or search a list of them.

func longestLength(args []*expr.Expr) (n int) {
	for _, arg := range args[1:] {
		n = max(n, arg.Type.TextLength())
	}
	return n
}

var elt = textFunction{seesNulls: true, length: longestLength,
	row: func(_ alphabet, v []types.Value) (types.Value, error) {
		if n := v[0].Int(); n >= 1 && n < int64(len(v)) {
			return v[n], nil
		}
		return types.Value{}, nil
	}}.build

var makeSet = textFunction{
	seesNulls: true,
	length:    func(args []*expr.Expr) int { return totalLength(args[1:]) + len(args) },
	row: func(_ alphabet, v []types.Value) (types.Value, error) {
		if v[0].IsNull() {
			return v[0], nil
		}
		var chosen []types.Value
		for i, member := range v[1:] {
			if v[0].Uint()>>i&1 != 0 {
				chosen = append(chosen, member)
			}
		}
		return join("make_set", ",", chosen)
	},
}.build

var exportSet = textFunction{length: anyLength, row: func(_ alphabet, v []types.Value) (types.Value, error) {
	separator, count := ",", uint64(64)
	if len(v) > 3 {
		separator = v[3].Str()
	}
	if len(v) > 4 {
		count = min(v[4].Uint(), count)
	}
	parts := make([]types.Value, count)
	for i := range parts {
		parts[i] = v[2-v[0].Uint()>>i&1]
	}
	return join("export_set", separator, parts)
}}.build

func findInSet(c *call) (*expr.Expr, error) {
	labels := c.given[1].Type
	byDefinition := labels.Kind == types.Set && c.given[0].Invariant()
	return measured(func(a alphabet, v []types.Value) int {
		isSought := func(member string) bool { return a.collation.Compare(member, v[0].Str()) == 0 }
		if v[1].Str() == "" {
			return 0
		}
		position := slices.IndexFunc(strings.Split(v[1].Str(), ","), isSought)
		if position >= 0 && byDefinition {
			position = slices.IndexFunc(labels.Labels.Names, isSought)
		}
		return position + 1
	})(c)
}

// soundex leaves out vowels first and repeats second, and has no limit on its length.
var soundex = textFunction{
	length: func(args []*expr.Expr) int { return max(firstLength(args), 4) },
	row: func(a alphabet, v []types.Value) (types.Value, error) {
		const codes = "01230120022455012623010202"
		var out []byte
		count, last := 0, byte(0)
		for s := v[0].Str(); s != ""; {
			letter := s[:a.offset(s, 1)]
			s = s[len(letter):]
			r, _ := utf8.DecodeRuneInString(letter)
			code := byte('0')
			switch upper := r &^ 0x20; {
			case upper >= 'A' && upper <= 'Z':
				letter, code = string(upper), codes[upper-'A']
			case r < 'À' || a.isBinary() || !a.collation.Charset.IsUnicode() && !unicode.IsLetter(r):
				continue
			}
			if count == 0 {
				out, count, last = append(out, letter...), 1, code
			} else if code != '0' && code != last {
				out, count, last = append(out, code), count+1, code
			}
		}
		if count > 0 {
			out = append(out, "000"[min(count-1, 3):]...)
		}
		return types.StringValue(string(out)), nil
	},
}.build
