package types

import (
	"slices"
)

// Both returns the predicate p AND q.
func Both(p, q *Predicate) *Predicate { return &Predicate{Op: And, Args: []*Predicate{p, q}} }

// MayHold reports whether p may be true for a row, whose values column gives.
func (p *Predicate) MayHold(column func(int) Value) bool {
	switch p.Op {
	case Within:
		return p.Domain.Contains(column(p.Column))
	case And, Or:
		for _, arg := range p.Args {
			if arg.MayHold(column) != (p.Op == And) {
				return p.Op == Or
			}
		}
		return p.Op == And
	}
	return true
}

// IsTrue reports whether p plainly may hold for any row.
func (p *Predicate) IsTrue() bool {
	limits := func(arg *Predicate) bool { return !arg.IsTrue() }
	return p.Op == Unknown || p.Op == And && !slices.ContainsFunc(p.Args, limits)
}

// Equal reports whether p and q are written alike.
func (p *Predicate) Equal(q *Predicate) bool {
	if p.Op == Within && q.Op == Within {
		return p.Column == q.Column && p.Domain.Null == q.Domain.Null && slices.Equal(p.Domain.Ranges, q.Domain.Ranges)
	}
	return p.Op == q.Op && slices.EqualFunc(p.Args, q.Args, (*Predicate).Equal)
}

// Columns returns the columns that p tests.
func (p *Predicate) Columns() (columns []int) {
	if p.Op == Within {
		return []int{p.Column}
	}
	for _, arg := range p.Args {
		columns = append(columns, arg.Columns()...)
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}
