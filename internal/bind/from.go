package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// fromContext is what binding one FROM clause needs to know.
type fromContext struct {
	outer  *scope
	rowIDs bool
	lock   *dialect.Lock // may be nil
	// leftFields holds the tables to the left, which only LATERAL and JSON_TABLE see.
	leftFields []field
}

func (b *binder) from(list ast.TableExprs, src fromContext) relation {
	if len(list) == 0 {
		return relation{node: plan.OneRow()}
	}
	r := b.table(list[0], src)
	for _, next := range list[1:] {
		r = b.join(r, &ast.JoinTableExpr{Join: ast.JoinStr, RightExpr: next}, src)
	}
	return r
}

func (b *binder) table(t ast.TableExpr, src fromContext) relation {
	switch t := t.(type) {
	case *ast.ParenTableExpr:
		return b.from(t.Exprs, src)
	case *ast.JoinTableExpr:
		return b.join(b.table(t.LeftExpr, src), t, src)
	case *dialect.GeneratorTable:
		return b.generator(t)
	case *dialect.UnnamedTable:
		r := b.derivedRows(t.Table, src)
		return keepingCase(withAlias(r, "", "", nil)).withRowsOf(r)
	case *ast.TableFuncExpr:
		return b.tableFunction(t)
	case *ast.JSONTableExpr:
		document := b.scalar(t.Data, b.newScope(src.outer, nil, fromClause))
		if document.HasOp(expr.Subquery) {
			fail(sqlerr.ErrWrongArguments,
				"Incorrect arguments to JSON_TABLE: the document may not come from a subquery; join its table instead")
		}
		if b.MySQLOnly {
			checkDocument("json_table", document)
		}
		spec := *t.Spec
		document, spec.Path = function.JSONTableDocument(document, spec.Path)
		table := check(b.Catalog.Stock(&ast.JSONTableExpr{
			Data: ast.NewValArg([]byte(":v1")), Spec: &spec, Alias: t.Alias,
		}))
		return withAlias(b.foreignScan(table.Foreign, document), "", t.Alias.String(), nil)
	case *ast.AliasedTableExpr:
		switch e := t.Expr.(type) {
		case ast.TableName:
			return b.namedTable(e, t, src)
		case *ast.Subquery:
			r := b.derivedRows(t, src)
			return derivedTable(r, t.As.String(), names(e.Columns)).withRowsOf(r)
		case *ast.ValuesStatement:
			return derivedTable(b.derivedRows(t, src), t.As.String(), names(e.Columns))
		}
	}
	unsupported(ast.String(t))
	return relation{}
}

// derivedRows binds the subquery or the VALUES of a derived table.
func (b *binder) derivedRows(t *ast.AliasedTableExpr, src fromContext) relation {
	if values, ok := t.Expr.(*ast.ValuesStatement); ok {
		return b.values(values, src.outer)
	}
	return b.roundResults(b.derivedQuery(t.Expr.(*ast.Subquery).Select, src.outer, src.rowIDs && len(b.views) > 0))
}

func names(columns ast.Columns) []string {
	var all []string
	for _, c := range columns {
		all = append(all, c.String())
	}
	return all
}

// withAlias returns r as a table in FROM.
func withAlias(r relation, database, alias string, columns []string) relation {
	if columns != nil && len(columns) != len(r.fields) {
		fail(sqlerr.ErrViewWrongList,
			"In definition of view, derived table or common table expression, SELECT list and column names list "+
				"have different column counts")
	}
	fields := make([]field, len(r.fields))
	for i, f := range r.fields {
		fields[i] = field{
			database: database, table: alias, name: f.name, e: f.e, notNull: f.notNull, computed: f.computed,
			origin: f.origin,
		}
		fields[i].origin.Merged = f.origin.Merged || r.mergeable
		if columns != nil {
			fields[i].name = columns[i]
		}
	}
	return relation{node: r.node, fields: fields, tables: []field{{database: database, table: alias}}}
}

// derivedTable is withAlias for a query, whose columns' names must differ.
func derivedTable(r relation, alias string, columns []string) relation {
	if alias == "" {
		fail(sqlerr.ErrDerivedMustHaveAlias, "Every derived table must have its own alias")
	}
	r = withAlias(r, "", alias, columns)
	seen := make(map[string]bool, len(r.fields))
	for _, f := range r.fields {
		if seen[strings.ToLower(f.name)] {
			fail(sqlerr.ErrDupColumnName, "Duplicate column name '%s'", f.name)
		}
		seen[strings.ToLower(f.name)] = true
	}
	return keepingCase(r)
}

func keepingCase(r relation) relation {
	for i := range r.fields {
		r.fields[i].keepsCase = true
	}
	return r
}

func (b *binder) newRelation(columns []plan.Column) (r relation) {
	r.fields = make([]field, len(columns))
	for i, c := range columns {
		r.fields[i] = field{name: c.Name, e: b.q.NewColumn(c.Name, c.Type), notNull: c.NotNull}
	}
	return r
}

func (b *binder) foreignScan(table *plan.Foreign, args ...*expr.Expr) relation {
	r := b.newRelation(table.Columns)
	r.node = &plan.ForeignScan{Table: table, Args: args, Cols: r.columns()}
	return r
}

func (b *binder) tableFunction(t *ast.TableFuncExpr) relation {
	alias, found := cmp.Or(t.Alias.String(), t.Name), check(b.Catalog.Stock(t))
	if found.Columnar == nil {
		return withAlias(b.foreignScan(found.Foreign), "", alias, names(t.Columns))
	}
	r := b.newRelation(found.Columnar.Columns())
	scan := &plan.Scan{Table: found.Columnar, Alias: alias, Cols: r.columns()}
	for i := range r.fields {
		scan.Positions = append(scan.Positions, i)
	}
	r.node = scan
	return b.asShown(withAlias(r, "", alias, names(t.Columns)), nil)
}

func (b *binder) generator(t *dialect.GeneratorTable) relation {
	count := b.scalar(t.Rows, b.newScope(nil, nil, fromClause))
	g := &plan.Generator{Count: expr.AsNumber(count), Col: b.q.NewColumn("seq", types.BigInt)}
	return relation{node: g, rowNumber: g.Col, tables: []field{{table: cmp.Or(t.As.String(), "generator")}}}
}

func (b *binder) namedTable(n ast.TableName, t *ast.AliasedTableExpr, src fromContext) relation {
	database, name := n.DbQualifier.String(), n.Name.String()
	alias := cmp.Or(t.As.String(), name)
	if len(t.Partitions) > 0 {
		unsupported("naming a table's partitions")
	}
	if database == "" {
		if cte := b.ctes.find(name); cte != nil {
			return withAlias(b.cteReference(cte), "", alias, nil)
		}
	}
	found := check(b.Catalog.Lookup(cmp.Or(database, b.database), name, t.AsOf))
	if t.Hints != nil && found.HasIndex != nil {
		for _, index := range t.Hints.Indexes {
			if !found.HasIndex(index.String()) {
				fail(sqlerr.ErrUnknownKey, "Key '%s' doesn't exist in table '%s'", index.String(), alias)
			}
		}
	}
	r := b.catalogTable(found, name, alias, src)
	if lock := lockFor(src.lock, alias); lock.Mode != plan.Unlocked {
		lockScans(r, lock)
	}
	if t.AsOf == nil {
		r.tables[0].name = name
	}
	return r
}

func (b *binder) catalogTable(found Relation, name, alias string, src fromContext) relation {
	switch {
	case found.Foreign != nil && found.Foreign.Stream != nil:
		return b.asShown(withAlias(b.foreignScan(found.Foreign), found.Database, alias, nil), nil)
	case found.Foreign != nil:
		r := b.foreignScan(found.Foreign)
		b.infoSchemaColumns.Add(r.columns()...)
		return keepingCase(withAlias(r, found.Database, alias, nil))
	case found.View != nil:
		r := b.view(found, name, src.rowIDs)
		return b.asSeen(keepingCase(withAlias(r, found.Database, alias, found.Columns)).withRowsOf(r), name)
	}
	r := b.newRelation(found.Stored.Columns())
	scan := &plan.Scan{Table: found.Stored, Alias: alias, Cols: r.columns(), Positions: make([]int, len(r.fields))}
	for i := range scan.Positions {
		scan.Positions[i] = i
		r.fields[i].origin = plan.Origin{Table: found.Stored, Position: i}
	}
	r.node = scan
	table := &baseTable{scan: scan}
	r = withAlias(r, found.Database, alias, nil)
	if src.rowIDs {
		r.rowIDs = []rowIDs{{plan.RowIDs{Alias: alias, Table: found.Stored}, b.rowIDColumn(table), table}}
	}
	for i, invisible := range found.Invisible {
		r.fields[i].invisible = invisible
	}
	r = b.asShown(r, found.Shown)
	table.columns = r.columns()
	b.baseTables = append(b.baseTables, table)
	return b.asSeen(r, name)
}

// asSeen keeps the names in a view from reaching the columns that a table has gained since the view was made.
func (b *binder) asSeen(r relation, table string) relation {
	table = strings.ToLower(table)
	if b.Table != nil && len(b.views) == 0 {
		names := make([]string, len(r.fields))
		for i, f := range r.fields {
			names[i] = f.name
		}
		b.Table(table, names)
	}
	seen, isKnown := b.sees[table]
	if !isKnown {
		return r
	}
	r.fields = slices.Clone(r.fields)
	for i, f := range r.fields {
		if !slices.ContainsFunc(seen, func(name string) bool { return strings.EqualFold(name, f.name) }) {
			r.fields[i].name, r.fields[i].invisible = "", true
		}
	}
	return r
}

// asShown returns a table's columns as a query sees them. shown has their types, and may be nil.
func (b *binder) asShown(r relation, shown []types.Type) relation {
	if b.Stored == nil {
		return r
	}
	seen := r.columns()
	for i, column := range seen {
		if shown != nil && shown[i] != shown[i].Bare() {
			column = expr.Retype(column, shown[i])
		}
		seen[i] = b.Stored(column)
	}
	return b.project(r, seen)
}

func (b *binder) view(v Relation, name string, rowIDs bool) relation {
	full := strings.ToLower(v.Database + "." + name)
	if slices.Contains(b.views, full) {
		fail(sqlerr.ErrViewRecursive, "`%s`.`%s` contains view recursion", v.Database, name)
	}
	if len(b.views) == MaxViewNesting {
		fail(sqlerr.ErrNestedTooDeep, "Too high level of nesting for select: views nest at most %d deep",
			MaxViewNesting)
	}
	defer func(ctes *cteBinding, database string, sees map[string][]string) {
		b.ctes = ctes
		b.sees = sees
		b.database = database
		b.views = b.views[:len(b.views)-1]
	}(b.ctes, b.database, b.sees)
	b.ctes = nil
	b.sees = v.Sees
	b.database = cmp.Or(v.ViewDatabase, v.Database)
	b.views = append(b.views, full)
	defer reportInvalidView(v.Database, name)
	if v.Opaque {
		defer b.forgetTables(len(b.baseTables))
	}
	return b.roundResults(b.derivedQuery(v.View, nil, rowIDs && !v.Opaque))
}

// reportInvalidView, when deferred, reports a name that is missing as a fault of the view that has it.
func reportInvalidView(database, name string) {
	r := recover()
	if f, ok := r.(failure); ok && isMissingName(f.err) {
		fail(sqlerr.ErrViewInvalid, "View '%s.%s' references invalid table(s) or column(s) or function(s): %v",
			database, name, f.err)
	}
	if r != nil {
		panic(r)
	}
}

func isMissingName(err error) bool {
	switch sqlerr.CodeOf(err) {
	case sqlerr.ErrUnknownDB, sqlerr.ErrUnknownColumn, sqlerr.ErrNoSuchTable, sqlerr.ErrNoSuchRoutine:
		return true
	}
	return false
}

func (b *binder) values(v *ast.ValuesStatement, outer *scope) relation {
	s := b.newScope(outer, nil, fieldList)
	node := &plan.Values{Rows: make([][]*expr.Expr, len(v.Rows))}
	for i, row := range v.Rows {
		if len(row) != len(v.Rows[0]) {
			fail(sqlerr.ErrWrongValueCount, "Column count doesn't match value count at row %d", i+1)
		}
		node.Rows[i] = b.scalars(ast.Exprs(row), s)
	}
	r := relation{node: node}
	node.Cols = b.unify(node.Rows, func(i int) string { return fmt.Sprintf("column_%d", i) })
	for _, c := range node.Cols {
		r.fields = append(r.fields, field{name: c.Name, e: c})
	}
	return r
}

// unify casts each row's values to the type that their position has in all rows, and returns a column for each.
func (b *binder) unify(rows [][]*expr.Expr, name func(int) string) []*expr.Expr {
	columns := make([]*expr.Expr, len(rows[0]))
	values := make([]*expr.Expr, len(rows))
	for i := range columns {
		for j, row := range rows {
			values[j] = row[i]
		}
		t := check(expr.CommonType("UNION", values...)).Shown()
		// MySQL takes a NULL argument for text.
		if t.Class() == types.Float && slices.ContainsFunc(b.selected(values), b.isNullArgument) {
			t = types.LongText
		}
		if b.MySQLOnly {
			b.checkUnitedArguments(b.selected(values))
		}
		checkUnion(values, t)
		for _, row := range rows {
			if row[i].Type.Kind == types.Float32 && t.IsString() { // with its own digits, and not a DOUBLE's
				row[i] = expr.AsString(row[i])
			}
			row[i] = expr.AsStored(row[i], t)
		}
		columns[i] = b.q.NewColumn(name(i), t)
	}
	return columns
}

// checkUnion refuses the mixtures for which MySQL pads or cuts values to a width that it derives in its own way.
func checkUnion(values []*expr.Expr, t types.Type) {
	has := func(is func(types.Type) bool) bool {
		return slices.ContainsFunc(values, func(e *expr.Expr) bool { return is(e.Type) })
	}
	isFixedBinary := func(t types.Type) bool { return t.Kind == types.Char && t.Collation == types.Binary }
	first := slices.IndexFunc(values, func(e *expr.Expr) bool { return isFixedBinary(e.Type) })
	hasVarying := has(func(t types.Type) bool { return t.Kind == types.Varchar || t.Kind >= types.Text })
	if first >= 0 && !hasVarying &&
		has(func(u types.Type) bool { return u.Kind != types.Null && u != values[first].Type }) {
		unsupported("uniting a BINARY column with another type of a fixed width")
	}
	isTextColumn := func(t types.Type) bool { return t.Kind == types.Text && t != types.LongText }
	if t.IsString() && !has(isTextColumn) && has(func(t types.Type) bool { return t.Kind == types.Float32 }) {
		unsupported("uniting a FLOAT with a VARCHAR, JSON, a date or a time")
	}
}
