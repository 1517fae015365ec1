package parquetfile

import (
	"io"
	"slices"
)

// readFlat reads a column that is one leaf.
func (p *part) readFlat(source io.ReaderAt, leaf *field, c *column, dst *values) error {
	r := newChunkReader(source, p.file.info.Size(), leaf, &p.group.Columns[leaf.firstLeaf].Chunk, dst)
	defer r.release()
	skipped, err := r.read(p.from, p.to)
	if err != nil {
		return err
	}
	if len(r.definitions) > 0 {
		dst.Nulls, _ = extend(dst.Nulls, r.count)
		for i, level := range r.definitions {
			dst.Nulls[i] = level != leaf.definition
		}
	}
	if r.count > int(p.to-p.from) {
		keepRows(dst, int(p.from-skipped), int(p.to-skipped))
	}
	hasNotFinite := c.convert(leaf, dst)
	spread(dst)
	if hasNotFinite {
		nullNotFinite(dst)
	}
	return nil
}

func countPresent(nulls []bool) (present int) {
	for _, isNull := range nulls {
		if !isNull {
			present++
		}
	}
	return present
}

// keepRows cuts v, which has no entry or code for a NULL, to some of its rows.
func keepRows(v *values, from, to int) {
	if nulls := v.Nulls; len(nulls) > 0 {
		v.Nulls = nulls[from:to]
		from = countPresent(nulls[:from])
		to = from + countPresent(v.Nulls)
	}
	switch {
	case len(v.Codes) > 0:
		v.Codes = v.Codes[from:to]
		if from == to {
			flatten(v)
		}
	case len(v.Ints) > 0:
		v.Ints = v.Ints[from:to]
	case len(v.Floats) > 0:
		v.Floats = v.Floats[from:to]
	case len(v.Offsets) > 0:
		v.Offsets = v.Offsets[from : to+1]
	}
}

// spread gives each NULL an entry or a code, unless all rows are NULL.
func spread(v *values) {
	switch {
	case len(v.Nulls) == 0:
	case len(v.Codes) > 0:
		v.Codes = spreadOver(v.Codes, v.Nulls)
	case len(v.Ints) > 0:
		v.Ints = spreadOver(v.Ints, v.Nulls)
	case len(v.Floats) > 0:
		v.Floats = spreadOver(v.Floats, v.Nulls)
	case len(v.Offsets) > 0:
		last := len(v.Offsets) - 1
		v.Offsets = slices.Grow(v.Offsets, len(v.Nulls)-last)[:len(v.Nulls)+1]
		for row := len(v.Nulls) - 1; row >= 0; row-- {
			v.Offsets[row+1] = v.Offsets[last]
			if !v.Nulls[row] {
				last--
			}
		}
	}
}

func spreadOver[T any](present []T, nulls []bool) []T {
	var zero T
	next := len(present) - 1
	all := slices.Grow(present, len(nulls)-len(present))[:len(nulls)]
	for row := len(nulls) - 1; row >= 0; row-- {
		if nulls[row] {
			all[row] = zero
			continue
		}
		all[row] = all[next]
		next--
	}
	return all
}

func nullNotFinite(v *values) {
	if len(v.Nulls) == 0 {
		v.Nulls, _ = extend(v.Nulls, len(v.Floats))
		clear(v.Nulls)
	}
	for i, x := range v.Floats {
		if isNotFinite(x) {
			v.Nulls[i], v.Floats[i] = true, 0
		}
	}
}
