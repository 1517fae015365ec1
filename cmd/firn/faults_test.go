package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const faults = "testdata/faults/"

// importCase is an input that must stop, with a message that has some words; or give a table, with some flags; or both.
type importCase struct {
	stops   []string
	flags   string
	want    string // the types, and then the rows
	warning string
}

func (c importCase) run(t *testing.T, path string) {
	if c.stops != nil {
		refuse(t, firn("", "import", newFolder(t), "t", path), c.stops...)
	}
	if c.want == "" {
		return
	}
	args := append(strings.Fields(c.flags), path)
	equal(t, imported(t, args...), strings.ReplaceAll(c.want, "TEXT", "varchar(255)"))
	if o := firn("", append([]string{"import", newFolder(t), "t"}, args...)...); !strings.Contains(o.err, c.warning) {
		t.Errorf("%q lacks the warning %q", o.err, c.warning)
	}
}

func TestTrickyFilesAreReadRightlyOrRefused(t *testing.T) {
	for name, c := range map[string]importCase{
		"tsv-quotes.tsv": {stops: []string{"line 2", "--quote none"}, flags: "--quote none",
			want: "bigint TEXT bigint\nid,title,year\n1,\"\"\"Blue\"\" Monday\",1983\n2,Plain,1984\n" +
				"3,\"Single 12\"\"\",1985\n4,Last,1986\n"},
		"space-after-quote.csv": {want: "bigint TEXT bigint\nid,name,qty\n1,bolt,5\n2,nut,6\n3,screw,7\n"},
		"pandas-index.csv":      {want: "bigint TEXT\ncolumn1,name\n0,Ann\n1,Bob\n2,Cy\n"},
		"keys-case.jsonl": {want: "TEXT bigint bigint bigint\ne,E_2,t,T_2\n" +
			"trade,1700000000000,12,1700000000001\ntrade,1700000000005,13,1700000000006\n"},
		"list-flips-decimals.csv": {stops: []string{"line 2", "--decimal"}, flags: "--decimal point",
			want: "TEXT decimal(18,3) TEXT\nitem,kg,shelves\na,1.250,\"1,2\"\nb,2.500,\"3,4\"\nc,3.125,5\n"},
		"ip.csv": {want: "TEXT TEXT\nhost,ip\na,192.168.100.101\nb,192.168.100.102\n"},
		"yy-mm-dd.csv": {stops: []string{"line 2", "--date-order ymd"}, flags: "--date-order ymd",
			want: "date bigint\nday,amount\n2024-01-15,10\n2024-02-20,11\n2025-03-28,12\n"},
		"headerless.csv": {stops: []string{"line 1", "--header no"}, flags: "--header no",
			want: "bigint TEXT date\ncolumn1,column2,column3\n1,Ann,2026-01-02\n2,Bob,2026-01-03\n3,Cy,2026-01-04\n"},
		"cp1250.csv": {stops: []string{"line 1", "--encoding"}, flags: "--encoding windows-1250",
			want: "TEXT TEXT\njméno,město\nŘehoř,Plzeň\n"},
		"stale-types.parquet":    {want: "decimal(8,2) int\nprice,qty\n19.99,3\n0.49,4\n"},
		"hive/*/*/*.parquet":     {want: "bigint bigint longtext\nn,year,country\n1,2025,NO\n2,2026,SE\n"},
		"hive/**/*.parquet":      {want: "bigint bigint longtext\nn,year,country\n1,2025,NO\n2,2026,SE\n"},
		"hive":                   {want: "bigint bigint longtext\nn,year,country\n1,2025,NO\n2,2026,SE\n"},
		"float16.parquet":        {want: "float\nh\n1.5\n-2\n"},
		"infinity.parquet":       {want: "double\nx\n1.5\n\\N\n\\N\n", warning: "2 values were NaN or infinite"},
		"nested-decimal.parquet": {want: "json\nl\n" + `"[""12345678901234567890.12""]"` + "\n"},
		"inf.csv": {want: "bigint decimal(18,1)\nid,x\n1,1.5\n2,\n3,\n4,\n5,10.5\n",
			warning: "column x: 3 values were NaN or infinite"},
		"exp.csv": {want: "decimal(38,5)\namount\n12345678901234567.89000\n0.00001\n"},
		"nanos.csv": {want: "datetime(6)\nat\n2026-01-01 00:00:00.123456\n2026-01-01 00:00:00.123456\n",
			warning: "column at: 2 values were cut from nanoseconds"},
		"space-before-quote.csv": {want: "bigint TEXT TEXT\nid,name,city\n1,Ann,Oslo\n2,Bob,Rome\n"},
		"cr-cr-lf.csv":           {want: "bigint TEXT\nid,name\n1,Ann\n2,Bob\n"},
		"json-lines-guess.json": {
			want: "json json\nmeta,rows\n" + `"{""n"": 2}","[{""id"": 1}, {""id"": 2}]"` + "\n"},
		"plain.csv.zst": {want: "bigint TEXT bigint\nid,name,qty\n1,Ann,5\n2,Bob,6\n"},
		"nan.jsonl":     {want: "decimal(18,1)\nx\n1.5\n\\N\n", warning: "1 value was NaN or infinite"},
		"short-row.csv": {stops: []string{"line 3", "--pad"}, flags: "--pad",
			want: "bigint bigint bigint\na,b,c\n1,2,3\n4,5,\n"},
	} {
		t.Run(name, func(t *testing.T) { c.run(t, faults+name) })
	}
	t.Run("pandas-index.csv with a flag", func(t *testing.T) {
		equal(t, imported(t, "--header", "yes", faults+"pandas-index.csv"), imported(t, faults+"pandas-index.csv"))
	})
	t.Run("utc-offset.csv", func(t *testing.T) {
		db := newFolder(t)
		succeed(t, db, "-e", "CREATE TABLE z (ts TIMESTAMP)")
		succeed(t, "import", db+"&time_zone='+09:00'", "z", faults+"utc-offset.csv")
		equal(t, csvOf(t, db, "SET time_zone = '+00:00'; TABLE z"), "ts\n2026-01-01 12:00:00\n")
	})
}

func TestDoubtfulReadingsStop(t *testing.T) {
	late := "n,s\n" + strings.Repeat("1,x\n", 300_000)
	for content, c := range map[string]importCase{
		"id\tsize\n1\t\"Big\n2\t12\"\n": {stops: []string{"line 2", "--quote none"}, flags: "--quote none",
			want: "bigint TEXT\nid,size\n1,\"\"\"Big\"\n2,\"12\"\"\"\n"},
		"id\tsong\n1\t\"Heroes\"\n2\t12\" mix\n": {stops: []string{"line 2", "line 3", "--quote"}},
		"id,s\n1,\"a \\\"b\\\" c\"\n": {stops: []string{"line 2", "--quote backslash"}, flags: "--quote backslash",
			want: "bigint TEXT\nid,s\n1,\"a \"\"b\"\" c\"\n"},
		"id,s\n1,say \\\"no\\\"\n": {stops: []string{"line 2", "--quote backslash"}, flags: "--quote backslash",
			want: "bigint TEXT\nid,s\n1,\"say \"\"no\"\"\"\n"},
		"1;2,5\n2;3,5\n":                 {stops: []string{"line 1", "--delimiter"}},
		"name\nSmith, John\nDoe, Jane\n": {stops: []string{"line 1", "--skip", "--delimiter"}},
		"price\n1,5\n2\n": {stops: []string{"line 2", "--decimal"}, flags: "--decimal comma",
			want: "decimal(18,1)\nprice\n1.5\n2.0\n"},
		"Report,,\nname,city,land\na,b,c\n": {stops: []string{"line 1", "--skip 1"}},
		"Report,,\nname,n,m\na,1,2\n":       {want: "TEXT bigint bigint\nname,n,m\na,1,2\n", warning: "on line 2"},
		"a@x.no,Ann\nb@y.se,Bob\n":          {stops: []string{"line 1", "--header"}},
		"Ann,Oslo\nBob,Oslo\n":              {stops: []string{"line 1", "--header"}},
		"Ann,NA\nBob,5\n":                   {stops: []string{"line 1", "--header"}},
		"name,city\nAnn,Oslo\n":             {want: "TEXT TEXT\nname,city\nAnn,Oslo\n"},
		"Ann,Oslo\nBob,Rome\n": {stops: []string{"line 1", "--header"}, flags: "--header no",
			want: "TEXT TEXT\ncolumn1,column2\nAnn,Oslo\nBob,Rome\n"},
		"Имя,Город\nАнна,Осло\n": {stops: []string{"line 1", "--header"}, flags: "--header yes",
			want: "TEXT TEXT\nИмя,Город\nАнна,Осло\n"},
		"n,day\n1,24-Jan-15\n":           {flags: "--date-order ymd", want: "bigint TEXT\nn,day\n1,24-Jan-15\n"},
		"apple\nBanana\n":                {stops: []string{"line 1", "--header"}},
		"Mail\na@x.no\nb@x.no\nc@x.no\n": {want: "TEXT\nMail\na@x.no\nb@x.no\nc@x.no\n"},
		"a,b\nx,1\na,b\ny,2\n":           {stops: []string{"--header"}},
		"a,b\n31/12/2026,01/02/2026\n":   {stops: []string{"column 2", "--date-order"}},
		"a;b\n1,5;1.250\n":               {stops: []string{"column 2", "--decimal"}},
		"a,b\nx,\"1,250\"\n":             {stops: []string{"column 2", "--decimal"}},
		"n,tel\n1,555 123 456\n":         {want: "bigint TEXT\nn,tel\n1,555 123 456\n"},
		"n\n1\n\n2\n":                    {want: "bigint\nn\n1\n2\n", warning: "1 empty row"},
		"n,s\r1,\"a\nb\nc\"\r":           {want: "bigint TEXT\nn,s\n1,\"a\nb\nc\"\n"},
		"id,kg\n1,2\n2,#DIV/0!\n3,4\n": {want: "bigint TEXT\nid,kg\n1,2\n2,#DIV/0!\n3,4\n",
			warning: `line 3, column 2 (kg): "#DIV/0!" makes the column text`},
		"n\n1\r2\n":                       {stops: []string{"line 2", "one kind of end"}},
		"x\n0.30000000000000004\n1e-05\n": {want: "double\nx\n0.30000000000000004\n0.00001\n"},
		`{"a": 1, "a": 2}`:                {stops: []string{"line 1", "duplicate"}},
		"{\"a\": 1}\n\n{\"a\": 2,}\n":     {stops: []string{"line 3", "not valid JSON"}},
		"[{\"a\": 1},\n2]":                {stops: []string{"line 2", "no JSON object"}},
		"[{\"a\": 1},\n":                  {stops: []string{"not valid JSON"}},
		`{"s": "NaN \" NaN", "x": [-Infinity, -1]}`: {
			want: "TEXT json\ns,x\n\"NaN \"\" NaN\",\"[null, -1]\"\n", warning: "1 value was NaN"},
		late + "2,caf\xe9\n": {stops: []string{"line 300002", "--encoding"}},
		encoded(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "n,é\n1,€\n"): {
			stops: []string{"--encoding"}, flags: "--encoding utf-16be", want: "bigint TEXT\nn,é\n1,€\n"},
		encoded(t, charmap.Windows1251, "n,имя\n1,Иван\n"): {
			stops: []string{"line 1", "--encoding"}, flags: "--encoding cp1251", want: "bigint TEXT\nn,имя\n1,Иван\n"},
	} {
		t.Run(content[:min(len(content), 30)], func(t *testing.T) { c.run(t, writeFile(t, "t", content)) })
	}
	refuse(t, firn("n,s\n1,\x81 \n", "import", newFolder(t), "t", "--encoding", "shift_jis"), "line 2", "--encoding")
}

func TestARowWithAnOddValueIsNoHeader(t *testing.T) {
	contents := []string{
		"AB12,unknown\nCD34,5\nEF56,6\n",
		"Oslo,unknown\nRome,5\nOslo,6\n",
		"Ann,Main Street\nBob,5 High St\nCy,6 Low Rd\nDi,7 Elm St\n",
		"Ann,?\nBob,b@x.no\nCy,c@x.no\nDi,d@x.no\n",
		",Ann\n1,Bob\n1,Cy\n",
	}
	for _, odd := range []string{"?", ".", "—", "--", "#DIV/0!", "#NAME?", "#Н/Д", "<NA>", "NaT", "n.a.", "absent"} {
		contents = append(contents, "Ann,"+odd+"\nBob,5\nCy,6\n")
	}
	for _, content := range contents {
		t.Run(content, func(t *testing.T) {
			refuse(t, firn(content, "import", newFolder(t), "t", "--null", "absent"), "line 1", "--header")
		})
	}
	for _, name := range []string{"#", "%", "№", "#ID", "年龄"} {
		content := "Name," + name + "\nAnn,5\n"
		importCase{want: "TEXT bigint\n" + content}.run(t, writeFile(t, "t", content))
	}
}

func TestNAIsNullWhereAllTextIsQuoted(t *testing.T) {
	for content, want := range map[string]string{
		"\"\",\"land\"\n\"1\",\"NA\"\n\"2\",NA\n": "bigint TEXT\ncolumn1,land\n1,NA\n2,\n",
		"\"id\",\"land\"\n1,NO\n2,NA\n":           "bigint TEXT\nid,land\n1,NO\n2,NA\n",
		"id,land\n1,\"a, b\"\n2,NA\n":             "bigint TEXT\nid,land\n1,\"a, b\"\n2,NA\n",
	} {
		importCase{want: want}.run(t, writeFile(t, "t", content))
	}
}

func TestARareDelimiterIsAskedFor(t *testing.T) {
	spaced := writeFile(t, "t", "x y\n1 200\n3 400\n")
	importCase{stops: []string{"line 1", `--delimiter " "`}, flags: "--delimiter tab",
		want: "bigint\nx y\n1200\n3400\n"}.run(t, spaced)
	equal(t, imported(t, "--delimiter", " ", spaced), "bigint bigint\nx,y\n1,200\n3,400\n")
	importCase{stops: []string{"line 1", "--delimiter"}, flags: "--delimiter ，",
		want: "TEXT bigint\n姓名,年龄\n张三,30\n李四,25\n"}.run(t, writeFile(t, "t", "姓名，年龄\n张三，30\n李四，25\n"))
	importCase{want: "datetime\nseen at\n2026-01-02 09:00:00\n"}.run(t,
		writeFile(t, "t", "seen at\n2026-01-02 09:00:00\n"))
}

func TestAnExistingTableTakesTrickyFiles(t *testing.T) {
	db := newFolder(t)
	succeed(t, "import", db, "keys", faults+"keys-case.jsonl")
	if o := firn(`{"E": 5, "e": "x"}`, "import", db, "keys"); o.code != 0 {
		t.Fatal(o.err)
	}
	equal(t, csvOf(t, db, "SELECT e, E_2 FROM `keys` WHERE t IS NULL"), "e,E_2\nx,5\n")
	succeed(t, db, "-e", "CREATE TABLE t (n DECIMAL(5,1), d DATE)")
	refuse(t, firn(`{"n": 1, "N": 2}`, "import", db, "t"), "line 1", `both "n" and "N"`)
	refuse(t, firn("n,d\n1,20260131\n2,03/04/2026\n", "import", db, "t"), "line 3", "--date-order")
	equal(t, firn("1.25,2026-01-02\n1.50,\n", "import", db, "t", "--header", "no").err,
		"Warning: column n: 1 value was rounded to fit the column's type.\nImported 2 rows into t.\n")
}

func TestScriptsInOtherEncodings(t *testing.T) {
	script := func(text string, args ...string) outcome { return firn(text, append(args, "--format", "csv")...) }
	equal(t, script(readFile(t, faults+"latin1-dump.sql")).out, "HEX(s)\n636166E9206E6F6972\n")
	equal(t, script(readFile(t, faults+"utf16.sql")).out, "s\né\n")
	const insert = "CREATE TABLE t (s TEXT, b BLOB);\nINSERT INTO t VALUES ('caf\xe9', '');\nTABLE t"
	refuse(t, script(insert), "line 2", "--encoding")
	refuse(t, script("SET sql_mode = '';"+insert), "line 2", "--encoding")
	refuse(t, script("SELECT 1;\nSELECT 'caf\xe9'"), "line 2", "--encoding")
	refuse(t, script("-- from an old Mac\rSELECT 1;\r"), "carriage returns")
	equal(t, script(insert, "--encoding", "windows-1252").out, "s,b\ncafé,0x\n")
	equal(t, script(strings.Replace(insert, "(s TEXT, b BLOB)", "(b BLOB, s TEXT)", 1)).out, "b,s\n0x636166e9,\"\"\n")
	refuse(t, script(readFile(t, faults+"latin1-dump.sql"), "--encoding", "latin1"), "leave out --encoding")
}

func TestADumpSpellsNamesAsTheyWereCreated(t *testing.T) {
	db := newFolder(t)
	succeed(t, db, "-e", readFile(t, faults+"fk-case.sql")+`CREATE VIEW v AS SELECT x.id FROM USERS X;
		CREATE VIEW w AS WITH Cte AS (SELECT 1) SELECT 2 FROM v, cte;
		CREATE TRIGGER g AFTER INSERT ON O FOR EACH ROW DELETE FROM users WHERE id < 0 AND 'users' <> ''`)
	dump := succeed(t, "dump", db)
	for _, want := range []string{
		"REFERENCES `Users` (", "x.id FROM Users x", "v, Cte", "FROM Users WHERE", "'users'",
	} {
		if !strings.Contains(dump, want) {
			t.Errorf("the dump lacks %q:\n%s", want, dump)
		}
	}
}

func TestAScriptInTheHourThatRepeats(t *testing.T) {
	command := exec.Command(os.Args[0], "--format", "csv")
	command.Env = append(os.Environ(), "FIRN_TEST_COMMAND=1", "TZ=Europe/Berlin")
	command.Stdin = strings.NewReader(readFile(t, filepath.Join(faults, "dst.sql")))
	out, err := command.CombinedOutput()
	check(t, err)
	equal(t, string(out), "id,epoch\n1,1761439500\n2,1761441300\nnow_epoch\n1761441300\nwhat,ts\n"+
		strings.ReplaceAll("update,insert-select,ctas,default,now(),alter,", ",", ",2025-10-26 01:15:00.000\n"))
}
