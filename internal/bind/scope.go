package bind

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
)

// field is a value that has a name.
type field struct {
	database, table, name string
	e                     *expr.Expr
	notNull               bool
	qualified             bool // it is one of a USING pair: only table.name and table.* reach it
	invisible             bool // only its name reaches it
	aliased               bool // in a select list, AS gave the name
	truth                 bool // in a select list, it is a condition, which a client is to see as a BIGINT
	computed              bool // it is not a stored column, nor one of such a column's values
	// it is of a view or the like, and a select list shows its name as it is here, however written
	keepsCase bool
}

// relation is a bound table or query.
type relation struct {
	node   plan.Node
	fields []field
	rowIDs []rowIDs
	tables []field    // the names of the tables in a FROM clause
	serial *expr.Expr // a generator's row number
}

type rowIDs struct {
	plan.RowIDs
	column *expr.Expr
	of     *storedTable
}

func (r relation) columns() []*expr.Expr {
	columns := make([]*expr.Expr, len(r.fields))
	for i, f := range r.fields {
		columns[i] = f.e
	}
	return columns
}

func (r relation) withColumns(columns []*expr.Expr) relation {
	r.fields = slices.Clone(r.fields)
	for i := range r.fields {
		r.fields[i].e = columns[i]
	}
	return r
}

// clause is a part of a SELECT, named as MySQL's errors name it.
type clause string

const (
	fieldList    clause = "field list"
	fromClause   clause = "from clause"
	onClause     clause = "on clause"
	whereClause  clause = "where clause"
	groupClause  clause = "group statement"
	havingClause clause = "having clause"
	orderClause  clause = "order clause"
	windowClause clause = "window order by"
)

// scope is the names that one clause sees.
type scope struct {
	parent *scope
	depth  int
	frame  *frame
	fields []field
	clause clause
	sel    *selection // nil in a clause that has no aggregates or aliases
	within within
	serial *expr.Expr // the row number of a generator in FROM

	lookups int
	byName  map[string][]field // fields, once many names have been looked up among many
}

// within says whose arguments are being bound.
type within uint8

const (
	inClause within = iota
	inAggregate
	inWindow
)

func (b *binder) newScope(parent *scope, fields []field, c clause) *scope {
	return &scope{parent: parent, depth: parent.level() + 1, frame: b.frame, fields: fields, clause: c}
}

func (s *scope) level() int {
	if s == nil {
		return 0
	}
	return s.depth
}

// frame is a subquery being bound. What it takes from outside becomes one of its parameters.
type frame struct {
	parent       *frame
	params, args []*expr.Expr
}

// imported returns e, a value of the frame from, as the frame f sees it.
func (b *binder) imported(e *expr.Expr, from, f *frame) *expr.Expr {
	if f == from || e.Op == expr.Const || e.Op == expr.Param {
		return e
	}
	e = b.imported(e, from, f.parent)
	if i := expr.Index(f.args, e); i >= 0 {
		return f.params[i]
	}
	param := b.q.ColumnFor("", e)
	param.Op = expr.Outer
	f.params = append(f.params, param)
	f.args = append(f.args, e)
	return param
}

// name is a column's name as it was written.
type name struct{ database, table, column string }

func nameOf(c *ast.ColName) name {
	return name{c.Qualifier.DbQualifier.String(), c.Qualifier.Name.String(), c.Name.String()}
}

func (n name) String() string {
	return strings.TrimLeft(n.database+"."+n.table+".", ".") + n.column
}

// spell returns a name for one of the scope's fields that no column added later can take.
// It has a database only if it must, so that in a clone of the database it means the clone's table.
func (s *scope) spell(f field) string {
	if f.table == "" { // the shared column of a USING pair
		i := slices.IndexFunc(s.fields, func(of field) bool {
			return of.table != "" && of.e == f.e && of.name == f.name
		})
		if i < 0 {
			return dialect.QuoteName(f.name)
		}
		f = s.fields[i]
	}
	text := dialect.QuoteName(f.table) + "." + dialect.QuoteName(f.name)
	if f.database != "" && slices.ContainsFunc(s.fields,
		func(of field) bool { return of.belongsTo("", f.table) && of.database != f.database }) {
		return dialect.QuoteName(f.database) + "." + text
	}
	return text
}

func (f field) belongsTo(database, table string) bool {
	return strings.EqualFold(f.table, table) && (database == "" || strings.EqualFold(f.database, database))
}

// find returns the place of the field that n names, or -1.
func find(fields []field, n name, c clause) int {
	found := -1
	for i, f := range fields {
		if !strings.EqualFold(f.name, n.column) || n.table == "" && f.qualified ||
			n.table != "" && !f.belongsTo(n.database, n.table) {
			continue
		}
		if found >= 0 {
			fail(sqlerr.ErrAmbiguousColumn, "Column '%s' in %s is ambiguous", n, c)
		}
		found = i
	}
	return found
}

// candidates returns fields among which are all those that have a name.
func (s *scope) candidates(name string) []field {
	const few = 32
	s.lookups++
	if s.lookups <= few || len(s.fields) <= few {
		return s.fields
	}
	fold := func(name string) string { return strings.ToLower(strings.ToUpper(name)) }
	if s.byName == nil {
		s.byName = make(map[string][]field, len(s.fields))
		for _, f := range s.fields {
			s.byName[fold(f.name)] = append(s.byName[fold(f.name)], f)
		}
	}
	return s.byName[fold(name)]
}

// lookup finds a name in s alone. nested says that it stands in a subquery of s's clause.
func (b *binder) lookup(s *scope, n name, nested bool) *expr.Expr {
	seesAliases := s.sel != nil && n.table == "" && (s.clause != fieldList && s.clause != windowClause || nested)
	if s.clause == havingClause && s.within != inAggregate {
		return b.lookupHaving(s, n)
	}
	fields := s.candidates(n.column)
	if i := find(fields, n, s.clause); i >= 0 {
		return fields[i].e
	}
	if seesAliases {
		return b.alias(s, n.column)
	}
	return nil
}

// lookupHaving prefers a grouping column to an alias, and knows no column that is neither grouped nor selected.
func (b *binder) lookupHaving(s *scope, n name) *expr.Expr {
	named := func(f field) bool {
		return strings.EqualFold(f.name, n.column) && (n.table == "" || f.belongsTo(n.database, n.table))
	}
	var grouped *expr.Expr
	for _, f := range s.fields {
		if !named(f) || expr.Index(s.sel.agg.Keys, f.e) < 0 {
			continue
		}
		if grouped == nil {
			grouped = f.e
		} else if !grouped.Equal(f.e) && !f.qualified {
			fail(sqlerr.ErrAmbiguousColumn, "Column '%s' in %s is ambiguous", n, s.clause)
		}
	}
	if grouped != nil {
		return grouped
	}
	if n.table == "" {
		if e := b.alias(s, n.column); e != nil {
			return e
		}
	}
	for _, f := range s.fields {
		if named(f) && slices.ContainsFunc(s.sel.items, func(item field) bool { return item.e == f.e }) {
			return f.e
		}
	}
	return nil
}

// alias returns the item of the select list that has the name, or nil.
func (b *binder) alias(s *scope, name string) *expr.Expr {
	items, found := s.sel.items, -1
	for i, item := range items {
		switch {
		case !strings.EqualFold(item.name, name):
		case found < 0 || item.aliased && !items[found].aliased && item.e.Op != expr.Column:
			found = i
		case items[found].e.Op == expr.Column && item.e.Op == expr.Column && !item.e.Equal(items[found].e):
			fail(sqlerr.ErrAmbiguousColumn, "Column '%s' in %s is ambiguous", name, s.clause)
		}
	}
	if found < 0 {
		return nil
	}
	return b.item(s.sel, found)
}

func (b *binder) column(c *ast.ColName, s *scope) *expr.Expr {
	n := nameOf(c)
	if b.Variable != nil && len(b.views) == 0 {
		if e := check(b.Variable(c)); e != nil {
			return e
		}
	}
	for at := s; at != nil; at = at.parent {
		if e := b.lookup(at, n, at != s); e != nil {
			b.reached = min(b.reached, at.depth)
			return b.imported(e, at.frame, b.frame)
		}
	}
	for at := s.parent; at != nil && n.table == ""; at = at.parent {
		if at.clause == fieldList && at.sel != nil &&
			slices.ContainsFunc(at.sel.written, func(item ast.SelectExpr) bool {
				e, ok := item.(*ast.AliasedExpr)
				return ok && e.As.EqualString(n.column)
			}) {
			fail(sqlerr.ErrIllegalReference, "Reference '%s' not supported (forward reference in item list)", n)
		}
	}
	fail(sqlerr.ErrUnknownColumn, "Unknown column '%s' in '%s'", n, s.clause)
	return nil
}
