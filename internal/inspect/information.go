package inspect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/information_schema"

	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// informationTable is a table of information_schema.
type informationTable struct {
	columns []plan.Column
	collect func(*collector) // nil for a table about a feature that Firn lacks, which is empty
}

// dataTypeColumns describe the type of a column, a parameter or a function's result.
var dataTypeColumns = slices.Concat(
	Varchars("DATA_TYPE"),
	integers(
		"CHARACTER_MAXIMUM_LENGTH", "CHARACTER_OCTET_LENGTH", "NUMERIC_PRECISION", "NUMERIC_SCALE",
		"DATETIME_PRECISION",
	),
	Varchars("CHARACTER_SET_NAME", "COLLATION_NAME"),
)

// charsetColumns end the description of a trigger or a routine.
var charsetColumns = Varchars("CHARACTER_SET_CLIENT", "COLLATION_CONNECTION", "DATABASE_COLLATION")

var informationTables = map[string]informationTable{
	"SCHEMATA": {
		columns: Varchars(
			"CATALOG_NAME", "SCHEMA_NAME", "DEFAULT_CHARACTER_SET_NAME", "DEFAULT_COLLATION_NAME", "SQL_PATH",
			"DEFAULT_ENCRYPTION",
		),
		collect: (*collector).schemata,
	},
	"TABLES": {
		columns: slices.Concat(
			Varchars("TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "TABLE_TYPE", "ENGINE"),
			integers("VERSION"),
			Varchars("ROW_FORMAT"),
			integers(
				"TABLE_ROWS", "AVG_ROW_LENGTH", "DATA_LENGTH", "MAX_DATA_LENGTH", "INDEX_LENGTH", "DATA_FREE",
			),
			unsigneds("AUTO_INCREMENT"),
			datetimes("CREATE_TIME", "UPDATE_TIME", "CHECK_TIME"),
			Varchars("TABLE_COLLATION"),
			integers("CHECKSUM"),
			Varchars("CREATE_OPTIONS", "TABLE_COMMENT"),
		),
		collect: (*collector).tables,
	},
	"COLUMNS": {
		columns: slices.Concat(
			Varchars("TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "COLUMN_NAME"),
			integers("ORDINAL_POSITION"),
			longTexts("COLUMN_DEFAULT"),
			Varchars("IS_NULLABLE"),
			dataTypeColumns,
			longTexts("COLUMN_TYPE"),
			Varchars("COLUMN_KEY", "EXTRA", "PRIVILEGES"),
			longTexts("COLUMN_COMMENT", "GENERATION_EXPRESSION"),
			integers("SRS_ID"),
		),
		collect: (*collector).columns,
	},
	"STATISTICS": {
		columns: slices.Concat(
			Varchars("TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME"),
			integers("NON_UNIQUE"),
			Varchars("INDEX_SCHEMA", "INDEX_NAME"),
			integers("SEQ_IN_INDEX"),
			Varchars("COLUMN_NAME", "COLLATION"),
			integers("CARDINALITY", "SUB_PART"),
			Varchars("PACKED", "NULLABLE", "INDEX_TYPE", "COMMENT", "INDEX_COMMENT", "IS_VISIBLE"),
			longTexts("EXPRESSION"),
		),
		collect: (*collector).statistics,
	},
	"TABLE_CONSTRAINTS": {
		columns: Varchars(
			"CONSTRAINT_CATALOG", "CONSTRAINT_SCHEMA", "CONSTRAINT_NAME", "TABLE_SCHEMA", "TABLE_NAME",
			"CONSTRAINT_TYPE", "ENFORCED",
		),
		collect: (*collector).tableConstraints,
	},
	"CHECK_CONSTRAINTS": {
		columns: slices.Concat(
			Varchars("CONSTRAINT_CATALOG", "CONSTRAINT_SCHEMA", "CONSTRAINT_NAME"),
			longTexts("CHECK_CLAUSE"),
		),
		collect: (*collector).checkConstraints,
	},
	"KEY_COLUMN_USAGE": {
		columns: slices.Concat(
			Varchars(
				"CONSTRAINT_CATALOG", "CONSTRAINT_SCHEMA", "CONSTRAINT_NAME", "TABLE_CATALOG", "TABLE_SCHEMA",
				"TABLE_NAME", "COLUMN_NAME",
			),
			integers("ORDINAL_POSITION", "POSITION_IN_UNIQUE_CONSTRAINT"),
			Varchars("REFERENCED_TABLE_SCHEMA", "REFERENCED_TABLE_NAME", "REFERENCED_COLUMN_NAME"),
		),
		collect: (*collector).keyColumns,
	},
	"REFERENTIAL_CONSTRAINTS": {
		columns: Varchars(
			"CONSTRAINT_CATALOG", "CONSTRAINT_SCHEMA", "CONSTRAINT_NAME", "UNIQUE_CONSTRAINT_CATALOG",
			"UNIQUE_CONSTRAINT_SCHEMA", "UNIQUE_CONSTRAINT_NAME", "MATCH_OPTION", "UPDATE_RULE", "DELETE_RULE",
			"TABLE_NAME", "REFERENCED_TABLE_NAME",
		),
		collect: (*collector).references,
	},
	"VIEWS": {
		columns: slices.Concat(
			Varchars("TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME"),
			longTexts("VIEW_DEFINITION"),
			Varchars(
				"CHECK_OPTION", "IS_UPDATABLE", "DEFINER", "SECURITY_TYPE", "CHARACTER_SET_CLIENT",
				"COLLATION_CONNECTION",
			),
		),
		collect: (*collector).views,
	},
	"TRIGGERS": {
		columns: slices.Concat(
			Varchars(
				"TRIGGER_CATALOG", "TRIGGER_SCHEMA", "TRIGGER_NAME", "EVENT_MANIPULATION", "EVENT_OBJECT_CATALOG",
				"EVENT_OBJECT_SCHEMA", "EVENT_OBJECT_TABLE",
			),
			integers("ACTION_ORDER"),
			Varchars("ACTION_CONDITION"),
			longTexts("ACTION_STATEMENT"),
			Varchars(
				"ACTION_ORIENTATION", "ACTION_TIMING", "ACTION_REFERENCE_OLD_TABLE", "ACTION_REFERENCE_NEW_TABLE",
				"ACTION_REFERENCE_OLD_ROW", "ACTION_REFERENCE_NEW_ROW",
			),
			datetimes("CREATED"),
			Varchars("SQL_MODE", "DEFINER"),
			charsetColumns,
		),
		collect: (*collector).triggers,
	},
	"ROUTINES": {
		columns: slices.Concat(
			Varchars("SPECIFIC_NAME", "ROUTINE_CATALOG", "ROUTINE_SCHEMA", "ROUTINE_NAME", "ROUTINE_TYPE"),
			dataTypeColumns,
			Varchars("DTD_IDENTIFIER", "ROUTINE_BODY"),
			longTexts("ROUTINE_DEFINITION"),
			Varchars(
				"EXTERNAL_NAME", "EXTERNAL_LANGUAGE", "PARAMETER_STYLE", "IS_DETERMINISTIC", "SQL_DATA_ACCESS",
				"SQL_PATH", "SECURITY_TYPE",
			),
			datetimes("CREATED", "LAST_ALTERED"),
			Varchars("SQL_MODE"),
			longTexts("ROUTINE_COMMENT"),
			Varchars("DEFINER"),
			charsetColumns,
		),
		collect: (*collector).routines,
	},
	"PARAMETERS": {
		columns: slices.Concat(
			Varchars("SPECIFIC_CATALOG", "SPECIFIC_SCHEMA", "SPECIFIC_NAME"),
			integers("ORDINAL_POSITION"),
			Varchars("PARAMETER_MODE", "PARAMETER_NAME"),
			dataTypeColumns,
			Varchars("DTD_IDENTIFIER", "ROUTINE_TYPE"),
		),
		collect: (*collector).parameters,
	},
	"CHARACTER_SETS": {
		columns: slices.Concat(
			Varchars("CHARACTER_SET_NAME", "DEFAULT_COLLATE_NAME", "DESCRIPTION"),
			integers("MAXLEN"),
		),
		collect: (*collector).characterSets,
	},
	"COLLATIONS": {
		columns: slices.Concat(
			Varchars("COLLATION_NAME", "CHARACTER_SET_NAME"),
			integers("ID"),
			Varchars("IS_DEFAULT", "IS_COMPILED"),
			integers("SORTLEN"),
			Varchars("PAD_ATTRIBUTE"),
		),
		collect: (*collector).collations,
	},
	"COLLATION_CHARACTER_SET_APPLICABILITY": {
		columns: Varchars("COLLATION_NAME", "CHARACTER_SET_NAME"),
		collect: (*collector).collationCharsets,
	},
	"ENGINES": {
		columns: Varchars("ENGINE", "SUPPORT", "COMMENT", "TRANSACTIONS", "XA", "SAVEPOINTS"),
		collect: (*collector).engines,
	},
	"EVENTS": {
		columns: Varchars(
			"EVENT_CATALOG", "EVENT_SCHEMA", "EVENT_NAME", "DEFINER", "EVENT_BODY", "EVENT_DEFINITION", "EVENT_TYPE",
			"STATUS",
		),
	},
	"PLUGINS": {
		columns: Varchars(
			"PLUGIN_NAME", "PLUGIN_VERSION", "PLUGIN_STATUS", "PLUGIN_TYPE", "PLUGIN_LIBRARY", "PLUGIN_LICENSE",
		),
	},
}

// InformationTable returns a table of information_schema.
func InformationTable(c *compile.Context, name string) (*plan.Foreign, error) {
	name = strings.ToUpper(name)
	t, ok := informationTables[name]
	if !ok {
		return serverTable(c, name)
	}
	return lazyTable(name, t.columnsFor(c), func() ([][]types.Value, error) {
		return (&collector{c: c}).run(t)
	}), nil
}

// tableNameColumns matches the columns that hold the name of a database or a table.
var tableNameColumns = regexp.MustCompile(`(SCHEMA|SCHEMA_NAME|TABLE_NAME|OBJECT_TABLE)$`)

// columnsFor returns the table's columns. Under firn_mysql_only the case of a table's name counts, as on Linux.
func (t informationTable) columnsFor(c *compile.Context) []plan.Column {
	if !c.Settings.MySQLOnly {
		return t.columns
	}
	columns := slices.Clone(t.columns)
	for i, column := range columns {
		if tableNameColumns.MatchString(column.Name) {
			columns[i].Type.Collation = types.CollationOf(sql.Collation_utf8mb3_bin)
		}
	}
	return columns
}

// unsupportedTables matches the tables that should have rows in Firn too, so that an empty one would be wrong.
var unsupportedTables = regexp.MustCompile(
	`^ST_|_USAGE$|^(SCHEMATA|TABLES|COLUMNS|TABLE_CONSTRAINTS)_EXTENSIONS$`)

// serverTable returns a table about something that Firn has none of, such as accounts, events or InnoDB's pages.
func serverTable(c *compile.Context, name string) (*plan.Foreign, error) {
	known, ok := information_schema.GetInformationSchemaTables()[strings.ToLower(name)]
	if !ok {
		return nil, sqlerr.ErrUnknownTableInClause.New("Unknown table '%s' in information_schema", name)
	}
	if unsupportedTables.MatchString(name) {
		return nil, sqlerr.Unsupported("information_schema.%s", name)
	}
	var columns []plan.Column
	for _, column := range known.Schema(c.Ctx) {
		columns = append(columns, plan.Column{Name: column.Name, Type: types.LongText})
	}
	return lazyTable(name, columns, func() ([][]types.Value, error) { return nil, nil }), nil
}
