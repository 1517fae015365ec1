package inspect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/information_schema"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/foreign"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// informationTable is a table of information_schema. One without list describes a feature that Firn lacks, and is
// empty.
type informationTable struct {
	columns string
	list    func(*collector)
}

func informationTables() map[string]informationTable {
	const table = "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME "
	const constraint = "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME "
	const dataType = ` DATA_TYPE CHARACTER_MAXIMUM_LENGTH:int CHARACTER_OCTET_LENGTH:int NUMERIC_PRECISION:int
		NUMERIC_SCALE:int DATETIME_PRECISION:int CHARACTER_SET_NAME COLLATION_NAME `
	const session = " CHARACTER_SET_CLIENT COLLATION_CONNECTION DATABASE_COLLATION"
	return map[string]informationTable{
		"SCHEMATA": {"CATALOG_NAME SCHEMA_NAME DEFAULT_CHARACTER_SET_NAME DEFAULT_COLLATION_NAME SQL_PATH " +
			"DEFAULT_ENCRYPTION", (*collector).schemata},
		"TABLES": {table +
			`TABLE_TYPE ENGINE VERSION:int ROW_FORMAT TABLE_ROWS:int AVG_ROW_LENGTH:int DATA_LENGTH:int
			MAX_DATA_LENGTH:int INDEX_LENGTH:int DATA_FREE:int AUTO_INCREMENT:uint CREATE_TIME:time UPDATE_TIME:time
			CHECK_TIME:time TABLE_COLLATION CHECKSUM:int CREATE_OPTIONS TABLE_COMMENT`, (*collector).tables},
		"COLUMNS": {table + "COLUMN_NAME ORDINAL_POSITION:int COLUMN_DEFAULT:text IS_NULLABLE" + dataType +
			"COLUMN_TYPE:text COLUMN_KEY EXTRA PRIVILEGES COLUMN_COMMENT:text GENERATION_EXPRESSION:text SRS_ID:int",
			(*collector).columns},
		"STATISTICS": {table +
			`NON_UNIQUE:int INDEX_SCHEMA INDEX_NAME SEQ_IN_INDEX:int COLUMN_NAME COLLATION CARDINALITY:int SUB_PART:int
			PACKED NULLABLE INDEX_TYPE COMMENT INDEX_COMMENT IS_VISIBLE EXPRESSION:text`, (*collector).statistics},
		"TABLE_CONSTRAINTS": {constraint + "TABLE_SCHEMA TABLE_NAME CONSTRAINT_TYPE ENFORCED",
			(*collector).tableConstraints},
		"CHECK_CONSTRAINTS": {constraint + "CHECK_CLAUSE:text", (*collector).checkConstraints},
		"KEY_COLUMN_USAGE": {constraint + table +
			`COLUMN_NAME ORDINAL_POSITION:int POSITION_IN_UNIQUE_CONSTRAINT:int REFERENCED_TABLE_SCHEMA
			REFERENCED_TABLE_NAME REFERENCED_COLUMN_NAME`, (*collector).keyColumns},
		"REFERENTIAL_CONSTRAINTS": {constraint +
			`UNIQUE_CONSTRAINT_CATALOG UNIQUE_CONSTRAINT_SCHEMA UNIQUE_CONSTRAINT_NAME MATCH_OPTION UPDATE_RULE
			DELETE_RULE TABLE_NAME REFERENCED_TABLE_NAME`, (*collector).references},
		"VIEWS": {table +
			"VIEW_DEFINITION:text CHECK_OPTION IS_UPDATABLE DEFINER SECURITY_TYPE CHARACTER_SET_CLIENT " +
			"COLLATION_CONNECTION", (*collector).views},
		"TRIGGERS": {`TRIGGER_CATALOG TRIGGER_SCHEMA TRIGGER_NAME EVENT_MANIPULATION EVENT_OBJECT_CATALOG
			EVENT_OBJECT_SCHEMA EVENT_OBJECT_TABLE ACTION_ORDER:int ACTION_CONDITION ACTION_STATEMENT:text
			ACTION_ORIENTATION ACTION_TIMING ACTION_REFERENCE_OLD_TABLE ACTION_REFERENCE_NEW_TABLE
			ACTION_REFERENCE_OLD_ROW ACTION_REFERENCE_NEW_ROW CREATED:time SQL_MODE DEFINER` + session,
			(*collector).triggers},
		"ROUTINES": {"SPECIFIC_NAME ROUTINE_CATALOG ROUTINE_SCHEMA ROUTINE_NAME ROUTINE_TYPE" + dataType +
			`DTD_IDENTIFIER ROUTINE_BODY ROUTINE_DEFINITION:text EXTERNAL_NAME EXTERNAL_LANGUAGE PARAMETER_STYLE
			IS_DETERMINISTIC SQL_DATA_ACCESS SQL_PATH SECURITY_TYPE CREATED:time LAST_ALTERED:time SQL_MODE
			ROUTINE_COMMENT:text DEFINER` + session, (*collector).routines},
		"PARAMETERS": {"SPECIFIC_CATALOG SPECIFIC_SCHEMA SPECIFIC_NAME ORDINAL_POSITION:int PARAMETER_MODE " +
			"PARAMETER_NAME" + dataType +
			"DTD_IDENTIFIER ROUTINE_TYPE", (*collector).parameters},
		"CHARACTER_SETS": {"CHARACTER_SET_NAME DEFAULT_COLLATE_NAME DESCRIPTION MAXLEN:int",
			(*collector).characterSets},
		"COLLATIONS": {"COLLATION_NAME CHARACTER_SET_NAME ID:int IS_DEFAULT IS_COMPILED SORTLEN:int PAD_ATTRIBUTE",
			(*collector).collations},
		"COLLATION_CHARACTER_SET_APPLICABILITY": {"COLLATION_NAME CHARACTER_SET_NAME", (*collector).collations},
		"ENGINES": {"ENGINE SUPPORT COMMENT TRANSACTIONS XA SAVEPOINTS", func(s *collector) {
			s.add(str("InnoDB"), str("DEFAULT"), str("Firn's micro-partitions, under the name that tools expect"),
				str("YES"), str("NO"), str("YES"))
		}},
		"EVENTS": {columns: "EVENT_CATALOG EVENT_SCHEMA EVENT_NAME DEFINER EVENT_BODY EVENT_DEFINITION " +
			"EVENT_TYPE STATUS"},
		"PLUGINS": {columns: "PLUGIN_NAME PLUGIN_VERSION PLUGIN_STATUS PLUGIN_TYPE PLUGIN_LIBRARY PLUGIN_LICENSE"},
	}
}

// unlisted matches the tables of MySQL's that would have rows in Firn, which it does not make.
var unlisted = regexp.MustCompile(
	`^ST_|_USAGE$|^(KEYWORDS|PROCESSLIST|(SCHEMATA|TABLES|COLUMNS|TABLE_CONSTRAINTS)_EXTENSIONS)$`)

// serverTable returns a table about something that Firn has none of, such as accounts, events or InnoDB's pages.
func serverTable(c *compile.Context, name string) (*plan.Foreign, error) {
	stock, ok := information_schema.GetInformationSchemaTables()[strings.ToLower(name)]
	if !ok {
		return nil, sqlerr.ErrUnknownTableInClause.New("Unknown table '%s' in information_schema", name)
	}
	if unlisted.MatchString(name) {
		return nil, sqlerr.Unsupported("information_schema.%s", name)
	}
	var columns []plan.Column
	for _, column := range stock.Schema(c.Ctx) {
		columns = append(columns, plan.Column{Name: column.Name, Type: types.LongText})
	}
	return listed(name, columns, func() ([][]types.Value, error) { return nil, nil }), nil
}

// InformationTable returns a table of information_schema.
func InformationTable(c *compile.Context, name string) (*plan.Foreign, error) {
	name = strings.ToUpper(name)
	t, ok := informationTables()[name]
	if !ok {
		return serverTable(c, name)
	}
	return listed(name, Columns(t.columns), func() ([][]types.Value, error) {
		return (&collector{c: c}).run(t)
	}), nil
}

// collector collects the rows of one table of information_schema. Its first error sticks.
type collector struct {
	c        *compile.Context
	database string        // the only one to look at, if set
	table    *schema.Table // likewise
	rows     [][]types.Value
	err      error
}

func (s *collector) run(t informationTable) ([][]types.Value, error) {
	if t.list != nil {
		t.list(s)
	}
	width := len(strings.Fields(t.columns))
	for i := range s.rows {
		s.rows[i] = s.rows[i][:width]
	}
	return s.rows, s.err
}

func (s *collector) add(row ...types.Value) { s.rows = append(s.rows, row) }

func (s *collector) ok(err error) bool {
	if s.err == nil {
		s.err = err
	}
	return err == nil
}

func (s *collector) databases() []*store.Database {
	return slices.DeleteFunc(slices.Clone(s.c.Catalog.Databases()), func(db *store.Database) bool {
		return s.database != "" && !strings.EqualFold(db.Name, s.database)
	})
}

func (s *collector) eachTable(f func(*schema.Table)) {
	if s.table != nil {
		f(s.table)
		return
	}
	for _, db := range s.databases() {
		for _, stored := range db.Tables() {
			if t, err := schema.Of(stored); s.ok(err) {
				f(t)
			}
		}
	}
}

// eachUsersTable calls f for the tables that the program provides, unless one of Firn's hides them.
func (s *collector) eachUsersTable(f func(dialect.Name)) {
	extensions := s.c.Settings.Extensions
	for _, database := range extensions.DatabaseNames() {
		if s.table != nil || s.database != "" && !strings.EqualFold(database, s.database) {
			continue
		}
		tables, err := foreign.TableNames(s.c.Ctx, database, extensions.Database(database))
		if !s.ok(err) {
			return
		}
		for _, table := range tables {
			if name := (dialect.Name{Database: database, Name: table}); catalog.Stored(s.c.Catalog, name) == nil {
				f(name)
			}
		}
	}
}

func (s *collector) eachDefinition(kind string, f func(*store.Database, *catalog.Definition)) {
	for _, db := range s.databases() {
		for _, object := range db.Objects(kind) {
			if d, err := catalog.DefinitionOf(object); s.ok(err) && s.table == nil {
				f(db, d)
			}
		}
	}
}

var catalogName = str("def")

func accountName(a dialect.Account) types.Value { return str(a.User + "@" + a.Host) }

func charsetOf(c *types.Collation) types.Value { return str(c.ID.CharacterSet().Name()) }

func (s *collector) schemata() {
	s.add(catalogName, str("information_schema"), str("utf8mb3"), str("utf8mb3_general_ci"), null, str("NO"))
	for _, db := range s.databases() {
		c := catalog.DatabaseCollation(db)
		s.add(catalogName, str(db.Name), charsetOf(c), str(c.ID.Name()), null, str("NO"))
	}
	for _, name := range s.c.Settings.Extensions.DatabaseNames() {
		c := types.Default
		if s.c.Catalog.Database(name) == nil {
			s.add(catalogName, str(name), charsetOf(c), str(c.ID.Name()), null, str("NO"))
		}
	}
}

func (s *collector) tables() {
	s.eachTable(func(t *schema.Table) {
		next := types.UintValue(s.c.Store.AutoIncrement(t.Stored))
		s.add(catalogName, str(t.Database), str(t.Name), str("BASE TABLE"), str("InnoDB"), num(10), str("Dynamic"),
			num(s.c.Store.RowCount(t.Stored)),
			num(0), num(0), num(0), num(0), num(0), only(t.AutoIncrement() >= 0 && next.Uint() > 1, next),
			instant(t.Created), null, null, str(t.Collation), null, str(""), str(t.Comment))
	})
	s.eachUsersTable(func(name dialect.Name) {
		const unknown = 16 // the columns from ENGINE to CREATE_OPTIONS
		head := []types.Value{catalogName, str(name.Database), str(name.Name), str("SYSTEM VIEW")}
		s.add(slices.Concat(head, make([]types.Value, unknown), []types.Value{str("Provided by the program")})...)
	})
	s.eachDefinition(catalog.View, func(db *store.Database, d *catalog.Definition) {
		s.add(catalogName, str(db.Name), str(d.Name), str("VIEW"), null, null, null, null, null, null, null, null, null,
			null, instant(d.Created), null, null, null, null, null, str("VIEW"))
	})
}

// describeType returns the cells from DATA_TYPE to COLLATION_NAME, and then the type as it was declared.
func describeType(t types.Type, declared string) []types.Value {
	name, _, _ := strings.Cut(strings.Replace(declared, "(", " ", 1), " ")
	cells := []types.Value{
		str(name), null, null, null, null, only(t.IsTemporal() && t.Kind != types.Date, num(t.Scale)), null, null,
		str(declared),
	}
	switch whole, fraction := t.Digits(); {
	case t.IsString() || t.IsLabelled():
		length := int64(t.TextLength())
		cells[1], cells[2] = num(length), num(length*t.Collation.ID.CharacterSet().MaxLength())
		if t.Kind == types.Text {
			cells[1], cells[2] = num(t.Length), num(t.Length)
		}
		if t.Collation != types.Binary {
			cells[6], cells[7] = charsetOf(t.Collation), str(t.Collation.ID.Name())
		}
	case t.Kind == types.Bit:
		cells[3] = num(t.Bits)
	case t.Class() == types.Float && strings.Contains(declared, "("):
		var precision, scale int
		_, _ = fmt.Sscanf(declared[len(name):], "(%d,%d)", &precision, &scale) // as TypeOf wrote it
		cells[3], cells[4] = num(precision), num(scale)
	case t.Kind == types.Float32:
		cells[3] = num(12)
	case t.Kind == types.Float64:
		cells[3] = num(22)
	case t.Bits == 24:
		cells[3], cells[4] = num(7), num(0)
	case t.Kind == types.Int || t.Kind == types.Uint || t.Kind == types.Decimal:
		cells[3], cells[4] = num(whole+fraction), num(fraction)
	}
	return cells
}

func (s *collector) columns() {
	list := func(t *schema.Table) {
		for i := range t.Columns {
			c, generated, srid := &t.Columns[i], "", null
			if c.Hidden {
				continue
			}
			if c.Generated != nil {
				generated = t.Listed(c.Generated)
			}
			if c.SRID != nil {
				srid = num(*c.SRID)
			}
			shown, hasDefault := c.ShownDefault(t)
			s.add(slices.Concat(
				[]types.Value{
					catalogName, str(t.Database), str(t.Name), str(c.Name), num(i + 1), only(hasDefault, str(shown)),
					either(c.Nullable, "YES", "NO"),
				},
				describeType(c.Type, c.Declared),
				[]types.Value{
					str(t.KeyOf(c.Name)), str(c.Extra()), str("select,insert,update,references"), str(c.Comment),
					str(generated), srid,
				})...)
		}
	}
	s.eachTable(list)
	s.eachUsersTable(func(name dialect.Name) {
		if t, _, err := compile.TableOrView(s.c, name); s.ok(err) {
			list(t)
		}
	})
	s.eachDefinition(catalog.View, func(db *store.Database, d *catalog.Definition) {
		// a broken view has no columns
		if t, _, err := compile.TableOrView(s.c, dialect.Name{Database: db.Name, Name: d.Name}); err == nil {
			list(t)
		}
	})
}

func (s *collector) views() {
	s.eachDefinition(catalog.View, func(db *store.Database, d *catalog.Definition) {
		name := dialect.Name{Database: db.Name, Name: d.Name}
		v, err := bind.TraceView(s.c.Ctx, name, d.Name, s.c.BindOptions(nil)) // a broken view cannot be written
		s.add(catalogName, str(db.Name), str(d.Name), str(d.View.Query.Text()), str(cmp.Or(d.View.Check, "NONE")),
			either(err == nil && len(v.Tables) > 0, "YES", "NO"), accountName(d.View.Definer),
			str(catalog.Security(d.View.Invoker)), str("utf8mb4"), str(types.Default.ID.Name()))
	})
}

// sessionCells returns the character set and the collations with which MySQL ends the description of a routine.
func sessionCells(db *store.Database) []types.Value {
	return []types.Value{str("utf8mb4"), str(types.Default.ID.Name()), str(catalog.DatabaseCollation(db).ID.Name())}
}

func (s *collector) triggers() {
	s.eachTable(func(t *schema.Table) {
		order := map[[2]string]int{}
		for _, stored := range t.Triggers {
			if d, err := catalog.ParseDefinition(stored); s.ok(err) {
				c := d.Program
				order[[2]string{c.Timing, c.Event}]++
				s.add(append([]types.Value{
					catalogName, str(t.Database), str(d.Name), str(strings.ToUpper(c.Event)), catalogName,
					str(t.Database), str(t.Name), num(order[[2]string{c.Timing, c.Event}]), null,
					str(c.BodyText), str("ROW"), str(strings.ToUpper(c.Timing)), null, null, str("OLD"), str("NEW"),
					instant(d.Created), str(d.SQLMode), accountName(c.Definer),
				}, sessionCells(s.c.Catalog.Database(t.Database))...)...)
			}
		}
	})
}

func (s *collector) declared(db *store.Database, d dialect.DataType) []types.Value {
	if d.Name == "" {
		return append([]types.Value{str("")}, make([]types.Value, 8)...)
	}
	t, declared, err := schema.TypeOf(d, "", catalog.DatabaseCollation(db))
	s.ok(err)
	return describeParameter(t, declared)
}

// describeParameter differs from describeType as MySQL's tables do: a float has a scale.
func describeParameter(t types.Type, declared string) []types.Value {
	cells := describeType(t, declared)
	if t.Class() == types.Float {
		cells[4] = num(0)
	}
	return cells
}

func (s *collector) routines() {
	for _, kind := range []string{catalog.Function, catalog.Procedure} {
		s.eachDefinition(kind, func(db *store.Database, d *catalog.Definition) {
			c := d.Program
			s.add(slices.Concat([]types.Value{str(d.Name), catalogName, str(db.Name), str(d.Name),
				str(strings.ToUpper(kind))}, s.declared(db, c.Returns), []types.Value{
				str("SQL"), str(c.BodyText), null, str("SQL"), str("SQL"), either(c.Deterministic, "YES", "NO"),
				str(c.DataAccess), null, str(catalog.Security(c.Invoker)),
				instant(d.Created), instant(d.Created), str(d.SQLMode), str(c.Comment), accountName(c.Definer),
			}, sessionCells(db))...)
		})
	}
}

func (s *collector) parameters() {
	for _, kind := range []string{catalog.Function, catalog.Procedure} {
		s.eachDefinition(kind, func(db *store.Database, d *catalog.Definition) {
			add := func(position int, mode, name types.Value, t dialect.DataType) {
				s.add(slices.Concat([]types.Value{catalogName, str(db.Name), str(d.Name), num(position), mode, name},
					s.declared(db, t), []types.Value{str(strings.ToUpper(kind))})...)
			}
			if kind == catalog.Function {
				add(0, null, null, d.Program.Returns)
			}
			for i, p := range d.Program.Params {
				add(i+1, str(either(p.In, "IN", "").Str()+either(p.Out, "OUT", "").Str()), str(p.Name), p.Type)
			}
		})
	}
}

func defaultCollationOf(charset sql.CharacterSetID) sql.CollationID {
	if charset == sql.CharacterSet_utf8mb4 {
		return types.Default.ID
	}
	return charset.DefaultCollation()
}

func (s *collector) characterSets() {
	for _, charset := range sql.SupportedCharsets {
		s.add(str(charset.Name()), str(defaultCollationOf(charset).Name()), str(charset.Description()),
			num(charset.MaxLength()))
	}
}

func (s *collector) collations() {
	all := sql.NewCollationsIterator()
	for c, more := all.Next(); more; c, more = all.Next() {
		if c.Sorter != nil {
			s.add(str(c.Name), str(c.CharacterSet.Name()), num(uint16(c.ID)),
				either(c.ID == defaultCollationOf(c.CharacterSet), "Yes", ""), str("Yes"), num(c.SortLength),
				str(c.PadAttribute))
		}
	}
}
