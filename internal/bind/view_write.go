package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
)

// ViewTable is a table that can be written through a view.
type ViewTable struct {
	plan.RowIDs        // as a query on the view gives them
	InnerAlias  string // in the FROM clause that names it
	Joined      bool
}

// ViewColumn is a column of a view. Table is -1 if it is not simply a column of a ViewTable.
type ViewColumn struct {
	Name          string
	Table, Column int
}

// ViewTrace leads from a view's columns to its tables.
type ViewTrace struct {
	Name    dialect.Name
	Alias   string
	Tables  []ViewTable // none if the view cannot be written
	Columns []ViewColumn
}

// TraceView follows the columns of a view, which a statement calls alias, to its tables.
func TraceView(ctx *sql.Context, name dialect.Name, alias string, o Options) (_ *ViewTrace, err error) {
	defer catch(&err)
	v := &ViewTrace{Name: name, Alias: alias}
	r := newBinder(ctx, o).table(aliased(tableName(name), alias), fromContext{rowIDs: true})
	for _, ids := range r.rowIDs {
		v.Tables = append(v.Tables, ViewTable{ids.RowIDs, ids.of.scan.Alias, ids.of.joined})
	}
	for _, f := range r.fields {
		c := ViewColumn{Name: f.name}
		c.Table = slices.IndexFunc(r.rowIDs, func(ids rowIDs) bool { return ids.of.position(f.e) >= 0 })
		if c.Table >= 0 {
			c.Column = r.rowIDs[c.Table].of.position(f.e)
		}
		v.Columns = append(v.Columns, c)
	}
	return v, nil
}

// Column returns the view's column of that name, or nil.
func (v *ViewTrace) Column(name string) *ViewColumn {
	if i := slices.IndexFunc(v.Columns, func(c ViewColumn) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return &v.Columns[i]
	}
	return nil
}

// Computes reports whether an expression reads a column that the view computes.
func (v *ViewTrace) Computes(e ast.Expr) bool {
	return slices.ContainsFunc(ownColumns([]ast.Expr{e}), func(name *ast.ColName) bool {
		c := v.Column(name.Name.String())
		return c != nil && c.Table < 0
	})
}

// CheckOption returns the condition that WITH CHECK OPTION puts on the row in hand, which is one of Tables[table].
// It returns nil if there is none.
func (v *ViewTrace) CheckOption(ctx *sql.Context, table int, o Options) (_ ast.Expr, err error) {
	defer catch(&err)
	e := &rowExpansion{ctx: ctx, options: o, table: v.Tables[table], checking: true}
	rows := e.view(v.Name, false)
	if e.hasCheck {
		return &ast.ExistsExpr{Subquery: rows}, nil
	}
	return nil, nil
}

// OverRow returns an expression of the view's columns as one of the row in hand, which is one of Tables[table].
func (v *ViewTrace) OverRow(ctx *sql.Context, table int, value ast.Expr, o Options) (_ ast.Expr, err error) {
	defer catch(&err)
	e := &rowExpansion{ctx: ctx, options: o, table: v.Tables[table]}
	from := ast.TableExprs{aliased(e.view(v.Name, false), v.Alias)}
	return &ast.Subquery{Select: &ast.Select{SelectExprs: SelectList(value), From: from}}, nil
}

// rowColumn is a column of the row in hand, in a tree that a rowExpansion has made.
type rowColumn struct {
	ast.NullVal // for the unexported methods of ast.Expr
	position    int
}

// rowExpansion spells out a view as if its table held only the row that is being written.
type rowExpansion struct {
	ctx      *sql.Context
	options  Options
	table    ViewTable
	checking bool // keep the conditions that a CHECK OPTION covers; otherwise none is kept
	hasCheck bool // some CHECK OPTION applies
}

// viewLevel is one of the views that nest around the table.
type viewLevel struct {
	blocks   map[*ast.Select]blockInfo
	checked  bool // its conditions are kept
	cascaded bool // and so are those of the views within it
}

func (e *rowExpansion) lookup(name dialect.Name) Relation {
	return check(e.options.Catalog.Lookup(name.Database, name.Name, nil))
}

// view returns a view's query, or nil if the table is not in it.
func (e *rowExpansion) view(name dialect.Name, cascaded bool) *ast.Subquery {
	found := e.lookup(name)
	if found.View == nil {
		return nil
	}
	options := e.options
	options.Database = found.ViewDatabase
	level := viewLevel{
		blocks:   check(describeBlocks(e.ctx, found.View, options)),
		checked:  e.checking && (cascaded || found.CheckOption != ""),
		cascaded: cascaded || found.CheckOption == "CASCADED",
	}
	qualifyTables(found.View, found.ViewDatabase)
	if !e.query(found.View, level) {
		return nil
	}
	visit(found.View, func(node ast.SQLNode) bool { // a derived table is in no database
		if column, ok := node.(*ast.ColName); ok {
			column.Qualifier.DbQualifier = ast.TableIdent{}
		}
		return true
	})
	rows := &ast.Subquery{Select: found.View}
	for _, column := range found.Columns {
		rows.Columns = append(rows.Columns, ast.NewColIdent(column))
	}
	e.hasCheck = e.hasCheck || level.checked
	return rows
}

// query changes a query in place, and reports whether the table is in it.
func (e *rowExpansion) query(tree ast.SelectStatement, level viewLevel) (found bool) {
	s, ok := unwrap(tree).(*ast.Select)
	if !ok || !level.blocks[s].keepsRows || s.Limit != nil {
		return false
	}
	var joins []*ast.JoinTableExpr
	visit(&ast.ParenTableExpr{Exprs: s.From}, func(node ast.SQLNode) bool {
		switch n := node.(type) {
		case *ast.ParenTableExpr, *dialect.UnnamedTable:
			return true
		case *ast.JoinTableExpr:
			joins = append(joins, n)
			return true
		case *ast.AliasedTableExpr:
			found = found || e.replace(n, level)
		}
		return false
	})
	if found && !level.checked {
		s.Where = nil
		for _, join := range joins {
			join.Condition.On = nil
		}
	}
	return found
}

// replace puts the row in the place of t, or of a table within it, if that is the one that is written.
func (e *rowExpansion) replace(t *ast.AliasedTableExpr, level viewLevel) bool {
	if derived, ok := t.Expr.(*ast.Subquery); ok {
		return e.query(derived.Select, level)
	}
	written, ok := t.Expr.(ast.TableName)
	if !ok || written.DbQualifier.IsEmpty() || t.AsOf != nil { // without a database, it is a CTE
		return false
	}
	name := dialect.Name{Database: written.DbQualifier.String(), Name: written.Name.String()}
	alias := cmp.Or(t.As.String(), name.Name)
	var rows *ast.Subquery
	if e.lookup(name).Stored != e.table.Table {
		rows = e.view(name, level.cascaded)
	} else if alias == e.table.InnerAlias {
		rows = e.row()
	}
	if rows == nil {
		return false
	}
	t.Expr = rows
	t.As = ast.NewTableIdent(alias)
	return true
}

func (e *rowExpansion) row() *ast.Subquery {
	s := &ast.Select{}
	for i, c := range e.table.Table.Columns() {
		s.SelectExprs = append(s.SelectExprs, &ast.AliasedExpr{
			Expr: &rowColumn{position: i}, As: ast.NewColIdent(c.Name),
		})
	}
	return &ast.Subquery{Select: s}
}

// qualifyTables puts a database before the bare names of tables, so that they mean the same in another tree.
// ctes has the names of those in sight.
func qualifyTables(root ast.SQLNode, database string, ctes ...string) {
	var with *ast.With
	switch n := root.(type) {
	case *ast.Select:
		with = n.With
	case *ast.SetOp:
		with = n.With
	case *ast.AliasedTableExpr:
		name, ok := n.Expr.(ast.TableName)
		isCTE := func(cte string) bool { return strings.EqualFold(cte, name.Name.String()) }
		if ok && name.DbQualifier.IsEmpty() && !slices.ContainsFunc(ctes, isCTE) {
			name.DbQualifier = ast.NewTableIdent(database)
			n.Expr = name
		}
	}
	for i := 0; with != nil && i < len(with.Ctes); i++ {
		cte := with.Ctes[i]
		after := append(slices.Clip(ctes), cte.As.String())
		if with.Recursive {
			ctes = after
		}
		qualifyTables(cte.AliasedTableExpr, database, ctes...)
		ctes = after
	}
	dialect.Walk(root, func(child ast.SQLNode) bool {
		if _, isWith := child.(*ast.With); !isWith {
			qualifyTables(child, database, ctes...)
		}
		return false
	})
}
