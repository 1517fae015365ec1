package ddl

import (
	"cmp"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

func (d *ddl) createDatabase(c *dialect.CreateDatabase) error {
	name := c.Name
	d.result.Affected = 1
	if c.Alter {
		name = cmp.Or(name, d.Settings.Database)
	} else {
		if catalog.IsInformationSchema(name) {
			return catalog.ErrInformationSchema
		}
		if err := schema.CheckName(name, "database", sqlerr.ErrWrongDBName); err != nil {
			return err
		}
		if d.Catalog.Database(name) != nil {
			return d.excuse(c.IfNotExists, sqlerr.ErrDBExists.New("Can't create database '%s'; database exists", name))
		}
	}
	if c.Clone != "" {
		from, err := d.source(c.AsOf)
		if err != nil {
			return err
		}
		return d.change.CloneDatabase(from, c.Clone, name)
	}
	collation, err := schema.Collation(dialect.Charset{Collation: d.Session.SystemVariable("collation_server").Text()},
		types.Default)
	if c.Alter {
		var db *store.Database
		db, _, err = d.Names().Database(dialect.Name{Database: name})
		collation = catalog.DatabaseCollation(db)
	}
	if err == nil {
		collation, err = schema.Collation(c.Charset, collation)
	}
	if err != nil {
		return err
	}
	meta, err := catalog.EncodeDatabase(collation)
	if err != nil {
		return err
	}
	if c.Alter {
		return d.change.AlterDatabase(name, meta)
	}
	return d.change.CreateDatabase(name, meta)
}

func (d *ddl) dropDatabase(name string, ifExists bool) error {
	db, _, err := d.Names().Database(dialect.Name{Database: name})
	if sqlerr.ErrUnknownDB.Is(err) {
		return d.excuse(ifExists, sqlerr.ErrDBDropMissing.New("Can't drop database '%s'; database doesn't exist", name))
	}
	if err != nil {
		return err
	}
	d.result.Affected = int64(len(db.Tables()) + len(db.Objects(catalog.View)))
	if err := d.change.DropDatabase(name); err != nil {
		return err
	}
	var gone []dialect.Name
	for _, t := range db.Tables() {
		gone = append(gone, dialect.Name{Database: name, Name: t.Name()})
	}
	return d.checkUnreferenced(gone)
}
