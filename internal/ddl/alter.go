package ddl

import (
	"cmp"
	"slices"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/dml"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

func (d *ddl) alterTable(c *dialect.AlterTable) error {
	if c.Options.Rename != nil && len(c.Changes) == 0 && c.Options == (dialect.TableOptions{Rename: c.Options.Rename}) {
		return d.rename(c.Table, *c.Options.Rename, true)
	}
	old, err := d.Names().Table(c.Table)
	if err != nil {
		return err
	}
	t, changes := old.Draft(), slices.Clone(c.Changes)
	for i, change := range changes {
		if parts, ok := change.(*dialect.Parts); ok {
			changes[i] = d.withParentKeys(t, parts)
		}
	}
	if err := t.Apply(changes, c.Options, d); err != nil {
		return err
	}
	if err := d.followColumns(old, t); err != nil {
		return err
	}
	rewrite, err := d.fillColumns(old, t)
	if err != nil {
		return err
	}
	if rewrite {
		t, err = d.rewrite(old, t)
	} else {
		t, err = d.redefine(t)
	}
	if err != nil {
		return err
	}
	if err := d.checkDefinition(t, old); err != nil {
		return err
	}
	if err := d.verifyRows(t, old); err != nil {
		return err
	}
	if auto := t.AutoIncrement(); auto >= 0 && c.Options.AutoIncrement != nil {
		err = d.setAutoIncrement(t, auto, *c.Options.AutoIncrement)
	}
	if err == nil && c.Options.Rename != nil {
		err = d.rename(t.FullName(), *c.Options.Rename, true)
	}
	return err
}

// redefine stores a draft that needs no row rewritten.
func (d *ddl) redefine(t *schema.Table) (*schema.Table, error) {
	definition, err := t.Definition()
	if err != nil {
		return nil, err
	}
	return d.altered(d.change.AlterTable(t.Stored, definition))
}

func (d *ddl) altered(stored *store.Table, err error) (*schema.Table, error) {
	if err != nil {
		return nil, err
	}
	t, err := schema.Of(stored)
	if err == nil && t.Temporary {
		d.temporaries = d.temporaries.With(t.FullName(), stored)
	}
	return t, err
}

// fillColumns says what t's new columns read as in the rows that exist, and reports whether those must be rewritten.
func (d *ddl) fillColumns(old, t *schema.Table) (rewrite bool, err error) {
	for i := range t.Columns {
		switch c := &t.Columns[i]; {
		case c.Origin >= 0:
			was := &old.Columns[c.Origin]
			rewrite = rewrite || !store.SameStorage(was.Type, c.Type) ||
				d.Settings.Shifts(&was.Type) != d.Settings.Shifts(&c.Type) ||
				was.Nullable && !c.Nullable || c.AutoIncrement && !was.AutoIncrement ||
				c.Generated != nil && c.Generated != was.Generated ||
				c.IsNarrower() && (c.Declared != was.Declared || c.SRID != was.SRID)
		case c.DefaultExpr != nil || c.Generated != nil || c.AutoIncrement:
			rewrite = true
		case c.DefaultNow:
			c.Fill = d.Now(c.Type)
		case c.Default.IsNull() && !c.Nullable:
			c.Fill = schema.Zero(c.Type)
			if mode := d.Settings.Mode; c.Type.HasDate() && mode.Strict && mode.NoZeroDate &&
				d.Store.RowCount(old.Stored) > 0 {
				return false, types.Zero.Error(c.Type, types.ToText(c.Type, c.Fill), c.Name, 1)
			}
		default:
			c.Fill = c.Default
		}
	}
	return rewrite, nil
}

// rewrite stores a draft, and passes each row through a RowWriter.
func (d *ddl) rewrite(old, t *schema.Table) (*schema.Table, error) {
	target, err := dml.NewTarget(d.Catalog, t)
	if err != nil {
		return nil, err
	}
	definition, err := t.Like(t.FullName()).Definition()
	if err != nil {
		return nil, err
	}
	whole, err := t.Definition()
	if err != nil {
		return nil, err
	}
	definition.Meta = whole.Meta
	w := dml.NewRowWriter(d.Run, target, false)
	next := d.Store.AutoIncrement(old.Stored)
	auto := t.AutoIncrement()
	given := make([]bool, len(t.Columns))
	for i, c := range t.Columns {
		given[i] = c.Origin >= 0 || c.DefaultExpr == nil
	}
	rewritten, err := d.altered(d.change.RewriteTable(old.Stored, definition, func(was, row []types.Value) error {
		w.Number++
		if err := cmp.Or(d.carryOver(w, old, was, row), w.SetDefaults(row, given)); err != nil {
			return err
		}
		if auto >= 0 {
			c := &t.Columns[auto]
			if v := row[auto]; v.IsNull() ||
				v == types.IntValue(0) && !d.Settings.Mode.NoAutoValueOnZero && !old.Columns[c.Origin].AutoIncrement {
				if err := w.Set(row, auto, types.UintValue(next).As(types.BigUint)); err != nil {
					return err
				}
			}
			if v := row[auto]; !v.Wide().Negative() {
				next = max(next, v.Uint()+1)
			}
		}
		return w.Validate(row)
	}))
	if sqlerr.ErrBadNull.Is(err) {
		return nil, sqlerr.ErrInvalidUseOfNull.New("Invalid use of NULL value: %w", err)
	}
	d.result.Affected = w.Number
	if err != nil || auto < 0 {
		return rewritten, err
	}
	return rewritten, d.change.SetAutoIncrement(rewritten.Stored, next)
}

// carryOver fills row from a row of the table as it was.
func (d *ddl) carryOver(w *dml.RowWriter, old *schema.Table, was, row []types.Value) error {
	for i := range w.Columns {
		if c := &w.Columns[i]; c.Origin < 0 {
			row[i] = c.Fill
		} else if from := old.Columns[c.Origin].Type; from == c.Type && !c.IsNarrower() {
			row[i] = was[c.Origin]
			// what a lenient mode stored for no label
		} else if from.Kind == types.Enum && c.Type.Kind == types.Enum && was[c.Origin] == types.IntValue(0) {
			row[i] = types.IntValue(0)
		} else if c.Generated == nil {
			if err := w.Set(row, i, d.Settings.FromRow(was[c.Origin], from)); err != nil {
				return err
			}
		}
	}
	return nil
}

// setAutoIncrement sets the next value, but never to one that a row has.
func (d *ddl) setAutoIncrement(t *schema.Table, column int, next uint64) error {
	snapshot := d.change.Read(d.Ctx)
	defer snapshot.Close()
	err := snapshot.Scan(t.Stored, []int{column}, func(_ store.RowID, row []types.Value) error {
		if !row[0].Wide().Negative() {
			next = max(next, row[0].Uint()+1)
		}
		return nil
	})
	return cmp.Or(err, d.change.SetAutoIncrement(t.Stored, next))
}

// editReferences calls edit with a draft of each key of other tables to parent, and stores those that it changes.
func (d *ddl) editReferences(
	parent *schema.Table, edit func(child *schema.Table, key *schema.ForeignKey) (changed bool, err error),
) error {
	return catalog.EachChild(d.change.Catalog(), parent.FullName(), func(child *schema.Table) error {
		if parent.Temporary || len(child.ForeignKeys) == 0 || child.Stored.ID() == parent.Stored.ID() {
			return nil
		}
		draft, dirty := child.Draft(), false
		for i := range draft.ForeignKeys {
			if key := &draft.ForeignKeys[i]; parent.Is(draft.ParentOf(key)) {
				changed, err := edit(draft, key)
				dirty = dirty || changed
				if err != nil {
					return err
				}
			}
		}
		if !dirty {
			return nil
		}
		_, err := d.redefine(draft)
		return err
	})
}

// followColumns keeps other tables' foreign keys pointing at the columns of old, which is to become t.
func (d *ddl) followColumns(old, t *schema.Table) error {
	return d.editReferences(old, func(child *schema.Table, key *schema.ForeignKey) (changed bool, err error) {
		for k, name := range key.ParentColumns {
			was := old.Column(name)
			i := slices.IndexFunc(t.Columns, func(c schema.Column) bool { return c.Origin == was })
			if was >= 0 && i < 0 {
				return false,
					sqlerr.ErrFKColumnCannotDropChild.New(
						"Cannot drop column '%s': needed in a foreign key constraint '%s' of table '%s'", name,
						key.Name, child.Name)
			}
			if was >= 0 && d.Settings.ForeignKeyChecks && isShortened(old.Columns[was].Type, t.Columns[i].Type) {
				return false,
					sqlerr.ErrFKColumnCannotChangeChild.New(
						"Cannot change column '%s': used in a foreign key constraint '%s' of table '%s'", name,
						key.Name, child.Name)
			}
			if was >= 0 && t.Columns[i].Name != name {
				key.ParentColumns[k], changed = t.Columns[i].Name, true
			}
		}
		return changed, child.CheckForeignKey(key, t)
	})
}
