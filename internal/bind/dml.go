package bind

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// TableRef is one of the tables of an UPDATE or DELETE.
type TableRef struct {
	Alias string
	Name  dialect.Name // empty unless it is a table or view of the present
}

// ChangeScope is the tables of an UPDATE or DELETE, among which it names those that it changes.
type ChangeScope struct {
	Tables []TableRef
	fields []field
}

// Change binds the FROM clause of the query by which an UPDATE or DELETE chooses its rows.
func Change(ctx *sql.Context, rows *ast.Select, o Options) (_ *ChangeScope, err error) {
	defer catch(&err)
	if len(rows.From) == 0 {
		fail(sqlerr.ErrNoTablesUsed, "No tables used")
	}
	b := newBinder(ctx, o)
	b.declareCTEs(rows.With, nil)
	from := b.from(rows.From, fromContext{})
	scope := &ChangeScope{fields: from.fields}
	for _, t := range from.tables {
		ref := TableRef{Alias: t.table}
		if t.name != "" {
			ref.Name = dialect.Name{Database: t.database, Name: t.name}
		}
		scope.Tables = append(scope.Tables, ref)
	}
	return scope, nil
}

// Deleted returns the tables that a DELETE deletes from: those that it names, or else its only one.
func (s *ChangeScope) Deleted(names []dialect.Name) (tables []TableRef, err error) {
	if names == nil && len(s.Tables) > 1 {
		return nil, sqlerr.ErrSyntax.New(
			"You have an error in your SQL syntax: a DELETE with several tables must say which to delete from")
	}
	if names == nil {
		return s.Tables, nil
	}
	for _, name := range names {
		t, found := s.tableCalled("", name.Name)
		if !found {
			return nil, sqlerr.ErrUnknownTableInClause.New("Unknown table '%s' in MULTI DELETE", name.Name)
		}
		if slices.Contains(tables, t) {
			return nil, sqlerr.ErrDupAlias.New("Not unique table/alias: '%s'", name.Name)
		}
		tables = append(tables, t)
	}
	return tables, nil
}

func (s *ChangeScope) tableCalled(database, alias string) (TableRef, bool) {
	for _, t := range s.Tables {
		if strings.EqualFold(t.Alias, alias) && (database == "" || strings.EqualFold(t.Name.Database, database)) {
			return t, true
		}
	}
	return TableRef{}, false
}

// Assigned returns the table whose column an UPDATE assigns.
func (s *ChangeScope) Assigned(a dialect.Assignment) (_ TableRef, err error) {
	defer catch(&err)
	i := find(s.fields, name{table: a.Table, column: a.Column}, fieldList)
	if i < 0 {
		return TableRef{}, unknownTarget(a)
	}
	// The shared column of a USING pair is in no table, but has the value of one that is.
	for _, f := range s.fields {
		if t, found := s.tableCalled(f.database, f.table); found && f.e == s.fields[i].e {
			return t, nil
		}
	}
	return TableRef{}, unknownTarget(a)
}

func unknownTarget(a dialect.Assignment) error {
	return sqlerr.UnknownColumn(strings.TrimPrefix(a.Table+"."+a.Column, "."), string(fieldList))
}

// Assigned returns which column of the row an assignment sets.
func (r *Row) Assigned(a dialect.Assignment) (int, error) {
	i := r.Position(a.Column)
	if i < 0 || a.Table != "" && !strings.EqualFold(a.Table, r.Alias) {
		return 0, unknownTarget(a)
	}
	return i, nil
}

// SourceColumn is a column of an INSERT's query that ON DUPLICATE KEY UPDATE reads.
type SourceColumn struct {
	table, column string // as written
	Type          types.Type
}

// AddSourceColumns finds the names in the values of ON DUPLICATE KEY UPDATE that mean columns of the tables of source,
// the INSERT's query, and adds those to its select list. o.Namespace has the row that is in the way.
func AddSourceColumns(
	ctx *sql.Context, source ast.SelectStatement, values []ast.Expr, o Options,
) (columns []SourceColumn, err error) {
	s, ok := source.(*ast.Select)
	if !ok || len(values) == 0 {
		return nil, nil
	}
	in := o.Namespace
	o.Namespace = in.WithRow(nil)
	blocks, err := describeBlocks(ctx, s, o)
	if err != nil {
		return nil, err
	}
	block := blocks[s]
	for _, c := range ownColumns(values) {
		n := nameOf(c)
		_, inRoutine, _ := in.routineSlot(n.table, n.column) // binding the value reports its error
		_, inRow := in.rowSlot(n.table, n.column)
		inSource := slices.ContainsFunc(block.from.fields, func(f field) bool {
			return strings.EqualFold(f.name, n.column)
		})
		switch {
		case inRoutine:
		case !inRow:
			columns = append(columns, SourceColumn{table: n.table, column: n.column})
			s.SelectExprs = append(s.SelectExprs, SelectList(c)...)
		case n.table == "" && inSource && block.keepsRows:
			return nil, sqlerr.ErrAmbiguousColumn.New("Column '%s' in field list is ambiguous", n.column)
		}
	}
	if len(columns) == 0 {
		return nil, nil
	}
	q, err := Query(ctx, s, o)
	if err != nil {
		return nil, err
	}
	for i, output := range q.Columns[len(q.Columns)-len(columns):] {
		columns[i].Type = output.Type
	}
	return columns, nil
}

// ownColumns returns the names in some expressions, but for those within a subquery or VALUES().
func ownColumns(list []ast.Expr) (columns []*ast.ColName) {
	for _, e := range list {
		visit(e, func(node ast.SQLNode) bool {
			switch n := node.(type) {
			case *ast.Subquery, *ast.ValuesFuncExpr:
				return false
			case *ast.ColName:
				columns = append(columns, n)
			}
			return true
		})
	}
	return columns
}
