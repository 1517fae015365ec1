package backend

import (
	"cmp"
	"math"
	"strconv"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

func (x *execution) compileSelect(c *dialect.Select, in *scope) (action, error) {
	q, err := newQuery(x.ctx, c.Query, in)
	if err != nil {
		return nil, err
	}
	if in == nil && c.Into == nil && x.settings.selectLimit != math.MaxUint64 {
		limit := &sqlparser.Limit{Rowcount: sqlparser.NewIntVal(strconv.AppendUint(nil, x.settings.selectLimit, 10))}
		switch tree := q.tree.(type) {
		case *sqlparser.Select:
			tree.Limit = cmp.Or(tree.Limit, limit)
		case *sqlparser.SetOp:
			tree.Limit = cmp.Or(tree.Limit, limit)
		}
	}
	act := q.rows
	if c.Lock != nil {
		act = x.compileLockingRead(q, *c.Lock)
	}
	s, _ := q.tree.(*sqlparser.Select)
	counts := s != nil && s.QueryOpts.SQLCalcFoundRows
	if counts {
		act = countingAllRows(act, q, s)
	}
	switch {
	case c.Outfile != nil:
		return then(act, func(x *execution, r *outcome) (*outcome, error) { return x.writeFile(c.Outfile, r) }), nil
	case c.Into != nil:
		places, err := in.assignables(c.Into, false)
		return then(act, func(x *execution, r *outcome) (*outcome, error) { return x.selectInto(places, r) }), err
	case c.Lock == nil && !counts:
		return q.plainRows(x.newKeyOrder(q, s)), nil
	}
	return act, nil
}

// then hands the rows of one action to another.
func then(first action, second func(*execution, *outcome) (*outcome, error)) action {
	return func(x *execution) (*outcome, error) {
		rows, err := first(x)
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		return second(x, rows)
	}
}

// plainRows returns the action of a SELECT that only gives its rows. order may be nil.
func (q *query) plainRows(order *keyOrder) action {
	return func(x *execution) (*outcome, error) {
		if order != nil && x.engine.store.RowCount(order.table) <= maxKeyOrderRows {
			snapshot := x.begun().ReadLatest(x.ctx)
			p, _, err := q.program(x, snapshot)
			snapshot.Close()
			if err != nil {
				return nil, err
			}
			if p.keyed == nil { // an index gives the rows of a key in the order in which they were inserted
				return order.rows(x)
			}
		}
		s, err := x.read(q)
		if err == nil {
			x.plain = s.program
		}
		return x.resultOf(s, err)
	}
}

func (q *query) rows(x *execution) (*outcome, error) { return x.resultOf(x.read(q)) }

func (x *execution) resultOf(s *stream, err error) (*outcome, error) {
	if err != nil {
		return nil, err
	}
	s.pasts, x.pasts, s.counted = x.pasts, nil, true
	r := &outcome{columns: s.columns(), stream: s}
	if s.program.eager {
		return r, r.buffer()
	}
	return r, nil
}

// countingAllRows is SQL_CALC_FOUND_ROWS.
func countingAllRows(act action, q *query, s *sqlparser.Select) action {
	unlimited := *s
	unlimited.Limit = nil
	counter := q.variant(&unlimited, false)
	return func(x *execution) (*outcome, error) {
		r, err := act(x)
		if err == nil {
			err = r.buffer()
		}
		if err != nil {
			return nil, err
		}
		all, err := x.read(counter)
		if err != nil {
			return nil, err
		}
		defer all.close()
		all.counted = true
		return r, all.each(func(*vector.Batch) error { return nil })
	}
}

func (x *execution) selectInto(places []place, r *outcome) (*outcome, error) {
	if len(places) != len(r.columns) {
		return nil, sqlerr.ErrColumnCountsDiffer.New("The used SELECT statements have a different number of columns")
	}
	var row []types.Typed
	for {
		rows, err := r.Next()
		if err != nil {
			return nil, err
		}
		if rows == nil {
			break
		}
		if rows.Len > 1 || rows.Len == 1 && row != nil {
			return nil, sqlerr.ErrTooManyRows.New("Result consisted of more than one row")
		}
		if rows.Len == 1 {
			row = rowOf(rows, 0, r.columns)
		}
	}
	if row == nil {
		return nil, &mildError{errNoData}
	}
	return &outcome{affected: 1}, x.assignRow(places, row)
}

func rowOf(rows *vector.Batch, i int, columns []plan.Output) []types.Typed {
	row := make([]types.Typed, len(columns))
	for c := range row {
		row[c] = rows.Cols[c].Value(i).As(columns[c].Type)
	}
	return row
}

func (x *execution) assignRow(places []place, row []types.Typed) error {
	for i := range places {
		if err := x.assign(&places[i], row[i]); err != nil {
			return err
		}
	}
	return nil
}

// compileExplain explains a query, or the one by which a statement that writes gets its rows.
func (x *execution) compileExplain(c *dialect.Explain, in *scope) (action, error) {
	var source *dialect.Query
	switch c := c.Command.(type) {
	case *dialect.Select:
		source = c.Query
	case *dialect.Update:
		source = c.Rows
	case *dialect.Delete:
		source = c.Rows
	case *dialect.Insert:
		source = c.Source
	}
	if source == nil {
		return nil, unsupported("EXPLAIN of a statement that has no query")
	}
	q, err := newQuery(x.ctx, source, in)
	return func(x *execution) (*outcome, error) {
		lines, err := x.explain(q, c.Analyze)
		rows := make([][]types.Value, len(lines))
		for i, line := range lines {
			rows[i] = []types.Value{types.StringValue(line)}
		}
		return tabulate([]plan.Column{{Name: "EXPLAIN", Type: types.LongText, NotNull: true}}, rows), err
	}, err
}

func (x *execution) explain(q *query, analyze bool) ([]string, error) {
	if !analyze {
		p, err := x.describe(q)
		if err != nil {
			return nil, err
		}
		return plan.Explain(p), nil
	}
	s, err := x.read(q)
	if err != nil {
		return nil, err
	}
	err = s.each(func(*vector.Batch) error { return nil })
	s.close()
	return plan.ExplainAnalyze(s.run.Profile()), err
}

// describe returns q's plan without running it.
func (x *execution) describe(q *query) (*plan.Query, error) {
	snapshot := x.begun().ReadLatest(x.ctx)
	defer snapshot.Close()
	p, _, err := q.program(x, snapshot)
	if err != nil {
		return nil, err
	}
	return p.query, nil
}
