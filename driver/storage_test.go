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
