package dml

import (
	"slices"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// sink takes the many rows of INSERT ... SELECT, CREATE TABLE ... AS, LOAD DATA or an Appender, by the quickest way
// that the table allows: column by column into the store's loader, row by row into the loader, or as single inserts,
// from which a merger may take over.
type sink struct {
	seen     map[string]bool // the unique keys so far, if repeats are skipped
	plan     *insertPlan
	w        *RowWriter
	loader   *store.Loader // nil if each row must be inserted by itself
	columnar bool          // no column's value depends on another's
	row      []types.Value
	pending  *vector.Batch // whole rows on their way to the loader
	view     vector.Batch  // the columns on their way to the loader: borrowed, or converted into pending
	affected int64

	source          []types.Type // of the columns that only ON DUPLICATE KEY UPDATE reads
	merger          *merger
	hasTriedMerging bool
}

func (p *insertPlan) newSink(w *RowWriter, load func() (*store.Loader, error)) (k *sink, err error) {
	w.run.Share()
	w.onlyAdds = !p.replace && p.onDuplicate == nil
	k = &sink{plan: p, w: w, row: make([]types.Value, len(p.Columns))}
	k.pending = vector.NewBatch(p.Types())
	k.view.Cols = make([]*vector.Vector, len(p.Columns))
	if p.needsSingleInserts(w) {
		w.stored.ExpectMany()
		return k, nil
	}
	k.columnar = w.isColumnar() && !p.skipsRepeats
	k.loader, err = load()
	return k, err
}

// needsSingleInserts reports whether a row may meet, or depend on, the rows that are stored before it.
func (p *insertPlan) needsSingleInserts(w *RowWriter) bool {
	handlesConflicts := p.ignore || p.replace || p.onDuplicate != nil
	return handlesConflicts || p.isOwnParent(w) || p.hasTrigger("insert")
}

func (p *insertPlan) isOwnParent(w *RowWriter) bool {
	refersToItself := func(key schema.ForeignKey) bool { return p.Is(p.ParentOf(&key)) }
	return w.checksParents() && slices.ContainsFunc(p.ForeignKeys, refersToItself)
}

// startMerging starts a merger, if it is time to and the statement allows one.
func (k *sink) startMerging() (err error) {
	if k.loader == nil && !k.hasTriedMerging && k.w.Number >= rowsBeforeMerging {
		k.hasTriedMerging = true
		k.merger, err = k.newMerger(k.source)
	}
	return err
}

// put writes a row by itself.
func (k *sink) put(row, source []types.Value) error {
	n, err := k.plan.put(k.w, row, source)
	k.affected += n
	return err
}

// addRow adds k.row, whose given columns have been set. source is for ON DUPLICATE KEY UPDATE.
func (k *sink) addRow(given []bool, source []types.Value) error {
	if err := k.w.SetDefaults(k.row, given); err != nil {
		return err
	}
	switch err := k.startMerging(); {
	case err != nil:
		return err
	case k.merger != nil:
		return k.merger.addRow(source)
	case k.loader == nil:
		return k.put(k.row, source)
	}
	if err := k.w.complete(k.row); err != nil {
		return err
	}
	if err := k.w.checkParents(nil, k.row); err != nil {
		return err
	}
	if k.plan.skipsRepeats && k.isRepeat() {
		return nil
	}
	if k.w.auto >= 0 {
		k.w.ids.used(k.row[k.w.auto])
	}
	k.pending.AppendRow(k.row)
	if k.pending.Len < vector.BatchRows {
		return nil
	}
	return k.flush()
}

// isRepeat reports whether an earlier row has a unique key of k.row. If not, it notes its keys.
func (k *sink) isRepeat() bool {
	var keys []string
	for _, index := range k.plan.Stored.Indexes() {
		key := []byte(index.Name + "\x00")
		counts := index.Unique && len(index.Columns) > 0
		for _, i := range index.Columns {
			key = types.AppendKey(key, k.plan.Columns[i].Type, k.row[i])
			counts = counts && !k.row[i].IsNull()
		}
		if counts && k.seen[string(key)] {
			k.w.run.Session.Warn(session.LevelWarning,
				sqlerr.ErrDupEntry.New("Duplicate entry for key '%s'", index.Name))
			return true
		}
		if counts {
			keys = append(keys, string(key))
		}
	}
	if k.seen == nil {
		k.seen = map[string]bool{}
	}
	for _, key := range keys {
		k.seen[key] = true
	}
	return false
}

func (k *sink) flush() error {
	if k.pending.Len == 0 {
		return nil
	}
	defer k.pending.Clear()
	return k.loader.Append(k.pending)
}

// addBatch adds rows whose first columns are the plan's, of the types from.
func (k *sink) addBatch(rows *vector.Batch, from []types.Type) error {
	k.source = from[len(k.plan.columns):]
	if k.columnar || k.merger != nil && k.merger.takesColumns(rows, from) {
		return k.addColumns(rows, from)
	}
	var source []types.Value
	for r := range rows.Len {
		k.w.Number++
		source = source[:0]
		for c, t := range from {
			v := rows.Cols[c].Value(r)
			if c >= len(k.plan.columns) { // a column that only ON DUPLICATE KEY UPDATE reads
				source = append(source, v)
				continue
			}
			if err := k.w.Set(k.row, k.plan.columns[c], v.As(t)); err != nil {
				return err
			}
		}
		if err := k.addRow(k.plan.given, source); err != nil {
			return err
		}
	}
	return nil
}

// addColumns is addBatch for a columnar sink. With from nil, the rows have the table's types already.
func (k *sink) addColumns(rows *vector.Batch, from []types.Type) error {
	w, first := k.w, k.w.Number
	if err := w.run.Ctx.Err(); err != nil || rows.Len == 0 {
		return err
	}
	for c, i := range k.plan.columns {
		column, v := &w.Columns[i], rows.Cols[c]
		k.view.Cols[i] = v
		if from == nil && w.takesNulls(i, v) {
			continue
		}
		t := column.Type
		if from != nil {
			t = from[c]
		}
		var err error
		if k.view.Cols[i], err = w.convertColumn(k.pending.Cols[i], i, v, t); err != nil {
			return err
		}
	}
	for i, given := range k.plan.given {
		if !given {
			if err := w.setDefault(k.row, i); err != nil {
				return err
			}
			k.pending.Cols[i].Fill(w.Columns[i].Type, k.row[i], rows.Len)
			k.view.Cols[i] = k.pending.Cols[i]
		}
	}
	if w.auto >= 0 {
		k.fillAutoIncrement(rows.Len)
	}
	w.Number = first + int64(rows.Len)
	k.view.Len = rows.Len
	if k.merger != nil {
		all := slices.Concat(k.view.Cols, rows.Cols[len(k.plan.columns):])
		return k.merger.addColumns(&vector.Batch{Cols: all, Len: rows.Len})
	}
	if err := k.checkParents(); err != nil {
		return err
	}
	return k.loader.Append(&k.view)
}

// checkParents checks the foreign keys of the view's rows.
func (k *sink) checkParents() error {
	if !k.w.checksParents() {
		return nil
	}
	keys, err := k.w.parents()
	for r := 0; r < k.view.Len && err == nil; r++ {
		for _, fk := range keys {
			for _, i := range fk.child.columns {
				k.row[i] = k.view.Cols[i].Value(r)
			}
		}
		err = k.w.checkParents(nil, k.row)
	}
	return err
}

// fillAutoIncrement fills the gaps in the view's AUTO_INCREMENT column.
func (k *sink) fillAutoIncrement(rows int) {
	w := k.w
	given := k.view.Cols[w.auto]
	out := vector.New(w.Columns[w.auto].Type)
	w.ids.rows = w.Number + int64(rows)
	for r := range rows {
		w.Number++
		v := w.ids.fill(w, given.Value(r))
		w.ids.used(v)
		out.Append(v)
	}
	k.view.Cols[w.auto] = out
}

func (k *sink) finish() (_ *compile.Result, err error) {
	if k.merger != nil {
		if err := k.merger.flush(); err != nil {
			return nil, err
		}
	}
	if k.loader != nil {
		if err := k.flush(); err != nil {
			return nil, err
		}
		if k.affected, err = k.loader.Finish(); err != nil {
			return nil, err
		}
	}
	return k.w.result(k.affected), nil
}

// abort does nothing after finish.
func (k *sink) abort() {
	if k.loader != nil {
		k.loader.Abort()
	}
}
