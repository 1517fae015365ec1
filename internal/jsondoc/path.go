package jsondoc

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/sqlerr"
)

// Path is the legs of a path after its $.
type Path []leg

type legKind uint8

const (
	oneMember legKind = iota
	oneCell
	allMembers
	allCells
	someCells
	anyDepth // **
)

type leg struct {
	kind     legKind
	key      string
	from, to int    // negative ones count from the end of the array
	text     string // as it was written
}

const (
	maxLegs  = 100
	bareKey  = `[\pL$_][\pL\pN\pM$_]*`
	position = `(\d{1,9}|last(?:\s*-\s*\d{1,9})?)`
)

var (
	legPattern = regexp.MustCompile(`^\s*(?:\.\s*(\*|` + bareKey + `|"(?:[^"\\]|\\.)*")|\[\s*(?:(\*)|` + position +
		`(?:\s+to\s+` + position + `)?)\s*\]|\*\*)`)
)

// cell reads a position in an array. "last" gives -1, and "last - n" gives -1 - n.
func cell(text string) int {
	back, fromEnd := strings.CutPrefix(strings.Join(strings.Fields(text), ""), "last")
	n, _ := strconv.Atoi(back) // 0 for last itself
	if fromEnd {
		return n - 1
	}
	return n
}

// ParsePath reads a path.
func ParsePath(text string) (Path, error) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "$")
	path := Path{}
	for ok && rest != "" {
		m := legPattern.FindStringSubmatch(rest)
		l := leg{kind: anyDepth}
		ok = m != nil && len(path) < maxLegs
		if !ok {
			break
		}
		rest = rest[len(m[0]):]
		key, anyCell, from, to := m[1], m[2], m[3], m[4]
		switch {
		case key == "*":
			l.kind = allMembers
		case key != "":
			l = leg{kind: oneMember, key: key}
			ok = key[0] != '"' || json.Unmarshal([]byte(key), &l.key) == nil
		case anyCell != "":
			l = leg{kind: allCells, to: -1}
		case to != "":
			l = leg{kind: someCells, from: cell(from), to: cell(to)}
		case from != "":
			l = leg{kind: oneCell, from: cell(from), to: cell(from)}
		default:
			ok = rest != "" && rest[0] != '*'
		}
		l.text = m[0]
		path = append(path, l)
	}
	if !ok {
		return nil, sqlerr.ErrInvalidJSONPath.New("Invalid JSON path expression '%.200s'", text)
	}
	return path, nil
}

// IsWild reports whether p may match several values.
func (p Path) IsWild() bool {
	return slices.ContainsFunc(p, func(l leg) bool { return l.kind > oneCell })
}

func (p Path) String() string {
	text := []byte{'$'}
	for _, l := range p {
		text = append(text, l.text...)
	}
	return string(text)
}

// CutMembers returns the legs that each name one member, with which p begins, and the others.
func (p Path) CutMembers() (members, rest Path) {
	n := 0
	for n < len(p) && p[n].kind == oneMember {
		n++
	}
	return p[:n], p[n:]
}

// Name returns a text that is the same for all spellings of a path of members. That of a path begins those of the
// paths below it, and no others.
func (p Path) Name() (name string) {
	for _, l := range p {
		name += Quote(l.key)
	}
	return name
}

// EndsInCell reports whether p's last leg is a position in an array.
func (p Path) EndsInCell() bool { return len(p) > 0 && p[len(p)-1].kind == oneCell }

// cells returns the positions that l means in an array of n, which may lie outside it.
func (l *leg) cells(n int) (from, to int) {
	from, to = l.from, l.to
	if from < 0 {
		from += n
	}
	if to < 0 {
		to += n
	}
	return from, to
}

// match is a value in a document. Its address, such as /2/0, lists the children that lead to it; it is set only where
// two matches must be told apart.
type match struct{ value, address string }

// First returns the value that p matches, which is not wild.
func (p Path) First(doc string) (value string, ok bool) {
	value, ok = doc, true
	for i := 0; ok && i < len(p); i++ {
		if p[i].kind == oneMember {
			value, ok = Lookup(value, p[i].key)
		} else {
			value, ok = p[i].element(value)
		}
	}
	return value, ok
}

// Wraps reports whether p, which is not wild, takes a value of doc that is no array for an array of itself.
func (p Path) Wraps(doc string) bool {
	for i, l := range p {
		if value, ok := p[:i].First(doc); ok && l.kind == oneCell && !IsArray(value) {
			return true
		}
	}
	return false
}

func (l *leg) element(doc string) (string, bool) {
	if !IsArray(doc) {
		return doc, l.from == 0 || l.from == -1
	}
	skip := l.from
	if skip < 0 {
		skip += Length(doc)
	}
	for _, value := range Children(doc) {
		if skip == 0 {
			return value, true
		}
		skip--
	}
	return "", false
}

// Find returns the values that p matches, each once.
func (p Path) Find(doc string) []string { return p.AppendFound(nil, doc) }

// AppendFound appends what Find returns.
func (p Path) AppendFound(values []string, doc string) []string {
	wild := slices.IndexFunc(p, func(l leg) bool { return l.kind > oneCell })
	if wild < 0 {
		wild = len(p)
	}
	doc, ok := p[:wild].First(doc)
	p = p[wild:]
	switch {
	case !ok:
	case len(p) == 0:
		values = append(values, doc)
	case slices.ContainsFunc(p, func(l leg) bool { return l.kind == anyDepth }):
		for _, m := range p.matches(doc, true) {
			values = append(values, m.value)
		}
	case p[0].kind == allCells && IsArray(doc):
		for _, element := range Children(doc) {
			values = p[1:].AppendFound(values, element)
		}
	default:
		for _, m := range p[0].follow(nil, match{value: doc}, false) {
			values = p[1:].AppendFound(values, m.value)
		}
	}
	return values
}

func (p Path) matches(doc string, withAddress bool) []match {
	found := []match{{value: doc}}
	for _, l := range p {
		var next []match
		for _, m := range found {
			next = l.follow(next, m, withAddress)
		}
		found = next
		if withAddress {
			seen := map[string]bool{}
			found = slices.DeleteFunc(found, func(m match) bool {
				again := seen[m.address]
				seen[m.address] = true
				return again
			})
		}
	}
	return found
}

func (m match) child(i int, value string, withAddress bool) match {
	if withAddress {
		return match{value, m.address + "/" + strconv.Itoa(i)}
	}
	return match{value: value}
}

// follow appends the values that l leads to from m.
func (l *leg) follow(dst []match, m match, withAddress bool) []match {
	from, to := 0, len(m.value)
	isMember := l.kind == oneMember || l.kind == allMembers
	switch {
	case l.kind == anyDepth:
		dst = append(dst, m)
	case isMember && !IsObject(m.value):
		return dst
	case isMember:
	case IsArray(m.value):
		from, to = l.cells(Length(m.value))
	default: // what is no array counts as an array of itself
		from, to = l.cells(1)
		if from <= 0 && to >= 0 && l.kind != allCells {
			dst = append(dst, m)
		}
		return dst
	}
	i := 0
	for key, value := range Children(m.value) {
		switch {
		case l.kind == anyDepth:
			dst = l.follow(dst, m.child(i, value, withAddress), withAddress)
		case l.kind == oneMember && key == l.key:
			return append(dst, m.child(i, value, withAddress))
		case l.kind != oneMember && i >= from && i <= to:
			dst = append(dst, m.child(i, value, withAddress))
		}
		i++
	}
	return dst
}
