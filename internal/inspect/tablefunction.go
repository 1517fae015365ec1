package inspect

import (
	"cmp"
	"fmt"
	"slices"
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

var profileColumns = slices.Concat(
	integers("step", "id", "parent_id"),
	Varchars("operator", "detail"),
	integers(
		"rows_out", "partitions_total", "partitions_scanned", "rows_scanned", "time_ns", "bytes_spilled",
	),
	booleans("vectorized"),
	Varchars("partition_map"),
)

var partitionColumns = slices.Concat(
	integers("partition_id", "row_count", "deleted_rows", "bytes"),
	documents("bounds"),
)

var clusteringColumns = slices.Concat(
	Varchars("cluster_by"),
	integers("partition_count"),
	doubles("average_overlaps", "average_depth"),
	documents("depth_histogram"),
)

// IsTableFunction reports whether a lower-case name is that of a built-in table function.
func IsTableFunction(name string) bool {
	return name == compile.ProfileFunction || name == "clustering_information" || name == "table_partitions"
}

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
			"the built-in table functions are query_profile, table_partitions and clustering_information", name)
	}
	if len(args) != arguments {
		return nil, sqlerr.ErrWrongArgumentCount.New(
			"Incorrect parameter count in the call to native function '%s'", name)
	}
	if name == compile.ProfileFunction {
		return lazyTable(name, profileColumns, func() ([][]types.Value, error) { return profileRows(c.Session) }), nil
	}
	t, err := c.Names().TableCalled(args[0].Text())
	return lazyTable(name, columns, func() ([][]types.Value, error) {
		snapshot := c.Session.Tx().Read(c.Ctx)
		defer snapshot.Close()
		return describe(snapshot, t)
	}), err
}

func profileRows(s *session.Session) ([][]types.Value, error) {
	b := newRowBuilder(profileColumns)
	for _, m := range s.Profile() {
		b.add(cells{
			{"step", integer(m.Step)},
			{"id", integer(m.ID)},
			{"parent_id", nullUnless(m.ParentID >= 0, integer(m.ParentID))},
			{"operator", text(m.Operator)},
			{"detail", text(m.Detail)},
			{"rows_out", integer(m.RowsOut)},
			{"partitions_total", integer(m.PartitionsTotal)},
			{"partitions_scanned", integer(m.PartitionsScanned)},
			{"rows_scanned", integer(m.RowsScanned)},
			{"time_ns", integer(m.TimeNS)},
			{"bytes_spilled", integer(m.BytesSpilled)},
			{"vectorized", types.BoolValue(m.Vectorized)},
			{"partition_map", nullUnless(m.PartitionMap != "", text(m.PartitionMap))},
		})
	}
	return b.rows, b.err
}

func partitionRows(snapshot *store.Snapshot, t *schema.Table) ([][]types.Value, error) {
	all, err := snapshot.Partitions(t.Stored)
	if err != nil {
		return nil, err
	}
	b := newRowBuilder(partitionColumns)
	for i, p := range all {
		var bounds []jsondoc.Member
		for c, zone := range p.Zones {
			column := &t.Columns[c]
			bounds = append(bounds, jsondoc.Member{
				Key: column.Name,
				Value: fmt.Sprintf(`{"max": %s, "min": %s, "nulls": %d}`,
					boundJSON(column.Type, zone.Max), boundJSON(column.Type, zone.Min), zone.Nulls),
			})
		}
		b.add(cells{
			{"partition_id", integer(i)},
			{"row_count", integer(p.Rows - p.Deleted)},
			{"deleted_rows", integer(p.Deleted)},
			{"bytes", integer(p.Bytes)},
			{"bounds", text(jsondoc.Object(bounds))},
		})
	}
	return b.rows, b.err
}

// boundJSON returns one end of a zone map as JSON. JSON and the kinds after it have no order worth showing.
func boundJSON(t types.Type, v types.Value) string {
	if v.IsNull() || t.Kind >= types.JSON {
		return "null"
	}
	return types.JSONOf(t, v)
}

func clusteringRows(snapshot *store.Snapshot, t *schema.Table) ([][]types.Value, error) {
	c, err := snapshot.Clustering(t.Stored)
	if err != nil {
		return nil, err
	}
	var depths []jsondoc.Member
	for depth, count := range c.Depths {
		depths = append(depths, jsondoc.Member{Key: fmt.Sprint(depth), Value: fmt.Sprint(count)})
	}
	b := newRowBuilder(clusteringColumns)
	b.add(cells{
		{"cluster_by", text(cmp.Or(t.ClusterKey(strings.Clone), t.Columns[0].Name))},
		{"partition_count", integer(c.Partitions)},
		{"average_overlaps", types.FloatValue(c.AverageOverlaps)},
		{"average_depth", types.FloatValue(c.AverageDepth)},
		{"depth_histogram", text(jsondoc.Object(depths))},
	})
	return b.rows, b.err
}
