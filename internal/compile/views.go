package compile

import (
	"cmp"
	"slices"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// ViewColumns binds a view to learn its columns.
func ViewColumns(c *Context, name dialect.Name) ([]plan.Output, error) {
	return QueryOf(bind.SelectAll(name), nil).Columns(c)
}

// TableOrView returns a stored table, or else the columns of a view or of a user's table in the form of one.
func TableOrView(c *Context, name dialect.Name) (t *schema.Table, isView bool, err error) {
	t, err = c.Names().Table(name)
	name.Database = cmp.Or(name.Database, c.Settings.Database)
	mayBeUsers := err != nil && c.Settings.Extensions.Database(name.Database) != nil
	if !sqlerr.ErrWrongObject.Is(err) && !mayBeUsers {
		return t, false, err
	}
	outputs, err := ViewColumns(c, name)
	if err != nil {
		return nil, true, err
	}
	columns, err := ColumnsFor(outputs)
	return &schema.Table{Database: name.Database, Name: name.Name, Columns: columns}, true, err
}

// longestComputed is the length beyond which MySQL makes a TEXT or BLOB column for a computed string.
const longestComputed = 512

// ColumnsFor returns a table's column for each output of a query. One that only copies a column inherits its default.
func ColumnsFor(outputs []plan.Output) ([]schema.Column, error) {
	columns := make([]schema.Column, len(outputs))
	for i, o := range outputs {
		switch t := &o.Type; {
		case o.ShortInteger && *t == types.BigInt:
			t.Bits = 32
		case o.Computed && t.Kind == types.Varchar && t.Length > longestComputed:
			t.Kind = types.Text
			t.Length *= uint32(t.Collation.ID.CharacterSet().MaxLength())
		}
		columns[i] = schema.ColumnFor(o.Name, o.Type, !o.NotNull)
		if o.Computed {
			columns[i].DefaultToZero()
		}
		if stored, ok := o.Origin.Table.(*store.Table); ok {
			from, err := schema.Of(stored)
			if err != nil {
				return nil, err
			}
			columns[i].Inherit(&from.Columns[o.Origin.Position])
		}
	}
	return columns, nil
}

// CheckViewQuery binds the query of a new view, which must mean the same in every session.
func CheckViewQuery(c *Context, q *dialect.Query) error {
	tree, err := q.Select(c.Ctx)
	if err != nil {
		return err
	}
	b := newBinder(c, nil)
	if _, err := bind.Query(c.Ctx, tree, b.options()); err != nil {
		return err
	}
	if len(b.program.slots) > 0 || b.assigned != nil || len(c.Args) > 0 {
		return sqlerr.ErrViewSelectVariable.New("View's SELECT contains a variable or parameter")
	}
	return nil
}

// ExpandStars returns a query's text with the columns that each * stands for now. It returns "" if there is no *,
// or if the query does not bind, before or after: a derived table may have a column that no name reaches.
func ExpandStars(c *Context, q *dialect.Query, mode dialect.Mode, database string) string {
	lists := map[*sqlparser.StarExpr]string{}
	binds := func(tree sqlparser.SelectStatement) bool {
		options := c.BindOptions(nil)
		options.Database = database
		options.Star = func(star *sqlparser.StarExpr, list string) { lists[star] = list }
		_, err := bind.Query(c.Ctx, tree, options)
		return err == nil
	}
	stars, err := q.Stars(c.Ctx)
	if err != nil || stars.None() || !binds(stars.Tree) {
		return ""
	}
	text := stars.Expand(lists)
	if text == "" {
		return ""
	}
	expanded, err := dialect.ParseQuery(text, mode)
	if err != nil {
		return ""
	}
	if tree, err := expanded.Select(c.Ctx); err != nil || !binds(tree) {
		return ""
	}
	return text
}

// SeenColumns returns the columns of the tables that a new view's query names.
func SeenColumns(c *Context, q *dialect.Query) (map[string][]string, error) {
	tree, err := q.Select(c.Ctx)
	if err != nil {
		return nil, err
	}
	seen, options := map[string][]string{}, c.BindOptions(nil)
	options.Table = func(name string, columns []string) {
		seen[name] = slices.Compact(slices.Sorted(slices.Values(append(seen[name], columns...))))
	}
	_, err = bind.Query(c.Ctx, tree, options)
	return seen, err
}
