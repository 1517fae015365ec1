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

// Domains returns, by column, the values outside which p is false. A column that p does not limit is missing.
func (p *Predicate) Domains() map[int]*Domain {
	if p.Op == Within {
		return map[int]*Domain{p.Column: p.Domain}
	}
	var all map[int]*Domain
	for i, arg := range p.Args {
		own := arg.Domains()
		switch {
		case i == 0, p.Op == And && all == nil:
			all = own
		case p.Op == And:
			intersectDomains(all, own)
		default:
			uniteDomains(all, own)
		}
	}
	return all
}

func intersectDomains(dst, src map[int]*Domain) {
	for col, d := range src {
		if dst[col] != nil {
			d = d.Intersect(dst[col])
		}
		dst[col] = d
	}
}

func uniteDomains(dst, src map[int]*Domain) {
	for col, d := range dst {
		if src[col] == nil {
			delete(dst, col)
		} else {
			dst[col] = d.Union(src[col])
		}
	}
}

// Points returns the values of d, if they are from one to most single values and not NULL. d may be nil.
// Neighbouring integers have become one range by now, so that a short range counts as its values too.
func (d *Domain) Points(most int) (points []Value) {
	const shortRange = 8
	if d == nil || d.Null {
		return nil
	}
	for _, r := range d.Ranges {
		bounded := r.Lo.tag == tagInt && r.Hi.tag == tagInt
		switch {
		case len(points) >= most:
			return nil
		case r.IsPoint():
			points = append(points, r.Lo)
		case bounded && uint64(r.Hi.n-r.Lo.n) < shortRange:
			for i := range r.Hi.n - r.Lo.n + 1 {
				points = append(points, IntValue(r.Lo.n+i))
			}
		default:
			return nil
		}
	}
	return points
}
