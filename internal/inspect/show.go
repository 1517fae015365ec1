package inspect

import (
	"slices"
	"strings"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/types"
)

// report says which table of information_schema a SHOW is drawn from, and which of its columns as heading=COLUMN.
// A heading alone is the column's name too. LIKE tests the column that is marked with a ~, or else the first.
type report struct{ table, columns string }

const (
	sessionHeadings = " character_set_client collation_connection Database+Collation=DATABASE_COLLATION"
	routineHeadings = `Db=ROUTINE_SCHEMA ~Name=ROUTINE_NAME Type=ROUTINE_TYPE Language=EXTERNAL_LANGUAGE Definer
		Modified=LAST_ALTERED Created Security_type Comment=ROUTINE_COMMENT` + sessionHeadings
)

var reports = map[string]report{
	"databases":   {"SCHEMATA", "Database=SCHEMA_NAME"},
	"tables":      {"TABLES", "Tables=TABLE_NAME"},
	"full tables": {"TABLES", "Tables=TABLE_NAME Table_type"},
	"table status": {"TABLES",
		`Name=TABLE_NAME Engine Version Row_format Rows=TABLE_ROWS Avg_row_length Data_length Max_data_length
		Index_length Data_free Auto_increment Create_time Update_time Check_time Collation=TABLE_COLLATION Checksum
		Create_options Comment=TABLE_COMMENT`},
	"columns": {"COLUMNS",
		"Field=COLUMN_NAME Type=COLUMN_TYPE Null=IS_NULLABLE Key=COLUMN_KEY Default=COLUMN_DEFAULT Extra"},
	"full columns": {"COLUMNS",
		`Field=COLUMN_NAME Type=COLUMN_TYPE Collation=COLLATION_NAME Null=IS_NULLABLE Key=COLUMN_KEY
		Default=COLUMN_DEFAULT Extra Privileges Comment=COLUMN_COMMENT`},
	"index": {"STATISTICS",
		`Table=TABLE_NAME Non_unique Key_name=INDEX_NAME Seq_in_index Column_name Collation Cardinality Sub_part Packed
		Null=NULLABLE Index_type Comment Index_comment Visible=IS_VISIBLE Expression`},
	"triggers": {"TRIGGERS",
		`Trigger=TRIGGER_NAME Event=EVENT_MANIPULATION ~Table=EVENT_OBJECT_TABLE Statement=ACTION_STATEMENT
		Timing=ACTION_TIMING Created sql_mode Definer` + sessionHeadings},
	"procedure status": {"ROUTINES", routineHeadings},
	"function status":  {"ROUTINES", routineHeadings},
	"collation": {"COLLATIONS",
		"Collation=COLLATION_NAME Charset=CHARACTER_SET_NAME Id Default=IS_DEFAULT Compiled=IS_COMPILED Sortlen " +
			"Pad_attribute"},
	"charset": {"CHARACTER_SETS",
		"Charset=CHARACTER_SET_NAME Description Default+collation=DEFAULT_COLLATE_NAME Maxlen"},
	"engines": {"ENGINES", "Engine Support Comment Transactions XA Savepoints"},
	"events":  {"EVENTS", "Db=EVENT_SCHEMA ~Name=EVENT_NAME Definer Type=EVENT_TYPE Status"},
	"plugins": {"PLUGINS",
		"Name=PLUGIN_NAME Status=PLUGIN_STATUS Type=PLUGIN_TYPE Library=PLUGIN_LIBRARY License=PLUGIN_LICENSE"},
}

// listing is the rows of a SHOW, before LIKE or WHERE.
type listing struct {
	columns []plan.Column
	rows    [][]types.Value
	subject int // the column that LIKE tests
}

// Show runs SHOW and DESCRIBE.
func Show(r *compile.Run, c *dialect.Show, in *bind.Namespace) (_ *compile.Result, err error) {
	l := listing{columns: Columns("Variable_name Value")}
	switch c.Kind {
	case "variables":
		l.rows = variableRows(r.Session, c.Global)
	case "warnings", "errors":
		l.columns = Columns("Level Code:int Message")
		for _, w := range r.Session.Warnings() {
			if c.Kind == "warnings" || w.Level == session.LevelError {
				l.rows = append(l.rows, []types.Value{str(string(w.Level)), num(uint16(w.Code)), str(w.Message)})
			}
		}
	default:
		if l, err = reportOf(&r.Context, c); err != nil {
			return nil, err
		}
	}
	keep, err := showFilter(r, c, &l, in)
	var rows [][]types.Value
	for i := 0; i < len(l.rows) && err == nil; i++ {
		var holds bool
		holds, err = keep(l.rows[i])
		if holds {
			rows = append(rows, l.rows[i])
		}
	}
	if n := len(c.Limit); n > 0 {
		if n > 1 {
			rows = rows[min(c.Limit[0], uint64(len(rows))):]
		}
		rows = rows[:min(c.Limit[n-1], uint64(len(rows)))]
	}
	return compile.Tabulate(l.columns, rows), err
}

func showFilter(
	r *compile.Run, c *dialect.Show, l *listing, in *bind.Namespace) (func([]types.Value) (bool, error), error) {
	switch {
	case c.Like != nil:
		like, err := expr.NewLike(expr.NewParam(0, types.LongText), expr.NewConst(str(*c.Like), types.LongText), nil)
		return func(row []types.Value) (bool, error) {
			v, err := like.Eval(&expr.Env{Ctx: r.Ctx, Params: row[l.subject:]}, nil)
			return v == num(1), err
		}, err
	case c.Where != nil:
		where := compile.NewCondition(c.Where, in.WithRow(l.row()))
		return func(row []types.Value) (bool, error) {
			r.Row = row
			return where.Holds(r)
		}, where.Check(&r.Context)
	}
	return func([]types.Value) (bool, error) { return true, nil }, nil
}

// row returns what the columns of a WHERE mean.
func (l *listing) row() *bind.Row {
	row := &bind.Row{}
	row.Position = func(name string) int {
		return slices.IndexFunc(l.columns, func(c plan.Column) bool { return strings.EqualFold(c.Name, name) })
	}
	for _, c := range l.columns {
		row.Types = append(row.Types, c.Type)
	}
	return row
}

func reportOf(c *compile.Context, command *dialect.Show) (l listing, err error) {
	r, s := reports[command.Kind], &collector{c: c}
	if full, ok := reports["full "+command.Kind]; ok && command.Full {
		r = full
	}
	switch r.table {
	case "COLUMNS", "STATISTICS":
		s.table, _, err = compile.TableOrView(c, command.Of)
	case "TABLES", "TRIGGERS":
		var name dialect.Name
		if name, err = c.Names().Qualify(command.Of); err == nil && isStored(c, name.Database) {
			_, name, err = c.Names().Database(name)
		}
		s.database = name.Database
	}
	if err != nil {
		return l, err
	}
	source := informationTables()[r.table]
	all, err := s.run(source)
	if kind, ok := strings.CutSuffix(command.Kind, " status"); ok && r.table == "ROUTINES" {
		all = slices.DeleteFunc(all, func(row []types.Value) bool { return !strings.EqualFold(row[4].Str(), kind) })
	}
	l = r.project(Columns(source.columns), all)
	if r.table == "TABLES" || r.table == "SCHEMATA" || r.table == "COLLATIONS" {
		slices.SortFunc(l.rows, func(a, b []types.Value) int { return strings.Compare(a[0].Str(), b[0].Str()) })
	}
	if command.Kind == "tables" {
		l.columns[0].Name = "Tables_in_" + s.database
	}
	if command.Like != nil && (command.Kind == "tables" || command.Kind == "databases") {
		l.columns[0].Name += " (" + *command.Like + ")"
	}
	return l, err
}

func (r report) project(columns []plan.Column, rows [][]types.Value) listing {
	l := listing{rows: make([][]types.Value, len(rows))}
	for i, word := range strings.Fields(r.columns) {
		if word[0] == '~' {
			l.subject, word = i, word[1:]
		}
		heading, name, renamed := strings.Cut(word, "=")
		from := slices.IndexFunc(columns, func(c plan.Column) bool {
			return c.Name == name || !renamed && strings.EqualFold(c.Name, heading)
		})
		l.columns = append(l.columns, plan.Column{
			Name: strings.ReplaceAll(heading, "+", " "), Type: columns[from].Type,
		})
		for k, row := range rows {
			l.rows[k] = append(l.rows[k], row[from])
		}
	}
	return l
}

func variableRows(s *session.Session, global bool) (rows [][]types.Value) {
	v := dialect.Variable{Scope: dialect.System}
	if global {
		v.Scope = dialect.Global
	}
	for _, v.Name = range session.VariableNames() {
		value, _ := s.Variable(v) // the name is known
		shown := either(value.Value.IsNull(), "", value.Text())
		if session.IsSwitch(v.Name) {
			shown = either(shown != str("0"), "ON", "OFF")
		}
		rows = append(rows, []types.Value{str(v.Name), shown})
	}
	return rows
}

// isStored reports whether a database must be one of the store's, if it exists at all.
func isStored(c *compile.Context, database string) bool {
	return !catalog.IsInformationSchema(database) && c.Settings.Extensions.Database(database) == nil
}
