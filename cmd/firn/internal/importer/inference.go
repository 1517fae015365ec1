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
	foldsCase bool           // names of two files that differ only in case are one column's; JSON's keys are not
	whole     bool           // it has seen every row
}

func (s *inference) column(name string) *evidence {
	i, ok := s.positions[name]
	if !ok {
		i = slices.IndexFunc(s.names, func(other string) bool { return s.foldsCase && strings.EqualFold(name, other) })
		if i < 0 {
			i = len(s.names)
			s.names = append(s.names, name)
			s.evidence = append(s.evidence, newEvidence())
		}
		s.positions[name] = i
	}
	return s.evidence[i]
}

// infer reads the first chunk of each file, or all of them.
func (j *job) infer(all bool) (*inference, error) {
	s := &inference{positions: map[string]int{}, foldsCase: j.files[0].format == csvFormat, whole: true}
	m := Meter(noMeter{})
	if all {
		m = j.meter("Examining")
		defer func() { _ = m.Finish() }() // a bar that cannot be drawn is no reason to stop
	}
	for _, f := range j.files {
		if _, err := j.targets(f.names); err != nil {
			return nil, f.named(err)
		}
		for _, name := range f.names {
			s.column(name)
		}
		own := &inference{positions: map[string]int{}}
		err := eachChunk(j, f, m, func(chunk csv.Chunk) (*inference, error) { return j.inferChunk(f, chunk) },
			func(_ csv.Chunk, part *inference) (bool, error) {
				for i, name := range part.names {
					s.column(name).merge(part.evidence[i])
					own.column(name).merge(part.evidence[i])
				}
				s.whole = s.whole && (all || f.whole)
				return all || f.whole || len(s.names) == 0, nil
			})
		if err != nil {
			return nil, err
		}
		for i, name := range own.names {
			e := s.column(name)
			e.byFile = append(e.byFile, own.evidence[i])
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
			e := s.column(r.names[i])
			before := len(e.examples)
			if !j.isNull(c) {
				e.add(c)
			}
			for k := before; k < len(e.examples); k++ {
				e.examples[k].where = fmt.Sprintf("%s, line %d, column %d (%s)", f.name, r.line(), i+1, r.names[i])
			}
		}
		return nil
	})
}

func (j *job) isNull(c cell) bool { return c.kind == nullCell || slices.Contains(j.Nulls, c.text) }

// allowed returns the readings that the flags leave for a column.
func (j *job) allowed(e *evidence) readings {
	allowed := ^readings(0)
	if marks, ok := map[string]readings{"point": withPoint, "comma": withComma}[j.Decimal]; ok {
		allowed = allowed&^asNumber | marks
	}
	if order, ok := map[string]readings{"dmy": dayFirst, "mdy": monthFirst, "ymd": yearFirst}[j.DateOrder]; ok {
		return allowed&^asDate | order
	}
	if e.has(hasDottedDate) {
		allowed &^= monthFirst
	}
	return allowed
}

// choose returns the one way to read a column. Each file must leave no doubt by itself, since they may come from
// different programs.
func choose(e *evidence, read func(*evidence) (readings, error)) (readings, error) {
	for _, own := range e.byFile {
		if _, err := read(own); err != nil {
			return 0, err
		}
	}
	return read(e)
}

// unrefuted returns the readings that the rows still to come must not tell apart from the chosen one.
func (s *inference) unrefuted(e *evidence) readings {
	possible := e.possible
	for i := 0; i < len(e.byFile) && !s.whole; i++ {
		possible |= e.byFile[i].possible
	}
	return possible
}

var orderNames = map[readings]string{dayFirst: "dmy", monthFirst: "mdy", yearFirst: "ymd"}

// dateOrder returns the one way to read a column's dates.
func (j *job) dateOrder(e *evidence) (readings, error) {
	allowed := j.allowed(e) & asDate
	// In a table that exists, a value that fits no order is reported when it is met.
	possible := cmp.Or(e.possible&allowed, allowed)
	for _, x := range e.examples {
		if x.among&possible == x.among {
			return 0, fmt.Errorf("%s: %s is a date in more than one order, and no other value of the column tells "+
				"which. Give --date-order %s or --date-order %s; or --text, if it is no date",
				x.where, x.text, orderNames[x.among.first()], orderNames[x.among&^x.among.first()])
		}
	}
	return possible.first(), nil
}

// decimalMark returns the one way to read a column's numbers.
func (j *job) decimalMark(e *evidence) (readings, error) {
	allowed := j.allowed(e) & asNumber
	possible := cmp.Or(e.possible&allowed, allowed)
	switch x := e.example(asNumber); {
	case j.Decimal != "":
	case possible == withComma && !j.hasSemicolons() && !e.has(hasBothMarks):
		x = e.example(withComma)
		return 0, fmt.Errorf("%s: %s may be a number with a decimal comma, or text such as a list. "+
			"Give --decimal comma or --decimal point", x.where, x.text)
	case possible == asNumber && x != nil:
		return 0, fmt.Errorf("%s: %s may have a decimal point or a decimal comma, and no other value of the column "+
			"tells. Give --decimal point or --decimal comma", x.where, x.text)
	}
	return possible.first(), nil
}

// hasSemicolons reports whether semicolons separate the fields of every file, as they do where decimals have a comma.
func (j *job) hasSemicolons() bool {
	return !slices.ContainsFunc(j.files, func(f *file) bool {
		return f.syntax.FieldEnd != ";" || len(f.names) == 1 && j.Delimiter == ""
	})
}
