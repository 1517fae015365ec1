package types

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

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
		f, _ := ParseFloat(string(t))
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
	if !ok {
		return Value{}, Invalid
	}
	return StringValue(string(appendJSON(nil, tree))), OK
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
		return t.Append(dst, 'f')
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

// JSONOf returns v as a JSON value. A string becomes a JSON string: it is not parsed.
func JSONOf(t Type, v Value) string {
	switch {
	case v.IsNull():
		return "null"
	case t.Kind == JSON:
		return v.s
	case t.Class() == Float:
		return string(appendJSON(nil, v.Float()))
	case t.IsNumber():
		return string(AppendDecimal(nil, Rescale(v, -int(t.Hidden)), int(t.Shown().Scale)))
	case t.Collation == Binary:
		return `"base64:type15:` + base64.StdEncoding.EncodeToString([]byte(v.s)) + `"`
	case t.IsTemporal() && t.Kind != Date:
		t.Scale = 6
	}
	return string(AppendJSONString(nil, ToText(t, v)))
}

// jsonScalar returns the text that a document stands for when a number or date is wanted.
func jsonScalar(s string) string {
	switch {
	case s == "true":
		return "1"
	case s == "false":
		return "0"
	case strings.HasPrefix(s, `"`):
		tree, _ := decodeJSON(s)
		s, _ = tree.(string)
	}
	return s
}

// appendJSONKey ranks a document by its kind, as MySQL does, and then by its content.
func appendJSONKey(dst []byte, s string) []byte {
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
