package compile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/foreign"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/partitions"
)

const tableFunction = "table function" // as errors call one

// openedTable is what a call of a program's table function gave. All equal calls in a statement share it. The run
// holds it, and so does each stream that may read it; the last to let go closes it.
type openedTable struct {
	partitions.Table
	name    string
	args    []types.Typed
	planned *plan.Columnar
	holders atomic.Int32
}

// Read implements partitions.Table.
func (t *openedTable) Read(partition, column int, dst *partitions.Values) (err error) {
	defer foreign.Blame(tableFunction, t.name, &err)
	return t.Table.Read(partition, column, dst)
}

func (t *openedTable) release() {
	closer, ok := t.Table.(io.Closer)
	if t.holders.Add(-1) == 0 && ok {
		var err error // it was only read, and its statement has its outcome
		defer foreign.Blame(tableFunction, t.name, &err)
		err = closer.Close()
	}
}

func (t *openedTable) hasChanged() bool {
	changing, ok := t.Table.(interface{ Changed() bool })
	return ok && changing.Changed()
}

func holdTables(tables []*openedTable) []*openedTable {
	for _, t := range tables {
		t.holders.Add(1)
	}
	return slices.Clone(tables)
}

func releaseTables(tables *[]*openedTable) {
	for _, t := range *tables {
		t.release()
	}
	*tables = nil
}

// programsTable calls one of the program's table functions. Its rows are those of this run, so the plan is not kept.
func (b *binder) programsTable(name string, open session.TableFunction, args []types.Typed) (*plan.Columnar, error) {
	b.program.singleUse = true
	r := b.c.run
	for _, t := range r.opened {
		if t.name == name && slices.Equal(t.args, args) {
			return t.planned, nil
		}
	}
	t := &openedTable{name: name, args: args}
	t.holders.Store(1)
	if err := t.open(b.c, open); err != nil {
		t.release()
		return nil, err
	}
	r.opened = append(r.opened, t)
	return t.planned, nil
}

func (t *openedTable) open(c *Context, open session.TableFunction) (err error) {
	defer foreign.Blame(tableFunction, t.name, &err)
	boxed, texts := make([]any, len(t.args)), make([]string, len(t.args))
	for i, arg := range t.args {
		if boxed[i], err = types.ToGo(arg.Type, arg.Value); err != nil {
			return err
		}
		texts[i] = expr.Quote(arg.Type, arg.Value)
	}
	table, err := open(c.Ctx, c.Session, boxed)
	if err != nil {
		return err
	}
	if table == nil {
		return errors.New("it returned neither a table nor an error")
	}
	t.Table = table
	columns, err := columnsOf(table)
	if err != nil {
		return err
	}
	t.planned, err = plan.NewColumnar(fmt.Sprintf("%s(%s)", t.name, strings.Join(texts, ", ")), columns, t)
	return err
}

func columnsOf(table partitions.Table) (columns []plan.Column, _ error) {
	seen := map[string]bool{}
	for _, c := range table.Columns() {
		t, err := schema.ParseType(c.Type, c.Name)
		if err != nil {
			return nil, err
		}
		if seen[strings.ToLower(c.Name)] {
			return nil, sqlerr.ErrDupColumnName.New("Duplicate column name '%s'", c.Name)
		}
		seen[strings.ToLower(c.Name)] = true
		columns = append(columns, plan.Column{Name: c.Name, Type: t})
	}
	if len(columns) == 0 {
		return nil, sqlerr.ErrTableMustHaveColumns.New("A table must have at least 1 column")
	}
	return columns, nil
}

// bindUnchanged binds q again for as long as a table that it has opened changes meanwhile. So all of them are as they
// were at one moment.
func (q *Query) bindUnchanged(c *Context, ahead lockedAhead) (*program, error) {
	const tries = 20
	r := c.run
	for range tries {
		before := len(r.opened)
		p, err := q.bind(c, ahead)
		if len(r.opened) == before || !slices.ContainsFunc(r.opened[before:], (*openedTable).hasChanged) {
			return p, err
		}
		stale := r.opened[before:]
		releaseTables(&stale)
		r.opened = r.opened[:before]
	}
	return nil, sqlerr.ErrUnknown.New("What a table function reads has changed each time that it was opened")
}
