package dml

import (
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Appender adds rows to a table in a transaction of its own. After an error only Abort may be called.
type Appender struct {
	run  *compile.Run
	sink *sink
	rows *vector.Batch // the given columns of recent rows, if the sink is columnar
}

// NewAppender starts to append to some columns of a table, or to all. The whole load is the statement of r.
func NewAppender(r *compile.Run, table string, columns []string) (*Appender, error) {
	definition, err := r.Names().TableCalled(table)
	if err != nil {
		return nil, err
	}
	p, err := newInsertPlan(&r.Context, definition.FullName(), columns)
	if err != nil {
		return nil, err
	}
	if err := p.checkGiven(p.columns...); err != nil {
		return nil, err
	}
	r.Session.BeginStatement() // so that triggers run within it; the end of the session ends it
	w, err := openWriter(r, p.Target, false)
	if err != nil {
		return nil, err
	}
	k, err := p.newSink(w, w.stored.Load)
	if err != nil {
		return nil, err
	}
	a := &Appender{run: r, sink: k}
	a.rows = vector.NewBatch(a.Types())
	return a, nil
}

// TakesDate reports whether value i of a row goes to a DATE, DATETIME or TIMESTAMP column.
func (a *Appender) TakesDate(i int) bool {
	p := a.sink.plan
	return i < len(p.columns) && p.Columns[p.columns[i]].Type.HasDate()
}

// Add adds a row.
func (a *Appender) Add(row []types.Typed) (err error) {
	defer sqlerr.Guard(&err)
	k := a.sink
	k.w.Number++
	if len(row) != len(k.plan.columns) {
		return WrongCount(int(k.w.Number))
	}
	for c, i := range k.plan.columns {
		a.run.Settings.AdoptArgument(&row[c])
		if err := k.w.Set(k.row, i, row[c]); err != nil {
			return err
		}
		if k.columnar {
			a.rows.Cols[c].Append(k.row[i])
		}
	}
	if !k.columnar {
		err = k.addRow(k.plan.given, nil)
	} else {
		a.rows.Len++
		if a.rows.Len == vector.BatchRows {
			err = a.flush()
		}
	}
	return session.Numbered(a.run.Ctx, err)
}

// Types returns the types of the columns that it appends to.
func (a *Appender) Types() []types.Type {
	p := a.sink.plan
	all := make([]types.Type, len(p.columns))
	for c, i := range p.columns {
		all[c] = p.Columns[i].Type
	}
	return all
}

// AddColumns adds rows whose values are valid for Types.
func (a *Appender) AddColumns(rows *vector.Batch) (err error) {
	defer sqlerr.Guard(&err)
	if !a.sink.columnar {
		return session.Numbered(a.run.Ctx, a.sink.addBatch(rows, a.Types()))
	}
	if err := a.flush(); err != nil {
		return session.Numbered(a.run.Ctx, err)
	}
	return session.Numbered(a.run.Ctx, a.sink.addColumns(rows, nil))
}

// Rows returns how many rows it has taken. After an error that is the row at fault, if one is.
func (a *Appender) Rows() int64 { return a.sink.w.Number }

func (a *Appender) flush() error {
	defer a.rows.Clear()
	a.sink.w.Number -= int64(a.rows.Len)
	return a.sink.addColumns(a.rows, nil)
}

// Commit stores all rows, or none.
func (a *Appender) Commit() (err error) {
	defer sqlerr.Guard(&err)
	if err := a.flush(); err != nil {
		return session.Numbered(a.run.Ctx, err)
	}
	if _, err := a.sink.finish(); err != nil {
		return session.Numbered(a.run.Ctx, err)
	}
	return session.Numbered(a.run.Ctx, a.run.Session.Commit())
}

// Abort stops the work on rows that were not committed.
func (a *Appender) Abort() { a.sink.abort() }
