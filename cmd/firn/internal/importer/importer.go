// Package importer loads CSV, JSON and Parquet files into a table, all or nothing.
//
// It reads the start of each text file to learn the columns and how numbers and dates are spelled, and then loads.
// If a later row contradicts that, it learns from all rows and loads again.
//
// It reads a column in some way only if that column's own values leave no other. Otherwise it stops, and names the line
// and the flag that settles it.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// Options says what to import. The settings that are left empty are found from the files.
type Options struct {
	Table string
	Files []string // paths, folders and patterns; none or "-" for Stdin
	Stdin io.Reader

	Format    string // csv, json or parquet
	Delimiter string
	Encoding  string
	Quote     string // double, backslash or none
	Pad       bool   // short rows end in NULLs
	Header    string // auto, yes or no
	Skip      *int   // lines above the header
	Decimal   string // point or comma
	DateOrder string // dmy, mdy or ymd
	Nulls     []string
	Texts     []string // columns to keep as text

	Progress func(work string, bytes int64) Meter // may be nil
	Warn     func(message string)                 // may be nil
}

// Meter shows how far a pass over the files has come.
type Meter interface {
	Add64(bytes int64) error
	Finish() error
}

type noMeter struct{}

func (noMeter) Add64(int64) error { return nil }
func (noMeter) Finish() error     { return nil }

type job struct {
	Options
	ctx      context.Context
	db       *database.Database
	files    []*file
	existing []database.Column // of the table, if it exists
	warnings []string          // for when the rows are stored
}

func (j *job) warn(format string, args ...any) {
	j.warnings = append(j.warnings, fmt.Sprintf(format, args...))
}

// Import loads the files, and returns how many rows they had.
func Import(ctx context.Context, db *database.Database, o Options) (rows int64, err error) {
	j := &job{Options: o, ctx: ctx, db: db}
	defer func() {
		for _, f := range j.files {
			err = errors.Join(err, f.remove())
		}
	}()
	if j.existing, err = db.Columns(ctx, o.Table); err != nil {
		return 0, err
	}
	if err := j.findFiles(); err != nil {
		return 0, err
	}
	if j.files[0].format == parquetFormat {
		rows, err = j.importParquet()
	} else if rows, err = j.importText(false); errors.Is(err, errRetry) {
		rows, err = j.importText(true)
	}
	if err == nil && j.Warn != nil {
		for _, warning := range j.warnings {
			j.Warn(warning)
		}
	}
	return rows, err
}

// errRetry says that what was learned from some of the rows does not hold for all.
var errRetry = errors.New("the files changed while they were read")

func (j *job) meter(work string) Meter {
	if j.Progress == nil {
		return noMeter{}
	}
	return j.Progress(work, j.bytes())
}

func (j *job) bytes() (bytes int64) {
	for _, f := range j.files {
		bytes += f.size
	}
	return bytes
}

// appendTo calls load with an appender of the targets that are not "". If there is no table it creates one, and drops
// it if load fails.
func (j *job) appendTo(targets, sqlTypes []string, load func(a *engine.Appender, positions []int) error) error {
	var wanted, definitions []string
	positions := make([]int, len(targets))
	for i, target := range targets {
		if target != "" && !slices.Contains(wanted, target) {
			wanted = append(wanted, target)
			definitions = append(definitions, database.Name(target)+" "+sqlTypes[i])
		}
		positions[i] = slices.Index(wanted, target)
	}
	name, isNew := database.Name(j.Table), len(j.existing) == 0
	if isNew {
		if err := j.create(name, definitions); err != nil {
			return err
		}
	}
	err := j.db.Beside(j.ctx, func(db *database.Database) error {
		a, err := db.Append(j.ctx, db.Database()+"."+j.Table, wanted)
		if err != nil {
			return err
		}
		defer a.Abort()
		if err := load(a, positions); err != nil {
			return err
		}
		return a.Commit()
	})
	if err != nil && isNew {
		_, dropErr := j.db.Texts(context.WithoutCancel(j.ctx), "DROP TABLE "+name)
		err = errors.Join(err, dropErr)
	}
	return err
}

var (
	boundedText  = regexp.MustCompile(`(?i) (VAR)?CHAR\(\d+\)( COLLATE \w+)?$`)
	boundedBytes = regexp.MustCompile(`(?i) (VAR)?BINARY\(\d+\)$`)
)

// create makes the table. MySQL's row holds 64 columns of VARCHAR(255), so in a wider table strings have no bound.
func (j *job) create(name string, definitions []string) error {
	try := func(definitions []string) error {
		_, err := j.db.Texts(j.ctx, fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(definitions, ", ")))
		return err
	}
	if err := try(definitions); !sqlerr.ErrRowTooLarge.Is(err) {
		return err
	}
	unbounded := make([]string, len(definitions))
	for i, definition := range definitions {
		definition = boundedText.ReplaceAllString(definition, " LONGTEXT$2")
		unbounded[i] = boundedBytes.ReplaceAllString(definition, " LONGBLOB")
	}
	return try(unbounded)
}

// normalizedName returns what two spellings of a column's name have in common.
func normalizedName(name string) string {
	return strings.ToLower(strings.NewReplacer(" ", "", "_", "", "-", "").Replace(name))
}

// find returns the position of a name among some, or -1. Letter case, spaces and underscores count only to break a tie.
// Where e and E have become the columns e and E_2, each finds its own.
func find(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	isTaken := slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	for n := 2; isTaken && n <= 9; n++ {
		if i := slices.Index(names, fmt.Sprint(name, "_", n)); i >= 0 {
			return i
		}
	}
	if i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return normalizedName(other) == normalizedName(name) })
}

func (j *job) existingNames() (names []string) {
	for _, c := range j.existing {
		names = append(names, c.Name)
	}
	return names
}

// targets returns the table's column for each of the files'. It is "" for a generated one, which is ignored. Two may
// have the same, as long as no row has both.
func (j *job) targets(names []string) ([]string, error) {
	if len(j.existing) == 0 {
		return columnNames(names), nil
	}
	all, targets := j.existingNames(), make([]string, len(names))
	for i, name := range names {
		at := find(all, columnName(name, i))
		if at < 0 {
			return nil, fmt.Errorf(
				"the table %s has no column %q; it has %s. If the file has no header, give --header no",
				j.Table, name, strings.Join(all, ", "))
		}
		if !j.existing[at].Generated {
			targets[i] = all[at]
		}
	}
	return targets, nil
}

// checkDistinct refuses the columns of one row if two have the same target.
func checkDistinct(names, targets []string) error {
	for i, target := range targets {
		if k := slices.Index(targets, target); k < i && target != "" {
			return fmt.Errorf("both %q and %q match the column %s", names[k], names[i], target)
		}
	}
	return nil
}

// checkTexts refuses a --text that names none of the files' columns.
func (j *job) checkTexts(names []string) error {
	for _, name := range j.Texts {
		if find(names, name) < 0 {
			return fmt.Errorf("--text: the files have no column %q", name)
		}
	}
	return nil
}

const maxNameLength = 64

// columnName makes a name that a table can have, for the column at some position.
func columnName(name string, position int) string {
	name = cmp.Or(strings.Join(strings.Fields(name), " "), fmt.Sprint("column", position+1))
	return strings.TrimSpace(types.Prefix(name, maxNameLength))
}

// columnNames makes such names, all different.
func columnNames(header []string) []string {
	names, taken := make([]string, len(header)), map[string]bool{}
	for i, name := range header {
		name = columnName(name, i)
		names[i] = name
		for n := 2; taken[strings.ToLower(names[i])]; n++ {
			names[i] = fmt.Sprint(types.Prefix(name, maxNameLength-5), "_", n)
		}
		taken[strings.ToLower(names[i])] = true
	}
	return names
}
