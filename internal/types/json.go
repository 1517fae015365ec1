package types

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/cockroachdb/apd/v3"
)

// decodeJSON parses a document into the tree that go-mysql-server's functions walk, keeping integers exact.
func decodeJSON(s string) (tree any, ok bool) {
	if !json.Valid([]byte(s)) {
		return nil, false
	}
	d := json.NewDecoder(strings.NewReader(s))
	d.UseNumber()
	if d.Decode(&tree) != nil {
		return nil, false
	}
	return resolveNumbers(tree), true
}

func resolveNumbers(tree any) any {
	switch t := tree.(type) {
	case json.Number:
		if n, err := t.Int64(); err == nil {
			return n
		}
		if u, err := strconv.ParseUint(string(t), 10, 64); err == nil {
			return u
		}
		f, err := t.Float64()
		if err != nil {
			return math.Inf(1) // which parseJSON refuses
		}
		return f
	case []any:
		for i := range t {
			t[i] = resolveNumbers(t[i])
		}
	case map[string]any:
		for k := range t {
			t[k] = resolveNumbers(t[k])
		}
	}
	return tree
}

func parseJSON(s string) (Value, Fault) {
	tree, ok := decodeJSON(s)
	if !ok || !isFinite(tree) || hasLoneSurrogate(s) {
		return Value{}, Invalid
	}
	return StringValue(string(appendJSON(nil, tree))), OK
}

func isFinite(tree any) bool {
	switch t := tree.(type) {
	case float64:
		return !math.IsInf(t, 0)
	case []any:
		return !slices.ContainsFunc(t, func(item any) bool { return !isFinite(item) })
	case map[string]any:
		for _, item := range t {
			if !isFinite(item) {
				return false
			}
		}
	}
	return true
}

// hasLoneSurrogate reports whether a valid document has an escape for half of a character.
func hasLoneSurrogate(doc string) bool {
	unit := func(escape string) rune {
		if len(escape) < len(`\u0000`) || escape[:2] != `\u` {
			return 0
		}
		n, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return rune(n)
	}
	for at := strings.IndexByte(doc, '\\'); at >= 0; at = strings.IndexByte(doc, '\\') {
		doc = doc[at:]
		if r := unit(doc); utf16.IsSurrogate(r) {
			doc = doc[6:]
			if utf16.DecodeRune(r, unit(doc)) == unicode.ReplacementChar {
				return true
			}
		}
		doc = doc[2:]
	}
	return false
}

// SortJSONKeys puts an object's keys in MySQL's order: shorter ones first.
func SortJSONKeys(keys []string) []string {
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return keys
}

// appendJSON prints a tree as MySQL does.
func appendJSON(dst []byte, tree any) []byte {
	switch t := tree.(type) {
	case nil:
		return append(dst, "null"...)
	case string:
		return AppendJSONString(dst, t)
	case float64:
		n := len(dst)
		dst = AppendFloat(dst, t, false)
		if !strings.ContainsAny(string(dst[n:]), ".e") {
			dst = append(dst, ".0"...)
		}
		return dst
	case *apd.Decimal:
		return append(dst, DecimalTag.after(t.Text('f'))...)
	case []any:
		dst = append(dst, '[')
		for i, item := range t {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = appendJSON(dst, item)
		}
		return append(dst, ']')
	case map[string]any:
		dst = append(dst, '{')
		for i, k := range SortJSONKeys(slices.Collect(maps.Keys(t))) {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = appendJSON(append(AppendJSONString(dst, k), ": "...), t[k])
		}
		return append(dst, '}')
	case bool, int64, uint64:
		return fmt.Append(dst, t)
	}
	if v, t, err := Infer(tree); err == nil {
		return append(dst, JSONOf(t, v)...)
	}
	text, _ := json.Marshal(tree) // a slice or map of some precise type; what cannot be marshalled prints as null
	plain, _ := decodeJSON(string(text))
	return appendJSON(dst, plain)
}

// AppendJSONString appends s in quotes.
func AppendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, c := range []byte(s) {
		if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else if c < ' ' {
			dst = fmt.Appendf(dst, `\u%04x`, c)
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

// appendJSONKey ranks a document by its kind, as MySQL does, and then by its content.
func appendJSONKey(dst []byte, s string) []byte {
	const aboveBoolean = 7
	if text, tag := CutJSONTag(s); tag.compared() >= DateTag {
		dst = append(dst, aboveBoolean+byte(tag.compared()))
		if tag == TimeTag {
			return AppendIntKey(dst, FromJSON(s).Value.n)
		}
		return appendRawKey(dst, text)
	}
	tree, _ := decodeJSON(s)
	return appendTreeKey(dst, tree)
}

func appendTreeKey(dst []byte, tree any) []byte {
	const end, null, number, text, object, array, boolean = 0, 1, 2, 3, 4, 5, 6
	// An integer sorts by its nearest double, and then by how far it lies from that.
	numberKey := func(f float64, excess int64) []byte {
		return AppendIntKey(binary.BigEndian.AppendUint64(append(dst, number), FloatKey(f)), excess)
	}
	switch t := tree.(type) {
	case float64:
		return numberKey(t, 0)
	case int64:
		return numberKey(float64(t), int64(uint64(t)-floatToExact(float64(t), BigInt).Uint()))
	case uint64:
		return numberKey(float64(t), int64(t-floatToExact(float64(t), BigInt).Uint()))
	case string:
		return appendRawKey(append(dst, text), t)
	case bool:
		return append(dst, boolean, byte(BoolValue(t).n))
	case []any:
		dst = append(dst, array)
		for _, item := range t {
			dst = appendTreeKey(dst, item)
		}
		return append(dst, end)
	case map[string]any:
		dst = append(dst, object)
		for _, k := range slices.Sorted(maps.Keys(t)) {
			dst = appendTreeKey(appendTreeKey(dst, k), t[k])
		}
		return append(dst, end)
	}
	return append(dst, null)
}
