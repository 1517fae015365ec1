// Command collations records a real MySQL's collations, character sets and locales into internal/charset/tables.zip.
//
//	go run ./collations -mysql 'root@unix(/path/to.sock)/scratch'
//
// It makes only temporary tables in the database that the DSN names.
package main

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"

	_ "github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/internal/charset"
)

// leftOut has the character sets with codes of over two bytes, and the collations that reorder a text before they
// weigh it. Firn refuses them.
var leftOut = []string{"binary", "eucjpms", "ujis", "gb18030", "tis620", "cp1250_czech_cs", "latin2_czech_cs",
	"big5_chinese_ci",
	"utf8mb4_0900_bin"} // the last needs no table

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

type collation struct {
	name, set string
	isUnicode bool
	isUCA     bool // it follows the Unicode collation algorithm
}

// recorder asks a server, and gathers the files of the archive.
type recorder struct {
	db     *sql.DB
	probes map[string][]string // the texts in each temporary table
	files  [][]byte
	index  map[string]string // the files of each table
	whole  map[string][]*charset.Table
}

func main() {
	dsn := flag.String("mysql", "", "the DSN of a MySQL server, with a database")
	out := flag.String("o", "../internal/charset/tables.zip", "the file to write")
	flag.Parse()
	r := &recorder{
		db:     must(sql.Open("mysql", *dsn)),
		probes: map[string][]string{}, index: map[string]string{}, whole: map[string][]*charset.Table{},
	}
	r.db.SetMaxOpenConns(1) // temporary tables belong to a connection
	must(r.db.Exec("SET sql_mode = '', max_heap_table_size = 1 << 30"))
	r.loadProbes()
	for _, c := range r.collations() {
		log.Print(c.name)
		r.record(c)
	}
	must(0, os.WriteFile(*out, r.archive(), 0o600))
}

// collations lists those to record. The ones that others are derived from come first.
func (r *recorder) collations() (all []collation) {
	rows := must(r.db.Query(`SELECT collation_name, character_set_name, sortlen IN (0, 8)
		FROM information_schema.collations
		ORDER BY collation_name NOT IN ('utf8mb4_0900_as_cs', 'utf8mb4_unicode_ci'),
			character_set_name <> 'utf8mb4', id`))
	defer rows.Close()
	for rows.Next() {
		var c collation
		must(0, rows.Scan(&c.name, &c.set, &c.isUCA))
		c.isUnicode = charset.Named(c.set).IsUnicode()
		if !slices.Contains(leftOut, c.name) && !slices.Contains(leftOut, c.set) {
			all = append(all, c)
		}
	}
	return must(all, rows.Err())
}

// load puts texts into a temporary table.
func (r *recorder) load(table string, texts []string) {
	r.probes[table] = texts
	must(r.db.Exec("DROP TEMPORARY TABLE IF EXISTS " + table))
	must(r.db.Exec("CREATE TEMPORARY TABLE " + table + " (c VARCHAR(6) CHARSET utf8mb4) ENGINE = MEMORY"))
	for chunk := range slices.Chunk(texts, 1<<16) {
		must(r.db.Exec("INSERT INTO "+table+" SELECT c FROM JSON_TABLE(?, '$[*]' "+
			"COLUMNS (c VARCHAR(6) CHARSET utf8mb4 PATH '$')) j", string(must(json.Marshal(chunk)))))
	}
}

// ask yields each text of a temporary table with the value of an expression of it.
func (r *recorder) ask(expression, table string) func(func(string, []byte) bool) {
	return func(yield func(string, []byte) bool) {
		rows := must(r.db.Query("SELECT " + expression + " FROM " + table))
		defer rows.Close()
		var value sql.RawBytes
		for i := 0; rows.Next(); i++ {
			must(0, rows.Scan(&value))
			if !yield(r.probes[table][i], value) {
				return
			}
		}
		must(0, rows.Err())
	}
}

// keep adds a table to the archive. base names the table that has the characters which it lacks, if there is one.
func (r *recorder) keep(name string, t *charset.Table, base string) {
	data := t.Marshal()
	file := slices.IndexFunc(r.files, func(other []byte) bool { return bytes.Equal(data, other) })
	if file < 0 {
		file, r.files = len(r.files), append(r.files, data)
	}
	r.index[name] = strings.TrimSpace(strconv.Itoa(file) + " " + r.index[base])
}

func (r *recorder) archive() []byte {
	var lines []string
	for name, files := range r.index {
		lines = append(lines, fmt.Sprintln(name, files))
	}
	slices.Sort(lines)
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	must(must(w.Create(charset.IndexFile)).Write([]byte(strings.Join(lines, ""))))
	must(must(w.Create(charset.LocalesFile)).Write(r.locales()))
	for i, data := range r.files {
		must(must(w.Create(strconv.Itoa(i))).Write(data))
	}
	must(0, w.Close())
	return out.Bytes()
}
