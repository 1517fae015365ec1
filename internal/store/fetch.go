package store

import (
	"runtime"
	"slices"

	"github.com/firndb/firn/internal/vector"
)

// NextIDs implements plan.Cursor.
func (c *cursor) NextIDs(dst []RowID, limit int) ([]RowID, error) {
	for range limit {
		h, ok, err := c.next()
		if !ok {
			return dst, err
		}
		dst = append(dst, h.id)
	}
	return dst, nil
}

// Fetch implements plan.IndexReader.
func (r *reader) Fetch(dst *vector.Batch, ids []RowID, columns, touched []int) ([]int, error) {
	if len(columns) == 0 {
		dst.Len += len(ids)
		return touched, nil
	}
	for some := range slices.Chunk(ids, prefetchRows) {
		var entries [prefetchRows]*entry
		r.findAll(entries[:len(some)], some)
		for i, id := range some {
			part, err := r.appendRow(dst, hit{keyItem{id: id}, entries[i]}, columns)
			if err != nil {
				return touched, err
			}
			if n := len(touched); n == 0 || touched[n-1] != part {
				touched = append(touched, part)
			}
		}
	}
	return touched, nil
}

const (
	prefetchRows  = 16 // whose cache misses overlap
	prefetchBytes = 4 * cacheLine
	cacheLine     = 64
)

// findAll is written for several ids. It also loads the start of each row, which nothing waits for.
func (r *reader) findAll(entries []*entry, ids []RowID) {
	for layer := range layers {
		r.layers[layer].findAll(entries, ids)
	}
	var loaded byte
	for _, e := range entries {
		for at := 0; e != nil && at < min(len(e.row), prefetchBytes); at += cacheLine {
			loaded += e.row[at]
		}
	}
	runtime.KeepAlive(loaded)
}
