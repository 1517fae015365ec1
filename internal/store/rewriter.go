package store

import (
	"cmp"
	"slices"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// Rewriter updates or deletes many rows, a partition at a time and straight into a load. A predicate of the transaction
// must have locked the rows already. Until Finish, the transaction's own reads may not see what has been done to them.
type Rewriter struct {
	w      *Writer
	change func(id RowID, old []types.Value) error // nil deletes
	judge  *loadJudge
	own    writes // as it was for judge, which does not see what spills later
	out    blockSaver
	keys   keyChanges
	result load

	// The rows that have been chosen in one partition.
	part int
	rows []int32
	ids  []RowID

	// While those are changed.
	id      RowID // of the row in hand, or 0
	row     int
	old     []types.Value
	columns []*vector.Vector // all values of the columns that have changed
	changed []uint32
}

// rewriteShare is the least part of a partition's rows that are changed together. Fewer go through the buffer.
const rewriteShare = 32

// Rewriter returns a rewriter that hands each row to change, which may call w.Update for it. If change is nil, the rows
// are deleted.
func (w *Writer) Rewriter(change func(id RowID, old []types.Value) error) (*Rewriter, error) {
	if err := w.writable(); err != nil {
		return nil, err
	}
	judge, err := w.newLoadJudge()
	if err != nil {
		return nil, err
	}
	r := &Rewriter{w: w, change: change, judge: judge, own: w.set.own, old: make([]types.Value, len(w.table.fields))}
	r.out.packs = w.tx.newPackWriter(w.table)
	r.keys = newKeyChanges(w.table.schema, r.out.add)
	return r, nil
}

// Add changes some rows, or leaves that to a later call. It is quickest if rows come in the order of a scan.
func (r *Rewriter) Add(ids []RowID) error {
	base := r.judge.latest.layout
	for _, id := range ids {
		allowed, err := r.judge.allows(id)
		var at rowPosition
		if allowed = allowed && r.own.position(id) < 0; allowed {
			at, allowed, err = base.locate(id)
		}
		switch {
		case err != nil:
		case !allowed:
			err = r.changeOne(id)
		case len(r.rows) > 0 && (at.part != r.part || int32(at.row) <= r.rows[len(r.rows)-1]):
			err = r.changeChosen()
		}
		if err != nil {
			return err
		}
		if allowed {
			r.part = at.part
			r.rows = append(r.rows, int32(at.row))
			r.ids = append(r.ids, id)
		}
	}
	return r.w.usable()
}

func (r *Rewriter) changeOne(id RowID) error {
	if r.change == nil {
		return r.w.Delete(id)
	}
	old, err := r.w.Lock(id, Exclusive, Block)
	if old == nil {
		return err
	}
	return r.change(id, old)
}

func (r *Rewriter) changeChosen() (err error) {
	defer func() { r.rows, r.ids = r.rows[:0], r.ids[:0] }()
	if len(r.rows) == 0 {
		return nil
	}
	p := r.judge.latest.layout.part(r.part)
	switch {
	case len(r.rows) < p.Rows()/rewriteShare:
		for i := 0; i < len(r.ids) && err == nil; i++ {
			err = r.changeOne(r.ids[i])
		}
		return err
	case r.change == nil:
		return r.deleteChosen(p)
	}
	return r.updateChosen(p)
}

// eachChosen decodes some columns of the chosen rows into old, and calls visit for each row.
func (r *Rewriter) eachChosen(p *partitions.Partition, columns []int, visit func() error) (err error) {
	encoded := make([]encoding.Column, len(columns))
	for k, col := range columns {
		if encoded[k], err = p.Column(r.w.table.fields, col); err != nil {
			return err
		}
	}
	defer func() { r.id = 0 }()
	decoded := make([]vector.Vector, len(columns))
	for from := 0; from < len(r.rows); from += vector.BatchRows {
		rows := r.rows[from:min(from+vector.BatchRows, len(r.rows))]
		for k, c := range encoded {
			c.Decode(&decoded[k], 0, p.Rows(), rows)
		}
		for i, row := range rows {
			for k, col := range columns {
				r.old[col] = decoded[k].Value(i)
			}
			r.id, r.row = r.ids[from+i], int(row)
			if err := visit(); err != nil {
				return err
			}
		}
		if err := cmp.Or(r.keys.cutIfFull(), r.w.usable()); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rewriter) deleteChosen(p *partitions.Partition) error {
	t := r.w.table
	var keyColumns []int
	for i := range t.indexes {
		keyColumns = append(keyColumns, t.indexes[i].Columns...)
	}
	slices.Sort(keyColumns)
	r.changed = r.changed[:0]
	err := r.eachChosen(p, slices.Compact(keyColumns), func() error {
		for i := range t.indexes {
			r.keys.remove(i, r.old, r.id)
		}
		r.changed = append(r.changed, uint32(r.row))
		return nil
	})
	r.result.added -= int64(len(r.changed))
	r.result.addEdit(r.editOfChanged(p))
	return err
}

func (r *Rewriter) editOfChanged(p *partitions.Partition) edit {
	e, ids := newEdit(p), make([]uint64, 0, len(r.changed))
	for i, row := range r.rows {
		if n := len(ids); n < len(r.changed) && r.changed[n] == uint32(row) {
			ids = append(ids, uint64(r.ids[i]))
		}
	}
	e.rows.AddMany(r.changed)
	e.ids.AddMany(ids)
	return e
}

func (r *Rewriter) updateChosen(p *partitions.Partition) error {
	t := r.w.table
	r.columns, r.changed = make([]*vector.Vector, len(t.fields)), r.changed[:0]
	r.w.rewriter = r
	err := r.eachChosen(p, t.all, func() error { return r.change(r.id, r.old) })
	r.w.rewriter = nil
	if err != nil || len(r.changed) == 0 {
		return err
	}
	e := r.editOfChanged(p)
	e.to, err = r.out.revise(p, t.fields, r.columns)
	r.result.addEdit(e)
	return err
}

// takes reports whether an update is of the row in hand, and needs no check of a key and no other partition.
func (r *Rewriter) takes(id RowID, row []types.Value) bool {
	t := r.w.table
	for i := range t.indexes {
		if ix := &t.indexes[i]; ix.Unique && !ix.sameValues(r.old, row) {
			return false
		}
	}
	return id == r.id && t.cluster.sameValues(r.old, row)
}

func (r *Rewriter) update(row []types.Value) (err error) {
	t := r.w.table
	for col, v := range row {
		if v == r.old[col] {
			continue
		}
		if err := t.checkValue(col, v); err != nil {
			return err
		}
		if r.columns[col] == nil {
			if r.columns[col], err = r.judge.latest.layout.part(r.part).Decode(t.fields, col); err != nil {
				return err
			}
		}
		r.columns[col].Set(r.row, v)
	}
	for i := range t.indexes {
		if ix := &t.indexes[i]; !ix.Unique && !ix.sameValues(r.old, row) {
			r.keys.remove(i, r.old, r.id)
			r.keys.add(i, row, r.id)
		}
	}
	r.changed = append(r.changed, uint32(r.row))
	r.id = 0
	return nil
}

// Finish changes the rows that are left, and adds all changes to the transaction.
func (r *Rewriter) Finish() (err error) {
	w, l := r.w, &r.result
	if err := r.changeChosen(); err != nil || len(l.edits) == 0 {
		return err
	}
	if l.runs, err = r.keys.finish(w.ctx); err != nil {
		return err
	}
	if err := w.saveLoad(l, r.out.packs); err != nil {
		return err
	}
	if err := w.claimLoad(l); err != nil {
		return err
	}
	w.addLoad(l)
	w.set.added += l.added
	return nil
}

// DeleteAll locks the whole table against other writers and empties it, without reading a row. It does nothing, and
// says so, if the table is small or the transaction's snapshot has other rows.
func (w *Writer) DeleteAll() (rows int64, done bool, err error) {
	if err := w.writable(); err != nil || w.tx.store.RowCount(w.table) < int64(w.tx.store.longBuffer()) {
		return 0, false, err
	}
	everything := Request{Predicate: &types.Predicate{Op: types.And}, Mode: Exclusive, Cover: CoverRows | CoverGaps}
	if err := w.lockPredicate(everything); err != nil || w.outdated() != nil {
		return 0, false, err
	}
	stored := w.tx.latest().version(w.table.id).rows
	rows = stored + w.set.added
	w.tx.saveUndo(w.set)
	w.tx.releaseMemory(int64(w.set.own.bytes))
	w.set.changes = changes{table: w.table, added: -stored}
	w.addLoad(&load{clears: true, runs: make([]sorted.Runs, len(w.table.indexes))})
	return rows, true, w.showChanges()
}
