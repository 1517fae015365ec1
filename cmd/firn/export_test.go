package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAnExportsFormatFollowsItsName(t *testing.T) {
	db, dir := newFolder(t), t.TempDir()
	succeed(t, db, "-e", "CREATE TABLE t AS SELECT 1234567890123456789 id, 'a,b' s, 0.50 n")
	out := func(name string) string { return filepath.Join(dir, name) }
	succeed(t, "export", db, "t", "-o", out("t.tsv"))
	equal(t, readFile(t, out("t.tsv")), "id\ts\tn\n1234567890123456789\t\"a,b\"\t0.50\n")
	succeed(t, "export", db, "t", "--format", "spreadsheet", "-o", out("t.csv"))
	equal(t, readFile(t, out("t.csv")), "\uFEFFid,s,n\r\n\"=\"\"1234567890123456789\"\"\",\"a,b\",0.50\r\n")
	succeed(t, "export", db, "t", "-o", out("t.JSONL.zst"))
	equal(t, imported(t, out("t.JSONL.zst")), imported(t, out("t.tsv")))
	refuse(t, firn("", "export", db, "t", "-o", out("t.xlsx")), "--format spreadsheet")
	refuse(t, firn("", "export", db, "t", "-o", out("t.txt")), "--format")
	refuse(t, firn("", "export", db, "t", "--format", "json", "-o", out("t.csv")), "says csv")
}

func TestAZeroDateComesBack(t *testing.T) {
	db := newFolder(t)
	succeed(t, db, "-e", `SET sql_mode = ''; CREATE TABLE t (d DATE, dt DATETIME);
		INSERT INTO t VALUES ('0000-00-00', '0000-00-00'), ('2026-01-02', '2026-01-02 03:04:05')`)
	for _, name := range []string{"t.csv", "t.jsonl", "t.parquet"} {
		file := filepath.Join(t.TempDir(), name)
		succeed(t, "export", db, "t", "-o", file)
		equal(t, imported(t, file), "date datetime\n"+csvOf(t, db, "TABLE t"))
		succeed(t, db, "-e", "DROP TABLE IF EXISTS back; CREATE TABLE back LIKE t")
		succeed(t, "import", db, "back", file)
		equal(t, csvOf(t, db, "TABLE back"), csvOf(t, db, "TABLE t"))
	}
}

// listing returns the names of an export's files.
func listing(t *testing.T, lake string) string {
	paths, err := filepath.Glob(filepath.Join(lake, "*", "*"))
	check(t, err)
	return filepath.ToSlash(strings.ReplaceAll(strings.Join(paths, " "), lake+string(filepath.Separator), ""))
}

func TestASecondExportRewritesOnlyWhatChanged(t *testing.T) {
	dir := t.TempDir()
	db, lake := newFolder(t)+"&partition_rows=100&file_dir="+dir, filepath.Join(dir, "lake")
	export := func(statements, want string) {
		t.Helper()
		succeed(t, db, "-e", statements)
		equal(t, firn("", "export", db, "--format", "parquet", "-o", lake).err, want+"\n")
		equal(t, csvOf(t, db, "SELECT * FROM read_parquet('lake/t') ORDER BY id"), csvOf(t, db, "TABLE t ORDER BY id"))
	}
	export("CREATE TABLE t (id INT PRIMARY KEY, s TEXT); CREATE TABLE `../e` (n INT); CREATE VIEW v AS SELECT 1;"+
		"INSERT INTO t SELECT seq4(), 'a' FROM TABLE(GENERATOR(ROWCOUNT => 4800))", "Wrote 4 files, and kept 0.")
	const empty = "%2E%2E%2Fe/part-00000.parquet "
	equal(t, listing(t, lake), empty+"t/part-00000.parquet t/part-00001.parquet t/part-00002.parquet")
	first, err := os.Stat(filepath.Join(lake, "t", "part-00000.parquet"))
	check(t, err)

	export("DO 0", "Wrote 0 files, and kept 4.")
	export("DELETE FROM t WHERE id = 2000", "Wrote 1 file, and kept 3.")
	equal(t, listing(t, lake), empty+"t/part-00000.parquet t/part-00002.parquet t/part-00003.parquet")
	export("DELETE FROM t WHERE id = 2001", "Wrote 1 file, and kept 3.")
	export("INSERT INTO t VALUES (5000, 'b')", "Wrote 1 file, and kept 4.")
	export("DO 0", "Wrote 0 files, and kept 5.")
	export("UPDATE t SET s = 'B' WHERE id = 5000", "Wrote 1 file, and kept 4.")
	if now, err := os.Stat(filepath.Join(lake, "t", "part-00000.parquet")); err != nil || !os.SameFile(first, now) {
		t.Errorf("the first file was not kept: %v", err)
	}
	check(t, os.Truncate(filepath.Join(lake, "t", "part-00000.parquet"), 10))
	export("DROP TABLE `../e`", "Wrote 1 file, and kept 3.")
	export("ALTER TABLE t ADD n INT DEFAULT 7", "Wrote 4 files, and kept 0.")
	export("ALTER TABLE t DROP n, ADD n INT DEFAULT 8", "Wrote 4 files, and kept 0.")
	export("TRUNCATE t", "Wrote 1 file, and kept 0.")

	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("beside the export there is %v", entries)
	}
	check(t, os.WriteFile(filepath.Join(lake, "t", "mine.txt"), nil, 0o600))
	refuse(t, firn("", "export", db, "--format", "parquet", "-o", lake), "it holds t/mine.txt")
}

func TestAFailedExportLeavesTheOneBefore(t *testing.T) {
	db, lake := newFolder(t), filepath.Join(t.TempDir(), "lake")
	succeed(t, db, "-e", "CREATE TABLE a (n INT); CREATE TABLE b (d DATE)")
	succeed(t, "export", db, "--format", "parquet", "-o", lake)
	before := listing(t, lake)
	succeed(t, db, "-e", "SET sql_mode = ''; INSERT INTO a VALUES (1); INSERT INTO b VALUES ('2026-00-00')")
	refuse(t, firn("", "export", db, "--format", "parquet", "-o", lake), "table b: column d", "2026-00-00")
	equal(t, listing(t, lake), before)
}

func TestAnExportIntoTheWorkingDirectory(t *testing.T) {
	db := newFolder(t)
	succeed(t, db, "-e", "CREATE TABLE t AS SELECT 1 n")
	t.Chdir(t.TempDir())
	succeed(t, "export", db, "--format", "parquet", "-o", ".")
	equal(t, csvOf(t, ":memory:?file_dir=.", "SELECT * FROM read_parquet('t')"), "n\n1\n")
}

// TestAReaderNeverSeesHalfAnExport keeps a sum over two tables at 0, while each export changes files of both.
func TestAReaderNeverSeesHalfAnExport(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("folders are exchanged in two steps here")
	}
	dir := t.TempDir()
	db, lake := newFolder(t)+"&partition_rows=10", filepath.Join(dir, "lake")
	succeed(t, db, "-e", `CREATE TABLE a (id INT PRIMARY KEY, n INT); CREATE TABLE b LIKE a;
		INSERT INTO a SELECT seq4(), 0 FROM TABLE(GENERATOR(ROWCOUNT => 480)); INSERT INTO b TABLE a`)
	succeed(t, "export", db, "--format", "parquet", "-o", lake)
	const query = `SELECT COUNT(*) c, SUM(n) s FROM
		(SELECT n FROM read_parquet('lake/a') UNION ALL SELECT n FROM read_parquet('lake/b/*.parquet')) x;`
	var done atomic.Bool
	var reader sync.WaitGroup
	defer reader.Wait()
	defer done.Store(true)
	reader.Go(func() {
		for !done.Load() && !t.Failed() {
			o := firn(strings.Repeat(query, 5), ":memory:?file_dir="+dir, "--format", "csv")
			equal(t, o.out+o.err, strings.Repeat("c,s\n960,0\n", 5))
		}
	})
	for i := range 20 {
		succeed(t, db, "-e", fmt.Sprintf("UPDATE a SET n = n + 1 WHERE id = %d; UPDATE b SET n = n - 1 WHERE id = %d",
			i*23, 479-i*7))
		succeed(t, "export", db, "--format", "parquet", "-o", lake)
	}
}
