package exec

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// An index gives a row at a time, at some hundred times the cost of filtering a partition's row.
const (
	firstSeekRows = 64   // read before the rest is counted
	leastSeekRows = 256  // worth reading through an index in any table
	seekShare     = 1024 // a larger table may give one row in so many
	maxSeekTop    = 1024 // the largest Top-K that follows an index's order
)

// seekPlan is a way to find the rows through an index.
type seekPlan struct {
	index   int
	ranges  []plan.KeyRange
	equal   int  // leading columns
	ranged  bool // the next is restricted too
	unique  bool // each range has at most one row
	ordered bool // it gives the rows in the order of the Top-K's first key
}

func (p seekPlan) rank() int {
	rank := 4 * p.equal
	for i, good := range []bool{p.ranged, p.ordered} {
		if good {
			rank += 1 + i
		}
	}
	if p.unique {
		return 1000
	}
	return rank
}

// seek sets found, if an index leads to few enough rows.
func (s *scan) seek() error {
	known := s.domains
	for _, k := range s.keys {
		if n := k.keys.values.Len(); n <= maxPoints && int64(n) <= s.seekBudget() && s.indexes(k.value) {
			if r, ok := s.keyRestriction(k, maxPoints); ok {
				known = expr.Merge(append(slices.Clip(known), r))
			}
		}
	}
	var best seekPlan
	for i := range s.node.Table.Indexes() {
		if p := s.planSeek(i, known); p.rank() > best.rank() {
			best = p
		}
	}
	if best.rank() == 0 {
		return nil
	}
	return s.follow(best)
}

func (s *scan) seekBudget() int64 { return max(leastSeekRows, s.table.Rows()/seekShare) }

// indexes reports whether e is a column of some index.
func (s *scan) indexes(e *expr.Expr) bool {
	column := e.SoleColumn()
	return column != nil && slices.ContainsFunc(s.node.Table.Indexes(), func(index plan.Index) bool {
		return slices.Contains(index.Columns, s.node.Position(column))
	})
}

// pointsOf returns a domain's values, unless there are more than most.
func pointsOf(d *types.Domain, most int) (points []types.Value, ok bool) {
	if d.Null {
		points = append(points, types.Value{})
	}
	for _, r := range d.Ranges {
		if !r.IsPoint() {
			return nil, false
		}
		points = append(points, r.Lo)
	}
	return points, len(points) <= most
}

func (s *scan) planSeek(i int, known []expr.Restriction) seekPlan {
	index := s.node.Table.Indexes()[i]
	p, nullable := seekPlan{index: i, ranges: []plan.KeyRange{{}}}, false
	for _, position := range index.Columns {
		p.ordered = len(p.ranges) == 1 && s.ordersBy(position)
		at := slices.IndexFunc(known, func(r expr.Restriction) bool { return s.node.Position(r.Subject) == position })
		if at < 0 {
			return p
		}
		d := known[at].Domain
		points, ok := pointsOf(d, maxPoints/max(len(p.ranges), 1))
		if !ok && (len(d.Ranges)+1)*len(p.ranges) > maxPoints {
			return p
		}
		var ranges []plan.KeyRange
		for _, prefix := range p.ranges {
			if !ok && d.Null {
				points = []types.Value{{}}
			}
			for _, point := range points {
				ranges = append(ranges, plan.KeyRange{Equal: append(slices.Clip(prefix.Equal), point)})
			}
			for k := 0; !ok && k < len(d.Ranges); k++ {
				ranges = append(ranges, plan.KeyRange{Equal: prefix.Equal, Range: &d.Ranges[k]})
			}
		}
		p.ranges, p.ranged = ranges, !ok
		if !ok {
			return p
		}
		p.equal++
		p.ordered = false
		nullable = nullable || d.Null
	}
	p.unique = index.Unique && p.equal > 0 && !nullable
	return p
}

// ordersBy reports whether a small Top-K right above wants the rows in the order of a column.
func (s *scan) ordersBy(position int) bool {
	b := s.node.Bound
	if b == nil || !b.Direct || b.Grouped {
		return false
	}
	sortsByColumn := b.Key.Op == expr.Column && s.node.Position(b.Column) == position
	topK := s.f.boundaries[b.Sort]
	return sortsByColumn && topK != nil && topK.rows <= maxSeekTop
}

// seeker follows a seekPlan.
type seeker struct {
	*scan
	seekPlan
	positions   []int
	filter      expr.Selector
	chunk       *vector.Batch
	rows        *vector.Batch
	read        int64
	counted     bool // the rows of all ranges are known to be few enough
	touched     []int
	keyPosition int
}

func (s *scan) follow(p seekPlan) error {
	columns := expr.AppendColumns(slices.Clip(s.need), s.conds...)
	k := seeker{scan: s, seekPlan: p, positions: make([]int, 0, len(columns)+1), counted: p.unique || p.ordered}
	if p.ordered {
		columns = expr.AppendColumns(columns, s.node.Bound.Column)
		k.keyPosition = expr.Position(columns, s.node.Bound.Column.ID)
		if s.node.Bound.Descending {
			slices.Reverse(p.ranges)
		}
	}
	for _, column := range columns {
		k.positions = append(k.positions, s.node.Position(column))
	}
	kinds := expr.Types(columns)
	k.filter = allOf(s.filterCompiler(columns), s.conds)
	k.chunk, k.rows = vector.NewBatch(kinds), vector.NewBatch(kinds)
	for _, keys := range p.ranges {
		keys.Descending = p.ordered && s.node.Bound.Descending
		if ok, err := k.readRange(keys); !ok || err != nil {
			return err
		}
		if k.satisfied() {
			break
		}
	}
	s.found = &vector.Batch{Cols: k.rows.Cols[:len(s.need)], Len: k.rows.Len}
	slices.Sort(k.touched)
	c := s.f.counter(s.node)
	c.scanned.Add(int64(len(slices.Compact(k.touched))))
	c.index.Store(&s.node.Table.Indexes()[p.index])
	s.countRows(int(k.read), s.found.Len, s.found.Len)
	return nil
}

// readRange reports false if the index turns out to give too many rows.
func (k *seeker) readRange(keys plan.KeyRange) (bool, error) {
	cursor, err := k.table.Seek(k.index, keys, k.positions)
	if err != nil {
		return false, err
	}
	defer func() { k.touched = cursor.Touched(k.touched) }()
	limit := firstSeekRows
	if k.ordered {
		limit = int(k.f.boundaries[k.node.Bound.Sort].rows) + 1
	}
	for {
		k.chunk.Clear()
		n, err := cursor.Next(k.chunk, limit)
		if n == 0 || err != nil {
			return true, err
		}
		sel, err := k.filter.Select(k.chunk, vector.All(n))
		if err != nil {
			return false, err
		}
		if len(sel) > 0 {
			k.rows.AppendBatch(k.chunk, sel)
		}
		k.read += int64(n)
		if !k.counted && k.read >= firstSeekRows {
			if k.counted, err = k.fewEnough(); !k.counted || err != nil {
				return false, err
			}
		}
		if n < limit || k.satisfied() {
			return true, nil
		}
		if k.ordered && k.read > k.seekBudget()+maxSeekTop {
			return false, nil
		}
		limit = min(2*limit, vector.BatchRows)
	}
}

// fewEnough counts the rows of all ranges in the index alone, as far as the budget.
func (k *seeker) fewEnough() (bool, error) {
	left := k.seekBudget()
	for _, keys := range k.ranges {
		cursor, err := k.table.Seek(k.index, keys, nil)
		if err != nil {
			return false, err
		}
		n, err := cursor.Next(&vector.Batch{}, int(left)+1)
		left -= int64(n)
		if left < 0 || err != nil {
			return false, err
		}
	}
	return true, nil
}

// satisfied reports whether the rows hold all that the Top-K can want.
func (k *seeker) satisfied() bool {
	if !k.ordered {
		return false
	}
	b := k.node.Bound
	wanted, keys := int(k.f.boundaries[b.Sort].rows), k.rows.Cols[k.keyPosition]
	return k.rows.Len >= wanted &&
		(len(b.Sort.Keys) == 1 || types.Compare(b.Column.Type, keys.Value(wanted-1), keys.Value(k.rows.Len-1)) != 0)
}
