package dml

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// changePlan is an UPDATE or a DELETE.
type changePlan struct {
	rows     *compile.LockingQuery
	tables   []*changedTable
	ignore   bool
	joined   bool // the query may give a row twice
	computes bool // the query computes values
	byPoint  bool // it needs nothing from the query but one table's rows
	empties  bool // it is a DELETE of all rows of one table
}

type changedTable struct {
	*Target
	alias string       // by which the query gives its row ids
	set   *assignments // nil in a DELETE
}

// changeCompiler compiles one changePlan.
type changeCompiler struct {
	*changePlan
	c     *compile.Context
	in    *bind.Namespace
	tree  *sqlparser.Select
	scope *bind.ChangeScope

	countsRows bool // a value sets a variable
}

func newChangeCompiler(
	c *compile.Context, rows *dialect.Query, in *bind.Namespace, ignore bool,
) (*changeCompiler, error) {
	c.SetStrict(ignore)
	tree, err := rows.Select(c.Ctx)
	if err != nil {
		return nil, err
	}
	cc := &changeCompiler{c: c, in: in, tree: tree.(*sqlparser.Select)} // the dialect lets no UNION through
	if cc.scope, err = bind.Change(c.Ctx, cc.tree, c.BindOptions(in)); err != nil {
		return nil, err
	}
	cc.changePlan = &changePlan{ignore: ignore, joined: len(cc.scope.Tables) > 1}
	return cc, nil
}

// Delete compiles a DELETE.
func Delete(c *compile.Context, command *dialect.Delete, in *bind.Namespace) (compile.Compiled, error) {
	cc, err := newChangeCompiler(c, command.Rows, in, command.Ignore)
	if err != nil {
		return compile.Compiled{}, err
	}
	refs, err := cc.scope.Deleted(command.Targets)
	if err != nil {
		return compile.Compiled{}, err
	}
	for _, ref := range refs {
		if _, err := cc.table(ref, ""); err != nil {
			return compile.Compiled{}, err
		}
	}
	return cc.finish(), nil
}

// Update compiles an UPDATE.
func Update(c *compile.Context, command *dialect.Update, in *bind.Namespace) (compile.Compiled, error) {
	cc, err := newChangeCompiler(c, command.Rows, in, command.Ignore)
	if err != nil {
		return compile.Compiled{}, err
	}
	if cc.joined && (cc.tree.Limit != nil || cc.tree.OrderBy != nil) {
		return compile.Compiled{},
			sqlerr.ErrWrongUsage.New("Incorrect usage of UPDATE of several tables and LIMIT or ORDER BY")
	}
	for _, a := range command.Set {
		if err := cc.assign(a); err != nil {
			return compile.Compiled{}, err
		}
	}
	return cc.finish(), cc.checkKeyUpdates()
}

// checkKeyUpdates refuses to move a row under one alias while another is still to find it.
func (cc *changeCompiler) checkKeyUpdates() error {
	movesRows := func(t *changedTable) bool {
		return slices.ContainsFunc(t.Stored.ClusteredColumns(), func(col int) bool { return t.set.assigned[col] })
	}
	for i, t := range cc.tables {
		for _, other := range cc.tables[i+1:] {
			if t.Stored == other.Stored && (movesRows(t) || movesRows(other)) {
				return sqlerr.ErrMultiUpdateKeyConflict.New("Primary key/partition key update is not allowed since "+
					"the table is updated both as '%s' and '%s'.", t.alias, other.alias)
			}
		}
	}
	return nil
}

func (cc *changeCompiler) finish() compile.Compiled {
	p := cc.changePlan
	aliases := make([]string, len(p.tables))
	for i, t := range p.tables {
		aliases[i] = t.alias
	}
	p.byPoint = !p.joined && !p.computes
	isBare := cc.tree.Where == nil && cc.tree.Limit == nil && cc.tree.OrderBy == nil && cc.tree.With == nil
	p.empties = isBare && !p.joined && p.tables[0].set == nil && p.tables[0].through == nil
	p.rows = compile.ForWriting(cc.tree, cc.in, aliases, p.byPoint, p.updatesOneTable())
	if p.updatesOneTable() && (cc.countsRows || p.tables[0].changesUniqueKey()) {
		p.rows.InKeyOrder()
	}
	return compile.Compiled{Action: p.run, Query: p.rows.Query}
}

func (p *changePlan) updatesOneTable() bool { return !p.joined && p.tables[0].set != nil }

func (t *changedTable) changesUniqueKey() bool {
	return slices.ContainsFunc(t.Stored.Indexes(), func(index plan.Index) bool {
		return index.Unique && slices.ContainsFunc(index.Columns, func(column int) bool {
			return t.set.assigned[column]
		})
	})
}

func notUpdatable(alias string) error {
	return sqlerr.ErrNonUpdatableTable.New("The target table %s is not updatable", alias)
}

// table returns the changed table for ref, which it adds if it is new. column is the one that an UPDATE sets.
func (cc *changeCompiler) table(ref bind.TableRef, column string) (*changedTable, error) {
	if ref.Name.Name == "" {
		return nil, notUpdatable(ref.Alias)
	}
	definition, err := cc.c.Names().Table(ref.Name)
	if sqlerr.ErrWrongObject.Is(err) {
		return cc.tableBehind(ref, column)
	}
	if err != nil {
		return nil, err
	}
	return cc.findOrAdd(ref.Alias, func() (*Target, error) { return NewTarget(cc.c.Catalog, definition) })
}

// tableBehind is table for a view.
func (cc *changeCompiler) tableBehind(view bind.TableRef, column string) (*changedTable, error) {
	v, err := changedView(cc.c, view, column)
	if err != nil {
		return nil, err
	}
	cc.joined = cc.joined || v.joined()
	return cc.findOrAdd(v.Tables[v.table].Alias, func() (*Target, error) {
		for _, other := range cc.tables {
			if other.through != nil && other.through.Alias == view.Alias {
				return nil, v.severalTables()
			}
		}
		return v.target(cc.c)
	})
}

func (cc *changeCompiler) findOrAdd(alias string, newTarget func() (*Target, error)) (*changedTable, error) {
	for _, t := range cc.tables {
		if t.alias == alias {
			return t, nil
		}
	}
	target, err := newTarget()
	if err != nil {
		return nil, err
	}
	t := &changedTable{Target: target, alias: alias}
	cc.tables = append(cc.tables, t)
	return t, nil
}

// assign compiles an item of SET. A value that needs other tables is left to the query. Any other is computed from the
// locked row.
func (cc *changeCompiler) assign(a dialect.Assignment) error {
	ref, err := cc.scope.Assigned(a)
	if err != nil {
		return err
	}
	t, err := cc.table(ref, a.Column)
	if err != nil {
		return err
	}
	if t.set == nil {
		t.set = newAssignments(t.Target)
	}
	in := cc.in.WithRow(t.row(ref.Alias))
	added, err := t.set.add(t.Target, in.Row, a)
	if err != nil || a.Value.IsDefault() {
		return err
	}
	added.value = compile.NewScalar(a.Value, in)
	if added.value.IsSimple() {
		return nil
	}
	tree, err := a.Value.Tree(cc.c.Ctx)
	cc.countsRows = cc.countsRows || a.Value.Assigns()
	switch {
	case err != nil:
	case cc.joined || bind.ReadsTables(tree):
		cc.tree.SelectExprs = append(cc.tree.SelectExprs, bind.SelectList(tree)...)
		cc.computes = true
		added.value = nil
		added.result = len(cc.tree.SelectExprs)
	case t.through != nil && t.through.Computes(tree):
		added.value, err = t.through.overRow(cc.c, tree, cc.in)
	default:
		added.value = compile.ScalarOf(tree, in)
		err = added.value.Check(cc.c)
	}
	return err
}

func (p *changePlan) run(r *compile.Run) (*compile.Result, error) {
	if p.updatesOneTable() {
		r.SetSources(compile.SourcesOfRepeatableRead)
	}
	var one [1]*RowWriter
	writers := one[:0]
	for _, t := range p.tables {
		w, err := openWriter(r, t.Target, p.ignore)
		if err != nil {
			return nil, err
		}
		writers = append(writers, w)
	}
	s, result := r.Session, &compile.Result{}
	s.InsertIDSet = false
	err := p.change(r, writers, result)
	if s.InsertIDSet {
		result.InsertID = s.Info.LastInsertId.Load()
	}
	if isUpdate := p.tables[0].set != nil; isUpdate {
		s.Info.FoundRows.Store(writers[0].Number)
	}
	writers[0].release()
	return result, err
}

func (p *changePlan) change(r *compile.Run, writers []*RowWriter, result *compile.Result) error {
	if p.byPoint {
		row, allowed, err := p.rows.LockPoint(r, writers[0].stored)
		switch {
		case err != nil, allowed && row.Values == nil:
			return err
		case allowed:
			return p.tables[0].change(writers[0], row.ID, row.Values, nil, result)
		}
	}
	if p.empties && p.tables[0].isSelfContained(writers[0]) {
		rows, done, err := writers[0].stored.DeleteAll()
		if done || err != nil {
			result.Affected = rows
			return err
		}
	}
	chosen, err := p.rows.Choose(r)
	if err != nil {
		return err
	}
	defer chosen.Close()
	if chosen.HasMore() && p.byPoint && p.tables[0].isSelfContained(writers[0]) {
		return p.tables[0].rewrite(writers[0], chosen, result)
	}
	seen := make([]roaring64.Bitmap, len(p.tables))
	for i := 0; p.joined && i < len(writers); i++ {
		writers[i].stored.FollowMoves()
	}
	return chosen.Each(func() (err error) {
		for i := 0; i < len(p.tables) && err == nil; i++ {
			err = p.changeAll(p.tables[i], writers[i], chosen, &seen[i], result)
		}
		return err
	})
}

// changeAll changes a batch of rows. In a join it passes over those that it has seen.
func (p *changePlan) changeAll(
	t *changedTable, w *RowWriter, chosen *compile.Chosen, seen *roaring64.Bitmap, result *compile.Result,
) error {
	ids := chosen.IDs(t.alias)
	w.stored.ExpectRows(chosen.Rows.Len)
	for i := range chosen.Rows.Len {
		id := ids.Value(i)
		if id.IsNull() || p.joined && !seen.CheckedAdd(uint64(id.Int())) {
			continue
		}
		// The lock is held already. The row is read now because a trigger or a cascade may have touched it since.
		current := w.stored.CurrentID(id.Int())
		old, err := w.stored.Lock(current, store.Exclusive, store.Block)
		if err != nil {
			return err
		}
		if old == nil {
			continue
		}
		var values []types.Typed
		if p.computes {
			values = compile.RowOf(chosen.Rows, i, chosen.Columns())
		}
		if err := t.change(w, current, old, values, result); err != nil {
			return err
		}
	}
	return nil
}

// change updates or deletes one locked row, and counts it in result. values are those that the query computed for it.
func (t *changedTable) change(
	w *RowWriter, id store.RowID, old []types.Value, values []types.Typed, result *compile.Result,
) error {
	w.Number++
	changed := true
	done, err := w.attempt(func() (err error) {
		if t.set == nil {
			return w.delete(id, old)
		}
		w.run.Scratch = append(w.run.Scratch[:0], old...)
		row := w.run.Scratch
		if err := t.set.apply(w, row, values...); err != nil {
			return err
		}
		changed, err = w.update(id, old, row, t.set.assigned)
		return err
	})
	if done && changed || t.set != nil && w.run.Session.Options.FoundRows {
		result.Affected++
	}
	return err
}
