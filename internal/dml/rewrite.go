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

// rewrite changes many rows of a self-contained table. An updated row still passes through the row writer.
func (t *changedTable) rewrite(w *RowWriter, chosen *compile.Chosen, result *compile.Result) error {
	var update func(store.RowID, []types.Value) error
	if t.set != nil {
		update = func(id store.RowID, old []types.Value) error { return t.change(w, id, old, nil, result) }
	}
	rewriter, err := w.stored.Rewriter(update)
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
	return rewriter.Finish()
}
