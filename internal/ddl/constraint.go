package ddl

import (
	"slices"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/dml"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// checkDefinition checks what a definition cannot tell by itself: its expressions, and its constraints on other tables.
// old is nil for a new table.
func (d *ddl) checkDefinition(t, old *schema.Table) error {
	draft := d.change.Catalog()
	if err := d.checkExpressions(t); err != nil {
		return err
	}
	if err := d.checkAsMySQL(t, old); err != nil || t.Temporary {
		return err
	}
	for i := range t.ForeignKeys {
		key := &t.ForeignKeys[i]
		parent, err := catalog.Permanent(draft, t.ParentOf(key))
		if err != nil {
			return err
		}
		if parent == nil && d.Settings.ForeignKeyChecks && isNewKey(old, key) {
			return sqlerr.ErrFKCannotOpenParent.New("Failed to open the referenced table '%s'", key.Parent.Name)
		}
		subject := t.Draft()
		if old != nil {
			subject.Stored = old.Stored // so that the error can name an index that was dropped
		}
		if err := d.checkKeyColumns(t, old, key); err != nil {
			return err
		}
		if parent == t {
			parent = subject
		}
		if err := subject.CheckForeignKey(key, parent); err != nil {
			return err
		}
		if d.Settings.MySQLOnly && parent != nil && isNewKey(old, key) && !isUniqueOn(parent, key.ParentColumns) {
			return sqlerr.ErrFKNoUniqueIndexParent.New("Failed to add the foreign key constraint. Missing unique key "+
				"for constraint '%s' in the referenced table '%s'", key.Name, parent.Name)
		}
	}
	return catalog.EachRelated(draft, t, func(other *schema.Table) error {
		return checkAgainst(t, other, old == nil)
	})
}

func isUniqueOn(t *schema.Table, columns []string) bool {
	isColumn := func(k schema.Key, column string) bool { return strings.EqualFold(k.Column, column) }
	return slices.ContainsFunc(t.Indexes, func(index schema.Index) bool {
		return index.IsUnique() && slices.EqualFunc(index.Keys, columns, isColumn)
	})
}

func isShortened(was, is types.Type) bool { return is.IsString() && is.Length < was.Length }

// checkKeyColumns refuses to shorten a column of a foreign key that old had too, which could part a row from its
// parent.
func (d *ddl) checkKeyColumns(t, old *schema.Table, key *schema.ForeignKey) error {
	if !d.Settings.ForeignKeyChecks || isNewKey(old, key) {
		return nil
	}
	for _, name := range key.Columns {
		was, is := old.Column(name), t.Column(name)
		if was >= 0 && is >= 0 && isShortened(old.Columns[was].Type, t.Columns[is].Type) {
			return sqlerr.ErrFKColumnCannotChange.New(
				"Cannot change column '%s': used in a foreign key constraint '%s'", name, key.Name)
		}
	}
	return nil
}

// withParentKeys returns parts of t in which a foreign key that names no columns of its parent has the primary key's.
// With firn_mysql_only, REFERENCES in a column's definition makes no key, as in MySQL before version 9.
func (d *ddl) withParentKeys(t *schema.Table, parts *dialect.Parts) *dialect.Parts {
	filled := *parts
	filled.ForeignKeys = slices.Clone(parts.ForeignKeys)
	if d.Settings.MySQLOnly {
		filled.ForeignKeys = slices.DeleteFunc(filled.ForeignKeys, func(k *dialect.ForeignKey) bool { return k.Inline })
	}
	for i, key := range filled.ForeignKeys {
		name := t.ParentOf(&schema.ForeignKey{Parent: key.Parent})
		// checkDefinition reports a parent that is missing or broken
		parent, _ := catalog.Permanent(d.Catalog, name)
		if key.ParentColumns == nil && parent != nil && parent.PrimaryKey() != nil {
			filled.ForeignKeys[i] = new(*key)
			filled.ForeignKeys[i].ParentColumns = parent.Indexes[0].ColumnNames()
		}
	}
	return &filled
}

// checkAgainst checks t against another table: constraints' names are unique in a database, and a new table must
// fit the keys that were waiting for it.
func checkAgainst(t, other *schema.Table, isNew bool) error {
	if other == t {
		return nil
	}
	sameDatabase := other.Database == t.Database
	for i := range other.ForeignKeys {
		key := &other.ForeignKeys[i]
		if sameDatabase && hasKeyNamed(t, key.Name) {
			return sqlerr.ErrFKDupName.New("Duplicate foreign key constraint name '%s'", key.Name)
		}
		if isNew && t.Is(other.ParentOf(key)) {
			if err := other.CheckForeignKey(key, t); err != nil {
				return err
			}
		}
	}
	for _, check := range other.Checks {
		sameName := func(c schema.Check) bool { return strings.EqualFold(c.Name, check.Name) }
		if sameDatabase && slices.ContainsFunc(t.Checks, sameName) {
			return sqlerr.ErrCheckDupName.New("Duplicate check constraint name '%s'.", check.Name)
		}
	}
	return nil
}

func isNewKey(old *schema.Table, key *schema.ForeignKey) bool {
	return old == nil || !hasKeyNamed(old, key.Name)
}

func hasKeyNamed(t *schema.Table, name string) bool {
	return slices.ContainsFunc(t.ForeignKeys, func(k schema.ForeignKey) bool { return strings.EqualFold(k.Name, name) })
}

func (d *ddl) checkExpressions(t *schema.Table) error {
	target, err := dml.NewTarget(d.change.Catalog(), t)
	if err != nil {
		return err
	}
	return target.CheckExpressions(&d.Context)
}
