package inspect

import (
	"slices"
	"strings"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// clientCharset is the character set in which views and routines are said to have been written.
const clientCharset = "utf8mb4"

// charsetCells returns the cells of charsetColumns.
func charsetCells(db *store.Database) cells {
	return cells{
		{"CHARACTER_SET_CLIENT", text(clientCharset)},
		{"COLLATION_CONNECTION", text(types.Default.ID.Name())},
		{"DATABASE_COLLATION", text(catalog.DatabaseCollation(db).ID.Name())},
	}
}

func (s *collector) triggers() {
	type moment struct{ timing, event string }
	s.eachTable(func(t *schema.Table) {
		count := map[moment]int{}
		for _, stored := range t.Triggers {
			d, err := catalog.ParseDefinition(stored)
			if err != nil {
				s.fail(err)
				continue
			}
			p := d.Program
			when := moment{p.Timing, p.Event}
			count[when]++
			s.add(charsetCells(s.c.Catalog.Database(t.Database)), cells{
				{"TRIGGER_CATALOG", catalogName},
				{"TRIGGER_SCHEMA", text(t.Database)},
				{"TRIGGER_NAME", text(d.Name)},
				{"EVENT_MANIPULATION", text(strings.ToUpper(p.Event))},
				{"EVENT_OBJECT_CATALOG", catalogName},
				{"EVENT_OBJECT_SCHEMA", text(t.Database)},
				{"EVENT_OBJECT_TABLE", text(t.Name)},
				{"ACTION_ORDER", integer(count[when])},
				{"ACTION_STATEMENT", text(p.BodyText)},
				{"ACTION_ORIENTATION", text("ROW")},
				{"ACTION_TIMING", text(strings.ToUpper(p.Timing))},
				{"ACTION_REFERENCE_OLD_ROW", text("OLD")},
				{"ACTION_REFERENCE_NEW_ROW", text("NEW")},
				{"CREATED", datetime(d.Created)},
				{"SQL_MODE", text(d.SQLMode)},
				{"DEFINER", accountName(p.Definer)},
			})
		}
	})
}

// describeParameter describes the type of a parameter or a result. That of a procedure's result has no name.
func (s *collector) describeParameter(db *store.Database, d dialect.DataType) cells {
	if d.Name == "" {
		return cells{{"DATA_TYPE", text("")}}
	}
	t, declared, err := schema.TypeOf(d, "", catalog.DatabaseCollation(db))
	s.fail(err)
	described := slices.Concat(describeType(t, declared), cells{{"DTD_IDENTIFIER", text(declared)}})
	if t.Class() == types.Float { // MySQL gives it a scale here, though not in COLUMNS
		return slices.Concat(described, cells{{"NUMERIC_SCALE", integer(0)}})
	}
	return described
}

var routineKinds = []string{catalog.Function, catalog.Procedure}

func (s *collector) routines() {
	for _, kind := range routineKinds {
		s.eachDefinition(kind, func(db *store.Database, d *catalog.Definition) {
			p := d.Program
			s.add(s.describeParameter(db, p.Returns), charsetCells(db), cells{
				{"SPECIFIC_NAME", text(d.Name)},
				{"ROUTINE_CATALOG", catalogName},
				{"ROUTINE_SCHEMA", text(db.Name)},
				{"ROUTINE_NAME", text(d.Name)},
				{"ROUTINE_TYPE", text(strings.ToUpper(kind))},
				{"ROUTINE_BODY", text("SQL")},
				{"ROUTINE_DEFINITION", text(p.BodyText)},
				{"EXTERNAL_LANGUAGE", text("SQL")},
				{"PARAMETER_STYLE", text("SQL")},
				{"IS_DETERMINISTIC", yesOrNo(p.Deterministic)},
				{"SQL_DATA_ACCESS", text(p.DataAccess)},
				{"SECURITY_TYPE", text(catalog.Security(p.Invoker))},
				{"CREATED", datetime(d.Created)},
				{"LAST_ALTERED", datetime(d.Created)},
				{"SQL_MODE", text(d.SQLMode)},
				{"ROUTINE_COMMENT", text(p.Comment)},
				{"DEFINER", accountName(p.Definer)},
			})
		})
	}
}

func (s *collector) parameters() {
	for _, kind := range routineKinds {
		s.eachDefinition(kind, func(db *store.Database, d *catalog.Definition) {
			routine := cells{
				{"SPECIFIC_CATALOG", catalogName},
				{"SPECIFIC_SCHEMA", text(db.Name)},
				{"SPECIFIC_NAME", text(d.Name)},
				{"ROUTINE_TYPE", text(strings.ToUpper(kind))},
			}
			if kind == catalog.Function { // its result comes first
				s.add(routine, s.describeParameter(db, d.Program.Returns), cells{{"ORDINAL_POSITION", integer(0)}})
			}
			for i, p := range d.Program.Params {
				s.add(routine, s.describeParameter(db, p.Type), cells{
					{"ORDINAL_POSITION", integer(i + 1)},
					{"PARAMETER_MODE", text(parameterMode(p.In, p.Out))},
					{"PARAMETER_NAME", text(p.Name)},
				})
			}
		})
	}
}

func parameterMode(in, out bool) (mode string) {
	if in {
		mode = "IN"
	}
	if out {
		mode += "OUT"
	}
	return mode
}
