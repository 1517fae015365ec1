package driver_test

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/firndb/firn/driver"
)

func withFiles(t *testing.T, files map[string]string) (*sql.DB, string) {
	dir := t.TempDir()
	for name, text := range files {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return open(t, "?partition_rows=5000&threads=4&file_dir="+url.PathEscape(dir)), dir
}

const asCSV = ` FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' `

func TestLoadDataKeepsOrderAcrossChunks(t *testing.T) {
	var file strings.Builder
	for i := range 40000 {
		fmt.Fprintf(&file, "%d,\"two\nlines, \"\"%d\"\"\",%d.25\n", i, i%7, i)
	}
	db, _ := withFiles(t, map[string]string{
		"good": "n,s,d\n" + file.String(), "bad": "n,s,d\n" + file.String() + "x,y,1\n",
	})
	for _, extra := range []string{"", ", CHECK (n >= 0)"} { // by columns, and by rows
		run(t, db, "CREATE OR REPLACE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n INT, s TEXT, d DECIMAL(9,2), e "+
			"INT DEFAULT 3"+extra+")")
		run(t, db, "LOAD DATA INFILE 'good' INTO TABLE t"+asCSV+"IGNORE 1 LINES (n, s, d)")
		refuse(t, db, 1366, "line 80002 of 'bad'",
			"LOAD DATA INFILE 'bad' INTO TABLE t"+asCSV+"IGNORE 1 LINES (n, s, d)")
		expect(t, db, "40000,40000",
			"SELECT COUNT(*), SUM(id = n + 1 AND d = n + 0.25 AND e = 3 AND s = CONCAT('two\\nlines, \"', n % 7, "+
				"'\"')) FROM t")
		expect(t, db, "8,5000", "SELECT COUNT(*), MIN(row_count) FROM table_partitions('t')")
	}
}

func TestLoadDataForms(t *testing.T) {
	db, _ := withFiles(t, map[string]string{
		"windows": "\uFEFF1,é\r\n  \r\n2,\\N,\r\n", "latin": "3\t\xe9\n", "dates": "4,31/01/2024\n",
		"again": "1,new\n5,toolongtofit\n",
		"few":   "1,a\n2\n", "many": "1,a,b\n", "open": "1,a\n2,\"b\n3,c\n", "null": "\\N,a\n", "twice": "7,a\n7,b\n",
		"mac": "1,a\r2,b\r", "empty": ",a\n",
	})
	run(t, db, "CREATE TABLE t (n INT PRIMARY KEY, s VARCHAR(10))")
	for file, want := range map[string]struct {
		number  uint16
		mention string
	}{
		"few": {1261, "line 2"}, "many": {1262, "line 1"}, "open": {1105, "line 2"}, "null": {1263, "line 1"},
		"again": {1406, "line 2"},
		"mac":   {1024, "carriage returns"}, "empty": {1366, "NULLIF"}, "twice": {1062, "'7'"}, "missing": {29,
			"missing"}, ".": {29, "regular"},
	} {
		refuse(t, db, want.number, want.mention, "LOAD DATA INFILE '"+file+"' INTO TABLE t"+asCSV)
	}
	refuse(t, db, 1366, "line 1", "LOAD DATA INFILE 'latin' INTO TABLE t")
	run(t, db, "LOAD DATA INFILE 'windows' INTO TABLE t"+asCSV+
		"; LOAD DATA LOCAL INFILE 'latin' INTO TABLE t CHARACTER SET latin1")
	run(t, db, "LOAD DATA INFILE 'dates' INTO TABLE t"+asCSV+"(n, @day) SET s = STR_TO_DATE(@day, '%d/%m/%Y')")
	run(t, db, "LOAD DATA INFILE 'again' IGNORE INTO TABLE t"+asCSV+"; LOAD DATA INFILE 'twice' REPLACE INTO TABLE t"+
		asCSV)
	expect(t, db, "1,é 2,NULL 3,é 4,2024-01-31 5,toolongtof 7,b", "SELECT * FROM t ORDER BY n")
}

func TestOutfileLoadsBack(t *testing.T) {
	db, _ := withFiles(t, nil)
	run(t, db, "CREATE TABLE t (n INT, s TEXT, b BLOB, d DATETIME(3)); INSERT INTO t VALUES (1, ?, ?, ?), (NULL, "+
		"'NULL', '', NULL)", "a,\"b\"\\\r\n\t", []byte{0, 255, '\n'}, time.Unix(1e9, 5e6))
	want, err := answer(t.Context(), db, "TABLE t")
	check(t, err)
	for i, format := range []string{"", asCSV,
		" FIELDS TERMINATED BY '||' ENCLOSED BY '''' LINES STARTING BY '>' TERMINATED BY ';'"} {
		run(t, db, fmt.Sprintf(
			"SELECT * FROM t INTO OUTFILE '%d'%s; TRUNCATE t; LOAD DATA INFILE '%[1]d' INTO TABLE t%[2]s", i, format))
		expect(t, db, want, "TABLE t")
	}
	refuse(t, db, 1086, "exists", "SELECT 1 INTO OUTFILE '0'")
	refuse(t, db, 1172, "more than one row", "SELECT b FROM t INTO DUMPFILE 'raw'")
	run(t, db, "SELECT b FROM t WHERE n = 1 INTO DUMPFILE 'raw'")
	expect(t, db, "00FF0A,NULL", "SELECT HEX(LOAD_FILE('raw')), LOAD_FILE('missing')")
}

func TestFilesStayWithinFileDir(t *testing.T) {
	db, dir := withFiles(t, map[string]string{"inside": "1"})
	outside := t.TempDir()
	check(t, os.WriteFile(filepath.Join(outside, "f"), []byte("2"), 0o600))
	check(t, os.Symlink(outside, filepath.Join(dir, "link")))
	run(t, db, "CREATE TABLE t (n INT)")
	expect(t, db, "1", "SELECT LOAD_FILE(?)", filepath.Join(dir, "inside"))
	for _, folder := range []string{filepath.ToSlash(outside), "../" + filepath.Base(outside), "link"} {
		for _, text := range []string{"LOAD DATA INFILE '%s/f' INTO TABLE t", "SELECT LOAD_FILE('%s/f')",
			"SELECT 1 INTO OUTFILE '%s/new'"} {
			if _, err := db.Exec(fmt.Sprintf(text, folder)); number(err) == 0 {
				t.Errorf("%s reached %s: %v", text, folder, err)
			}
		}
	}
	if left, err := os.ReadDir(outside); len(left) != 1 {
		t.Errorf("outside there are %v, %v", left, err)
	}
	refuse(t, open(t, ""), 1290, "file_dir", "SELECT LOAD_FILE(?)", filepath.Join(dir, "inside"))
}

func TestAppenderIsAtomic(t *testing.T) {
	db := open(t, "?partition_rows=1000")
	db.SetMaxOpenConns(1)
	run(t, db, "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n SMALLINT UNIQUE, at DATETIME, s TEXT DEFAULT "+
		"('none'))")
	fill := func(from, to int) *driver.Appender {
		a, err := driver.NewAppender(t.Context(), db, "t", "n", "at")
		check(t, err)
		for n := from; n < to; n++ {
			check(t, a.Append(n, time.Unix(int64(n), 0)))
		}
		return a
	}
	a := fill(0, 5000)
	expect(t, db, "0", "SELECT COUNT(*) FROM t")
	check(t, a.Close())
	fill(5000, 9000).Abort()
	if err := fill(4999, 9000).Close(); number(err) != 1062 {
		t.Errorf("a duplicate gave %v", err)
	}
	for want, row := range map[uint16][]any{1264: {1 << 20, nil}, 1136: {1}} {
		a = fill(5000, 9000)
		if number(a.Append(row...)) != want || number(a.Close()) != want {
			t.Errorf("%v gave %v", row, a.Close())
		}
	}
	expect(t, db, "5000,5000",
		"SELECT COUNT(*), SUM(id = n + 1 AND s = 'none' AND at = '1970-01-01' + INTERVAL n SECOND) FROM t")
	if _, err := driver.NewAppender(t.Context(), db, "t; DROP TABLE t"); number(err) != 1146 {
		t.Errorf("a strange name gave %v", err)
	}
}
