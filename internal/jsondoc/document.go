// Package jsondoc reads and edits JSON documents by MySQL's rules.
//
// A document is valid text in the form in which MySQL prints it, as a JSON value always is, but for the
// tags of package types. So its parts are found by
// scanning, and are substrings that are documents themselves.
package jsondoc

import (
	"iter"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/types"
)

// IsArray reports whether doc is an array.
func IsArray(doc string) bool { return doc[0] == '[' }

// IsObject reports whether doc is an object.
func IsObject(doc string) bool { return doc[0] == '{' }

// valueLength returns the length of the value with which text begins.
func valueLength(text string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i += types.JSONStringLength(text[i:]) - 1
		case '[', '{':
			depth++
		case ']', '}':
			depth--
			if depth < 0 {
				return i
			}
		case ',', ':':
			if depth == 0 {
				return i
			}
		}
	}
	return len(text)
}

// Children yields the values in an object with their keys, or those in an array with "". A scalar has none.
func Children(doc string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if !IsArray(doc) && !IsObject(doc) {
			return
		}
		for rest := doc[1 : len(doc)-1]; rest != ""; {
			key := ""
			if IsObject(doc) {
				quoted := types.JSONStringLength(rest)
				key = types.UnquoteJSON(rest[:quoted])
				rest = rest[quoted+len(": "):]
			}
			n := valueLength(rest)
			if !yield(key, rest[:n]) {
				return
			}
			rest = rest[min(n+len(", "), len(rest)):]
		}
	}
}

// Elements returns the values of an array. Any other document counts as an array of itself.
func Elements(doc string) (elements []string) {
	if !IsArray(doc) {
		return []string{doc}
	}
	for _, value := range Children(doc) {
		elements = append(elements, value)
	}
	return elements
}

// Length counts the values in an object or an array. A scalar is one.
func Length(doc string) (n int) {
	if !IsArray(doc) && !IsObject(doc) {
		return 1
	}
	for range Children(doc) {
		n++
	}
	return n
}

// Array returns the array of some documents.
func Array(elements []string) string { return "[" + strings.Join(elements, ", ") + "]" }

// Member is a key of an object, and its value.
type Member struct{ Key, Value string }

func members(doc string) (all []Member) {
	for key, value := range Children(doc) {
		all = append(all, Member{key, value})
	}
	return all
}

// Lookup returns the value of a key, if doc is an object that has it.
func Lookup(doc, key string) (string, bool) {
	if !IsObject(doc) {
		return "", false
	}
	return member(doc, key)
}

func member(doc, key string) (string, bool) {
	for k, value := range Children(doc) {
		if k == key {
			return value, true
		}
		if len(k) > len(key) { // shorter keys come first
			break
		}
	}
	return "", false
}

// Object returns the object of some members, which it reorders. Of several with one key, the last counts.
func Object(all []Member) string {
	slices.SortStableFunc(all, func(a, b Member) int { return types.CompareJSONKeys(a.Key, b.Key) })
	text := []byte{'{'}
	for i, m := range all {
		if i+1 < len(all) && all[i+1].Key == m.Key {
			continue
		}
		if len(text) > 1 {
			text = append(text, ", "...)
		}
		text = append(append(types.AppendJSONString(text, m.Key), ": "...), m.Value...)
	}
	return string(append(text, '}'))
}

// Quote returns s as a JSON string.
func Quote(s string) string { return string(types.AppendJSONString(nil, s)) }

// Unquote returns the text of a string, and any other document as it is.
func Unquote(doc string) string {
	doc = types.PrintJSON(doc)
	if doc[0] == '"' {
		return types.UnquoteJSON(doc)
	}
	return doc
}

// Type returns what JSON_TYPE calls a document.
func Type(doc string) string {
	if _, tag := types.CutJSONTag(doc); tag != types.Untagged {
		return tag.String()
	}
	switch doc[0] {
	case '{':
		return "OBJECT"
	case '[':
		return "ARRAY"
	case '"':
		return "STRING"
	case 't', 'f':
		return "BOOLEAN"
	case 'n':
		return "NULL"
	}
	if strings.ContainsAny(doc, ".e") {
		return "DOUBLE"
	}
	const maxUint32 = "4294967295"
	exceeds32Bits := len(doc) > len(maxUint32) || len(doc) == len(maxUint32) && doc > maxUint32
	if doc[0] != '-' && exceeds32Bits {
		return "UNSIGNED INTEGER"
	}
	return "INTEGER"
}

// Depth returns how many levels a document has.
func Depth(doc string) int {
	deepest, open := 1, 0
	for i := 0; i < len(doc); i++ {
		switch doc[i] {
		case '"':
			i += valueLength(doc[i:]) - 1
		case ']', '}':
			open--
		case '[', '{':
			open++
			if doc[i+1] != ']' && doc[i+1] != '}' {
				deepest = max(deepest, open+1)
			}
		}
	}
	return deepest
}

// MaxDepth is the most levels that MySQL lets a document have.
const MaxDepth = 100

// Pretty is JSON_PRETTY. Each line but the first begins with indent.
func Pretty(doc, indent string) string {
	var lines []string
	for key, value := range Children(doc) {
		value = Pretty(value, indent+"  ")
		if IsObject(doc) {
			value = Quote(key) + ": " + value
		}
		lines = append(lines, "\n"+indent+"  "+value)
	}
	if lines == nil {
		return doc
	}
	return doc[:1] + strings.Join(lines, ",") + "\n" + indent + doc[len(doc)-1:]
}
