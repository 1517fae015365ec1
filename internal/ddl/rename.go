package ddl

import (
	"cmp"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

func (d *ddl) renameTables(c *dialect.RenameTables) error {
	for _, pair := range c.Pairs {
		if err := d.rename(pair[0], pair[1], false); err != nil {
			return err
		}
	}
	return nil
}

// rename renames a table or a view. Only ALTER TABLE may name the table itself as the target, or a temporary table.
func (d *ddl) rename(from, to dialect.Name, byAlter bool) error {
	draft := d.change.Catalog()
	source, from, err := d.Names().In(draft).Database(from)
	if err != nil {
		return err
	}
	db, to, err := d.Names().In(draft).Database(to)
	if err = cmp.Or(err, schema.CheckName(to.Name, "table", sqlerr.ErrWrongTableName)); err != nil {
		return err
	}
	stored, taken := source.Table(from.Name), isTaken(db, to.Name)
	if temporary := d.temporaries.Find(from); temporary != nil && byAlter {
		stored = temporary
		taken = d.temporaries.Find(to) != nil
		d.temporaries = d.temporaries.With(from, nil)
	}
	view, isView := source.Object(catalog.View, from.Name)
	switch {
	case stored == nil && !isView:
		return catalog.NoSuchTable(from)
	case taken && (catalog.Lower(from) != catalog.Lower(to) || !byAlter && from == to):
		return tableExists(to.Name)
	case stored == nil && byAlter:
		return catalog.WrongObject(from, "BASE TABLE")
	case stored == nil && db != source:
		return sqlerr.ErrForbidSchemaChange.New("Changing schema from '%s' to '%s' is not allowed.", from.Database,
			to.Database)
	case stored == nil:
		view.Name = to.Name
		return cmp.Or(d.change.DropObject(db.Name, catalog.View, from.Name), d.change.PutObject(db.Name, view))
	}
	old, err := schema.Of(stored)
	if err != nil {
		return err
	}
	if db != source && len(old.Triggers) > 0 {
		return errTriggerSchema
	}
	t := old.Draft()
	t.Rename(to)
	if _, err := d.redefine(t); err != nil {
		return err
	}
	return d.editReferences(old, func(child *schema.Table, key *schema.ForeignKey) (bool, error) {
		key.Parent = to
		if strings.EqualFold(to.Database, child.Database) {
			key.Parent.Database = ""
		}
		return true, nil
	})
}
