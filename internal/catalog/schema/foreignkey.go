package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

func (t *Table) addForeignKey(d *dialect.ForeignKey) error {
	key := ForeignKey{
		Name:          cmp.Or(d.Name, t.nextName("_ibfk_", t.ConstraintNames())),
		Parent:        d.Parent,
		OnDelete:      d.OnDelete,
		OnUpdate:      d.OnUpdate,
		Columns:       slices.Clone(d.Columns),
		ParentColumns: slices.Clone(d.ParentColumns),
	}
	if strings.EqualFold(key.Parent.Database, t.Database) {
		key.Parent.Database = ""
	}
	if len(key.Columns) != len(key.ParentColumns) || len(key.Columns) == 0 {
		return sqlerr.ErrWrongFKDef.New(
			"Incorrect foreign key definition for '%s': Key reference and table reference don't match", key.Name)
	}
	for i, at := range t.Positions(key.Columns) {
		if at >= 0 {
			key.Columns[i] = t.Columns[at].Name
		}
		if at := t.Column(key.ParentColumns[i]); at >= 0 && t.Is(t.ParentOf(&key)) {
			key.ParentColumns[i] = t.Columns[at].Name
		}
	}
	if t.IndexOn(key.Columns) == nil {
		index := &dialect.Index{Kind: "index", Name: cmp.Or(d.Name, d.Index)}
		for _, column := range key.Columns {
			index.Keys = append(index.Keys, dialect.IndexKey{Column: column})
		}
		if err := t.addIndex(index, nil); err != nil {
			return err
		}
		t.Indexes[len(t.Indexes)-1].Implicit = true
	}
	t.ForeignKeys = append(t.ForeignKeys, key)
	return nil
}

// CheckForeignKey checks a key of t against its parent. A nil parent is one that does not exist yet.
func (t *Table) CheckForeignKey(key *ForeignKey, parent *Table) error {
	if t.IndexOn(key.Columns) == nil {
		return t.neededIndex(key, key.Columns)
	}
	for i, name := range key.Columns {
		c := &t.Columns[t.Column(name)]
		if !c.Nullable && (key.OnDelete == "SET NULL" || key.OnUpdate == "SET NULL") {
			return sqlerr.ErrFKColumnNotNull.New(
				"Column '%s' cannot be NOT NULL: needed in a foreign key constraint '%s' SET NULL", name, key.Name)
		}
		isStoredReader := func(g Column) bool { return !g.Virtual && g.Generated.reads(name) }
		if key.changesChild() && slices.ContainsFunc(t.Columns, isStoredReader) {
			return sqlerr.ErrCannotAddForeign.New(
				"Cannot add foreign key constraint '%s': a stored generated column reads '%s', so it may not cascade",
				key.Name, name)
		}
		if parent == nil {
			continue
		}
		at := parent.Column(key.ParentColumns[i])
		if at < 0 {
			return sqlerr.ErrFKNoColumnParent.New(
				"Failed to add the foreign key constraint. Missing column '%s' for constraint '%s' in the "+
					"referenced table '%s'", key.ParentColumns[i], key.Name, parent.Name)
		}
		if !canRefer(c.Type, parent.Columns[at].Type) {
			return sqlerr.ErrFKIncompatibleColumns.New(
				"Referencing column '%s' and referenced column '%s' in foreign key constraint '%s' are incompatible.",
				name, key.ParentColumns[i], key.Name)
		}
	}
	if parent != nil && parent.IndexOn(key.ParentColumns) == nil {
		return parent.neededIndex(key, key.ParentColumns)
	}
	return nil
}

// canRefer reports whether MySQL lets a column of one type refer to a column of another.
func canRefer(child, parent types.Type) bool {
	switch {
	case parent.IsInteger():
		return child == parent
	case child.Alike(parent):
		return true
	}
	return child.Kind == parent.Kind && (parent.IsLabelled() || parent.Kind == types.Decimal)
}

// CanMatch reports whether any row of t can have a parent. InnoDB compares a key's bytes, so a number or a time never
// equals one that is stored in another form, or with more of them.
func (t *Table) CanMatch(key *ForeignKey, parent *Table) bool {
	for i, name := range key.Columns {
		own := t.Columns[t.Column(name)].Type
		its := parent.Columns[parent.Column(key.ParentColumns[i])].Type
		decimalsDiffer := own.Kind == types.Decimal && own.Scale != its.Scale
		datesDiffer := own.HasDate() && (own.Kind != its.Kind || storedBytes(own) < storedBytes(its))
		if decimalsDiffer || datesDiffer {
			return false
		}
	}
	return true
}

func (key *ForeignKey) changesChild() bool {
	return slices.ContainsFunc([]string{key.OnDelete, key.OnUpdate}, func(action string) bool {
		return action == "CASCADE" || action == "SET NULL"
	})
}

// neededIndex is the error for a draft that has no index on the columns of a foreign key.
func (t *Table) neededIndex(key *ForeignKey, columns []string) error {
	if t.Stored != nil {
		if old, err := Of(t.Stored); err == nil && old.IndexOn(columns) != nil {
			return sqlerr.ErrDropIndexFK.New("Cannot drop index '%s': needed in a foreign key constraint",
				old.IndexOn(columns).Name)
		}
	}
	return sqlerr.ErrFKNoIndexParent.New(
		"Failed to add the foreign key constraint. Missing index for constraint '%s' in the referenced table '%s'",
		key.Name, t.Name)
}
