package exec

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Keys often follow from another, as a customer's name and address do from the customer's number. So a grouper
// hashes only its first key, and checks the others against each group's first row. A key that fails the check is
// hashed from then on.

// dependentKeysRows is the least input for which that pays.
const dependentKeysRows = 4 * vector.BatchRows

// number returns each row's group and the rows that begin one, whose carried values it adds to heads.
func (g *grouper) number(carried []*vector.Vector, n int) (ids, added []int32) {
	if g.keys == nil && g.inputRows >= dependentKeysRows {
		g.hash([]int{0})
	} else if g.keys == nil {
		g.hash(firstPositions(len(g.Keys)))
	}
	for before := g.heads.Len; ; {
		g.hashedKeys = pick(g.hashedKeys, carried, g.hashed)
		ids, added = g.keys.assign(g.hashedKeys, n)
		g.addHeads(carried, added)
		differing := g.firstDiffering(carried, ids)
		if differing < 0 {
			return ids, added
		}
		// Nothing else has these vectors, so the view may be appended to.
		g.heads.View(g.heads, 0, before)
		g.hash(append(g.hashed, differing))
	}
}

// hash numbers the groups anew, by the keys at some positions, which tell them apart.
func (g *grouper) hash(positions []int) {
	kinds := make([]types.Type, len(positions))
	for i, position := range positions {
		kinds[i] = g.Keys[position].Type
	}
	g.hashed, g.keys = positions, newKeyTable(kinds).reader()
	g.keys.ascending = len(kinds) == 1 && kinds[0].Class() == types.Exact
	if g.heads.Len == 0 {
		return
	}
	keys := columnsOf(g.heads, positions)
	part := emptyBatch(len(positions))
	for from := 0; from < keys.Len; from += vector.BatchRows {
		part.View(keys, from, min(from+vector.BatchRows, keys.Len))
		g.keys.assign(part.Cols, part.Len)
	}
}

// firstDiffering returns a key in which some row differs from its group, or -1.
func (g *grouper) firstDiffering(carried []*vector.Vector, ids []int32) int {
	for position, key := range g.Keys {
		if !slices.Contains(g.hashed, position) && !equalAt(key.Type, carried[position], g.heads.Cols[position], ids) {
			return position
		}
	}
	return -1
}

func equalValues(t types.Type, a, b types.Value) bool { return a == b || types.Compare(t, a, b) == 0 }

// equalAt reports whether each value i of v equals the value at[i] of heads.
func equalAt(t types.Type, v, heads *vector.Vector, at []int32) bool {
	equal := func(i int) bool { return equalValues(t, v.Value(i), heads.Value(int(at[i]))) }
	if v.HasNulls() || heads.HasNulls() {
		differs, nulls, headNulls := 0, v.Nulls, heads.Nulls
		for i, head := range at {
			differs |= bit(i < len(nulls) && nulls[i]) ^ bit(int(head) < len(headNulls) && headNulls[head])
		}
		if differs != 0 {
			return false
		}
	}
	switch {
	case v.Form == vector.Ints && heads.Form == vector.Ints:
		return sameOr(v.Ints, heads.Ints, at, equal)
	case v.Form == vector.Codes && heads.Form == vector.Codes && v.Dict == heads.Dict:
		return sameOr(v.Codes, heads.Codes, at, equal)
	case v.Form == vector.Strs && heads.Form == vector.Strs:
		return sameTextsOr(v.Strs, heads.Strs, at, equal)
	}
	for i := range at {
		if !equal(i) {
			return false
		}
	}
	return true
}

func sameOr[T comparable](values, heads []T, at []int32, equal func(int) bool) bool {
	for i, value := range values[:len(at)] {
		if value != heads[at[i]] && !equal(i) {
			return false
		}
	}
	return true
}

// sameTextsOr is sameOr for texts that lie anywhere in memory. It first loads a byte at either end of each that is not
// its group's very own, so that the cache's misses overlap.
func sameTextsOr(texts, heads []string, at []int32, equal func(int) bool) bool {
	const step = 64
	var others [step]int32
	var warmed byte
	for from := 0; from < len(at); from += step {
		n := 0
		for i := from; i < min(from+step, len(at)); i++ {
			text, head := texts[i], heads[at[i]]
			others[n] = int32(i)
			liesElsewhere := bit(len(text) > 0) & bit(unsafe.StringData(text) != unsafe.StringData(head))
			n += bit(len(text) != len(head)) | liesElsewhere
		}
		for _, i := range others[:n] {
			if text, head := texts[i], heads[at[i]]; text != "" && head != "" {
				warmed += text[0] + text[len(text)-1] + head[0] + head[len(head)-1]
			}
		}
		for _, i := range others[:n] {
			if texts[i] != heads[at[i]] && !equal(int(i)) {
				return false
			}
		}
	}
	runtime.KeepAlive(warmed)
	return true
}
