package schema

import (
	"cmp"
	"fmt"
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

// addIndex adds an index. written has the columns that the same statement defines.
func (t *Table) addIndex(d *dialect.Index, written []*dialect.Column) error {
	if d.IfNotExists && t.index(d.Name) != nil {
		return nil
	}
	index := Index{Name: d.Name, Kind: d.Kind, Parser: d.Parser, Comment: d.Comment, Invisible: d.Invisible}
	for _, k := range d.Keys {
		key, err := t.newKey(k, d.Name)
		if err != nil {
			return err
		}
		if d.Kind == "primary" {
			if err := checkPrimaryColumn(key.Column, written); err != nil {
				return err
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

func (t *Table) newKey(d dialect.IndexKey, index string) (key Key, err error) {
	key = Key{Prefix: d.Prefix, Descending: d.Descending}
	if d.Expr != nil {
		key.Expr, err = newExpression(d.Expr, sqlerr.ErrFunctionalIndexFunction, "functional index '"+index+"'")
		return key, err
	}
	i := t.Column(d.Column)
	if i < 0 {
		return key, sqlerr.ErrUnknownKeyColumn.New("Key column '%s' doesn't exist in table", d.Column)
	}
	key.Column = t.Columns[i].Name
	return key, nil
}

// checkPrimaryColumn refuses a column of the primary key that is written with NULL or DEFAULT NULL.
func checkPrimaryColumn(name string, written []*dialect.Column) error {
	for _, c := range written {
		if c.Name != name {
			continue
		}
		defaultsToNull := c.Default != nil && strings.EqualFold(c.Default.Text(), "null")
		if c.Null || defaultsToNull && !c.Primary {
			return sqlerr.ErrPrimaryCannotHaveNull.New(
				"All parts of a PRIMARY KEY must be NOT NULL; if you need NULL in a key, use UNIQUE instead")
		}
		if defaultsToNull && !c.AutoIncrement {
			return sqlerr.ErrInvalidDefault.New("Invalid default value for '%s'", c.Name)
		}
	}
	return nil
}

// ColumnNames returns the name of each part.
func (index *Index) ColumnNames() (names []string) {
	for _, key := range index.Keys {
		names = append(names, key.Column)
	}
	return names
}
