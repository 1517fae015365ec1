package store

import (
	"math"
	"slices"
	"time"

	"github.com/firndb/firn/internal/sqlerr"
)

// CloneTable adds a table that starts with the definition and the rows of src, and shares their storage. src is in the
// change's catalog, or in that of a HistoricalView that is open. If meta is nil the clone has src's.
func (c *Change) CloneTable(src *Table, database, name string, meta []byte) (*Table, error) {
	return c.clone(src, database, name, meta, 0)
}

func (c *Change) clone(src *Table, database, name string, meta []byte, revives uint64) (*Table, error) {
	if src.temporary {
		return nil, sqlerr.ErrNotSupported.New("A temporary table cannot be cloned")
	}
	if c.store.opts.ReadOnly {
		return nil, errReadOnly
	}
	if meta == nil {
		meta = src.meta
	}
	d := Definition{Database: database, Name: name, Meta: meta}
	o := &tableOp{table: c.define(c.store.lastTable.Add(1), d, src.schema, src.counters.fork()), revives: revives}
	if src.past == nil {
		o.source = src
		return c.put(o)
	}
	// Replay will not have the past at hand, so the record spells out the partitions, which must be on disk.
	image, err := c.store.pastVersion(c.ctx, src)
	if err != nil {
		return nil, err
	}
	o.image, o.table.schema = image, image.table.schema
	c.pins = append(c.pins, src.pin.hold())
	if err := c.store.saveBlocks(image.layout.blocks); err != nil {
		return nil, err
	}
	return c.put(o)
}

// CloneDatabase adds a database with clones of the tables and objects of src, which is in the catalog given.
func (c *Change) CloneDatabase(from *Catalog, src, name string) (err error) {
	d := from.Database(src)
	if d == nil {
		return noDatabase(src)
	}
	if err := c.rebase(); err != nil {
		return err
	}
	steps, before := len(c.ops), c.tx.private
	err = c.CreateDatabase(name, d.Meta)
	for tables := d.Tables(); len(tables) > 0 && err == nil; tables = tables[1:] {
		_, err = c.CloneTable(tables[0], name, tables[0].name, nil)
	}
	for i := 0; i < len(d.objects) && err == nil; i++ {
		err = c.PutObject(name, d.objects[i])
	}
	if err != nil {
		c.ops = c.ops[:steps]
		c.tx.private = before
	}
	return err
}

// UndropTable brings back the table of that name that was dropped last, if retention still has it.
func (c *Change) UndropTable(database, name string) (*Table, error) {
	s := c.store
	for _, d := range slices.Backward(c.base.catalog.dropped.items) {
		if keyOf(d.database) != keyOf(database) || keyOf(d.name) != keyOf(name) {
			continue
		}
		if d.time < s.horizon() {
			break
		}
		past, err := s.past(c.ctx, commitPoint{d.seq - 1, math.MaxInt64})
		if err != nil {
			return nil, err
		}
		defer past.Close()
		for t := range past.catalog.tables {
			if t.id == d.id {
				return c.clone(t, database, d.name, nil, d.id)
			}
		}
	}
	return nil, sqlerr.ErrNoSuchTable.New(
		"Table '%s.%s' was not dropped within the retention of %s, which reaches back to %s",
		database, name, s.opts.Retention, formatTime(s.horizon()))
}

func formatTime(micros int64) string {
	return time.UnixMicro(micros).UTC().Format("2006-01-02 15:04:05.000000 UTC")
}
