package postings

import (
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/wire"
)

// Visit receives a term's key, a row that has the term, and how often. The key is not to be kept.
type Visit func(key []byte, row, count int32)

// directory finds the groups of terms in a block.
type directory struct {
	firsts  string   // the key of each group's first term
	ends    []uint32 // of those
	offsets []uint32 // of each group, and of the end
	start   int      // of the groups

	groups string // if the block is in memory
	pages  *block.Pages
}

func parseDirectory(r *wire.Reader, size int) *directory {
	left, count := r.Left(), r.Count()
	d := &directory{firsts: r.Text(), ends: wire.Array[uint32](r, count), offsets: wire.Array[uint32](r, count+1)}
	d.start = left - r.Left()
	if r.Err() == nil {
		r.Require(slices.IsSorted(d.ends) && (count == 0 || int(d.ends[count-1]) == len(d.firsts)))
		r.Require(slices.IsSorted(d.offsets) && d.start+int(d.offsets[count]) == size)
	}
	return d
}

func open(b *block.Block) (*directory, error) {
	d, paged, err := block.Outline(b, func(pages *block.Pages) (*directory, error) {
		r := wire.NewReader(pages.Inline(0))
		d := parseDirectory(r, b.Size())
		d.pages = pages
		return d, r.Err()
	})
	if paged || err != nil {
		return d, err
	}
	return block.Load(b, func(r *wire.Reader) *directory {
		d := parseDirectory(r, b.Size())
		d.groups = r.Take(r.Left())
		return d
	})
}

func (d *directory) first(group int) string {
	if group == 0 {
		return d.firsts[:d.ends[0]]
	}
	return d.firsts[d.ends[group-1]:d.ends[group]]
}

func (d *directory) group(i int) (string, error) {
	from, to := int(d.offsets[i]), int(d.offsets[i+1])
	if d.pages == nil {
		return d.groups[from:to], nil
	}
	return d.pages.Text(d.start+from, to-from)
}

// Lookup visits the postings of a key, or of all keys that begin with it, in a block that Build made of that many rows.
func Lookup(b *block.Block, rows int, key string, prefix bool, visit Visit) error {
	d, err := open(b)
	if err != nil {
		return err
	}
	matches := func(other string) bool { return other == key || prefix && strings.HasPrefix(other, key) }
	after := sort.Search(len(d.ends), func(i int) bool { return d.first(i) > key })
	var term []byte
	for i := max(after-1, 0); i < len(d.ends) && (i < after || matches(d.first(i))); i++ {
		group, err := d.group(i)
		if err != nil {
			return err
		}
		r := wire.NewReader(group)
		for term = term[:0]; r.Left() > 0; {
			term = append(term[:r.UpTo(len(term))], r.Text()...)
			list := r.Text()
			if matches(wire.View(term)) {
				r.Require(visitList(list, rows, term, visit))
			} else if string(term) > key {
				break
			}
		}
		if r.Err() != nil {
			return b.Damaged(r.Err())
		}
	}
	return nil
}

// visitList reports whether the list is well formed.
func visitList(list string, rows int, key []byte, visit Visit) bool {
	r, row := wire.NewReader(list), 0
	for r.Left() > 0 {
		head, count := r.UpTo(2*rows), 1
		if head&1 != 0 {
			count = r.UpTo(math.MaxInt32)
		}
		row += head >> 1
		if r.Require(row < rows) {
			visit(key, int32(row), int32(count))
		}
	}
	return r.Err() == nil
}
