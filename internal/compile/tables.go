package compile

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/foreign"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// maxViews bounds how often one query may expand a view, which also ends views that name each other.
const maxViews = 1000

// Lookup implements bind.Catalog.
func (b *binder) Lookup(database, table string, asOf *sqlparser.AsOf) (bind.Relation, error) {
	names := b.c.Names()
	name, err := names.Qualify(dialect.Name{Database: database, Name: table})
	if err != nil {
		return bind.Relation{}, err
	}
	if catalog.IsInformationSchema(name.Database) {
		return b.informationTable(name, asOf)
	}
	if asOf != nil {
		if names, err = b.namesAsOf(asOf); err != nil {
			return bind.Relation{}, err
		}
	}
	found, err := b.resolve(names, name)
	if found != nil && b.isConfined() && b.views == 0 {
		err = b.c.Settings.Locked.Check(found)
	}
	switch {
	case err != nil:
		return bind.Relation{}, err
	case found != nil:
		return b.storedTable(name, found, asOf != nil), nil
	}
	view, db, err := names.Definition(catalog.View, name)
	switch {
	case err != nil:
		return bind.Relation{}, err
	case view != nil && asOf != nil:
		return bind.Relation{}, sqlerr.Unsupported("AS OF on a view: put it on the view's tables")
	case view != nil:
		return b.view(name, view, db)
	}
	return b.usersTable(names, name, asOf != nil)
}

func (b *binder) namesAsOf(asOf *sqlparser.AsOf) (catalog.Names, error) {
	if asOf.Time == nil {
		return catalog.Names{}, sqlerr.Unsupported("a range of times after a table's name")
	}
	b.program.singleUse = true
	past, err := b.c.CatalogAsOf(ScalarOf(asOf.Time, b.in))
	names := b.c.Names().In(past)
	names.Temporaries = nil
	return names, err
}

// resolve asks the session's provider for a table. It returns nil if there is none of that name.
func (b *binder) resolve(names catalog.Names, name dialect.Name) (*schema.Table, error) {
	provider := b.c.run.runner.provider
	ctx := catalog.WithNames(b.c.Ctx, b.c.Store, names)
	db, err := provider.Database(ctx, name.Database)
	if sql.ErrDatabaseNotFound.Is(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	table, found, err := db.GetTableInsensitive(ctx, name.Name)
	if !found || err != nil {
		return nil, err
	}
	return catalog.TableOf(table), nil
}

func (b *binder) storedTable(name dialect.Name, t *schema.Table, isPast bool) bind.Relation {
	b.readsDatesOf(t.Stored)
	if !isPast {
		b.program.tables = append(b.program.tables, tableSize{t.Stored, b.c.Store.RowCount(t.Stored)})
	}
	return bind.Relation{
		Database: name.Database, Stored: t.Stored, Invisible: t.Invisible(),
		Shown:    t.ShownTypes(),
		HasIndex: t.HasVisibleIndex,
	}
}

func (b *binder) view(name dialect.Name, d *catalog.Definition, db *store.Database) (bind.Relation, error) {
	b.views++
	if b.views > maxViews {
		return bind.Relation{}, sqlerr.ErrViewRecursive.New(
			"`%s`.`%s` contains view recursion, or the query uses views more than %d times",
			db.Name, name.Name, maxViews)
	}
	tree, err := d.ViewQuery(b.c.Ctx)
	return bind.Relation{
		Database:     name.Database,
		View:         tree,
		ViewDatabase: cmp.Or(d.Database, name.Database),
		Columns:      d.View.Columns,
		Sees:         d.Sees,
		Opaque:       d.View.Algorithm == "TEMPTABLE",
		CheckOption:  d.View.Check,
	}, err
}

// usersTable finds a table in the databases that the program provides. Nothing tells when such a table changes, so it
// is looked up again for each run.
func (b *binder) usersTable(names catalog.Names, name dialect.Name, isPast bool) (bind.Relation, error) {
	db := names.Extensions.Database(name.Database)
	if db == nil {
		_, name, err := names.Database(name)
		return bind.Relation{}, cmp.Or(err, catalog.NoSuchTable(name))
	}
	table, err := foreign.Lookup(b.c.Ctx, db, name.Name)
	switch {
	case err != nil:
		return bind.Relation{}, err
	case table == nil:
		return bind.Relation{}, catalog.NoSuchTable(name)
	case isPast:
		return bind.Relation{}, sqlerr.Unsupported("AS OF on a table that the program provides")
	}
	b.program.singleUse = true
	return bind.Relation{Database: name.Database, Foreign: table}, nil
}

func (b *binder) informationTable(name dialect.Name, asOf *sqlparser.AsOf) (bind.Relation, error) {
	if asOf != nil {
		return bind.Relation{}, sqlerr.ErrSyntax.New(
			"You have an error in your SQL syntax: information_schema has no past for AS OF to read")
	}
	table, err := b.systemTable(name.Name, false, nil)
	return bind.Relation{Database: name.Database, Foreign: table}, err
}

// systemTable returns a table whose rows come from the run that is being compiled, so its program is not kept.
func (b *binder) systemTable(name string, isFunction bool, args []types.Typed) (*plan.Foreign, error) {
	b.program.singleUse = true
	b.program.usesSession = true
	return b.c.run.runner.Dispatcher.SystemTable(b.c, name, isFunction, args)
}

// ProfileFunction is the table function that describes the statement before.
const ProfileFunction = "query_profile"

// Stock implements bind.Catalog.
func (b *binder) Stock(source sqlparser.TableExpr) (found bind.Relation, err error) {
	call, ok := source.(*sqlparser.TableFuncExpr)
	if !ok {
		found.Foreign, err = jsonTable(source.(*sqlparser.JSONTableExpr), b.c.Settings.Collation)
		return found, err
	}
	args := make([]types.Typed, len(call.Exprs))
	for i, arg := range call.Exprs {
		e, ok := arg.(*sqlparser.AliasedExpr)
		if !ok {
			return found, sqlerr.ErrWrongArguments.New("Incorrect arguments to %s", call.Name)
		}
		if args[i], err = ScalarOf(e.Expr, b.in).Eval(b.c.run); err != nil {
			return found, err
		}
	}
	name := strings.ToLower(call.Name)
	if open := b.c.Session.Options.TableFunctions[name]; open != nil {
		found.Columnar, err = b.programsTable(name, open, args)
		return found, err
	}
	b.program.readsProfile = b.program.readsProfile || name == ProfileFunction
	found.Foreign, err = b.systemTable(name, true, args)
	return found, err
}

// isConfined reports whether LOCK TABLES limits the tables that the statement may name. It has locked those of triggers
// and functions too.
func (b *binder) isConfined() bool { return b.c.Settings.Locked != nil && !b.in.InRoutine() }

func checkLockedForUpdate(c *Context, q *plan.Query) (err error) {
	trees, _ := q.Trees()
	for _, t := range trees {
		plan.Walk(&t.Root, func(slot *plan.Node) {
			if scan, ok := (*slot).(*plan.Scan); ok && scan.Lock.Mode == plan.ForUpdate {
				err = cmp.Or(err, c.Settings.Locked.CheckWritable(scan.Table))
			}
		})
	}
	return err
}
