package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/csv"
)

// survey is the evidence for each column of the files, in the order in which they first appear.
type survey struct {
	names    []string
	evidence []*evidence
	places   map[string]int // by each spelling
	existing []string       // the table's columns
	whole    bool           // it has seen every row
}

func (s *survey) column(name string) *evidence {
	i, ok := s.places[name]
	if !ok {
		i = slices.IndexFunc(s.names, func(other string) bool { return s.same(name, other) })
		if i < 0 {
			i, s.names, s.evidence = len(s.names), append(s.names, name), append(s.evidence, newEvidence())
		}
		s.places[name] = i
	}
	return s.evidence[i]
}

// same reports whether two names are of one column.
func (s *survey) same(a, b string) bool {
	return strings.EqualFold(a, b) || find(s.existing, a) >= 0 && find(s.existing, a) == find(s.existing, b)
}

// survey reads the first chunk of each file, or all of them.
func (j *job) survey(all bool) (*survey, error) {
	s := &survey{places: map[string]int{}, existing: j.existingNames(), whole: true}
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
		err := eachChunk(j, f, m, func(chunk csv.Chunk) (*survey, error) { return j.surveyChunk(f, chunk) },
			func(chunk csv.Chunk, part *survey) (bool, error) {
				for i, name := range part.names {
					s.column(name).merge(part.evidence[i])
				}
				for spelling := range part.places {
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

func (j *job) surveyChunk(f *file, chunk csv.Chunk) (*survey, error) {
	s := &survey{places: map[string]int{}}
	return s, f.rows(chunk, func(r *record) error {
		for i, c := range r.cells {
			if e := s.column(r.names[i]); !j.isNull(c) && e.add(c) {
				e.doubt.where = fmt.Sprintf("%s, line %d, column %d (%s)", f.name, r.line(), i+1, r.names[i])
			}
		}
		return nil
	})
}

func (j *job) isNull(c cell) bool { return c.kind == nullCell || slices.Contains(j.Nulls, c.text) }

// reading returns which of two rivals a column is read by: the one that the user names, or that the column's own values
// leave, or those of the other columns.
func (j *job) reading(s *survey, column int, rivals readings) (readings, error) {
	e := s.evidence[column]
	one := func(r readings) readings {
		r &= rivals
		if r != rivals {
			return r
		}
		return 0
	}
	var others readings
	for _, other := range s.evidence {
		others |= one(other.possible) & other.favoured
	}
	named := map[string]readings{"point": withPoint,
		"comma": withComma}[j.Decimal] | map[string]readings{"dmy": dayFirst, "mdy": monthFirst}[j.DateOrder]
	if chosen := cmp.Or(one(named), one(e.possible), one(e.favoured), one(others)); chosen != 0 {
		return chosen, nil
	}
	if e.doubt == nil || e.doubt.among != rivals {
		return rivals & -rivals, nil
	}
	if rivals == asDate {
		return dayFirst,
			fmt.Errorf("%s: %s may have the day or the month first, and no other value tells. Give --date-order dmy "+
				"or --date-order mdy",
				e.doubt.where, e.doubt.text)
	}
	// Where decimals have a comma, programs separate fields by something else; and 1.234 has a point wherever they do
	// not.
	if delimiter := j.files[0].syntax.FieldEnd; delimiter == "," ||
		delimiter != ";" && e.fraction[0] > 0 && e.fraction[1] == 0 {
		return withPoint, nil
	}
	return withPoint,
		fmt.Errorf("%s: %s may have a decimal point or a decimal comma, and no other value tells. Give --decimal "+
			"point or --decimal comma",
			e.doubt.where, e.doubt.text)
}
