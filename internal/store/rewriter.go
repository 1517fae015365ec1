package store

import (
	"cmp"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// Rewriter updates or deletes many rows, a partition at a time and straight into a load. A predicate of the transaction
// must have locked the rows already. Until Finish, the transaction's own reads may not see what has been done to them.
type Rewriter struct {
	// Changed and Unchanged count the rows for which RowChange.Batch has given values.
	Changed, Unchanged int64

	w      *Writer
	change RowChange
	judge  *loadJudge
	own    writes // as it was for judge, which does not see what spills later
	out    blockSaver
	keys   keyChanges
	result *load // apart from the buffers, which it outlives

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

// RowChange says what a Rewriter does to its rows. The zero value deletes them.
type RowChange struct {
	// Row may call Writer.Update for the row that it is given.
	Row func(id RowID, old []types.Value) error
	// Batch, if set, is tried first, for rows in the order in which they were added. If it returns nil, or another
	// unique key for a row, Row is called after all.
	Batch func(ids []RowID, read ColumnReader) (*NewValues, error)
}

// rewriteShare is the least part of a partition's rows that are changed together. Fewer go through the buffer.
const rewriteShare = 32

// Rewriter returns a rewriter for a statement, or for a part of one.
func (w *Writer) Rewriter(change RowChange) (*Rewriter, error) {
	if err := w.writable(); err != nil {
		return nil, err
	}
	judge, err := w.newLoadJudge()
	if err != nil {
		return nil, err
	}
	r := &Rewriter{w: w, change: change, judge: judge, own: w.set.own, old: make([]types.Value, len(w.table.fields))}
	r.result = new(load)
	r.out = w.tx.store.newBlockSaver(w.tx.newPackWriter(w.table))
	r.keys = w.tx.store.newKeyChanges(w.table.schema, r.out.add)
	return r, nil
}

// Add changes some rows, or leaves that to a later call. It is quickest if rows come in the order of a scan.
func (r *Rewriter) Add(ids []RowID) error {
	base := r.judge.latest.layout
	for _, id := range ids {
		allowed, err := r.judge.allows(id)
		var at rowPosition
		allowed = allowed && r.own.position(id) < 0
		if allowed {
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
	if r.change.Row == nil {
		return r.w.Delete(id)
	}
	old, err := r.w.Lock(id, Exclusive, Block)
	if old == nil {
		return err
	}
	return r.change.Row(id, old)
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
	case r.change.Row == nil:
		return r.deleteChosen(p)
	}
	return r.updateChosen(p)
}

// chosenBatch is some of the chosen rows of a partition, whose columns are decoded when they are asked for.
type chosenBatch struct {
	part    *partitions.Partition
	fields  []partitions.Field
	rows    []int32
	ids     []RowID
	encoded []encoding.Column
	decoded []vector.Vector
	isRead  []bool
}

// column implements ColumnReader.
func (b *chosenBatch) column(col int) (_ *vector.Vector, err error) {
	if b.encoded[col] == nil {
		if b.encoded[col], err = b.part.Column(b.fields, col); err != nil {
			return nil, err
		}
	}
	if !b.isRead[col] {
		b.encoded[col].Decode(&b.decoded[col], 0, b.part.Rows(), b.rows)
		b.isRead[col] = true
	}
	return &b.decoded[col], nil
}

func (b *chosenBatch) read(columns []int) (all []*vector.Vector, err error) {
	all = make([]*vector.Vector, len(columns))
	for k := 0; k < len(columns) && err == nil; k++ {
		all[k], err = b.column(columns[k])
	}
	return all, err
}

func (r *Rewriter) eachBatch(p *partitions.Partition, visit func(*chosenBatch) error) error {
	n := len(r.w.table.fields)
	b := &chosenBatch{
		part: p, fields: r.w.table.fields,
		encoded: make([]encoding.Column, n), decoded: make([]vector.Vector, n), isRead: make([]bool, n),
	}
	for from := 0; from < len(r.rows); from += vector.BatchRows {
		to := min(from+vector.BatchRows, len(r.rows))
		b.rows, b.ids = r.rows[from:to], r.ids[from:to]
		clear(b.isRead)
		if err := visit(b); err != nil {
			return err
		}
		if err := cmp.Or(r.keys.cutIfFull(), r.w.usable()); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rewriter) deleteChosen(p *partitions.Partition) error {
	indexes := r.w.table.indexes
	r.changed = r.changed[:0]
	var key []byte
	err := r.eachBatch(p, func(b *chosenBatch) error {
		for i := range indexes {
			columns, err := b.read(indexes[i].Columns)
			if err != nil {
				return err
			}
			for row, id := range b.ids {
				key = indexes[i].appendKeyAt(key[:0], columns, row)
				r.keys.removeKey(i, key, id)
			}
		}
		for _, row := range b.rows {
			r.changed = append(r.changed, uint32(row))
		}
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
	r.columns = make([]*vector.Vector, len(t.fields))
	r.changed = r.changed[:0]
	err := r.eachBatch(p, r.updateBatch)
	if err != nil || len(r.changed) == 0 {
		return err
	}
	e := r.editOfChanged(p)
	e.to, err = r.out.revise(p, t.fields, r.columns)
	r.result.addEdit(e)
	return err
}

func (r *Rewriter) updateBatch(b *chosenBatch) error {
	if r.change.Batch != nil {
		values, err := r.change.Batch(b.ids, b.column)
		if err != nil {
			return err
		}
		if values != nil {
			return r.updateColumns(b, values)
		}
	}
	columns, err := b.read(r.w.table.all)
	r.w.rewriter = r
	for i := 0; i < len(b.rows) && err == nil; i++ {
		for col, v := range columns {
			r.old[col] = v.Value(i)
		}
		r.id, r.row = b.ids[i], int(b.rows[i])
		err = r.change.Row(r.id, r.old)
	}
	r.w.rewriter = nil
	return err
}

// newColumn returns all values of a column of the partition in hand, to be changed.
func (r *Rewriter) newColumn(col int) (_ *vector.Vector, err error) {
	if r.columns[col] == nil {
		r.columns[col], err = r.judge.latest.layout.part(r.part).Decode(r.w.table.fields, col)
	}
	return r.columns[col], err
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
		column, err := r.newColumn(col)
		if err != nil {
			return err
		}
		column.Set(r.row, v)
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
	if err := r.changeChosen(); err != nil || len(r.result.edits) == 0 {
		return err
	}
	w, l := r.w, r.result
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
