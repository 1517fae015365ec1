package rules

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// table is a plan.Table without indexes, and its own plan.Reader.
type table struct {
	name string
	rows int
	set  *partitions.Set
}

func (t *table) Name() string                         { return t.name }
func (t *table) Indexes() []plan.Index                { return nil }
func (t *table) Partitions() (*partitions.Set, error) { return t.set, nil }
func (t *table) PartitionCount() int                  { return t.set.Len() }
func (t *table) Rows() int64                          { return int64(t.rows) }

func (t *table) Columns() []plan.Column {
	return []plan.Column{
		{Name: "id", Type: types.BigInt, NotNull: true},
		{Name: "k", Type: types.BigInt},
		{Name: "v", Type: types.BigInt},
	}
}

func (t *table) Seek(int, plan.KeyRange, plan.Cursor) (plan.Cursor, error) {
	return nil, errors.New("the table has no index")
}

// database is a bind.Catalog and a plan.Source.
type database struct {
	bind.Catalog
	tables map[string]*table
}

// newDatabase makes the tables big, mid and small, in partitions of 100 rows. In each, id counts the rows, k is one of
// 20 values, and v one of 100. Both are now and then NULL.
func newDatabase(t *testing.T) *database {
	rng := rand.New(rand.NewPCG(1, 1))
	below := func(n int) any {
		if rng.IntN(20) == 0 {
			return nil
		}
		return rng.IntN(n)
	}
	schema := sql.Schema{
		{Name: "id", Type: gms.Int64},
		{Name: "k", Type: gms.Int64, Nullable: true},
		{Name: "v", Type: gms.Int64, Nullable: true},
	}
	d := &database{tables: map[string]*table{}}
	for _, each := range []*table{{name: "big", rows: 2000}, {name: "mid", rows: 400}, {name: "small", rows: 10}} {
		rows := make([]sql.Row, each.rows)
		for i := range rows {
			rows[i] = sql.Row{i, below(20), below(100)}
		}
		set, err := partitions.FromRows(schema, rows, 100)
		if err != nil {
			t.Fatal(err)
		}
		each.set, d.tables[each.name] = set, each
	}
	return d
}

func (d *database) Lookup(_, name string, _ *ast.AsOf) (bind.Relation, error) {
	if d.tables[name] == nil {
		return bind.Relation{}, fmt.Errorf("no table %s", name)
	}
	return bind.Relation{Stored: d.tables[name]}, nil
}

func (d *database) Open(t plan.Table) (plan.Reader, error) { return t.(*table), nil }

func (t *table) Fetch(*vector.Batch, []int64, []int, []int) ([]int, error) {
	return nil, errors.ErrUnsupported
}
