package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/csv"
)

// inference is what type inference has learned of each column of the files, in the order in which they first appear.
type inference struct {
	names     []string
	evidence  []*evidence
	positions map[string]int // by each spelling
	existing  []string       // the table's columns
	whole     bool           // it has seen every row
}

func (s *inference) column(name string) *evidence {
	i, ok := s.positions[name]
	if !ok {
		i = slices.IndexFunc(s.names, func(other string) bool { return s.same(name, other) })
		if i < 0 {
			i = len(s.names)
			s.names = append(s.names, name)
			s.evidence = append(s.evidence, newEvidence())
		}
		s.positions[name] = i
	}
	return s.evidence[i]
}

// same reports whether two names are of one column.
func (s *inference) same(a, b string) bool {
	return strings.EqualFold(a, b) || find(s.existing, a) >= 0 && find(s.existing, a) == find(s.existing, b)
}

// infer reads the first chunk of each file, or all of them.
func (j *job) infer(all bool) (*inference, error) {
	s := &inference{positions: map[string]int{}, existing: j.existingNames(), whole: true}
	m := Meter(noMeter{})
	if all {
		m = j.meter("Examining")
		defer func() { _ = m.Finish() }() // a bar that cannot be drawn is no reason to stop
	}
	for _, f := range j.files {
		if _, err := j.targets(f.names, f); err != nil {
			return nil, err
		}
		for _, name := range f.names {
			s.column(name)
		}
		err := eachChunk(j, f, m, func(chunk csv.Chunk) (*inference, error) { return j.inferChunk(f, chunk) },
			func(chunk csv.Chunk, part *inference) (bool, error) {
				for i, name := range part.names {
					s.column(name).merge(part.evidence[i])
				}
				for spelling := range part.positions {
					s.column(spelling)
				}
				s.whole = s.whole && (all || f.whole)
				return all, nil
			})
		if err != nil {
			return nil, err
		}
	}
	if len(s.names) == 0 {
		return nil, fmt.Errorf("%s: it has no rows", j.files[0].name)
	}
	return s, nil
}

func (j *job) inferChunk(f *file, chunk csv.Chunk) (*inference, error) {
	s := &inference{positions: map[string]int{}}
	return s, f.rows(chunk, func(r *record) error {
		for i, c := range r.cells {
			if e := s.column(r.names[i]); !j.isNull(c) && e.add(c) {
				e.ambiguity.where = fmt.Sprintf("%s, line %d, column %d (%s)", f.name, r.line(), i+1, r.names[i])
			}
		}
		return nil
	})
}

func (j *job) isNull(c cell) bool { return c.kind == nullCell || slices.Contains(j.Nulls, c.text) }

// reading chooses between two ways to read a column: by the user's option, or else by the column's own values, or else
// by those of the other columns.
func (j *job) reading(s *inference, column int, alternatives readings) (readings, error) {
	e := s.evidence[column]
	one := func(r readings) readings {
		r &= alternatives
		if r != alternatives {
			return r
		}
		return 0
	}
	var others readings
	for _, other := range s.evidence {
		others |= one(other.possible) & other.favoured
	}
	named := map[string]readings{"point": withPoint, "comma": withComma}[j.Decimal]
	named |= map[string]readings{"dmy": dayFirst, "mdy": monthFirst}[j.DateOrder]
	if chosen := cmp.Or(one(named), one(e.possible), one(e.favoured), one(others)); chosen != 0 {
		return chosen, nil
	}
	if e.ambiguity == nil || e.ambiguity.among != alternatives {
		return alternatives & -alternatives, nil
	}
	if alternatives == asDate {
		return dayFirst, fmt.Errorf("%s: %s may have the day or the month first, and no other value tells. "+
			"Give --date-order dmy or --date-order mdy", e.ambiguity.where, e.ambiguity.text)
	}
	// Where decimals have a comma, programs separate fields by something else; and 1.234 has a point wherever they do
	// not.
	delimiter := j.files[0].syntax.FieldEnd
	if delimiter == "," || delimiter != ";" && e.fraction[0] > 0 && e.fraction[1] == 0 {
		return withPoint, nil
	}
	return withPoint, fmt.Errorf("%s: %s may have a decimal point or a decimal comma, and no other value tells. "+
		"Give --decimal point or --decimal comma", e.ambiguity.where, e.ambiguity.text)
}
