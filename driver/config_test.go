package driver_test

import (
	"database/sql"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/firndb/firn/driver"
)

func TestParseDSN(t *testing.T) {
	for dsn, want := range map[string]driver.Config{
		"":                         {},
		":memory:?tls=true&":       {},
		"./tcp/data":               {Dir: "./tcp/data"},
		`C:\data?memory_limit=2gb`: {Dir: `C:\data`, MemoryLimit: 2 << 30},
		"d?database=a&partition_rows=4&threads=2&memory_limit=1.5MiB&sync=OFF&readonly=1&retention=7d" +
			"&file_dir=in%20box": {
			Dir:           "d",
			Database:      "a",
			PartitionRows: 4,
			Threads:       2,
			MemoryLimit:   3 << 19,
			Sync:          driver.SyncOff,
			ReadOnly:      true,
			Retention:     new(168 * time.Hour),
			FileDir:       "in box",
		},
		"?parseTime=False&multiStatements=false&clientFoundRows=true&charset=utf8mb4,utf8&time_zone='+01:00'": {
			TimeAsText:      true,
			SingleStatement: true,
			ClientFoundRows: true,
			Variables:       map[string]string{"time_zone": "'+01:00'"},
		},
	} {
		if got, err := driver.ParseDSN(dsn); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", dsn, got, err)
		}
	}
}

func TestBadDSNNamesItsFault(t *testing.T) {
	for dsn, mention := range map[string]string{
		"?partition_rows=0": "partition_rows", "?threads=many": "threads", "?memory_limit=1XB": "memory_limit",
		"?sync=maybe":    "sync",
		"?retention=-1h": "retention", "?readonly": "key=value", "?readonly=true": "folder", "?loc=Nowhere": "loc",
		"?a=%zz":         "a=%zz",
		"?no_such_key=1": "no_such_key", "?firn_cte=sometimes": "firn_cte", "?charset=latin1": "utf8mb4",
		":memory":                      ":memory:",
		"root:secret@tcp(db:3306)/app": "server", "root@/app": "server", "mysql://db/app": "server",
		"file:x.db": "file:x.db",
	} {
		db, err := sql.Open("firn", dsn)
		if err == nil {
			err = db.Ping()
			check(t, db.Close())
		}
		if err == nil || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want a mention of %s", dsn, err, mention)
		}
	}
}

func FuzzParseDSN(f *testing.F) {
	f.Add("d?memory_limit=1.5MiB&retention=7d&threads=2&x=%41")
	f.Add("u:p@tcp(h)/d?loc=UTC")
	f.Add("?memory_limit=\xff1k")
	f.Fuzz(func(t *testing.T, dsn string) {
		config, err := driver.ParseDSN(dsn)
		if err != nil {
			return
		}
		if _, err := driver.NewConnector(config); err != nil {
			t.Errorf("ParseDSN took what NewConnector refuses: %v", err)
		}
	})
}

func TestKeysOfTheMySQLDriver(t *testing.T) {
	db := open(t,
		"?loc=Asia%2FTokyo&timeTruncate=1s&clientFoundRows=true&columnsWithAlias=true&multiStatements=false"+
			"&sql_mode=ANSI_QUOTES&auto_increment_increment=5")
	run(t, db, `CREATE TABLE "t" (id INT AUTO_INCREMENT KEY, at DATETIME(6))`)
	at := time.Date(2024, 1, 1, 20, 0, 0, 0, time.UTC)
	run(t, db, "INSERT INTO t (at) VALUES (?), (NULL)", at.Add(time.Millisecond))
	expect(t, db, "1,2024-01-02 05:00:00.000000 6,NULL", "SELECT id, CAST(at AS CHAR) FROM t")
	var back time.Time
	check(t, db.QueryRow("SELECT at FROM t").Scan(&back))
	if !back.Equal(at) {
		t.Errorf("read %v back as %v", at, back)
	}
	result, err := db.Exec("UPDATE t SET id = id")
	check(t, err)
	if n, _ := result.RowsAffected(); n != 2 {
		t.Errorf("clientFoundRows counted %d rows", n)
	}
	rows, err := db.Query("SELECT id, 1 FROM t u")
	check(t, err)
	defer rows.Close()
	if names, _ := rows.Columns(); strings.Join(names, " ") != "u.id 1" || rows.Err() != nil {
		t.Errorf("columnsWithAlias gave %v", names)
	}
	refuse(t, db, 1064, "one statement", "DO 1; DO 2")
	expect(t, open(t, "?parseTime=false"), "2024-01-02", "SELECT DATE '2024-01-02'")
}

func TestDatabasesShareNothing(t *testing.T) {
	a, b := open(t, ""), open(t, ":memory:")
	run(t, connect(t, a),
		"CREATE TABLE t (n INT); SET GLOBAL firn_cte = 'inline', GLOBAL max_connections = 7; DO GET_LOCK('l', 0)")
	expect(t, connect(t, a), "0,inline,7,0", "SELECT COUNT(*), @@firn_cte, @@max_connections, IS_FREE_LOCK('l') FROM t")
	expect(t, b, "auto,151,1", "SELECT @@firn_cte, @@max_connections, IS_FREE_LOCK('l')")
	refuse(t, b, 1146, "main.t", "SELECT * FROM t")
}
