package types

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// parseJSON returns a document in the form in which MySQL prints it.
func parseJSON(s string) (Value, Fault) {
	if !json.Valid([]byte(s)) || hasLoneSurrogate(s) {
		return Value{}, Invalid
	}
	n := jsonNormalizer{rest: s, out: make([]byte, 0, len(s)+len(s)/4), members: make([]jsonMember, 0, 16)}
	n.value()
	if n.overflows {
		return Value{}, Invalid
	}
	return StringValue(string(n.out)), OK
}

// jsonNormalizer writes valid JSON again: with MySQL's spaces, escapes and numbers, and each object's keys once and in
// order.
type jsonNormalizer struct {
	rest      string
	out       []byte
	members   []jsonMember // of the objects that are open
	overflows bool
}

// jsonMember is a key, and where it lies with its value in the output.
type jsonMember struct {
	key      string
	from, to int
}

// next skips spaces and separators, and returns the byte after them.
func (n *jsonNormalizer) next() byte {
	for n.rest[0] <= ' ' || n.rest[0] == ',' || n.rest[0] == ':' {
		n.rest = n.rest[1:]
	}
	return n.rest[0]
}

func (n *jsonNormalizer) take(length int) string {
	taken := n.rest[:length]
	n.rest = n.rest[length:]
	return taken
}

func (n *jsonNormalizer) copy(length int) { n.out = append(n.out, n.take(length)...) }

func (n *jsonNormalizer) value() {
	switch n.next() {
	case '"':
		n.text()
	case '[':
		n.array()
	case '{':
		n.object()
	case 't', 'n':
		n.copy(len("true"))
	case 'f':
		n.copy(len("false"))
	default:
		n.number()
	}
}

func (n *jsonNormalizer) text() string {
	quoted := n.take(JSONStringLength(n.rest))
	if strings.IndexByte(quoted, '\\') < 0 && utf8.ValidString(quoted) {
		n.out = append(n.out, quoted...)
		return quoted[1 : len(quoted)-1]
	}
	text := unescapeJSON(quoted)
	n.out = AppendJSONString(n.out, text)
	return text
}

func (n *jsonNormalizer) number() {
	length := 1
	for length < len(n.rest) && (isDigit(n.rest[length]) || strings.IndexByte(".eE+-", n.rest[length]) >= 0) {
		length++
	}
	if _, ok := JSONInteger(n.rest[:length]); ok {
		n.copy(length)
		return
	}
	number := resolveNumber(n.take(length))
	if f, isDouble := number.(float64); isDouble && math.IsInf(f, 0) {
		n.overflows = true
		return
	}
	n.out = appendJSON(n.out, number)
}

func (n *jsonNormalizer) array() {
	n.copy(len("["))
	for separator := ""; n.next() != ']'; separator = ", " {
		n.out = append(n.out, separator...)
		n.value()
	}
	n.copy(len("]"))
}

func (n *jsonNormalizer) object() {
	n.copy(len("{"))
	first, ascends := len(n.members), true
	for separator := ""; n.next() != '}'; separator = ", " {
		n.out = append(n.out, separator...)
		m := jsonMember{from: len(n.out)}
		m.key = n.text()
		n.out = append(n.out, ": "...)
		n.value()
		m.to = len(n.out)
		if last := len(n.members) - 1; last >= first && CompareJSONKeys(n.members[last].key, m.key) >= 0 {
			ascends = false
		}
		n.members = append(n.members, m)
	}
	if !ascends {
		n.reorder(n.members[first:])
	}
	n.members = n.members[:first]
	n.copy(len("}"))
}

// reorder sorts the members with which the output ends. Of several with one key, the last counts.
func (n *jsonNormalizer) reorder(members []jsonMember) {
	start := members[0].from
	written := string(n.out[start:])
	n.out = n.out[:start]
	slices.SortStableFunc(members, func(a, b jsonMember) int { return CompareJSONKeys(a.key, b.key) })
	for i, m := range members {
		if i+1 < len(members) && members[i+1].key == m.key {
			continue
		}
		if len(n.out) > start {
			n.out = append(n.out, ", "...)
		}
		n.out = append(n.out, written[m.from-start:m.to-start]...)
	}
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
