package partitions

import (
	"sort"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/firndb/firn/internal/types"
)

// refiner is the second pass of Prune: by digests and bitmaps, a partition at a time.
type refiner struct {
	fields []Field
	part   *Partition
	listed int // the conditions that the partition's lists of values left open
}

// node is a predicate with what has been found out about it in the current partition.
type node struct {
	*types.Predicate
	args    []*node
	verdict types.Verdict

	column  *column // set, with digest and accepts, if the column's values are listed and some are accepted
	digest  *digest
	accepts uint64 // a bit for each value of digest

	hasher hasher
	hashes []uint64 // of the domain's single strings, 0 until needed
}

func (r *refiner) compile(p *types.Predicate) *node {
	n := &node{Predicate: p, args: make([]*node, len(p.Args))}
	for i, arg := range p.Args {
		n.args[i] = r.compile(arg)
	}
	return n
}

func (r *refiner) refine(root *node, part *Partition) types.Verdict {
	r.part, r.listed = part, 0
	if v := r.judge(root); v != types.Some || r.listed < 2 {
		return v
	}
	// The conditions each hold for some rows, but perhaps never for the same one, or between them for all.
	var everything head
	for row := range min(part.rows, headRows) {
		everything[row/64] |= 1 << (row % 64)
	}
	for _, sure := range [...]bool{false, true} {
		verdict, want, rows := types.None, head{}, uint64(0)
		if sure {
			verdict, want, rows = types.All, everything, uint64(part.rows)
		}
		if root.head(sure, everything) == want &&
			(part.rows <= headRows || root.rows(sure, part.rows).GetCardinality() == rows) {
			return verdict
		}
	}
	return types.Some
}

func (r *refiner) judge(n *node) types.Verdict {
	n.verdict, n.column = verdictOfNoArgs(n.Op), nil
	if n.Op == types.Within {
		n.verdict = r.judgeColumn(n)
	}
	for _, arg := range n.args {
		n.verdict = combine(n.Op, n.verdict, r.judge(arg))
		if n.Op == types.And && n.verdict == types.None || n.Op == types.Or && n.verdict == types.All {
			break
		}
	}
	return n.verdict
}

func (r *refiner) judgeColumn(n *node) types.Verdict {
	f, stats := fieldAt(r.fields, n.Column), r.part.Stats(r.fields, n.Column)
	verdict, c := n.Domain.Judge(stats.Min, stats.Max, stats.Nulls > 0), r.part.find(f, n.Column)
	if verdict != types.Some || c == nil || c.digest == nil {
		return verdict
	}
	d, err := c.loadDigest(f.Type)
	switch {
	case err != nil:
		return types.Some
	case d.bloom != nil:
		if n.Domain.Null && stats.Nulls > 0 || n.mayMatch(d.bloom, f.Type, stats.Min, stats.Max) {
			return types.Some
		}
		return types.None
	}
	n.accepts = 0
	for k, v := range d.values {
		if n.Domain.Contains(v) {
			n.accepts |= 1 << k
		}
	}
	switch n.accepts {
	case 0:
		return types.None
	case 1<<len(d.values) - 1:
		return types.All
	}
	n.column, n.digest = c, d
	r.listed++
	return types.Some
}

// maxProbes is the most values to look for in a Bloom filter. Among more, one is likely to get through by chance.
const maxProbes = 512

// mayMatch reports whether a column with that filter and those bounds may hold a value of the domain.
func (n *node) mayMatch(b bloom, t types.Type, lo, hi types.Value) bool {
	ranges := n.Domain.Ranges
	first := sort.Search(len(ranges), func(i int) bool { return ranges[i].Hi.IsNull() || types.Compare(t, ranges[i].Hi, lo) >= 0 })
	end := sort.Search(len(ranges), func(i int) bool { return types.Compare(t, ranges[i].Lo, hi) > 0 })
	if end-first > maxProbes {
		return true
	}
	n.hasher.typ = t
	budget := uint64(maxProbes)
	for i := first; i < end; i++ {
		r := &ranges[i]
		if r.Lo.IsNull() || r.Hi.IsNull() {
			return true
		}
		if t.Class() == types.Exact && !r.Lo.IsWide() && !r.Hi.IsWide() {
			span := uint64(r.Hi.Int() - r.Lo.Int())
			if span >= budget {
				return true
			}
			budget -= span + 1
			for k := range int64(span + 1) {
				if b.mayHave(n.hasher.hash(types.IntValue(r.Lo.Int() + k))) {
					return true
				}
			}
		} else if !r.IsPoint() || b.mayHave(n.pointHash(i)) {
			return true
		}
	}
	return false
}

func (n *node) pointHash(i int) uint64 {
	if n.hashes == nil {
		n.hashes = make([]uint64, len(n.Domain.Ranges))
	}
	if n.hashes[i] == 0 {
		n.hashes[i] = n.hasher.hash(n.Domain.Ranges[i].Lo)
	}
	return n.hashes[i]
}

// settled reports whether n needs no bitmap to say which rows it is sure to hold for, or else may hold for; and if
// so, whether that is all of them or none.
func (n *node) settled(sure bool) (all, ok bool) {
	if n.verdict != types.Some {
		return n.verdict == types.All, true
	}
	return !sure, n.column == nil && len(n.args) == 0
}

// head returns which of the first rows n is sure to hold for, or else may hold for.
func (n *node) head(sure bool, everything head) (h head) {
	all, ok := n.settled(sure)
	if ok && all || !ok && n.Op == types.And {
		h = everything
	}
	if ok {
		return h
	}
	for _, arg := range n.args {
		for w, word := range arg.head(sure, everything) {
			if n.Op == types.And {
				h[w] &= word
			} else {
				h[w] |= word
			}
		}
	}
	for k := 0; n.column != nil && k < len(n.digest.values); k++ {
		for w := range h {
			h[w] |= n.digest.heads[k*headWords+w] * (n.accepts >> k & 1)
		}
	}
	return h
}

// rows is head for the whole partition. The result is only to be read.
func (n *node) rows(sure bool, count int) *roaring.Bitmap {
	all, ok := n.settled(sure)
	var parts []*roaring.Bitmap
	switch {
	case ok:
	case n.column == nil:
		for _, arg := range n.args {
			parts = append(parts, arg.rows(sure, count))
		}
	case n.column.bitmaps != nil:
		// Without its bitmaps the condition is just unknown.
		if planes, err := n.column.loadPlanes(len(n.digest.values)); err == nil {
			return rowsOf(planes, n.accepts, count)
		}
	}
	if len(parts) == 0 {
		return uniform(all, count)
	}
	result := parts[0]
	for _, part := range parts[1:] {
		if n.Op == types.And {
			result = roaring.And(result, part)
		} else {
			result = roaring.Or(result, part)
		}
	}
	return result
}
