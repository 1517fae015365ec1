package store

import "github.com/firndb/firn/internal/vector"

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
	for _, id := range ids {
		part, err := r.appendRow(dst, hit{keyItem{id: id}, r.written(id)}, columns)
		if err != nil {
			return touched, err
		}
		if n := len(touched); n == 0 || touched[n-1] != part {
			touched = append(touched, part)
		}
	}
	return touched, nil
}
