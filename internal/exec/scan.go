package exec

import (
	"slices"
	"sync/atomic"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// chain is a scan with the filters above it, which run as part of it.
type scanChain struct {
	node   *plan.Scan
	filter *plan.Filter     // may be nil
	joined *plan.JoinFilter // may be nil
}

func scanChainOf(n plan.Node) (c scanChain, ok bool) {
	if joined, ok := n.(*plan.JoinFilter); ok {
		c.joined = joined
		n = c.joined.Input
	}
	if filter, ok := n.(*plan.Filter); ok {
		c.filter = filter
		n = c.filter.Input
	}
	c.node, ok = n.(*plan.Scan)
	return c, ok
}

// scan is a scanChain in one run.
type scan struct {
	scanChain
	f     *frame
	need  []*expr.Expr
	table plan.Reader
	paths []plan.PathColumn // folded

	conds   []*expr.Expr
	domains []expr.Restriction // the conditions that restrict a bare column, one for each column
	others  []*expr.Expr
	keys    []keyFilter

	found source // the rows, if an index or a lookup gave them

	set     *scanSet
	setErr  error
	parts   []part // to read, in order
	fates   []plan.Fate
	topScan *topScan
	learner *learner // may be nil
}

// part is a partition that may have rows to give.
type part struct {
	index int
	whole bool // all its rows pass the conditions
	// rejected counts the rows that the conditions have rejected, if the scan learns from that.
	rejected *atomic.Int64

	// If several workers may share the partition:
	from, to int
	touched  *atomic.Bool
}

func (f *frame) openScan(c scanChain, need []*expr.Expr) (_ *scan, err error) {
	s := &scan{scanChain: c, f: f, need: need}
	possible := true
	if c.filter != nil {
		s.conds, possible = f.conditions(c.filter.Conds)
	}
	defer f.counter(c.node).since(now())
	if s.table, err = s.openTable(possible); err != nil {
		return nil, err
	}
	s.openPaths()
	if !possible && c.node.Prunes {
		f.counter(c.node).partitions.Add(int64(s.table.PartitionCount()))
		return s, nil
	}
	if !possible {
		s.conds = []*expr.Expr{expr.False}
	}
	if len(c.node.Lookups) > 0 {
		l := f.lookups.get(c.node)
		if err := s.lookUp(l); s.isFound() || err != nil {
			return s, err
		}
		defer func() { l.scanned.Add(s.rows()) }()
	}
	if c.joined != nil {
		s.keys = f.keyFilters(c.joined)
	}
	s.divideConditions()
	if err := f.interrupted(); err != nil {
		return nil, err
	}
	if c.node.Seeks {
		if err := s.seek(); s.isFound() || err != nil {
			f.counter(c.node).partitions.Add(int64(s.table.PartitionCount()))
			return s, err
		}
	}
	if s.partitions() == nil {
		return nil, s.setErr
	}
	f.counter(c.node).partitions.Add(int64(s.set.Len()))
	s.prune()
	s.learn()
	if c.node.Bound != nil {
		return s, s.bestFirst()
	}
	if c.node.Limited {
		s.wholeFirst()
	}
	return s, nil
}

// partitions returns the table's partitions, or nil and sets setErr. An index seek does without them.
func (s *scan) partitions() *scanSet {
	if s.set != nil || s.setErr != nil {
		return s.set
	}
	stored, err := s.table.Partitions()
	s.setErr = err
	if err == nil {
		s.set = s.newSet(stored)
	}
	return s.set
}

// filterCompiler compiles the conditions, if there are any.
func (s *scan) filterCompiler(columns []*expr.Expr) expr.Compiler {
	if s.filter == nil {
		return s.f.compiler(s.f.counter(s.node), columns)
	}
	return s.f.compiler(s.f.counter(s.filter), columns)
}

// bounds implements expr.Bounds.
func (s *scan) bounds(column *expr.Expr) (lo, hi types.Value) {
	if s.partitions() == nil {
		return lo, hi
	}
	var all encoding.Zone
	for i, position := 0, s.node.Position(column); i < s.set.Len(); i++ {
		zone := s.set.Zone(i, position)
		if zone.Unknown {
			return lo, hi
		}
		all.Widen(column.Type, zone.Min)
		all.Widen(column.Type, zone.Max)
	}
	return all.Min, all.Max
}

// maxTabulated is the most values of a column that a condition is tried on, to find those that pass.
const maxTabulated = 4 * vector.BatchRows

func (s *scan) divideConditions() {
	for _, cond := range s.conds {
		if found, ok := s.searchResult(cond); ok {
			s.domains = append(s.domains, found)
			s.others = append(s.others, cond)
			continue
		}
		r, ok := expr.Restrict(s.f.cancel, cond, s.bounds)
		ok = ok && r.Subject.Op == expr.Column
		if !ok && s.node.Prunes && s.table.PartitionCount() > 1 {
			r, ok = expr.Tabulate(cond, &s.f.env, s.bounds, min(s.table.Rows()/4, maxTabulated))
		}
		if ok {
			s.domains = append(s.domains, r)
		} else {
			s.others = append(s.others, cond)
		}
	}
	s.domains = expr.Merge(s.domains)
}

// searchResult returns the rows to which a full-text search confines a condition.
func (s *scan) searchResult(cond *expr.Expr) (expr.Restriction, bool) {
	if !s.node.Prunes {
		return expr.Restriction{}, false
	}
	return expr.RestrictToFound(cond, &s.f.env)
}

func (s *scan) within(r expr.Restriction) *types.Predicate {
	return &types.Predicate{Op: types.Within, Column: s.node.Position(r.Subject), Domain: r.Domain}
}

// fewKeys is the most keys that are listed to prune by. More are tested against the zone maps alone, which is cheaper.
const fewKeys = 512

// keyRestriction returns what a join's keys say of a column: the keys themselves if they are few, else their range.
func (s *scan) keyRestriction(k keyFilter, most int) (expr.Restriction, bool) {
	r := expr.Restriction{Subject: k.value}
	if k.keys.values.Form != vector.Ints || k.keys.values.Len() <= most {
		r.Domain = k.keys.domain()
	}
	if r.Domain == nil {
		b := k.keys.bits()
		r.Domain = types.NewDomain(k.value.Type, false, types.Range{Lo: types.IntValue(b.lo), Hi: types.IntValue(b.hi)})
	}
	r = expr.Narrow(r, s.bounds)
	return r, r.Subject.Op == expr.Column
}

// prune lists the partitions that may have rows to give.
func (s *scan) prune() {
	var own, joined []*types.Predicate
	if s.node.Prunes {
		for _, r := range s.domains {
			own = append(own, s.within(r))
		}
		for _, cond := range s.others {
			own = append(own, expr.Summarize(s.f.cancel, cond, s.bounds, s.node.Position))
		}
		for _, k := range s.keys {
			if r, ok := s.keyRestriction(k, fewKeys); ok {
				joined = append(joined, s.within(r))
			}
		}
	} else if len(s.conds) > 0 {
		own = append(own, &types.Predicate{Op: types.Unknown})
	}
	verdicts := s.set.Prune(&types.Predicate{Op: types.And, Args: own}, nil)
	both := verdicts
	if len(joined) > 0 && s.set.Len() > 8 && !s.listsKeys() {
		both = s.set.Prune(&types.Predicate{Op: types.And, Args: joined}, nil)
	} else if len(joined) > 0 {
		both = s.set.Prune(&types.Predicate{Op: types.And, Args: append(own, joined...)}, nil)
	}
	fates := make([]plan.Fate, len(both)) // the profile outlives the scan, and must not keep it
	s.fates = fates
	for i, verdict := range both {
		switch {
		case verdicts[i] == types.None || s.live(i) == 0:
			s.fates[i] = plan.ByFilter
		case verdict == types.None || len(joined) > 0 && !s.meetsKeys(i):
			s.fates[i] = plan.ByJoin
		default:
			s.fates[i] = plan.NotNeeded
			s.parts = append(s.parts, part{index: i, whole: verdicts[i] == types.All})
		}
	}
	s.f.counter(s.node).fates.Store(&fates)
}

// listsKeys reports whether a join's key may be a column of so few values in a partition that it has bitmaps.
// Only then does pruning by the keys together with the conditions tell more than pruning by each.
func (s *scan) listsKeys() bool {
	const mostListed = 64
	return slices.ContainsFunc(s.keys, func(k keyFilter) bool {
		column := k.value.SoleColumn()
		return column != nil && s.set.Distinct(s.node.Position(column)) <= mostListed*int64(s.set.Len())
	})
}

func (s *scan) meetsKeys(partition int) bool {
	return !slices.ContainsFunc(s.keys, func(k keyFilter) bool {
		if k.value.Op != expr.Column || k.keys.values.Form != vector.Ints || k.keys.values.Len() <= fewKeys {
			return false
		}
		zone := s.set.Zone(partition, s.node.Position(k.value))
		isNarrow := !zone.Unknown && !zone.Min.IsWide() && !zone.Max.IsWide()
		return isNarrow && !k.keys.meets(zone.Min.Int(), zone.Max.Int())
	})
}

// live returns the number of a partition's rows that are not deleted.
func (s *scan) live(partition int) int {
	if deleted := s.set.Deleted(partition); deleted != nil {
		return s.set.Rows(partition) - int(deleted.GetCardinality())
	}
	return s.set.Rows(partition)
}

func (s *scan) wholeFirst() {
	slices.SortStableFunc(s.parts, func(a, b part) int {
		if a.whole == b.whole {
			return 0
		}
		if a.whole {
			return -1
		}
		return 1
	})
}

// sliceRows is the rows of a partition that make a morsel, at the end of a scan.
const sliceRows = 2 * windowRows

// sliceLast divides the last partitions into several morsels, so that the workers end together.
func (s *scan) sliceLast() {
	if s.f.threads == 1 || len(s.parts) < 2 || s.topScan != nil || s.node.Limited || s.learner.isBuilding() {
		return
	}
	if s.set.IsExternal() { // each slice would read the whole of its columns
		return
	}
	kept := max(len(s.parts)-s.f.threads-1, 0)
	last := slices.Clone(s.parts[kept:])
	s.parts = s.parts[:kept]
	for _, p := range last {
		p.touched = new(atomic.Bool)
		s.fates[p.index] = plan.FromMetadata // until a column is read
		for rows := s.set.Rows(p.index); p.to < rows; s.parts = append(s.parts, p) {
			p.from, p.to = p.to, min(p.to+sliceRows, rows)
		}
	}
}

func (s *scan) end(p part) int {
	if p.touched == nil {
		return s.set.Rows(p.index)
	}
	return p.to
}

func (s *scan) isFound() bool { return s.found.reader != nil }

func (s *scan) source() source {
	if s.isFound() {
		return s.found
	}
	return source{morsels: len(s.parts), rows: s.rows(), reader: s.newReader}
}

// rows returns how many rows the partitions to read have.
func (s *scan) rows() (rows int64) {
	for _, p := range s.parts {
		rows += int64(s.end(p) - p.from)
	}
	return rows
}

// countRows adds the rows that were read, those that passed the conditions, and those that also passed the join
// filters.
func (s *scan) countRows(read, filtered, joined int) {
	c := s.f.counter(s.node)
	c.rowsScanned.Add(int64(read))
	c.rowsOut.Add(int64(read))
	if s.filter != nil {
		s.f.counter(s.filter).rowsOut.Add(int64(filtered))
	}
	if s.joined != nil {
		s.f.counter(s.joined).rowsOut.Add(int64(joined))
	}
}
