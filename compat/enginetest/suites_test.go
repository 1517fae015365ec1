package enginetest_test

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/dolthub/go-mysql-server/enginetest"
	q "github.com/dolthub/go-mysql-server/enginetest/queries"
	s "github.com/dolthub/go-mysql-server/enginetest/scriptgen/setup"
	gms "github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"
	kinds "gopkg.in/src-d/go-errors.v1"
)

// script is what runs on one new database.
type script struct {
	setup      []string
	assertions []assertion
}

type assertion struct {
	text             string
	withParams       string // text with a ? for each of args
	args             []any
	number           uint16 // of the error, if the suite's kind of error has one
	rows             []gms.Row
	fails, unchecked bool
	newSession       bool
}

type fixtures = [][]s.SetupScript

// zulu matches the Z after a time in the fixtures, without which MySQL takes their rows.
var zulu = regexp.MustCompile(`(T\d\d:\d\d:[\d.]+)Z'`)

func statements(f fixtures) (all []string) {
	for _, group := range slices.Concat(f...) {
		for _, text := range group {
			all = append(all, zulu.ReplaceAllString(text, "$1'"))
		}
	}
	return all
}

// comparesPlans matches what the suites assert of go-mysql-server's own planner.
var comparesPlans = regexp.MustCompile(`(?i)^\s*(explain|describe|desc)\s+(plan|format|analyze|select|estimates)`)

func forMySQL(skip bool, dialect string) bool { return !skip && (dialect == "" || dialect == "mysql") }

// numberOf returns the number that go-mysql-server gives its clients for a kind of error, or 0 if it has none.
func numberOf(kind *kinds.Kind) uint16 {
	if kind == nil {
		return 0
	}
	if n := gms.CastSQLError(kind.New()).Num; n != 1105 {
		return uint16(n)
	}
	return 0
}

var placeholder = regexp.MustCompile(`:\w+`)

// of returns a with a statement, whose bindings are written out ad hoc and are arguments when it is prepared.
func (a assertion) of(text string, bindings map[string]sqlparser.Expr) assertion {
	for i := 1; bindings[fmt.Sprint("v", i)] != nil && strings.Contains(text, "?"); i++ {
		text = strings.Replace(text, "?", fmt.Sprint(":v", i), 1)
	}
	a.text = placeholder.ReplaceAllStringFunc(text, func(name string) string {
		if e := bindings[name[1:]]; e != nil {
			return sqlparser.String(e)
		}
		return name
	})
	a.withParams = placeholder.ReplaceAllStringFunc(text, func(name string) string {
		switch e := bindings[name[1:]].(type) {
		case nil:
			return name
		case *sqlparser.SQLVal:
			if n, err := strconv.ParseInt(string(e.Val), 10, 64); err == nil && e.Type == sqlparser.IntVal {
				a.args = append(a.args, n)
			} else {
				a.args = append(a.args, string(e.Val))
			}
		case *sqlparser.NullVal:
			a.args = append(a.args, nil)
		default:
			return sqlparser.String(e)
		}
		return "?"
	})
	return a
}

func scripts(f fixtures, lists ...[]q.ScriptTest) (all []script) {
	for _, t := range slices.Concat(lists...) {
		sc := script{setup: append(statements(f), t.SetUpScript...)}
		if t.Query != "" && len(t.Assertions) == 0 {
			t.Assertions = []q.ScriptTestAssertion{{Query: t.Query, Expected: t.Expected, ExpectedErr: t.ExpectedErr}}
		}
		for _, a := range t.Assertions {
			if forMySQL(a.Skip, a.Dialect) && !comparesPlans.MatchString(a.Query) {
				sc.assertions = append(sc.assertions, assertion{
					rows: a.Expected,

					number: numberOf(a.ExpectedErr),

					fails:     a.ExpectedErr != nil || a.ExpectedErrStr != "",
					unchecked: a.SkipResultsCheck || a.ExpectedWarning != 0 && a.Expected == nil,

					newSession: a.NewSession,
				}.of(a.Query, a.Bindings))
			}
		}
		if forMySQL(t.Skip, t.Dialect) {
			all = append(all, sc)
		}
	}
	return all
}

func queries(f fixtures, lists ...[]q.QueryTest) []script {
	var one q.ScriptTest
	for _, t := range slices.Concat(lists...) {
		one.Assertions = append(one.Assertions, q.ScriptTestAssertion{
			Query:          t.Query,
			Expected:       t.Expected,
			ExpectedErr:    t.ExpectedErr,
			ExpectedErrStr: t.ExpectedErrStr,
			Bindings:       t.Bindings,
			Skip:           t.Skip,
			Dialect:        t.Dialect,
		})
	}
	return scripts(f, []q.ScriptTest{one})
}

func writes(f fixtures, lists ...[]q.WriteQueryTest) (all []script) {
	for _, t := range slices.Concat(lists...) {
		all = append(all,
			scripts(f, []q.ScriptTest{{Skip: t.Skip,
				Dialect: t.Dialect,
				Assertions: []q.ScriptTestAssertion{
					{Query: t.WriteQuery, Expected: t.ExpectedWriteResult, Bindings: t.Bindings}, {Query: t.SelectQuery,
						Expected: t.ExpectedSelect, Bindings: t.Bindings},
				}}})...)
	}
	return all
}

func failures(f fixtures, tests []q.QueryErrorTest, generic ...[]q.GenericErrorQueryTest) []script {
	sc := script{setup: statements(f)}
	for _, t := range tests {
		sc.assertions = append(sc.assertions,
			assertion{fails: true, number: numberOf(t.ExpectedErr)}.of(t.Query, t.Bindings))
	}
	for _, t := range slices.Concat(generic...) {
		sc.assertions = append(sc.assertions, assertion{fails: true}.of(t.Query, nil))
	}
	return []script{sc}
}

// joinOps returns the cases for the join operators, whose fields the suite does not export.
func joinOps() (all []script) {
	for i := range enginetest.DefaultJoinOpTests {
		field := func(name string) unsafe.Pointer {
			return reflect.ValueOf(&enginetest.DefaultJoinOpTests[i]).Elem().FieldByName(name).Addr().UnsafePointer()
		}
		t := q.ScriptTest{SetUpScript: slices.Concat(*(*[][]string)(field("setup"))...)}
		for _, c := range *(*[]enginetest.JoinOpTests)(field("tests")) {
			t.Assertions = append(t.Assertions, q.ScriptTestAssertion{
				Query: c.Query, Expected: c.Expected, Skip: c.Skip,
			})
		}
		all = append(all, scripts(fixtures{s.MydbData}, []q.ScriptTest{t})...)
	}
	return all
}

type suite struct {
	name    string
	scripts []script
}

func suites() []suite {
	db, mytable := fixtures{s.MydbData}, s.Mytable
	writable := fixtures{
		s.MydbData, s.MytableData, s.Mytable_del_idxData, s.KeylessData, s.Keyless_idxData, s.NiltableData,
		s.TypestableData, s.EmptytableData,
		s.AutoincrementData, s.OthertableData, s.Othertable_del_idxData, s.FloattableData, s.Pk_tablesData,
		s.TabletestData,
	}
	joined := fixtures{
		s.MydbData, s.MytableData, s.Pk_tablesData, s.OthertableData, s.NiltableData, s.XyData, s.FooData,
		s.Comp_index_tablesData,
	}
	altered := fixtures{s.MydbData, s.MytableData, s.OthertableData, s.NiltableData, s.EmptytableData, s.TabletestData}
	var transactions []q.ScriptTest
	for _, t := range q.TransactionTests {
		transactions = append(transactions, q.ScriptTest{SetUpScript: t.SetUpScript, Assertions: t.Assertions})
	}
	var tuples []q.QueryTest
	q.MakeTupleQueryTests(func(t q.QueryTest) { tuples = append(tuples, t) })
	blobs := fixtures{s.MydbData, s.BlobData, s.MytableData}
	return []suite{
		{"tuples", queries(s.SimpleSetup, tuples)},
		{"blobs", slices.Concat(queries(blobs, q.BlobQueries), writes(blobs, q.BlobWriteQueries),
			failures(blobs, q.BlobErrors))},
		{"ordinals",
			slices.Concat(queries(s.OrdinalSetup, q.OrdinalDDLQueries),
				writes(s.OrdinalSetup, q.OrdinalDDLWriteQueries))},
		{"indexed expressions", scripts(db, q.IndexedExpressionsScriptTests)},
		{"ddl in routines",
			scripts(db, q.CreateTableInSubroutineTests, q.ViewCreateInSubroutineTests, q.TriggerCreateInSubroutineTests,
				q.ProcedureCreateInSubroutineTests)},
		{"queries", slices.Concat(queries(s.SimpleSetup, q.QueryTests, q.KeylessQueries, q.DateParseQueries),
			queries(s.NullsSetup, q.NullRangeTests), failures(s.SimpleSetup, q.ErrorQueries))},
		{"functions", queries(s.SimpleSetup, q.FunctionQueryTests)},
		{"joins", slices.Concat(queries(joined, q.JoinQueryTests),
			scripts(db, q.JoinScriptTests, q.LateralJoinScriptTests, q.SQLLogicJoinTests, q.SQLLogicSubqueryTests))},
		{"join operators", joinOps()},
		{"scripts", scripts(db, q.ScriptTests, q.NumericErrorQueries, q.TimeQueryTests, q.AnsiQuotesTests,
			q.PreparedScriptTests, q.VariableQueries)},
		{"grouping",
			scripts(db, q.OrderByGroupByScriptTests, q.WindowFunctionsScriptTests, q.WindowRowFramesScriptTests,
				q.WindowRangeFramesScriptTests, q.NamedWindowsScriptTests)},
		{"scopes", scripts(mytable, q.ColumnAliasQueries, q.DerivedTableOuterScopeVisibilityQueries)},
		{"dml", slices.Concat(
			writes(writable, q.InsertQueries, q.ReplaceQueries, q.UpdateWriteQueryTests, q.UpdateIgnoreTests,
				q.DeleteTests, q.DeleteJoinTests),
			failures(writable, q.UpdateErrorTests, q.InsertErrorTests, q.ReplaceErrorTests, q.GenericUpdateErrorTests),
			scripts(writable, q.DeleteErrorTests),
			scripts(db, q.InsertScripts, q.InsertDuplicateKeyKeyless, q.InsertErrorScripts, q.InsertIgnoreScripts,
				q.IgnoreWithDuplicateUniqueKeyKeylessScripts,
				q.UpdateScriptTests, q.UpdateIgnoreScripts, q.UpdateErrorScripts))},
		{"ddl", slices.Concat(
			writes(fixtures{s.MydbData, s.MytableData, s.FooData}, q.CreateTableQueries),
			scripts(altered, q.RenameTableScripts, q.AddColumnScripts, q.RenameColumnScripts, q.ModifyColumnScripts,
				q.DropColumnScripts, q.DropColumnKeylessTablesScripts),
			scripts(fixtures{s.MydbData, s.MytableData, s.Pk_tablesData}, q.AlterTableScripts),
			scripts(db, q.CreateTableScriptTests, q.CreateTableAutoIncrementTests, q.AlterTableAddAutoIncrementScripts,
				q.AddDropPrimaryKeyScripts,
				q.ColumnDefaultTests, q.GeneratedColumnTests, q.CreateDatabaseScripts, q.DropDatabaseScripts))},
		{"indexes", slices.Concat(queries(s.ComplexIndexSetup, q.ComplexIndexQueries),
			scripts(db, q.IndexQueries, q.IndexPrefixQueries, q.FulltextTests))},
		{"foreign keys",
			scripts(fixtures{s.MydbData, s.Parent_childData}, q.ForeignKeyTests, q.CreateForeignKeyTests,
				q.DropForeignKeyTests)},
		{"checks", slices.Concat(scripts(s.ChecksSetup, q.CreateCheckConstraintsScripts),
			scripts(db, q.DropCheckConstraintsScripts, q.ChecksOnInsertScripts, q.ChecksOnUpdateScriptTests,
				q.DisallowedCheckConstraintsScripts))},
		{"views", slices.Concat(scripts(db, q.ViewScripts),
			queries(append(slices.Clone(mytable),
				[]s.SetupScript{{"CREATE VIEW myview2 AS SELECT * FROM myview WHERE i = 1"}}), q.ViewTests))},
		{"triggers",
			scripts(fixtures{s.MydbData, s.FooData}, q.TriggerTests, q.RollbackTriggerTests, q.TriggerErrorTests)},
		{"procedures",
			scripts(db, q.ProcedureLogicTests, q.ProcedureCallTests, q.ProcedureDropTests, q.ProcedureShowStatus,
				q.ProcedureShowCreate)},
		{"transactions", scripts(db, transactions)},
		{"json", slices.Concat(scripts(db, q.JsonScripts, q.JSONTableScriptTests),
			queries(s.PksSetup, q.JSONTableQueryTests))},
		{"collations", scripts(db, q.CharsetCollationEngineTests)},
		{"information_schema",
			slices.Concat(queries(fixtures{s.MydbData, s.MytableData, s.Fk_tblData, s.FooData}, q.InfoSchemaQueries),
				scripts(fixtures{s.MydbData, s.MytableData, s.Fk_tblData, s.FooData}, q.InfoSchemaScripts))},
	}
}
