package store

import (
	"fmt"
	"maps"
	"slices"
)

// These are the player's steps that change many rows at once.

// rewrite updates or deletes many of the rows whose keys it may touch.
func (p *player) rewrite(w *Writer, t modelTable, mayTouch func(key int64) bool) error {
	var ids []RowID
	var keys []int64
	share := 1 + p.rng.IntN(3)
	for _, r := range t.sorted() {
		if key := r[colKey].Int(); mayTouch(key) && p.rng.IntN(share) == 0 {
			id, _, err := find(w, int(key), Exclusive)
			if err != nil {
				return err
			}
			ids, keys = append(ids, id), append(keys, key)
		}
	}
	slices.Sort(ids)
	update := func(id RowID, old row) error {
		if want := t.rows[old[colKey].Int()]; !slices.Equal(old, want) {
			return fmt.Errorf("%w: rewriting %v, want %v", errDiverged, old, want)
		}
		r := slices.Clone(old)
		r[len(r)-1] = num(p.rng.IntN(12))
		if p.rng.IntN(8) == 0 {
			r[colName] = null
		}
		t.rows[r[colKey].Int()] = r
		return w.Update(id, r)
	}
	if p.rng.IntN(4) == 0 {
		update = nil
		for _, key := range keys {
			delete(t.rows, key)
		}
	}
	rewriter, err := w.Rewriter(RowChange{Row: update})
	if err != nil {
		return err
	}
	if err := rewriter.Add(ids); err != nil {
		return err
	}
	return rewriter.Finish()
}

func (p *player) deleteAll(w *Writer, t modelTable) error {
	if p.rng.IntN(4) > 0 {
		return nil
	}
	rows, done, err := w.DeleteAll()
	if done && rows != int64(len(t.rows)) {
		return fmt.Errorf("%w: %d rows were deleted, want %d", errDiverged, rows, len(t.rows))
	}
	if done {
		clear(t.rows)
	}
	return err
}

// overlap has one transaction rewrite rows of even keys, while others commit changes to those of odd keys, and
// maintenance moves both. The first must go on seeing its snapshot with its own changes.
func (p *player) overlap(table *Table) error {
	isEven := func(key int64) bool { return key%2 == 0 }
	tx := p.store.Begin(TxOptions{})
	own := p.model.clone().tables[table.Name()]
	defer tx.Rollback()
	tx.TakeSnapshot()
	w, err := tx.Writer(background, table)
	for n := 1 + p.rng.IntN(6); n > 0 && err == nil; n-- {
		switch p.rng.IntN(5) {
		case 0:
			err = p.store.Optimize(background, table)
		case 1, 2:
			err = p.rewriteAndCommit(table, func(key int64) bool { return !isEven(key) })
		default:
			err = p.rewrite(w, own, isEven)
		}
		if err == nil {
			st := tx.Read(background)
			err = own.compare(table, st, p.checks)
			st.Close()
		}
	}
	if err != nil {
		return err
	}
	next := p.model.clone()
	rows := next.tables[table.Name()].rows
	maps.DeleteFunc(rows, func(key int64, _ row) bool { return isEven(key) })
	for key, r := range own.rows {
		if isEven(key) {
			rows[key] = r
		}
	}
	return p.commit(next, tx.Commit)
}

func (p *player) rewriteAndCommit(table *Table, mayTouch func(key int64) bool) error {
	tx, next := p.store.Begin(TxOptions{}), p.model.clone()
	defer tx.Rollback()
	w, err := tx.Writer(background, table)
	if err == nil {
		err = p.rewrite(w, next.tables[table.Name()], mayTouch)
	}
	if err != nil {
		return err
	}
	return p.commit(next, tx.Commit)
}
