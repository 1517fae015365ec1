package dml

import (
	"slices"

	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// isSelfContained reports whether the change of one row can neither see nor undo that of another. Then many rows may be
// changed a partition at a time.
func (t *changedTable) isSelfContained(w *RowWriter) bool {
	event := "update"
	if t.set == nil {
		event = "delete"
	}
	if w.ignore || t.hasTrigger(event) {
		return false
	}
	if !w.run.Settings.ForeignKeyChecks {
		return true
	}
	keys, err := t.children()
	return err == nil && !slices.ContainsFunc(keys, func(fk *foreignKey) bool {
		return slices.ContainsFunc(fk.parent.columns, t.mayChange)
	})
}

func (t *changedTable) mayChange(column int) bool {
	c := &t.Columns[column]
	return t.set == nil || t.set.assigned[column] || c.Generated != nil || c.UpdateNow
}

// rowChange returns what is done to each row: a batch at a time where that comes to the same, or else by the row
// writer.
func (t *changedTable) rowChange(w *RowWriter, result *compile.Result) (change store.RowChange, err error) {
	if t.set == nil {
		return change, nil
	}
	change.Row = func(id store.RowID, old []types.Value) error { return t.change(w, id, old, nil, result) }
	set, err := t.set.overColumns(w, len(t.Columns))
	if set == nil || !set.suffice() {
		return change, err
	}
	change.Batch = func(ids []store.RowID, read store.ColumnReader) (*store.NewValues, error) {
		values, err := set.apply(len(ids), read)
		if values != nil {
			w.Number += int64(len(ids))
		}
		return values, err
	}
	return change, nil
}

// rewrite changes many rows of a self-contained table.
func (t *changedTable) rewrite(w *RowWriter, chosen *compile.Chosen, result *compile.Result) error {
	change, err := t.rowChange(w, result)
	if err != nil {
		return err
	}
	rewriter, err := w.stored.Rewriter(change)
	if err != nil {
		return err
	}
	err = chosen.Each(func() error {
		if t.set == nil {
			result.Affected += int64(chosen.Rows.Len)
		}
		return rewriter.Add(chosen.IDs(t.alias).Ints[:chosen.Rows.Len])
	})
	if err != nil {
		return err
	}
	err = rewriter.Finish()
	result.Affected += rewriter.Changed
	if w.run.Session.Options.FoundRows {
		result.Affected += rewriter.Unchanged
	}
	return err
}
