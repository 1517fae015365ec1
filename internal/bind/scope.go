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
	needsQualifier        bool // it is one of a USING pair: only table.name and table.* reach it
	invisible             bool // only its name reaches it
	aliased               bool // in a select list, AS gave the name
	isCondition           bool // in a select list, it is a condition, which a client is to see as a BIGINT
	computed              bool // it is not a stored column, nor one of such a column's values
	// it is of a view or the like, and a select list shows its name as it is here, however written
	keepsCase      bool
	isShortInteger bool        // it is a literal of under nine digits
	origin         plan.Origin // that it copies, if any
}

// relation is a bound table or query.
type relation struct {
	node      plan.Node
	fields    []field
	rowIDs    []rowIDs
	tables    []field    // those of a FROM clause: table is the alias, and name is set if it can be written
	rowNumber *expr.Expr // a generator's row number

	mergeable bool // it is a query that only filters and computes

}

type rowIDs struct {
	plan.RowIDs
	column *expr.Expr
	of     *baseTable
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
	fieldList     clause = "field list"
	fromClause    clause = "from clause"
	onClause      clause = "on clause"
	whereClause   clause = "where clause"
	groupClause   clause = "group statement"
	havingClause  clause = "having clause"
	qualifyClause clause = "qualify clause"
	orderClause   clause = "order clause"
	windowClause  clause = "window order by"
)

// scope is the names that one clause sees.
type scope struct {
	parent      *scope
	depth       int
	correlation *correlation
	fields      []field
	clause      clause
	block       *queryBlock // nil in a clause that has no aggregates or aliases
	argumentOf  argumentOf
	rowNumber   *expr.Expr // the row number of a generator in FROM

	lookups int
	byName  map[string][]field // fields, once many names have been looked up among many
}

// argumentOf says whose arguments are being bound.
type argumentOf uint8

const (
	inClause argumentOf = iota
	inAggregate
	inWindow
)

func (b *binder) newScope(parent *scope, fields []field, c clause) *scope {
	return &scope{parent: parent, depth: parent.level() + 1, correlation: b.correlation, fields: fields, clause: c}
}

func (s *scope) level() int {
	if s == nil {
		return 0
	}
	return s.depth
}

// correlation is what a subquery being bound takes from outside: each of args becomes one of its params.
type correlation struct {
	parent       *correlation
	params, args []*expr.Expr
}

// outerReference returns e, a value of the query from, as f, a subquery within that, sees it.
func (b *binder) outerReference(e *expr.Expr, from, f *correlation) *expr.Expr {
	if f == from || e.Op == expr.Const || e.Op == expr.Param {
		return e
	}
	e = b.outerReference(e, from, f.parent)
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

// qualifiedName returns a name for one of the scope's fields that no column added later can take.
// It has a database only if it must, so that in a clone of the database it means the clone's table.
func (s *scope) qualifiedName(f field) string {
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
	isNamesake := func(of field) bool { return of.belongsTo("", f.table) && of.database != f.database }
	if f.database != "" && slices.ContainsFunc(s.fields, isNamesake) {
		return dialect.QuoteName(f.database) + "." + text
	}
	return text
}

func (f *field) belongsTo(database, table string) bool {
	return strings.EqualFold(f.table, table) && (database == "" || strings.EqualFold(f.database, database))
}

// isReachedBy reports whether a name with this qualifier, which may be empty, can mean f.
func (f *field) isReachedBy(database, table string) bool {
	if table == "" {
		return !f.needsQualifier
	}
	return f.belongsTo(database, table)
}

// isInStar reports whether a * with this qualifier stands for f.
func (f *field) isInStar(database, table string) bool {
	return !f.invisible && f.isReachedBy(database, table)
}

// find returns the position of the field that n names, or -1.
func find(fields []field, n name, c clause) int {
	found := -1
	for i, f := range fields {
		if !strings.EqualFold(f.name, n.column) || !f.isReachedBy(n.database, n.table) {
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
	if s.clause == havingClause && s.argumentOf != inAggregate {
		return b.lookupHaving(s, n)
	}
	fields := s.candidates(n.column)
	if i := find(fields, n, s.clause); i >= 0 {
		return fields[i].e
	}
	if n.table == "" && s.seesAliases(nested) {
		return b.lookupAlias(s, n.column)
	}
	return nil
}

// seesAliases reports whether the select list's names are in sight. Within the list they are only for its subqueries.
func (s *scope) seesAliases(nested bool) bool {
	isInSelectList := s.clause == fieldList || s.clause == windowClause
	return s.block != nil && (nested || !isInSelectList)
}

// lookupHaving prefers a grouping column to an alias, and knows no column that is neither grouped nor selected.
func (b *binder) lookupHaving(s *scope, n name) *expr.Expr {
	named := func(f field) bool {
		return strings.EqualFold(f.name, n.column) && (n.table == "" || f.belongsTo(n.database, n.table))
	}
	var grouped *expr.Expr
	for _, f := range s.fields {
		if !named(f) || expr.Index(s.block.agg.Keys, f.e) < 0 {
			continue
		}
		if grouped == nil {
			grouped = f.e
		} else if !grouped.Equal(f.e) && !f.needsQualifier {
			fail(sqlerr.ErrAmbiguousColumn, "Column '%s' in %s is ambiguous", n, s.clause)
		}
	}
	if grouped != nil {
		return grouped
	}
	if n.table == "" {
		if e := b.lookupAlias(s, n.column); e != nil {
			return e
		}
	}
	for _, f := range s.fields {
		if named(f) && slices.ContainsFunc(s.block.items, func(item field) bool { return item.e == f.e }) {
			return f.e
		}
	}
	return nil
}

// lookupAlias returns the item of the select list that has the name, or nil.
func (b *binder) lookupAlias(s *scope, name string) *expr.Expr {
	items, found := s.block.items, -1
	for i, item := range items {
		switch {
		case !strings.EqualFold(item.name, name):
		case found < 0 || hidesItem(item, items[found]):
			found = i
		case areDifferentColumns(item.e, items[found].e):
			fail(sqlerr.ErrAmbiguousColumn, "Column '%s' in %s is ambiguous", name, s.clause)
		}
	}
	if found < 0 {
		return nil
	}
	return b.itemValue(s.block, found)
}

// hidesItem reports whether an item takes its name from an earlier one, as an expression with an alias does.
func hidesItem(item, earlier field) bool {
	return item.aliased && item.e.Op != expr.Column && !earlier.aliased
}

func areDifferentColumns(a, b *expr.Expr) bool {
	return a.Op == expr.Column && b.Op == expr.Column && !a.Equal(b)
}

// isListWithAlias reports whether s is a select list in which some item, bound yet or not, has the alias.
func (s *scope) isListWithAlias(alias string) bool {
	if s.clause != fieldList || s.block == nil {
		return false
	}
	return slices.ContainsFunc(s.block.selectList, func(item ast.SelectExpr) bool {
		e, ok := item.(*ast.AliasedExpr)
		return ok && e.As.EqualString(alias)
	})
}

// column resolves a name in s, or else in the nearest scope around s that has it.
func (b *binder) column(c *ast.ColName, s *scope) *expr.Expr {
	n := nameOf(c)
	slot, found, err := b.namespace().routineSlot(n.table, n.column)
	if check(found, err) {
		return b.Slot(slot)
	}
	for at := s; at != nil; at = at.parent {
		if e := b.lookup(at, n, at != s); e != nil {
			b.minDepth = min(b.minDepth, at.depth)
			return b.outerReference(e, at.correlation, b.correlation)
		}
	}
	if slot, found := b.namespace().rowSlot(n.table, n.column); found {
		return b.Slot(slot)
	}
	for at := s.parent; at != nil && n.table == ""; at = at.parent {
		if at.isListWithAlias(n.column) {
			fail(sqlerr.ErrIllegalReference, "Reference '%s' not supported (forward reference in item list)", n)
		}
	}
	fail(sqlerr.ErrUnknownColumn, "Unknown column '%s' in '%s'", n, s.clause)
	return nil
}
