package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	gms "github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/go-mysql-server/sql/variables"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/driver"
)

// counter is a user's database with one table, whose rows count from 1 to size.
type counter struct {
	name       string
	size, read atomic.Int64
}

func (c *counter) Name() string { return c.name }

func (c *counter) GetTableNames(*gms.Context) ([]string, error) { return []string{"числа"}, nil }

func (c *counter) GetTableInsensitive(_ *gms.Context, name string) (gms.Table, bool, error) {
	if name == "broken" {
		panic("no such luck")
	}
	return counterTable{c}, strings.EqualFold(name, "числа"), nil
}

type counterTable struct{ *counter }

func (counterTable) Name() string               { return "числа" }
func (counterTable) String() string             { return "числа" }
func (counterTable) Key() []byte                { return nil }
func (counterTable) Collation() gms.CollationID { return gms.Collation_Default }

func (counterTable) Schema(*gms.Context) gms.Schema {
	return gms.Schema{{Name: "n", Type: types.Int64, Source: "числа"}}
}

func (t counterTable) Partitions(*gms.Context) (gms.PartitionIter, error) {
	return gms.PartitionsToPartitionIter(t), nil
}

func (t counterTable) PartitionRows(*gms.Context, gms.Partition) (gms.RowIter, error) {
	return &counterRows{counter: t.counter}, nil
}

type counterRows struct {
	*counter
	n int64
}

func (*counterRows) Close(*gms.Context) error { return nil }

func (r *counterRows) Next(*gms.Context) (gms.Row, error) {
	if r.n == r.size.Load() {
		return nil, io.EOF
	}
	r.n++
	r.read.Add(1)
	return gms.Row{r.n}, nil
}

// scalarFunc is a user's function of one argument.
type scalarFunc struct {
	gms.Expression
	eval func(*gms.Context, any) (any, error)
}

func (f scalarFunc) Type(*gms.Context) gms.Type { return types.LongText }

func (f scalarFunc) Eval(ctx *gms.Context, row gms.Row) (any, error) {
	v, err := f.Expression.Eval(ctx, row)
	if err != nil {
		return nil, err
	}
	return f.eval(ctx, v)
}

func userFunction(name string, eval func(*gms.Context, any) (any, error)) gms.Function {
	return gms.Function1{Name: name, Fn: func(_ *gms.Context, arg gms.Expression) gms.Expression {
		return scalarFunc{arg, eval}
	}}
}

func prefixing(name, prefix string) gms.Function {
	return userFunction(name, func(_ *gms.Context, v any) (any, error) { return prefix + v.(string), nil })
}

func openConfig(t *testing.T, c driver.Config) *sql.DB {
	t.Helper()
	connector, err := driver.NewConnector(c)
	check(t, err)
	db := sql.OpenDB(connector)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func TestUsersTablesJoinWithFirns(t *testing.T) {
	mine := &counter{name: "Mine"}
	mine.size.Store(5)
	db := openConfig(t, driver.Config{
		Databases: []gms.Database{mine}, Functions: []gms.Function{prefixing("Hello", "привет, ")},
	})
	run(t, db, "CREATE TABLE t (id INT PRIMARY KEY, s TEXT); INSERT INTO t VALUES (2, 'мир'), (7, '世界')")
	const join = "WITH c AS MATERIALIZED (SELECT n FROM mine.ЧИСЛА) SELECT hello(s) FROM t JOIN c ON id = n ORDER BY id"
	expect(t, db, "привет, мир", join)
	mine.size.Store(9) // no plan remembers the table
	expect(t, db, "привет, мир привет, 世界", join)

	run(t, db, "CREATE VIEW v AS SELECT MAX(n) m FROM mine.числа; CREATE TABLE copy AS SELECT * FROM mine.числа")
	run(t, db, "UPDATE t JOIN mine.числа ON id = n SET s = hello('x') WHERE n > 5")
	expect(t, db, "9,45,привет, x", "SELECT m, (SELECT SUM(n) FROM copy), s FROM v, t WHERE id = 7")

	expect(t, db, "Mine information_schema main", "SHOW DATABASES")
	expect(t, db, "числа", "SHOW TABLES FROM mine")
	expect(t, db, "n,bigint,NO,,NULL,", "DESCRIBE mine.числа")
	c := connect(t, db)
	expect(t, c, "9", "USE mine; SELECT COUNT(*) FROM числа")

	refuse(t, db, 1044, "only be queried", "DELETE FROM mine.числа")
	refuse(t, db, 1044, "only be queried", "CREATE TABLE mine.u (a INT)")
	refuse(t, db, 1146, "mine.nothing", "SELECT * FROM mine.nothing")
	refuse(t, db, 3763, "not built in", "CREATE TABLE g (a TEXT, b TEXT AS (hello(a)))")
	for text, mention := range map[string]string{"SELECT * FROM mine.broken": "no such luck",
		"SELECT hello(1)": "hello"} {
		if _, err := answer(t.Context(), db, text); err == nil ||
			!strings.Contains(strings.ToLower(err.Error()), mention) {
			t.Errorf("%s panics, and gives %v", text, err)
		}
	}
}

func TestUsersTablesStream(t *testing.T) {
	endless := &counter{name: "main"} // beside Firn's own tables
	endless.size.Store(1 << 62)
	db := openConfig(t, driver.Config{Databases: []gms.Database{endless}})
	expect(t, db, "1 2", "SELECT n FROM числа LIMIT 2")
	if read := endless.read.Load(); read > 10_000 {
		t.Errorf("%d rows were read for LIMIT 2", read)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows, err := db.QueryContext(ctx, "SELECT n FROM числа")
	check(t, err)
	defer rows.Close()
	for n := 0; rows.Next(); n++ {
		if n == 100_000 {
			cancel()
		}
	}
	if err := rows.Err(); !errors.Is(err, context.Canceled) {
		t.Errorf("the endless query ends with %v", err)
	}
}

func TestUsersFunctionsMayUseTheSession(t *testing.T) {
	probe := userFunction("probe", func(ctx *gms.Context, name any) (any, error) {
		ctx.GetLogger().Error("a library does not print")
		ctx.Warn(1000, "from the function")
		if err := ctx.SetUserVariable(ctx, "Seen", name, types.LongText); err != nil {
			return nil, err
		}
		if ctx.SetSessionVariable(ctx, "autocommit", 0) == nil {
			return "it changed a setting", nil
		}
		return ctx.GetSessionVariable(ctx, name.(string))
	})
	c := connect(t, openConfig(t, driver.Config{Functions: []gms.Function{probe}}))
	run(t, c, "SET time_zone = '+03:00'")
	expect(t, c, "+03:00", "SELECT probe('time_zone')")
	expect(t, c, "Warning,1000,from the function", "SHOW WARNINGS")
	expect(t, c, "time_zone,1", "SELECT @seen, @@autocommit")
}

func TestConnectorsShareAProviderButNotTheirFunctions(t *testing.T) {
	p, err := backend.Open(backend.Options{})
	check(t, err)
	one := openConfig(t, driver.Config{Provider: p, Functions: []gms.Function{prefixing("f", "one ")}})
	two := openConfig(t, driver.Config{Provider: p, Functions: []gms.Function{prefixing("f", "two ")}})
	none := openConfig(t, driver.Config{Provider: p, ReadOnly: true})
	run(t, one, "CREATE TABLE t (s TEXT); INSERT INTO t VALUES ('x')")
	for range 2 {
		expect(t, one, "one x", "SELECT f(s) FROM t")
		expect(t, two, "two x", "SELECT f(s) FROM t")
		refuse(t, none, 1305, "f", "SELECT f(s) FROM t")
	}
	refuse(t, none, 1290, "readonly", "DELETE FROM t")
	check(t, one.Close())
	expect(t, two, "x", "SELECT s FROM t")
	check(t, p.Close())
	refuse(t, two, 1053, "closed", "SELECT s FROM t")
}

func TestBadExtensionsAreRefused(t *testing.T) {
	p, err := backend.Open(backend.Options{})
	check(t, err)
	defer func() { check(t, p.Close()) }()
	for mention, c := range map[string]driver.Config{
		"backend.Open":       {Provider: p, Dir: "data"},
		`"concat"`:           {Functions: []gms.Function{prefixing("concat", "")}},
		`"SUM"`:              {Functions: []gms.Function{prefixing("SUM", "")}},
		`"F"`:                {Functions: []gms.Function{prefixing("f", ""), prefixing("F", "")}},
		"Functions[0]":       {Functions: []gms.Function{nil}},
		`"A"`:                {Databases: []gms.Database{&counter{name: "a"}, &counter{name: "A"}}},
		"information_schema": {Databases: []gms.Database{&counter{name: "information_schema"}}},
	} {
		if _, err := driver.NewConnector(c); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("got %v, want an error that mentions %s", err, mention)
		}
	}
}

func TestHostsGlobalsChangeNothing(t *testing.T) {
	const text = "SELECT @@autocommit, @@GLOBAL.autocommit, @@foreign_key_checks, @@group_concat_max_len, " +
		"@@transaction_isolation, @@wait_timeout, @@auto_increment_increment"
	before, err := answer(t.Context(), open(t, ":memory:"), text)
	check(t, err)
	hosts := gms.SystemVariables
	t.Cleanup(func() { gms.SystemVariables = hosts })
	variables.InitSystemVariables()
	check(t, gms.SystemVariables.AssignValues(map[string]any{
		"autocommit": 0, "foreign_key_checks": 0, "group_concat_max_len": 4, "transaction_isolation": "SERIALIZABLE",
		"wait_timeout": 3, "auto_increment_increment": 10,
	}))
	dir := t.TempDir()
	db := open(t, dir)
	run(t, db, "SET sql_mode = ''; CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY); INSERT INTO t VALUES (), ()")
	expect(t, db, before, text)
	check(t, db.Close())
	gms.SystemVariables = nil
	expect(t, open(t, dir), "1,2", "SET autocommit = DEFAULT; SELECT GROUP_CONCAT(id ORDER BY id) FROM t")
}
