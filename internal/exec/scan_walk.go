package exec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// seeker follows a seekPlan. It takes row ids from the indexes, tests the conditions that their ranges have not
// settled on the columns that those read, and fetches the other columns only for the rows that it gives.
type seeker struct {
	*scan
	*seekPlan
	topK *boundary // nil unless a walk is in its order

	filter    expr.Every
	columns   []*expr.Expr // that the filter reads, and the sort keys if rows may tie
	positions []int
	probed    *vector.Batch

	left      int64   // how many more entries are worth reading
	ids       []int64 // of the rows that have passed
	cursor    plan.Cursor
	chunk     []int64
	undecided []int64 // of the rows that are yet to be tested
	skipped   int64   // rows of the OFFSET that have been left out
	unread    int64   // those of them that were not even tested
	read      int
	touched   []int
}

// accessPath is what the profile says of a scan that has read through indexes.
type accessPath struct {
	point   *plan.PointAccess
	table   plan.Table
	indexes []int
	ordered bool
	skipped int64
}

func (p *accessPath) String() string {
	if p.point != nil {
		return p.point.String()
	}
	names := make([]string, len(p.indexes))
	for i, index := range p.indexes {
		names[i] = p.table.Indexes()[index].Name
	}
	text := "through the index " + names[0]
	if len(names) > 1 {
		text = "through a union of the indexes " + strings.Join(names, ", ")
	}
	if p.ordered {
		text += ", in order"
	}
	if p.skipped > 0 {
		text += fmt.Sprintf(", skipping %d entries", p.skipped)
	}
	return text
}

// follow sets found, unless the plan turns out to lead to too many rows.
func (s *scan) follow(p *seekPlan) (err error) {
	k := seeker{scan: s, seekPlan: p, left: s.seekBudget()}
	if !k.prepare() {
		return nil
	}
	for i := range p.walks {
		w := &p.walks[i]
		if w.order.Keys > 0 {
			err = k.walkInOrder(w)
		} else {
			err = k.walk(w)
		}
		if k.left < 0 || err != nil {
			return err
		}
	}
	if err := k.decide(); err != nil {
		return err
	}
	k.report()
	return s.fetch(k.ids, k.touched)
}

func (s *scan) positionsOf(columns []*expr.Expr) []int {
	positions := make([]int, len(columns))
	for i, column := range columns {
		positions[i] = s.node.Position(column)
	}
	return positions
}

// prepare compiles the filter, and reports whether the rows that a Top-K wants are few enough to try.
func (k *seeker) prepare() bool {
	domains, others := k.residual()
	for _, r := range domains {
		k.columns = append(k.columns, r.Subject)
	}
	k.columns = expr.AppendColumns(k.columns, others...)
	isFiltered := len(domains)+len(others) > 0
	for _, w := range k.walks {
		if w.order.Keys == 0 {
			continue
		}
		k.topK = k.top()
		if !k.isWhole(w.order) {
			k.columns = expr.AppendColumns(k.columns, k.node.Bound.Columns[:w.order.Keys]...)
		}
	}
	if k.topK != nil {
		fetched := k.topK.rows
		if k.isPage() && !isFiltered {
			fetched -= k.topK.offset
		}
		// The Top-K's own work grows with the rows that it keeps, and so does what an index may take.
		const slack, perWanted, mostShare = 1024, 4, 64
		k.left += slack + perWanted*min(fetched, k.table.Rows()/mostShare)
		if fetched > k.left && k.walks[0].Limited() == 0 {
			return false
		}
	}
	compiler := k.filterCompiler(k.columns)
	for _, r := range domains {
		k.filter = append(k.filter, compiler.Within(r))
	}
	for _, cond := range others {
		k.filter = append(k.filter, compiler.Selector(cond))
	}
	return true
}

// residual returns the conditions that a row of the walks may fail.
func (k *seeker) residual() (domains []expr.Restriction, others []*expr.Expr) {
	if k.exact {
		return nil, nil
	}
	for _, r := range k.domains {
		if !slices.Contains(k.settled, k.node.Position(r.Subject)) {
			domains = append(domains, r)
		}
	}
	return domains, k.others
}

func (k *seeker) isWhole(o plan.IndexOrder) bool { return o.Gives(len(k.node.Bound.Sort.Keys)) }

// isPage reports whether the rows will be just those that the Top-K is to give, in its order.
func (k *seeker) isPage() bool {
	return k.topK != nil && len(k.walks) == 1 && k.node.Bound.Adjacent && k.isWhole(k.walks[0].order)
}

// walk collects all entries of a walk, before any row is read.
func (k *seeker) walk(w *indexWalk) (err error) {
	for _, keys := range w.Ranges {
		k.cursor, err = k.table.Seek(w.index, keys, k.cursor)
		if err != nil {
			return err
		}
		before := len(k.undecided)
		k.undecided, err = k.cursor.NextIDs(k.undecided, int(k.left)+2)
		if !w.Unique {
			k.left -= int64(len(k.undecided) - before)
		}
		if k.left < 0 || err != nil {
			return err
		}
	}
	return nil
}

// decide tests the rows that walk has collected, and leaves in ids each row that is to be given, once.
func (k *seeker) decide() error {
	isUnion := len(k.walks) > 1
	if isUnion {
		slices.Sort(k.undecided)
		k.undecided = slices.Compact(k.undecided)
	}
	if len(k.filter) == 0 && len(k.ids) == 0 {
		k.ids, k.undecided = k.undecided, nil
		k.read += len(k.ids)
	}
	for ids := range slices.Chunk(k.undecided, fetchRows) {
		passed, err := k.test(ids)
		if err != nil {
			return err
		}
		for _, i := range passed {
			k.ids = append(k.ids, ids[i])
		}
	}
	if isUnion {
		slices.Sort(k.ids)
		k.ids = slices.Compact(k.ids)
	}
	return nil
}

// test returns the positions of those of some rows that pass, and leaves their columns in probed.
func (k *seeker) test(ids []int64) (_ []int32, err error) {
	k.read += len(ids)
	if len(ids) == 0 || len(k.filter)+len(k.columns) == 0 {
		return vector.All(len(ids)), nil
	}
	if k.probed == nil {
		k.probed, k.positions = reserved(k.columns, len(ids)), k.positionsOf(k.columns)
	}
	k.probed.Clear()
	if k.touched, err = k.table.Fetch(k.probed, ids, k.positions, k.touched); err != nil {
		return nil, err
	}
	return k.filter.Select(k.probed, vector.All(len(ids)))
}

// orderedWalk is the progress of a walk towards the rows that a Top-K wants.
type orderedWalk struct {
	*seeker
	keys  []*expr.Expr  // the sort keys in which rows may tie; nil if the index gives the whole order
	found int64         // rows that have passed
	last  []types.Value // those keys of the last row that is wanted
	done  bool
}

// walkInOrder collects the rows of a walk that the Top-K can want.
func (k *seeker) walkInOrder(w *indexWalk) (err error) {
	o := orderedWalk{seeker: k}
	if !k.isWhole(w.order) {
		o.keys = k.node.Bound.Columns[:w.order.Keys]
	}
	for i := 0; i < len(w.Ranges) && !o.done && k.left >= 0; i++ {
		keys := w.Ranges[i]
		if w.order.Descending {
			keys = w.Ranges[len(w.Ranges)-1-i]
			keys.Descending = true
		}
		k.cursor, err = k.table.Seek(w.index, keys, k.cursor)
		if err == nil {
			err = o.readRange()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *orderedWalk) readRange() (err error) {
	var offset int64
	if o.isPage() {
		offset = o.topK.offset
	}
	for least := int64(1); !o.done && o.left >= 0; least = min(2*least, fetchRows) {
		skips := o.found < offset && len(o.filter) == 0
		step := max(o.topK.rows-o.found+int64(min(len(o.keys), 1)), least)
		if skips {
			step = offset - o.found
		} else if len(o.filter)+len(o.keys) == 0 {
			step = o.topK.rows - o.found
		}
		step = min(step, fetchRows)
		o.chunk, err = o.cursor.NextIDs(slices.Grow(o.chunk[:0], int(step)), int(step))
		if err != nil {
			return err
		}
		n := int64(len(o.chunk))
		if skips {
			o.found += n
			o.skipped += n
			o.unread += n
		} else {
			o.left -= n
			err = o.take(offset)
		}
		if int64(len(o.chunk)) < step || err != nil {
			return err
		}
		if err := o.f.interrupted(); err != nil {
			return err
		}
	}
	return nil
}

// take keeps the rows of the chunk that pass, up to the last one that is wanted and those that tie with it.
func (o *orderedWalk) take(offset int64) error {
	passed, err := o.test(o.chunk)
	o.ids = slices.Grow(o.ids, len(passed))
	for _, row := range passed {
		if o.found >= o.topK.rows && !o.ties(row) {
			o.done = true
			break
		}
		if o.found < offset {
			o.skipped++
		} else {
			o.ids = append(o.ids, o.chunk[row])
		}
		o.found++
		for i := 0; o.found == o.topK.rows && i < len(o.keys); i++ {
			o.last = append(o.last, o.keyOf(row, i))
		}
	}
	o.done = o.done || o.found >= o.topK.rows && o.keys == nil
	return err
}

func (o *orderedWalk) keyOf(row int32, key int) types.Value {
	return o.probed.Cols[expr.Position(o.columns, o.keys[key].ID)].Value(int(row))
}

func (o *orderedWalk) ties(row int32) bool {
	for i, key := range o.keys {
		if types.Compare(key.Type, o.keyOf(row, i), o.last[i]) != 0 {
			return false
		}
	}
	return o.keys != nil
}

// report tells the Top-K and the profile what has been done.
func (k *seeker) report() {
	if k.isPage() {
		k.topK.served = true
	}
	path := &accessPath{table: k.node.Table, ordered: k.topK != nil, skipped: k.unread}
	for _, w := range k.walks {
		if !slices.Contains(path.indexes, w.index) {
			path.indexes = append(path.indexes, w.index)
		}
	}
	k.f.counter(k.node).path.Store(path)
	passed := len(k.ids) + int(k.skipped-k.unread)
	k.countRows(k.read, passed, passed)
}
