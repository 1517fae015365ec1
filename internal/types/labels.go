package types

import (
	"math"
	"slices"
	"strings"
)

// Labels is the list of an ENUM or SET. It never changes.
type Labels struct {
	Names []string
}

func (l *Labels) equal(m *Labels) bool { return l == m || slices.Equal(l.Names, m.Names) }

// position returns the position of the label s in t, from 1, or 0.
func (t Type) position(s string) int {
	if i := slices.Index(t.Labels.Names, s); i >= 0 {
		return i + 1
	}
	if t.Collation != Binary {
		s = strings.TrimRight(s, " ")
	}
	return 1 + slices.IndexFunc(t.Labels.Names, func(name string) bool { return t.CompareStrings(name, s) == 0 })
}

// Label returns the text of a value of ENUM or SET.
func (t Type) Label(v Value) string {
	names := t.Labels.Names
	if t.Kind == Enum {
		if v.n < 1 || v.n > int64(len(names)) {
			return ""
		}
		return names[v.n-1]
	}
	var members []string
	for i, name := range names {
		if v.Uint()>>i&1 != 0 {
			members = append(members, name)
		}
	}
	return strings.Join(members, ",")
}

func parseLabels(s string, t Type) (Value, Fault) {
	if t.Kind == Enum {
		if i := t.position(s); i > 0 {
			return IntValue(int64(i)), OK
		}
	} else {
		var members uint64
		whole := true
		for name := range strings.SplitSeq(s, ",") {
			if i := t.position(name); i > 0 && s != "" {
				members |= 1 << (i - 1)
			} else if s != "" {
				whole = false
			}
		}
		if whole {
			return UintValue(members), OK
		}
		if members != 0 {
			return UintValue(members), Truncated
		}
	}
	if n, fault := parseInteger(s); fault == OK {
		if v, fault := labelsOfNumber(n, t); fault == OK {
			return v, OK
		}
	}
	return IntValue(0), Truncated
}

func labelsOfNumber(v Value, t Type) (Value, Fault) {
	w, count := v.Wide(), len(t.Labels.Names)
	if t.Kind == Enum && (w[1] != 0 || w[0] == 0 || w[0] > uint64(count)) {
		return IntValue(0), Truncated
	}
	if w[1] != 0 && !w.Negative() {
		w = Wide{math.MaxUint64}
	}
	if t.Kind == Set && w[0]>>count != 0 {
		return UintValue(w[0] & (1<<count - 1)), Truncated
	}
	return UintValue(w[0]), OK
}
