package exec

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/simd"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// accumulator computes an aggregate function for numbered groups.
type accumulator interface {
	// grow makes it have that many groups. The new ones have no rows.
	grow(groups int)
	// add gives row i of args to groups[i].
	add(groups []int32, args []*vector.Vector)
	// merge adds the rows of from's group at[i] to the group to[i], for each i in turn. from may be itself.
	merge(to []int32, from accumulator, at []int32)
	// result returns each group's value.
	result() (*vector.Vector, error)
	size() int
}

// wholeAccumulator may have a quicker way to give all n rows to the first group, and reports whether it had.
type wholeAccumulator interface {
	addAll(n int, args []*vector.Vector) bool
}

// reservingAccumulator can make room for groups before they come.
type reservingAccumulator interface{ reserve(groups int) }

// reusableAccumulator can forget its groups, and keep their memory and that of its result.
type reusableAccumulator interface{ clear() }

func cleared[T any](s []T) []T {
	clear(s)
	return s[:0]
}

// summaryAccumulator can take a partition's rows from their metadata.
type summaryAccumulator interface {
	addSummary(group int32, s summary)
}

// newAccumulator takes group_concat_max_len too, or 0 for its default.
func newAccumulator(c plan.Call, limit concatLimit) accumulator {
	if c.Distinct {
		c.Distinct = false
		return newDistinct(newAccumulator(c, limit), c)
	}
	switch c.Func {
	case plan.Count:
		return &counts{}
	case plan.Sum, plan.Avg:
		if c.Col.Type.Class() == types.Float {
			return &floatSums{call: c}
		}
		return &exactSums{call: c}
	case plan.Min:
		return newExtremes(c.Col.Type, -1)
	case plan.Max:
		return newExtremes(c.Col.Type, 1)
	case plan.MinBy:
		return newExtremesBy(c, -1)
	case plan.MaxBy:
		return newExtremesBy(c, 1)
	case plan.Corr:
		return &correlations{call: c}
	case plan.ApproxCountDistinct:
		return newCardinalities(c)
	case plan.ApproxPercentile:
		return &digests{call: c}
	case plan.PercentileCont, plan.PercentileDisc:
		return &percentiles{call: c}
	case plan.BitAnd, plan.BitOr, plan.BitXor:
		return &bitTotals{call: c}
	case plan.VarPop, plan.VarSamp, plan.StddevPop, plan.StddevSamp:
		return &variances{call: c}
	}
	return &lists{call: c, limit: limit, rows: newRowList(c)}
}

// resultOf returns the result of an accumulator that holds so many rows.
func (f *frame) resultOf(a accumulator, rows int, c *counter) (*vector.Vector, error) {
	if p, ok := a.(*percentiles); ok && !p.isNumbers() {
		return p.sortedResult(f, c)
	}
	var v *vector.Vector
	var err error
	f.interruptibly(rows, func() { v, err = a.result() })
	return v, err
}

type counts struct{ values []int64 }

func (a *counts) grow(groups int)    { a.values = vector.Extended(a.values, groups) }
func (a *counts) reserve(groups int) { a.values = vector.Reserved(a.values, groups) }
func (a *counts) clear()             { a.values = cleared(a.values) }
func (a *counts) size() int          { return 8 * cap(a.values) }

func (a *counts) add(groups []int32, args []*vector.Vector) {
	values := a.values
	if !slices.ContainsFunc(args, (*vector.Vector).HasNulls) {
		simd.Count(values, groups)
		return
	}
	if len(args) == 1 {
		for i, null := range args[0].Nulls[:len(groups)] {
			values[groups[i]] += int64(bit(!null))
		}
		return
	}
	for i, g := range groups {
		if !anyNull(args, i) {
			values[g]++
		}
	}
}

func anyNull(args []*vector.Vector, row int) bool {
	for _, v := range args {
		if v.IsNull(row) {
			return true
		}
	}
	return false
}

func (a *counts) addAll(n int, args []*vector.Vector) bool {
	if slices.ContainsFunc(args, (*vector.Vector).HasNulls) {
		return false
	}
	a.values[0] += int64(n)
	return true
}

func (a *counts) addSummary(group int32, s summary) { a.values[group] += s.count }

func (a *counts) merge(to []int32, from accumulator, at []int32) {
	other := from.(*counts)
	for i, g := range to {
		a.values[g] += other.values[at[i]]
	}
}

func (a *counts) result() (*vector.Vector, error) { return &vector.Vector{Ints: a.values}, nil }

// extremes computes MIN or MAX. Of equal values it keeps the first.
type extremes struct {
	t      types.Type
	sign   int
	values vector.Vector // NULL while a group has no value

	dict    *vector.Dict
	offered []uint32 // for each entry of dict, a bit for each of the first groups that has had it
}

func newExtremes(t types.Type, sign int) *extremes {
	return &extremes{t: t, sign: sign, values: *vector.New(t)}
}

func (a *extremes) size() int       { return 24 * len(a.values.Nulls) }
func (a *extremes) grow(groups int) { growNulls(&a.values, groups) }

// growNulls adds NULLs to a vector in a plain form or Wides, up to a length.
func growNulls(v *vector.Vector, n int) {
	switch v.Form {
	case vector.Ints:
		v.Ints = vector.Extended(v.Ints, n)
	case vector.Wides:
		v.Wides = vector.Extended(v.Wides, n)
	case vector.Floats:
		v.Floats = vector.Extended(v.Floats, n)
	default:
		v.Strs = vector.Extended(v.Strs, n)
	}
	had := len(v.Nulls)
	v.Nulls = vector.Extended(v.Nulls, n)
	for i := had; i < n; i++ {
		v.Nulls[i] = true
	}
}

// offer reports whether v has become a group's value.
func (a *extremes) offer(group int32, v types.Value) bool {
	wins := !v.IsNull() && (a.values.Nulls[group] || a.sign*types.Compare(a.t, v, a.values.Value(int(group))) > 0)
	if wins {
		a.values.Set(int(group), v)
	}
	return wins
}

// beats reports whether the first group's value is strictly beyond v.
func (a *extremes) beats(v types.Value) bool {
	return v.IsNull() || !a.values.Nulls[0] && a.sign*types.Compare(a.t, v, a.values.Value(0)) < 0
}

func (a *extremes) add(groups []int32, args []*vector.Vector) {
	v := args[0]
	switch {
	case v.Form == vector.Floats:
		a.addFloats(groups, v)
	case v.Form >= vector.Strs:
		a.addTexts(groups, v)
	case v.Form == vector.Ints && a.values.Form == vector.Ints:
		a.addInts(groups, v)
	default:
		for i, g := range groups {
			a.offer(g, v.Value(i))
		}
	}
}

func (a *extremes) addFloats(groups []int32, v *vector.Vector) {
	values, empty, sign := a.values.Floats, a.values.Nulls, float64(a.sign)
	for i, g := range groups {
		if x := v.Floats[i]; (x*sign > values[g]*sign || empty[g]) && !v.IsNull(i) {
			values[g], empty[g] = x, false
		}
	}
}

func (a *extremes) addTexts(groups []int32, v *vector.Vector) {
	if v.Form == vector.Codes && v.Dict != a.dict {
		a.dict, a.offered = v.Dict, vector.Resize(a.offered, len(v.Dict.Strs))
		clear(a.offered)
		if len(groups) >= vector.BatchRows/2 && len(a.values.Strs) <= 32 {
			a.ruleOutEntries()
		}
	}
	values, empty := a.values.Strs, a.values.Nulls
	for i, g := range groups {
		if v.IsNull(i) {
			continue
		}
		if v.Form == vector.Codes && g < 32 {
			offered := &a.offered[v.Codes[i]]
			if *offered>>g&1 != 0 {
				continue
			}
			*offered |= 1 << g
		}
		if s := v.Str(i); empty[g] || a.sign*a.t.CompareStrings(s, values[g]) > 0 {
			values[g], empty[g] = s, false
		}
	}
}

// ruleOutEntries marks as offered the entries that no group would take. To read a dictionary in order is far quicker
// than to read it by the rows' codes.
func (a *extremes) ruleOutEntries() {
	var weakest string
	var groups uint32
	for g, value := range a.values.Strs {
		if a.values.Nulls[g] {
			continue
		}
		if groups == 0 || a.sign*a.t.CompareStrings(value, weakest) < 0 {
			weakest = value
		}
		groups |= 1 << g
	}
	for code := 0; groups != 0 && code < len(a.offered); code++ {
		if a.sign*a.t.CompareStrings(a.dict.Strs[code], weakest) <= 0 {
			a.offered[code] = groups
		}
	}
}

func (a *extremes) addInts(groups []int32, v *vector.Vector) {
	values, empty, flip := a.values.Ints, a.values.Nulls, int64(a.sign>>1) // all ones reverses the order
	for i, g := range groups {
		if n := v.Ints[i]; (n^flip > values[g]^flip || empty[g]) && !v.IsNull(i) {
			values[g], empty[g] = n, false
		}
	}
}

func (a *extremes) addAll(_ int, args []*vector.Vector) bool {
	v := args[0]
	if v.Form != vector.Ints || v.HasNulls() {
		return false
	}
	if a.sign < 0 {
		a.offer(0, types.IntValue(slices.Min(v.Ints)))
	} else {
		a.offer(0, types.IntValue(slices.Max(v.Ints)))
	}
	return true
}

func (a *extremes) addSummary(group int32, s summary) { a.offer(group, s.value) }

func (a *extremes) merge(to []int32, from accumulator, at []int32) {
	other := from.(*extremes)
	if a.values.Form == vector.Ints && other.values.Form == vector.Ints {
		values, empty, flip := a.values.Ints, a.values.Nulls, int64(a.sign>>1)
		for i, g := range to {
			if n := other.values.Ints[at[i]]; (n^flip > values[g]^flip || empty[g]) && !other.values.Nulls[at[i]] {
				values[g], empty[g] = n, false
			}
		}
		return
	}
	for i, g := range to {
		a.offer(g, other.values.Value(int(at[i])))
	}
}

func (a *extremes) result() (*vector.Vector, error) {
	v := a.values
	if !slices.Contains(v.Nulls, true) {
		v.Nulls = nil
	}
	return &v, nil
}

// bitTotals computes BIT_AND, BIT_OR or BIT_XOR.
type bitTotals struct {
	call   plan.Call
	values []uint64
}

func (a *bitTotals) size() int { return 8 * cap(a.values) }

func (a *bitTotals) grow(groups int) {
	for len(a.values) < groups {
		a.values = append(a.values, a.call.OverNothing().Uint())
	}
}

func (a *bitTotals) take(group int32, bits uint64) {
	switch a.call.Func {
	case plan.BitAnd:
		a.values[group] &= bits
	case plan.BitOr:
		a.values[group] |= bits
	default:
		a.values[group] ^= bits
	}
}

func (a *bitTotals) add(groups []int32, args []*vector.Vector) {
	for i, g := range groups {
		if !args[0].IsNull(i) {
			a.take(g, args[0].Wide(i)[0])
		}
	}
}

func (a *bitTotals) merge(to []int32, from accumulator, at []int32) {
	for i, g := range to {
		a.take(g, from.(*bitTotals).values[at[i]])
	}
}

func (a *bitTotals) result() (*vector.Vector, error) {
	v := vector.New(types.BigUint)
	for _, bits := range a.values {
		v.Append(types.UintValue(bits))
	}
	return v, nil
}

// newRowList returns an empty batch for a call's rows: the group, the arguments, and the sort keys.
func newRowList(c plan.Call) *vector.Batch {
	return vector.NewBatch(slices.Concat([]types.Type{types.BigInt}, expr.Types(c.Args), expr.Types(c.Order.Keys)))
}

// withGroups returns the rows of args behind a column of their groups, which uses the memory of scratch.
func withGroups(scratch *vector.Vector, groups []int32, args []*vector.Vector) *vector.Batch {
	scratch.Reset(vector.Ints, len(groups))
	for i, g := range groups {
		scratch.Ints[i] = int64(g)
	}
	return &vector.Batch{Cols: append([]*vector.Vector{scratch}, args...), Len: len(groups)}
}

// distinct keeps each group's different arguments, and gives them to another accumulator at the end.
type distinct struct {
	accumulator
	seen    *keyReader
	rows    *vector.Batch
	scratch vector.Vector
}

func newDistinct(inner accumulator, c plan.Call) *distinct {
	keys := append([]types.Type{types.BigInt}, expr.Types(c.Args)...)
	return &distinct{accumulator: inner, seen: newKeyTable(keys).reader(), rows: newRowList(c)}
}

func (a *distinct) size() int {
	return a.accumulator.size() + a.seen.size() + 12*a.rows.Len*len(a.rows.Cols)
}

func (a *distinct) add(groups []int32, args []*vector.Vector) {
	b := withGroups(&a.scratch, groups, args)
	if _, added := a.seen.assign(b.Cols, b.Len); len(added) > 0 {
		for _, v := range a.rows.Cols {
			v.Reserve(a.rows.Len + len(added))
		}
		a.rows.AppendBatch(b, added)
	}
}

// replay passes the rows to add, with each group's number changed by renumber.
func (a *distinct) replay(add func([]int32, []*vector.Vector), renumber func(int64) int32) {
	part, groups := emptyBatch(len(a.rows.Cols)), []int32(nil)
	for from := 0; from < a.rows.Len; from += vector.BatchRows {
		part.View(a.rows, from, min(from+vector.BatchRows, a.rows.Len))
		groups = vector.Resize(groups, part.Len)
		for i, g := range part.Cols[0].Ints {
			groups[i] = renumber(g)
		}
		add(groups, part.Cols[1:])
	}
}

// merge takes all of from's groups, in order: DISTINCT is not allowed in a window.
func (a *distinct) merge(to []int32, from accumulator, _ []int32) {
	from.(*distinct).replay(a.add, func(g int64) int32 { return to[g] })
}

func (a *distinct) result() (*vector.Vector, error) {
	a.replay(a.accumulator.add, func(g int64) int32 { return int32(g) })
	return a.accumulator.result()
}
