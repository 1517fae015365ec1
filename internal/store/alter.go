package store

import (
	"slices"

	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// AlterTable gives a table a new definition, and rewrites no rows. A column that is kept may change its type only
// as SameStorage allows. New indexes are built.
func (c *Change) AlterTable(t *Table, d Definition) (*Table, error) {
	v, err := c.lockVersion(t)
	if err != nil {
		return nil, err
	}
	s, err := t.revise(d)
	if err != nil {
		return nil, err
	}
	o := &tableOp{table: c.define(t.id, d, s, t.counters), replaces: t, source: t}
	if s.lastIndex > t.lastIndex {
		if o.runs, err = c.buildIndexes(v, o.table); err != nil {
			return nil, err
		}
	}
	return c.put(o)
}

// buildIndexes returns the runs of the indexes that t has and v has not.
func (c *Change) buildIndexes(v *version, t *Table) ([]*sorted.Run, error) {
	adapted, err := c.store.adapt(v, t)
	if err != nil {
		return nil, err
	}
	r := adapted.reader()
	f := c.store.newPackWriter(t)
	runs := make([]*sorted.Run, len(t.indexes))
	c.tx.packWriters = append(c.tx.packWriters, f)
	for i := range t.indexes {
		if t.indexes[i].ID > v.table.lastIndex {
			if runs[i], err = buildIndex(c.ctx, &r, t, &t.indexes[i], f); err != nil {
				return nil, err
			}
		}
	}
	return runs, f.finish()
}

// RewriteTable gives a table any new definition, and passes each row through convert, which fills in the new one.
func (c *Change) RewriteTable(
	t *Table, d Definition, convert func(old, row []types.Value) error,
) (_ *Table, err error) {
	v, err := c.lockVersion(t)
	if err != nil {
		return nil, err
	}
	s, err := new(schema).revise(d)
	if err != nil {
		return nil, err
	}
	steps, before := len(c.ops), c.tx.private
	rewritten, err := c.put(&tableOp{table: c.define(t.id, d, s, t.counters.fork()), replaces: t})
	if err == nil {
		err = c.copyRows(v, rewritten, convert)
	}
	if err != nil {
		c.ops = c.ops[:steps]
		c.tx.private = before
		c.tx.sets = nil
		return nil, err
	}
	return rewritten, nil
}

func (c *Change) copyRows(from *version, to *Table, convert func(old, row []types.Value) error) error {
	l, err := c.Load(to)
	if err != nil {
		return err
	}
	defer l.Abort()
	r := from.reader()
	b := vector.NewBatch(to.typesOf(to.all))
	row := make([]types.Value, len(to.fields))
	err = r.eachRow(c.ctx, from.table.all, func(_ RowID, old []types.Value) error {
		clear(row)
		if err := convert(old, row); err != nil {
			return err
		}
		b.AppendRow(row)
		if b.Len < vector.BatchRows {
			return nil
		}
		defer b.Clear()
		return l.Append(b)
	})
	if err == nil {
		err = l.Append(b)
	}
	if err == nil {
		_, err = l.Finish()
	}
	return err
}

// TruncateTable empties a table, and starts its auto-increment again.
func (c *Change) TruncateTable(t *Table) (*Table, error) {
	if err := c.lockTables(t); err != nil {
		return nil, err
	}
	return c.put(&tableOp{table: t.derive(new(counters)), replaces: t})
}

// SetAutoIncrement sets the next value, even to one that was used. t stays the table's definition.
func (c *Change) SetAutoIncrement(t *Table, next uint64) error {
	if _, err := c.lockVersion(t); err != nil {
		return err
	}
	// Logging the definition again records the counter.
	definesTable := func(o op) bool {
		put, ok := o.(*tableOp)
		return ok && put.table == t
	}
	if !slices.ContainsFunc(c.ops, definesTable) {
		if err := c.step(&tableOp{table: t, replaces: t, source: t}); err != nil {
			return err
		}
	}
	if c.autos == nil {
		c.autos = map[*counters]uint64{}
	}
	old := t.counters.lastAuto.Swap(max(next, 1) - 1)
	if _, again := c.autos[t.counters]; !again {
		c.autos[t.counters] = old
	}
	return nil
}
