package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inPlace returns the answer to a query, in which FILE stands for a file that is read where it is.
func inPlace(t *testing.T, path, query string) string {
	t.Helper()
	call := fmt.Sprintf("read_parquet('%s')", filepath.Base(path))
	return csvOf(t, ":memory:?file_dir="+filepath.Dir(path), strings.ReplaceAll(query, "FILE", call))
}

var everyType = [][3]string{
	{"TINYINT", "-128", "127"}, {"BOOLEAN", "0", "1"}, {"SMALLINT UNSIGNED", "0", "65535"}, {"MEDIUMINT", "-8388608",
		"1"},
	{"INT UNSIGNED", "1", "4294967295"}, {"BIGINT", "-9223372036854775808", "0"}, {"BIGINT UNSIGNED", "1",
		"18446744073709551615"},
	{"FLOAT", "0.1", "-3e38"}, {"DOUBLE", "0.1", "-1e308"}, {"DECIMAL(9,2)", "-0.05", "9999999.99"}, {"DECIMAL(18,0)",
		"-1", "999999999999999999"},
	{"DECIMAL(38,20)", "-0.00000000000000000001", "-999999999999999999.5"}, {"DECIMAL(65,30)", "-1.5",
		"12345678901234567890123456789012345"},
	{"DATE", "'0000-00-00'", "'9999-12-31'"}, {"DATETIME", "'0000-00-00 00:00:00'", "'1969-12-31 23:59:59'"},
	{"DATETIME(6)", "'1000-01-01 00:00:00.000001'", "'9999-12-31 23:59:59.999999'"}, {"TIMESTAMP(3)", "'1970-01-02'",
		"'2030-01-01 01:02:03.456'"},
	{"TIME(2)", "'-838:59:59'", "'01:02:03.04'"}, {"YEAR", "0", "2155"}, {"BIT(10)", "0", "1023"}, {"BIT(64)", "1",
		"18446744073709551615"},
	{`ENUM('it''s', 'a\\b', '1')`, "'1'", "'it''s'"}, {"SET('a','b')", "''", "'a,b'"}, {"CHAR(3)", "''", "'é😀'"},
	{"VARCHAR(9) COLLATE utf8mb4_bin", "'a '", `'\0'`}, {"MEDIUMTEXT", "''", "REPEAT('x', 100000)"}, {"BINARY(2)", "''",
		"x'ff00'"},
	{"VARBINARY(4)", "''", "x'ff'"}, {"BLOB", "''", "x'c328'"}, {"JSON", "'null'",
		`'{"a": [18446744073709551615, 1.5, "é"]}'`},
	{"POINT", "POINT(0, 0)", "POINT(1.5, -2)"}, {"VECTOR(2)", "STRING_TO_VECTOR('[0,0]')",
		"STRING_TO_VECTOR('[1.5,-2]')"},
}

func TestEveryTypeSurvivesParquet(t *testing.T) {
	var lists [3][]string
	for i, c := range everyType {
		lists = [3][]string{
			append(lists[0], fmt.Sprintf("c%d %s", i, c[0])), append(lists[1], c[1]), append(lists[2], c[2]),
		}
	}
	db, file := newFolder(t)+"&sql_mode=STRICT_ALL_TABLES", filepath.Join(t.TempDir(), "t.parquet")
	succeed(t, db, "-e", fmt.Sprintf("CREATE TABLE t (%s); INSERT INTO t VALUES (%s), (%s); INSERT INTO t () VALUES ()",
		strings.Join(lists[0], ","), strings.Join(lists[1], ","), strings.Join(lists[2], ",")))
	succeed(t, "export", db, "t", "-o", file)
	succeed(t, "import", db, "loaded", file)
	for _, query := range []string{"SELECT * FROM ", "SHOW FULL COLUMNS FROM "} {
		equal(t, csvOf(t, db, query+"loaded"), csvOf(t, db, query+"t"))
	}
	equal(t, inPlace(t, file, "SELECT * FROM FILE"), csvOf(t, db, "TABLE t"))
	for i, c := range everyType {
		if c[0] != "JSON" && c[0] != "POINT" && c[0] != "VECTOR(2)" {
			query := fmt.Sprintf("SELECT MIN(c%d), MAX(c%[1]d), COUNT(c%[1]d), SUM(c%[1]d <=> %s) FROM ", i, c[2])
			equal(t, inPlace(t, file, query+"FILE"), csvOf(t, db, query+"t"))
		}
	}

	const query = "SELECT *, c0 a, NULL b, c9 / 3 c, c9 * c10 d, CONCAT(c23, c25) e, c21 f FROM t"
	succeed(t, "export", db, query, "-o", file)
	succeed(t, "import", db, "computed", file)
	equal(t, csvOf(t, db, "TABLE computed"), csvOf(t, db, query))
}

func TestAViewIsWrittenLikeATable(t *testing.T) {
	db, file := newFolder(t), filepath.Join(t.TempDir(), "v.parquet")
	succeed(t, db, "-e", `CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2);
		CREATE VIEW v AS SELECT SUM(n) / 2 half, NULL nothing, 'x' x FROM t`)
	succeed(t, "export", db, "v", "-o", file)
	equal(t, inPlace(t, file, "SELECT * FROM FILE"), "half,nothing,x\n1.5000,,x\n")
}

func TestTimestampsAreInstantsInAnyZone(t *testing.T) {
	db, dir := newFolder(t), t.TempDir()
	tokyo := db + "&time_zone='%2B09:00'"
	succeed(t, db, "-e", `SET time_zone = '+00:00';
		CREATE TABLE t (ts TIMESTAMP, dt DATETIME); INSERT INTO t VALUES ('2026-01-01 12:00', '2026-01-01 12:00');
		CREATE TABLE plain LIKE t; CREATE TABLE checked (ts TIMESTAMP, dt DATETIME, CHECK (dt > '2000-01-01'))`)
	for _, name := range []string{"t.parquet", "t.csv", "t.jsonl"} {
		succeed(t, "export", tokyo, "t", "-o", filepath.Join(dir, name))
		for _, table := range []string{"plain", "checked"} {
			succeed(t, "import", tokyo, table, filepath.Join(dir, name))
			equal(t, csvOf(t, db, fmt.Sprintf("SELECT UNIX_TIMESTAMP(ts) ts, dt FROM %s; TRUNCATE %[1]s", table)),
				"ts,dt\n1767268800,2026-01-01 12:00:00\n")
		}
	}
	equal(t, inPlace(t, filepath.Join(dir, "t.parquet"), "SET time_zone = '-01:00'; SELECT * FROM FILE"),
		"ts,dt\n2026-01-01 11:00:00,2026-01-01 12:00:00\n")
	succeed(t, "export", tokyo, "--format", "parquet", "-o", filepath.Join(dir, "lake"))
	equal(t, inPlace(t, filepath.Join(dir, "lake", "t"), "SELECT UNIX_TIMESTAMP(ts) ts FROM FILE"), "ts\n1767268800\n")
}

type inner struct {
	Flag  bool   `parquet:"flag"`
	Price int64  `parquet:"price,decimal(2:10)"`
	Day   int32  `parquet:"day,date"`
	Raw   []byte `parquet:"raw"`
}

type nestedRow struct {
	List   [][]int32         `parquet:"list,list"`
	Map    map[int32]*string `parquet:"map"`
	Bare   []float32         `parquet:"bare"`
	Record *inner            `parquet:"record"`
	ID     [16]byte          `parquet:"id,uuid"`
	Nanos  int64             `parquet:"nanos,timestamp(nanosecond)"`
}

func nestedFile(t *testing.T, options ...parquet.WriterOption) string {
	full := nestedRow{
		List: [][]int32{{1, 2}, {}, {3}}, Map: map[int32]*string{7: new(`"`), 8: nil}, Bare: []float32{0.1}, Nanos: -1,
	}
	full.Record = &inner{true, -125, 1, []byte{0xff}}
	var file bytes.Buffer
	check(t, parquet.Write(&file, []nestedRow{full, {}}, options...))
	return file.String()
}

func TestNestedColumnsBecomeJSON(t *testing.T) {
	const id = "00000000-0000-0000-0000-000000000000"
	const want = `{"list":[[1, 2], [], [3]],"map":{"7": "\"", "8": null},"bare":[0.1],` +
		`"record":{"day": "1970-01-02", "raw": "base64:/w==", "flag": true, "price": -1.25},"id":"` + id +
		`","nanos":"1969-12-31 23:59:59.999999"}` + "\n" +
		`{"list":[],"map":{},"bare":[],"record":null,"id":"` + id + `","nanos":"1970-01-01 00:00:00.000000"}` + "\n"
	db := newFolder(t)
	o := firn("", "import", db, "t", writeFile(t, "t.parquet", nestedFile(t)))
	equal(t, o.err,
		"Warning: column nanos: 1 value was cut from nanoseconds to microseconds.\nImported 2 rows into t.\n")
	equal(t, succeed(t, "export", db, "t", "--format", "json"), want)
}

func TestAFileCannotPassSQLOffAsAType(t *testing.T) {
	type row struct{ A, B, C, D, E string }
	var file bytes.Buffer
	check(t, parquet.Write(&file, []row{{"a", "a", "a", "a", "a"}}, parquet.NewSchema("firn", parquet.SchemaOf(row{})),
		parquet.KeyValueMetadata("firn.types",
			`["TEXT); DROP TABLE t; --", "ENUM('a'), b ENUM('b')", "TEXT AS (1)", "TEXT", "INT"]`)))
	equal(t, imported(t, writeFile(t, "t.parquet", file.String())),
		"longtext longtext longtext text longtext\nA,B,C,D,E\na,a,a,a,a\n")
}

// The bench module compares every value of these files with DuckDB's reading.
func TestPublishedFilesReadInPlaceAsTheyLoad(t *testing.T) {
	shared := os.Getenv("FIRN_SHARED")
	if shared == "" {
		t.Skip("FIRN_SHARED does not name the folder with the files of apache/parquet-testing")
	}
	paths, err := filepath.Glob(filepath.Join(shared, "files", "parquet", "*.parquet"))
	if err != nil || len(paths) == 0 {
		t.Fatal("no files", err)
	}
	for _, path := range paths {
		if filepath.Base(path) == "int96_from_spark.parquet" {
			refuse(t, firn("", ":memory:?file_dir="+filepath.Dir(path), "-e", "SELECT * FROM read_parquet('"+path+"')"),
				"int96_from_spark.parquet, rows 1 to 6, column a: a value is outside the range")
			continue
		}
		db := newFolder(t)
		succeed(t, "import", db, "t", path)
		queries := []string{"SELECT * FROM "}
		for _, name := range strings.Split(csvOf(t, db, "SELECT column_name FROM information_schema.columns "+
			"WHERE table_name = 't' AND data_type <> 'json' LIMIT 12"), "\n")[1:] {
			if name != "" {
				queries = append(queries, fmt.Sprintf("SELECT MIN(`%s`), MAX(`%[1]s`), COUNT(`%[1]s`) FROM ", name))
			}
		}
		equal(t, inPlace(t, path, strings.Join(queries, "FILE;")+"FILE"), csvOf(t, db, strings.Join(queries, "t;")+"t"))
	}
}
