// Package ddl runs the statements that change the catalog, and those that maintain tables. None is worth compiling.
package ddl

import (
	"errors"
	"strings"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
)

// ddl is one statement that changes the catalog. All its steps are committed together.
type ddl struct {
	*compile.Run
	change      *store.Change
	in          *bind.Namespace
	temporaries *catalog.Temporaries // the session's, once the change is committed
	discarded   []*store.Table       // temporary tables to drop when the session's transaction ends
	result      compile.Result
}

// IsTemporary reports whether a statement says TEMPORARY, and so leaves the open transaction alone.
func IsTemporary(command dialect.Command) bool {
	switch c := command.(type) {
	case *dialect.CreateTable:
		return c.Temporary
	case *dialect.Drop:
		return c.Temporary
	}
	return false
}

// Run runs DDL.
func Run(r *compile.Run, command dialect.Command, in *bind.Namespace) (*compile.Result, error) {
	s, temporary := r.Session, IsTemporary(command)
	if err := s.CheckWritable(); err != nil {
		return nil, err
	}
	if s.InReadOnlyTx() && temporary || s.Settings.TxOptions.ReadOnly {
		return nil, sqlerr.ErrReadOnlyTransaction.New("Cannot execute statement in a READ ONLY transaction.")
	}
	if !temporary {
		if err := s.CommitImplicitly(); err != nil {
			return nil, err
		}
	}
	d := &ddl{
		Run: r, change: r.Store.Change(r.Ctx, s.Settings.DDLLockWait), in: in, temporaries: s.Settings.Temporaries,
	}
	defer d.change.Rollback()
	d.change.SetGate(s.Gate())
	r.Catalog = d.change.Catalog()
	r.Share()
	err := d.run(command)
	if err == nil {
		err = d.change.Commit()
	}
	if isAboutExistence(err) && r.Catalog != r.Store.Catalog() {
		// Another session may have made or dropped the name meanwhile, which IF [NOT] EXISTS and OR REPLACE must see.
		return nil, errors.Join(err, store.ErrSchemaChanged)
	}
	if err != nil {
		return nil, err
	}
	s.Discard(d.discarded)
	s.SetTemporaries(d.temporaries)
	if temporary {
		return &d.result, nil
	}
	if dropsDatabase(command, s.Settings.Database) {
		s.Enter("", s.Settings.Mode)
	}
	return &d.result, s.Commit()
}

func isAboutExistence(err error) bool {
	switch sqlerr.CodeOf(err) {
	case sqlerr.ErrDBExists, sqlerr.ErrDBDropMissing, sqlerr.ErrUnknownDB, sqlerr.ErrTableExists:
		return true
	}
	return false
}

func dropsDatabase(command dialect.Command, name string) bool {
	drop, ok := command.(*dialect.Drop)
	return ok && drop.Kind == "database" && strings.EqualFold(drop.Names[0].Name, name)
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
	case *dialect.AlterRoutine:
		return d.alterRoutine(c)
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
	d.Session.Warn(session.LevelNote, err)
	return nil
}

// source returns the catalog from which a clone is made.
func (d *ddl) source(asOf *dialect.Expr) (*store.Catalog, error) {
	if asOf == nil {
		return d.Catalog, nil
	}
	return d.CatalogAsOf(compile.NewScalar(asOf, d.in))
}

// isTaken reports whether a table or a view has the name.
func isTaken(db *store.Database, name string) bool {
	_, isView := db.Object(catalog.View, name)
	return isView || db.Table(name) != nil
}

func tableExists(name string) error {
	return sqlerr.ErrTableExists.New("Table '%s' already exists", name)
}
