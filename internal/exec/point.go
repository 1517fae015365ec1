package exec

import (
	"math"
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// PointReader runs a plan.PointAccess. Setting up operators would cost several times what reading its few rows does.
// Whenever a run turns out to be less simple, it gives way to the operators, which also report any error.
//
// It keeps its memory from one read to the next, whatever they read. The zero value is ready for use.
type PointReader struct {
	Joined []plan.IndexReader // the tables of the next read's joins
	Counts PointCounts        // of the last read

	access *plan.PointAccess
	env    *expr.Env
	keys   plan.KeyRange
	bounds types.Range // backs keys.Range

	cursor  plan.Cursor
	ids     []int64
	touched []int
	passed  []int32 // the positions in found of the rows that count
	joiners []pointJoiner

	found, kept, computed, totals reusedBatch
	shown                         vector.Batch
	totalColumns                  []*expr.Expr

	// The row for which expressions are computed:
	rows    *vector.Batch
	columns []*expr.Expr
	row     int
	value   expr.Row
}

// PointCounts is what a point access did.
type PointCounts struct {
	Found, Matched, Taken int64 // rows: that were read, that passed the filter, and that were within the LIMIT
	Partitions            int64 // that they were read from
	Joins                 [plan.MaxPointJoins]PointJoinCounts
}

// RowsOut returns how many rows the operator of a number would have given.
func (c *PointCounts) RowsOut(access *plan.PointAccess, number int) int64 {
	for i, join := range access.Joins {
		switch {
		case number == join.Scan.Number():
			return int64(c.Joins[i].Found)
		case join.Filters(number):
			return int64(c.Joins[i].Matched)
		case number == join.Join.Number():
			return int64(c.Joins[i].Given)
		}
	}
	switch {
	case number == access.Scan.Number():
		return c.Found
	case access.Filters(number):
		return c.Matched
	case access.Aggregate != nil && number >= access.Aggregate.Number():
		return 1
	}
	return c.Taken
}

// reusedBatch is a batch whose vectors serve any columns in turn.
type reusedBatch struct{ vector.Batch }

func (b *reusedBatch) reset(columns []*expr.Expr) *vector.Batch {
	b.Cols = b.Cols[:cap(b.Cols)]
	if len(b.Cols) < len(columns) {
		b.Batch = *emptyBatch(len(columns))
	}
	b.Cols, b.Len = b.Cols[:len(columns)], 0
	for i, column := range columns {
		b.Cols[i].Reset(vector.FormOf(column.Type), 0)
	}
	return &b.Batch
}

// Read returns the rows of an access, which are valid until the next call; or nil if it gives way.
func (p *PointReader) Read(access *plan.PointAccess, table plan.IndexReader, env *expr.Env) *vector.Batch {
	p.access, p.env = access, env
	if p.value == nil {
		p.value = func(id expr.ID) types.Value { return p.rows.Cols[expr.Position(p.columns, id)].Value(p.row) }
	}
	count, countOK := p.count(access.Count, math.MaxInt32)
	offset, offsetOK := p.count(access.Offset, 0)
	possible, keysOK := p.computeKeys()
	if !countOK || !offsetOK || !keysOK {
		return nil
	}
	p.rows, p.columns = p.found.reset(access.Columns), access.Columns
	p.passed, p.touched = p.passed[:0], p.touched[:0]
	p.Counts = PointCounts{}
	p.startJoins()
	if possible && count > 0 {
		skipped, ok := p.find(table, count, offset)
		if !ok {
			return nil
		}
		offset -= skipped
	}
	p.Counts.Found, p.Counts.Partitions = int64(p.rows.Len), int64(len(distinctNumbers(p.touched)))
	for i := range access.Joins {
		p.Counts.Joins[i].Partitions = int32(len(distinctNumbers(p.joiners[i].touched)))
	}
	p.take(count, offset)
	p.Counts.Taken = int64(p.rows.Len)
	if access.Aggregate != nil && !p.aggregate() {
		return nil
	}
	return p.results()
}

// distinctNumbers reorders its argument.
func distinctNumbers(numbers []int) []int {
	if len(numbers) > 1 {
		slices.Sort(numbers)
	}
	return slices.Compact(numbers)
}

// Release lets go of the strings of the last read, each of which may keep a whole column in memory.
func (p *PointReader) Release() {
	clear(p.Joined)
	p.cursor, p.Joined = nil, p.Joined[:0]
	for i := range p.joiners {
		p.joiners[i].cursor = nil
		clear(p.joiners[i].key)
	}
	for _, b := range [...]*reusedBatch{&p.found, &p.kept, &p.computed, &p.totals} {
		for _, v := range b.Cols {
			clear(v.Strs)
		}
		b.Cols = b.Cols[:0]
	}
}

// count computes a part of a LIMIT.
func (p *PointReader) count(e *expr.Expr, ifMissing int) (_ int, ok bool) {
	if e == nil {
		return ifMissing, true
	}
	v, err := e.Eval(p.env, nil)
	if err != nil || v.IsNull() || v.IsWide() || v.Int() < 0 {
		return 0, false
	}
	return int(min(v.Int(), math.MaxInt32)), true
}

// computeKeys sets keys. A NULL among them makes it impossible for a row to pass.
func (p *PointReader) computeKeys() (possible, ok bool) {
	a := p.access
	possible, ok = true, true
	compute := func(e *expr.Expr) types.Value {
		if e == nil {
			return types.Value{}
		}
		v, err := e.Eval(p.env, nil)
		possible = possible && !v.IsNull()
		ok = ok && err == nil
		return v
	}
	p.keys = plan.KeyRange{Equal: p.keys.Equal[:0], Descending: a.Descending}
	for _, e := range a.Key {
		p.keys.Equal = append(p.keys.Equal, compute(e))
	}
	if a.Lo != nil || a.Hi != nil {
		p.bounds = types.Range{Lo: compute(a.Lo), Hi: compute(a.Hi), LoOpen: a.LoOpen, HiOpen: a.HiOpen}
		p.keys.Range = &p.bounds
	}
	return possible, ok
}

// find reads the rows that a LIMIT can take, and returns how many before its OFFSET it did not need to.
func (p *PointReader) find(table plan.IndexReader, count, offset int) (skipped int, ok bool) {
	a := p.access
	wanted, left := math.MaxInt32, plan.MaxPointRows
	if len(a.Order.Keys) == 0 && count <= plan.MaxPointPage-offset {
		wanted = count + offset
		left += wanted
	}
	cursor, err := table.Seek(a.Index, p.keys, p.cursor)
	p.cursor = cursor
	for step := min(wanted, left+1); err == nil; step = min(2*step, left+1) {
		p.ids, err = cursor.NextIDs(p.ids[:0], step)
		left -= len(p.ids)
		if left < 0 || err != nil {
			return 0, false
		}
		if len(a.Residual) == 0 && len(a.Order.Keys) == 0 && len(a.Joins) == 0 {
			skipped = min(offset, len(p.ids))
		}
		p.row = p.rows.Len
		p.touched, err = table.Fetch(p.rows, p.ids[skipped:], a.Positions, p.touched)
		if err == nil {
			err = p.filter(wanted)
		}
		if len(p.ids) < step || skipped+len(p.passed) == wanted {
			break
		}
	}
	return skipped, err == nil
}

// filter tests and joins the rows from p.row on, until enough have passed.
func (p *PointReader) filter(wanted int) error {
	for ; p.row < p.rows.Len && len(p.passed) < wanted; p.row++ {
		holds, err := expr.AllHold(p.access.Residual, p.env, p.value)
		if holds {
			p.Counts.Matched++
		}
		if err == nil && len(p.access.Joins) > 0 {
			holds, err = p.join(holds)
		}
		if err != nil {
			return err
		}
		if holds {
			p.passed = append(p.passed, int32(p.row))
		}
	}
	return nil
}

// take leaves in rows those that passed and are within the LIMIT, in order.
func (p *PointReader) take(count, offset int) {
	if len(p.access.Order.Keys) > 0 {
		slices.SortStableFunc(p.passed, p.compare)
	}
	taken := p.passed[min(offset, len(p.passed)):]
	taken = taken[:min(count, len(taken))]
	if !slices.Equal(taken, vector.All(p.rows.Len)) {
		p.rows = p.kept.reset(p.columns)
		if len(taken) > 0 {
			p.rows.Gather(&p.found.Batch, taken)
		}
	}
}

func (p *PointReader) compare(a, b int32) int {
	order := &p.access.Order
	for i, key := range order.Keys {
		v := p.rows.Cols[expr.Position(p.columns, key.ID)]
		c := types.Compare(key.Type, v.Value(int(a)), v.Value(int(b)))
		if order.Descending[i] {
			c = -c
		}
		if c != 0 {
			return c
		}
	}
	return 0
}

// vectors sets dst to the values of some expressions for all rows, and reports whether none failed.
func (p *PointReader) vectors(dst *vector.Batch, list []*expr.Expr) bool {
	dst.Cols, dst.Len = dst.Cols[:0], p.rows.Len
	var computed *vector.Batch
	for i, e := range list {
		if e.Op == expr.Column {
			dst.Cols = append(dst.Cols, p.rows.Cols[expr.Position(p.columns, e.ID)])
			continue
		}
		if computed == nil {
			computed = p.computed.reset(list)
		}
		for p.row = range p.rows.Len {
			v, err := e.Eval(p.env, p.value)
			if err != nil {
				return false
			}
			computed.Cols[i].Append(v)
		}
		dst.Cols = append(dst.Cols, computed.Cols[i])
	}
	return true
}

// aggregate replaces the rows by one of totals.
func (p *PointReader) aggregate() (ok bool) {
	p.totalColumns = p.totalColumns[:0]
	for i := range p.access.Calls {
		p.totalColumns = append(p.totalColumns, p.access.Calls[i].Col)
	}
	totals := p.totals.reset(p.totalColumns)
	for i := range p.access.Calls {
		call := &p.access.Calls[i]
		if !p.vectors(&p.shown, call.Args) {
			return false
		}
		v, err := totalOf(call, &p.shown)
		if err != nil {
			return false
		}
		totals.Cols[i].Append(v)
	}
	totals.Len = 1
	p.rows, p.columns = totals, p.totalColumns
	return true
}

// totalOf aggregates a few rows of arguments. The commonest functions do without the memory of an accumulator.
func totalOf(call *plan.Call, args *vector.Batch) (types.Value, error) {
	if !call.Distinct && !slices.ContainsFunc(args.Cols, (*vector.Vector).HasNulls) {
		if call.Func == plan.Count {
			return types.IntValue(int64(args.Len)), nil
		}
		if call.Func == plan.Sum && args.Len > 0 && call.Args[0].Type.IsInteger() {
			if sum, ok := sumOfSmall(args.Cols[0]); ok {
				return types.IntValue(sum), nil
			}
		}
	}
	total := newAccumulator(*call, concatLimit{})
	total.grow(1)
	if args.Len > 0 {
		total.add(zeros[:args.Len], args.Cols)
	}
	v, err := total.result()
	if err != nil {
		return types.Value{}, err
	}
	return v.Value(0), nil
}

func (p *PointReader) results() *vector.Batch {
	if !p.vectors(&p.shown, p.access.Results) {
		return nil
	}
	return &p.shown
}
