package inspect

// showView defines a SHOW statement as a view of a table of information_schema.
type showView struct {
	table       string
	columns     []showColumn
	likeHeading string // the column that LIKE tests, if it is not the first
	sorted      bool   // the rows are ordered by the first column
}

// showColumn is a column of information_schema, under the heading that SHOW gives it.
type showColumn struct{ heading, source string }

var routineStatus = showView{
	table:       "ROUTINES",
	likeHeading: "Name",
	columns: []showColumn{
		{"Db", "ROUTINE_SCHEMA"},
		{"Name", "ROUTINE_NAME"},
		{"Type", "ROUTINE_TYPE"},
		{"Language", "EXTERNAL_LANGUAGE"},
		{"Definer", "DEFINER"},
		{"Modified", "LAST_ALTERED"},
		{"Created", "CREATED"},
		{"Security_type", "SECURITY_TYPE"},
		{"Comment", "ROUTINE_COMMENT"},
		{"character_set_client", "CHARACTER_SET_CLIENT"},
		{"collation_connection", "COLLATION_CONNECTION"},
		{"Database Collation", "DATABASE_COLLATION"},
	},
}

// showViews has the views by the words that follow SHOW.
var showViews = map[string]showView{
	"databases": {
		table:   "SCHEMATA",
		sorted:  true,
		columns: []showColumn{{"Database", "SCHEMA_NAME"}},
	},
	"tables": {
		table:   "TABLES",
		sorted:  true,
		columns: []showColumn{{"Tables", "TABLE_NAME"}},
	},
	"processlist": {
		table: "PROCESSLIST",
		columns: []showColumn{
			{"Id", "ID"},
			{"User", "USER"},
			{"Host", "HOST"},
			{"db", "DB"},
			{"Command", "COMMAND"},
			{"Time", "TIME"},
			{"State", "STATE"},
			{"Info", "INFO"},
		},
	},
	"full tables": {
		table:   "TABLES",
		sorted:  true,
		columns: []showColumn{{"Tables", "TABLE_NAME"}, {"Table_type", "TABLE_TYPE"}},
	},
	"table status": {
		table:  "TABLES",
		sorted: true,
		columns: []showColumn{
			{"Name", "TABLE_NAME"},
			{"Engine", "ENGINE"},
			{"Version", "VERSION"},
			{"Row_format", "ROW_FORMAT"},
			{"Rows", "TABLE_ROWS"},
			{"Avg_row_length", "AVG_ROW_LENGTH"},
			{"Data_length", "DATA_LENGTH"},
			{"Max_data_length", "MAX_DATA_LENGTH"},
			{"Index_length", "INDEX_LENGTH"},
			{"Data_free", "DATA_FREE"},
			{"Auto_increment", "AUTO_INCREMENT"},
			{"Create_time", "CREATE_TIME"},
			{"Update_time", "UPDATE_TIME"},
			{"Check_time", "CHECK_TIME"},
			{"Collation", "TABLE_COLLATION"},
			{"Checksum", "CHECKSUM"},
			{"Create_options", "CREATE_OPTIONS"},
			{"Comment", "TABLE_COMMENT"},
		},
	},
	"columns": {
		table: "COLUMNS",
		columns: []showColumn{
			{"Field", "COLUMN_NAME"},
			{"Type", "COLUMN_TYPE"},
			{"Null", "IS_NULLABLE"},
			{"Key", "COLUMN_KEY"},
			{"Default", "COLUMN_DEFAULT"},
			{"Extra", "EXTRA"},
		},
	},
	"full columns": {
		table: "COLUMNS",
		columns: []showColumn{
			{"Field", "COLUMN_NAME"},
			{"Type", "COLUMN_TYPE"},
			{"Collation", "COLLATION_NAME"},
			{"Null", "IS_NULLABLE"},
			{"Key", "COLUMN_KEY"},
			{"Default", "COLUMN_DEFAULT"},
			{"Extra", "EXTRA"},
			{"Privileges", "PRIVILEGES"},
			{"Comment", "COLUMN_COMMENT"},
		},
	},
	"index": {
		table: "STATISTICS",
		columns: []showColumn{
			{"Table", "TABLE_NAME"},
			{"Non_unique", "NON_UNIQUE"},
			{"Key_name", "INDEX_NAME"},
			{"Seq_in_index", "SEQ_IN_INDEX"},
			{"Column_name", "COLUMN_NAME"},
			{"Collation", "COLLATION"},
			{"Cardinality", "CARDINALITY"},
			{"Sub_part", "SUB_PART"},
			{"Packed", "PACKED"},
			{"Null", "NULLABLE"},
			{"Index_type", "INDEX_TYPE"},
			{"Comment", "COMMENT"},
			{"Index_comment", "INDEX_COMMENT"},
			{"Visible", "IS_VISIBLE"},
			{"Expression", "EXPRESSION"},
		},
	},
	"triggers": {
		table:       "TRIGGERS",
		likeHeading: "Table",
		columns: []showColumn{
			{"Trigger", "TRIGGER_NAME"},
			{"Event", "EVENT_MANIPULATION"},
			{"Table", "EVENT_OBJECT_TABLE"},
			{"Statement", "ACTION_STATEMENT"},
			{"Timing", "ACTION_TIMING"},
			{"Created", "CREATED"},
			{"sql_mode", "SQL_MODE"},
			{"Definer", "DEFINER"},
			{"character_set_client", "CHARACTER_SET_CLIENT"},
			{"collation_connection", "COLLATION_CONNECTION"},
			{"Database Collation", "DATABASE_COLLATION"},
		},
	},
	"procedure status": routineStatus,
	"function status":  routineStatus,
	"collation": {
		table:  "COLLATIONS",
		sorted: true,
		columns: []showColumn{
			{"Collation", "COLLATION_NAME"},
			{"Charset", "CHARACTER_SET_NAME"},
			{"Id", "ID"},
			{"Default", "IS_DEFAULT"},
			{"Compiled", "IS_COMPILED"},
			{"Sortlen", "SORTLEN"},
			{"Pad_attribute", "PAD_ATTRIBUTE"},
		},
	},
	"charset": {
		table: "CHARACTER_SETS",
		columns: []showColumn{
			{"Charset", "CHARACTER_SET_NAME"},
			{"Description", "DESCRIPTION"},
			{"Default collation", "DEFAULT_COLLATE_NAME"},
			{"Maxlen", "MAXLEN"},
		},
	},
	"engines": {
		table: "ENGINES",
		columns: []showColumn{
			{"Engine", "ENGINE"},
			{"Support", "SUPPORT"},
			{"Comment", "COMMENT"},
			{"Transactions", "TRANSACTIONS"},
			{"XA", "XA"},
			{"Savepoints", "SAVEPOINTS"},
		},
	},
	"events": {
		table:       "EVENTS",
		likeHeading: "Name",
		columns: []showColumn{
			{"Db", "EVENT_SCHEMA"},
			{"Name", "EVENT_NAME"},
			{"Definer", "DEFINER"},
			{"Type", "EVENT_TYPE"},
			{"Status", "STATUS"},
		},
	},
	"plugins": {
		table: "PLUGINS",
		columns: []showColumn{
			{"Name", "PLUGIN_NAME"},
			{"Status", "PLUGIN_STATUS"},
			{"Type", "PLUGIN_TYPE"},
			{"Library", "PLUGIN_LIBRARY"},
			{"License", "PLUGIN_LICENSE"},
		},
	},
}
