package backend

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// ddl is one statement that changes the catalog. All its steps are committed together.
type ddl struct {
	*execution
	change      *store.Change
	scope       *scope
	temporaries *temporaries   // the session's, once the change is committed
	discarded   []*store.Table // likewise
	result      outcome
}

// define runs DDL.
func (x *execution) define(command dialect.Command, in *scope) (*outcome, error) {
	create, _ := command.(*dialect.CreateTable)
	drop, _ := command.(*dialect.Drop)
	temporary := create != nil && create.Temporary || drop != nil && drop.Temporary
	if err := x.checkWritable(); err != nil {
		return nil, err
	}
	if x.tx != nil && x.txOptions.ReadOnly && temporary || x.settings.txOptions.ReadOnly {
		return nil, sqlerr.ErrReadOnlyTransaction.New("Cannot execute statement in a READ ONLY transaction.")
	}
	if !temporary {
		if err := x.commitImplicitly(); err != nil {
			return nil, err
		}
	}
	d := &ddl{
		execution:   x,
		change:      x.engine.store.Change(x.ctx, x.settings.lockWait),
		scope:       in,
		temporaries: x.settings.temporaries,
	}
	defer d.change.Rollback()
	x.catalog = d.change.Catalog()
	x.shared = true
	err := d.run(command)
	if err == nil {
		err = d.change.Commit()
	}
	// Another session may have made or dropped the name meanwhile, which IF [NOT] EXISTS and OR REPLACE must get to
	// see.
	if n := sqlerr.CodeOf(err); (n == sqlerr.ErrDBExists || n == sqlerr.ErrDBDropMissing || n == sqlerr.ErrUnknownDB ||
		n == sqlerr.ErrTableExists) && x.catalog != x.engine.store.Catalog() {
		return nil, errors.Join(err, store.ErrSchemaChanged)
	}
	if err != nil {
		return nil, err
	}
	x.discarded = append(x.discarded, d.discarded...)
	x.settings.temporaries = d.temporaries
	if temporary {
		return &d.result, nil
	}
	x.engine.statements.clear()
	if drop != nil && drop.Kind == "database" && strings.EqualFold(drop.Names[0].Name, x.settings.database) {
		x.enter("", x.settings.mode)
	}
	return &d.result, x.commit()
}

func (d *ddl) run(command dialect.Command) error {
	switch c := command.(type) {
	case *dialect.CreateDatabase:
		return d.createDatabase(c)
	case *dialect.CreateTable:
		return d.createTable(c)
	case *dialect.AlterTable:
		return d.alterTable(c)
	case *dialect.RenameTables:
		return d.renameTables(c)
	case *dialect.Truncate:
		return d.truncate(c.Table)
	case *dialect.Undrop:
		return d.undrop(c.Table)
	case *dialect.CreateView:
		return d.createView(c)
	case *dialect.CreateRoutine:
		return d.createRoutine(c)
	case *dialect.Drop:
		return d.drop(c)
	}
	return sqlerr.ErrSyntax.New("You have an error in your SQL syntax: this statement belongs in a stored routine")
}

// excuse makes an error a note, as IF EXISTS and IF NOT EXISTS do.
func (d *ddl) excuse(excused bool, err error) error {
	if !excused {
		return err
	}
	d.warn("Note", err)
	return nil
}

func (d *ddl) createDatabase(c *dialect.CreateDatabase) error {
	name := c.Name
	d.result.affected = 1
	if c.Alter {
		name = cmp.Or(name, d.settings.database)
	} else if isInformationSchema(name) {
		return errInformationSchema
	} else if err := schema.CheckName(name, "database", sqlerr.ErrWrongDBName); err != nil {
		return err
	} else if d.catalog.Database(name) != nil {
		return d.excuse(c.IfNotExists, sqlerr.ErrDBExists.New("Can't create database '%s'; database exists", name))
	}
	if c.Clone != "" {
		from, err := d.source(c.AsOf)
		if err != nil {
			return err
		}
		return d.change.CloneDatabase(from, c.Clone, name)
	}
	collation, err := schema.Collation(dialect.Charset{Collation: d.variables.value("collation_server").Text()},
		types.Default)
	if c.Alter {
		var db *store.Database
		db, _, err = d.databaseIn(d.catalog, dialect.Name{Database: name})
		collation = databaseCollation(db)
	}
	if err == nil {
		collation, err = schema.Collation(c.Charset, collation)
	}
	if err != nil {
		return err
	}
	meta, err := json.Marshal(databaseMeta{collation.ID.Name()})
	if err != nil {
		return err
	}
	if c.Alter {
		return d.change.AlterDatabase(name, meta)
	}
	return d.change.CreateDatabase(name, meta)
}

// source returns the catalog from which a clone is made.
func (d *ddl) source(asOf *dialect.Expr) (*store.Catalog, error) {
	if asOf == nil {
		return d.catalog, nil
	}
	return d.catalogAsOf(newScalar(asOf, d.scope))
}

func (d *ddl) drop(c *dialect.Drop) error {
	switch c.Kind {
	case "database":
		return d.dropDatabase(c.Names[0].Name, c.IfExists)
	case "table":
		return d.dropTables(c)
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

func (d *ddl) dropDatabase(name string, ifExists bool) error {
	db, _, err := d.databaseIn(d.catalog, dialect.Name{Database: name})
	if sqlerr.ErrUnknownDB.Is(err) {
		return d.excuse(ifExists, sqlerr.ErrDBDropMissing.New("Can't drop database '%s'; database doesn't exist", name))
	}
	if err != nil {
		return err
	}
	d.result.affected = int64(len(db.Tables()) + len(db.Objects(viewKind)))
	if err := d.change.DropDatabase(name); err != nil {
		return err
	}
	var gone []dialect.Name
	for _, t := range db.Tables() {
		gone = append(gone, dialect.Name{Database: name, Name: t.Name()})
	}
	return d.checkUnreferenced(gone)
}

// checkUnreferenced refuses the change if a table that is left has a foreign key to one that is gone.
func (d *ddl) checkUnreferenced(gone []dialect.Name) (err error) {
	for i := 0; i < len(gone) && err == nil && d.settings.foreignKeyChecks; i++ {
		err = eachReference(d.change.Catalog(), gone[i], func(child *schema.Table, key *schema.ForeignKey) error {
			return sqlerr.ErrFKCannotDropParent.New(
				"Cannot drop table '%s' referenced by a foreign key constraint '%s' on table '%s'.", key.Parent.Name,
				key.Name, child.Name)
		})
	}
	return err
}

func (d *ddl) dropTables(c *dialect.Drop) error {
	var gone []dialect.Name
	var missing []string
	for _, name := range c.Names {
		name, err := d.qualify(name)
		if err != nil {
			return err
		}
		if t := d.temporaries.find(name); t != nil {
			d.temporaries, err = d.temporaries.with(name, nil), d.dropTable(t)
		} else if t := storedIn(d.change.Catalog(), name); t != nil && !c.Temporary {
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
		if err := d.excuse(c.IfExists,
			sqlerr.ErrBadTable.New("Unknown table '%s'", strings.Join(missing, ","))); err != nil {
			return err
		}
	}
	return d.checkUnreferenced(gone)
}

// dropTable drops a table. A temporary one stays in the store while the open transaction may have writes for it.
func (d *ddl) dropTable(t *store.Table) error {
	if d.tx != nil && t.Definition().Temporary {
		d.discarded = append(d.discarded, t)
		return nil
	}
	return d.change.DropTable(t)
}

func (d *ddl) truncate(name dialect.Name) error {
	t, err := d.tableIn(d.catalog, name)
	if sqlerr.ErrWrongObject.Is(err) {
		return noSuchTable(cmp.Or(name.Database, d.settings.database), name.Name)
	}
	if err == nil && d.settings.foreignKeyChecks && !t.Temporary {
		err = eachReference(d.catalog, t.FullName(), func(child *schema.Table, key *schema.ForeignKey) error {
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
		d.temporaries = d.temporaries.with(t.FullName(), emptied)
	}
	return err
}

func (d *ddl) undrop(name dialect.Name) error {
	db, name, err := d.databaseIn(d.catalog, name)
	if err != nil {
		return err
	}
	if isTaken(db, name.Name) {
		return tableExists(name.Name)
	}
	_, err = d.change.UndropTable(name.Database, name.Name)
	return err
}

// isTaken reports whether a table or a view has the name.
func isTaken(db *store.Database, name string) bool {
	_, isView := db.Object(viewKind, name)
	return isView || db.Table(name) != nil
}

func tableExists(name string) error {
	return sqlerr.ErrTableExists.New("Table '%s' already exists", name)
}
