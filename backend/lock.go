package backend

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// lockingQuery chooses rows of the latest commit, and locks them.
//
// A row may change between being read and being locked. Rather than test the predicate on that one row, which
// would not do for joins, subqueries or LIMIT, the query runs again. Locks are kept, so each round can be upset
// only by rows that no earlier round chose.
type lockingQuery struct {
	*query
	lock    dialect.Lock
	aliases []string // of the tables to lock; nil for all
	writes  bool
}

// chosen is the rows of a lockingQuery, whose row ids follow their columns.
type chosen struct {
	plan *plan.Query
	rows *vector.Batch
	read int // how many the query gave, with those that were skipped
}

// ids returns the row ids of the table called alias.
func (c *chosen) ids(alias string) *vector.Vector {
	i := slices.IndexFunc(c.plan.RowIDs, func(ids plan.RowIDs) bool { return strings.EqualFold(ids.Alias, alias) })
	return c.rows.Cols[len(c.plan.Columns)+i]
}

// choose locks and returns up to limit rows; all if limit is negative.
func (q *lockingQuery) choose(x *execution, limit int) (*chosen, error) {
	for {
		c, settled, err := q.round(x, limit)
		if settled || err != nil {
			return c, err
		}
	}
}

func (q *lockingQuery) round(x *execution, limit int) (_ *chosen, settled bool, err error) {
	s, err := x.open(q.query, x.begun().ReadLatest(x.ctx))
	if err != nil {
		return nil, false, err
	}
	defer s.close()
	c := &chosen{plan: s.program.query}
	for _, alias := range q.aliases {
		if !slices.ContainsFunc(c.plan.RowIDs,
			func(ids plan.RowIDs) bool { return strings.EqualFold(ids.Alias, alias) }) {
			return nil, false, sqlerr.ErrUnresolvedTableLock.New("Unresolved table name %s in locking clause.",
				dialect.QuoteName(alias))
		}
	}
	lockers := make([]*store.Writer, len(c.plan.RowIDs))
	for i, ids := range c.plan.RowIDs {
		if q.aliases == nil || containsName(q.aliases, ids.Alias) {
			if lockers[i], err = x.locker(ids.Table.(*store.Table), q.writes); err != nil {
				return nil, false, err
			}
		}
	}
	if c.rows, err = s.rest(); err != nil {
		return nil, false, err
	}
	mode, wait := store.Exclusive, store.Block
	if q.lock.Shared {
		mode = store.Shared
	}
	if q.lock.NoWait {
		wait = store.NoWait
	} else if q.lock.SkipLocked {
		wait = store.SkipLocked
	}
	settled, c.read = true, c.rows.Len
	kept := make([]int32, 0, c.rows.Len)
	for r := 0; r < c.rows.Len && len(kept) != limit; r++ {
		skipped := false
		for i, locker := range lockers {
			id := c.rows.Cols[len(c.plan.Columns)+i].Value(r)
			if locker == nil || id.IsNull() || skipped {
				continue
			}
			present, err := locker.Secure(id.Int(), mode, wait)
			if err != nil {
				return nil, false, err
			}
			skipped = !present && q.lock.SkipLocked
			settled = settled && (skipped || present && !locker.Changed(id.Int(), s.snapshot))
		}
		if !skipped {
			kept = append(kept, int32(r))
		}
	}
	c.keep(kept)
	return c, settled, nil
}

func (c *chosen) keep(rows []int32) {
	if len(rows) < c.rows.Len {
		all := c.rows
		c.rows = all.Clone()
		c.rows.Gather(all, rows)
	}
}

func (x *execution) locker(t *store.Table, writes bool) (*store.Writer, error) {
	if writes {
		return x.begun().Writer(x.ctx, t)
	}
	return x.begun().Locker(x.ctx, t)
}

func containsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func newLockingQuery(q *query, s *sqlparser.Select, lock dialect.Lock) *lockingQuery {
	l := &lockingQuery{query: q.variant(s, true), lock: lock}
	if s.Lock != nil {
		for _, table := range s.Lock.Tables {
			l.aliases = append(l.aliases, table.Name.String())
		}
	}
	return l
}

// compileLockingRead compiles SELECT ... FOR UPDATE or FOR SHARE.
func (x *execution) compileLockingRead(q *query, lock dialect.Lock) action {
	var locking []*sqlparser.Select
	var with *sqlparser.With
	visit(q.tree, func(node sqlparser.SQLNode) bool {
		switch n := node.(type) {
		case *sqlparser.With:
			with = cmp.Or(with, n)
		case *sqlparser.Select:
			if n.Lock != nil && n.Lock.Type != "" {
				locking = append(locking, n)
			}
		case *sqlparser.SetOp:
			if last, ok := n.Right.(*sqlparser.Select); ok && n.Lock != nil && n.Lock.Type != "" {
				locking = append(locking, last)
			}
		}
		return true
	})
	if len(locking) == 1 && locking[0] == q.tree && x.keepsRows(locking[0]) {
		if lock.SkipLocked && locking[0].Limit != nil {
			return compileSkipLocked(q, locking[0], lock)
		}
		l := newLockingQuery(q, locking[0], lock)
		return func(x *execution) (*outcome, error) { return resultOfChosen(l.choose(x, -1)) }
	}
	// The result's rows are not the tables' rows, so each locking clause gets a query of its own.
	var ahead []*lockingQuery
	for _, s := range locking {
		rows := *s
		rows.With = cmp.Or(s.With, with)
		if !x.keepsRows(s) {
			rows = sqlparser.Select{
				With:        rows.With,
				SelectExprs: selectList(&sqlparser.NullVal{}),
				From:        s.From,
				Where:       s.Where,
				Lock:        s.Lock,
			}
		}
		ahead = append(ahead, newLockingQuery(q, &rows, lock))
	}
	return func(x *execution) (*outcome, error) {
		if lock.SkipLocked {
			return nil, unsupported("SKIP LOCKED in a subquery, a union or an aggregate query")
		}
		for _, l := range ahead {
			if _, err := l.choose(x, -1); err != nil {
				return nil, err
			}
		}
		return x.resultOf(x.open(q, x.begun().ReadLatest(x.ctx)))
	}
}

func resultOfChosen(c *chosen, err error) (*outcome, error) {
	if err != nil {
		return nil, err
	}
	return &outcome{columns: c.plan.Columns, rows: c.rows}, nil
}

// keepsRows reports whether each row of s's result comes from one row of each of its tables.
func (x *execution) keepsRows(s *sqlparser.Select) bool {
	keeps := s.GroupBy == nil && s.Having == nil && !s.QueryOpts.Distinct
	visit(&sqlparser.Select{SelectExprs: s.SelectExprs}, func(node sqlparser.SQLNode) bool {
		switch n := node.(type) {
		case *sqlparser.Subquery:
			keeps = keeps && !x.mayAggregateOutside(n, nil)
			return false
		case *sqlparser.GroupConcatExpr:
			keeps = false
		case *sqlparser.FuncExpr:
			keeps = keeps && n.Over == nil && !n.IsAggregate()
		}
		return true
	})
	return keeps
}

// mayAggregateOutside reports whether an aggregate below root, in a subquery, may belong to the query around that.
// One does if it has columns and none is of the subqueries' own tables, of which inner has those above root.
func (x *execution) mayAggregateOutside(root sqlparser.SQLNode, inner []tableRef) (may bool) {
	dialect.Walk(root, func(node sqlparser.SQLNode) bool {
		f, isCall := node.(*sqlparser.FuncExpr)
		if s, ok := node.(*sqlparser.Select); ok {
			may = may || x.mayAggregateOutside(s, slices.Concat(inner, tableRefs(s.From)))
			return false
		}
		if _, isConcat := node.(*sqlparser.GroupConcatExpr); isConcat || isCall && f.Over == nil && f.IsAggregate() {
			may = may || has[*sqlparser.ColName](node) && !x.readsAny(node, inner)
		}
		return !may
	})
	return may
}

// readsAny reports whether an expression is sure to name a column of some tables.
func (x *execution) readsAny(e sqlparser.SQLNode, refs []tableRef) (reads bool) {
	visit(e, func(node sqlparser.SQLNode) bool {
		c, ok := node.(*sqlparser.ColName)
		reads = reads || ok && slices.ContainsFunc(refs, func(ref tableRef) bool {
			if table := c.Qualifier.Name.String(); table != "" {
				return strings.EqualFold(table, ref.alias)
			}
			t, err := x.tableIn(x.catalog, ref.name)
			return err == nil && t.Column(c.Name.String()) >= 0
		})
		return !reads
	})
	return reads
}

// compileSkipLocked compiles SKIP LOCKED under LIMIT, where skipped rows must not count. The query asks for more
// rows than are wanted, by an argument of its own, and for more again if too many were locked.
func compileSkipLocked(q *query, s *sqlparser.Select, lock dialect.Lock) action {
	params := 0
	visit(s, func(node sqlparser.SQLNode) bool {
		if v, ok := node.(*sqlparser.SQLVal); ok && v.Type == sqlparser.ValArg {
			params = max(params, scalarOfTree(v, nil, false).param)
		}
		return true
	})
	bounds := []*scalar{scalarOfTree(s.Limit.Rowcount, q.scope, false), {constant: new(intValue(0))}}
	if s.Limit.Offset != nil {
		bounds[1] = scalarOfTree(s.Limit.Offset, q.scope, false)
	}
	generous := *s
	generous.Limit = &sqlparser.Limit{Rowcount: sqlparser.NewValArg([]byte(":v" + strconv.Itoa(params+1)))}
	l := newLockingQuery(q, &generous, lock)
	return func(x *execution) (*outcome, error) {
		var limit [2]int
		for i, bound := range bounds {
			v, err := bound.eval(x)
			if err != nil {
				return nil, err
			}
			n, fault := types.Convert(v.Value, v.Type, types.Type{Kind: types.Uint, Bits: 24})
			if n.IsNull() || fault != types.OK && n.Int() == 0 {
				return nil, sqlerr.ErrWrongArguments.New("Incorrect arguments to LIMIT")
			}
			limit[i] = int(n.Int())
		}
		args, want := x.args[:params:params], limit[0]+limit[1]
		for ask := want + 16; ; ask *= 4 {
			x.args = append(args, intValue(int64(ask))) //nolint:gocritic // args has no room, so this is a copy
			c, err := l.choose(x, want)
			if err != nil {
				return nil, err
			}
			if c.rows.Len == want || c.read < ask {
				c.keep(vector.All(c.rows.Len)[min(limit[1], c.rows.Len):])
				return resultOfChosen(c, nil)
			}
		}
	}
}
