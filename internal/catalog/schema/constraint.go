package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

func (t *Table) addConstraints(parts *dialect.Parts) error {
	for _, d := range parts.Indexes {
		if err := t.addIndex(d, parts.Columns); err != nil {
			return err
		}
	}
	for _, d := range parts.Checks {
		name := cmp.Or(d.Name, t.nextName("_chk_", t.ConstraintNames()))
		e, err := newExpression(d.Expr, sqlerr.ErrCheckFunction, "check constraint '"+name+"'")
		if err != nil {
			return err
		}
		t.Checks = append(t.Checks, Check{Name: name, Expr: *e, NotEnforced: d.NotEnforced})
	}
	for _, d := range parts.ForeignKeys {
		if err := t.addForeignKey(d); err != nil {
			return err
		}
	}
	return nil
}

// ConstraintNames returns the names of the checks and foreign keys, which are unique in a database.
func (t *Table) ConstraintNames() (names []string) {
	for _, c := range t.Checks {
		names = append(names, c.Name)
	}
	for _, key := range t.ForeignKeys {
		names = append(names, key.Name)
	}
	return names
}

// nextName numbers a constraint that was given no name.
func (t *Table) nextName(infix string, taken []string) string {
	last := 0
	for _, name := range taken {
		if digits, ok := strings.CutPrefix(name, t.Name+infix); ok {
			n, _ := strconv.Atoi(digits)
			last = max(last, n)
		}
	}
	return fmt.Sprint(t.Name, infix, last+1)
}

func (t *Table) addIndex(d *dialect.Index, written []*dialect.Column) (err error) {
	if d.IfNotExists && t.index(d.Name) != nil {
		return nil
	}
	index := Index{Name: d.Name, Kind: d.Kind, Comment: d.Comment}
	for _, k := range d.Keys {
		key := Key{Prefix: k.Prefix, Descending: k.Descending}
		if k.Expr != nil {
			if key.Expr, err = newExpression(k.Expr, sqlerr.ErrFunctionalIndexFunction,
				"functional index '"+d.Name+"'"); err != nil {
				return err
			}
		} else if i := t.Column(k.Column); i >= 0 {
			key.Column = t.Columns[i].Name
		} else {
			return sqlerr.ErrUnknownKeyColumn.New("Key column '%s' doesn't exist in table", k.Column)
		}
		for _, c := range written {
			if d.Kind != "primary" || c.Name != key.Column {
				continue
			}
			if c.Null || c.Default != nil && strings.EqualFold(c.Default.Text(), "null") && !c.Primary {
				return sqlerr.ErrPrimaryCannotHaveNull.New(
					"All parts of a PRIMARY KEY must be NOT NULL; if you need NULL in a key, use UNIQUE instead")
			}
			if c.Default != nil && strings.EqualFold(c.Default.Text(), "null") && !c.AutoIncrement {
				return sqlerr.ErrInvalidDefault.New("Invalid default value for '%s'", c.Name)
			}
		}
		index.Keys = append(index.Keys, key)
	}
	switch {
	case d.Kind == "primary" && t.index("PRIMARY") != nil:
		return sqlerr.ErrMultiplePriKey.New("Multiple primary key defined")
	case d.Kind == "primary":
		index.Name = "PRIMARY"
	case strings.EqualFold(d.Name, "primary"):
		return sqlerr.ErrWrongNameForIndex.New("Incorrect index name '%s'", d.Name)
	case d.Name == "":
		base := cmp.Or(index.Keys[0].Column, "functional_index")
		index.Name = base
		for n := 2; t.index(index.Name) != nil || strings.EqualFold(index.Name, "primary"); n++ {
			index.Name = fmt.Sprint(base, "_", n)
		}
	}
	remove(&t.Indexes, func(old Index) bool {
		return old.Implicit && index.beginsWith(old.ColumnNames())
	})
	t.Indexes = append(t.Indexes, index)
	return nil
}

// ColumnNames returns the name of each part.
func (index *Index) ColumnNames() (names []string) {
	for _, key := range index.Keys {
		names = append(names, key.Column)
	}
	return names
}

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
