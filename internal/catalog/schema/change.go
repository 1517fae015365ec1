package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Apply makes the changes of a CREATE or ALTER TABLE to a draft, and checks the outcome. As in MySQL, drops come
// first and keys last, so that a clause may name a column that a later one adds. It does not look at other tables.
func (t *Table) Apply(changes []dialect.Alteration, o dialect.TableOptions, ev Evaluator) error {
	if err := t.setOptions(o); err != nil {
		return err
	}
	hidden := t.takeHidden()
	var dropped []string
	for _, change := range changes {
		if drop, ok := change.(*dialect.DropPart); ok {
			if err := t.drop(drop); err != nil {
				return err
			}
			if drop.Kind == "column" {
				dropped = append(dropped, drop.Name)
			}
		}
	}
	if err := t.renameColumns(changes); err != nil {
		return err
	}
	for _, change := range changes {
		if set, ok := change.(*dialect.SetVisible); ok && set.Index != "" {
			if err := t.setIndexVisible(set); err != nil {
				return err
			}
			continue
		}
		if err := t.changeColumns(change, ev); err != nil {
			return err
		}
	}
	for _, change := range changes {
		if parts, ok := change.(*dialect.Parts); ok {
			if err := t.addConstraints(parts); err != nil {
				return err
			}
		}
	}
	if o.ClusterBy != nil {
		if err := t.setClusterKey(o.ClusterBy); err != nil {
			return err
		}
	}
	for _, name := range dropped {
		if t.Column(name) < 0 {
			if err := t.checkUnused(name); err != nil {
				return err
			}
		}
	}
	if err := t.checkPartitionColumns(); err != nil {
		return err
	}
	if err := t.addHidden(hidden, ev); err != nil {
		return err
	}
	return t.validate()
}

func (t *Table) setOptions(o dialect.TableOptions) error {
	collation, err := Collation(o.Charset, t.DefaultCollation())
	if err != nil {
		return err
	}
	t.Collation = collation.ID.Name()
	if err := t.setStorageOptions(o); err != nil {
		return err
	}
	if o.Comment != nil {
		t.Comment = *o.Comment
	}
	for i := range t.Columns {
		if c := &t.Columns[i]; o.Convert && c.Type.Collation != nil && c.Type.Collation != types.Binary {
			c.Type.Collation = collation
			c.Declared = Declare(c.Type)
		}
	}
	return nil
}

// remove takes the elements that match out of a list, and reports whether there were any.
func remove[T any](list *[]T, match func(T) bool) bool {
	n := len(*list)
	*list = slices.DeleteFunc(*list, match)
	return len(*list) < n
}

func (t *Table) dropColumn(name string) (found bool) {
	named := func(other string) bool { return strings.EqualFold(other, name) }
	if !remove(&t.Columns, func(c Column) bool { return named(c.Name) }) {
		return false
	}
	for i := range t.Indexes {
		index := &t.Indexes[i]
		shrank := remove(&index.Keys, func(k Key) bool { return named(k.Column) })
		if shrank {
			index.ID = 0 // so that the store builds it anew
		}
	}
	remove(&t.Indexes, func(index Index) bool { return len(index.Keys) == 0 })
	remove(&t.Checks, func(c Check) bool { return len(c.Expr.Columns) == 1 && named(c.Expr.Columns[0]) })
	remove(&t.ClusterBy, func(k Key) bool { return named(k.Column) })
	return true
}

func (t *Table) dropPart(kind, name string) (found bool) {
	named := func(other string) bool { return strings.EqualFold(other, name) }
	switch kind {
	case "column":
		return t.dropColumn(name)
	case "foreign":
		return remove(&t.ForeignKeys, func(k ForeignKey) bool { return named(k.Name) })
	case "check":
		return remove(&t.Checks, func(c Check) bool { return named(c.Name) })
	case "index":
		return remove(&t.Indexes, func(i Index) bool { return named(i.Name) })
	case "constraint": // the first of these kinds that has the name
		return t.dropPart("foreign", name) ||
			t.dropPart("check", name) ||
			remove(&t.Indexes, func(i Index) bool { return named(i.Name) && i.IsUnique() })
	}
	return false
}

func (t *Table) drop(d *dialect.DropPart) error {
	found := t.dropPart(d.Kind, d.Name)
	switch {
	case found || d.IfExists:
		return nil
	case d.Kind == "constraint":
		return sqlerr.ErrConstraintNotFound.New("Constraint '%s' does not exist.", d.Name)
	case d.Kind == "check":
		return sqlerr.ErrCheckNotFound.New("Check constraint '%s' is not found in the table.", d.Name)
	default:
		return sqlerr.ErrCannotDropFieldOrKey.New("Can't DROP '%s'; check that column/key exists", d.Name)
	}
}

// checkUnused refuses to let go of a column's name while an expression reads it.
func (t *Table) checkUnused(name string) error {
	for _, c := range t.Columns {
		if c.Generated.reads(name) {
			return sqlerr.ErrDependentByGeneratedColumn.New("Column '%s' has a generated column dependency.", name)
		}
		if c.DefaultExpr.reads(name) {
			return sqlerr.ErrDependentByDefault.New(
				"Column '%s' of table '%s' has a default value expression dependency and cannot be dropped or "+
					"renamed.", name, t.Name)
		}
	}
	for _, c := range t.Checks {
		if c.Expr.reads(name) {
			return sqlerr.ErrDependentByCheckConstraint.New(
				"Check constraint '%s' uses column '%s', hence column cannot be dropped or renamed.", c.Name, name)
		}
	}
	for _, index := range t.Indexes {
		if slices.ContainsFunc(index.Keys, func(k Key) bool { return k.Expr.reads(name) }) {
			return sqlerr.ErrDependentByFunctionalIndex.New(
				"Column '%s' has a functional index dependency and cannot be dropped or renamed.", name)
		}
	}
	if slices.ContainsFunc(t.ClusterBy, func(k Key) bool { return k.Expr.reads(name) }) {
		return sqlerr.ErrDependentByFunctionalIndex.New(
			"Column '%s' is in an expression of CLUSTER BY and cannot be dropped or renamed.", name)
	}
	for _, key := range t.ForeignKeys {
		if t.Column(name) < 0 && containsName(key.Columns, name) {
			return sqlerr.ErrFKColumnCannotDrop.New("Cannot drop column '%s': needed in a foreign key constraint '%s'",
				name, key.Name)
		}
	}
	return nil
}

func (t *Table) find(column string) (int, error) {
	i := t.Column(column)
	if i < 0 {
		return i, sqlerr.ErrUnknownColumn.New("Unknown column '%s' in '%s'", column, t.Name)
	}
	return i, nil
}

func (t *Table) changeColumns(change dialect.Alteration, ev Evaluator) error {
	switch c := change.(type) {
	case *dialect.Parts:
		t.Columns = slices.Grow(t.Columns, len(c.Columns))
		for _, d := range c.Columns {
			if err := t.putColumn(d, ev); err != nil {
				return err
			}
		}
	case *dialect.SetDefault:
		i, err := t.find(c.Column)
		if err != nil {
			return err
		}
		t.Columns[i].NoDefault = c.Value == nil && t.Columns[i].Nullable
		return t.Columns[i].setDefault(c.Value, ev)
	case *dialect.SetVisible:
		i, err := t.find(c.Column)
		if err != nil {
			return err
		}
		t.Columns[i].Invisible = !c.On
	case *dialect.EnforceCheck:
		i := slices.IndexFunc(t.Checks, func(check Check) bool { return strings.EqualFold(check.Name, c.Name) })
		if i < 0 {
			return sqlerr.ErrCheckNotFound.New("Check constraint '%s' is not found in the table.", c.Name)
		}
		t.Checks[i].NotEnforced = !c.On
	case *dialect.RenamePart:
		if c.Kind == "column" {
			return nil
		}
		index := t.index(c.From)
		if index == nil || index.Kind == "primary" {
			return sqlerr.ErrUnknownKey.New("Key '%s' doesn't exist in table '%s'", c.From, t.Name)
		}
		index.Name = c.To
	}
	return nil
}

func (t *Table) putColumn(d *dialect.Column, ev Evaluator) error {
	c, err := t.newColumn(d, ev)
	if err != nil {
		return err
	}
	at := len(t.Columns)
	if d.Replaces != "" {
		if at, err = t.find(d.Name); err != nil {
			return err
		}
		old := t.Columns[at]
		c.ID, c.Origin, c.Fill = old.ID, old.Origin, old.Fill
		t.Columns = slices.Delete(t.Columns, at, at+1)
	}
	if d.First {
		at = 0
	} else if d.After != "" {
		if at, err = t.find(d.After); err != nil {
			return err
		}
		at++
	}
	t.Columns = slices.Insert(t.Columns, at, c)
	return nil
}

// renameColumns renames all at once, as each clause names a column as it was before the statement.
func (t *Table) renameColumns(changes []dialect.Alteration) error {
	var pairs []dialect.RenamePart
	for _, change := range changes {
		if c, ok := change.(*dialect.RenamePart); ok && c.Kind == "column" {
			pairs = append(pairs, *c)
		} else if c, ok := change.(*dialect.Parts); ok && len(c.Columns) == 1 && c.Columns[0].Replaces != "" {
			pairs = append(pairs, dialect.RenamePart{From: c.Columns[0].Replaces, To: c.Columns[0].Name})
		}
	}
	names := map[string]string{}
	for _, p := range pairs {
		_, err := t.find(p.From)
		if _, again := names[strings.ToLower(p.From)]; again {
			err = sqlerr.ErrUnknownColumn.New("Unknown column '%s' in '%s'", p.From, t.Name)
		} else if err == nil && !strings.EqualFold(p.From, p.To) {
			err = t.checkUnused(p.From)
		}
		names[strings.ToLower(p.From)] = p.To
		if err != nil {
			return err
		}
	}
	if len(names) == 0 {
		return nil
	}
	rename := func(name *string) { *name = cmp.Or(names[strings.ToLower(*name)], *name) }
	for i := range t.Columns {
		rename(&t.Columns[i].Name)
	}
	for _, index := range t.Indexes {
		for i := range index.Keys {
			rename(&index.Keys[i].Column)
		}
	}
	for _, key := range t.ForeignKeys {
		for i := range key.Columns {
			rename(&key.Columns[i])
			if t.Is(t.ParentOf(&key)) {
				rename(&key.ParentColumns[i])
			}
		}
	}
	for i := range t.ClusterBy {
		rename(&t.ClusterBy[i].Column)
	}
	if name := repeated(t.Columns, func(c *Column) string { return c.Name }); name != "" {
		return sqlerr.ErrDupColumnName.New("Duplicate column name '%s'", name)
	}
	return nil
}

func (t *Table) index(name string) *Index {
	if i := slices.IndexFunc(t.Indexes, func(index Index) bool { return strings.EqualFold(index.Name, name) }); i >= 0 {
		return &t.Indexes[i]
	}
	return nil
}

// Rename gives a draft a new full name. Its keys keep their parents, and constraints named after it follow.
func (t *Table) Rename(to dialect.Name) {
	follow := func(name *string, infix string) {
		if number, ok := strings.CutPrefix(*name, t.Name+infix); ok {
			*name = to.Name + infix + number
		}
	}
	for i := range t.Checks {
		follow(&t.Checks[i].Name, "_chk_")
	}
	for i := range t.ForeignKeys {
		key := &t.ForeignKeys[i]
		follow(&key.Name, "_ibfk_")
		if t.Is(t.ParentOf(key)) {
			key.Parent = to
		} else {
			key.Parent = t.ParentOf(key)
		}
		if strings.EqualFold(key.Parent.Database, to.Database) {
			key.Parent.Database = ""
		}
	}
	t.Database, t.Name = to.Database, to.Name
}

// Like returns a draft of a new table with t's columns, indexes and checks.
func (t *Table) Like(name dialect.Name) *Table {
	d := t.Draft()
	d.Stored, d.ForeignKeys, d.Triggers = nil, nil, nil
	d.Rename(name)
	for i := range d.Columns {
		c := &d.Columns[i]
		c.ID, c.Origin, c.Fill = 0, -1, types.Value{}
	}
	for i := range d.Indexes {
		d.Indexes[i].ID = 0
	}
	for i := range d.Checks {
		d.Checks[i].Name = fmt.Sprint(name.Name, "_chk_", i+1)
	}
	return d
}
