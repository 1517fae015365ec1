package ddl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/dml"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// checkDefinition checks what a definition cannot tell by itself: its expressions, and its ties to other tables.
// old is nil for a new table.
func (d *ddl) checkDefinition(t, old *schema.Table) error {
	draft := d.change.Catalog()
	if err := d.checkExpressions(t); err != nil || t.Temporary {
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
	}
	return catalog.EachRelated(draft, t, func(other *schema.Table) error {
		return checkBeside(t, other, old == nil)
	})
}

func isShortened(was, is types.Type) bool { return is.IsString() && is.Length < was.Length }

// checkKeyColumns refuses to shorten a column of a foreign key that old had too, which could part a row from its
// parent.
func (d *ddl) checkKeyColumns(t, old *schema.Table, key *schema.ForeignKey) error {
	for _, name := range key.Columns {
		if !d.Settings.ForeignKeyChecks || isNewKey(old, key) || old.Column(name) < 0 || t.Column(name) < 0 {
			continue
		}
		if isShortened(old.Columns[old.Column(name)].Type, t.Columns[t.Column(name)].Type) {
			return sqlerr.ErrFKColumnCannotChange.New(
				"Cannot change column '%s': used in a foreign key constraint '%s'", name, key.Name)
		}
	}
	return nil
}

// withParentKeys returns parts of t in which a foreign key that names no columns of its parent has the primary key's.
func (d *ddl) withParentKeys(t *schema.Table, parts *dialect.Parts) *dialect.Parts {
	filled := *parts
	filled.ForeignKeys = slices.Clone(parts.ForeignKeys)
	for i, key := range filled.ForeignKeys {
		name := t.ParentOf(&schema.ForeignKey{Parent: key.Parent})
		// checkDefinition reports a parent that is missing or broken
		parent, _ := catalog.Permanent(d.Catalog, name)
		if key.ParentColumns == nil && parent != nil && len(parent.Indexes) > 0 && parent.Indexes[0].Kind == "primary" {
			filled.ForeignKeys[i] = new(*key)
			filled.ForeignKeys[i].ParentColumns = parent.Indexes[0].ColumnNames()
		}
	}
	return &filled
}

// checkBeside checks t against another table: constraints' names are unique in a database, and a new table must
// fit the keys that were waiting for it.
func checkBeside(t, other *schema.Table, isNew bool) error {
	if other == t {
		return nil
	}
	neighbours := other.Database == t.Database
	for i := range other.ForeignKeys {
		key := &other.ForeignKeys[i]
		if neighbours && !isNewKey(t, key) {
			return sqlerr.ErrFKDupName.New("Duplicate foreign key constraint name '%s'", key.Name)
		}
		if isNew && t.Is(other.ParentOf(key)) {
			if err := other.CheckForeignKey(key, t); err != nil {
				return err
			}
		}
	}
	for _, check := range other.Checks {
		if neighbours &&
			slices.ContainsFunc(t.Checks, func(c schema.Check) bool { return strings.EqualFold(c.Name, check.Name) }) {
			return sqlerr.ErrCheckDupName.New("Duplicate check constraint name '%s'.", check.Name)
		}
	}
	return nil
}

func isNewKey(old *schema.Table, key *schema.ForeignKey) bool {
	return old == nil || !slices.ContainsFunc(old.ForeignKeys, func(k schema.ForeignKey) bool {
		return strings.EqualFold(k.Name, key.Name)
	})
}

func (d *ddl) checkExpressions(t *schema.Table) error {
	target, err := dml.NewTarget(d.change.Catalog(), t)
	if err != nil {
		return err
	}
	return target.CheckExpressions(&d.Context)
}

// verifyRows tests the rows of t against the checks and foreign keys that old had not.
func (d *ddl) verifyRows(t, old *schema.Table) error {
	for i := range t.ForeignKeys {
		key := &t.ForeignKeys[i]
		if !slices.ContainsFunc(old.ForeignKeys, func(k schema.ForeignKey) bool { return k.String() == key.String() }) {
			if err := d.verifyForeignKey(t, key); err != nil {
				return err
			}
		}
	}
	added := t.Draft()
	added.Checks = slices.DeleteFunc(added.Checks, func(c schema.Check) bool {
		return c.NotEnforced || slices.ContainsFunc(old.Checks, func(was schema.Check) bool {
			return !was.NotEnforced && was.Expr.Text == c.Expr.Text
		})
	})
	if len(added.Checks) == 0 {
		return nil
	}
	target, err := dml.NewTarget(d.change.Catalog(), added)
	if err != nil {
		return err
	}
	w := dml.NewRowWriter(d.Run, target, false)
	snapshot := d.change.Read(d.Ctx)
	defer snapshot.Close()
	return snapshot.Scan(t.Stored, nil, func(_ store.RowID, row []types.Value) error { return w.RunChecks(row) })
}

// verifyForeignKey looks for a row of t without a parent.
func (d *ddl) verifyForeignKey(t *schema.Table, key *schema.ForeignKey) error {
	if !d.Settings.ForeignKeyChecks {
		return nil
	}
	// Storing the parent again waits for its open writers, and makes later ones look for this key.
	parent, err := catalog.Permanent(d.change.Catalog(), t.ParentOf(key))
	if err == nil && parent != nil && parent != t {
		_, err = d.redefine(parent)
	}
	if err != nil || parent == nil {
		return err
	}
	var present, equal []string
	if !t.CanMatch(key, parent) {
		equal = append(equal, "FALSE")
	}
	for i, column := range key.Columns {
		present = append(present, "c."+dialect.QuoteName(column)+" IS NOT NULL")
		equal = append(equal, "c."+dialect.QuoteName(column)+" = p."+dialect.QuoteName(key.ParentColumns[i]))
	}
	q, err := ownQuery(fmt.Sprintf("SELECT 1 FROM %s c WHERE %s AND NOT EXISTS (SELECT 1 FROM %s p WHERE %s) LIMIT 1",
		quoteFull(t.FullName()), strings.Join(present, " AND "), quoteFull(parent.FullName()),
		strings.Join(equal, " AND ")))
	if err != nil {
		return err
	}
	orphans, err := d.queryDraft(q)
	if err == nil && orphans.Len > 0 {
		return dml.NoParent(t, key)
	}
	return err
}

// queryDraft runs a query on the permanent tables as the change has left them so far.
func (d *ddl) queryDraft(q *compile.Query) (*vector.Batch, error) {
	defer d.Session.SetTemporaries(d.Settings.Temporaries)
	d.Session.SetTemporaries(nil)
	r := d.Within(nil)
	defer r.Close()
	r.Catalog = d.change.Catalog()
	s, err := q.Open(r, d.change.Read(d.Ctx))
	if err != nil {
		return nil, err
	}
	return s.All()
}

// ownQuery parses a query that this package wrote, with every name and string in it quoted.
func ownQuery(text string) (*compile.Query, error) {
	parsed, err := dialect.ParseQuery(text, dialect.Mode{})
	if err != nil {
		return nil, err
	}
	return compile.NewQuery(context.Background(), parsed, nil)
}

func quoteFull(name dialect.Name) string {
	return dialect.QuoteName(name.Database) + "." + dialect.QuoteName(name.Name)
}
