// Package sorted is the immutable part of an index: runs of (key, value) entries in order, held in pages that are
// read on demand.
//
// An entry is removed by adding its tombstone. Since an entry and its tombstone always alternate, the entry is present
// exactly when it outnumbers its tombstones. So runs have no order of age, and any of them may be merged.
package sorted

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/wire"
)

// A page ends at whichever it reaches first.
const (
	pageEntries = 4096
	pageBytes   = 48 << 10
)

// pageRef is what is known of a page without reading it.
type pageRef struct {
	first, last string // keys
	firstValue  int64
	count       int
	block       *block.Block
}

// page holds its keys without their common prefix, and its values as distances from the least.
type page struct {
	count       int
	prefix      string
	suffixes    string
	length      int      // of each suffix, if offsets is nil
	offsets     []uint32 // into suffixes
	base, slope int64    // what to add to a stored value: base + slope*i
	width       int
	values      []byte // width bytes each, and eight more so that any of them can be loaded as a word
	dead        []byte // a bit for each tombstone, or nil

	// A line through the heads of the first and last suffix guesses where a key lies.
	origin uint64
	scale  float64
	dense  bool // each suffix is the last plus one, as those of a counter are, so that none has to be read
}

func (p *page) suffix(i int) string {
	if p.offsets == nil {
		return p.suffixes[i*p.length:][:p.length]
	}
	return p.suffixes[p.offsets[i]:p.offsets[i+1]]
}

func (p *page) value(i int) int64 {
	return p.base + p.slope*int64(i) + int64(binary.LittleEndian.Uint64(p.values[i*p.width:])&(1<<(8*p.width)-1))
}

// weight is 1 for an entry and -1 for a tombstone.
func (p *page) weight(i int) int {
	if p.dead == nil {
		return 1
	}
	return 1 - 2*int(p.dead[i/8]>>(i%8)&1)
}

// distance returns how far a suffix of a dense page's length lies beyond the first, which it is not below.
func (p *page) distance(suffix string) uint64 {
	return (headOf(suffix) - p.origin) >> (64 - 8*p.length)
}

func (p *page) isDense() bool {
	if p.offsets != nil || p.length < 1 || p.length > 8 || p.distance(p.suffix(p.count-1)) != uint64(p.count-1) {
		return false
	}
	for i := 2*p.length - 1; i < len(p.suffixes); i += p.length {
		if p.suffixes[i] == p.suffixes[i-p.length] {
			return false // a key repeats, so another is missing
		}
	}
	return true
}

// has reports whether the key at a position is the one with that suffix.
func (p *page) has(i int, suffix string) bool {
	if p.dense {
		return len(suffix) == p.length && p.distance(suffix) == uint64(i)
	}
	return p.suffix(i) == suffix
}

// search returns the position of the first key that is not below key.
func (p *page) search(key string) int {
	rest, ok := strings.CutPrefix(key, p.prefix)
	switch {
	case ok:
		return p.searchSuffix(rest)
	case key < p.prefix:
		return 0
	}
	return p.count
}

// searchSuffix is search for the rest of a key that has the page's prefix.
func (p *page) searchSuffix(rest string) int {
	lo, hi := 0, p.count
	if p.dense && len(rest) == p.length && headOf(rest) >= p.origin {
		return int(min(p.distance(rest), uint64(hi)))
	}
	// Steps that grow from a guess touch fewer cache lines than halving the whole page does.
	guess := int(min(float64(max(headOf(rest), p.origin)-p.origin)*p.scale+0.5, float64(p.count-1)))
	for at, step := guess, 1; at >= lo && at < hi; step *= 4 {
		if less(p.suffix(at), rest) {
			lo, at = at+1, at+step
		} else {
			hi, at = at, at-step
		}
	}
	for lo < hi {
		if mid := (lo + hi) / 2; less(p.suffix(mid), rest) {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo
}

// headOf returns the abbreviated key of s, called its head here: its first eight bytes as a number. Heads do not
// descend while strings ascend.
func headOf(s string) (head uint64) {
	if len(s) >= 8 {
		return binary.BigEndian.Uint64([]byte(s[:8]))
	}
	for i := range len(s) {
		head = head<<8 | uint64(s[i])
	}
	return head << ((64 - 8*len(s)) & 63)
}

// less is a < b, for strings that mostly differ within their first few bytes.
func less(a, b string) bool {
	for i := range min(len(a), len(b), 4) {
		if a[i] != b[i] {
			return a[i] < b[i]
		}
	}
	return a < b
}

func (ref *pageRef) parse(r *wire.Reader) *page {
	p := &page{count: ref.count, prefix: r.Text(), suffixes: r.Text()}
	if r.Bool() {
		p.length = r.UpTo(len(p.suffixes))
		r.Require(p.length*p.count == len(p.suffixes))
	} else {
		p.offsets = wire.Array[uint32](r, p.count+1)
		r.Require(len(p.offsets) > 0 && slices.IsSorted(p.offsets) && int(p.offsets[p.count]) == len(p.suffixes))
	}
	p.base = r.Int()
	p.slope = r.Int()
	p.width = r.UpTo(8)
	p.values = wire.Array[uint8](r, p.count*p.width+8)
	if r.Bool() {
		p.dead = wire.Array[uint8](r, (p.count+7)/8)
	}
	if r.Err() == nil {
		p.origin = headOf(p.suffix(0))
		p.scale = float64(p.count-1) / float64(max(headOf(p.suffix(p.count-1))-p.origin, 1))
		p.dense = p.isDense()
	}
	return p
}

func (ref *pageRef) load() (*page, error) { return block.Load(ref.block, ref.parse) }

// pageBuilder is a page being filled.
type pageBuilder struct {
	keys   []byte
	ends   []uint32
	values []int64
	dead   []int
	w      wire.Writer
}

func (d *pageBuilder) add(key []byte, value int64, weight int) {
	if weight < 0 {
		d.dead = append(d.dead, len(d.values))
	}
	d.keys = append(d.keys, key...)
	d.end(value)
}

// end completes the entry whose key has been appended.
func (d *pageBuilder) end(value int64) {
	d.ends = append(d.ends, uint32(len(d.keys)))
	d.values = append(d.values, value)
}

func (d *pageBuilder) full() bool { return len(d.values) == pageEntries || len(d.keys) >= pageBytes }

func (d *pageBuilder) key(i int) []byte {
	if i == 0 {
		return d.keys[:d.ends[0]]
	}
	return d.keys[d.ends[i-1]:d.ends[i]]
}

func commonPrefix[T string | []byte](a, b T) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// finish encodes the page, and empties d.
func (d *pageBuilder) finish() pageRef {
	n, w := len(d.values), &d.w
	first, last := d.key(0), d.key(n-1)
	shared := commonPrefix(first, last)
	w.Buf = w.Buf[:0]
	w.Bytes(first[:shared])
	w.Len(len(d.keys) - n*shared)
	even := true
	for i := range n {
		key := d.key(i)
		w.Buf = append(w.Buf, key[shared:]...)
		even = even && len(key) == len(first)
	}
	w.Bool(even)
	if even {
		w.Len(len(first) - shared)
	} else {
		offsets := make([]uint32, n+1)
		for i, end := range d.ends {
			offsets[i+1] = end - uint32((i+1)*shared)
		}
		wire.PutArray(w, offsets)
	}
	// Keys that were inserted in order have consecutive values, which then take no space.
	lo, hi, slope := int64(math.MaxInt64), int64(math.MinInt64), int64(0)
	if d.values[n-1]-d.values[0] == int64(n-1) {
		slope = 1
	}
	for i, v := range d.values {
		v -= slope * int64(i)
		lo, hi = min(lo, v), max(hi, v)
	}
	width := (bits.Len64(uint64(hi-lo)) + 7) / 8
	values := make([]byte, n*width+8)
	for i, v := range d.values {
		binary.LittleEndian.PutUint64(values[i*width:], uint64(v-slope*int64(i)-lo))
	}
	w.Int(lo)
	w.Int(slope)
	w.Len(width)
	wire.PutArray(w, values)
	w.Bool(len(d.dead) > 0)
	if len(d.dead) > 0 {
		dead := make([]byte, (n+7)/8)
		for _, i := range d.dead {
			dead[i/8] |= 1 << (i % 8)
		}
		wire.PutArray(w, dead)
	}
	ref := pageRef{string(first), string(last), d.values[0], n, block.New(slices.Clone(w.Buf))}
	d.keys = d.keys[:0]
	d.ends = d.ends[:0]
	d.values = d.values[:0]
	d.dead = d.dead[:0]
	return ref
}
