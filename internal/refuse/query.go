package refuse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/sqlerr"
)

// ownFunctions are the built-in functions that MySQL would take for stored ones.
var ownFunctions = []string{"seq4", "seq8"}

// tableRef is a table as a FROM names it.
type tableRef struct {
	dialect.Name
	alias string
}

// refOf reports false for anything but a table, view or CTE.
func refOf(node sqlparser.SQLNode) (tableRef, bool) {
	source, ok := node.(*sqlparser.AliasedTableExpr)
	if !ok {
		return tableRef{}, false
	}
	name, ok := source.Expr.(sqlparser.TableName)
	ref := tableRef{Name: dialect.Name{Database: name.DbQualifier.String(), Name: name.Name.String()}}
	ref.alias = cmp.Or(source.As.String(), ref.Name.Name)
	return ref, ok
}

// mentions is what the queries of a statement name.
type mentions struct {
	tables     []tableRef
	ctes       []string
	aliases    []string
	qualifiers []*sqlparser.ColName
	stars      []string // their qualifiers
}

// isMiscased reports whether a name is one of names in another case only.
func isMiscased(names []string, name string) bool {
	return name != "" && catalog.ContainsName(names, name) && !slices.Contains(names, name)
}

func (m *mentions) isCTE(ref tableRef) bool {
	return ref.Database == "" && catalog.ContainsName(m.ctes, ref.Name.Name)
}

func (c *checker) checkQueries(command dialect.Command) {
	if explain, ok := command.(*dialect.Explain); ok {
		command = explain.Command
	}
	var m mentions
	for _, q := range dialect.Queries(command) {
		tree, err := q.Tree(c.ctx)
		if err != nil {
			return // the compiler reports it, or it is no expression, as DEFAULT is none
		}
		c.fail(q.CheckNames(tree))
		c.fail(q.Tolerated(c.ignoresSpace))
		c.addition(q.HasMaterialized(), "AS MATERIALIZED")
		c.checkNode(tree)
		dialect.Walk(tree, func(node sqlparser.SQLNode) bool {
			c.checkNode(node)
			m.note(node)
			return true
		})
	}
	if _, isRoutine := command.(*dialect.CreateRoutine); isRoutine { // its statements are checked as they run
		return
	}
	c.checkCTESpelling(&m)
	m.tables = slices.DeleteFunc(m.tables, m.isCTE)
	if insert, ok := command.(*dialect.Insert); ok {
		m.tables = append(m.tables, tableRef{Name: insert.Table})
		m.aliases = append(m.aliases, insert.Table.Name, insert.Alias)
	}
	c.checkMentions(&m)
	c.checkTargetSpelling(command, &m)
	c.checkTargetUnread(command, &m)
}

func (m *mentions) note(node sqlparser.SQLNode) {
	if ref, ok := refOf(node); ok {
		m.tables = append(m.tables, ref)
		m.aliases = append(m.aliases, ref.alias)
	}
	switch n := node.(type) {
	case *sqlparser.CommonTableExpr:
		m.ctes = append(m.ctes, n.As.String())
	case *sqlparser.AliasedTableExpr:
		m.aliases = append(m.aliases, n.As.String())
	case *sqlparser.ColName:
		m.qualifiers = append(m.qualifiers, n)
	case *sqlparser.StarExpr:
		m.stars = append(m.stars, n.TableName.Name.String())
	}
}

func (c *checker) checkNode(node sqlparser.SQLNode) {
	switch n := node.(type) {
	case *sqlparser.Select:
		c.addition(len(n.SelectExprs) > 1 && slices.ContainsFunc(n.SelectExprs[1:], isBareStar), "* after a column")
	case *dialect.GeneratorTable:
		c.addition(true, "GENERATOR")
	case *dialect.QualifyExpr:
		c.addition(true, "QUALIFY")
	case *dialect.AllKeysExpr:
		c.addition(true, "GROUP BY ALL")
	case *dialect.TryCastExpr:
		c.addition(true, "TRY_CAST")
	case *sqlparser.Order:
		_, nulls := dialect.DirectionOf(n)
		c.addition(nulls != dialect.NullsLeast, "NULLS FIRST or NULLS LAST")
	case *dialect.VariableExpr:
		c.checkVariable(n.Variable)
	case *sqlparser.TableFuncExpr:
		c.addition(true, "table function "+n.Name)
	case *sqlparser.AliasedTableExpr:
		c.addition(n.AsOf != nil, "AS OF")
	case *sqlparser.JoinTableExpr:
		c.addition(n.Join == sqlparser.FullOuterJoinStr, "FULL JOIN")
	case *sqlparser.FuncExpr:
		if n.Qualifier.IsEmpty() {
			c.checkCall(n)
		}
	case *dialect.QuantifiedExpr:
		c.checkUnlimited(n.Subquery)
	case *sqlparser.ComparisonExpr:
		if n.Operator == sqlparser.InStr || n.Operator == sqlparser.NotInStr {
			c.checkUnlimited(n.Right)
		}
		pattern, isComputed := n.Right.(*sqlparser.BinaryExpr)
		c.addition(isComputed && strings.HasSuffix(n.Operator, sqlparser.LikeStr) &&
			!strings.HasPrefix(pattern.Operator, "->"),
			"arithmetic after LIKE without parentheses")
	}
}

func isBareStar(e sqlparser.SelectExpr) bool {
	star, ok := e.(*sqlparser.StarExpr)
	return ok && star.TableName.IsEmpty()
}

func (c *checker) checkCall(call *sqlparser.FuncExpr) {
	name := call.Name.Lowered()
	f, _ := function.Lookup(name)
	c.addition(name == "random", "RANDOM()")
	c.addition(f.Added && (call.Over != nil || dialect.IsWithinGroup(call)), "aggregate "+strings.ToUpper(name))
	if slices.Contains(ownFunctions, name) || f.Added && !c.names.HasFunction(c.ctx, name) {
		c.fail(catalog.NoSuchRoutine("function", dialect.Name{Database: c.names.Current, Name: call.Name.String()}))
	}
}

func (c *checker) checkUnlimited(e sqlparser.Expr) {
	subquery, ok := e.(*sqlparser.Subquery)
	if ok && hasLimit(subquery.Select) {
		c.fail(sqlerr.ErrNotSupported.New(
			"This version of MySQL doesn't yet support 'LIMIT & IN/ALL/ANY/SOME subquery'"))
	}
}

func hasLimit(query sqlparser.SelectStatement) bool {
	switch q := query.(type) {
	case *sqlparser.Select:
		return q.Limit != nil
	case *sqlparser.ParenSelect:
		return hasLimit(q.Select)
	case *sqlparser.SetOp:
		return q.Limit != nil || hasLimit(q.Left) || hasLimit(q.Right)
	}
	return false
}

func (c *checker) checkMentions(m *mentions) {
	var temporaries []dialect.Name
	for _, ref := range m.tables {
		c.checkSpelling(ref.Name)
		name, err := c.names.Qualify(ref.Name)
		if err != nil || c.names.Temporaries.Find(name) == nil {
			continue
		}
		if slices.Contains(temporaries, name) {
			c.fail(sqlerr.ErrCannotReopenTable.New("Can't reopen table: '%s'", name.Name))
		}
		temporaries = append(temporaries, name)
	}
	for _, column := range m.qualifiers {
		alias := column.Qualifier.Name.String()
		if isMiscased(m.aliases, alias) {
			c.fail(sqlerr.UnknownColumn(alias+"."+column.Name.String(), "field list"))
		}
	}
	for _, alias := range m.stars {
		if isMiscased(m.aliases, alias) {
			c.fail(sqlerr.ErrBadTable.New("Unknown table '%s'", alias))
		}
	}
}

// checkCTESpelling refuses a CTE's name in another case, unless a table or view is called so.
func (c *checker) checkCTESpelling(m *mentions) {
	for _, ref := range m.tables {
		if !m.isCTE(ref) || !isMiscased(m.ctes, ref.Name.Name) {
			continue
		}
		db, name, err := c.names.Database(ref.Name)
		if err != nil {
			continue
		}
		_, isView := db.Object(catalog.View, name.Name)
		if !isView && db.Table(name.Name) == nil && c.names.Temporaries.Find(name) == nil {
			c.fail(catalog.NoSuchTable(name))
		}
	}
}

// checkTargetSpelling refuses an alias in another case where an UPDATE or DELETE says what it changes.
func (c *checker) checkTargetSpelling(command dialect.Command, m *mentions) {
	switch command := command.(type) {
	case *dialect.Update:
		for _, a := range command.Set {
			if isMiscased(m.aliases, a.Table) {
				c.fail(sqlerr.UnknownColumn(a.Table+"."+a.Column, "field list"))
			}
		}
	case *dialect.Delete:
		for _, target := range command.Targets {
			if isMiscased(m.aliases, target.Name) {
				c.fail(sqlerr.ErrUnknownTableInClause.New("Unknown table '%s' in MULTI DELETE", target.Name))
			}
		}
	}
}

// checkTargetUnread refuses a write whose subquery reads the table that it changes, except through a derived table.
func (c *checker) checkTargetUnread(command dialect.Command, m *mentions) {
	written := c.writtenBy(command)
	if insert, ok := command.(*dialect.Insert); ok {
		command = &dialect.Insert{Rows: insert.Rows, OnDuplicate: insert.OnDuplicate} // a SELECT may read it
	}
	check := func(node sqlparser.SQLNode) bool {
		ref, isTable := refOf(node)
		if isTable && !m.isCTE(ref) {
			for _, target := range written {
				if c.isSame(target.Name, ref.Name) {
					c.fail(sqlerr.ErrUpdateTableUsed.New(
						"You can't specify target table '%s' for update in FROM clause", target.alias))
				}
			}
		}
		return !isDerived(node)
	}
	for _, q := range dialect.Queries(command) {
		tree, err := q.Tree(c.ctx)
		if err != nil || len(written) == 0 {
			return
		}
		dialect.Walk(tree, func(node sqlparser.SQLNode) bool {
			subquery, ok := node.(*sqlparser.Subquery)
			if ok {
				dialect.Walk(subquery, check)
			}
			return !ok && !isDerived(node)
		})
	}
}

func isDerived(node sqlparser.SQLNode) bool {
	switch n := node.(type) {
	case *sqlparser.CommonTableExpr:
		return true
	case *sqlparser.AliasedTableExpr:
		_, isNamed := n.Expr.(sqlparser.TableName)
		return !isNamed
	}
	return false
}

func (c *checker) isSame(a, b dialect.Name) bool {
	return strings.EqualFold(a.Name, b.Name) &&
		strings.EqualFold(cmp.Or(a.Database, c.names.Current), cmp.Or(b.Database, c.names.Current))
}

// writtenBy returns the tables that a statement changes.
func (c *checker) writtenBy(command dialect.Command) []tableRef {
	switch command := command.(type) {
	case *dialect.Insert:
		return []tableRef{{command.Table, command.Table.Name}}
	case *dialect.Delete:
		_, joined := c.rowsOf(command.Rows)
		return slices.DeleteFunc(joined, func(ref tableRef) bool {
			isTarget := func(name dialect.Name) bool { return strings.EqualFold(name.Name, ref.alias) }
			return len(command.Targets) > 0 && !slices.ContainsFunc(command.Targets, isTarget)
		})
	case *dialect.Update:
		_, joined := c.rowsOf(command.Rows)
		return slices.DeleteFunc(joined, func(ref tableRef) bool {
			return !slices.ContainsFunc(command.Set, func(a dialect.Assignment) bool { return c.assigns(a, ref) })
		})
	}
	return nil
}

func (c *checker) assigns(a dialect.Assignment, ref tableRef) bool {
	if a.Table != "" {
		return strings.EqualFold(a.Table, ref.alias)
	}
	t, err := c.names.Table(ref.Name)
	return err != nil || t.Column(a.Column) >= 0
}

// rowsOf returns the tree of an UPDATE or DELETE, and the tables that it joins.
func (c *checker) rowsOf(rows *dialect.Query) (tree *sqlparser.Select, joined []tableRef) {
	parsed, _ := rows.Tree(c.ctx) // the compiler reports a fault
	tree, ok := parsed.(*sqlparser.Select)
	if !ok {
		return nil, nil
	}
	dialect.Walk(tree.From, func(node sqlparser.SQLNode) bool {
		if ref, ok := refOf(node); ok {
			joined = append(joined, ref)
		}
		_, isSubquery := node.(*sqlparser.Subquery)
		return !isSubquery
	})
	return tree, joined
}
