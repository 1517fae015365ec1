package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/cmd/firn/internal/parquetfile"
	"github.com/firndb/firn/driver"
)

func (j *job) withParquet(f *file, use func(r *parquetfile.Reader, names []string) error) error {
	r, err := parquetfile.Open(f.path)
	if err != nil {
		return err
	}
	var names []string
	for i, c := range r.Columns() {
		names = append(names, c.Name)
		if find(j.Texts, c.Name) >= 0 {
			r.AsText(i)
		}
	}
	return errors.Join(use(r, columnNames(names)), r.Close())
}

// importParquet starts again with a new table's column as text, if it has a date beyond MySQL's calendar.
func (j *job) importParquet() (int64, error) {
	for {
		rows, err := j.loadParquet()
		far, ok := errors.AsType[parquetfile.FarDateError](err)
		if !ok {
			return rows, err
		}
		if len(j.existing) > 0 {
			return 0, fmt.Errorf("%w. If the table's column is text, give --text %s", err, far.Column)
		}
		j.Texts = append(slices.Clip(j.Texts), far.Column)
	}
}

// widenings lists types in which each holds all values of those before it.
var widenings = [][]string{
	{"BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT"},
	{"TINYINT UNSIGNED", "SMALLINT UNSIGNED", "INT UNSIGNED", "BIGINT UNSIGNED"},
	{"BOOLEAN", "TINYINT", "SMALLINT", "INT", "DOUBLE"},
	{"FLOAT", "DOUBLE"},
	{"DATE", "DATETIME(3)", "DATETIME(6)"},
	{"TIME(3)", "TIME(6)"},
}

// wider returns whichever of two types holds the values of both, or "".
func wider(a, b string) string {
	for _, list := range widenings {
		i := slices.Index(list, strings.ToUpper(a))
		k := slices.Index(list, strings.ToUpper(b))
		if i >= 0 && k >= 0 {
			return list[max(i, k)]
		}
	}
	return ""
}

// parquetColumns returns the files' columns in the order in which they first appear.
func (j *job) parquetColumns() (names, kinds []string, err error) {
	for _, f := range j.files {
		err := j.withParquet(f, func(r *parquetfile.Reader, own []string) error {
			for i, c := range r.Columns() {
				switch at := find(names, own[i]); {
				case at < 0 || !slices.Contains(names, own[i]) && slices.Contains(own, names[at]):
					names = append(names, own[i])
					kinds = append(kinds, c.Type)
				case kinds[at] == c.Type || len(j.existing) > 0:
				case wider(kinds[at], c.Type) != "":
					kinds[at] = wider(kinds[at], c.Type)
				default:
					return fmt.Errorf("%s: the column %s is %s, but %s in an earlier file: create the table first, "+
						"with a type for both", f.name, c.Name, c.Type, kinds[at])
				}
			}
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return names, kinds, nil
}

func (j *job) loadParquet() (rows int64, err error) {
	names, kinds, err := j.parquetColumns()
	if err != nil {
		return 0, err
	}
	definitions := make([]string, len(names))
	for i, name := range names {
		definitions[i] = database.Name(name) + " " + kinds[i]
	}
	targets, err := j.targets(names, j.files[0])
	if err != nil {
		return 0, err
	}
	err = j.withTable(definitions, func() error {
		wanted := slices.DeleteFunc(slices.Clone(targets), func(name string) bool { return name == "" })
		a, err := driver.NewAppender(j.ctx, j.db.Pool, j.db.Database()+"."+j.Table, wanted...)
		if err != nil {
			return err
		}
		defer a.Abort()
		m := j.meter("Loading")
		defer func() { _ = m.Finish() }() // a bar that cannot be drawn is no reason to stop
		for _, f := range j.files {
			err := j.withParquet(f, func(r *parquetfile.Reader, own []string) error {
				positions := make([]int, len(own))
				for i, name := range own {
					positions[i] = slices.Index(wanted, targets[find(names, name)])
				}
				rows += r.Rows()
				return j.appendParquet(f, r, a, positions, len(wanted), m)
			})
			if err != nil {
				return err
			}
		}
		return a.Close()
	})
	return rows, err
}

func (j *job) appendParquet(
	f *file, r *parquetfile.Reader, a *driver.Appender, positions []int, width int, m Meter,
) error {
	const step = 4096
	row, number := make([]any, width), int64(0)
	return r.Each(j.ctx, func(values []any) error {
		for i, v := range values {
			if positions[i] >= 0 {
				row[positions[i]] = v
			}
		}
		number++
		if number%step == 0 {
			_ = m.Add64(f.size * step / r.Rows()) // a bar that cannot be drawn is no reason to stop
		}
		if err := a.Append(row...); err != nil {
			return fmt.Errorf("%s, row %d: %w", f.name, number, err)
		}
		return nil
	})
}
