// Package importer loads CSV, JSON Lines and Parquet files into a table, all or nothing.
//
// It reads the start of each text file to learn the columns and how numbers and dates are spelled, and then loads.
// If a later row contradicts that, it learns from all rows and loads again.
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
	"github.com/firndb/firn/internal/sqlerr"
)

// Options says what to import. The settings that are left empty are found from the files.
type Options struct {
	Table string
	Files []string // paths and patterns; none or "-" for Stdin
	Stdin io.Reader

	Format    string // csv, json or parquet
	Delimiter string
	Encoding  string
	Header    string // auto, yes or no
	Skip      *int   // lines above the header
	Decimal   string // point or comma
	DateOrder string // dmy or mdy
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
}

// Import loads the files, and returns how many rows they had.
func Import(ctx context.Context, db *database.Database, o Options) (rows int64, err error) {
	j := &job{Options: o, ctx: ctx, db: db}
	defer func() {
		for _, f := range j.files {
			err = errors.Join(err, f.remove())
		}
	}()
	if err := j.findFiles(); err != nil {
		return 0, err
	}
	if j.existing, err = db.Columns(ctx, o.Table); err != nil {
		return 0, err
	}
	if j.files[0].format == parquetFormat {
		return j.importParquet()
	}
	rows, err = j.importText(false)
	// Each try settles the columns, or the encoding of one more file.
	for range len(j.files) + 1 {
		if errors.Is(err, errRetry) {
			rows, err = j.importText(true)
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
	var bytes int64
	for _, f := range j.files {
		bytes += f.size
	}
	return j.Progress(work, bytes)
}

// withTable calls load once the table exists. If there is none it creates one, and drops it if load fails.
func (j *job) withTable(definitions []string, load func() error) error {
	if len(j.existing) > 0 {
		return load()
	}
	name := database.Name(j.Table)
	if err := j.create(name, definitions); err != nil {
		return err
	}
	err := load()
	if err != nil {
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
func find(names []string, name string) int {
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

// targets returns the existing table's column for each of the files'. It is "" for a generated one, which is ignored.
func (j *job) targets(names []string, f *file) ([]string, error) {
	if len(j.existing) == 0 {
		return names, nil
	}
	all, targets := j.existingNames(), make([]string, len(names))
	for i, name := range names {
		at := find(all, name)
		switch {
		case at < 0:
			return nil, fmt.Errorf(
				"%s: the table %s has no column %q; it has %s. If the file has no header, give --header no",
				f.name, j.Table, name, strings.Join(all, ", "))
		case slices.Contains(targets, all[at]):
			return nil, fmt.Errorf("%s: two columns match %s", f.name, all[at])
		case !j.existing[at].Generated:
			targets[i] = all[at]
		}
	}
	return targets, nil
}

const maxNameLength = 64

// columnNames makes names that a table can have.
func columnNames(header []string) []string {
	names := make([]string, len(header))
	for i, name := range header {
		letters := []rune(cmp.Or(strings.Join(strings.Fields(name), " "), fmt.Sprint("column", i+1)))
		names[i] = strings.TrimSpace(string(letters[:min(len(letters), maxNameLength)]))
		clashes := func(other string) bool { return strings.EqualFold(other, names[i]) }
		for n := 2; slices.ContainsFunc(names[:i], clashes); n++ {
			names[i] = fmt.Sprint(string(letters[:min(len(letters), maxNameLength-5)]), "_", n)
		}
	}
	return names
}
