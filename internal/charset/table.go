// Package charset holds what MySQL knows of characters: their bytes in each character set, and their weights and cases
// in each collation. bench/collations records the tables from a real server. Each is unpacked when it is first used.
package charset

import (
	"archive/zip"
	_ "embed"
	"encoding/binary"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"
)

// Table maps characters, and a few sequences of them, to lists of 16-bit numbers.
type Table struct {
	Sequences map[string][]uint16 // contractions: several characters that sort as one

	runs    []run // ascending
	numbers []uint16
	base    *Table // has the characters that this one lacks; may be nil
}

// run gives consecutive characters the same list, except that its last number rises by step.
type run struct {
	first, count rune
	at           int32 // of the list, in numbers
	length, step uint8
}

// Append appends the list of r, and reports whether there is one.
func (t *Table) Append(dst []uint16, r rune) ([]uint16, bool) {
	for ; t != nil; t = t.base {
		i := sort.Search(len(t.runs), func(i int) bool { return t.runs[i].first > r }) - 1
		if i < 0 || r >= t.runs[i].first+t.runs[i].count {
			continue
		}
		found := t.runs[i]
		dst = append(dst, t.numbers[found.at:][:found.length]...)
		if found.step != 0 {
			dst[len(dst)-1] += uint16(r - found.first)
		}
		return dst, true
	}
	return dst, false
}

// Alike yields the characters that have the same list as r, and perhaps some that have it only in a base.
func (t *Table) Alike(r rune) iter.Seq[rune] {
	return func(yield func(rune) bool) {
		list, known := t.Append(nil, r)
		for at := t; at != nil && known; at = at.base {
			for _, each := range at.runs {
				for from, to := each.having(at.numbers, list); from < to; from++ {
					if !yield(from) {
						return
					}
				}
			}
		}
	}
}

// having returns the characters of a run that have a list.
func (r run) having(numbers, list []uint16) (from, to rune) {
	own, end := numbers[r.at:][:r.length], len(list)-1
	if r.step == 0 && slices.Equal(own, list) {
		return r.first, r.first + r.count
	}
	if r.step == 0 || len(own) != len(list) || !slices.Equal(own[:end], list[:end]) {
		return 0, 0
	}
	from = r.first + rune(list[end]-own[end])
	return from, min(from+1, r.first+r.count)
}

// Add gives r a list. Characters must come in ascending order.
func (t *Table) Add(r rune, list []uint16) {
	if len(t.runs) == 0 || !t.extend(&t.runs[len(t.runs)-1], r, list) {
		t.runs = append(t.runs, run{first: r, count: 1, at: int32(len(t.numbers)), length: uint8(len(list))})
		t.numbers = append(t.numbers, list...)
	}
}

func (t *Table) extend(last *run, r rune, list []uint16) bool {
	if r != last.first+last.count || len(list) != int(last.length) {
		return false
	}
	if end := len(list) - 1; end >= 0 {
		first := t.numbers[last.at:]
		rise := rune(list[end]) - rune(first[end])
		if last.count == 1 && rise == 1 && slices.Equal(first[:end], list[:end]) {
			last.step = 1
		}
		if rise != last.count*rune(last.step) || !slices.Equal(first[:end], list[:end]) {
			return false
		}
	}
	last.count++
	return true
}

// Marshal returns the table, without its base, as varints. Each is relative to what came before, so it packs well.
func (t *Table) Marshal() []byte {
	out := binary.AppendUvarint(nil, uint64(len(t.runs)))
	next, previous := rune(0), 0
	appendList := func(list []uint16) {
		for _, n := range list {
			out = binary.AppendVarint(out, int64(int(n)-previous))
			previous = int(n)
		}
	}
	for _, r := range t.runs {
		out = binary.AppendUvarint(out, uint64(r.first-next))
		out = binary.AppendUvarint(out, uint64(r.count))
		out = append(out, r.length<<1|r.step)
		appendList(t.numbers[r.at:][:r.length])
		next = r.first + r.count
	}
	for _, text := range slices.Sorted(maps.Keys(t.Sequences)) {
		out = append(append(out, byte(len(text)), byte(len(t.Sequences[text]))), text...)
		appendList(t.Sequences[text])
	}
	return out
}

func unmarshal(data []byte) *Table {
	t := &Table{}
	number := func() rune {
		n, size := binary.Uvarint(data)
		data = data[size:]
		return rune(n)
	}
	next, previous := rune(0), int64(0)
	appendList := func(dst []uint16, length uint8) []uint16 {
		for range length {
			delta, size := binary.Varint(data)
			data, previous = data[size:], previous+delta
			dst = append(dst, uint16(previous))
		}
		return dst
	}
	t.runs = make([]run, number())
	for i := range t.runs {
		r := run{first: next + number(), count: number(), at: int32(len(t.numbers))}
		r.length = data[0] >> 1
		r.step = data[0] & 1
		data = data[1:]
		t.numbers = appendList(t.numbers, r.length)
		t.runs[i], next = r, r.first+r.count
	}
	t.Sequences = map[string][]uint16{}
	for len(data) > 0 {
		text, length := string(data[2:2+data[0]]), data[1]
		data = data[2+len(text):]
		t.Sequences[text] = appendList(nil, length)
	}
	return t
}

//go:embed tables.zip
var packed string

// IndexFile is the file of tables.zip that has a line for each table: its name, its file, and that of its base.
const IndexFile = "index"

var (
	archive = sync.OnceValue(func() *zip.Reader {
		r, _ := zip.NewReader(strings.NewReader(packed), int64(len(packed))) // a test reads all of it
		return r
	})
	index = sync.OnceValue(func() string { return "\n" + string(readFile(IndexFile)) })

	tables sync.Map // the files of a table → *Table
)

func readFile(name string) []byte {
	data, _ := fs.ReadFile(archive(), name)
	return data
}

func filesOf(name string) (string, bool) {
	_, rest, found := strings.Cut(index(), "\n"+name+" ")
	files, _, _ := strings.Cut(rest, "\n")
	return files, found
}

// lookup returns the table of a name, or nil.
func lookup(name string) *Table {
	if files, found := filesOf(name); found {
		return load(files)
	}
	return nil
}

func load(files string) *Table {
	t, known := tables.Load(files)
	if !known {
		own, base, hasBase := strings.Cut(files, " ")
		fresh := unmarshal(readFile(own))
		if hasBase {
			fresh.base = load(base)
		}
		t, _ = tables.LoadOrStore(files, fresh)
	}
	return t.(*Table)
}

// HasWeights reports whether a collation is known.
func HasWeights(collation string) bool {
	_, found := filesOf(collation + ".1")
	return found
}

// Weights returns a collation's weights for each level: letters, then perhaps accents, case, and the kind of kana.
func Weights(collation string) (levels []*Table) {
	for _, level := range []string{".1", ".2", ".3", ".4"} {
		if t := lookup(collation + level); t != nil {
			levels = append(levels, t)
		}
	}
	return levels
}

// Recasing returns the mapping of UPPER or LOWER under a collation.
func Recasing(collation string, upper bool) func(rune) rune {
	name := collation + ".lower"
	if upper {
		name = collation + ".upper"
	}
	t := lookup(name)
	return func(r rune) rune {
		var halves [2]uint16
		if list, found := t.Append(halves[:0], r); found {
			return rune(list[0])<<16 | rune(list[1])
		}
		return r
	}
}
