package ddl

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

func (d *ddl) alterTable(c *dialect.AlterTable) error {
	if onlyRenames(c) {
		return d.rename(c.Table, *c.Options.Rename, true)
	}
	old, err := d.Names().Table(c.Table)
	if err != nil {
		return err
	}
	t, changes := old.Draft(), slices.Clone(c.Changes)
	for i, change := range changes {
		if parts, ok := change.(*dialect.Parts); ok {
			changes[i] = d.withImplicitTimestamps(t, d.withParentKeys(t, parts))
		}
	}
	if err := t.Apply(changes, c.Options, d); err != nil {
		return err
	}
	if err := cmp.Or(d.checkEngine(c.Options), d.checkAlgorithm(old, t, c), d.checkPrimaryKey(t)); err != nil {
		return err
	}
	if err := d.followColumns(old, t); err != nil {
		return err
	}
	if err := d.fillColumns(old, t); err != nil {
		return err
	}
	if err := d.checkCopiedDates(old, t, c); err != nil {
		return err
	}
	if d.needsRewrite(old, t) {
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

func onlyRenames(c *dialect.AlterTable) bool {
	to := c.Options.Rename
	return to != nil && len(c.Changes) == 0 && reflect.DeepEqual(c.Options, dialect.TableOptions{Rename: to})
}

// redefine stores a draft that needs no row rewritten.
func (d *ddl) redefine(t *schema.Table) (*schema.Table, error) {
	definition, err := t.Definition()
	if err != nil {
		return nil, err
	}
	return d.altered(d.change.AlterTable(t.Stored, definition))
}

// altered takes what the store returns for a changed table, and gives its definition.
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
			if was < 0 {
				continue
			}
			i := slices.IndexFunc(t.Columns, func(c schema.Column) bool { return c.Origin == was })
			switch {
			case i < 0:
				return false, sqlerr.ErrFKColumnCannotDropChild.New(
					"Cannot drop column '%s': needed in a foreign key constraint '%s' of table '%s'",
					name, key.Name, child.Name)
			case d.Settings.ForeignKeyChecks && isShortened(old.Columns[was].Type, t.Columns[i].Type):
				return false, sqlerr.ErrFKColumnCannotChangeChild.New(
					"Cannot change column '%s': used in a foreign key constraint '%s' of table '%s'",
					name, key.Name, child.Name)
			case t.Columns[i].Name != name:
				key.ParentColumns[k], changed = t.Columns[i].Name, true
			}
		}
		return changed, child.CheckForeignKey(key, t)
	})
}
