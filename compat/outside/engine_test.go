package outside

import (
	dbsql "database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/memory"
	"github.com/dolthub/go-mysql-server/server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-sql-driver/mysql"
	"github.com/sirupsen/logrus"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/driver"
)

func TestEngineRollsBackAndPersists(t *testing.T) {
	dir := t.TempDir()
	p := open(t, backend.Options{Dir: dir})
	e := firnEngine(p)
	a, b := connect(t, p, e), connect(t, p, e)
	a.exec("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, s VARCHAR(9) UNIQUE)",
		"INSERT INTO t (s) VALUES ('один'), ('二')")
	a.expect("SELECT ROW_COUNT(), LAST_INSERT_ID()", "2|1")
	a.exec("BEGIN", "DELETE FROM t", "SELECT 1")
	b.expect("SELECT COUNT(*) FROM t", "2")
	a.exec("ROLLBACK", "SET autocommit = 0", "UPDATE t SET s = 'три' WHERE id = 2")
	a.refuse(1062, "INSERT INTO t (s) VALUES ('ОДИН')")
	b.expect("SELECT s FROM t WHERE id = 2", "二")
	a.exec("COMMIT", "DELETE FROM t WHERE id = 1") // left open
	a.refuse(1064, "SELEC 1")
	a.refuse(1064, "SELECT 1; SELECT 2")
	a.refuse(1146, "SELECT * FROM nothing")
	b.exec("SELECT 1 / 0")
	b.expect("SHOW WARNINGS", "Warning|1365|Division by 0")
	b.exec("SET sql_select_limit = 1")
	b.expect("SELECT id FROM t ORDER BY id", "1")
	b.expect("SELECT id FROM t ORDER BY id LIMIT 2", "1", "2")
	check(t, p.Close())
	b.refuse(1053, "SELECT 1")

	p = open(t, backend.Options{Dir: dir, ReadOnly: true})
	c := connect(t, p, firnEngine(p))
	c.expect("SELECT * FROM t", "1|один", "2|три")
	c.refuse(1290, "DELETE FROM t")
}

func TestEngineBindsArguments(t *testing.T) {
	p := open(t, backend.Options{})
	c := connect(t, p, firnEngine(p))
	c.exec("CREATE TABLE t (id INT PRIMARY KEY, price DECIMAL(5,2), s TEXT)")
	const insert, find = "INSERT INTO t VALUES (?, ?, CONCAT(?, '?'))", "SELECT price, s FROM t WHERE id = ? FOR SHARE"
	for _, id := range []string{"1", "-2"} {
		key := sqlparser.NewIntVal([]byte(id))
		c.query(insert, key, sqlparser.NewFloatVal([]byte("1.25")), sqlparser.NewStrVal([]byte("'; -- "+id)))
		if got := c.query(find, key); !slices.Equal(got, []string{"1.25|'; -- " + id + "?"}) {
			t.Errorf("got %q", got)
		}
	}
	if _, err := c.lines(find); err == nil {
		t.Error("a query ran without its argument")
	}
	node, err := c.engine.PrepareQuery(c.context(), find)
	check(t, err)
	if schema := node.Schema(c.context()); len(schema) != 2 || schema[0].Name != "price" {
		t.Errorf("the prepared query has the columns %v", schema)
	}
	if _, err := c.engine.PrepareQuery(c.context(), "SELECT nothing FROM t WHERE id = ?"); numberOf(err) != 1054 {
		t.Errorf("preparing an unknown column gives %v", err)
	}
}

func TestAClosedSessionRunsNothing(t *testing.T) {
	p := open(t, backend.Options{})
	c := connect(t, p, firnEngine(p))
	c.exec("CREATE TABLE t (a INT)")
	check(t, c.session.Close())
	for query, c := range map[string]client{"INSERT INTO t VALUES (1)": c, "SELECT a FROM t": c.on(plainEngine(p))} {
		if _, err := c.lines(query); err == nil || !strings.Contains(err.Error(), "session is closed") {
			t.Errorf("%s gives %v", query, err)
		}
	}
}

func TestEngineRefusesWhatItCannotKeep(t *testing.T) {
	p := open(t, backend.Options{})
	other := open(t, backend.Options{})
	e := firnEngine(p)
	for _, ctx := range []*sql.Context{sql.NewContext(t.Context()), connect(t, other, e).context()} {
		if _, _, _, err := e.Query(ctx, "SELECT 1"); err == nil || !strings.Contains(err.Error(), "NewSession") {
			t.Errorf("a session from elsewhere gives %v", err)
		}
	}
	c := connect(t, p, e)
	c.exec("CREATE TABLE t (a INT)", "CREATE FUNCTION f() RETURNS INT BEGIN INSERT INTO t VALUES (1); RETURN 1; END")
	e.ReadOnly.Store(true)
	for _, write := range []string{"INSERT INTO t VALUES (1)", "SELECT f()"} {
		if _, err := c.lines(write); err == nil {
			t.Errorf("a read-only engine ran %s", write)
		}
	}
	c.expect("SELECT COUNT(*) FROM t", "0")

	accounts := e.Analyzer.Catalog.MySQLDb
	accounts.AddRootAccount()
	c.expect("SELECT 1", "1")
	c.session.SetClient(sql.Client{User: "guest", Address: "localhost"})
	if _, err := c.lines("SELECT * FROM t"); err == nil {
		t.Error("an account without privileges read a table")
	}
}

func TestEnginesAndConnectorsShareAProvider(t *testing.T) {
	p := open(t, backend.Options{PartitionRows: 16})
	connect(t, p, firnEngine(p)).exec("CREATE TABLE t (id INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (1, 0)")
	db := openDB(t, driver.Config{Provider: p})
	const workers, rounds = 4, 50
	var all sync.WaitGroup
	for range workers {
		all.Go(func() {
			c := connect(t, p, firnEngine(p))
			for range rounds {
				_, viaEngine := c.lines("UPDATE t SET n = n + 1 WHERE id = 1")
				_, viaDriver := db.Exec("UPDATE t SET n = n + 1 WHERE id = 1")
				if err := errors.Join(viaEngine, viaDriver); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	connect(t, p, plainEngine(p)).expect("SELECT n FROM t", strconv.Itoa(2*workers*rounds))
}

func openDB(t *testing.T, c driver.Config) *dbsql.DB {
	connector, err := driver.NewConnector(c)
	check(t, err)
	db := dbsql.OpenDB(connector)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

// shout is a user's function.
type shout struct{ sql.Expression }

func (shout) Type(*sql.Context) sql.Type { return types.LongText }

func (s shout) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	v, err := s.Expression.Eval(ctx, row)
	return strings.ToUpper(fmt.Sprint(v)) + "!", err
}

var shoutFunction = sql.Function1{
	Name: "shout",
	Fn:   func(_ *sql.Context, arg sql.Expression) sql.Expression { return shout{arg} },
}

// oneTable is a user's database.
type oneTable struct{ table sql.Table }

func (oneTable) Name() string { return "app" }

func (d oneTable) GetTableNames(*sql.Context) ([]string, error) { return []string{d.table.Name()}, nil }

func (d oneTable) GetTableInsensitive(_ *sql.Context, name string) (sql.Table, bool, error) {
	return d.table, strings.EqualFold(name, d.table.Name()), nil
}

func TestUsersTableAndFunctionJoinWithFirns(t *testing.T) {
	home := memory.NewDatabase("app")
	ctx := sql.NewContext(t.Context(),
		sql.WithSession(memory.NewSession(sql.NewBaseSession(), memory.NewDBProvider(home))))
	cities := memory.NewLocalTable(ctx, home, "cities", sql.NewPrimaryKeySchema(sql.Schema{
		{Name: "id", Type: types.Int64, Source: "cities", PrimaryKey: true},
		{Name: "name", Type: types.Text, Source: "cities"},
	}), nil)
	for i, name := range []string{"київ", "αθήνα", "東京"} {
		check(t, cities.Insert(ctx, sql.Row{int64(i), name}))
	}
	p, c := sixteenPartitions(t)
	db := openDB(t, driver.Config{
		Provider: p, Databases: []sql.Database{oneTable{cities}}, Functions: []sql.Function{shoutFunction},
	})
	var got string
	check(t, db.QueryRow(`WITH c AS (SELECT * FROM app.cities WHERE id < ?)
		SELECT GROUP_CONCAT(shout(c.name), ' ', t.name ORDER BY id) FROM t JOIN c ON c1 = id`, 2).Scan(&got))
	if got != "КИЇВ! имя 0,ΑΘΉΝΑ! имя 1" {
		t.Errorf("got %s", got)
	}

	c.refuse(1305, "SELECT shout(name) FROM t WHERE c1 = 5")
	c.engine.Analyzer.Catalog.RegisterFunction(ctx, shoutFunction)
	c.expect("SELECT shout(name) FROM t WHERE c1 = 5", "ИМЯ 5!")
}

// serve puts go-mysql-server's server before an engine. It returns a function that connects a real client to it.
func serve(t *testing.T, p *backend.Provider, e *sqle.Engine) func(user, parameters string) *dbsql.DB {
	t.Helper()
	logrus.SetOutput(io.Discard) // the server logs there
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	s, err := server.NewServer(server.Config{Listener: listener}, e, sql.NewContext, p.NewServerSession, nil)
	check(t, err)
	go s.Start() //nolint:errcheck // it only accepts until Close
	t.Cleanup(func() { check(t, s.Close()) })
	return func(user, parameters string) *dbsql.DB {
		db, err := dbsql.Open("mysql", user+"@tcp("+listener.Addr().String()+")/"+parameters)
		check(t, err)
		t.Cleanup(func() { check(t, db.Close()) })
		return db
	}
}

func TestAClientHasItsOwnAccount(t *testing.T) {
	p := open(t, backend.Options{})
	e := firnEngine(p)
	accounts := e.Analyzer.Catalog.MySQLDb
	accounts.AddRootAccount()
	editor := accounts.Editor()
	editor.PutUser(&mysql_db.User{
		User: "guest", Host: "localhost", Plugin: "mysql_native_password", PrivilegeSet: mysql_db.NewPrivilegeSet(),
	})
	editor.Close()
	dial := serve(t, p, e)
	_, err := dial("root", "main").Exec("CREATE TABLE t (a INT)")
	check(t, err)
	guest := dial("guest", "")
	check(t, guest.Ping())
	if _, err := guest.Exec("DROP TABLE main.t"); err == nil {
		t.Error("an account without privileges dropped a table")
	}
}

func TestAClientMayAskForFoundRows(t *testing.T) {
	p := open(t, backend.Options{})
	e := firnEngine(p)
	connect(t, p, e).exec(countTo("t", 3))
	dial := serve(t, p, e)
	for parameters, want := range map[string]int64{"main": 0, "main?clientFoundRows=true": 3} {
		result, err := dial("root", parameters).Exec("UPDATE t SET c1 = c1")
		check(t, err)
		if got, _ := result.RowsAffected(); got != want {
			t.Errorf("%s: got %d rows, want %d", parameters, got, want)
		}
	}
}

func TestAClientReadsEarlyYears(t *testing.T) {
	p := open(t, backend.Options{})
	db := serve(t, p, firnEngine(p))("root", "main")
	for _, c := range [][2]string{{"DATE", "0001-01-01"}, {"DATETIME", "0999-12-31 01:02:03"}, {"DATE", "2026-01-02"}} {
		var got string
		check(t, db.QueryRow("SELECT CAST(? AS "+c[0]+")", c[1]).Scan(&got))
		if got != c[1] {
			t.Errorf("got %s, want %s", got, c[1])
		}
	}
}

func TestARealClient(t *testing.T) {
	p := open(t, backend.Options{})
	db := serve(t, p, firnEngine(p))("root", "main?multiStatements=true&parseTime=true")

	_, err := db.Exec(
		"CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, s TEXT, at DATETIME); INSERT INTO t (s) VALUES ('a;b')")
	check(t, err)
	tx, err := db.Begin()
	check(t, err)
	_, err = tx.Exec("DELETE FROM t WHERE id = ?", 1)
	check(t, errors.Join(err, tx.Rollback()))
	at := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	result, err := db.Exec("INSERT INTO t (s, at) VALUES (?, ?)", "مرحبا", at)
	check(t, err)
	id, err := result.LastInsertId()
	check(t, err)
	var text string
	var latest time.Time
	check(t, db.QueryRow("SELECT GROUP_CONCAT(s ORDER BY id), MAX(at) FROM t WHERE id <= ?", id).Scan(&text, &latest))
	if text != "a;b,مرحبا" || !latest.Equal(at) {
		t.Errorf("got %s and %v", text, latest)
	}
	_, err = db.Exec("INSERT INTO t (id) VALUES (1)")
	if e, ok := errors.AsType[*mysql.MySQLError](err); !ok || e.Number != 1062 {
		t.Errorf("a duplicate gives %v", err)
	}
}
