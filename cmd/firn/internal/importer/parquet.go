package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/parquetfile"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// inputs is a parquetfile.Folder of the paths at which files of some names can be read.
type inputs map[string]string

func (in inputs) Open(name string) (*os.File, error)    { return os.Open(in[name]) }
func (in inputs) Stat(name string) (fs.FileInfo, error) { return os.Stat(in[name]) }

// withoutStatistics is a table whose every value is read, whatever its files say of them.
type withoutStatistics struct{ *parquetfile.Table }

func (withoutStatistics) Statistics(int, int) (nothing partitions.Statistics) { return nothing }

// farDateError says that a column has a date beyond MySQL's calendar.
type farDateError struct {
	error
	column string
}

// importParquet starts again with a new table's column as text, if it has such a date.
func (j *job) importParquet() (int64, error) {
	for {
		rows, err := j.loadParquet()
		far, ok := errors.AsType[farDateError](err)
		if !ok {
			return rows, err
		}
		if len(j.existing) > 0 {
			return 0, fmt.Errorf("%w. If the table's column is text, give --text %s", err, far.column)
		}
		j.Texts = append(slices.Clip(j.Texts), far.column)
	}
}

// parquetLoad is one try at loading Parquet files.
type parquetLoad struct {
	*job
	table  *parquetfile.Table
	set    *partitions.Set
	fields []partitions.Field
	losses []losses
}

func (j *job) loadParquet() (rows int64, err error) {
	var files []string
	paths := inputs{}
	for _, f := range j.files {
		files = append(files, f.name)
		paths[f.name] = f.path
	}
	table, err := parquetfile.Open(j.ctx, paths, files, parquetfile.Options{
		AsText: func(column string) bool { return find(j.Texts, column) >= 0 },
		Mixed:  len(j.existing) > 0,
	})
	if errors.Is(err, parquetfile.ErrMixed) {
		return 0, fmt.Errorf("%w: give --text, or create the table first with a type for both", err)
	}
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, table.Close()) }()
	l := &parquetLoad{job: j, table: table}
	var names, sqlTypes []string
	for i, c := range table.Columns() {
		names, sqlTypes = append(names, c.Name), append(sqlTypes, c.Type)
		l.fields = append(l.fields, partitions.Field{ID: uint32(i + 1), Name: c.Name, Type: table.Type(i)})
	}
	l.losses = make([]losses, len(names))
	if l.set, err = partitions.External(l.fields, withoutStatistics{table}); err != nil {
		return 0, err
	}
	targets, err := j.targets(names)
	if err = cmp.Or(err, j.checkTexts(names), checkDistinct(names, targets)); err != nil {
		return 0, j.files[0].named(err)
	}
	err = j.appendTo(targets, sqlTypes, func(a *engine.Appender, positions []int) (err error) {
		rows, err = l.run(a, positions)
		return err
	})
	for i := 0; i < len(names) && err == nil; i++ {
		notFinite, nanos := table.Lost(i)
		l.losses[i].notFinite.Store(notFinite)
		l.losses[i].nanos.Store(nanos)
		j.report("column "+names[i], &l.losses[i])
	}
	return rows, err
}

func (l *parquetLoad) run(a *engine.Appender, positions []int) (rows int64, err error) {
	m := l.meter("Loading")
	defer func() { _ = m.Finish() }() // a bar that cannot be drawn is no reason to stop
	to := a.Types()
	batch, converted := vector.NewBatch(to), vector.NewBatch(to)
	decoded := slices.Clone(batch.Cols)
	for partition := range l.set.Len() {
		columns, err := l.readColumns(partition, positions)
		if err != nil {
			return 0, err
		}
		name, first := l.table.Place(partition)
		for from, end := 0, l.set.Rows(partition); from < end; from += batch.Len {
			batch.Len = min(end-from, vector.BatchRows)
			for i, at := range positions {
				if at < 0 {
					continue
				}
				columns[i].Decode(decoded[at], from, from+batch.Len, nil)
				batch.Cols[at] = decoded[at]
				if l.fields[i].Type == to[at] {
					continue
				}
				batch.Cols[at] = converted.Cols[at]
				if row, err := l.convert(converted.Cols[at], decoded[at], partition, i, to[at]); err != nil {
					return 0, fmt.Errorf("%s, row %d, column %s: %w",
						name, first+int64(from+row), l.fields[i].Name, err)
				}
			}
			if err := a.AddColumns(batch); err != nil {
				return 0, fmt.Errorf("%s, row %d: %w", name, first+int64(from)+max(a.Rows()-rows-1, 0), err)
			}
			rows += int64(batch.Len)
		}
		partitions.Recycle(columns...)
		_ = m.Add64(l.bytes() / int64(l.set.Len())) // a bar that cannot be drawn is no reason to stop
	}
	return rows, nil
}

// readColumns reads, side by side, those columns of a partition that have a position.
func (l *parquetLoad) readColumns(partition int, positions []int) ([]encoding.Column, error) {
	columns, errs := make([]encoding.Column, len(positions)), make([]error, len(positions))
	var readers sync.WaitGroup
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	for i, at := range positions {
		if at < 0 {
			continue
		}
		turns <- struct{}{}
		readers.Go(func() {
			defer func() { <-turns }()
			columns[i], errs[i] = l.set.Column(partition, i)
			if errors.Is(errs[i], partitions.ErrOutOfRange) && l.fields[i].Type.HasDate() {
				errs[i] = farDateError{errs[i], l.fields[i].Name}
			}
		})
	}
	readers.Wait()
	return columns, cmp.Or(errs...)
}

// convert makes dst hold a column's values as those of another type, or returns the first that does not fit.
func (l *parquetLoad) convert(dst, src *vector.Vector, partition, column int, to types.Type) (row int, _ error) {
	from := l.fields[column].Type
	if from.Kind == types.Datetime && to.Kind == types.Timestamp && l.table.IsInstant(partition, column) {
		from.Kind = types.Timestamp // which the session's zone leaves alone
	}
	dst.Reset(vector.FormOf(to), 0)
	for row := range src.Len() {
		v := src.Value(row)
		converted, fault := l.db.State().Coerce(v.As(from), to)
		if fault != types.OK && fault != types.Zero {
			return row, fmt.Errorf("%.80q is no value for a column of type %v", types.ToText(from, v), to)
		}
		if isRounded(v, from, to) {
			l.losses[column].rounded.Add(1)
		}
		dst.Append(converted)
	}
	return 0, nil
}

// isRounded reports whether a number or a time has digits that another type lacks.
func isRounded(v types.Value, from, to types.Type) bool {
	if to.Kind == types.Timestamp {
		to.Kind = types.Datetime
	}
	if from.Kind == types.Timestamp {
		from.Kind = types.Datetime
	}
	isComparable := from.IsNumber() && to.IsNumber() || from.HasDate() && to.HasDate() || from.Kind == to.Kind
	if !isComparable || from.Class() == types.Bytes {
		return false
	}
	there, _ := types.Convert(v, from, to)
	back, _ := types.Convert(there, to, from)
	return back != v
}
