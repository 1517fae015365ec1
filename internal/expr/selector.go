package expr

import (
	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Selector finds the rows for which a condition is true. It belongs to one worker.
type Selector interface {
	// Select returns those of the ascending positions sel, which is not empty, that pass.
	// The result is only to be read, and only until the next call.
	Select(b *vector.Batch, sel []int32) ([]int32, error)
}

// Selector compiles a condition.
func (c Compiler) Selector(cond *Expr) Selector {
	if r, ok := Restrict(c.Env.context(), cond, nil); ok {
		return c.Within(r)
	}
	if s := c.likeSelector(cond); s != nil {
		return s
	}
	if cond.Op == Guard {
		return &guardSelector{cond: c.Selector(cond.Args[0])}
	}
	if cond.Op != And && cond.Op != Or {
		return selectorOf(c.Kernel(cond))
	}
	args := make([]Selector, len(cond.Args))
	for i, arg := range cond.Args {
		args[i] = c.Selector(arg)
	}
	if cond.Op == And {
		return Every(args)
	}
	return &anySelector{args: args}
}

// Within compiles a restriction.
func (c Compiler) Within(r Restriction) Selector {
	return &domainSelector{subject: c.Kernel(r.Subject), domain: r.Domain}
}

func selectorOf(k Kernel) Selector {
	if comparison, ok := k.(*compareKernel); ok {
		return &compareSelector{compareKernel: comparison}
	}
	return &valueSelector{value: k}
}

type valueSelector struct {
	value Kernel
	out   []int32
}

func (s *valueSelector) Select(b *vector.Batch, sel []int32) ([]int32, error) {
	v, err := s.value.Eval(b, sel)
	if err != nil {
		return nil, err
	}
	s.out = vector.Resize(s.out, len(sel))
	return selectTrue(v, sel, s.out), nil
}

// selectTrue copies to out each sel[i] for which value i of v is true.
func selectTrue(v *vector.Vector, sel, out []int32) []int32 {
	values, n := v.Ints[:len(sel)], 0
	if v.HasNulls() {
		for i, row := range sel {
			out[n] = row
			n += bit(values[i] != 0) &^ bit(v.Nulls[i])
		}
		return out[:n]
	}
	for i, row := range sel {
		out[n] = row
		n += bit(values[i] != 0)
	}
	return out[:n]
}

type guardSelector struct {
	cond Selector
}

func (s *guardSelector) Select(b *vector.Batch, sel []int32) ([]int32, error) {
	if passed, err := s.cond.Select(b, sel); err == nil {
		return passed, nil
	}
	var passed []int32
	for i, row := range sel {
		if one, err := s.cond.Select(b, sel[i:i+1]); err != nil || len(one) > 0 {
			passed = append(passed, row)
		}
	}
	return passed, nil
}

// Every keeps the rows that each of its selectors keeps.
type Every []Selector

// Select implements Selector.
func (s Every) Select(b *vector.Batch, sel []int32) (_ []int32, err error) {
	for _, arg := range s {
		sel, err = arg.Select(b, sel)
		if err != nil || len(sel) == 0 {
			break
		}
	}
	return sel, err
}

// Any keeps the rows that one of some selectors keeps.
func Any(args ...Selector) Selector { return &anySelector{args: args} }

type anySelector struct {
	args      []Selector
	open, out []int32
}

func (s *anySelector) Select(b *vector.Batch, sel []int32) ([]int32, error) {
	s.open = append(s.open[:0], sel...)
	for _, arg := range s.args {
		passed, err := arg.Select(b, s.open)
		if err != nil {
			return nil, err
		}
		s.open = Without(s.open[:0], s.open, passed)
		if len(s.open) == 0 {
			return sel, nil
		}
	}
	s.out = Without(s.out[:0], sel, s.open)
	return s.out, nil
}

// Without appends the positions in all that are not in some, a part of it. dst may be all[:0].
func Without(dst, all, some []int32) []int32 {
	for i, row := range all {
		if len(some) == 0 {
			return append(dst, all[i:]...)
		}
		if some[0] == row {
			some = some[1:]
		} else {
			dst = append(dst, row)
		}
	}
	return dst
}

type domainSelector struct {
	subject Kernel
	domain  *types.Domain
	filter  *encoding.Filter
	out     []int32
	dict    *vector.Dict
	known   []uint8 // for each entry of dict: 0 if not yet tested, else 1 + whether it is in the domain
}

func (s *domainSelector) Select(b *vector.Batch, sel []int32) ([]int32, error) {
	v, err := s.subject.Eval(b, sel)
	if err != nil {
		return nil, err
	}
	s.out = vector.Resize(s.out, len(sel))
	out, n := s.out, 0
	switch {
	case v.Form == vector.Ints && len(s.domain.Ints) <= 1:
		return selectRange(v, s.domain, sel, out), nil
	case v.Form == vector.Codes && (v.Dict == s.dict || len(v.Dict.Strs) <= 64*len(sel)):
		if v.Dict != s.dict {
			s.dict, s.known = v.Dict, vector.Resize(s.known, len(v.Dict.Strs))
			clear(s.known)
		}
		known, nulls := s.known, v.Nulls
		for i, code := range v.Codes {
			out[n] = sel[i]
			if i < len(nulls) && nulls[i] {
				n += bit(s.domain.Null)
				continue
			}
			if known[code] == 0 {
				known[code] = uint8(1 + bit(s.domain.Contains(v.Value(i))))
			}
			n += int(known[code] - 1)
		}
	case v.Form != vector.Codes && !v.HasNulls() && len(sel) > 16:
		if s.filter == nil {
			s.filter = encoding.NewFilter(s.domain)
		}
		return s.filter.Keep(v, sel, out), nil
	default:
		for i, row := range sel {
			out[n] = row
			n += bit(s.domain.Contains(v.Value(i)))
		}
	}
	return out[:n], nil
}

// selectRange selects integers by a domain that has at most one range of them.
func selectRange(v *vector.Vector, d *types.Domain, sel, out []int32) []int32 {
	var r types.IntRange
	if len(d.Ints) > 0 {
		r = d.Ints[0]
	}
	hasRange, hasNull, width, n := len(d.Ints), bit(d.Null), uint64(r.Hi-r.Lo), 0
	for i, x := range v.Ints[:len(sel)] {
		null := bit(v.IsNull(i))
		out[n] = sel[i]
		n += bit(uint64(x-r.Lo) <= width)&hasRange&^null | null&hasNull
	}
	return out[:n]
}
