package partitions

import (
	"slices"

	"github.com/firndb/firn/internal/types"
)

// Prune returns, for each partition, for how many of its rows p is true. It uses the memory of verdicts. Deleted rows
// count, so All and None hold for the others too. Metadata that cannot be read leaves the verdict at Some.
//
// For the engine.
func (s *Set) Prune(p *types.Predicate, verdicts []types.Verdict) []types.Verdict {
	verdicts = slices.Grow(verdicts[:0], s.Len())[:s.Len()]
	if p == nil {
		p = &types.Predicate{Op: types.And}
	}
	z := zonePruner{set: s}
	z.judge(p, verdicts, 0)
	if !z.digests {
		return verdicts
	}
	r := digestPruner{fields: s.fields, sets: idleSets.Get().(*rowSets)}
	defer idleSets.Put(r.sets)
	root := r.compile(p)
	for i, part := range s.sealed {
		if verdicts[i] == types.Some {
			r.index = i
			verdicts[i] = r.refine(root, part)
		}
	}
	return verdicts
}

// zonePruner is the first pass of Prune: by zones alone, a column at a time.
type zonePruner struct {
	set     *Set
	scratch [][]types.Verdict // for each depth of the predicate
	digests bool              // a second pass might learn more
}

func (z *zonePruner) judge(p *types.Predicate, out []types.Verdict, depth int) {
	switch {
	case p.Op == types.Within:
		m := z.set.zoneMap(p.Column)
		m.judge(p.Domain, out)
		z.digests = z.digests || m.digests
		for i := len(z.set.sealed); i < len(out); i++ {
			zone := z.set.Zone(i, p.Column)
			out[i] = p.Domain.Judge(zone.Min, zone.Max, zone.Nulls > 0)
		}
	case len(p.Args) == 0:
		z.digests = z.digests || p.Op == types.Judged
		v := verdictOfNoArgs(p.Op)
		for i := range out {
			out[i] = v
		}
	default:
		z.judge(p.Args[0], out, depth)
		for _, arg := range p.Args[1:] {
			if depth == len(z.scratch) {
				z.scratch = append(z.scratch, make([]types.Verdict, len(out)))
			}
			other := z.scratch[depth]
			z.judge(arg, other, depth+1)
			for i, v := range other {
				out[i] = combine(p.Op, out[i], v)
			}
		}
	}
}

func verdictOfNoArgs(op types.PredicateOp) types.Verdict {
	switch op {
	case types.And:
		return types.All
	case types.Or:
		return types.None
	}
	return types.Some
}

func combine(op types.PredicateOp, a, b types.Verdict) types.Verdict {
	if op == types.And {
		return min(a, b)
	}
	return max(a, b)
}
