package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFormats(t *testing.T) {
	const query = "SELECT '雪山' AS name, 1.50 AS n UNION ALL SELECT CONCAT('a', CHAR(27 USING utf8mb4), '\"'), NULL"
	equal(t, succeed(t, "-e", query),
		"┌────────┬──────┐\n│ name   │    n │\n├────────┼──────┤\n│ 雪山   │ 1.50 │\n│ a\\x1b\" │ NULL "+
			"│\n└────────┴──────┘\n")
	equal(t, succeed(t, "-e", query, "--format", "csv"), "name,n\n雪山,1.50\n\"a\x1b\"\"\",\n")
	equal(t, succeed(t, "-e", query, "--format", "json"),
		`{"name":"雪山","n":1.50}`+"\n"+`{"name":"a\u001b\"","n":null}`+"\n")
	equal(t, succeed(t, "-e", "SELECT '=1+1' a, '007' b, 'MARCH1' c, 'plain' d, -5 e", "--format", "spreadsheet"),
		"\uFEFFa,b,c,d,e\r\n"+`"=""=1+1""","=""007""","=""MARCH1""",plain,-5`+"\r\n")
}

func TestScripts(t *testing.T) {
	o := firn(`-- a comment; with a semicolon
CREATE TABLE t (s TEXT); INSERT INTO t
  VALUES ('a;
b');
DELIMITER //
CREATE PROCEDURE p() BEGIN SELECT 1 AS one; SELECT s FROM t; END//
DELIMITER ;
/* open;
*/ CALL p();
CREATE FUNCTION f() RETURNS INT BEGIN
  RETURN 2;
END;
SELECT f()`, "--format", "csv")
	equal(t, o.out+o.err, "one\n1\ns\n\"a;\nb\"\nf()\n2\n")
}

func TestExitCodes(t *testing.T) {
	const script = "SELECT 1 a;\n\nSELECT\n nothing;\nSELECT 2 b;"
	o := firn(script, "--format", "csv")
	refuse(t, o, "line 3", "Unknown column 'nothing'")
	equal(t, o.out, "a\n1\n")
	o = firn(script, "--format", "csv", "--force")
	refuse(t, o, "1 statement failed")
	equal(t, o.out, "a\n1\nb\n2\n")
	refuse(t, firn("", "check", filepath.Join(t.TempDir(), "absent")), "there is no database")
	if o := firn("", "--format", "xml"); o.code != misused {
		t.Errorf("a bad flag gave %+v", o)
	}
	if o := firn("", "--help"); o.code != 0 || !strings.Contains(o.out, "import") {
		t.Errorf("--help gave %+v", o)
	}
	equal(t, succeed(t, "--version"), "firn (devel)\n")
}

func TestHelpCreatesNoDatabase(t *testing.T) {
	t.Chdir(t.TempDir())
	equal(t, succeed(t, "help"), succeed(t, "--help"))
	equal(t, succeed(t, "help", "import"), succeed(t, "import", "--help"))
	if _, err := os.Stat("help"); err == nil {
		t.Error("help has become a database")
	}
	succeed(t, "./help", "-e", "CREATE TABLE t AS SELECT 1 n")
	equal(t, csvOf(t, "help", "SELECT n FROM t"), "n\n1\n")
}

func TestCheckAndBackup(t *testing.T) {
	db, copied := newFolder(t), filepath.Join(t.TempDir(), "copy")
	succeed(t, db, "-e",
		"CREATE TABLE t AS SELECT seq4() * 7919 % 100003 AS n FROM TABLE(GENERATOR(ROWCOUNT => 70000))")
	succeed(t, "backup", db, copied)
	equal(t, succeed(t, "check", copied), "main.t: OK\n")
	equal(t, csvOf(t, copied, "SELECT COUNT(DISTINCT n) n FROM t"), "n\n70000\n")
	files, err := filepath.Glob(filepath.Join(copied, "*"))
	var largest, content string
	for _, file := range files {
		if text := readFile(t, file); len(text) > len(content) {
			largest, content = file, text
		}
	}
	damaged := []byte(content)
	damaged[len(damaged)/8] ^= 1
	if err != nil || os.WriteFile(largest, damaged, 0o600) != nil {
		t.Fatal("the copy cannot be damaged", err)
	}
	if o := firn("", "check", copied); o.code != failed || !strings.Contains(o.out+o.err, filepath.Base(largest)) {
		t.Errorf("damage gave %+v", o)
	}
}

func TestDumpLoads(t *testing.T) {
	db, loaded := newFolder(t), newFolder(t)
	succeed(t, db, "-e", readFile(t, "testdata/everything.sql"))
	dumped := succeed(t, "dump", db)
	if o := firn(dumped, loaded); o.code != 0 || strings.Contains(dumped, "CLUSTER") {
		t.Fatalf("%s\n%s", o.err, dumped)
	}
	const look = "INSERT INTO notes (text) VALUES ('new'); SELECT * FROM kinds; SELECT * FROM a_view; CALL " +
		"count_notes()"
	equal(t, csvOf(t, loaded, look), csvOf(t, db, look))
}

func TestDumpLeavesOutEachKindOfClusterKey(t *testing.T) {
	db, loaded := newFolder(t), newFolder(t)
	succeed(t, db, "-e", `CREATE TABLE t (x INT, doc JSON, s TEXT COMMENT 'cluster by (s)')
		CLUSTER BY INTERLEAVED (x, CAST(doc->>'$.n' AS SIGNED), LOWER(CONCAT(s, ')')));
		INSERT INTO t VALUES (1, '{"n": 2}', 'é')`)
	dumped := succeed(t, "dump", db)
	if o := firn(dumped, loaded); o.code != 0 || strings.Contains(dumped, "CLUSTER") {
		t.Fatalf("%s\n%s", o.err, dumped)
	}
	const look = "SELECT * FROM t; SHOW FULL COLUMNS FROM t"
	equal(t, csvOf(t, loaded, look), csvOf(t, db, look))
}

func TestDumpKeepsWhatDefinitionsMeant(t *testing.T) {
	db, loaded := newFolder(t), newFolder(t)
	succeed(t, db, "-e",
		`CREATE TABLE t (s VARCHAR(9), hidden INT INVISIBLE, UNIQUE ((LOWER(s))));
		INSERT INTO t (s, hidden) VALUES ('a', 7);
		CREATE TABLE computed (n INT AS (1) STORED); INSERT INTO computed VALUES (), ();
		CREATE VIEW star AS SELECT * FROM t; ALTER TABLE t ADD late INT FIRST;
		SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'; CREATE VIEW ansi AS SELECT "s" || '\' AS k FROM "star"`)
	if o := firn(succeed(t, "dump", db), loaded); o.code != 0 {
		t.Fatal(o.err)
	}
	equal(t, csvOf(t, loaded, "SELECT *, (SELECT hidden FROM t) h FROM star, ansi, computed"),
		"s,k,n,h\na,a\\,1,7\na,a\\,1,7\n")
}
