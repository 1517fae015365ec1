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
	from, to int // negative ones count from the end of the array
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
		if ok = m != nil && len(path) < maxLegs; !ok {
			break
		}
		rest = rest[len(m[0]):]
		switch {
		case m[1] == "*":
			l.kind = allMembers
		case m[1] != "":
			l = leg{kind: oneMember, key: m[1]}
			ok = m[1][0] != '"' || json.Unmarshal([]byte(m[1]), &l.key) == nil
		case m[2] != "":
			l = leg{kind: allCells, to: -1}
		case m[4] != "":
			l = leg{kind: someCells, from: cell(m[3]), to: cell(m[4])}
		case m[3] != "":
			l = leg{kind: oneCell, from: cell(m[3]), to: cell(m[3])}
		default:
			ok = rest != "" && rest[0] != '*'
		}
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

// match is a value, and where it stands in the document if that must be known.
type match struct{ value, place string }

// Find returns the values that p matches, each once.
func (p Path) Find(doc string) (values []string) {
	for _, m := range p.matches(doc, slices.ContainsFunc(p, func(l leg) bool { return l.kind == anyDepth })) {
		values = append(values, m.value)
	}
	return values
}

func (p Path) matches(doc string, placed bool) []match {
	found := []match{{value: doc}}
	for _, l := range p {
		var next []match
		for _, m := range found {
			next = l.follow(next, m, placed)
		}
		found = next
		if placed {
			seen := map[string]bool{}
			found = slices.DeleteFunc(found, func(m match) bool {
				again := seen[m.place]
				seen[m.place] = true
				return again
			})
		}
	}
	return found
}

func (m match) child(i int, value string, placed bool) match {
	if placed {
		return match{value, m.place + "/" + strconv.Itoa(i)}
	}
	return match{value: value}
}

func (l *leg) follow(dst []match, m match, placed bool) []match {
	from, to := 0, len(m.value)
	switch isMember := l.kind == oneMember || l.kind == allMembers; {
	case l.kind == anyDepth:
		dst = append(dst, m)
	case isMember && !IsObject(m.value):
		return dst
	case isMember:
	case IsArray(m.value):
		from, to = l.cells(len(Elements(m.value)))
	default: // what is no array counts as an array of itself
		if from, to = l.cells(1); from <= 0 && to >= 0 && l.kind != allCells {
			dst = append(dst, m)
		}
		return dst
	}
	i := 0
	for key, value := range Children(m.value) {
		if l.kind == anyDepth {
			dst = l.follow(dst, m.child(i, value, placed), placed)
		} else if l.kind == oneMember && key == l.key {
			return append(dst, m.child(i, value, placed))
		} else if l.kind != oneMember && i >= from && i <= to {
			dst = append(dst, m.child(i, value, placed))
		}
		i++
	}
	return dst
}

// Edit is what a function does at a path.
type Edit uint8

// The edits.
const (
	Set Edit = iota
	Insert
	Replace
	Remove
	ArrayAppend
	ArrayInsert
)

// Apply returns doc with an edit made at p, which is not wild.
func (p Path) Apply(doc string, edit Edit, value string) string {
	switch {
	case len(p) == 0 && (edit == Set || edit == Replace):
		return value
	case len(p) == 0 && edit == ArrayAppend:
		return Array(append(Elements(doc), value))
	case len(p) == 0:
		return doc
	case p[0].kind == oneCell:
		return p.applyInArray(doc, edit, value)
	case !IsObject(doc):
		return doc
	}
	all, last := members(doc), len(p) == 1
	switch i := slices.IndexFunc(all, func(m Member) bool { return m.Key == p[0].key }); {
	case i >= 0 && last && edit == Remove:
		all = slices.Delete(all, i, i+1)
	case i >= 0:
		all[i].Value = p[1:].Apply(all[i].Value, edit, value)
	case last && edit <= Insert:
		all = append(all, Member{p[0].key, value})
	}
	return Object(all)
}

func (p Path) applyInArray(doc string, edit Edit, value string) string {
	all, last := Elements(doc), len(p) == 1
	i, _ := p[0].cells(len(all))
	switch there := i >= 0 && i < len(all); {
	case last && (edit == ArrayInsert && IsArray(doc) || edit <= Insert && !there):
		all = slices.Insert(all, min(max(i, 0), len(all)), value)
	case !there || last && !IsArray(doc) && (edit == Remove || edit == ArrayInsert):
		return doc
	case !IsArray(doc):
		return p[1:].Apply(doc, edit, value)
	case last && edit == Remove:
		all = slices.Delete(all, i, i+1)
	default:
		all[i] = p[1:].Apply(all[i], edit, value)
	}
	return Array(all)
}
