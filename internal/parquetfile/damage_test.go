package parquetfile

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/firndb/firn/partitions"
)

// readAll reads every column of a file as a query does.
func readAll(t *testing.T, root *os.Root, name string) error {
	table, err := Open(t.Context(), root, []string{name}, Options{})
	if err != nil {
		return err
	}
	defer func() { must(0, table.Close()) }()
	var fields []partitions.Field
	for i, c := range table.Columns() {
		fields = append(fields, partitions.Field{ID: uint32(i + 1), Name: c.Name, Type: table.Type(i)})
	}
	set := must(partitions.External(fields, table))
	for partition := range set.Len() {
		for i := range fields {
			column, err := set.Column(partition, i)
			if err != nil {
				return err
			}
			for row := range set.Rows(partition) {
				column.Value(row)
			}
		}
	}
	return nil
}

func TestAShortOrDamagedFileIsAnErrorThatNamesIt(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	root, path := must(os.OpenRoot(dir)), filepath.Join(dir, "f.parquet")
	defer func() { must(0, root.Close()) }()
	failures := 0
	for range 6 {
		writeRandomFile(random, path, 0)
		must(0, readAll(t, root, "f.parquet"))
		whole := must(os.ReadFile(path))
		for range 100 {
			at, data := random.IntN(len(whole)), slices.Clone(whole)
			data[at] ^= 1 << random.IntN(8)
			must(0, os.WriteFile(path, data[:pick(random, at, len(data), len(data), len(data))], 0o600))
			if err := readAll(t, root, "f.parquet"); err != nil {
				failures++
				if !strings.Contains(err.Error(), "f.parquet") {
					t.Fatal(err)
				}
			}
		}
	}
	if failures < 240 {
		t.Errorf("only %d failures", failures)
	}
}

func TestTheOlderLZ4HasTwoForms(t *testing.T) {
	page := bytes.Repeat([]byte("firn "), 100)
	block := func(data []byte) []byte {
		out := make([]byte, lz4.CompressBlockBound(len(data)))
		return out[:must(lz4.CompressBlock(data, out, nil))]
	}
	var frames []byte
	for part := range slices.Chunk(page, 300) {
		frames = binary.BigEndian.AppendUint32(frames, uint32(len(part)))
		frames = append(binary.BigEndian.AppendUint32(frames, uint32(len(block(part)))), block(part)...)
	}
	for _, stored := range [][]byte{frames, block(page)} {
		r := chunkReader{chunk: &chunk{Codec: format.Lz4}}
		if got, err := r.expand(stored, len(page)); err != nil || !bytes.Equal(got, page) {
			t.Errorf("got %q, %v", got, err)
		}
		if _, err := r.expand(stored[:len(stored)-3], len(page)); err == nil {
			t.Error("a short page was read")
		}
	}
}

func TestAFileThatChangesUnderAQueryFailsIt(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(3, 4))
	root, path := must(os.OpenRoot(dir)), filepath.Join(dir, "f.parquet")
	writeRandomFile(random, path, 0)
	table := must(Open(t.Context(), root, []string{"f.parquet"}, Options{}))
	defer func() { _, _ = table.Close(), root.Close() }()
	must(0, os.WriteFile(path, append(must(os.ReadFile(path)), 0), 0o600))
	if err := table.Read(0, 0, new(values)); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("got %v", err)
	}
}
