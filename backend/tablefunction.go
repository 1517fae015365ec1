package backend

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

var (
	profileColumns = columnsOf(`step:int id:int parent_id:int operator detail rows_out:int partitions_total:int
		partitions_scanned:int rows_scanned:int time_ns:int bytes_spilled:int vectorized:bool partition_map`)
	partitionColumns  = columnsOf("partition_id:int row_count:int deleted_rows:int bytes:int bounds:json")
	clusteringColumns = columnsOf(
		"cluster_by partition_count:int average_overlaps:double average_depth:double depth_histogram:json")
)

// Stock implements bind.Catalog.
func (b *binder) Stock(source sqlparser.TableExpr) (*plan.Foreign, error) {
	call, ok := source.(*sqlparser.TableFuncExpr)
	if !ok {
		return b.jsonTable(source.(*sqlparser.JSONTableExpr))
	}
	x, name := b.x, strings.ToLower(call.Name)
	columns, describe, arguments := partitionColumns, partitionRows, 1
	switch name {
	case "query_profile":
		b.program.readsProfile, arguments = true, 0
	case "clustering_information":
		columns, describe = clusteringColumns, clusteringRows
	case "table_partitions":
	default:
		return nil, sqlerr.ErrNoSuchRoutine.New("FUNCTION %s does not exist: the table functions are query_profile, "+
			"table_partitions and clustering_information", call.Name)
	}
	if len(call.Exprs) != arguments {
		return nil, sqlerr.ErrWrongArgumentCount.New("Incorrect parameter count in the call to native function '%s'",
			name)
	}
	if arguments == 0 {
		return b.foreign(name, profileColumns, x.profileRows), nil
	}
	t, err := b.tableNamedBy(call.Exprs[0])
	return b.foreign(name, columns, func() ([][]types.Value, error) {
		snapshot := x.begun().Read(x.ctx)
		defer snapshot.Close()
		return describe(snapshot, t)
	}), err
}

// foreign returns a table whose rows come from the execution that is being compiled, so its program is not kept.
func (b *binder) foreign(name string, columns []plan.Column, read func() ([][]types.Value, error)) *plan.Foreign {
	b.program.once, b.program.eager = true, true
	return &plan.Foreign{Name: name, Columns: columns, Read: func(*sql.Context, []types.Value) (*vector.Batch, error) {
		rows, err := read()
		return batchOf(columns, rows), err
	}}
}

// tableNamedBy evaluates an argument such as 't' or 'db.t'.
func (b *binder) tableNamedBy(argument sqlparser.SelectExpr) (*schema.Table, error) {
	e, ok := argument.(*sqlparser.AliasedExpr)
	if !ok {
		return nil, sqlerr.ErrWrongArguments.New("Incorrect arguments: the function takes a table's name")
	}
	v, err := scalarOfTree(e.Expr, b.scope, false).eval(b.x)
	if err != nil {
		return nil, err
	}
	return b.x.tableCalled(v.Text())
}

// tableCalled finds a table by a name that is not SQL: the table's own, or else database.table.
func (x *execution) tableCalled(name string) (*schema.Table, error) {
	t, err := x.tableIn(x.catalog, dialect.Name{Name: name})
	if database, table, qualified := strings.Cut(name, "."); err != nil && qualified {
		return x.tableIn(x.catalog, dialect.Name{Database: database, Name: table})
	}
	return t, err
}

func (x *execution) profileRows() (rows [][]types.Value, err error) {
	for _, m := range x.Profile() {
		rows = append(rows, []types.Value{
			num(m.Step), num(m.ID), only(m.ParentID >= 0, num(m.ParentID)), str(m.Operator), str(m.Detail),
			num(m.RowsOut), num(m.PartitionsTotal),
			num(m.PartitionsScanned), num(m.RowsScanned), num(m.TimeNS), num(m.BytesSpilled),
			types.BoolValue(m.Vectorized),
			only(m.PartitionMap != "", str(m.PartitionMap)),
		})
	}
	return rows, nil
}

func partitionRows(snapshot *store.Statement, t *schema.Table) (rows [][]types.Value, err error) {
	all, err := snapshot.Partitions(t.Stored)
	for i, p := range all {
		var bounds []jsondoc.Member
		for c, zone := range p.Zones {
			column := &t.Columns[c]
			bound := func(v types.Value) string {
				if v.IsNull() || column.Type.Kind >= types.JSON {
					return "null"
				}
				return types.JSONOf(column.Type, v)
			}
			bounds = append(bounds, jsondoc.Member{
				Key:   column.Name,
				Value: fmt.Sprintf(`{"max": %s, "min": %s, "nulls": %d}`, bound(zone.Max), bound(zone.Min), zone.Nulls),
			})
		}
		rows = append(rows, []types.Value{
			num(i), num(p.Rows - p.Deleted), num(p.Deleted), num(p.Bytes), str(jsondoc.Object(bounds)),
		})
	}
	return rows, err
}

func clusteringRows(snapshot *store.Statement, t *schema.Table) ([][]types.Value, error) {
	c, err := snapshot.Clustering(t.Stored)
	var depths []jsondoc.Member
	for depth, count := range c.Depths {
		depths = append(depths, jsondoc.Member{Key: fmt.Sprint(depth), Value: fmt.Sprint(count)})
	}
	key := cmp.Or(strings.Join(t.ClusterBy, ", "), t.Columns[0].Name)
	return [][]types.Value{
		{str(key), num(c.Partitions), types.FloatValue(c.AverageOverlaps), types.FloatValue(c.AverageDepth),
			str(jsondoc.Object(depths))},
	}, err
}
