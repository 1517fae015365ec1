package inspect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

var (
	profileColumns = Columns(`step:int id:int parent_id:int operator detail rows_out:int partitions_total:int
		partitions_scanned:int rows_scanned:int time_ns:int bytes_spilled:int vectorized:bool partition_map`)
	partitionColumns  = Columns("partition_id:int row_count:int deleted_rows:int bytes:int bounds:json")
	clusteringColumns = Columns(
		"cluster_by partition_count:int average_overlaps:double average_depth:double depth_histogram:json")
)

// TableFunction returns the table that a function of a lower-case name gives.
func TableFunction(c *compile.Context, name string, args []types.Typed) (*plan.Foreign, error) {
	columns, describe, arguments := partitionColumns, partitionRows, 1
	switch name {
	case compile.ProfileFunction:
		arguments = 0
	case "clustering_information":
		columns, describe = clusteringColumns, clusteringRows
	case "table_partitions":
	default:
		return nil, sqlerr.ErrNoSuchRoutine.New("FUNCTION %s does not exist: "+
			"the table functions are query_profile, table_partitions and clustering_information", name)
	}
	if len(args) != arguments {
		return nil, sqlerr.ErrWrongArgumentCount.New(
			"Incorrect parameter count in the call to native function '%s'", name)
	}
	if name == compile.ProfileFunction {
		return listed(name, profileColumns, func() ([][]types.Value, error) { return profileRows(c.Session), nil }), nil
	}
	t, err := c.Names().TableCalled(args[0].Text())
	return listed(name, columns, func() ([][]types.Value, error) {
		snapshot := c.Session.Tx().Read(c.Ctx)
		defer snapshot.Close()
		return describe(snapshot, t)
	}), err
}

func profileRows(s *session.Session) (rows [][]types.Value) {
	for _, m := range s.Profile() {
		rows = append(rows, []types.Value{
			num(m.Step), num(m.ID), only(m.ParentID >= 0, num(m.ParentID)), str(m.Operator), str(m.Detail),
			num(m.RowsOut), num(m.PartitionsTotal),
			num(m.PartitionsScanned), num(m.RowsScanned), num(m.TimeNS), num(m.BytesSpilled),
			types.BoolValue(m.Vectorized),
			only(m.PartitionMap != "", str(m.PartitionMap)),
		})
	}
	return rows
}

func partitionRows(snapshot *store.Snapshot, t *schema.Table) (rows [][]types.Value, err error) {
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

func clusteringRows(snapshot *store.Snapshot, t *schema.Table) ([][]types.Value, error) {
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
