package backend

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// The kinds of store.Object. Each holds a schema.Routine as JSON.
const (
	viewKind      = "view"
	procedureKind = "procedure"
	functionKind  = "function"
)

// databaseMeta is what the store keeps for us beside a database's name, as JSON.
type databaseMeta struct{ Collation string }

func databaseCollation(db *store.Database) *types.Collation {
	var meta databaseMeta
	if db != nil && json.Unmarshal(db.Meta, &meta) == nil {
		if c, err := schema.Collation(dialect.Charset{Collation: meta.Collation}, types.Default); err == nil {
			return c
		}
	}
	return types.Default
}

func isInformationSchema(database string) bool {
	return strings.EqualFold(database, "information_schema")
}

var errInformationSchema = sqlerr.ErrDBAccessDenied.New(
	"Access denied to database 'information_schema': it can only be queried")

// qualify fills in the current database.
func (s *session) qualify(name dialect.Name) (dialect.Name, error) {
	name.Database = cmp.Or(name.Database, s.settings.database)
	if name.Database == "" {
		return name, sqlerr.ErrNoDBSelected.New("No database selected")
	}
	return name, nil
}

// databaseIn returns the database of a name, and the name with the database as it was created.
func (s *session) databaseIn(catalog *store.Catalog, name dialect.Name) (*store.Database, dialect.Name, error) {
	name, err := s.qualify(name)
	if err != nil {
		return nil, name, err
	}
	db := catalog.Database(name.Database)
	if isInformationSchema(name.Database) {
		return nil, name, errInformationSchema
	}
	if db == nil {
		return nil, name, sqlerr.ErrUnknownDB.New("Unknown database '%s'", name.Database)
	}
	name.Database = db.Name
	return db, name, nil
}

// storedIn returns the permanent table of a full name, or nil.
func storedIn(catalog *store.Catalog, name dialect.Name) *store.Table {
	if db := catalog.Database(name.Database); db != nil {
		return db.Table(name.Name)
	}
	return nil
}

// tableIn returns a table that is to be changed. A temporary table hides a permanent one.
func (s *session) tableIn(catalog *store.Catalog, name dialect.Name) (*schema.Table, error) {
	db, name, err := s.databaseIn(catalog, name)
	if err != nil {
		return nil, err
	}
	if t := cmp.Or(s.settings.temporaries.find(name), db.Table(name.Name)); t != nil {
		return schema.Of(t)
	}
	if _, ok := db.Object(viewKind, name.Name); ok {
		return nil, sqlerr.ErrWrongObject.New("'%s.%s' is not BASE TABLE", name.Database, name.Name)
	}
	return nil, noSuchTable(name.Database, name.Name)
}

// definition is a stored view, procedure, function or trigger, parsed.
type definition struct {
	schema.Routine
	mode    sqlMode
	view    *dialect.CreateView
	routine *dialect.CreateRoutine
}

func parseDefinition(r schema.Routine) (*definition, error) {
	mode, err := parseSQLMode(r.SQLMode)
	if err != nil {
		return nil, err
	}
	parsed, err := dialect.Parse(context.Background(), r.Text, mode.Mode)
	if err != nil {
		return nil, err
	}
	d := &definition{Routine: r, mode: mode}
	d.view, _ = parsed.Command.(*dialect.CreateView)
	d.routine, _ = parsed.Command.(*dialect.CreateRoutine)
	return d, nil
}

func definitionIn(o store.Object) (*definition, error) {
	var r schema.Routine
	if err := json.Unmarshal(o.Data, &r); err != nil {
		return nil, sqlerr.ErrBadDefinition.New("The definition of %s '%s' cannot be read: %v", o.Kind, o.Name, err)
	}
	r.Name = o.Name
	return parseDefinition(r)
}

// maxViews bounds how often one query may expand a view, which also ends views that name each other.
const maxViews = 1000

// Lookup implements bind.Catalog.
func (b *binder) Lookup(database, table string, asOf *sqlparser.AsOf) (bind.Relation, error) {
	name, err := b.x.qualify(dialect.Name{Database: database, Name: table})
	if err != nil {
		return bind.Relation{}, err
	}
	relation, catalog := bind.Relation{Database: name.Database}, b.x.catalog
	if isInformationSchema(name.Database) && asOf != nil {
		return relation,
			sqlerr.ErrSyntax.New(
				"You have an error in your SQL syntax: information_schema has no past for AS OF to read")
	}
	if isInformationSchema(name.Database) {
		relation.Foreign, err = b.informationTable(table)
		return relation, err
	}
	if asOf != nil {
		b.program.once = true
		if asOf.Time == nil {
			return relation, unsupported("a range of times after a table's name")
		}
		if catalog, err = b.x.catalogAsOf(scalarOfTree(asOf.Time, b.scope, false)); err != nil {
			return relation, err
		}
	}
	db, name, err := b.x.databaseIn(catalog, name)
	if err != nil {
		return relation, err
	}
	stored := db.Table(table)
	if asOf == nil {
		stored = cmp.Or(b.x.settings.temporaries.find(name), stored)
		if stored != nil {
			b.program.tables = append(b.program.tables, tableSize{stored, b.x.engine.store.RowCount(stored)})
		}
	}
	if stored != nil {
		t, err := schema.Of(stored)
		if err == nil {
			relation.Stored, relation.Invisible = stored, t.Invisible()
		}
		return relation, err
	}
	object, ok := db.Object(viewKind, table)
	if !ok {
		return relation, noSuchTable(name.Database, table)
	}
	if asOf != nil {
		return relation, unsupported("AS OF on a view: put it on the view's tables")
	}
	b.views++
	if b.views > maxViews {
		return relation,
			sqlerr.ErrViewRecursive.New("`%s`.`%s` contains view recursion, or the query uses views more than %d times",
				name.Database, table, maxViews)
	}
	d, err := definitionIn(object)
	if err != nil {
		return relation, err
	}
	relation.Columns = d.view.Columns
	relation.Opaque = d.view.Algorithm == "TEMPTABLE"
	relation.View, err = d.viewQuery(b.x.ctx)
	return relation, err
}

// catalogAsOf returns the catalog of a past time, whose tables stay readable until the statement is over.
func (x *execution) catalogAsOf(when *scalar) (*store.Catalog, error) {
	v, err := when.eval(x)
	if err != nil {
		return nil, err
	}
	micros, fault := types.Convert(v.Value, v.Type, types.Datetime6)
	if fault != types.OK || micros.IsNull() {
		return nil, sqlerr.ErrTruncatedWrongValue.New("Incorrect datetime value: '%s' for AS OF", v.Text())
	}
	// The last nanosecond of that microsecond, so that a time read after a commit never lies before it.
	past, err := x.engine.store.AsOf(x.ctx, types.InstantOf(micros.Int(), x.settings.zone).Add(999))
	if err != nil {
		return nil, err
	}
	x.pasts = append(x.pasts, past)
	return past.Catalog(), nil
}
