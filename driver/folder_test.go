package driver_test

import (
	"database/sql"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firndb/firn/driver"
)

func TestFolderKeepsEverything(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	db := open(t, dir)
	run(t, db, `CREATE TABLE p (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(9) UNIQUE DEFAULT 'x',
		loud TEXT AS (UPPER(name)), CHECK (name <> 'bad'));
		CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES p (id)) CLUSTER BY (p);
		CREATE VIEW v AS SELECT id, loud FROM p JOIN c ON p = id;
		CREATE TRIGGER child AFTER INSERT ON p FOR EACH ROW INSERT INTO c VALUES (NEW.id);
		CREATE FUNCTION twice(s TEXT) RETURNS TEXT RETURN CONCAT(s, s);
		CREATE PROCEDURE adopt(s TEXT) INSERT INTO p (name) VALUES (twice(s));
		INSERT INTO p (name) VALUES (DEFAULT), ('gone'); DELETE FROM c WHERE p = 2; DELETE FROM p WHERE id = 2;
		CREATE TEMPORARY TABLE passing (n INT); BEGIN; DELETE FROM c`)
	definition, err := answer(t.Context(), db, "SHOW CREATE TABLE c")
	check(t, err)
	backup := filepath.Join(t.TempDir(), "backup")
	check(t, driver.Backup(t.Context(), db, backup))
	check(t, db.Close())
	for _, dir := range []string{dir, backup} {
		db := open(t, dir)
		run(t, db, "CALL adopt('a')")
		expect(t, db, "1,X 3,AA", "SELECT * FROM v ORDER BY id")
		expect(t, db, definition, "SHOW CREATE TABLE c")
		refuse(t, db, 1062, "p.name", "INSERT INTO p () VALUES ()")
		refuse(t, db, 3819, "p_chk_1", "UPDATE p SET name = 'bad'")
		refuse(t, db, 1451, "c_ibfk_1", "DELETE FROM p")
		refuse(t, db, 1146, "passing", "SELECT * FROM passing")
	}
}

func TestOpensOfOneFolderShareIt(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir+"?partition_rows=8")
	second := open(t, dir+"/../"+filepath.Base(dir))
	reader := open(t, dir+"?readonly=true")
	run(t, first, "CREATE TABLE t (n INT)")
	run(t, second, "INSERT INTO t VALUES (1)")
	for _, option := range []string{"partition_rows=9", "sync=off", "retention=2h", "memory_limit=1GB"} {
		key, _, _ := strings.Cut(option, "=")
		if err := open(t, dir+"?"+option).Ping(); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: %v", option, err)
		}
	}
	check(t, first.Close())
	expect(t, second, "1", "SELECT n FROM t")
	for range 2 { // first on the shared instance, then on its own
		for _, text := range []string{"DELETE FROM t", "CREATE TABLE u (n INT)", "OPTIMIZE TABLE t",
			"DROP DATABASE main"} {
			refuse(t, reader, 1290, "readonly", text)
		}
		expect(t, reader, "1", "SELECT n FROM t")
		check(t, second.Close())
		check(t, reader.Close())
		reader = open(t, dir+"?readonly=true")
	}
}

func TestHistory(t *testing.T) {
	var minute atomic.Int64
	config := driver.Config{
		Dir:  t.TempDir(),
		Sync: driver.SyncOff,
		Now:  func() time.Time { return time.Date(2030, 1, 1, 10, int(minute.Load()), 0, 0, time.UTC) },
	}
	reopen := func() *sql.DB {
		connector, err := driver.NewConnector(config)
		check(t, err)
		db := sql.OpenDB(connector)
		t.Cleanup(func() { check(t, db.Close()) })
		return db
	}
	db := reopen()
	for _, text := range []string{
		"CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n INT); INSERT INTO t (n) VALUES (1), (2); CREATE VIEW " +
			"v AS SELECT SUM(n) FROM t",
		"UPDATE t SET n = n * 10; ALTER TABLE t ADD m INT", "DROP TABLE t",
	} {
		run(t, db, text)
		minute.Add(10)
	}
	check(t, db.Close())
	db = reopen()
	expect(t, db, "1,1 2,2", "SELECT * FROM t AS OF '2030-01-01 10:05:00'")
	expect(t, db, "9 18",
		"SELECT b.n - a.n FROM t AS OF ? a JOIN t AS OF TIMESTAMP '2030-01-01 10:15:00' b USING (id) ORDER BY 1",
		time.Date(2030, 1, 1, 10, 5, 0, 0, time.UTC))
	expect(t, db, "30", "SELECT SUM(n) FROM t AS OF NOW() - INTERVAL 15 MINUTE")
	run(t, db, "CREATE TABLE early CLONE t AS OF '2030-01-01 10:05:00'; UNDROP TABLE t; CREATE TABLE late CLONE t; "+
		"CREATE DATABASE copy CLONE main")
	run(t, db, "INSERT INTO late (n) VALUES (30); DELETE FROM t WHERE id = 1; CREATE DATABASE past CLONE main AS OF "+
		"'2030-01-01 10:05:00'")
	expect(t, db, "3,60,3,20,30,3",
		"SELECT (SELECT SUM(n) FROM early), SUM(n), MAX(id), (SELECT * FROM v), (SELECT * FROM copy.v), (SELECT * "+
			"FROM past.v) FROM late")
	refuse(t, db, 1062, "late.PRIMARY", "INSERT INTO late (id) VALUES (1)")
	refuse(t, db, 1050, "exists", "UNDROP TABLE t")
	refuse(t, db, 1292, "yesterday", "SELECT * FROM t AS OF 'yesterday'")
	minute.Add(120)
	if _, err := answer(t.Context(), db, "SELECT * FROM t AS OF '2030-01-01 10:05:00'"); err == nil ||
		!strings.Contains(err.Error(), "2030-01-01 11:30") {
		t.Errorf("a time beyond retention: %v", err)
	}
}

func TestClusterBy(t *testing.T) {
	db := open(t, "?partition_rows=100")
	const shuffled = " AS SELECT seq4() * 37 % 1000 n FROM TABLE(GENERATOR(ROWCOUNT => 1000))"
	const depth = "SELECT cluster_by, partition_count, average_overlaps, average_depth, depth_histogram FROM "
	run(t, db, "CREATE TABLE sorted CLUSTER BY (n)"+shuffled+"; CREATE TABLE mixed"+shuffled)
	expect(t, db, `n,10,0,1,{"1": 10}`, depth+"clustering_information('sorted')")
	expect(t, db, `n,10,9,10,{"10": 10}`, depth+"clustering_information('mixed')")
	run(t, db, "ALTER TABLE mixed CLUSTER BY (n)")
	expect(t, db, "main.mixed,optimize,status,OK", "OPTIMIZE TABLE mixed")
	expect(t, db, `n,10,0,1,{"1": 10}`, depth+"clustering_information('mixed')")
	refuse(t, db, 1054, "nothing", "ALTER TABLE mixed CLUSTER BY (nothing)")
	refuse(t, db, 1146, "nothing", "SELECT * FROM table_partitions('nothing')")
}
