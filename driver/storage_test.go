package driver_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestADamagedPackFailsOnlyItsReaders(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir+"?partition_rows=1000")
	run(t, db, `CREATE TABLE whole (n INT); INSERT INTO whole VALUES (1);
		CREATE TABLE t AS SELECT seq4() * seq4() % 977 n FROM TABLE(GENERATOR(ROWCOUNT => 5000))`)
	expect(t, db, "main.t,check,status,OK", "CHECK TABLE t")
	check(t, db.Close())
	packs, err := filepath.Glob(filepath.Join(dir, "*.pack"))
	check(t, err)
	data, err := os.ReadFile(packs[0])
	check(t, err)
	flipped := append([]byte(nil), data...)
	flipped[100] ^= 1
	for _, damaged := range [][]byte{flipped, data[:100], nil} {
		check(t, os.WriteFile(packs[0], damaged, 0o600))
		db := open(t, dir)
		if _, err := answer(t.Context(), db, "SELECT SUM(n * n) FROM t"); number(err) != 1033 ||
			!strings.Contains(err.Error(), packs[0]) {
			t.Errorf("a scan gives %v", err)
		}
		if report, err := answer(t.Context(), db, "CHECK TABLE t"); err != nil || !strings.Contains(report, packs[0]) {
			t.Errorf("CHECK TABLE gives %s, %v", report, err)
		}
		run(t, db, "INSERT INTO whole VALUES (1)")
		check(t, db.Close())
	}
	db = open(t, dir)
	run(t, db, "DROP TABLE t")
	expect(t, db, "4", "SELECT SUM(n) FROM whole")
}

// Each case has one open transaction, and a second connection that must not wait for it.
func TestWhereInnoDBWouldWait(t *testing.T) {
	for name, c := range map[string]struct{ first, second, query, want string }{
		"gap": {"SELECT * FROM t WHERE id > 1 FOR UPDATE", "INSERT INTO t VALUES (3, 0)",
			"SELECT COUNT(*) FROM t", "2"},
		"examined row": {"UPDATE t SET n = 9 WHERE n = 1", "UPDATE t SET n = 8 WHERE id = 2", "SELECT SUM(n) FROM t",
			"11"},
		"source": {"INSERT INTO u SELECT n FROM t", "DELETE FROM t", "SELECT SUM(n) FROM u", "3"},
		"duplicate": {"INSERT IGNORE INTO t VALUES (1, 0)", "DELETE FROM t WHERE id = 1", "SELECT COUNT(*) FROM t",
			"2"},
		"reader": {"SELECT * FROM t", "UPDATE t SET n = 0; ALTER TABLE t ADD m INT DEFAULT 7",
			"SELECT SUM(n + m) FROM t", "17"},
	} {
		t.Run(name, func(t *testing.T) {
			db := open(t, "?innodb_lock_wait_timeout=1")
			first := connect(t, db)
			run(t, first,
				"CREATE TABLE t (id INT PRIMARY KEY, n INT); CREATE TABLE u (n INT); INSERT INTO t VALUES (1, "+
					"1), (2, 2)")
			run(t, first, "START TRANSACTION WITH CONSISTENT SNAPSHOT; "+c.first)
			run(t, db, c.second)
			expect(t, first, c.want, c.query)
		})
	}
}
