package sorted

import (
	"slices"
	"sort"
	"sync"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/wire"
)

// A section ends at whichever it reaches first. A leaf is what a lookup reads of it.
const (
	sectionEntries = 4096
	sectionBytes   = 256 << 10
	leafBytes      = 2 << 10
)

// sectionRef is what is known of a section without reading it. A section is one block, and the unit that merges share.
type sectionRef struct {
	first, last string // keys
	firstValue  int64
	count       int
	dead        int  // how many of those are tombstones
	divided     bool // it has a directory and several leaves, and is not just one leaf
	block       *block.Block
}

// mayHaveTombstones is true of any section with one leaf, as format 1 has only those and did not count tombstones.
func (ref *sectionRef) mayHaveTombstones() bool { return ref.dead > 0 || !ref.divided }

// section finds the leaves of a block, which are either all in memory or read one by one.
type section struct {
	leaves []leaf
	pages  *block.Pages

	// No key of leaf j is above separator j, and none of the next leaf is below it.
	separators string
	ends       []uint32 // of each separator
	firsts     []uint32 // the position of each leaf's first entry, and the section's count
	offsets    []uint32 // of each leaf after the directory, and of the end
	start      int      // where the directory ends
}

func (s *section) leafCount() int { return len(s.ends) + 1 }

func (s *section) separator(j int) string {
	if j == 0 {
		return s.separators[:s.ends[0]]
	}
	return s.separators[s.ends[j-1]:s.ends[j]]
}

// leafFor returns the first leaf that may have a key that is not below key.
func (s *section) leafFor(key string) int {
	return sort.Search(len(s.ends), func(j int) bool { return s.separator(j) >= key })
}

func (s *section) parseDirectory(r *wire.Reader, count int) {
	size, leaves := r.Left(), r.UpTo(count)
	s.separators = r.Text()
	s.ends = wire.Array[uint32](r, leaves-1)
	s.firsts = wire.Array[uint32](r, leaves+1)
	s.offsets = wire.Array[uint32](r, leaves+1)
	s.start = size - r.Left()
	if !r.Require(leaves > 1) {
		return
	}
	r.Require(slices.IsSorted(s.ends) && int(s.ends[leaves-2]) == len(s.separators))
	r.Require(slices.IsSorted(s.offsets) && s.offsets[0] == 0 && s.firsts[0] == 0 && int(s.firsts[leaves]) == count)
	for j := range leaves {
		r.Require(s.firsts[j] < s.firsts[j+1])
	}
}

func (s *section) leafEntries(j int) int { return int(s.firsts[j+1] - s.firsts[j]) }

func (s *section) leafSize(j int) int { return int(s.offsets[j+1] - s.offsets[j]) }

func (ref *sectionRef) parse(r *wire.Reader) *section {
	if !ref.divided {
		both := new(struct {
			section
			only [1]leaf
		})
		both.leaves = both.only[:]
		both.only[0].parse(r, ref.count)
		return &both.section
	}
	s := new(section)
	s.parseDirectory(r, ref.count)
	s.leaves = make([]leaf, s.leafCount())
	for j := 0; j < len(s.leaves) && r.Err() == nil; j++ {
		data := wire.NewReader(r.Take(s.leafSize(j)))
		s.leaves[j].parse(data, s.leafEntries(j))
		r.Require(data.Err() == nil)
	}
	return s
}

func (ref *sectionRef) outline(pages *block.Pages) (*section, error) {
	s, r := &section{pages: pages}, wire.NewReader(pages.Inline(0))
	s.parseDirectory(r, ref.count)
	r.Require(r.Err() == nil && s.start+int(s.offsets[len(s.offsets)-1]) == ref.block.Size())
	return s, r.Err()
}

// open prepares to read a few leaves.
func (ref *sectionRef) open() (*section, error) {
	if s, ok := block.Cached[*section](ref.block); ok {
		return s, nil
	}
	if ref.divided {
		if s, paged, err := block.Outline(ref.block, ref.outline); paged || err != nil {
			return s, err
		}
	}
	return block.Load(ref.block, ref.parse)
}

// leafBuffer holds a leaf that was read by itself.
type leafBuffer struct {
	leaf leaf
	data []byte
}

var idleLeaves = sync.Pool{New: func() any { return new(leafBuffer) }}

// leaf returns a leaf. If the section is not in memory, that lasts until b is used again.
func (s *section) leaf(j int, b *leafBuffer) (*leaf, error) {
	if s.leaves != nil {
		return &s.leaves[j], nil
	}
	b.data = slices.Grow(b.data[:0], s.leafSize(j))[:s.leafSize(j)]
	if err := s.pages.Read(b.data, s.start+int(s.offsets[j])); err != nil {
		return nil, err
	}
	r := wire.NewReader(wire.View(b.data))
	b.leaf.parse(r, s.leafEntries(j))
	if r.Err() != nil {
		return nil, s.pages.Damaged(r.Err())
	}
	return &b.leaf, nil
}

// sectionBuilder is a section being filled.
type sectionBuilder struct {
	keys   []byte
	ends   []uint32
	values []int64
	dead   []int
	w      wire.Writer
}

func (d *sectionBuilder) add(key []byte, value int64, weight int) {
	if weight < 0 {
		d.dead = append(d.dead, len(d.values))
	}
	d.keys = append(d.keys, key...)
	d.end(value)
}

// end completes the entry whose key has been appended.
func (d *sectionBuilder) end(value int64) {
	d.ends = append(d.ends, uint32(len(d.keys)))
	d.values = append(d.values, value)
}

func (d *sectionBuilder) full() bool {
	return len(d.values) == sectionEntries || len(d.keys) >= sectionBytes
}

func (d *sectionBuilder) keyStart(i int) int {
	if i == 0 {
		return 0
	}
	return int(d.ends[i-1])
}

func (d *sectionBuilder) key(i int) []byte { return d.keys[d.keyStart(i):d.ends[i]] }

// finish encodes the section, and empties d.
func (d *sectionBuilder) finish() sectionRef {
	n := len(d.values)
	ref := sectionRef{
		first: string(d.key(0)), last: string(d.key(n - 1)), firstValue: d.values[0], count: n, dead: len(d.dead),
	}
	d.w.Buf = d.w.Buf[:0]
	whole := d.shapeOf(0, n)
	if leaves := min(whole.size()/leafBytes, n); leaves > 2 {
		ref.divided, ref.block = true, d.divide(leaves)
	} else {
		d.putLeaf(whole)
		ref.block = block.New(slices.Clone(d.w.Buf))
	}
	d.keys = d.keys[:0]
	d.ends = d.ends[:0]
	d.values = d.values[:0]
	d.dead = d.dead[:0]
	return ref
}

// divide encodes the entries as a directory and some leaves of equal counts.
func (d *sectionBuilder) divide(leaves int) *block.Block {
	var separators []byte
	ends := make([]uint32, 0, leaves)
	firsts := make([]uint32, 1, leaves+1)
	offsets := make([]uint32, 1, leaves+1)
	for j := range leaves {
		from, to := int(firsts[j]), (j+1)*len(d.values)/leaves
		d.putLeaf(d.shapeOf(from, to))
		wire.PutArray(&d.w, []uint32{}) // aligns the next leaf
		firsts = append(firsts, uint32(to))
		offsets = append(offsets, uint32(len(d.w.Buf)))
		if j+1 < leaves {
			next := d.key(to)
			separators = append(separators, next[:min(commonPrefix(d.key(to-1), next)+1, len(next))]...)
			ends = append(ends, uint32(len(separators)))
		}
	}
	w := wire.Writer{Buf: make([]byte, 0, len(separators)+12*leaves+len(d.w.Buf)+32)}
	w.Len(leaves)
	w.Bytes(separators)
	wire.PutArray(&w, ends)
	wire.PutArray(&w, firsts)
	wire.PutArray(&w, offsets)
	span := wire.Span{From: len(w.Buf), To: len(w.Buf) + len(d.w.Buf), Width: wire.Opaque}
	return block.New(append(w.Buf, d.w.Buf...), span)
}
