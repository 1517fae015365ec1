package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/firndb/firn/internal/store/lock"
)

// Change is a change to the catalog: any number of steps, committed as one. Each step is checked against the latest
// commit and the steps before it, and one that fails has no effect. A step on a table waits for the table's open
// writers, and holds off new ones. One goroutine at a time uses a Change.
type Change struct {
	ctx   context.Context
	store *Store
	tx    *Tx    // holds the locks and the loads; its private state is base with ops applied
	base  *state // the commit that the steps were last applied to
	ops   []op
	pins  []*pin
	autos map[*counters]uint64 // what SetAutoIncrement replaced
}

// Change starts a change to the catalog.
func (s *Store) Change(ctx context.Context, lockWait time.Duration) *Change {
	c := &Change{ctx: ctx, store: s, tx: s.Begin(TxOptions{LockWait: lockWait}), pins: []*pin{s.pin()}}
	c.base = s.visible.Load()
	c.tx.private = c.base
	return c
}

// Catalog returns the catalog with the steps so far.
func (c *Change) Catalog() *Catalog { return c.tx.private.catalog }

// Read returns a snapshot that sees the steps so far.
func (c *Change) Read(ctx context.Context) *Snapshot { return c.tx.ReadLatest(ctx) }

// rebase brings the private state up to the latest commit, with the finished loads as steps.
func (c *Change) rebase() error {
	if err := c.tx.usable(); err != nil {
		return err
	}
	st, applied := *c.tx.private, len(c.ops)
	c.ops = c.tx.takeOps(c.ops)
	latest := c.store.visible.Load()
	if latest != c.base {
		st, applied = *latest, 0
	}
	for _, o := range c.ops[applied:] {
		if err := o.apply(c.store, &st); err != nil {
			c.Rollback()
			return err
		}
	}
	c.base = latest
	c.tx.private = &st
	return nil
}

func (c *Change) step(o op) error {
	if err := c.tx.usable(); err != nil {
		return err
	}
	if err := c.ctx.Err(); err != nil {
		return err
	}
	if c.store.opts.ReadOnly && isLogged(o) {
		return errReadOnly
	}
	if len(c.tx.sets) > 0 {
		if err := c.rebase(); err != nil {
			return err
		}
	}
	st := *c.tx.private
	if err := o.apply(c.store, &st); err != nil {
		return err
	}
	c.ops = append(c.ops, o)
	c.tx.private = &st
	return nil
}

// lockTables waits for the open writers of some tables, and locks out new ones.
func (c *Change) lockTables(tables ...*Table) error {
	for _, t := range tables {
		switch {
		case c.tx.ended.Load():
			return errFinished
		case t.past != nil:
			return errPast
		case c.store.opts.ReadOnly && !t.temporary:
			return errReadOnly
		}
		if err := c.tx.lockTable(c.ctx, t, lock.Exclusive); err != nil {
			return err
		}
	}
	return c.rebase()
}

// lockVersion locks one table exclusively, and returns its latest version.
func (c *Change) lockVersion(t *Table) (*version, error) {
	if err := c.lockTables(t); err != nil {
		return nil, err
	}
	return c.tx.private.current(t)
}

// Commit makes all steps durable and visible at once, and ends the change even if it fails.
func (c *Change) Commit() error {
	defer c.Rollback()
	err := c.tx.commit(c.ctx, c.tx.takeOps(c.ops))
	if err != nil {
		return err
	}
	c.autos = nil
	for _, o := range c.ops {
		if put, ok := o.(*tableOp); ok && put.replaces != nil {
			c.store.completeTerms(c.ctx, put.table)
		}
	}
	return nil
}

// Rollback ends the change, if it has not ended yet.
func (c *Change) Rollback() {
	for counters, last := range c.autos {
		raise(&counters.lastAuto, last)
		if !c.tx.ended.Load() {
			counters.lastAuto.Store(last)
		}
	}
	c.tx.Rollback()
	for _, p := range c.pins {
		p.release()
	}
	c.autos, c.pins, c.ops = nil, nil, nil
}

// CreateDatabase adds an empty database.
func (c *Change) CreateDatabase(name string, meta []byte) error {
	return c.step(&databaseOp{name, slices.Clone(meta), true})
}

// AlterDatabase replaces a database's Meta.
func (c *Change) AlterDatabase(name string, meta []byte) error {
	return c.step(&databaseOp{name, slices.Clone(meta), false})
}

// DropDatabase removes a database with all that is in it.
func (c *Change) DropDatabase(name string) error {
	if d := c.Catalog().Database(name); d != nil {
		tables := slices.SortedFunc(d.tables.all, func(a, b *Table) int { return cmp.Compare(a.id, b.id) })
		if err := c.lockTables(tables...); err != nil {
			return err
		}
	}
	return c.step(&dropDatabaseOp{name})
}

// PutObject adds an object, or replaces the one of its kind and name.
func (c *Change) PutObject(database string, o Object) error {
	o.Data = slices.Clone(o.Data)
	return c.step(&objectOp{database: database, object: o})
}

// DropObject removes an object, if there is one.
func (c *Change) DropObject(database, kind, name string) error {
	return c.step(&objectOp{database, Object{Kind: kind, Name: name}, true})
}

// define returns the table that d describes.
func (c *Change) define(id uint64, d Definition, s *schema, counters *counters) *Table {
	if db := c.Catalog().Database(d.Database); db != nil {
		d.Database = db.Name
	}
	return &Table{
		schema: s, id: id, database: d.Database, name: d.Name, key: keyOf(d.Name),
		temporary: d.Temporary, meta: slices.Clone(d.Meta), counters: counters,
	}
}

func (c *Change) put(o *tableOp) (*Table, error) {
	if o.replaces != nil && o.replaces.temporary != o.table.temporary {
		return nil, errors.New("a table cannot become temporary, or cease to be")
	}
	if err := c.step(o); err != nil {
		return nil, err
	}
	return o.table, nil
}

// CreateTable adds an empty table.
func (c *Change) CreateTable(d Definition) (*Table, error) {
	s, err := new(schema).revise(d)
	if err != nil {
		return nil, err
	}
	return c.put(&tableOp{table: c.define(c.store.lastTable.Add(1), d, s, new(counters))})
}

// DropTable removes a table.
func (c *Change) DropTable(t *Table) error {
	if err := c.lockTables(t); err != nil {
		return err
	}
	return c.step(&dropTableOp{t})
}

// Load starts a bulk load into a table that this change has created. It must end before the next step.
func (c *Change) Load(t *Table) (*Loader, error) {
	if v := c.base.version(t.id); v != nil && v.table.counters == t.counters {
		return nil, errors.New("a change can load only a table that it has created")
	}
	w, err := c.tx.Writer(c.ctx, t)
	if err != nil {
		return nil, err
	}
	return w.Load()
}

// SetGate makes the change pass a gate whenever it locks a table.
func (c *Change) SetGate(g Gate) { c.tx.SetGate(g) }
