package types

import "slices"

// ColumnDomain says that a column's value lies in a domain.
type ColumnDomain struct {
	Column int
	Domain *Domain
}

// Domains describes the rows that lie within a domain for each of some columns. No column stands in it twice.
type Domains []ColumnDomain

// Of returns a column's domain, or nil if any value will do.
func (all Domains) Of(column int) *Domain {
	for _, each := range all {
		if each.Column == column {
			return each.Domain
		}
	}
	return nil
}

// Fixes reports whether a column has one value, which may be NULL, in all the rows.
func (all Domains) Fixes(column int) bool {
	d := all.Of(column)
	if d == nil || d.Null {
		return d != nil && len(d.Ranges) == 0
	}
	return len(d.Ranges) == 1 && d.Ranges[0].IsPoint()
}

// IsEmpty reports whether no row can lie within the domains.
func (all Domains) IsEmpty() bool {
	return slices.ContainsFunc(all, func(each ColumnDomain) bool { return each.Domain.IsEmpty() })
}

// Narrow limits a column to d too. Like append, it may change all.
func (all Domains) Narrow(column int, d *Domain) Domains {
	for i := range all {
		if all[i].Column == column {
			all[i].Domain = all[i].Domain.Intersect(d)
			return all
		}
	}
	return append(all, ColumnDomain{column, d})
}

// Domains returns the values outside which p is false.
func (p *Predicate) Domains() Domains { return p.narrow(nil) }

func (p *Predicate) narrow(all Domains) Domains {
	switch {
	case p.Op == Within:
		return all.Narrow(p.Column, p.Domain)
	case p.Op == And:
		all = slices.Grow(all, len(p.Args))
		for _, arg := range p.Args {
			all = arg.narrow(all)
		}
	case p.Op == Or && len(p.Args) > 0:
		for _, each := range unite(p.Args) {
			all = all.Narrow(each.Column, each.Domain)
		}
	}
	return all
}

// unite returns the domains of the OR of some predicates. It joins halves, so that a long list is not quadratic.
func unite(args []*Predicate) (united Domains) {
	if len(args) == 1 {
		return args[0].Domains()
	}
	first := unite(args[:len(args)/2])
	if len(first) == 0 {
		return nil
	}
	second := unite(args[len(args)/2:])
	for _, each := range first {
		if other := second.Of(each.Column); other != nil {
			united = append(united, ColumnDomain{each.Column, each.Domain.Union(other)})
		}
	}
	return united
}

// Alternatives returns p in disjunctive normal form: each row for which it holds lies within one of at most so many
// alternatives. exact says that p also holds for every row within them.
func (p *Predicate) Alternatives(most int) (alternatives []Domains, exact bool) {
	switch p.Op {
	case Within:
		return []Domains{{{p.Column, p.Domain}}}, true
	case Or:
		exact = true
		for _, arg := range p.Args {
			own, ownExact := arg.Alternatives(most)
			alternatives = append(alternatives, own...)
			exact = exact && ownExact
			if len(alternatives) > most {
				return []Domains{p.Domains()}, false
			}
		}
		return alternatives, exact
	case And:
		alternatives, exact = []Domains{nil}, true
		for _, arg := range p.Args {
			own, ownExact := arg.Alternatives(most / max(len(alternatives), 1))
			alternatives = intersections(alternatives, own)
			exact = exact && ownExact
		}
		return alternatives, exact
	}
	return []Domains{nil}, false
}

// intersections returns each of as narrowed by each of bs, without the empty ones.
func intersections(as, bs []Domains) []Domains {
	all := make([]Domains, 0, len(as)*len(bs))
	for _, a := range as {
		for _, b := range bs {
			both := append(make(Domains, 0, len(a)+len(b)), a...)
			for _, each := range b {
				both = both.Narrow(each.Column, each.Domain)
			}
			if !both.IsEmpty() {
				all = append(all, both)
			}
		}
	}
	return all
}

// Points returns the values of d in order, if they are from one to most single values. NULL counts as one.
// Neighbouring integers have become one range by now, so that a short range counts as its values too.
func (d *Domain) Points(most int) (points []Value) {
	const shortRange = 8
	if d.Null {
		points = append(points, Value{})
	}
	for _, r := range d.Ranges {
		bounded := r.Lo.tag == tagInt && r.Hi.tag == tagInt
		switch {
		case r.IsPoint():
			points = append(points, r.Lo)
		case bounded && uint64(r.Hi.n-r.Lo.n) < shortRange:
			for i := range r.Hi.n - r.Lo.n + 1 {
				points = append(points, IntValue(r.Lo.n+i))
			}
		default:
			return nil
		}
		if len(points) > most {
			return nil
		}
	}
	return points
}
