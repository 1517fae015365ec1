package lake

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/parquetfile"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/partitions"
)

// A file ends before it would have more rows or more row groups than these.
const (
	fileRows   = 1 << 20
	fileGroups = 16
)

// table is one table in the snapshot.
type table struct {
	*export
	set       *partitions.Set
	positions []int // of the columns that SELECT * gives
	outputs   []parquetfile.Output
	shape     string // all of the definition that the files depend on
	folder    string
}

func (e *export) exportTable(definition *schema.Table) error {
	reader, err := e.snapshot.Open(definition.Stored)
	if err != nil {
		return err
	}
	t := &table{export: e, folder: folderName(definition.Name)}
	if t.set, err = reader.Partitions(); err != nil {
		return err
	}
	for position := range definition.Columns {
		if c := &definition.Columns[position]; !c.Hidden && !c.Invisible {
			t.positions = append(t.positions, position)
			t.outputs = append(t.outputs, parquetfile.Output{Name: c.Name, Type: c.Type, Declared: declared(c)})
			t.shape += fmt.Sprintf("%d %q %q %#v\n", c.ID, c.Name, declared(c), c.Fill)
		}
	}
	if err := os.Mkdir(filepath.Join(e.newDir, t.folder), 0o777); err != nil {
		return err
	}
	e.new.Tables[t.folder] = &folder{}
	if err := t.writeFiles(); err != nil {
		return err
	}
	return syncFolder(filepath.Join(e.newDir, t.folder))
}

// noRows stands for the partition of an empty table, whose one file tells its columns.
const noRows = -1

func (t *table) writeFiles() error {
	var pending []int
	prints := map[int]string{}
	for i := range t.set.Len() {
		if t.liveRows(i) > 0 {
			pending = append(pending, i)
		}
	}
	if len(pending) == 0 {
		pending = []int{noRows}
	}
	for _, i := range pending {
		var err error
		if prints[i], err = t.fingerprint(i); err != nil {
			return err
		}
	}
	pending = t.keepUnchanged(pending, prints)
	number := t.old.NextFile
	for ; len(pending) > 0; number++ {
		n, rows := 1, t.liveRows(pending[0])
		for ; n < min(len(pending), fileGroups) && rows+t.liveRows(pending[n]) <= fileRows; n++ {
			rows += t.liveRows(pending[n])
		}
		f := file{Name: fmt.Sprintf("part-%05d.parquet", number)}
		for _, i := range pending[:n] {
			f.Partitions = append(f.Partitions, prints[i])
		}
		if err := t.writeFile(f, pending[:n]); err != nil {
			return err
		}
		pending = pending[n:]
	}
	t.new.NextFile = max(t.new.NextFile, number)
	return nil
}

func (t *table) liveRows(partition int) int {
	if partition == noRows {
		return 0
	}
	if deleted := t.set.Deleted(partition); deleted != nil {
		return t.set.Rows(partition) - int(deleted.GetCardinality())
	}
	return t.set.Rows(partition)
}

// fingerprint is the same for two partitions only if their row groups would be. A sealed partition never changes, but
// for its deleted rows. Recent writes are told by their values.
func (t *table) fingerprint(partition int) (string, error) {
	sum := sha256.New()
	add := func(data []byte) { _, _ = sum.Write(data) } // a hash cannot fail
	add([]byte(t.shape))
	var err error
	switch {
	case partition == noRows:
	case t.set.Partition(partition).Stamp() == 0:
		var text []byte
		err = t.eachBatch(partition, func(rows *vector.Batch) error {
			for c, v := range rows.Cols {
				for i := range rows.Len {
					text = appendExactly(text[:0], t.outputs[c].Type, v.Value(i))
					add(text)
				}
			}
			return nil
		})
	default:
		add(fmt.Append(nil, t.set.Partition(partition).Stamp(), " "))
		if deleted := t.set.Deleted(partition); deleted != nil {
			add(fmt.Append(nil, deleted.ToArray()))
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16]), err
}

// appendExactly appends bytes that differ for any two values that are written differently.
func appendExactly(dst []byte, t types.Type, v types.Value) []byte {
	if t.Class() == types.Float && !v.IsNull() {
		return fmt.Appendf(dst, "%x;", v.Float())
	}
	return types.AppendKey(dst, types.LongBlob, v)
}

// keepUnchanged links in the old files whose partitions are all pending, and returns those that are left.
func (t *table) keepUnchanged(pending []int, prints map[int]string) []int {
	old := t.old.Tables[t.folder]
	if old == nil {
		return pending
	}
	wanted, kept := map[string]int{}, map[string]int{}
	for _, i := range pending {
		wanted[prints[i]]++
	}
	for _, f := range old.Files {
		isOutdated := slices.ContainsFunc(f.Partitions, func(print string) bool { return wanted[print] != 1 })
		if isOutdated || !t.keep(f) {
			continue
		}
		for _, print := range f.Partitions {
			wanted[print], kept[print] = 0, 1
		}
		t.new.Tables[t.folder].Files = append(t.new.Tables[t.folder].Files, f)
		t.Kept++
	}
	return slices.DeleteFunc(pending, func(i int) bool { return kept[prints[i]] > 0 })
}

// keep reports whether an old file is still whole, and has been linked into the new export.
func (t *table) keep(f file) bool {
	from := filepath.Join(t.oldDir, t.folder, f.Name)
	info, err := os.Lstat(from)
	isWhole := err == nil && info.Mode().IsRegular() && info.Size() == f.Bytes && filepath.Base(from) == f.Name
	return isWhole && os.Link(from, filepath.Join(t.newDir, t.folder, f.Name)) == nil
}

// writeFile writes a row group for each partition.
func (t *table) writeFile(f file, parts []int) error {
	err := create(filepath.Join(t.newDir, t.folder, f.Name), func(out *os.File) (err error) {
		w := parquetfile.NewWriter(out, t.outputs)
		for _, partition := range parts {
			if err := t.eachBatch(partition, w.Write); err != nil {
				return err
			}
			if err := w.EndGroup(); err != nil {
				return err
			}
		}
		if err := w.Close(); err != nil {
			return err
		}
		f.Bytes, err = out.Seek(0, io.SeekCurrent)
		return err
	})
	t.new.Tables[t.folder].Files = append(t.new.Tables[t.folder].Files, f)
	t.Written++
	return err
}

// eachBatch passes the rows of a partition that are not deleted to use.
func (t *table) eachBatch(partition int, use func(*vector.Batch) error) (err error) {
	if partition == noRows {
		return nil
	}
	columns, rows := make([]encoding.Column, len(t.positions)), &vector.Batch{}
	for c, position := range t.positions {
		if columns[c], err = t.set.Column(partition, position); err != nil {
			return err
		}
		rows.Cols = append(rows.Cols, vector.New(t.outputs[c].Type))
	}
	live, deleted := make([]int32, 0, vector.BatchRows), t.set.Deleted(partition)
	for from, end := 0, t.set.Rows(partition); from < end && t.ctx.Err() == nil; from += vector.BatchRows {
		to := min(from+vector.BatchRows, end)
		live = live[:0]
		for row := from; row < to; row++ {
			if deleted == nil || !deleted.ContainsInt(row) {
				live = append(live, int32(row-from))
			}
		}
		for c, column := range columns {
			column.Decode(rows.Cols[c], from, to, live)
		}
		rows.Len = len(live)
		if err := use(rows); err != nil {
			return err
		}
	}
	return t.ctx.Err()
}
