package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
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

// resolveNumber returns an int64, a uint64 or a float64, which may be infinite.
func resolveNumber(text string) any {
	if !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n
		}
		if u, err := strconv.ParseUint(text, 10, 64); err == nil {
			return u
		}
	}
	f, _ := strconv.ParseFloat(text, 64) // it is valid
	return f
}

func resolveNumbers(tree any) any {
	switch t := tree.(type) {
	case json.Number:
		return resolveNumber(string(t))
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

// SortJSONKeys puts an object's keys in MySQL's order: shorter ones first.
func SortJSONKeys(keys []string) []string {
	slices.SortFunc(keys, CompareJSONKeys)
	return keys
}

// CompareJSONKeys orders two keys of an object.
func CompareJSONKeys(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

// AppendJSONDouble appends a double as a document has it.
func AppendJSONDouble(dst []byte, f float64) []byte {
	start := len(dst)
	if size := math.Abs(f); size >= 1e-14 && size < 1e14 {
		dst = strconv.AppendFloat(dst, f, 'f', -1, 64)
	} else {
		dst = AppendFloat(dst, f, false)
	}
	if !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst
}

// appendJSON prints a tree as MySQL does.
func appendJSON(dst []byte, tree any) []byte {
	switch t := tree.(type) {
	case nil:
		return append(dst, "null"...)
	case string:
		return AppendJSONString(dst, t)
	case float64:
		return AppendJSONDouble(dst, t)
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
	plain := 0
	for plain < len(s) && s[plain] >= ' ' && s[plain] != '"' && s[plain] != '\\' {
		plain++
	}
	dst = append(dst, s[:plain]...)
	for _, c := range []byte(s[plain:]) {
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
	text, tag := CutJSONTag(s)
	if tag.compared() >= DateTag {
		dst = append(dst, aboveBoolean+byte(tag.compared()))
		if tag == TimeTag {
			return AppendIntKey(dst, FromJSON(s).Value.n)
		}
		return appendRawKey(dst, text)
	}
	switch {
	case strings.HasPrefix(text, `"`):
		return appendTreeKey(dst, UnquoteJSON(text))
	case text != "" && (text[0] == '-' || isDigit(text[0])):
		return appendTreeKey(dst, resolveNumber(text))
	}
	tree, _ := decodeJSON(s)
	return appendTreeKey(dst, tree)
}

func compareJSON(a, b string) int {
	if a == b {
		return 0
	}
	if x, ok := JSONInteger(a); ok {
		if y, ok := JSONInteger(b); ok {
			return cmp.Compare(x, y)
		}
	}
	var x, y [64]byte
	return bytes.Compare(appendJSONKey(x[:0], a), appendJSONKey(y[:0], b))
}

// JSONInteger returns the value of a document that is an integer of up to 63 bits, without a tag.
func JSONInteger(doc string) (n int64, ok bool) {
	digits, negative := strings.CutPrefix(doc, "-")
	if digits == "" || digits[0] == '0' && doc != "0" {
		return 0, false
	}
	for _, c := range []byte(digits) {
		digit := int64(c - '0')
		if digit > 9 || n > (math.MaxInt64-digit)/10 {
			return 0, false
		}
		n = 10*n + digit
	}
	if negative {
		return -n, true
	}
	return n, true
}

// UnquoteJSON returns the text of a valid JSON string.
func UnquoteJSON(quoted string) string {
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	return unescapeJSON(quoted)
}

func unescapeJSON(quoted string) (text string) {
	_ = json.Unmarshal([]byte(quoted), &text) // it is valid
	return text
}

// JSONStringLength returns the length, with its quotes, of the valid JSON string with which text begins.
func JSONStringLength(text string) int {
	for end := 1; ; {
		end += strings.IndexByte(text[end:], '"') + 1
		backslashes := 0
		for text[end-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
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
