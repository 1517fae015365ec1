package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const (
	clean      = "id,zip,name,price,day\n1,00501,\"Zoë, €\",1234.50,2026-04-03\n2,10001,Bo,0.25,2026-12-31\n3,,,,\n"
	cleanTypes = "bigint varchar(255) varchar(255) decimal(18,2) date"
)

// imported returns the types and rows of the table that some files make.
func imported(t *testing.T, args ...string) string {
	t.Helper()
	db := newFolder(t)
	succeed(t, append([]string{"import", db, "t"}, args...)...)
	types := csvOf(t, db,
		"SELECT column_type FROM information_schema.columns WHERE table_name = 't' ORDER BY ordinal_position")
	return strings.ReplaceAll(strings.Join(strings.Fields(types)[1:], " "), `"`, "") + "\n" +
		succeed(t, "export", db, "t")
}

func encoded(t *testing.T, e encoding.Encoding, text string) string {
	out, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func zipped(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestSavedFilesGiveTheCleanTable(t *testing.T) {
	changed := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	for name, content := range map[string]string{
		"clean":            clean,
		"byte-order mark":  "\uFEFF" + clean,
		"UTF-16":           encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean),
		"gzip":             zipped(t, clean),
		"CRLF":             changed("\n", "\r\n"),
		"CR":               changed("\n", "\r"),
		"tabs":             changed(`"Zoë, €"`, "Zoë, €", ",", "\t"),
		"semicolons":       changed(`"Zoë, €"`, "Zoë, €", ",", ";", "1234.50", "1.234,50", "0.25", "0,25"),
		"sep line":         "sep=|\n" + changed(`"Zoë, €"`, "Zoë, €", ",", "|"),
		"thousands":        changed("1234.50", `"1,234.50"`),
		"CR CR LF":         changed("\n", "\r\r\n"),
		"spaced thousands": changed("1234.50", "1\u00a0234.50"),
		"title":            "Sales report\nMade on 2026-12-25,,,,\n\n" + clean,
		"empty rows":       changed("\n2", "\n\n,,,,\n2") + "\n\n",
		"empty columns":    changed("\n", ",,\n"),
		"day first":        changed("2026-04-03", "03/04/2026", "2026-12-31", "31/12/2026"),
		"month first":      changed("2026-04-03", "4/3/26", "2026-12-31", "12/31/26"),
		"dots":             changed("2026-04-03", "03.04.2026", "2026-12-31", "31.12.2026"),
		"month names":      changed("2026-04-03", `"April 3rd, 2026"`, "2026-12-31", "31-DEC-2026"),
		"all quoted": `"id","zip","name","price","day"` + "\n" + `"1","00501","Zoë, €","1234.50","2026-04-03"` + "\n" +
			`"2","10001","Bo","0.25","2026-12-31"` + "\n" + `"3","","","",""`,
		"missing values": changed("3,,,,", "3,,,N/A,NULL"),
		"JSON Lines": `{"id": 1, "zip": "00501", "name": "Zo\u00eb, €", "price": 1234.50, "day": "2026-04-03"}` +
			"\n\n" +
			`{"id": 2, "name": "Bo", "zip": "10001", "price": 0.25, "day": "2026-12-31"}` + "\n" +
			`{"id": 3, "zip": null}`,
		"JSON array": `[{"id": 1, "zip": "00501", "name": "Zoë, €",` + "\n" +
			`"price": 1234.50, "day": "2026-04-03"},` +
			`{"id": 2, "zip": "10001", "name": "Bo", "price": 0.25, "day": "2026-12-31"}, {"id": 3}]`,
	} {
		t.Run(name, func(t *testing.T) { equal(t, imported(t, writeFile(t, "t", content)), cleanTypes+"\n"+clean) })
	}
}

func TestInferredTypes(t *testing.T) {
	equal(t, imported(t,
		writeFile(t, "t.csv",
			"ok,at,clock,big,tiny,phone,,OK\nTRUE,2026-01-31T10:00:00.25+01:00,9:05 "+
				"PM,18446744073709551616,1e-7,+4915112345678,1.2.10,12E345\n")),
		"tinyint(1) datetime(2) time decimal(38,0) double varchar(255) varchar(255) varchar(255)\n"+
			"ok,at,clock,big,tiny,phone,column7,OK_2\n1,2026-01-31 "+
			"09:00:00.25,21:05:00,18446744073709551616,0.0000001,+4915112345678,1.2.10,12E345\n")
	equal(t, imported(t, writeFile(t, "t.jsonl", `{"doc": {"a": [1]}, "n": "12"}`+"\n"+`{"doc": "text", "n": "13"}`)),
		"json varchar(255)\ndoc,n\n\"{\"\"a\"\": [1]}\",12\n\"\"\"text\"\"\",13\n")
}

func TestLateRowsWidenTheType(t *testing.T) {
	early := "a,b,c,d,e,f\n" + strings.Repeat("1,2,2026-01-01,x,,01/02/2026\n", 60_000)
	got := imported(t, writeFile(t, "t.csv", early+"1.5,007,2026-01-01 10:00,café,5,01/31/2026\n"))
	lines := strings.Split(got, "\n")
	equal(t, lines[0]+"\n"+lines[2]+"\n"+lines[len(lines)-2],
		"decimal(18,1) varchar(255) datetime varchar(255) bigint date\n1.0,2,2026-01-01 "+
			"00:00:00,x,,2026-01-02\n1.5,007,2026-01-01 10:00:00,café,5,2026-01-31")
}

func TestAmbiguityNamesItsFlag(t *testing.T) {
	for _, c := range []struct{ content, cause, flag, value, want string }{
		{"n,day\n1,03/04/2026\n", "line 2, column 2 (day): 03/04/2026", "--date-order", "mdy",
			"bigint date\nn,day\n1,2026-03-04\n"},
		{"n;price\n1;1.234\n", "line 2, column 2 (price): 1.234", "--decimal", "comma",
			"bigint bigint\nn,price\n1,1234\n"},
		{"1,2\n3,4\n", "line 1", "--header", "no", "bigint bigint\ncolumn1,column2\n1,2\n3,4\n"},
	} {
		file := writeFile(t, "t.csv", c.content)
		refuse(t, firn("", "import", newFolder(t), "t", file), "t.csv", c.cause, c.flag)
		equal(t, imported(t, file, c.flag, c.value), c.want)
	}
}

func TestOneFileDoesNotChooseForAnother(t *testing.T) {
	padding := strings.Repeat("2;7\n", 1_000_000)
	for _, c := range []struct{ plain, doubtful, cause, flag string }{
		{"id,kg\n1,1.5\n", "id;kg\n2;1.234\n", "line 2", "--decimal"},
		{"id;kg\n1;1,5\n", "id;kg\n2;1.234\n", "line 2", "--decimal"},
		{"id,kg\n1,1.125\n1,0.5\n", "id;kg\n" + padding + "2;1.234\n", "line 1000002", "--decimal"},
		{"id,day\n1,12/31/2026\n", "id;day\n2;03/04/2026\n", "line 2", "--date-order"},
	} {
		plain, doubtful := writeFile(t, "a.csv", c.plain), writeFile(t, "b.csv", c.doubtful)
		refuse(t, firn("", "import", newFolder(t), "t", plain, doubtful), "b.csv", c.cause, c.flag)
	}
}

func TestImportIsAllOrNothing(t *testing.T) {
	db := newFolder(t)
	succeed(t, db, "-e",
		"CREATE TABLE t (id INT PRIMARY KEY, full_name VARCHAR(5) NOT NULL, n INT DEFAULT 7 CHECK (n > 0))")
	good := writeFile(t, "good.csv", "Full Name,ID\nAda,1\n")
	for content, want := range map[string]string{
		"id,full_name\n2,Bo\nx,Cy\n":       "bad.csv, line 3, column 1 (id): \"x\"",
		"id,full_name\n2,Bartholomew\n":    "bad.csv, line 2, column 2 (full_name)",
		"id,full_name\n2,\n":               "bad.csv, line 2, column 2 (full_name): the column needs a value",
		"id,full_name\n2,Bo\n3,Cy,extra\n": "bad.csv, line 3, column 3",
		"id,full_name\n2,\"Bo\n":           "bad.csv, line 2: a quoted field is never closed",
		"id,full_name\n1,Bo\n":             "Duplicate entry '1'",
		"id,full_name,n\n2,Bo,1\n3,Cy,0\n": "Check constraint",
		"id,surname\n2,Bo\n":               `no column "surname"`,
	} {
		refuse(t, firn("", "import", db, "t", good, writeFile(t, "bad.csv", content)), want)
		equal(t, csvOf(t, db, "SELECT COUNT(*) n FROM t"), "n\n0\n")
	}
	refuse(t, firn("a,b\n1,x\n2,y\n3\n", "import", db, "fresh"), "standard input, line 4")
	if o := firn("id,FULL_NAME\n2,Bo\n", "import", db, "t", filepath.Join(filepath.Dir(good), "*.csv"),
		"-"); o.code != 0 {
		t.Fatal(o.err)
	}
	equal(t, csvOf(t, db, "SHOW TABLES; SELECT * FROM t"), "Tables_in_main\nt\nid,full_name,n\n1,Ada,7\n2,Bo,7\n")
}

func TestEveryTypeSurvivesExportAndImport(t *testing.T) {
	db := newFolder(t)
	succeed(t, db, "-e", readFile(t, "testdata/everything.sql")+
		"CREATE TABLE lone (s TEXT); INSERT INTO lone VALUES (NULL), (''), ('x')")
	for _, format := range []string{"csv", "spreadsheet", "json", "parquet"} {
		for _, table := range []string{"kinds", "lone"} {
			file := filepath.Join(t.TempDir(), "rows.gz")
			succeed(t, "export", db, table, "--format", format, "-o", file)
			succeed(t, db, "-e", "DROP TABLE IF EXISTS back; CREATE TABLE back LIKE "+table)
			succeed(t, "import", db, "back", file)
			equal(t, csvOf(t, db, "SELECT * FROM back"), csvOf(t, db, "SELECT * FROM "+table))
		}
	}
}

func TestFailedExportKeepsTheOldFile(t *testing.T) {
	db, file := newFolder(t), writeFile(t, "out.csv", "old")
	succeed(t, db, "-e", "CREATE TABLE t AS SELECT 9223372036854775807 AS n")
	refuse(t, firn("", "export", db, "SELECT n + 1 FROM t", "-o", file), "out of range")
	equal(t, readFile(t, file), "old")
}

// TestCSVSpectrum reads Max Ogden's csv-spectrum, in which each .json is the right reading of its .csv.
func TestCSVSpectrum(t *testing.T) {
	shared := os.Getenv("FIRN_SHARED")
	if shared == "" {
		t.Skip("FIRN_SHARED does not name the folder that holds files/csv-spectrum")
	}
	files, err := filepath.Glob(filepath.Join(shared, "files", "csv-spectrum", "*.csv"))
	if err != nil || len(files) == 0 {
		t.Fatal("no files", err)
	}
	for _, file := range files {
		var want, got []map[string]string
		if err := json.Unmarshal([]byte(readFile(t, strings.TrimSuffix(file, "csv")+"json")), &want); err != nil {
			t.Fatal(err)
		}
		db := newFolder(t)
		succeed(t, "import", db, "t", file)
		var columns []string
		for name := range want[0] {
			columns = append(columns, "CAST(`"+name+"` AS CHAR) AS `"+name+"`")
		}
		lines := strings.TrimSpace(succeed(t, "export", db, "SELECT "+strings.Join(columns, ", ")+" FROM t", "--format",
			"json"))
		if err := json.Unmarshal([]byte("["+strings.ReplaceAll(lines, "\n", ",")+"]"), &got); err != nil ||
			!reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q, %v; want %q", filepath.Base(file), got, err, want)
		}
	}
}

func TestParquetColumnsWiden(t *testing.T) {
	db, dir := newFolder(t), t.TempDir()
	succeed(t, db, "-e", `CREATE TABLE a (n SMALLINT, d DATE); INSERT INTO a VALUES (1, '2026-01-02');
		CREATE TABLE b (n BIGINT, d DATETIME(6)); INSERT INTO b VALUES (5000000000, '2026-01-02 03:04:05.5')`)
	for _, table := range []string{"a", "b"} {
		succeed(t, "export", db, table, "-o", filepath.Join(dir, table+".parquet"))
	}
	equal(t, imported(t, filepath.Join(dir, "*.parquet")),
		"bigint datetime(6)\nn,d\n1,2026-01-02 00:00:00.000000\n5000000000,2026-01-02 03:04:05.500000\n")
}

func TestFarParquetDateBecomesText(t *testing.T) {
	shared := os.Getenv("FIRN_SHARED")
	if shared == "" {
		t.Skip("FIRN_SHARED does not name the folder with the files of apache/parquet-testing")
	}
	equal(t, imported(t, filepath.Join(shared, "files", "parquet", "int96_from_spark.parquet")), `varchar(255)
a
2024-01-01 20:34:56.123456
2024-01-01 01:00:00.000000
9999-12-31 03:00:00.000000
2024-12-30 23:00:00.000000
\N
290000-12-30 23:00:00.000000
`)
}

func TestTotalsAreStoredWithAWarning(t *testing.T) {
	o := firn("item,n\naxe,1\nrope,2\nTotal,3\n\n", "import", newFolder(t), "t")
	equal(t, o.err,
		"Warning: standard input ends with \"Total,3\", which looks like totals. It was stored as a row.\nImported "+
			"3 rows into t.\n")
}

func TestSpreadsheetFormKeepsLineBreaks(t *testing.T) {
	sheet := succeed(t, "-e", `SELECT '1\n\n"2"&CHAR(10)&"\r' AS s`, "--format", "spreadsheet")
	if strings.Count(sheet, "\n") != 2 {
		t.Errorf("a formula spans lines: %q", sheet)
	}
	equal(t, imported(t, "--header", "yes", writeFile(t, "sheet.csv", sheet)),
		"varchar(255)\ns\n\"1\n\n\"\"2\"\"&CHAR(10)&\"\"\r\"\n")
}

func TestWideFilesImport(t *testing.T) {
	var names, values, casts []string
	for i := range 100 {
		names = append(names, fmt.Sprint("c", i))
		values = append(values, fmt.Sprint("v", i))
		casts = append(casts, fmt.Sprintf("CAST('v%d' AS CHAR(400)) c%[1]d", i))
	}
	text := strings.Join(names, ",") + "\n" + strings.Join(values, ",") + "\n"
	packed := filepath.Join(t.TempDir(), "wide.parquet")
	db := newFolder(t)
	succeed(t, db, "-e", "DO 0")
	succeed(t, "export", db, "SELECT "+strings.Join(casts, ", "), "-o", packed)
	for _, file := range []string{writeFile(t, "wide.csv", text), packed} {
		equal(t, imported(t, "--header", "yes", file), strings.Repeat("longtext ", 99)+"longtext\n"+text)
	}
}
