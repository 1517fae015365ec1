package main

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// scaled returns a number of rows at the size that -size asks for.
func scaled(rows int) int { return max(int(float64(rows)**size), 10) }

// sizedName is the folder of a suite's databases at that size.
func sizedName(suite string) string { return fmt.Sprint(suite, "-", *size) }

// skewed returns a number below n. Small ones are far more likely, as under Zipf's law.
func skewed(r *rand.Rand, n int) int { return int(math.Exp(r.Float64()*math.Log(float64(n+1)))) - 1 }

// seeded returns the generator of one page, phrase or the like, which is then the same wherever it is used.
func seeded(kind, id int) *rand.Rand { return rand.New(rand.NewPCG(uint64(kind), uint64(id))) }

// script is the syllables of a language. No two differ only in case or accent, and their bytes sort as MySQL's default
// collation does, so DuckDB, which compares bytes, gives the same answers.
type script []string

var (
	latin    = script(strings.Fields("go og le ma ri ta no ve su pe lo ka shi men tor ban dal ex un py qua zi wer fi"))
	cyrillic = script(strings.Fields("ки ла мо ре ны то ва су пе ди бо га жу зи хо че ша ют як ост вер кан дом лис"))
	greek    = script(strings.Fields("κα λο με ρα νι το πυ δε θα ζω φι χο βη γα ξε ψυ"))
	han      = script(strings.Fields("山 川 天 気 新 聞 旅 行 料 理 電 車 音 楽 学 校"))
)

// anyScript is Cyrillic for a third of all texts.
func anyScript(r *rand.Rand) script {
	scripts := [...]script{latin, latin, latin, latin, latin, latin, cyrillic, cyrillic, cyrillic, cyrillic, greek, han}
	return scripts[r.IntN(len(scripts))]
}

func (s script) word(r *rand.Rand) string {
	var word string
	for n := len(s) + skewed(r, 100_000); n > 0; n /= len(s) {
		word += s[n%len(s)]
	}
	return word
}

func (s script) words(r *rand.Rand, n int, separator string) string {
	words := make([]string, n)
	for i := range words {
		words[i] = s.word(r)
	}
	return strings.Join(words, separator)
}

func capitalized(text string) string {
	first, n := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[n:]
}

// generated is a table, and the function that gives each of its rows in turn.
type generated struct {
	name, columns string // in MySQL's types
	rows          int
	row           func(r *rand.Rand, i int) []any
}

func (t generated) file(p pair) string {
	return must(filepath.Abs(filepath.Join(p.dir, t.name+".csv")))
}

// write makes the table's CSV file, unless it is there.
func (t generated) write(p pair) {
	if _, err := os.Stat(t.file(p)); err == nil {
		return
	}
	file := must(os.Create(t.file(p) + ".part"))
	w, r := bufio.NewWriterSize(file, 1<<20), seeded(0, len(t.columns))
	var line []byte
	for i := range t.rows {
		line = line[:0]
		for _, v := range t.row(r, i) {
			line = append(appendField(line, v), ',')
		}
		line[len(line)-1] = '\n'
		must(w.Write(line))
	}
	check(w.Flush())
	check(file.Close())
	check(os.Rename(file.Name(), t.file(p)))
}

func appendField(dst []byte, v any) []byte {
	switch v := v.(type) {
	case int:
		return strconv.AppendInt(dst, int64(v), 10)
	case string:
		return append(append(append(dst, '"'), strings.ReplaceAll(v, `"`, `""`)...), '"')
	case time.Time:
		return v.AppendFormat(dst, time.DateTime)
	}
	return fmt.Append(dst, v)
}

func (t generated) loadDuck(p pair, duck engine) {
	duck.exec("CREATE TABLE %s (%s)", t.name, t.columns)
	duck.exec(`COPY %s FROM '%s' (HEADER false, QUOTE '"', ESCAPE '"', NULLSTR '\N')`, t.name,
		strings.ReplaceAll(t.file(p), "'", "''"))
}

func (t generated) loadFirn(firn engine) {
	firn.exec("CREATE TABLE %s (%s)", t.name, t.columns)
	firn.exec(`LOAD DATA INFILE '%s.csv' INTO TABLE %[1]s FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"'`, t.name)
}

// openGenerated opens a suite's databases. more runs on each once it has the tables.
func openGenerated(suite string, more func(engine), tables ...generated) pair {
	return openPair(sizedName(suite), func(p pair) {
		for _, t := range tables {
			t.write(p)
			t.loadDuck(p, p.duck)
		}
		more(p.duck)
	}, func(p pair) {
		for _, t := range tables {
			t.write(p)
			t.loadFirn(p.firn)
		}
		more(p.firn)
	})
}
