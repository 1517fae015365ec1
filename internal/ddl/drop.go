package ddl

import (
	"cmp"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

func (d *ddl) drop(c *dialect.Drop) error {
	switch c.Kind {
	case "database":
		return d.dropDatabase(c.Names[0].Name, c.IfExists)
	case "table":
		return d.dropTables(c)
	case "event": // there can be none
		return d.excuse(c.IfExists, sqlerr.ErrNoSuchEvent.New("Unknown event '%s'", c.Names[0].Name))
	case "trigger":
		return d.dropTrigger(c.Names[0], c.IfExists)
	}
	for _, name := range c.Names {
		if err := d.dropObject(c.Kind, name, c.IfExists); err != nil {
			return err
		}
	}
	return nil
}

// checkUnreferenced refuses the change if a table that is left has a foreign key to one that is gone.
func (d *ddl) checkUnreferenced(gone []dialect.Name) error {
	if !d.Settings.ForeignKeyChecks {
		return nil
	}
	refuse := func(child *schema.Table, key *schema.ForeignKey) error {
		return sqlerr.ErrFKCannotDropParent.New(
			"Cannot drop table '%s' referenced by a foreign key constraint '%s' on table '%s'.",
			key.Parent.Name, key.Name, child.Name)
	}
	for _, name := range gone {
		if err := catalog.EachReference(d.change.Catalog(), name, refuse); err != nil {
			return err
		}
	}
	return nil
}

func (d *ddl) dropTables(c *dialect.Drop) error {
	var gone []dialect.Name
	var missing []string
	for _, name := range c.Names {
		name, err := d.Names().Qualify(name)
		if err != nil {
			return err
		}
		if t := d.temporaries.Find(name); t != nil {
			d.temporaries = d.temporaries.With(name, nil)
			err = d.dropTable(t)
		} else if t := catalog.Stored(d.change.Catalog(), name); t != nil && !c.Temporary {
			gone = append(gone, name)
			err = d.change.DropTable(t)
		} else {
			missing = append(missing, name.Database+"."+name.Name)
		}
		if err != nil {
			return err
		}
	}
	if missing != nil {
		unknown := sqlerr.ErrBadTable.New("Unknown table '%s'", strings.Join(missing, ","))
		if err := d.excuse(c.IfExists, unknown); err != nil {
			return err
		}
	}
	return d.checkUnreferenced(gone)
}

// dropTable drops a table. A temporary one stays in the store while the open transaction may have writes for it.
func (d *ddl) dropTable(t *store.Table) error {
	if d.Session.OpenTx() != nil && t.Definition().Temporary {
		d.discarded = append(d.discarded, t)
		return nil
	}
	return d.change.DropTable(t)
}

func (d *ddl) truncate(name dialect.Name) error {
	t, err := d.Names().Table(name)
	if sqlerr.ErrWrongObject.Is(err) {
		return catalog.NoSuchTable(dialect.Name{Database: cmp.Or(name.Database, d.Settings.Database), Name: name.Name})
	}
	if err == nil && d.Settings.ForeignKeyChecks && !t.Temporary {
		err = catalog.EachReference(d.Catalog, t.FullName(), func(child *schema.Table, key *schema.ForeignKey) error {
			if child == t {
				return nil
			}
			return sqlerr.ErrTruncateIllegalFK.New(
				"Cannot truncate a table referenced in a foreign key constraint (`%s`.`%s`, CONSTRAINT `%s`)",
				child.Database, child.Name, key.Name)
		})
	}
	if err != nil {
		return err
	}
	emptied, err := d.change.TruncateTable(t.Stored)
	if err == nil && t.Temporary {
		d.temporaries = d.temporaries.With(t.FullName(), emptied)
	}
	return err
}

func (d *ddl) undrop(name dialect.Name) error {
	db, name, err := d.Names().Database(name)
	if err != nil {
		return err
	}
	if isTaken(db, name.Name) {
		return tableExists(name.Name)
	}
	_, err = d.change.UndropTable(name.Database, name.Name)
	return err
}

func (d *ddl) dropObject(kind string, name dialect.Name, ifExists bool) error {
	name, err := d.Names().Qualify(name)
	if err != nil {
		return err
	}
	if db := d.Catalog.Database(name.Database); db != nil {
		if _, ok := db.Object(kind, name.Name); ok {
			return d.change.DropObject(db.Name, kind, name.Name)
		}
		if kind == catalog.View && db.Table(name.Name) != nil {
			return catalog.WrongObject(name, "VIEW")
		}
	}
	if kind == catalog.View {
		return d.excuse(ifExists, sqlerr.ErrBadTable.New("Unknown table '%s.%s'", name.Database, name.Name))
	}
	return d.excuse(ifExists, catalog.NoSuchRoutine(kind, name))
}
