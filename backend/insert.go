package backend

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// insertPlan says how new rows go into a table, wherever they come from.
type insertPlan struct {
	*target
	columns         []int
	given           []bool // by position in the table
	ignore, replace bool
	// onDuplicate reads the row that is in the way, then the new row, then the source's columns beyond the given ones.
	onDuplicate *assignments
	rows        [][]*scalar // of VALUES; nil stands for DEFAULT
	readsRow    bool        // a value is an expression, which may name a column
}

func (x *execution) newInsertPlan(table dialect.Name, columns []string) (*insertPlan, error) {
	definition, err := x.tableIn(x.catalog, table)
	if sqlerr.ErrWrongObject.Is(err) {
		return x.newViewInsertPlan(table, columns)
	}
	if err != nil {
		return nil, err
	}
	t, err := newTarget(x.catalog, definition)
	if err != nil {
		return nil, err
	}
	positions, err := t.positions(columns)
	return t.insertInto(positions), err
}

func (t *target) insertInto(columns []int) *insertPlan {
	p := &insertPlan{target: t, columns: columns, given: make([]bool, len(t.Columns))}
	for _, i := range columns {
		p.given[i] = true
	}
	return p
}

func wrongCount(row int) error {
	return sqlerr.ErrWrongValueCount.New("Column count doesn't match value count at row %d", row)
}

func (x *execution) compileInsert(c *dialect.Insert, in *scope) (action, error) {
	x.setStrictness(c.Ignore)
	p, err := x.newInsertPlan(c.Table, c.Columns)
	if err != nil {
		return nil, err
	}
	p.ignore, p.replace = c.Ignore, c.Replace
	if p.replace && p.through != nil && p.through.joined() {
		return nil, p.through.cannotDelete()
	}
	if c.Source != nil {
		return p.compileSource(x, c, in)
	}
	row := in.withRow(p.target, p.alias())
	for n, cells := range c.Rows {
		if len(cells) != len(p.columns) && (len(cells) > 0 || len(c.Columns) > 0) {
			return nil, wrongCount(n + 1)
		}
		if err := x.ctx.Err(); err != nil {
			return nil, err
		}
		values := make([]*scalar, len(p.columns))
		for i, cell := range cells {
			if !cell.IsDefault() {
				if err := p.checkGiven(p.columns[i]); err != nil {
					return nil, err
				}
				values[i] = newScalar(cell, row)
				p.readsRow = p.readsRow || values[i].source != nil
			}
		}
		p.rows = append(p.rows, values)
	}
	return p.insertValues, p.compileOnDuplicate(x, c, in, nil)
}

// compileOnDuplicate compiles ON DUPLICATE KEY UPDATE. source finds the columns of an INSERT's query.
func (p *insertPlan) compileOnDuplicate(
	x *execution, c *dialect.Insert, in *scope, source map[dialect.Name]place,
) (err error) {
	if c.OnDuplicate == nil {
		return nil
	}
	if c.AliasColumns != nil && len(c.AliasColumns) != len(p.columns) {
		return sqlerr.ErrViewWrongList.New("In definition of view, derived table or common table expression, SELECT " +
			"list and column names list have different column counts")
	}
	rows := in.withRow(p.target, p.alias())
	existing := rows.column
	rows.column = func(qualifier, name string, inserted bool) (place, bool) {
		if found, ok := existing(qualifier, name, inserted); ok {
			return found, true
		}
		i := p.Column(name)
		aliased := c.Alias != "" && strings.EqualFold(qualifier, c.Alias)
		if c.AliasColumns != nil && !inserted && (aliased || qualifier == "") {
			i = slices.IndexFunc(c.AliasColumns, func(alias string) bool { return strings.EqualFold(alias, name) })
			if i >= 0 {
				i, aliased = p.columns[i], true
			}
		}
		if i >= 0 && (inserted || aliased) {
			return place{kind: inRow, index: len(p.Columns) + i, typ: p.Columns[i].Type}, true
		}
		found, ok := source[lowerName(dialect.Name{Database: qualifier, Name: name})]
		return found, ok
	}
	p.onDuplicate, err = x.compileAssignments(p.target, p.alias(), c.OnDuplicate, rows)
	return err
}

func (p *insertPlan) insertValues(x *execution) (*outcome, error) {
	w, err := x.openWriter(p.target, p.ignore)
	if err != nil {
		return nil, err
	}
	repeats := 1
	if len(x.moreArgs) > 0 {
		repeats += len(x.moreArgs) / len(x.args)
	}
	w.ids.rows = int64(repeats * len(p.rows))
	w.strictNull = w.strict || w.ids.rows == 1 && !p.ignore
	x.insertIDSet = false
	x.scratch = vector.Resize(x.scratch, len(p.Columns))
	row, given := x.scratch, make([]bool, len(p.Columns))
	var affected int64
	for r := range repeats {
		if r > 0 {
			x.args, x.moreArgs = x.moreArgs[:len(x.args)], x.moreArgs[len(x.args):]
		}
		for _, values := range p.rows {
			w.number++
			if err := p.evaluate(w, values, row, given); err != nil {
				return nil, err
			}
			n, err := p.put(w, row, nil)
			if err != nil {
				return nil, err
			}
			affected += n
		}
	}
	return w.result(affected), nil
}

// evaluate computes a row of VALUES. Until a column has its value, an expression reads its default.
func (p *insertPlan) evaluate(w *rowWriter, values []*scalar, row []types.Value, given []bool) error {
	for i := 0; p.readsRow && i < len(row); i++ {
		row[i] = p.Columns[i].Default
		if row[i].IsNull() && !p.Columns[i].Nullable {
			row[i] = schema.Zero(p.Columns[i].Type)
		}
	}
	w.x.row = row
	for k, value := range values {
		i := p.columns[k]
		given[i] = value != nil
		if given[i] {
			if err := w.compute(row, i, value); err != nil {
				return err
			}
		}
	}
	return w.setDefaults(row, given)
}

// put inserts, replaces or updates with a row that has its values and defaults, and returns MySQL's count.
func (p *insertPlan) put(w *rowWriter, row, source []types.Value) (affected int64, err error) {
	done, err := w.attempt(func() (err error) {
		if err := w.complete(row); err != nil {
			return err
		}
		affected = 1
		switch {
		case p.replace:
			affected, err = w.replace(row)
		case p.onDuplicate != nil:
			affected, err = p.upsert(w, row, source)
		default:
			err = w.insert(row)
		}
		return err
	})
	if !done {
		return 0, err
	}
	return affected, nil
}

func (p *insertPlan) upsert(w *rowWriter, row, source []types.Value) (affected int64, err error) {
	id, old, err := w.stored.Conflict(row)
	if err != nil {
		return 0, err
	}
	if old == nil {
		return 1, w.insert(row)
	}
	all := slices.Concat(old, row, source)
	if err := p.onDuplicate.apply(w, all); err != nil {
		return 0, err
	}
	changed, err := w.update(id, old, all[:len(old)], p.onDuplicate.assigned)
	if changed {
		if w.auto >= 0 {
			w.ids.last = all[w.auto].Uint()
		}
		return 2, err
	}
	if w.x.options.FoundRows {
		return 1, err
	}
	return 0, err
}

func (p *insertPlan) compileSource(x *execution, c *dialect.Insert, in *scope) (action, error) {
	q, err := newQuery(x.ctx, c.Source, in)
	if err = cmp.Or(err, p.checkGiven(p.columns...)); err != nil {
		return nil, err
	}
	names, err := p.addSourceColumns(x, q, c.OnDuplicate, in)
	if err != nil {
		return nil, err
	}
	source := map[dialect.Name]place{}
	if len(names) > 0 {
		described, err := x.describe(q)
		if err != nil {
			return nil, err
		}
		for k, name := range names {
			source[name] = place{
				kind:  inRow,
				index: 2*len(p.Columns) + k,
				typ:   described.Columns[len(described.Columns)-len(names)+k].Type,
			}
		}
	}
	return func(x *execution) (*outcome, error) {
		w, err := x.openWriter(p.target, p.ignore)
		if err != nil {
			return nil, err
		}
		// As in InnoDB, the source is the latest commit, unless the transaction reads committed rows anyway.
		s, err := x.open(q, x.begun().ReadLatest(x.ctx))
		if err != nil {
			return nil, err
		}
		defer s.close()
		x.insertIDSet = false
		if len(s.columns()) != len(p.columns)+len(names) {
			return nil, wrongCount(1)
		}
		sink, err := p.newSink(w, w.stored.Load)
		if err != nil {
			return nil, err
		}
		return sink.drain(s)
	}, p.compileOnDuplicate(x, c, in, source)
}

// addSourceColumns adds to q's select list the columns of its tables that ON DUPLICATE KEY UPDATE reads.
func (p *insertPlan) addSourceColumns(
	x *execution, q *query, list []dialect.Assignment, in *scope,
) (names []dialect.Name, ambiguous error) {
	s, ok := q.tree.(*sqlparser.Select)
	row := in.withRow(p.target, p.alias())
	for _, a := range list {
		if !ok || a.Value.IsDefault() {
			continue
		}
		tree, err := a.Value.Tree(x.ctx)
		if err != nil {
			return nil, err
		}
		visit(tree, func(node sqlparser.SQLNode) bool {
			switch n := node.(type) {
			case *sqlparser.Subquery, *sqlparser.ValuesFuncExpr:
				return false
			case *sqlparser.ColName:
				if at, found, _ := row.find(n, false); found && at.kind == inRow && n.Qualifier.IsEmpty() &&
					x.keepsRows(s) && x.hasColumn(s.From, n.Name.String()) {
					ambiguous = sqlerr.ErrAmbiguousColumn.New("Column '%s' in field list is ambiguous", n.Name.String())
				} else if !found {
					names = append(names,
						lowerName(dialect.Name{Database: n.Qualifier.Name.String(), Name: n.Name.String()}))
					s.SelectExprs = append(s.SelectExprs, selectList(n)...)
				}
			}
			return true
		})
	}
	return names, ambiguous
}

// hasColumn reports whether a table or view in a FROM clause has a column.
func (x *execution) hasColumn(from sqlparser.TableExprs, column string) bool {
	return slices.ContainsFunc(tableRefs(from), func(ref tableRef) bool {
		t, _, err := x.tableOrView(ref.name)
		return err == nil && t.Column(column) >= 0
	})
}

// drain writes all rows of a query.
func (k *sink) drain(s *stream) (*outcome, error) {
	defer k.abort()
	from := typesOf(s.columns())
	if err := s.each(func(rows *vector.Batch) error { return k.addBatch(rows, from) }); err != nil {
		return nil, err
	}
	return k.finish()
}

func typesOf(columns []plan.Output) []types.Type {
	all := make([]types.Type, len(columns))
	for i, c := range columns {
		all[i] = c.Type
	}
	return all
}
