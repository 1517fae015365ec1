package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// player makes random changes to a store and to its model alike.
type player struct {
	rng     *rand.Rand // chooses the changes
	checks  *rand.Rand
	opts    Options
	clock   clock
	store   *Store
	pool    TxPool
	model   model   // as of the last commit that returned
	doubted []model // as of the commits since then that are under way or have failed
	history []pastModel
}

type pastModel struct {
	model
	at time.Time
}

var errDiverged = errors.New("the store and the model disagree")

func newPlayer(seed uint64, opts Options) *player {
	p := &player{rng: rand.New(rand.NewPCG(seed, 1)), checks: rand.New(rand.NewPCG(seed, 2)), opts: opts}
	p.opts.Now = p.clock.now
	return p
}

func (p *player) open() (err error) {
	if p.store, err = Open(p.opts); err != nil || p.store.Catalog().Database(testDatabase) != nil {
		return err
	}
	if err = change(p.store, func(c *Change) error { return c.CreateDatabase(testDatabase, nil) }); err != nil {
		err = errors.Join(err, p.store.Close())
		p.store = nil
	}
	return err
}

func (p *player) commit(next model, commit func() error) error {
	p.clock.advance(time.Millisecond)
	p.doubted = append(p.doubted, next)
	if err := commit(); err != nil {
		return err
	}
	p.model, p.doubted = next, nil
	p.history = append(p.history, pastModel{next, p.clock.now()})
	return nil
}

// step makes one change, and names it.
func (p *player) step() (string, error) {
	p.clock.advance(time.Duration(1+p.rng.IntN(3000)) * time.Millisecond)
	if p.store == nil {
		return "open", p.open()
	}
	name := p.tableName()
	table, choice := tableOf(p.store, name), p.rng.IntN(100)
	switch {
	case table == nil:
		return "create", p.change(func(c *Change, next *model) error { return p.create(c, next, name) })
	case choice < 10:
		return "overlapping writes", p.overlap(table)
	case choice < 58:
		return "write", p.write(table)
	case choice < 76:
		return "alter", p.change(func(c *Change, next *model) error { return p.alter(c, next, table) })
	case choice < 81:
		return "write during a merge", p.overtake(table)
	case choice < 88:
		return "tidy", p.store.runMaintenance(background)
	case choice < 91:
		return "optimize", p.store.Optimize(background, table)
	case p.store.folder == nil:
		return "clone the store", p.cloneStore()
	case choice < 96:
		return "checkpoint", checkpointNow(p.store)
	}
	err := p.store.Close()
	return "reopen", errors.Join(err, p.open())
}

func (p *player) tableName() string { return string(rune('a' + p.rng.IntN(3))) }

// overtake has a commit come between the start of a merge and its end.
func (p *player) overtake(table *Table) error {
	p.store.maintenance.merging.Lock()
	defer p.store.maintenance.merging.Unlock()
	defer p.store.pin().release()
	v := p.store.visible.Load().version(table.id)
	if err := p.write(table); err != nil {
		return err
	}
	if p.store.isFull(&v.recent) {
		return p.store.maintain(background, func() error { return p.store.sealInBackground(background, v, false) })
	}
	_, err := p.store.mergeNext(background, v)
	return err
}

// cloneStore plays on a clone, which the next check of the original would notice if they shared a write.
func (p *player) cloneStore() error {
	clone, err := p.store.Clone()
	if err != nil {
		return err
	}
	other := &player{rng: p.rng, checks: p.checks, store: clone, model: p.model}
	for table := range clone.Catalog().tables {
		err = errors.Join(err, other.write(table))
	}
	return errors.Join(err, other.model.verify(clone, p.checks), clone.Close())
}

func (p *player) change(steps func(*Change, *model) error) error {
	c, next := p.store.Change(background, 0), p.model.clone()
	defer c.Rollback()
	if err := steps(c, &next); err != nil {
		return err
	}
	return p.commit(next, c.Commit)
}

func (p *player) retains(at time.Time) bool { return p.clock.now().Sub(at) <= p.opts.Retention }

// somePast returns a state that retention covers, if it finds one.
func (p *player) somePast(rng *rand.Rand) (then pastModel, found bool) {
	if n := len(p.history); n > 0 {
		then = p.history[max(n-1-rng.IntN(30), 0)]
	}
	return then, len(p.history) > 0 && p.retains(then.at)
}

func (p *player) verifyPast() error {
	then, found := p.somePast(p.checks)
	if !found {
		return nil
	}
	past, err := p.store.AsOf(background, then.at)
	if err != nil {
		return err
	}
	defer past.Close()
	tx := p.store.Begin(TxOptions{})
	defer tx.Rollback()
	st := tx.Read(background)
	defer st.Close()
	if err := then.compare(past.Catalog(), st, p.checks); err != nil {
		return fmt.Errorf("as of %s ago: %w", p.clock.now().Sub(then.at), err)
	}
	return nil
}

func (p *player) create(c *Change, next *model, name string) error {
	adopt := func(t modelTable) { next.tables[name] = modelTable{t.columns, t.indexes, maps.Clone(t.rows)} }
	source, dropped := p.tableName(), next.dropped[name]
	then, hasPast := p.somePast(p.rng)
	switch choice := p.rng.IntN(4); {
	case choice == 0 && next.tables[source].rows != nil:
		adopt(next.tables[source])
		_, err := c.CloneTable(tableOf(p.store, source), testDatabase, name, nil)
		return err
	case choice == 1 && hasPast && then.tables[source].rows != nil:
		adopt(then.tables[source])
		past, err := p.store.AsOf(background, then.at)
		if err != nil {
			return err
		}
		defer past.Close()
		_, err = c.CloneTable(past.Catalog().Database(testDatabase).Table(source), testDatabase, name, nil)
		return err
	case choice == 2 && len(dropped) > 0 && p.retains(dropped[len(dropped)-1].at):
		adopt(dropped[len(dropped)-1].modelTable)
		next.dropped[name] = dropped[:len(dropped)-1]
		_, err := c.UndropTable(testDatabase, name)
		return err
	}
	d := definition(name)
	if p.rng.IntN(3) == 0 {
		d.ClusterBy = []int{colAmount}
	}
	table, err := c.CreateTable(d)
	if err != nil {
		return err
	}
	adopt(modelTable{len(d.Columns), len(d.Indexes), map[int64]row{}})
	l, err := c.Load(table)
	if err != nil {
		return err
	}
	defer l.Abort()
	if err = l.Append(batchOf(table, p.newRows(next.tables[name], p.rng.IntN(20)))); err == nil {
		_, err = l.Finish()
	}
	return err
}

func (p *player) alter(c *Change, next *model, table *Table) (err error) {
	name, d := table.Name(), table.Definition()
	t := next.tables[name]
	edit := func(f func(row) row) {
		for key, r := range t.rows {
			t.rows[key] = f(slices.Clone(r))
		}
	}
	switch choice := p.rng.IntN(10); {
	case choice < 2:
		next.dropped[name] = append(next.dropped[name], droppedModel{t, p.clock.now()})
		delete(next.tables, name)
		return c.DropTable(table)
	case choice == 2:
		clear(t.rows)
		_, err = c.TruncateTable(table)
		return err
	case choice == 3:
		next.view = fmt.Sprint(p.rng.Uint32())
		return c.PutObject(testDatabase, Object{"view", "v", []byte(next.view)})
	case choice == 4:
		edit(func(r row) row {
			return append(r[:colAmount], append(row{num(r[colAmount].Int() + 1)}, r[colAmount+1:]...)...)
		})
		_, err = c.RewriteTable(table, d, func(old, r row) error {
			copy(r, old)
			r[colAmount] = num(old[colAmount].Int() + 1)
			return nil
		})
		return err
	case choice == 5 && t.indexes > byAmount:
		d.Indexes = d.Indexes[:byAmount]
	case choice <= 6 && t.indexes == byAmount:
		d.Indexes = append(d.Indexes, definition(name).Indexes[byAmount])
	case choice == 7:
		d.ClusterBy = [][]int{nil, {colAmount}, {colName, colKey}}[p.rng.IntN(3)]
	case t.columns > colAmount+2:
		d.Columns = slices.Delete(d.Columns, colAmount+1, colAmount+2)
		edit(func(r row) row { return slices.Delete(r, colAmount+1, colAmount+2) })
	default:
		fill := num(p.rng.IntN(9))
		d.Columns = append(d.Columns, Column{Name: fmt.Sprint("c", p.rng.Uint32()), Type: types.BigInt, Fill: fill})
		edit(func(r row) row { return append(r, fill) })
	}
	if other := p.tableName(); next.tables[other].rows == nil {
		delete(next.tables, name)
		d.Name = other
	}
	next.tables[d.Name] = modelTable{len(d.Columns), len(d.Indexes), t.rows}
	_, err = c.AlterTable(table, d)
	return err
}

const keyRange = 120

func (p *player) newRow(t modelTable) row {
	r := plain(p.rng.IntN(keyRange), p.rng.IntN(12))
	if p.rng.IntN(2) == 0 {
		r[colName] = text(fmt.Sprint([]string{"é", "E", "n"}[p.rng.IntN(3)], p.rng.IntN(keyRange)))
		if p.rng.IntN(4) == 0 { // long enough for the log to leave it out of an update
			r[colName] = text(r[colName].Str() + strings.Repeat("~", minPartialRow))
		}
	}
	for len(r) < t.columns {
		r = append(r, num(p.rng.IntN(1000)))
	}
	return r
}

// newRows adds up to n rows to a model, and returns them.
func (p *player) newRows(t modelTable, n int) (rows []row) {
	for range n {
		if r := p.newRow(t); t.admits(r, nil) {
			t.rows[r[colKey].Int()], rows = r, append(rows, r)
		}
	}
	return rows
}

func (p *player) write(table *Table) error {
	tx := p.pool.Begin(p.store, TxOptions{Isolation: Isolation(p.rng.IntN(3))})
	next := p.model.clone()
	defer tx.Rollback()
	w, err := tx.Writer(background, table)
	if err != nil {
		return err
	}
	t := next.tables[table.Name()]
	mark, marked := tx.Savepoint(), maps.Clone(t.rows)
	for n := 1 + p.rng.IntN(14); n > 0 && err == nil; n-- {
		switch choice := p.rng.IntN(27); choice {
		case 0:
			mark = tx.Savepoint()
			marked = maps.Clone(t.rows)
		case 1:
			tx.RollbackTo(mark)
			clear(t.rows)
			maps.Copy(t.rows, marked)
		case 2:
			st := tx.Read(background)
			err = t.compare(table, st, p.checks)
			st.Close()
		case 3:
			err = loadRows(w, p.newRows(t, p.rng.IntN(30)))
		case 4:
			before := maps.Clone(t.rows)
			if rows := p.newRows(t, 12); len(rows) > 0 {
				all := t.sorted()
				err = expectDuplicate(true, loadRows(w, append(rows, all[p.rng.IntN(len(all))])))
			}
			clear(t.rows)
			maps.Copy(t.rows, before)
		case 5, 6:
			err = p.rewrite(w, t, func(int64) bool { return true })
		case 7:
			err = p.deleteAll(w, t)
		default:
			err = cmp.Or(p.writeRow(w, t, choice%3), t.compareGlance(tx, table, num(p.checks.IntN(keyRange))))
		}
	}
	if err != nil || p.rng.IntN(10) == 0 {
		return err
	}
	return p.commit(next, tx.Commit)
}

func expectDuplicate(expected bool, err error) error {
	switch duplicate := err != nil && sqlerr.CodeOf(err) == 1062; {
	case expected && duplicate:
		return nil
	case expected && err == nil || duplicate:
		return errors.Join(errDiverged, err)
	}
	return err
}

func (p *player) writeRow(w *Writer, t modelTable, kind int) error {
	r := p.newRow(t)
	if kind == 0 || len(t.rows) == 0 {
		admitted := t.admits(r, nil)
		if admitted {
			t.rows[r[colKey].Int()] = r
		}
		_, err := w.Insert(r)
		return expectDuplicate(!admitted, err)
	}
	want := t.sorted()[p.rng.IntN(len(t.rows))]
	id, old, err := find(w, int(want[colKey].Int()), Exclusive)
	if err != nil {
		return err
	}
	if !slices.Equal(old, want) {
		return fmt.Errorf("%w: found %v, want %v", errDiverged, old, want)
	}
	if kind == 1 {
		delete(t.rows, old[colKey].Int())
		return w.Delete(id)
	}
	if p.rng.IntN(3) > 0 {
		r[colKey] = old[colKey]
	}
	for col := range r {
		if p.rng.IntN(2) == 0 {
			r[col] = old[col]
		}
	}
	admitted := t.admits(r, old)
	if admitted {
		delete(t.rows, old[colKey].Int())
		t.rows[r[colKey].Int()] = r
	}
	return expectDuplicate(!admitted, w.Update(id, r))
}
