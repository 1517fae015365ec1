package ddl

import (
	"cmp"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

func (d *ddl) createDatabase(c *dialect.CreateDatabase) error {
	d.result.Affected = 1
	if c.Alter {
		return d.alterDatabase(cmp.Or(c.Name, d.Settings.Database), c.Charset)
	}
	if catalog.IsInformationSchema(c.Name) {
		return catalog.ErrInformationSchema
	}
	if err := schema.CheckName(c.Name, "database", sqlerr.ErrWrongDBName); err != nil {
		return err
	}
	if d.Catalog.Database(c.Name) != nil {
		return d.excuse(c.IfNotExists, sqlerr.ErrDBExists.New("Can't create database '%s'; database exists", c.Name))
	}
	if c.Clone != "" {
		from, err := d.source(c.AsOf)
		if err != nil {
			return err
		}
		return d.change.CloneDatabase(from, c.Clone, c.Name)
	}
	server := dialect.Charset{Collation: d.Session.SystemVariable("collation_server").Text()}
	collation, err := schema.Collation(server, types.Default)
	if err != nil {
		return err
	}
	meta, err := encodeDatabase(c.Charset, collation)
	if err != nil {
		return err
	}
	return d.change.CreateDatabase(c.Name, meta)
}

func (d *ddl) alterDatabase(name string, charset dialect.Charset) error {
	db, _, err := d.Names().Database(dialect.Name{Database: name})
	if err != nil {
		return err
	}
	meta, err := encodeDatabase(charset, catalog.DatabaseCollation(db))
	if err != nil {
		return err
	}
	return d.change.AlterDatabase(name, meta)
}

// encodeDatabase returns what is stored of a database. Its collation is that of charset, if that names any.
func encodeDatabase(charset dialect.Charset, otherwise *types.Collation) ([]byte, error) {
	collation, err := schema.Collation(charset, otherwise)
	if err != nil {
		return nil, err
	}
	return catalog.EncodeDatabase(collation)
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
