package store

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// AlterTable gives a table a new definition, and rewrites no rows. A column that is kept may change its type only
// as SameStorage allows. New indexes are built, for a large table while its writers go on.
func (c *Change) AlterTable(t *Table, d Definition) (*Table, error) {
	s, err := t.revise(d)
	if err != nil {
		return nil, err
	}
	o := &tableOp{table: c.define(t.id, d, s, t.counters), replaces: t, source: t}
	if !s.sameShape(t.schema) {
		c.store.flushAhead(c.ctx, t)
	}
	if s.lastIndex == t.lastIndex {
		_, err = c.lockVersion(t)
	} else {
		b := c.newIndexBuilder(t, o.table)
		o.runs = b.runs
		err = c.overRows(t, b.build, b.catchUp)
	}
	if err != nil {
		return nil, err
	}
	return c.put(o)
}

// overRows does work on all rows of a table, and leaves that locked: online, or else under the lock from the start.
func (c *Change) overRows(t *Table, build func(*version) error, catchUp func(*version, *roaring64.Bitmap) error) error {
	if c.isOnline(t) {
		return c.online(t, build, catchUp)
	}
	v, err := c.lockVersion(t)
	if err != nil {
		return err
	}
	return build(v)
}

// RewriteTable gives a table any new definition, and passes each row through convert, which fills in the new one. The
// writers of a large table go on meanwhile, and a row that they change is converted again.
func (c *Change) RewriteTable(t *Table, d Definition, convert func(old, row []types.Value) error) (*Table, error) {
	s, err := new(schema).revise(d)
	if err != nil {
		return nil, err
	}
	r := &tableCopier{change: c, from: t, convert: convert, keepsIDs: c.isOnline(t)}
	r.to = c.define(t.id, d, s, t.counters.fork())
	if !r.keepsIDs {
		if _, err := c.lockVersion(t); err != nil {
			return nil, err
		}
	}
	steps, base, before := len(c.ops), c.base, c.tx.private
	if r.keepsIDs {
		err = c.online(t, r.copyAll, r.catchUp)
	} else {
		err = r.copyAll(before.version(t.id))
	}
	if err != nil {
		c.ops = c.ops[:min(steps, len(c.ops))]
		c.base, c.tx.private = base, before
		c.tx.sets = nil
		return nil, err
	}
	r.to.counters.advanceTo(t.counters)
	return r.to, nil
}

// tableCopier fills a rewritten table.
type tableCopier struct {
	change   *Change
	from, to *Table
	convert  func(old, row []types.Value) error
	keepsIDs bool // so that the rows that change meanwhile can be found
}

func (t *tableCopier) copyAll(from *version) error {
	c, width := t.change, len(t.to.fields)
	if _, err := c.put(&tableOp{table: t.to, replaces: t.from}); err != nil {
		return err
	}
	w, err := c.tx.Writer(c.ctx, t.to)
	if err != nil {
		return err
	}
	l, err := w.load(t.keepsIDs)
	if err != nil {
		return err
	}
	defer l.Abort()
	b := l.builder.newBatch()
	row := make([]types.Value, width+1)
	bytes := 0
	err = new(from.reader()).eachRow(c.ctx, t.from.all, func(id RowID, old []types.Value) error {
		clear(row)
		if err := t.convert(old, row[:width]); err != nil {
			return err
		}
		row[width] = types.IntValue(id)
		b.AppendRow(row[:len(b.Cols)])
		for _, v := range row {
			bytes += len(v.Str())
		}
		if b.Len < vector.BatchRows && bytes < smallLoadBytes {
			return nil
		}
		defer b.Clear()
		bytes = 0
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

// catchUp deletes all of the rows before it puts any back, as they may have exchanged their keys.
func (t *tableCopier) catchUp(latest *version, ids *roaring64.Bitmap) error {
	w, err := t.change.tx.Writer(t.change.ctx, t.to)
	if err != nil {
		return err
	}
	for id := range roaring64.Values(ids) {
		if err := w.Delete(RowID(id)); err != nil {
			return err
		}
	}
	r := latest.reader()
	row := make([]types.Value, len(t.to.fields))
	for id := range roaring64.Values(ids) {
		old, err := r.row(RowID(id))
		if old != nil {
			clear(row)
			if err = t.convert(old, row); err == nil {
				err = w.insertAs(RowID(id), row)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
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
