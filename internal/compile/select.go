package compile

import (
	"cmp"
	"math"
	"strconv"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Select compiles a SELECT statement, with its locking clause and INTO.
func Select(c *Context, command *dialect.Select, in *bind.Namespace) (Compiled, error) {
	tree, err := command.Query.Select(c.Ctx)
	if err != nil {
		return Compiled{}, err
	}
	if in == nil && command.Into == nil && c.Settings.SelectLimit != math.MaxUint64 {
		limitByDefault(tree, c.Settings.SelectLimit)
	}
	q := QueryOf(tree, in)
	s, _ := tree.(*sqlparser.Select)
	countsAll := s != nil && s.QueryOpts.SQLCalcFoundRows

	q.order = plan.OrderShows
	act := q.rows
	switch {
	case command.Locks:
		locking, err := lockingRead(c, q)
		if err != nil {
			return Compiled{}, err
		}
		act, q = locking.Action, locking.Query
		if bind.LocksForUpdate(tree) {
			act = refusingReadOnly(act)
		}
	case countsAll:
	case command.Outfile != nil || command.Into != nil:
		q.purpose = plan.ForReading
	default:
		q.purpose = plan.ForReading
		act = q.plainRows
	}
	if countsAll {
		act = countingAllRows(act, s, in)
	}
	switch {
	case command.Outfile != nil:
		act = then(act, func(r *Run, rows *Result) (*Result, error) { return writeFile(r, command.Outfile, rows) })
	case command.Into != nil:
		var slots []bind.Slot
		slots, err = in.Targets(command.Into, false)
		act = then(act, func(r *Run, rows *Result) (*Result, error) { return selectInto(r, slots, rows) })
	}
	return Compiled{act, q}, err
}

// limitByDefault applies sql_select_limit.
func limitByDefault(tree sqlparser.SelectStatement, rows uint64) {
	limit := &sqlparser.Limit{Rowcount: sqlparser.NewIntVal(strconv.AppendUint(nil, rows, 10))}
	switch tree := tree.(type) {
	case *sqlparser.Select:
		tree.Limit = cmp.Or(tree.Limit, limit)
	case *sqlparser.SetOp:
		tree.Limit = cmp.Or(tree.Limit, limit)
	}
}

// then hands the rows of one action to another.
func then(first Action, second func(*Run, *Result) (*Result, error)) Action {
	return func(r *Run) (*Result, error) {
		rows, err := first(r)
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		return second(r, rows)
	}
}

// rows is the action that gives q's rows in the transaction's snapshot.
func (q *Query) rows(r *Run) (*Result, error) {
	p, err := q.peek(r)
	if err != nil {
		return nil, err
	}
	return q.rowsBy(r, p)
}

// plainRows is rows for a statement that does no more. If that is by point access, its next run can skip the action.
func (q *Query) plainRows(r *Run) (*Result, error) {
	p, err := q.peek(r)
	if err != nil {
		return nil, err
	}
	if p != nil && p.query.Point != nil && len(p.slots) == 0 {
		r.pointRead = p
	}
	return q.rowsBy(r, p)
}

// refusingReadOnly refuses FOR UPDATE where nothing may be written.
func refusingReadOnly(act Action) Action {
	return func(r *Run) (*Result, error) {
		if r.Session.InReadOnlyTx() {
			return nil, sqlerr.ErrReadOnlyTransaction.New("Cannot execute statement in a READ ONLY transaction.")
		}
		return act(r)
	}
}

// rowsBy is rows, given what peek returned.
func (q *Query) rowsBy(r *Run, p *program) (*Result, error) {
	if result := r.readPoint(p); result != nil {
		return result, nil
	}
	return r.resultOf(q.Read(r))
}

// countingAllRows is SQL_CALC_FOUND_ROWS.
func countingAllRows(act Action, s *sqlparser.Select, in *bind.Namespace) Action {
	unlimited := *s
	unlimited.Limit = nil
	counter := QueryOf(&unlimited, in)
	return func(r *Run) (*Result, error) {
		result, err := act(r)
		if err != nil {
			return nil, err
		}
		if err := result.Buffer(); err != nil {
			return nil, err
		}
		all, err := counter.Read(r)
		if err != nil {
			return nil, err
		}
		defer all.Close()
		all.counted = true
		return result, all.Each(func(*vector.Batch) error { return nil })
	}
}

func selectInto(r *Run, slots []bind.Slot, result *Result) (*Result, error) {
	if len(slots) != len(result.Columns) {
		return nil, sqlerr.ErrColumnCountsDiffer.New("The used SELECT statements have a different number of columns")
	}
	var row []types.Typed
	for {
		rows, err := result.Next()
		switch {
		case err != nil:
			return nil, err
		case rows == nil && row == nil:
			return nil, &MildError{ErrNoData}
		case rows == nil:
			return &Result{Affected: 1}, r.AssignAll(slots, row)
		case rows.Len > 1, rows.Len == 1 && row != nil:
			return nil, errSeveralRows
		case rows.Len == 1:
			row = RowOf(rows, 0, result.Columns)
		}
	}
}

var errSeveralRows = sqlerr.ErrTooManyRows.New("Result consisted of more than one row")
