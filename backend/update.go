package backend

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// assignments is a SET list for one table. Each assignment sees those before it.
type assignments struct {
	list     []assignment
	assigned []bool // by column
}

type assignment struct {
	column int
	value  *scalar // nil for DEFAULT, and for a value that the query computes
	result int     // the query's column that holds the value, from 1
}

func (x *execution) compileAssignments(
	t *target, alias string, list []dialect.Assignment, row *scope,
) (*assignments, error) {
	all := &assignments{assigned: make([]bool, len(t.Columns))}
	for _, a := range list {
		if t.Column(a.Column) < 0 || a.Table != "" && !strings.EqualFold(a.Table, alias) {
			return nil, unknownColumn(strings.TrimPrefix(a.Table+"."+a.Column, "."), "field list")
		}
		added, err := all.add(t, a)
		if err != nil {
			return nil, err
		}
		if !a.Value.IsDefault() {
			added.value = newScalar(a.Value, row)
			if err := added.value.check(x); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

func (all *assignments) add(t *target, a dialect.Assignment) (*assignment, error) {
	i := t.Column(a.Column)
	if !a.Value.IsDefault() {
		if err := t.checkGiven(i); err != nil {
			return nil, err
		}
	}
	all.list = append(all.list, assignment{column: i})
	all.assigned[i] = true
	return &all.list[len(all.list)-1], nil
}

// apply changes row. results is the row that the query gave for it, if it computes any value.
func (all *assignments) apply(w *rowWriter, row []types.Value, results ...types.Typed) (err error) {
	w.x.row = row
	for _, a := range all.list {
		switch {
		case a.value != nil:
			err = w.compute(row, a.column, a.value)
		case a.result > 0:
			err = w.set(row, a.column, results[a.result-1])
		default:
			err = w.setDefault(row, a.column)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// changePlan is an UPDATE or a DELETE.
type changePlan struct {
	rows    *lockingQuery
	point   *pointLookup // a quicker way to the one row, if there is one
	tables  []*changedTable
	ignore  bool
	joined  bool // the query may give a row twice
	results bool // the query computes values
}

type changedTable struct {
	*target
	alias string
	set   *assignments // nil in a DELETE
}

// tableRef is a table in a FROM clause. Its name is empty if it is a subquery.
type tableRef struct {
	alias string
	name  dialect.Name
}

func tableRefs(from sqlparser.TableExprs) (refs []tableRef) {
	visit(&sqlparser.ParenTableExpr{Exprs: from}, func(node sqlparser.SQLNode) bool {
		switch n := node.(type) {
		case *sqlparser.ParenTableExpr, *sqlparser.JoinTableExpr:
			return true
		case *sqlparser.AliasedTableExpr:
			name, _ := n.Expr.(sqlparser.TableName)
			ref := tableRef{alias: cmp.Or(n.As.String(), name.Name.String())}
			if n.AsOf == nil {
				ref.name = dialect.Name{Database: name.DbQualifier.String(), Name: name.Name.String()}
			}
			refs = append(refs, ref)
		case *sqlparser.JSONTableExpr:
			refs = append(refs, tableRef{alias: n.Alias.String()})
		case sqlparser.TableExpr:
			refs = append(refs, tableRef{})
		}
		return false
	})
	return refs
}

func (x *execution) newChangePlan(
	rows *dialect.Query, in *scope, ignore bool,
) (*changePlan, *sqlparser.Select, []tableRef, error) {
	x.setStrictness(ignore)
	q, err := newQuery(x.ctx, rows, in)
	if err != nil {
		return nil, nil, nil, err
	}
	s := q.tree.(*sqlparser.Select) // the dialect lets no UNION through
	refs := tableRefs(s.From)
	for i := range refs {
		if s.With != nil && refs[i].name.Database == "" &&
			slices.ContainsFunc(s.With.Ctes, func(cte *sqlparser.CommonTableExpr) bool {
				return strings.EqualFold(cte.As.String(), refs[i].name.Name)
			}) {
			refs[i].name.Name = ""
		}
	}
	if len(refs) == 0 {
		return nil, nil, nil, sqlerr.ErrNoTablesUsed.New("No tables used")
	}
	q.rowIDs = true
	return &changePlan{rows: &lockingQuery{query: q, writes: true}, ignore: ignore, joined: len(refs) > 1}, s, refs, nil
}

// table returns the changed table for ref, which it adds if it is new. column is the one that an UPDATE sets.
func (p *changePlan) table(x *execution, ref tableRef, column string) (*changedTable, error) {
	if ref.name.Name == "" {
		return nil, notUpdatable(ref.alias)
	}
	definition, err := x.tableIn(x.catalog, ref.name)
	alias := ref.alias
	var through *viewPath
	if sqlerr.ErrWrongObject.Is(err) {
		if through, err = x.changedView(ref, column); err == nil {
			alias = through.tables[through.table].Alias
			p.joined = p.joined || through.joined()
		}
	}
	if err != nil {
		return nil, err
	}
	if i := slices.Index(p.rows.aliases, alias); i >= 0 {
		return p.tables[i], nil
	}
	changed := &changedTable{alias: alias}
	if through == nil {
		changed.target, err = newTarget(x.catalog, definition)
	} else if slices.ContainsFunc(p.tables,
		func(t *changedTable) bool { return t.through != nil && t.through.alias == ref.alias }) {
		err = through.severalTables()
	} else {
		changed.target, err = through.target(x)
	}
	p.tables = append(p.tables, changed)
	p.rows.aliases = append(p.rows.aliases, alias)
	return changed, err
}

func notUpdatable(alias string) error {
	return sqlerr.ErrNonUpdatableTable.New("The target table %s is not updatable", alias)
}

func (x *execution) compileDelete(c *dialect.Delete, in *scope) (action, error) {
	p, s, refs, err := x.newChangePlan(c.Rows, in, c.Ignore)
	if err != nil {
		return nil, err
	}
	targets := c.Targets
	if targets == nil && p.joined {
		return nil, sqlerr.ErrSyntax.New(
			"You have an error in your SQL syntax: a DELETE with several tables must say which to delete from")
	}
	if targets == nil {
		targets = []dialect.Name{{Name: refs[0].alias}}
	}
	for _, name := range targets {
		i := slices.IndexFunc(refs, func(ref tableRef) bool { return strings.EqualFold(ref.alias, name.Name) })
		if i < 0 {
			return nil, sqlerr.ErrUnknownTableInClause.New("Unknown table '%s' in MULTI DELETE", name.Name)
		}
		if slices.Contains(p.rows.aliases, refs[i].alias) {
			return nil, sqlerr.ErrDupAlias.New("Not unique table/alias: '%s'", name.Name)
		}
		if _, err := p.table(x, refs[i], ""); err != nil {
			return nil, err
		}
	}
	p.point = p.findPointLookup(x, s, in)
	return p.run, nil
}

func (x *execution) compileUpdate(c *dialect.Update, in *scope) (action, error) {
	p, s, refs, err := x.newChangePlan(c.Rows, in, c.Ignore)
	if err != nil {
		return nil, err
	}
	for _, a := range c.Set {
		ref, err := x.ownerOf(a, refs)
		if err != nil {
			return nil, err
		}
		t, err := p.table(x, ref, a.Column)
		if err != nil {
			return nil, err
		}
		if t.Column(a.Column) < 0 {
			return nil, unknownColumn(a.Column, "field list")
		}
		if t.set == nil {
			t.set = &assignments{assigned: make([]bool, len(t.Columns))}
		}
		added, err := t.set.add(t.target, a)
		if err != nil {
			return nil, err
		}
		if !a.Value.IsDefault() {
			if err := p.compileValue(x, added, a.Value, in.withRow(t.target, t.alias), s); err != nil {
				return nil, err
			}
		}
	}
	if !p.results {
		p.point = p.findPointLookup(x, s, in)
	}
	return p.run, nil
}

// compileValue leaves a value that needs other tables to the query s. Any other is computed from the locked row.
func (p *changePlan) compileValue(x *execution, a *assignment, e *dialect.Expr, row *scope, s *sqlparser.Select) error {
	if _, isLiteral := e.Literal(); !isLiteral {
		tree, err := e.Tree(x.ctx)
		if err != nil {
			return err
		}
		if p.joined || hasSubquery(tree) || hasMatch(tree) {
			s.SelectExprs = append(s.SelectExprs, selectList(tree)...)
			a.result, p.results = len(s.SelectExprs), true
			return nil
		}
		if through := row.table.through; through != nil && through.computes(tree) {
			a.value, err = through.overRow(x, tree, row)
			return err
		}
	}
	a.value = newScalar(e, row)
	return a.value.check(x)
}

// ownerOf returns the table whose column is assigned.
func (x *execution) ownerOf(a dialect.Assignment, refs []tableRef) (owner tableRef, err error) {
	found := 0
	for _, ref := range refs {
		matches := strings.EqualFold(a.Table, ref.alias) || a.Table == "" && len(refs) == 1
		if a.Table == "" && len(refs) > 1 && ref.name.Name != "" {
			t, _, err := x.tableOrView(ref.name)
			if sqlerr.ErrNoSuchTable.Is(err) {
				return owner, err
			}
			matches = err == nil && t.Column(a.Column) >= 0
		}
		if matches {
			owner, found = ref, found+1
		}
	}
	if found == 0 {
		return owner, unknownColumn(strings.TrimPrefix(a.Table+"."+a.Column, "."), "field list")
	}
	if found > 1 {
		return owner, sqlerr.ErrAmbiguousColumn.New("Column '%s' in field list is ambiguous", a.Column)
	}
	return owner, nil
}

func (p *changePlan) run(x *execution) (*outcome, error) {
	var few [1]*rowWriter
	writers, r := few[:0], &outcome{}
	for _, t := range p.tables {
		w, err := x.openWriter(t.target, p.ignore)
		if err != nil {
			return nil, err
		}
		writers = append(writers, w)
	}
	x.insertIDSet = false
	err := p.change(x, writers, r)
	if x.insertIDSet {
		r.insertID = x.stock.info.LastInsertId.Load()
	}
	if p.tables[0].set != nil {
		x.stock.info.FoundRows.Store(writers[0].number)
	}
	return r, err
}

func (p *changePlan) change(x *execution, writers []*rowWriter, r *outcome) error {
	if p.point != nil {
		id, old, usable, err := p.point.find(writers[0])
		if usable && old != nil && err == nil {
			return p.tables[0].change(writers[0], id, old, nil, r)
		}
		if usable || err != nil {
			return err
		}
	}
	chosen, err := p.rows.choose(x, -1)
	for i := 0; i < len(p.tables) && err == nil; i++ {
		err = p.changeAll(p.tables[i], writers[i], chosen, chosen.ids(p.tables[i].alias), r)
	}
	return err
}

func (p *changePlan) changeAll(t *changedTable, w *rowWriter, chosen *chosen, ids *vector.Vector, r *outcome) error {
	seen := map[store.RowID]bool{}
	w.stored.Expect(chosen.rows.Len)
	for i := range chosen.rows.Len {
		id := ids.Value(i)
		if id.IsNull() || seen[id.Int()] {
			continue
		}
		if p.joined {
			seen[id.Int()] = true
		}
		// The lock is held already. The row is read now because a trigger or a cascade may have touched it since.
		old, err := w.stored.Lock(id.Int(), store.Exclusive, store.Block)
		if err == nil && old != nil {
			var results []types.Typed
			if p.results {
				results = rowOf(chosen.rows, i, chosen.plan.Columns)
			}
			err = t.change(w, id.Int(), old, results, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// change updates or deletes one locked row, and counts it in r.
func (t *changedTable) change(
	w *rowWriter, id store.RowID, old []types.Value, results []types.Typed, r *outcome,
) error {
	w.number++
	changed := true
	done, err := w.attempt(func() (err error) {
		if t.set == nil {
			return w.delete(id, old)
		}
		w.x.scratch = append(w.x.scratch[:0], old...)
		row := w.x.scratch
		if err := t.set.apply(w, row, results...); err != nil {
			return err
		}
		changed, err = w.update(id, old, row, t.set.assigned)
		return err
	})
	if done && changed || t.set != nil && w.x.options.FoundRows {
		r.affected++
	}
	return err
}
