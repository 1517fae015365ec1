package backend

import (
	"context"

	"github.com/firndb/firn/internal/api"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// appender is an api.Appender.
type appender struct {
	x    *execution
	sink *sink
	rows *vector.Batch // the given columns of recent rows, if the sink is columnar
}

func (s *session) Append(ctx context.Context, table string, columns []string) (_ api.Appender, err error) {
	defer guard(&err)
	x := s.newExecution(ctx)
	definition, err := x.tableCalled(table)
	if err != nil {
		return nil, err
	}
	p, err := x.newInsertPlan(definition.FullName(), columns)
	if err != nil {
		return nil, err
	}
	if err := p.checkGiven(p.columns...); err != nil {
		return nil, err
	}
	x.depth++ // so that triggers run within the statement
	w, err := x.openWriter(p.target, false)
	if err != nil {
		return nil, numbered(ctx, err)
	}
	k, err := p.newSink(w, w.stored.Load)
	a := &appender{x: x, sink: k, rows: &vector.Batch{}}
	for _, i := range p.columns {
		a.rows.Cols = append(a.rows.Cols, vector.New(p.Columns[i].Type))
	}
	return a, numbered(ctx, err)
}

func (a *appender) TakesDate(i int) bool {
	p := a.sink.plan
	return i < len(p.columns) && p.Columns[p.columns[i]].Type.HasDate()
}

func (a *appender) Add(row []types.Typed) (err error) {
	defer guard(&err)
	k := a.sink
	k.w.number++
	if len(row) != len(k.plan.columns) {
		return wrongCount(int(k.w.number))
	}
	for c, i := range k.plan.columns {
		a.x.adopt(&row[c])
		if err := k.w.set(k.row, i, row[c]); err != nil {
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
	return numbered(a.x.ctx, err)
}

func (a *appender) Types() []types.Type {
	p := a.sink.plan
	all := make([]types.Type, len(p.columns))
	for c, i := range p.columns {
		all[c] = p.Columns[i].Type
	}
	return all
}

func (a *appender) AddColumns(rows *vector.Batch) (err error) {
	defer guard(&err)
	if !a.sink.columnar {
		return numbered(a.x.ctx, a.sink.addBatch(rows, a.Types()))
	}
	if err := a.flush(); err != nil {
		return numbered(a.x.ctx, err)
	}
	return numbered(a.x.ctx, a.sink.addColumns(rows, nil))
}

func (a *appender) Rows() int64 { return a.sink.w.number }

func (a *appender) flush() error {
	defer a.rows.Clear()
	a.sink.w.number -= int64(a.rows.Len)
	return a.sink.addColumns(a.rows, nil)
}

func (a *appender) Commit() (err error) {
	defer guard(&err)
	if err := a.flush(); err != nil {
		return numbered(a.x.ctx, err)
	}
	if _, err := a.sink.finish(); err != nil {
		return numbered(a.x.ctx, err)
	}
	return numbered(a.x.ctx, a.x.commit())
}

func (a *appender) Abort() { a.sink.abort() }
