package postings

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

// groupBytes is the size at which a group of terms ends. A lookup reads one group.
const groupBytes = 1 << 10

// list is the postings of a term while they are collected.
type list struct {
	encoded    []byte
	written    int32 // the last row in encoded
	row, count int32 // the row in hand
}

func (l *list) add(row int32) {
	if row != l.row {
		l.flush()
		l.row = row
	}
	l.count++
}

// flush writes a row as its distance from the last, with a bit that says whether a count follows.
func (l *list) flush() {
	head := uint64(l.row-l.written) << 1
	switch l.count {
	case 0:
		return
	case 1:
		l.encoded = binary.AppendUvarint(l.encoded, head)
	default:
		l.encoded = binary.AppendUvarint(binary.AppendUvarint(l.encoded, head|1), uint64(l.count))
	}
	l.written, l.count = l.row, 0
}

// Build returns the postings of a column's values, and the keys of its terms in order.
func (t Tokenizer) Build(values *vector.Vector) (_ *block.Block, keys []string) {
	byToken, byKey := map[string]*list{}, map[string]*list{}
	for row := range values.Len() {
		if values.IsNull(row) {
			continue
		}
		for token := range t.Split(values.Str(row)) {
			l, known := byToken[token]
			if !known {
				l = t.listOf(token, byKey)
				byToken[token] = l
			}
			if l != nil {
				l.add(int32(row))
			}
		}
	}
	keys = slices.Sorted(maps.Keys(byKey))
	return encode(keys, byKey), keys
}

// listOf returns nil for a token that is not indexed.
func (t Tokenizer) listOf(token string, byKey map[string]*list) *list {
	if !t.IsIndexed(token) {
		return nil
	}
	key := t.Key(token)
	if byKey[key] == nil {
		byKey[key] = new(list)
	}
	return byKey[key]
}

func encode(keys []string, byKey map[string]*list) *block.Block {
	var groups wire.Writer
	var firsts []byte
	var ends, offsets []uint32
	previous := ""
	for _, key := range keys {
		l := byKey[key]
		l.flush()
		// A long list starts a group, so that looking up its neighbours does not read it.
		if n := len(offsets); n == 0 || len(groups.Buf)-int(offsets[n-1])+len(l.encoded) > groupBytes {
			firsts = append(firsts, key...)
			ends = append(ends, uint32(len(firsts)))
			offsets = append(offsets, uint32(len(groups.Buf)))
			previous = ""
		}
		shared := 0
		for shared < min(len(previous), len(key)) && previous[shared] == key[shared] {
			shared++
		}
		groups.Len(shared)
		groups.String(key[shared:])
		groups.Bytes(l.encoded)
		previous = key
	}
	var w wire.Writer
	w.Len(len(ends))
	w.Bytes(firsts)
	wire.PutArray(&w, ends)
	wire.PutArray(&w, append(offsets, uint32(len(groups.Buf))))
	span := wire.Span{From: len(w.Buf), To: len(w.Buf) + len(groups.Buf), Width: wire.Opaque}
	return block.New(slices.Concat(w.Buf, groups.Buf), span)
}
