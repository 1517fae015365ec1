// Package parquetfile reads Parquet files as one columnar table of MySQL's types, and writes batches as Parquet.
package parquetfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/partitions"
)

// Folder is where files are. An *os.Root is one.
type Folder interface {
	Open(name string) (*os.File, error)
	Stat(name string) (fs.FileInfo, error)
}

// Options say how files are read.
type Options struct {
	// Collation is that of text whose file names none. It is empty for the default.
	Collation string
	// AsText, which may be nil, tells the columns that are to be text. One of dates may then have any year.
	AsText func(column string) bool
	// Mixed makes text of a column whose types in two files have no values in common. Otherwise that is an error.
	Mixed bool
}

// Table is some files, whose columns are matched by name. It is a partitions.Table, with a partition for each row
// group. It must be closed.
type Table struct {
	folder  Folder
	files   []*file
	columns []*column
	parts   []part
}

// part is the rows from..to of a row group.
type part struct {
	file     *file
	group    *rowGroup
	from, to int64
	before   int64 // the rows of the file's earlier groups
}

var (
	// maxPartRows is where a row group is cut into several partitions, since a column of one is read whole.
	maxPartRows int64 = 1 << 20
	// maxHeldFiles is how many files stay open, so that they can be read even if they are replaced or removed.
	maxHeldFiles = 512
)

// Open reads the footers of some files.
func Open(ctx context.Context, folder Folder, names []string, o Options) (*Table, error) {
	t := &Table{folder: folder, files: make([]*file, len(names))}
	for i, name := range names {
		t.files[i] = &file{name: name}
	}
	err := t.openFiles(ctx)
	if err == nil {
		err = t.findColumns(o)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	for _, f := range t.files {
		before := int64(0)
		for i := range f.RowGroups {
			group := &f.RowGroups[i]
			for from := int64(0); from < group.Rows; from += maxPartRows {
				t.parts = append(t.parts, part{f, group, from, min(from+maxPartRows, group.Rows), before})
			}
			before += group.Rows
		}
	}
	return t, nil
}

func (t *Table) openFiles(ctx context.Context) error {
	errs := make([]error, len(t.files))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(t.files)) {
		workers.Go(func() {
			for i := int(next.Add(1) - 1); i < len(t.files) && ctx.Err() == nil; i = int(next.Add(1) - 1) {
				errs[i] = t.openFile(t.files[i], i < maxHeldFiles)
			}
		})
	}
	workers.Wait()
	return cmp.Or(ctx.Err(), cmp.Or(errs...))
}

func (t *Table) openFile(f *file, hold bool) error {
	handle, err := t.openRegular(f.name)
	if err != nil {
		return err
	}
	err = f.describe(handle)
	if hold {
		f.handle = handle
	} else {
		err = cmp.Or(err, handle.Close())
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read as Parquet: %w", f.name, err)
	}
	return nil
}

// openRegular refuses a pipe, which would keep it waiting.
func (t *Table) openRegular(name string) (*os.File, error) {
	info, err := t.folder.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return t.folder.Open(name)
}

// Close releases the files.
func (t *Table) Close() (err error) {
	for _, f := range t.files {
		if f.handle != nil {
			err = errors.Join(err, f.handle.Close())
		}
	}
	return err
}

// IsOf reports whether the table's files are these, and none has changed.
func (t *Table) IsOf(names []string) bool {
	return slices.EqualFunc(t.files, names, func(f *file, name string) bool {
		info, err := t.folder.Stat(name)
		return err == nil && f.name == name && isSameFile(info, f.info)
	})
}

// Columns implements partitions.Table.
func (t *Table) Columns() (all []partitions.Column) {
	for _, c := range t.columns {
		all = append(all, c.Column)
	}
	return all
}

// Type returns the type of a column.
func (t *Table) Type(column int) types.Type { return t.columns[column].typ }

// IsInstant reports whether a partition's column has timestamps in UTC, and not readings of some clock.
func (t *Table) IsInstant(partition, column int) bool {
	source := t.parts[partition].file.sources[column]
	return source != nil && source.isInstant
}

// Lost returns how many of the values that were read of a column could not be held: those that were NaN or infinite,
// and the times that had nanoseconds.
func (t *Table) Lost(column int) (notFinite, nanos int64) {
	return t.columns[column].notFinite.Load(), t.columns[column].nanos.Load()
}

// Len implements partitions.Table.
func (t *Table) Len() int { return len(t.parts) }

// Rows implements partitions.Table.
func (t *Table) Rows(partition int) int { return int(t.parts[partition].to - t.parts[partition].from) }

// Place returns a partition's file, and the number in it of its first row, from 1.
func (t *Table) Place(partition int) (name string, row int64) {
	p := &t.parts[partition]
	return p.file.name, p.before + p.from + 1
}

// Describe implements partitions.Table.
func (t *Table) Describe(partition int) string {
	name, row := t.Place(partition)
	return fmt.Sprintf("%s, rows %d to %d", name, row, row+int64(t.Rows(partition))-1)
}

// Read implements partitions.Table.
func (t *Table) Read(partition, column int, dst *partitions.Values) error {
	if err := t.read(&t.parts[partition], column, dst); err != nil {
		return fmt.Errorf("%s, column %s: %w", t.Describe(partition), t.columns[column].Name, err)
	}
	return nil
}

var errReplaced = errors.New("the file has changed since the statement began")

func (t *Table) read(p *part, column int, dst *values) (err error) {
	defer guard(&err)
	f, c := p.file, t.columns[column]
	source := f.sources[column]
	if source == nil || source.isUntyped {
		repeat(dst, f.folders[column], int(p.to-p.from))
		return nil
	}
	handle := f.handle
	if handle == nil {
		if handle, err = t.openRegular(f.name); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, handle.Close()) }()
	}
	read := p.readNested
	if source.isFlat() {
		read = p.readFlat
	}
	err = read(handle, source, c, dst)
	if info, statErr := handle.Stat(); statErr != nil || !isSameFile(info, f.info) {
		return cmp.Or(statErr, errReplaced)
	}
	if err != nil {
		return err
	}
	c.adapt(dst, source)
	return nil
}

// repeat gives each of some rows the same text, or NULL.
func repeat(dst *values, text *string, rows int) {
	if text == nil {
		dst.Nulls, _ = extend(dst.Nulls, rows)
		for i := range dst.Nulls {
			dst.Nulls[i] = true
		}
		return
	}
	dst.AppendText(*text)
	dst.Codes, _ = extend(dst.Codes, rows)
	clear(dst.Codes)
}
