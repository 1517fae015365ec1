package bind

import (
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
