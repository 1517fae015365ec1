package parquet

import (
	"database/sql"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	_ "github.com/firndb/firn/driver"
)

var scale = flag.Float64("scale", 0.02, "of TPC-H")

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t *testing.T, driver, dsn string) *sql.DB {
	db := must(sql.Open(driver, dsn))
	t.Cleanup(func() { must(0, db.Close()) })
	return db
}

func run(t *testing.T, command ...string) {
	t.Helper()
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, out)
	}
}

func TestAgainstDuckDB(t *testing.T) {
	firn := filepath.Join(t.TempDir(), "firn")
	run(t, "go", "build", "-C", "../..", "-tags", "gms_pure_go", "-o", firn, "./cmd/firn")
	t.Run("published files", func(t *testing.T) { publishedFiles(t, firn) })
	t.Run("lineitem", func(t *testing.T) { lineitem(t, firn) })
}

// column returns a query's values, with JSON and floats parsed, since their text may differ.
func column(db *sql.DB, query, kind string) (values []any) {
	rows := must(db.Query(query))
	defer rows.Close()
	for rows.Next() {
		var text sql.NullString
		var v any
		must(0, rows.Scan(&text))
		switch {
		case !text.Valid:
		case kind == "JSON":
			must(0, json.Unmarshal([]byte(text.String), &v))
		case kind == "FLOAT":
			v = float32(must(strconv.ParseFloat(text.String, 64)))
		default:
			v = text.String
		}
		values = append(values, v)
	}
	return must(values, rows.Err())
}

// spellings has DuckDB give what Firn does for a column of a type.
var spellings = map[string]string{
	"JSON": "to_json(%[1]s)::VARCHAR", "DATETIME": "strftime(%[1]s, '%%Y-%%m-%%d %%H:%%M:%%S.%%f')",
	"TINYINT": "%[1]s::INT", "BLOB": "%[1]s",
	"FLOAT": "CASE WHEN isfinite(%[1]s) THEN %[1]s END", "DOUBLE": "CASE WHEN isfinite(%[1]s) THEN %[1]s END",
	"": "%[1]s::VARCHAR",
}

func publishedFiles(t *testing.T, firn string) {
	if os.Getenv("FIRN_SHARED") == "" {
		t.Skip("FIRN_SHARED does not name the folder with the files of apache/parquet-testing")
	}
	duck, compared := open(t, "duckdb", ""), 0
	for _, path := range must(filepath.Glob(filepath.Join(os.Getenv("FIRN_SHARED"), "files", "parquet", "*.parquet"))) {
		dir := t.TempDir()
		run(t, firn, "import", dir, "t", path)
		db := open(t, "firn", dir+"?parseTime=false")
		rows := must(db.Query("SELECT * FROM t"))
		columns := must(rows.ColumnTypes())
		must(0, errors.Join(rows.Err(), rows.Close()))
		for i, c := range columns {
			kind := c.DatabaseTypeName()
			far := filepath.Base(path) == "int96_from_spark.parquet"
			if far {
				kind = "DATETIME" // which Firn keeps as text, for the sake of the last value
			}
			spelling, special := spellings[kind]
			if !special {
				spelling = spellings[""]
			}
			got := column(db, "SELECT `"+c.Name()+"` FROM t", kind)
			want := column(duck, fmt.Sprintf("SELECT "+spelling+" FROM '%[2]s'", fmt.Sprint("#", i+1), path), kind)
			// DuckDB overflows, and gives a year before Christ. This is the value that the file's notes publish.
			if far {
				want[len(want)-1] = time.Date(290000, 12, 31, 1, 0, 0, 0,
					time.FixedZone("", 2*60*60)).UTC().Format("2006-01-02 15:04:05.000000")
			}
			compared += len(want)
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s %s:\n got %.300s\nwant %.300s", path, c.Name(), kind, fmt.Sprint(got),
					fmt.Sprint(want))
			}
		}
	}
	t.Log(compared, "values")
	if compared == 0 {
		t.Error("there were no files")
	}
}

func lineitem(t *testing.T, firn string) {
	duck, dir := open(t, "duckdb", ""), t.TempDir()
	csv := filepath.Join(dir, "lineitem.csv")
	data := filepath.Join(dir, "data")
	exported := filepath.Join(dir, "out")
	must(duck.Exec(fmt.Sprintf("CALL dbgen(sf=%v); COPY lineitem TO '%s' (HEADER)", *scale, csv)))
	run(t, firn, "import", data, "lineitem", csv)
	run(t, firn, "export", data, "--format", "parquet", "-o", exported)
	tables := [2]string{"FROM lineitem", "FROM '" + filepath.Join(exported, "lineitem", "*.parquet") + "'"}
	for i, table := range tables {
		var rows, unmatched int
		query := fmt.Sprintf("SELECT (SELECT COUNT(*) %s), COUNT(*) FROM (%[1]s EXCEPT ALL %s)", table, tables[1-i])
		must(0, duck.QueryRow(query).Scan(&rows, &unmatched))
		if rows == 0 || unmatched > 0 {
			t.Errorf("%d of %d rows %s are not in the other", unmatched, rows, strings.ToLower(table))
		}
	}
}
