package exec

import (
	"cmp"
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// This file chooses how a scan reads through indexes, for the values of one run. scan_walk.go does the reading.

// An index gives a row at a time, at some hundred times the cost of filtering a partition's row.
const (
	leastSeekRows   = 256  // worth reading through an index in any table
	seekShare       = 1024 // a larger table may give one row in so many
	maxSeekAttempts = 3    // ways to seek that are tried before the partitions are read
	maxWalks        = 64   // ranges that are each read in order, for one Top-K
)

// indexWalk is some ranges of one index, which are read one after the other.
type indexWalk struct {
	plan.KeyRanges
	index int
	order plan.IndexOrder // in which the Top-K above gets the rows
}

const rankOfUniqueKeys = 1000

// rank is higher for a walk that is likely to read fewer rows, and 0 for one that is of no help.
func (w *indexWalk) rank() int {
	if w.Unique {
		return rankOfUniqueKeys
	}
	rank := 4*w.Equal + 2*min(w.order.Keys, 1)
	if w.Ranged {
		rank++
	}
	return rank
}

// seekPlan is a way to find all rows that a scan can give. Two walks may meet the same row.
type seekPlan struct {
	walks   []indexWalk
	rank    int
	settled []int // the columns whose restrictions all rows of the walks meet
	exact   bool  // they meet all conditions
}

func (p *seekPlan) isOrdered() bool { return p.walks[0].order.Keys > 0 }

func (s *scan) seekBudget() int64 { return max(leastSeekRows, s.table.Rows()/seekShare) }

// seek sets found, if indexes lead to few enough rows.
func (s *scan) seek() error {
	known := make(types.Domains, len(s.domains))
	for i, r := range s.domains {
		known[i] = types.ColumnDomain{Column: s.node.Position(r.Subject), Domain: r.Domain}
	}
	plans := s.planSeeks(known)
	slices.SortStableFunc(plans, func(a, b seekPlan) int { return cmp.Compare(b.rank, a.rank) })
	for i := range plans {
		if i >= maxSeekAttempts && !plans[i].isOrdered() {
			continue
		}
		if err := s.follow(&plans[i]); s.isFound() || err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) planSeeks(known types.Domains) (plans []seekPlan) {
	withKeys := s.withJoinKeys(known)
	for i, index := range s.node.Table.Indexes() {
		ranges := index.RangesWithin(withKeys, maxPoints)
		if tuples := s.joinKeyRanges(index, known); tuples.Equal > 0 && tuples.Equal >= ranges.Equal {
			ranges = tuples
		}
		if ranges.Limited() == 0 && s.top() == nil {
			continue
		}
		walks := s.walksOf(i, ranges, known)
		p := seekPlan{walks: walks, rank: walks[0].rank(), settled: index.Columns[:ranges.Limited()]}
		if ranges.Unique && len(ranges.Ranges) <= 1 {
			return append(plans[:0], p)
		}
		if p.rank > 0 {
			plans = append(plans, p)
		}
	}
	if len(s.node.Unites) > 0 && len(s.others) > 0 {
		plans = s.planUnions(plans, known)
	}
	return plans
}

// top returns the Top-K whose order an index may give, or nil.
func (s *scan) top() *boundary {
	if b := s.node.Bound; b != nil && len(b.Order.Positions) > 0 {
		return s.f.boundaries[b.Sort]
	}
	return nil
}

func (s *scan) orderOf(index plan.Index, isFixed func(int) bool) (o plan.IndexOrder) {
	if s.top() != nil {
		o = index.Follows(s.node.Table, s.node.Bound.Order, isFixed)
	}
	return o
}

// walksOf returns one walk for some ranges, or a walk for each if only then their rows come in the Top-K's order.
func (s *scan) walksOf(i int, ranges plan.KeyRanges, known types.Domains) []indexWalk {
	index := s.node.Table.Indexes()[i]
	whole := indexWalk{ranges, i, s.orderOf(index, known.Fixes)}
	if ranges.Equal == 0 || ranges.Unique || len(ranges.Ranges) > maxWalks {
		return []indexWalk{whole}
	}
	whole.order = s.betterOrder(whole, known)
	if whole.order == s.orderOf(index, known.Fixes) || len(ranges.Ranges) < 2 {
		return []indexWalk{whole}
	}
	walks := make([]indexWalk, len(ranges.Ranges))
	for k := range walks {
		walks[k] = whole
		walks[k].Ranges = ranges.Ranges[k : k+1]
	}
	return walks
}

// betterOrder returns the order within each of a walk's ranges, if that follows more keys than the walk's own.
func (s *scan) betterOrder(w indexWalk, known types.Domains) plan.IndexOrder {
	index := s.node.Table.Indexes()[w.index]
	within := s.orderOf(index, func(position int) bool {
		return known.Fixes(position) || slices.Contains(index.Columns[:w.Equal], position)
	})
	if within.Keys > w.order.Keys {
		return within
	}
	return w.order
}

// withJoinKeys adds to what is known of the columns the keys of the joins above, where those are few.
func (s *scan) withJoinKeys(known types.Domains) types.Domains {
	if len(s.keys) > 0 {
		known = slices.Clone(known)
	}
	for _, k := range s.keys {
		if !s.hasFewKeys(k) || !s.indexes(k.value) {
			continue
		}
		if r, ok := s.keyRestriction(k, maxPoints); ok {
			known = known.Narrow(s.node.Position(r.Subject), r.Domain)
		}
	}
	return known
}

func (s *scan) hasFewKeys(k keyFilter) bool {
	return int64(k.keys.values.Len()) <= min(maxPoints, s.seekBudget())
}

// indexes reports whether e is a column of some index.
func (s *scan) indexes(e *expr.Expr) bool {
	column := e.SoleColumn()
	return column != nil && slices.ContainsFunc(s.node.Table.Indexes(), func(index plan.Index) bool {
		return slices.Contains(index.Columns, s.node.Position(column))
	})
}

// joinKeyRanges returns a range for each row that a join has built, if it gives several of an index's leading columns.
// The product of those columns' keys would be far more.
func (s *scan) joinKeyRanges(index plan.Index, known types.Domains) (ranges plan.KeyRanges) {
	var join *plan.Join
	var sets []*keySet // by column of the index; nil where the filter fixes it
	rows, keyed := 0, 0
	for _, position := range index.Columns {
		at := slices.IndexFunc(s.keys, func(k keyFilter) bool {
			isColumn := k.value.Op == expr.Column && s.node.Position(k.value) == position
			return isColumn && (join == nil || k.join == join) && s.hasFewKeys(k)
		})
		if d := known.Of(position); known.Fixes(position) && !d.Null && len(s.keys) > 1 {
			sets = append(sets, nil)
			continue
		}
		if at < 0 {
			break
		}
		join = s.keys[at].join
		rows = s.keys[at].keys.values.Len()
		sets = append(sets, s.keys[at].keys)
		keyed++
	}
	if keyed < 2 {
		return ranges
	}
	ranges.Equal = len(sets)
	ranges.Unique = index.Unique && len(sets) == len(index.Columns)
	for row := range rows {
		if key := keyAt(row, sets, index, known); key != nil {
			ranges.Ranges = append(ranges.Ranges, plan.KeyRange{Equal: key})
		}
	}
	ranges.Ranges = index.DistinctKeys(s.node.Table, ranges.Ranges)
	return ranges
}

// keyAt returns the key for one row of a join, or nil if no row that passes the filter can have it.
func keyAt(row int, sets []*keySet, index plan.Index, known types.Domains) []types.Value {
	key := make([]types.Value, len(sets))
	for i, set := range sets {
		d := known.Of(index.Columns[i])
		if set == nil {
			key[i] = d.Ranges[0].Lo
			continue
		}
		key[i] = set.values.Value(row)
		if key[i].IsNull() || d != nil && !d.Contains(key[i]) {
			return nil
		}
	}
	return key
}

// planUnions adds the plans that seek each alternative of the filter's ORs: all in one index, or each in its best.
func (s *scan) planUnions(plans []seekPlan, known types.Domains) []seekPlan {
	all := &types.Predicate{Op: types.And}
	for _, r := range s.domains {
		all.Args = append(all.Args, s.within(r))
	}
	for _, cond := range s.others {
		all.Args = append(all.Args, expr.Summarize(s.f.cancel, cond, nil, s.node.Position))
	}
	alternatives, exact := all.Alternatives(int(min(maxPoints, s.seekBudget())))
	if len(alternatives) == 0 {
		return plans
	}
	indexes := s.node.Table.Indexes()
	options := make([][]indexWalk, len(alternatives)) // by alternative and index
	for a, domains := range alternatives {
		for i, index := range indexes {
			options[a] = append(options[a], indexWalk{KeyRanges: index.RangesWithin(domains, maxWalks), index: i})
		}
	}
	for i := range indexes {
		if p, ok := s.orderedUnion(i, options, known); ok {
			p.exact = exact && settlesAll(options, alternatives, func(int) int { return i })
			plans = slices.Insert(plans, 0, p)
		}
	}
	p, best := seekPlan{rank: rankOfUniqueKeys}, make([]int, len(options))
	for a, walks := range options {
		for i := range walks {
			if len(walks[i].Ranges) == 1 && len(options) <= maxWalks {
				walks[i].order = s.betterOrder(walks[i], known)
			}
			if walks[i].Limited() > 0 && (walks[best[a]].Limited() == 0 || walks[i].rank() > walks[best[a]].rank()) {
				best[a] = i
			}
		}
		if walks[best[a]].Limited() == 0 {
			return plans
		}
		p.walks = append(p.walks, walks[best[a]])
		p.rank = min(p.rank, walks[best[a]].rank())
	}
	p.exact = exact && settlesAll(options, alternatives, func(a int) int { return best[a] })
	if p.exact { // so it reads no row in vain, and goes before its equals
		return slices.Insert(plans, 0, p)
	}
	return append(plans, p)
}

// settlesAll reports whether each alternative's chosen index limits all the columns that it does.
func settlesAll(options [][]indexWalk, alternatives []types.Domains, chosen func(int) int) bool {
	for a, domains := range alternatives {
		if options[a][chosen(a)].Limited() < len(domains) {
			return false
		}
	}
	return true
}

// orderedUnion makes one walk of all alternatives' ranges in an index, if that gives the Top-K's order. This serves
// the pages that follow a key of several columns.
func (s *scan) orderedUnion(i int, options [][]indexWalk, known types.Domains) (_ seekPlan, ok bool) {
	index := s.node.Table.Indexes()[i]
	w := indexWalk{index: i, order: s.orderOf(index, known.Fixes)}
	if w.order.Keys == 0 {
		return seekPlan{}, false
	}
	for _, walks := range options {
		w.Ranges = append(w.Ranges, walks[i].Ranges...)
		w.Equal = max(w.Equal, walks[i].Equal)
		w.Ranged = w.Ranged || walks[i].Ranged
	}
	return seekPlan{walks: []indexWalk{w}, rank: w.rank()}, index.Arrange(s.node.Table, w.Ranges)
}
