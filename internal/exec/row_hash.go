package exec

import (
	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// rowHasher hashes rows, alike for those that are equal, and alike in every run. It belongs to one worker.
type rowHasher struct {
	columns []columnHasher
	hashes  []uint64
}

type columnHasher struct {
	texts  types.TextHasher
	dict   *vector.Dict
	byCode []uint64 // 0 if not yet known
}

func newRowHasher(columns []types.Type) rowHasher {
	h := rowHasher{columns: make([]columnHasher, len(columns))}
	for i, t := range columns {
		if t.Class() == types.Bytes {
			h.columns[i].texts = types.NewTextHasher(t, 0)
		}
	}
	return h
}

// hash returns the hashes of n rows, which last until the next call.
func (h *rowHasher) hash(columns []*vector.Vector, n int) []uint64 {
	h.hashes = vector.Resize(h.hashes, n)
	clear(h.hashes)
	for c := range h.columns {
		h.columns[c].mixInto(h.hashes, columns[c])
	}
	return h.hashes
}

func (c *columnHasher) mixInto(hashes []uint64, v *vector.Vector) {
	if v.Form == vector.Ints {
		for i, n := range v.Ints[:len(hashes)] {
			null := -int64(bit(v.IsNull(i)))
			hashes[i] = mix(hashes[i], n&^null|nullWord&null)
		}
		return
	}
	if v.Form == vector.Codes && v.Dict != c.dict {
		c.dict, c.byCode = v.Dict, vector.Resize(c.byCode, len(v.Dict.Strs))
		clear(c.byCode)
	}
	for i := range hashes {
		if v.Form == vector.Strs && i%warmedKeys == 0 {
			vector.WarmTexts(v.Strs[i:min(i+warmedKeys, len(hashes))])
		}
		word := uint64(1 << 63) // nullWord
		switch {
		case v.IsNull(i):
		case v.Form == vector.Codes:
			if c.byCode[v.Codes[i]] == 0 {
				c.byCode[v.Codes[i]] = c.texts.Hash(v.Str(i))
			}
			word = c.byCode[v.Codes[i]]
		case v.Form == vector.Strs:
			word = c.texts.Hash(v.Strs[i])
		case v.Form == vector.Floats:
			word = types.FloatKey(v.Floats[i])
		default:
			w := v.Wide(i)
			word = w[0]
			if _, isNarrow := w.Int64(); !isNarrow {
				word += encoding.Mix(w[1] + encoding.Mix(w[2]+encoding.Mix(w[3])))
			}
		}
		hashes[i] = mix(hashes[i], int64(word))
	}
}
