package bind

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
)

// A locking clause applies to the tables in the FROM of its own SELECT, and to those behind its views. As in MySQL, it
// does not reach into derived tables or subqueries.

// RowFilter returns the condition that a row, given its id, is a locked one of the table called alias.
// It returns nil for a table that was only read.
type RowFilter func(alias string, id *expr.Expr) *expr.Expr

// LocksOwnRows reports whether a query has a locking clause, and each row of its result comes from one row of each of
// the tables that the clause locks.
func LocksOwnRows(ctx *sql.Context, tree ast.SelectStatement, o Options) (bool, error) {
	s, ok := tree.(*ast.Select)
	if !ok || dialect.LockOf(s.Lock) == nil {
		return false, nil
	}
	blocks, err := describeBlocks(ctx, tree, o)
	return blocks[s].keepsRows, err
}

// lockFor returns what a clause, which may be nil, asks of the table or view called alias.
func lockFor(clause *dialect.Lock, alias string) plan.Lock {
	names := func(name string) bool { return strings.EqualFold(name, alias) }
	if clause == nil || clause.Of != nil && !slices.ContainsFunc(clause.Of, names) {
		return plan.Lock{}
	}
	lock := plan.Lock{Mode: plan.ForUpdate}
	if clause.Shared != slices.ContainsFunc(clause.Otherwise, names) {
		lock.Mode = plan.ForShare
	}
	if clause.NoWait {
		lock.Wait = plan.NoWait
	} else if clause.SkipLocked {
		lock.Wait = plan.SkipLocked
	}
	return lock
}

// clauseOf returns the locking clause of a SELECT. That of a UNION belongs to its last SELECT.
func (b *binder) clauseOf(s *ast.Select) *ast.Lock {
	if dialect.LockOf(s.Lock) != nil {
		return s.Lock
	}
	return b.unionLocks[s]
}

func (b *binder) noteUnionLock(s *ast.SetOp) {
	if last, ok := unwrap(s.Right).(*ast.Select); ok && dialect.LockOf(s.Lock) != nil {
		if b.unionLocks == nil {
			b.unionLocks = map[*ast.Select]*ast.Lock{}
		}
		b.unionLocks[last] = s.Lock
	}
}

// lockScans makes all scans of a table or view lock, unless they have a clause of their own.
func lockScans(r relation, lock plan.Lock) {
	plan.Walk(&r.node, func(ref *plan.Node) {
		if scan, ok := (*ref).(*plan.Scan); ok && scan.IsStored() && scan.Lock.Mode == plan.Unlocked {
			scan.Lock = lock
		}
	})
}

func checkLockedNames(clause *dialect.Lock, from relation) {
	for _, name := range clause.Of {
		if !slices.ContainsFunc(from.tables, func(t field) bool { return strings.EqualFold(t.table, name) }) {
			fail(sqlerr.ErrUnresolvedTableLock, "Unresolved table name %s in locking clause.", dialect.QuoteName(name))
		}
	}
}

// locksAhead reports whether the rows of a SELECT are best locked before the query around it begins. A scan knows
// neither which of its rows a LIMIT will keep, nor how to skip one.
func (b *binder) locksAhead(s *ast.Select, clause *dialect.Lock) bool {
	return clause != nil && s != b.lockedByCaller && b.LockAhead != nil && (clause.SkipLocked || s.Limit != nil)
}

// lockAhead has the rows of a SELECT locked, and adds to its WHERE what keeps its tables to those rows.
func (b *binder) lockAhead(s *ast.Select, from relation, where []*expr.Expr, keepsRows bool) []*expr.Expr {
	clause := dialect.LockOf(b.clauseOf(s))
	rows := *s
	if !keepsRows {
		rows = ast.Select{SelectExprs: SelectList(&ast.NullVal{}), From: s.From, Where: s.Where}
	}
	rows.Lock = b.clauseOf(s)
	var standsAlone bool
	rows.With, standsAlone = b.ctesFor(&rows)
	if !standsAlone || !keepsRows && !clause.SkipLocked {
		checkScansCanLock(clause)
		return where
	}
	isLocked, err := b.LockAhead(s, &rows, b.database)
	if isMissingName(err) { // it reads the query around it
		checkScansCanLock(clause)
		return where
	}
	if check(isLocked, err) == nil {
		return where
	}
	where = slices.DeleteFunc(where, (*expr.Expr).Volatile) // such a condition has had its say
	for _, ids := range from.rowIDs {
		if cond := isLocked(ids.Alias, ids.column); cond != nil {
			ids.of.scan.Lock = plan.Lock{Mode: plan.LockedAlready}
			where = append(where, cond)
		}
	}
	return where
}

// ctesFor returns a WITH that has the CTEs in sight which a query needs. It reports false if no one WITH can.
func (b *binder) ctesFor(s *ast.Select) (_ *ast.With, ok bool) {
	body := *s
	body.With = nil // its CTEs are in sight already
	readers := []ast.SelectStatement{&body}
	var with *ast.With
	for c := b.ctes; c != nil; c = c.previous {
		if !slices.ContainsFunc(readers, func(q ast.SelectStatement) bool { return readsTable(q, c.name) }) {
			continue
		}
		if with == nil {
			with = &ast.With{Recursive: c.recursive}
		}
		if c.binding || c.recursive != with.Recursive || b.ctes.find(c.name) != c {
			return nil, false
		}
		with.Ctes = slices.Insert(with.Ctes, 0, c.def)
		readers = append(readers, c.def.Expr.(*ast.Subquery).Select)
	}
	return with, true
}

func checkScansCanLock(clause *dialect.Lock) {
	if clause.SkipLocked {
		unsupported("SKIP LOCKED in a subquery that reads an outer row, or a recursive or shadowed CTE,")
	}
}

// LocksForUpdate reports whether a query has FOR UPDATE anywhere.
func LocksForUpdate(s ast.SelectStatement) (found bool) {
	visit := func(node ast.SQLNode) bool {
		switch n := node.(type) {
		case *ast.Select:
			found = found || isForUpdate(n.Lock)
		case *ast.SetOp:
			found = found || isForUpdate(n.Lock)
		}
		return !found
	}
	if visit(s) {
		dialect.Walk(s, visit)
	}
	return found
}

func isForUpdate(clause *ast.Lock) bool {
	lock := dialect.LockOf(clause)
	return lock != nil && !lock.Shared
}
