package ddl

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/dml"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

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
	if len(added.Checks) == 0 && (t.Partitioning == nil || reflect.DeepEqual(t.Partitioning, old.Partitioning)) {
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
