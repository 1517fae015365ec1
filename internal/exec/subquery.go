package exec

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// subqueryState remembers what a subquery has given.
type subqueryState struct {
	mu sync.Mutex

	ran bool // without parameters
	row []types.Value
	err error

	rows       map[string][]types.Value // by arguments
	remembered int                      // bytes

	callers []*pointCaller // that no worker is using
}

// maxRemembered is the most bytes of answers that a subquery keeps.
const maxRemembered = 16 << 20

func (s *subqueryState) forget() { s.rows, s.remembered, s.callers = nil, 0, nil }

// Step implements plan.Run.
func (r *run) Step(sub *plan.Subquery) ([]types.Value, bool) {
	s := &r.subqueries[sub.Number]
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.row, s.ran && s.err == nil
}

// Outer implements expr.Scope.
func (f *frame) Outer(id expr.ID) types.Value { return f.args[expr.Position(f.params, id)] }

// Known implements expr.Scope.
func (f *frame) Known(q expr.Query) bool { return q.(*plan.Subquery).RunOnce }

// Subquery implements expr.Scope.
func (f *frame) Subquery(q expr.Query, args []types.Value) ([]types.Value, error) {
	sub := q.(*plan.Subquery)
	s := &f.subqueries[sub.Number]
	if len(args) == 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.ran {
			s.row, s.err = f.answer(sub, nil, f.Threads)
			s.ran = true
		}
		return s.row, s.err
	}
	if sub.IsVolatile {
		return f.answer(sub, args, 1)
	}
	key := exactKey(args)
	s.mu.Lock()
	row, ok := s.rows[key]
	s.mu.Unlock()
	if ok {
		return row, nil
	}
	row, err := f.answer(sub, args, 1)
	if err == nil {
		s.remember(key, row)
	}
	return row, err
}

func (s *subqueryState) remember(key string, row []types.Value) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rows == nil || s.remembered > maxRemembered {
		s.rows, s.remembered = map[string][]types.Value{}, 0
	}
	s.rows[key] = row
	s.remembered += 64 + len(key)
	for _, v := range row {
		s.remembered += 32 + len(v.Str())
	}
}

// exactKey tells apart any two values that a function could, such as 'a' and 'A'.
func exactKey(args []types.Value) string {
	key := make([]byte, 0, 64)
	for _, v := range args {
		if v.IsNull() {
			key = append(key, 0)
			continue
		}
		key = binary.AppendVarint(append(key, 1), v.Int())
		key = append(binary.AppendUvarint(key, uint64(len(v.Str()))), v.Str()...)
	}
	return string(key)
}

// call runs a subquery for some arguments, and passes its values to use until that returns false.
func (f *frame) call(
	sub *plan.Subquery, args []types.Value, threads int, values []*expr.Expr, use func(*vector.Batch) (bool, error),
) error {
	if done, err := f.callByPoint(sub, args, use); done {
		return err
	}
	inner := f.child(threads)
	inner.params, inner.args = sub.Params, args
	defer inner.close()
	src, err := inner.openValues(f.counter(sub.Root), sub.Root, values)
	if err != nil {
		return err
	}
	return inner.each(src, use)
}

func (f *frame) answer(sub *plan.Subquery, args []types.Value, threads int) ([]types.Value, error) {
	if sub.Test != nil {
		result := types.BoolValue(false)
		err := f.call(sub, args, threads, []*expr.Expr{sub.Test}, func(b *vector.Batch) (bool, error) {
			for i, n := range b.Cols[0].Ints {
				if b.Cols[0].IsNull(i) {
					result = types.Value{}
				} else if n != 0 {
					result = types.BoolValue(true)
					return false, nil
				}
			}
			return true, nil
		})
		return []types.Value{result}, err
	}
	row, rows := make([]types.Value, len(sub.Results)), 0
	return row, f.call(sub, args, threads, sub.Results, func(b *vector.Batch) (bool, error) {
		rows += b.Len
		if rows > 1 {
			return false, sqlerr.ErrSubqueryTooManyRows.New("Subquery returns more than 1 row")
		}
		for i, v := range b.Cols {
			row[i] = v.Value(0)
		}
		return true, nil
	})
}

func (f *frame) openLateral(n *plan.Lateral, need []*expr.Expr) (source, error) {
	conds, own := f.fold(n.Conds), expr.SetOf(n.Cols...)
	left := slices.DeleteFunc(expr.AppendColumns(slices.Clone(need), conds...), own.Has)
	columns := slices.Concat(left, n.Cols)
	src, err := f.openValues(f.counter(n), n.Left, slices.Concat(left, n.Args))
	inner := src.reader
	src.reader = func(w *worker) reader {
		r := &lateralReader{
			reader:    inner(w),
			f:         f,
			n:         n,
			types:     expr.Types(columns),
			filter:    allOf(f.compiler(f.counter(n), columns), conds),
			positions: positionsOf(columns, need),
			pairs:     emptyBatch(len(columns)),
		}
		// An outer join adds its NULLs only once the conditions have rejected all rows.
		if scan := appendingScan(n); scan != nil && (!n.Outer || len(conds) == 0) {
			return r.overTable(w, scan)
		}
		return r
	}
	return src, err
}

// lateralReader runs the subquery for one left row at a time.
type lateralReader struct {
	reader
	f         *frame
	n         *plan.Lateral
	types     []types.Type // of the left columns, and then the subquery's
	filter    expr.Selector
	positions []int

	in    *vector.Batch
	row   int
	pairs *vector.Batch
	ready []*vector.Batch
}

func (r *lateralReader) next() (_ *vector.Batch, err error) {
	for len(r.ready) == 0 {
		if r.in == nil || r.row == r.in.Len {
			if r.in, err = r.reader.next(); r.in == nil || err != nil {
				return nil, err
			}
			r.row = 0
		}
		if err := r.join(); err != nil {
			return nil, err
		}
		r.row++
	}
	b := r.ready[0]
	r.ready = r.ready[1:]
	return b, nil
}

func (r *lateralReader) join() error {
	r.f.counter(r.n).rowByRow.Note("subquery")
	left := len(r.types) - len(r.n.Cols)
	args := make([]types.Value, len(r.n.Args))
	for i := range args {
		args[i] = r.in.Cols[left+i].Value(r.row)
	}
	pair := func(right *vector.Batch) *vector.Batch {
		for i, v := range r.pairs.Cols[:left] {
			v.Fill(r.types[i], r.in.Cols[i].Value(r.row), right.Len)
		}
		return &vector.Batch{Cols: slices.Concat(r.pairs.Cols[:left], right.Cols), Len: right.Len}
	}
	err := r.f.call(r.n.Query, args, 1, r.n.Query.Results, func(right *vector.Batch) (bool, error) {
		pairs := pair(right)
		sel, err := r.filter.Select(pairs, vector.All(pairs.Len))
		if len(sel) > 0 {
			out := emptyBatch(len(r.positions))
			out.Gather(columnsOf(pairs, r.positions), sel)
			r.ready = append(r.ready, out)
		}
		return true, err
	})
	if len(r.ready) == 0 && r.n.Outer {
		nulls := vector.NewBatch(r.types[left:])
		nulls.AppendRow(make([]types.Value, len(r.n.Cols)))
		r.ready = append(r.ready, columnsOf(pair(nulls), r.positions))
	}
	return err
}
