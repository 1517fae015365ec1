package bind

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// blockInfo is what binding has found out about one SELECT of a tree.
type blockInfo struct {
	from      relation
	keepsRows bool // each row of its result comes from one row of each of its tables
}

// describeBlocks binds a query only to learn about its SELECTs. Those of a CTE that nothing uses are left out.
func describeBlocks(ctx *sql.Context, s ast.SelectStatement, o Options) (_ map[*ast.Select]blockInfo, err error) {
	defer catch(&err)
	b := newBinder(ctx, o)
	b.blocks = map[*ast.Select]blockInfo{}
	b.query(s, nil)
	return b.blocks, nil
}

// LockingClauses returns a query for each FOR UPDATE or FOR SHARE in a tree, which gives the rows that it locks.
// whole says that there is just one, and that it is the tree itself.
func LockingClauses(ctx *sql.Context, tree ast.SelectStatement, o Options) (_ []*ast.Select, whole bool, err error) {
	blocks, err := describeBlocks(ctx, tree, o)
	if err != nil {
		return nil, false, err
	}
	locking, with := findLocking(tree)
	if len(locking) == 1 && locking[0] == tree && blocks[locking[0]].keepsRows {
		return locking, true, nil
	}
	for i, s := range locking {
		rows := *s
		if !blocks[s].keepsRows {
			rows = ast.Select{SelectExprs: SelectList(&ast.NullVal{}), From: s.From, Where: s.Where, Lock: s.Lock}
		}
		rows.With = cmp.Or(s.With, with)
		locking[i] = &rows
	}
	return locking, false, nil
}

// findLocking returns the SELECTs that have a locking clause, and the outermost WITH.
func findLocking(tree ast.SelectStatement) (locking []*ast.Select, with *ast.With) {
	locks := func(l *ast.Lock) bool { return l != nil && l.Type != "" }
	visit(tree, func(node ast.SQLNode) bool {
		switch n := node.(type) {
		case *ast.With:
			with = cmp.Or(with, n)
		case *ast.Select:
			if locks(n.Lock) {
				locking = append(locking, n)
			}
		case *ast.SetOp:
			if last, ok := n.Right.(*ast.Select); ok && locks(n.Lock) {
				locking = append(locking, last)
			}
		}
		return true
	})
	return locking, with
}
