package parquetfile

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/internal/dialect"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, script string) *sql.DB {
	db := must(sql.Open("firn", "?parseTime=false&sql_mode=%27STRICT_ALL_TABLES%27"))
	t.Cleanup(func() { check(t, db.Close()) })
	must(db.Exec(script))
	return db
}

func answer(t *testing.T, db *sql.DB, query string) (text string) {
	t.Helper()
	rows := must(db.Query(query))
	defer rows.Close()
	values := make([]any, len(must(rows.Columns())))
	for rows.Next() {
		for i := range values {
			values[i] = new(sql.NullString)
		}
		check(t, rows.Scan(values...))
		for _, v := range values {
			if s := v.(*sql.NullString); s.Valid {
				text += s.String + "|"
			} else {
				text += "NULL|"
			}
		}
		text += "\n"
	}
	check(t, rows.Err())
	return text
}

func saved(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "f.parquet")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

// load makes the table "loaded" of a file.
func load(t *testing.T, db *sql.DB, path string) error {
	r, err := Open(path)
	if err != nil {
		return err
	}
	defer func() { check(t, r.Close()) }()
	var columns []string
	for _, c := range r.Columns() {
		columns = append(columns, dialect.QuoteName(c.Name)+" "+c.Type)
	}
	if _, err := db.Exec("CREATE OR REPLACE TABLE loaded (" + strings.Join(columns, ", ") + ")"); err != nil {
		return err
	}
	a := must(driver.NewAppender(t.Context(), db, "loaded"))
	defer a.Abort()
	if err := r.Each(t.Context(), func(row []any) error { return a.Append(row...) }); err != nil {
		return err
	}
	return a.Close()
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

func TestEveryTypeSurvives(t *testing.T) {
	var lists [3][]string
	for i, c := range everyType {
		lists = [3][]string{
			append(lists[0], fmt.Sprintf("c%d %s", i, c[0])), append(lists[1], c[1]), append(lists[2], c[2]),
		}
	}
	db := open(t, fmt.Sprintf("CREATE TABLE t (%s); INSERT INTO t VALUES (%s), (%s); INSERT INTO t () VALUES ()",
		strings.Join(lists[0], ","), strings.Join(lists[1], ","), strings.Join(lists[2], ",")))
	var file bytes.Buffer
	check(t, WriteTable(t.Context(), db, "t", &file))
	check(t, load(t, db, saved(t, file.Bytes())))
	for _, query := range []string{"SELECT * FROM %s", "SHOW FULL COLUMNS FROM %s"} {
		got := answer(t, db, fmt.Sprintf(query, "loaded"))
		want := answer(t, db, fmt.Sprintf(query, "t"))
		if got != want {
			t.Errorf("%s:\n got %.2000q\nwant %.2000q", query, got, want)
		}
	}

	const query = "SELECT *, c0, NULL, c9 / 3, c9 * c10, CONCAT(c23, c25) FROM t"
	must(db.Exec("ALTER TABLE t DROP c19")) // a result does not tell the width of a BIT
	rows := must(db.Query(query))
	defer rows.Close()
	file.Reset()
	if must(Write(&file, rows)) != 3 {
		t.Error("wrong count")
	}
	check(t, errors.Join(rows.Err(), load(t, db, saved(t, file.Bytes()))))
	if got, want := answer(t, db, "TABLE loaded"), answer(t, db, query); got != want {
		t.Errorf("got %.2000q\nwant %.2000q", got, want)
	}
}

func TestAViewIsWrittenLikeATable(t *testing.T) {
	db := open(t,
		"CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2); CREATE VIEW v AS SELECT SUM(n) / 2 half, NULL "+
			"nothing, 'x' x FROM t")
	var file bytes.Buffer
	check(t, WriteTable(t.Context(), db, "v", &file))
	check(t, load(t, db, saved(t, file.Bytes())))
	if got := answer(t, db, "TABLE loaded"); got != "1.5000|NULL|x|\n" {
		t.Error(got)
	}
}

func TestADatabaseIsWrittenInClusteredOrderWithStatistics(t *testing.T) {
	defer func(old int64) { fileRows = old }(fileRows)
	fileRows = 400
	db := open(t,
		"CREATE TABLE `../t` (n INT, `k)` INT) COMMENT ') CLUSTER BY (`n`)' CLUSTER BY (`k)`, n); CREATE TABLE "+
			"unused (n INT); CREATE VIEW v AS SELECT 1;"+
			strings.Repeat("INSERT INTO `../t` SELECT 0, seq4() * 37 % 500 FROM TABLE(GENERATOR(ROWCOUNT => 500));", 2))
	dir := filepath.Join(t.TempDir(), "out")
	check(t, WriteDatabase(t.Context(), db, dir))
	var got []string
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*", "*"))) {
		r := must(Open(path))
		line := filepath.ToSlash(must(filepath.Rel(dir, path)))
		for _, group := range r.file.RowGroups() {
			least, most, _ := group.ColumnChunks()[1].(*parquet.FileColumnChunk).Bounds()
			line += fmt.Sprint(" ", r.Rows(), " ", least, " ", most)
		}
		if n := r.file.Metadata().Schema[1]; n.TypeLength.Valid || n.LogicalType.Value != nil || n.ConvertedType.Valid {
			t.Errorf("Spark would not prune by %+v", n)
		}
		got = append(got, line)
		check(t, r.Close())
	}
	const table = "%2E%2E%2Ft/part-0000"
	if want := []string{table + "0.parquet 400 0 199", table + "1.parquet 400 200 399", table + "2.parquet 200 400 499",
		"unused/part-00000.parquet"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if err := WriteDatabase(t.Context(), db, dir); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("a second export gives %v", err)
	}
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

func nestedFile(t *testing.T, options ...parquet.WriterOption) []byte {
	full := nestedRow{
		List: [][]int32{{1, 2}, {}, {3}}, Map: map[int32]*string{7: new(`"`), 8: nil}, Bare: []float32{0.1}, Nanos: -1,
	}
	full.Record = &inner{true, -125, 1, []byte{0xff}}
	var file bytes.Buffer
	check(t, parquet.Write(&file, []nestedRow{full, {}}, options...))
	return file.Bytes()
}

func TestNestedColumnsBecomeJSON(t *testing.T) {
	db := open(t, "DO 0")
	check(t, load(t, db, saved(t, nestedFile(t))))
	const id = "00000000-0000-0000-0000-000000000000"
	want := `[[1, 2], [], [3]]|{"7": "\"", "8": null}|[0.1]|` +
		`{"day": "1970-01-02", "raw": "base64:/w==", "flag": true, "price": -1.25}|` + id +
		"|1969-12-31 23:59:59.999999|\n[]|{}|[]|NULL|" + id + "|1970-01-01 00:00:00.000000|\n"
	if got := answer(t, db, "TABLE loaded"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAFileCannotPassSQLOffAsAType(t *testing.T) {
	r := must(Open(saved(t, nestedFile(t, parquet.KeyValueMetadata(typesKey,
		`["INT); DROP TABLE t; --", "ENUM('a'), b ENUM('b')", "ENUM('a\\'), b ENUM(') x')",`+
			` "TEXT AS (1)", "TEXT", ""]`)))))
	defer func() { check(t, r.Close()) }()
	if got := fmt.Sprint(
		r.Columns()); got != "[{list JSON} {map JSON} {bare JSON} {record JSON} {id TEXT} {nanos DATETIME(6)}]" {
		t.Error(got)
	}
}

func TestAShortOrDamagedFileIsAnErrorThatNamesIt(t *testing.T) {
	whole, path := nestedFile(t), saved(t, nil)
	failures := 0
	for at := 0; at < len(whole); at += 3 {
		flipped := slices.Clone(whole)
		flipped[at] ^= 1 << (at % 7)
		for _, data := range [][]byte{whole[:at], flipped} {
			check(t, os.WriteFile(path, data, 0o600))
			r, err := Open(path)
			if err == nil {
				err = errors.Join(r.Each(t.Context(), func([]any) error { return nil }), r.Close())
			}
			if err != nil {
				failures++
				if !strings.Contains(err.Error(), path) {
					t.Fatal(err)
				}
			}
		}
	}
	if failures < len(whole)/3 {
		t.Errorf("only %d failures", failures)
	}
}

// The bench module compares every value of these files with DuckDB's reading.
func TestPublishedFilesLoad(t *testing.T) {
	shared := os.Getenv("FIRN_SHARED")
	if shared == "" {
		t.Skip("FIRN_SHARED does not name the folder with the files of apache/parquet-testing")
	}
	db := open(t, "DO 0")
	paths := must(filepath.Glob(filepath.Join(shared, "files", "parquet", "*.parquet")))
	if len(paths) == 0 {
		t.Fatal("no files")
	}
	for _, path := range paths {
		err := load(t, db, path)
		if filepath.Base(path) == "int96_from_spark.parquet" {
			if !errors.Is(err, FarDateError{"a"}) || !strings.Contains(err.Error(), "row 6: column a") {
				t.Errorf("the year 290000 gives %v", err)
			}
			continue
		}
		check(t, err)
		r := must(Open(path))
		if got := answer(t, db, "SELECT COUNT(*) FROM loaded"); got != fmt.Sprint(r.Rows(), "|\n") {
			t.Errorf("%s: %s rows, want %d", path, got, r.Rows())
		}
		check(t, r.Close())
	}
}
