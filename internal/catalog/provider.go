package catalog

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/store"
)

// The binder asks a sql.DatabaseProvider for every table. This file has what passes between the two beyond
// go-mysql-server's interfaces: which version of the catalog is meant, and which of the tables are Firn's own.

type namesKey struct{ store *store.Store }

// WithNames returns a context in which the provider of s resolves tables by names, and not in the latest catalog.
func WithNames(ctx *sql.Context, s *store.Store, names Names) *sql.Context {
	return ctx.WithContext(context.WithValue(ctx.Context, namesKey{s}, names))
}

// NamesIn returns what WithNames has put in a context.
func NamesIn(ctx context.Context, s *store.Store) (Names, bool) {
	names, ok := ctx.Value(namesKey{s}).(Names)
	return names, ok
}

// TableHandle is embedded by the sql.Table of a stored table.
type TableHandle struct{ definition *schema.Table }

// NewTableHandle returns the handle of a stored table.
func NewTableHandle(definition *schema.Table) TableHandle { return TableHandle{definition} }

func (h TableHandle) handle() TableHandle { return h }

// TableOf returns the stored table that t stands for, or nil if t is another kind of table.
func TableOf(t sql.Table) *schema.Table {
	if own, ok := t.(interface{ handle() TableHandle }); ok {
		return own.handle().definition
	}
	return nil
}
