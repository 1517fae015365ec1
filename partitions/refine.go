package partitions

import (
	"sort"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
)

// digestPruner is the second pass of Prune: by digests and bitmaps, a partition at a time.
type digestPruner struct {
	fields []Field
	part   *Partition
	index  int // of part
	listed int // the conditions that the partition's lists of values left open
	sets   *rowSets
}

// node is a predicate with what has been found out about it in the current partition.
type node struct {
	*types.Predicate
	args    []*node
	verdict types.Verdict

	column  *column // set, with digest and accepts, if the column's values are listed and some are accepted
	digest  *digest
	accepts uint64 // a bit for each value of digest

	hasher encoding.Hasher
	hashes []uint64 // of the domain's single strings, 0 until needed
}

func (r *digestPruner) compile(p *types.Predicate) *node {
	n := &node{Predicate: p, args: make([]*node, len(p.Args))}
	for i, arg := range p.Args {
		n.args[i] = r.compile(arg)
	}
	return n
}

func (r *digestPruner) refine(root *node, part *Partition) types.Verdict {
	r.part, r.listed = part, 0
	if v := r.judge(root); v != types.Some || r.listed < 2 {
		return v
	}
	// The conditions each hold for some rows, but perhaps never for the same one, or between them for all.
	for _, verdict := range [...]types.Verdict{types.None, types.All} {
		sure := verdict == types.All
		if r.uniform(root, sure, min(part.rows, headRows)) &&
			(part.rows <= headRows || r.uniform(root, sure, part.rows)) {
			return verdict
		}
	}
	return types.Some
}

// uniform reports whether n is sure to hold for each of the first rows, or else may hold for none of them.
func (r *digestPruner) uniform(n *node, sure bool, rows int) bool {
	r.sets.lent, r.sets.words = 0, (rows+63)/64
	set := r.sets.take()
	r.rows(set, n, sure)
	return set.uniform(sure, rows)
}

func (r *digestPruner) judge(n *node) types.Verdict {
	n.verdict = verdictOfNoArgs(n.Op)
	n.column = nil
	switch n.Op {
	case types.Within:
		n.verdict = r.judgeColumn(n)
	case types.Judged:
		n.verdict = n.Judge(r.index)
	}
	for _, arg := range n.args {
		n.verdict = combine(n.Op, n.verdict, r.judge(arg))
		if isSettled(n.Op, n.verdict) {
			break
		}
	}
	return n.verdict
}

// isSettled reports whether no further argument can change the verdict of an AND or OR.
func isSettled(op types.PredicateOp, v types.Verdict) bool {
	return op == types.And && v == types.None || op == types.Or && v == types.All
}

func (r *digestPruner) judgeColumn(n *node) types.Verdict {
	f := fieldAt(r.fields, n.Column)
	stats := r.part.Stats(r.fields, n.Column)
	verdict := n.Domain.Judge(stats.Min, stats.Max, stats.Nulls > 0)
	c := r.part.find(f, n.Column)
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
	first := sort.Search(len(ranges), func(i int) bool {
		return ranges[i].Hi.IsNull() || types.Compare(t, ranges[i].Hi, lo) >= 0
	})
	end := sort.Search(len(ranges), func(i int) bool { return types.Compare(t, ranges[i].Lo, hi) > 0 })
	if end-first > maxProbes {
		return true
	}
	n.hasher.Type = t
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
				if b.mayHave(n.hasher.Hash(types.IntValue(r.Lo.Int() + k))) {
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
		n.hashes[i] = n.hasher.Hash(n.Domain.Ranges[i].Lo)
	}
	return n.hashes[i]
}

// rows sets dst to the rows that n is sure to hold for, or else may hold for.
func (r *digestPruner) rows(dst rowSet, n *node, sure bool) {
	switch {
	case n.verdict != types.Some:
		dst.fill(n.verdict == types.All)
	case len(n.args) > 0:
		r.combineRows(dst, n, sure)
	case n.column != nil && len(dst) <= headWords:
		clear(dst)
		for k := range n.digest.values {
			for w := range dst {
				dst[w] |= n.digest.heads[k*headWords+w] * (n.accepts >> k & 1)
			}
		}
	case n.column != nil && n.column.bitmaps != nil:
		if planes, err := n.column.loadPlanes(len(n.digest.values), r.part.rows); err == nil {
			r.sets.rowsOf(dst, planes, n.accepts)
			return
		}
		fallthrough // without its bitmaps the condition is just unknown
	default:
		dst.fill(!sure)
	}
}

func (r *digestPruner) combineRows(dst rowSet, n *node, sure bool) {
	r.rows(dst, n.args[0], sure)
	other := r.sets.take()[:len(dst)]
	for _, arg := range n.args[1:] {
		r.rows(other, arg, sure)
		for w, word := range other {
			if n.Op == types.And {
				dst[w] &= word
			} else {
				dst[w] |= word
			}
		}
	}
	r.sets.lent--
}
