package backend

import (
	"context"
	"path/filepath"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/store"
)

// Provider is an open database. It is a sql.DatabaseProvider, and safe for concurrent use: any number of engines and
// connectors may share it.
type Provider struct {
	engineHandle   //nolint:unused // package engine reaches it through an interface
	instance       *instance
	tableFunctions map[string]session.TableFunction
}

type engineHandle = engine.Handle //nolint:unused // see Provider

var _ sql.DatabaseProvider = (*Provider)(nil)

// Open opens a database, and creates it if it is missing.
func Open(o Options) (_ *Provider, err error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	if o.Dir != "" {
		if o.Dir, err = filepath.Abs(o.Dir); err != nil {
			return nil, err
		}
	}
	functions, err := byName(o.TableFunctions)
	if err != nil {
		return nil, err
	}
	in, err := openInstance(o)
	if err != nil {
		return nil, err
	}
	return newProvider(in, o.ReadOnly, functions), nil
}

func newProvider(in *instance, readOnly bool, functions map[string]session.TableFunction) *Provider {
	p := &Provider{instance: in, tableFunctions: functions}
	engine.Attach(p, in.engine, readOnly, functions)
	return p
}

// Close closes the database, unless other providers have its folder open. Transactions that are open by then are lost.
// Closing it again does nothing.
func (p *Provider) Close() error {
	if !engine.Detach(p) {
		return nil
	}
	return p.instance.release()
}

// Clone returns an independent copy of a database in memory. It copies no rows, and so costs the same at any size.
// The copy tells the time by now, or if that is nil by the same clock as p.
func (p *Provider) Clone(now func() time.Time) (*Provider, error) {
	e, err := engine.Of(p)
	if err != nil {
		return nil, err
	}
	clone := &instance{options: p.instance.options}
	if now != nil {
		clone.options.Now = now
	}
	if clone.engine, err = e.Clone(clone.options.Now); err != nil {
		return nil, err
	}
	return newProvider(clone, false, p.tableFunctions), nil
}

// Backup copies the latest commit to a folder that is new or empty, while other work goes on.
// The copy opens like any other database; it has no history.
func (p *Provider) Backup(ctx context.Context, dir string) error {
	e, err := engine.Of(p)
	if err != nil {
		return err
	}
	return e.Backup(ctx, dir)
}

// Database implements sql.DatabaseProvider. It returns a *Database. The name's case does not matter.
func (p *Provider) Database(ctx *sql.Context, name string) (sql.Database, error) {
	if err := p.refresh(ctx); err != nil {
		return nil, err
	}
	if db := p.names(ctx).Catalog.Database(name); db != nil {
		return &Database{provider: p, name: db.Name}, nil
	}
	return nil, sql.ErrDatabaseNotFound.New(name)
}

// HasDatabase implements sql.DatabaseProvider.
func (p *Provider) HasDatabase(ctx *sql.Context, name string) bool {
	return p.names(ctx).Catalog.Database(name) != nil
}

// AllDatabases implements sql.DatabaseProvider.
func (p *Provider) AllDatabases(ctx *sql.Context) (all []sql.Database) {
	for _, db := range p.names(ctx).Catalog.Databases() {
		all = append(all, &Database{provider: p, name: db.Name})
	}
	return all
}

// refresh lets a statement of a stock engine see another process's commits. Firn's own have done so by now.
func (p *Provider) refresh(ctx *sql.Context) error {
	if ctx != nil {
		if _, isFirns := catalog.NamesIn(ctx, p.store()); isFirns {
			return nil
		}
	}
	return p.store().Refresh()
}

func (p *Provider) store() *store.Store { return p.instance.engine.Store() }

// names returns what names mean in ctx. Firn's binder says which version of the catalog it is asking about. Anyone else
// gets the latest, with the temporary tables of their session.
func (p *Provider) names(ctx *sql.Context) catalog.Names {
	if ctx == nil {
		return catalog.Names{Catalog: p.store().Catalog()}
	}
	if names, ok := catalog.NamesIn(ctx, p.store()); ok {
		return names
	}
	if s := p.sessionOf(ctx); s != nil {
		return s.state().Names(p.store().Catalog())
	}
	return catalog.Names{Catalog: p.store().Catalog()}
}
