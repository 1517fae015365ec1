package inspect

import (
	"maps"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// This file has the tables of information_schema that describe the dialect, the session, and themselves.

func init() { //nolint:gochecknoinits // TABLES and COLUMNS list the map that holds them
	informationTables["KEYWORDS"] = informationTable{
		columns: slices.Concat(Varchars("WORD"), integers("RESERVED")),
		collect: (*collector).keywords,
	}
	informationTables["PROCESSLIST"] = informationTable{
		columns: slices.Concat(
			unsigneds("ID"), Varchars("USER", "HOST", "DB", "COMMAND"), integers("TIME"), Varchars("STATE"),
			longTexts("INFO"),
		),
		collect: (*collector).processes,
	}
	informationTables["PARTITIONS"] = informationTable{
		columns: slices.Concat(
			Varchars("TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "PARTITION_NAME", "SUBPARTITION_NAME"),
			integers("PARTITION_ORDINAL_POSITION", "SUBPARTITION_ORDINAL_POSITION"),
			Varchars("PARTITION_METHOD", "SUBPARTITION_METHOD", "PARTITION_EXPRESSION", "SUBPARTITION_EXPRESSION",
				"PARTITION_DESCRIPTION"),
			integers("TABLE_ROWS", "AVG_ROW_LENGTH", "DATA_LENGTH", "MAX_DATA_LENGTH", "INDEX_LENGTH", "DATA_FREE"),
			datetimes("CREATE_TIME", "UPDATE_TIME", "CHECK_TIME"),
			integers("CHECKSUM"),
			Varchars("PARTITION_COMMENT", "NODEGROUP", "TABLESPACE_NAME"),
		),
		collect: (*collector).partitions,
	}
	for name, t := range informationTables {
		ownTables[name] = t.columns
	}
}

// ownTables has the columns of each table of information_schema that can have rows.
var ownTables = map[string][]plan.Column{}

func (s *collector) eachOwnTable(f func(*schema.Table)) {
	const database = "information_schema"
	if s.table != nil || s.skips(database) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(ownTables)) {
		t := &schema.Table{Database: database, Name: name}
		for _, c := range ownTables[name] {
			t.Columns = append(t.Columns, schema.ColumnFor(c.Name, c.Type, true))
		}
		f(t)
	}
}

func (s *collector) keywords() {
	for word, isReserved := range dialect.Keywords() {
		s.add(cells{{"WORD", text(strings.ToUpper(word))}, {"RESERVED", types.BoolValue(isReserved)}})
	}
}

func (s *collector) partitions() {
	s.eachTable(func(t *schema.Table) {
		common := cells{{"CREATE_TIME", datetime(t.Created)}, {"PARTITION_COMMENT", text("")}, {"NODEGROUP", text("")}}
		p := t.Partitioning
		if p == nil {
			s.add(tableName(t.Database, t.Name), common, s.sizes(t))
			return
		}
		common = append(common, cells{
			{"PARTITION_METHOD", text(p.Method)}, {"PARTITION_EXPRESSION", text(p.Expression)},
		}...)
		if p.Names == nil {
			s.add(tableName(t.Database, t.Name), common)
		}
		for i, name := range p.Names {
			description := null
			if i < len(p.Bounds) {
				description = text(p.Bounds[i])
			}
			s.add(tableName(t.Database, t.Name), common, cells{
				{"PARTITION_NAME", text(name)},
				{"PARTITION_ORDINAL_POSITION", integer(i + 1)},
				{"PARTITION_DESCRIPTION", description},
			})
		}
	})
}

func (s *collector) processes() {
	for _, p := range s.c.Session.Processes() {
		isIdle := p.Statement == ""
		s.add(cells{
			{"ID", integer(p.ID)},
			{"USER", text(p.User)},
			{"HOST", text(p.Host)},
			{"DB", nullUnless(p.Database != "", text(p.Database))},
			{"COMMAND", textIf(isIdle, "Sleep", "Query")},
			{"TIME", integer(int64(p.Age.Seconds()))},
			{"STATE", textIf(isIdle, "", "executing")},
			{"INFO", nullUnless(!isIdle, text(strings.ToValidUTF8(p.Statement, "?")))},
		})
	}
}
