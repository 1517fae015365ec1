package importer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/cmd/firn/internal/parquetfile"
	"github.com/firndb/firn/driver"
)

func (f *file) withParquet(use func(r *parquetfile.Reader, names []string) error) error {
	r, err := parquetfile.Open(f.path)
	if err != nil {
		return err
	}
	var names []string
	for _, c := range r.Columns() {
		names = append(names, c.Name)
	}
	return errors.Join(use(r, columnNames(names)), r.Close())
}

// importParquet takes a new table's columns from the first file that has each.
func (j *job) importParquet() (rows int64, err error) {
	var names, kinds, definitions []string
	for _, f := range j.files {
		err := f.withParquet(func(r *parquetfile.Reader, own []string) error {
			for i, c := range r.Columns() {
				if at := find(names, own[i]); at < 0 || !slices.Contains(names, own[i]) && slices.Contains(own, names[at]) {
					names, kinds, definitions = append(names, own[i]), append(kinds, c.Type), append(definitions, database.Name(own[i])+" "+c.Type)
				} else if kinds[at] != c.Type && len(j.existing) == 0 {
					return fmt.Errorf("%s: the column %s is %s, but %s in an earlier file: create the table first, with a type for both", f.name, c.Name, c.Type, kinds[at])
				}
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	targets, err := j.targets(names, j.files[0])
	if err != nil {
		return 0, err
	}
	err = j.into(definitions, func() error {
		wanted := slices.DeleteFunc(slices.Clone(targets), func(name string) bool { return name == "" })
		a, err := driver.NewAppender(j.ctx, j.db.Pool, j.db.Database()+"."+j.Table, wanted...)
		if err != nil {
			return err
		}
		defer a.Abort()
		m := j.meter("Loading")
		defer func() { _ = m.Finish() }() // a bar that cannot be drawn is no reason to stop
		for _, f := range j.files {
			err := f.withParquet(func(r *parquetfile.Reader, own []string) error {
				places := make([]int, len(own))
				for i, name := range own {
					places[i] = slices.Index(wanted, targets[find(names, name)])
				}
				rows += r.Rows()
				return j.appendParquet(f, r, a, places, len(wanted), m)
			})
			if err != nil {
				return err
			}
		}
		return a.Close()
	})
	return rows, err
}

func (j *job) appendParquet(f *file, r *parquetfile.Reader, a *driver.Appender, places []int, width int, m Meter) error {
	const step = 4096
	row, number := make([]any, width), int64(0)
	return r.Each(j.ctx, func(values []any) error {
		for i, v := range values {
			if places[i] >= 0 {
				row[places[i]] = v
			}
		}
		if number++; number%step == 0 {
			_ = m.Add64(f.size * step / r.Rows()) // a bar that cannot be drawn is no reason to stop
		}
		if err := a.Append(row...); err != nil {
			return fmt.Errorf("%s, row %d: %w", f.name, number, err)
		}
		return nil
	})
}
