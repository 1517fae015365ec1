package importer

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	numbers "golang.org/x/text/number"

	"github.com/firndb/firn/cmd/firn/internal/database"
)

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }

// dialect is how some program, in some country, saves a table.
type dialect struct {
	writer     string // minimal, quoted, unquoted, spaced, lines, array or indented
	delimiter  rune
	lineEnd    string
	locale     language.Tag
	groups     bool // thousands
	dateLayout string
	hasHeader  bool
	title      string
	encoding   encoding.Encoding
}

func (d *dialect) isJSON() bool {
	return slices.Contains([]string{"lines", "array", "indented"}, d.writer)
}

func randomDialect(random *rand.Rand) dialect {
	d := dialect{
		writer: pick(random, "minimal", "minimal", "minimal", "quoted", "unquoted", "spaced",
			"lines", "array", "indented"),
		delimiter: pick(random, ',', ',', ';', '\t', '|'),
		lineEnd:   pick(random, "\n", "\n", "\r\n", "\r", "\r\r\n"),
		locale: pick(random, language.English, language.English, language.German, language.French,
			language.MustParse("de-CH"), language.Hindi),
		groups: random.IntN(3) == 0,
		dateLayout: pick(random, time.DateOnly, time.DateOnly, "02/01/2006", "01/02/2006", "1/2/06", "02.01.2006",
			"06-01-02", "02.01.06", "2 Jan 2006", "January 2, 2006", "2006/01/02"),
		hasHeader: random.IntN(6) > 0,
		encoding: pick(random, encoding.Nop, encoding.Nop, encoding.Nop, unicode.UTF8BOM,
			encoding.Encoding(charmap.Windows1250),
			unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)),
	}
	if d.hasHeader && random.IntN(5) == 0 {
		d.title = pick(random, "Sales report\n", "Sales report\n\n")
	}
	if d.writer == "unquoted" {
		d.delimiter = '\t'
	}
	if d.isJSON() {
		d.hasHeader, d.locale, d.groups = true, language.English, false
	}
	return d
}

// value is one of a table: as the file has it, and as Firn must show it.
type value struct {
	written, shown string
	isNumber       bool
}

func (d *dialect) number(n int64, scale int) value {
	x, options := float64(n), []numbers.Option{numbers.Scale(scale)}
	for range scale {
		x /= 10
	}
	if !d.groups {
		options = append(options, numbers.NoSeparator())
	}
	written := message.NewPrinter(d.locale).Sprint(numbers.Decimal(x, options...))
	return value{written, fmt.Sprintf("%.*f", scale, x), true}
}

var texts = []string{
	"Ann", "Bob", "Řehoř", "Plzeň", "Smith, John", "a;b", "x|y", `"Blue" Monday`, `Single 12"`, `"open`, `say ""hi""`,
	"two\nlines", "tab\there", "it's", "NA x", `C:\new`, "=1+1", "1,2,3,", "#5",
}

// randomColumn returns a maker of values. The first that it makes shows what the column is.
func (d *dialect) randomColumn(random *rand.Rand) func(row int) value {
	text := func(format string, args ...any) value {
		s := fmt.Sprintf(format, args...)
		return value{written: s, shown: s}
	}
	limit, scale := pick[int64](random, 9, 999, 99_999, 99_999_999), pick(random, 0, 0, 1, 2, 3, 3)
	days := pick(random, 12, 28)
	switch random.IntN(10) {
	case 0, 1, 2, 3:
		return func(int) value { return d.number(random.Int64N(limit)-limit/9*random.Int64N(2), scale) }
	case 4, 5:
		return func(int) value {
			month := time.Month(1 + random.IntN(12))
			day := time.Date(2001+random.IntN(40), month, 1+random.IntN(days), 0, 0, 0, 0, time.UTC)
			return value{written: day.Format(d.dateLayout), shown: day.Format(time.DateOnly)}
		}
	case 6:
		return pick(random,
			func(row int) value { return text("%05d", row*40_000%99_999+random.IntN(999)) },
			func(int) value { return text("192.168.%d.%d", 100+random.IntN(99), 100+random.IntN(99)) },
			func(row int) value { return text("%d,%d%s", row+1, row+2, strings.Repeat(",7", d.thirdItems(row))) })
	}
	return func(int) value {
		s := pick(random, texts...)
		for d.writer == "unquoted" && strings.ContainsAny(s, "\t\n") {
			s = pick(random, texts...)
		}
		return text("%s", s)
	}
}

// thirdItems makes a list longer where a pair would be just what a decimal is.
func (d *dialect) thirdItems(row int) int {
	if d.delimiter == ';' && row == 0 {
		return 1
	}
	return 0
}

func (d *dialect) write(names []string, rows [][]value) []byte {
	var out bytes.Buffer
	if d.isJSON() {
		d.writeJSON(&out, names, rows)
	} else {
		d.writeCSV(&out, names, rows)
	}
	encoded, _ := d.encoding.NewEncoder().Bytes(out.Bytes()) // each of them has all these letters
	return encoded
}

func (d *dialect) writeCSV(out *bytes.Buffer, names []string, rows [][]value) {
	out.WriteString(strings.ReplaceAll(d.title, "\n", d.lineEnd))
	var records [][]string
	if d.hasHeader {
		records = append(records, slices.Clone(names))
	}
	for _, row := range rows {
		var record []string
		for _, v := range row {
			record = append(record, v.written)
		}
		records = append(records, record)
	}
	for _, record := range records {
		var line bytes.Buffer
		separator := string(d.delimiter)
		switch d.writer {
		case "minimal":
			w := csv.NewWriter(&line)
			w.Comma = d.delimiter
			_ = w.WriteAll([][]string{record}) // a buffer cannot fail
			line.Truncate(line.Len() - 1)
		case "spaced":
			separator += " "
			fallthrough
		case "quoted":
			for i, field := range record {
				if field != "" {
					record[i] = `"` + strings.ReplaceAll(field, `"`, `""`) + `"`
				} else if d.writer == "spaced" {
					separator = string(d.delimiter)
				}
			}
			fallthrough
		default:
			line.WriteString(strings.Join(record, separator))
		}
		out.WriteString(line.String() + d.lineEnd)
	}
}

func (d *dialect) writeJSON(out *bytes.Buffer, names []string, rows [][]value) {
	var objects []any
	for _, row := range rows {
		object := map[string]any{}
		for i, v := range row {
			object[names[i]] = v.written
			if v.written == "" {
				object[names[i]] = nil
			} else if v.isNumber {
				object[names[i]] = json.Number(v.written)
			}
		}
		objects = append(objects, object)
	}
	e := json.NewEncoder(out)
	if d.writer != "lines" {
		e.SetIndent("", "  ")
	}
	if d.writer == "array" {
		objects = []any{objects}
	}
	for _, object := range objects {
		_ = e.Encode(object) // a buffer cannot fail
	}
}

func (d *dialect) randomTable(random *rand.Rand) (names []string, rows [][]value) {
	rows = make([][]value, pick(random, 1, 2, 5, 30))
	for c, name := range []string{"amount", "city", "day", "note", "zip"}[:1+random.IntN(5)] {
		names = append(names, name)
		next, nulls := d.randomColumn(random), pick(random, 0, 0, 3)
		for r := range rows {
			v := next(r)
			if c > 0 && r > 0 && random.IntN(10) < nulls {
				v = value{}
			}
			rows[r] = append(rows[r], v)
		}
	}
	return names, rows
}

// TestAnImportGivesTheTableOrStops writes random tables in many dialects, and imports them without any flag.
func TestAnImportGivesTheTableOrStops(t *testing.T) {
	const tables = 1500
	path, loaded := filepath.Join(t.TempDir(), "table"), 0
	err := database.With(t.Context(), ":memory:", database.Create, func(db *database.Database) error {
		for seed := range uint64(tables) {
			random := rand.New(rand.NewPCG(seed, 20))
			d := randomDialect(random)
			names, rows := d.randomTable(random)
			data := d.write(names, rows)
			if err := os.WriteFile(path, data, 0o600); err != nil {
				return err
			}
			options := Options{Table: "t", Files: []string{path}, Warn: func(string) {}}
			if _, err := Import(t.Context(), db, options); err != nil {
				if !strings.Contains(err.Error(), "--") {
					t.Errorf("seed %d: %v names no flag\n%q", seed, err, data)
				}
				continue
			}
			got, want := tableOf(t, db), fmt.Sprintf("%q", names)
			for _, row := range rows {
				for _, v := range row {
					want += fmt.Sprintf(" %q", v.shown)
				}
			}
			if got != want {
				t.Errorf("seed %d: %.300q\n got %.300s\nwant %.300s", seed, data, got, want)
			}
			loaded++
		}
		return nil
	})
	if err != nil || loaded < tables/3 {
		t.Errorf("%d of %d files were loaded: %v", loaded, tables, err)
	}
}

// tableOf shows the table t, and drops it.
func tableOf(t *testing.T, db *database.Database) string {
	columns, err := db.Columns(t.Context(), "t")
	rows, readErr := db.Texts(t.Context(), "TABLE t")
	_, dropErr := db.Texts(t.Context(), "DROP TABLE t")
	if err := cmp.Or(err, readErr, dropErr); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	text := fmt.Sprintf("%q", names)
	for _, v := range slices.Concat(rows...) {
		text += fmt.Sprintf(" %q", v)
	}
	return text
}
