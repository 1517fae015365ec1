package inspect

import (
	"maps"
	"slices"
	"strconv"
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

// listing is the result of a SHOW, before LIKE, WHERE and LIMIT.
type listing struct {
	columns    []plan.Column
	rows       [][]types.Value
	likeColumn int // the position of the column that LIKE tests
}

// Show runs SHOW and DESCRIBE.
func Show(r *compile.Run, command *dialect.Show, in *bind.Namespace) (*compile.Result, error) {
	l, err := list(r, command)
	if err != nil {
		return nil, err
	}
	keep, err := l.filter(r, command, in)
	if err != nil {
		return nil, err
	}
	var rows [][]types.Value
	for _, row := range l.rows {
		kept, err := keep(row)
		if err != nil {
			return nil, err
		}
		if kept {
			rows = append(rows, row)
		}
	}
	return compile.Tabulate(l.columns, applyLimit(rows, command.Limit)), nil
}

func list(r *compile.Run, command *dialect.Show) (listing, error) {
	switch command.Kind {
	case "variables":
		return listVariables(r.Session, command.Global), nil
	case "status":
		return listStatus(r.Session, command.Global), nil
	case "warnings", "errors":
		return listWarnings(r.Session, command.Kind == "errors"), nil
	}
	return listView(&r.Context, command)
}

// applyLimit applies the numbers of LIMIT [offset,] count.
func applyLimit(rows [][]types.Value, limit []uint64) [][]types.Value {
	if len(limit) == 0 {
		return rows
	}
	if len(limit) > 1 {
		rows = rows[min(limit[0], uint64(len(rows))):]
	}
	count := limit[len(limit)-1]
	return rows[:min(count, uint64(len(rows)))]
}

type rowFilter func(row []types.Value) (keep bool, err error)

// filter compiles the LIKE or the WHERE of a SHOW.
func (l *listing) filter(r *compile.Run, command *dialect.Show, in *bind.Namespace) (rowFilter, error) {
	switch {
	case command.Like != nil:
		name := types.TextOf(l.columns[l.likeColumn].Type.Collation)
		like, err := expr.NewLike(expr.NewParam(0, name), expr.NewConst(text(*command.Like), name), nil)
		return func(row []types.Value) (bool, error) {
			v, err := like.Eval(&expr.Env{Ctx: r.Ctx, Params: row[l.likeColumn:]}, nil)
			return v == types.BoolValue(true), err
		}, err
	case command.Where != nil:
		where := compile.NewCondition(command.Where, in.WithRow(l.row()))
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
	row.Position = func(name string) int { return columnPosition(l.columns, name) }
	for _, c := range l.columns {
		row.Types = append(row.Types, c.Type)
	}
	return row
}

// listView lists a SHOW that is one of showViews.
func listView(c *compile.Context, command *dialect.Show) (listing, error) {
	view := showViews[command.Kind]
	if full, ok := showViews["full "+command.Kind]; ok && command.Full {
		view = full
	}
	s, err := collectorFor(c, view.table, command.Of)
	if err != nil {
		return listing{}, err
	}
	source := informationTables[view.table]
	rows, err := s.run(source)
	if err != nil {
		return listing{}, err
	}
	if view.table == "ROUTINES" {
		kind := strings.TrimSuffix(command.Kind, " status")
		i := columnPosition(source.columns, "ROUTINE_TYPE")
		rows = slices.DeleteFunc(rows, func(row []types.Value) bool { return !strings.EqualFold(row[i].Str(), kind) })
	}
	columns := source.columnsFor(c)
	if catalog.IsInformationSchema(s.database) { // whose own names match in any case
		columns = source.columns
	}
	l := view.project(columns, rows)
	if command.Kind == "tables" {
		l.columns[0].Name = "Tables_in_" + s.database
	}
	if command.Like != nil && (command.Kind == "tables" || command.Kind == "databases") {
		pattern := *command.Like
		if catalog.IsInformationSchema(s.database) {
			pattern = strings.ToUpper(pattern)
		}
		l.columns[0].Name += " (" + pattern + ")"
	}
	return l, nil
}

// collectorFor returns a collector that looks only at the table or database after a SHOW's FROM.
func collectorFor(c *compile.Context, source string, from dialect.Name) (*collector, error) {
	switch source {
	case "COLUMNS", "STATISTICS":
		t, _, err := compile.TableOrView(c, from)
		return &collector{c: c, table: t}, err
	case "TABLES", "TRIGGERS":
		name, err := c.Names().Qualify(from)
		if err == nil && isStored(c, name.Database) {
			_, name, err = c.Names().Database(name)
		}
		return &collector{c: c, database: name.Database}, err
	}
	return &collector{c: c}, nil
}

// isStored reports whether a database must be one of the store's, if it exists at all.
func isStored(c *compile.Context, database string) bool {
	return !catalog.IsInformationSchema(database) && c.Settings.Extensions.Database(database) == nil
}

// project makes the view's rows from those of its table.
func (v showView) project(columns []plan.Column, rows [][]types.Value) listing {
	l := listing{rows: make([][]types.Value, len(rows))}
	for i, c := range v.columns {
		if c.heading == v.likeHeading {
			l.likeColumn = i
		}
		from := columnPosition(columns, c.source)
		l.columns = append(l.columns, plan.Column{Name: c.heading, Type: columns[from].Type})
		for k, row := range rows {
			l.rows[k] = append(l.rows[k], row[from])
		}
	}
	if v.sorted {
		slices.SortFunc(l.rows, func(a, b []types.Value) int { return strings.Compare(a[0].Str(), b[0].Str()) })
	}
	return l
}

func listWarnings(s *session.Session, onlyErrors bool) listing {
	l := listing{columns: slices.Concat(Varchars("Level"), integers("Code"), Varchars("Message"))}
	for _, w := range s.Warnings() {
		if !onlyErrors || w.Level == session.LevelError {
			l.rows = append(l.rows, []types.Value{text(string(w.Level)), integer(uint16(w.Code)), text(w.Message)})
		}
	}
	return l
}

func listVariables(s *session.Session, global bool) listing {
	l := listing{columns: Varchars("Variable_name", "Value")}
	scope := dialect.System
	if global {
		scope = dialect.Global
	}
	for _, name := range session.VariableNames() {
		value, _ := s.Variable(dialect.Variable{Scope: scope, Name: name}) // the name is known
		shown := textIf(value.Value.IsNull(), "", value.Text())
		if session.IsSwitch(name) {
			shown = textIf(shown == text("0"), "OFF", "ON")
		}
		l.rows = append(l.rows, []types.Value{text(name), shown})
	}
	return l
}

func listStatus(s *session.Session, global bool) listing {
	l := listing{columns: Varchars("Variable_name", "Value")}
	status := s.Status(global)
	for _, name := range slices.Sorted(maps.Keys(status)) {
		l.rows = append(l.rows, []types.Value{text(name), text(strconv.FormatInt(status[name], 10))})
	}
	return l
}
