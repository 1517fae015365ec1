package sorted

import (
	"encoding/binary"
	"math"
	"math/bits"
	"runtime"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/wire"
)

// leaf holds its keys without their common prefix, and its values as distances from the least.
type leaf struct {
	count       int
	prefix      string
	shortPrefix [8]byte  // backs a prefix that fits, which saves a search a cache miss
	suffixes    string   // of a dense leaf, only the first
	length      int      // of each suffix, if offsets is nil
	offsets     []uint32 // into suffixes
	base, slope int64    // what to add to a stored value: base + slope*i
	width       int
	values      []byte // width bytes each, and eight more so that any of them can be loaded as a word
	dead        []byte // a bit for each tombstone, or nil

	// A line through the heads of the first and last suffix guesses where a key lies.
	origin uint64
	scale  float64
	dense  bool // each suffix is the last plus one, as those of a counter are
}

// How a leaf's suffixes are stored.
const (
	unevenKeys = iota
	evenKeys
	denseKeys
)

// suffix is not for a dense leaf.
func (p *leaf) suffix(i int) string {
	if p.offsets == nil {
		return p.suffixes[i*p.length:][:p.length]
	}
	return p.suffixes[p.offsets[i]:p.offsets[i+1]]
}

func (p *leaf) appendKey(dst []byte, i int) []byte {
	dst = append(dst, p.prefix...)
	if !p.dense {
		return append(dst, p.suffix(i)...)
	}
	return binary.BigEndian.AppendUint64(dst, p.origin+uint64(i)<<(64-8*p.length))[:len(dst)+p.length]
}

func (p *leaf) value(i int) int64 {
	return p.base + p.slope*int64(i) + int64(binary.LittleEndian.Uint64(p.values[i*p.width:])&(1<<(8*p.width)-1))
}

// weight is 1 for an entry and -1 for a tombstone.
func (p *leaf) weight(i int) int {
	if p.dead == nil {
		return 1
	}
	return 1 - 2*int(p.dead[i/8]>>(i%8)&1)
}

// distance returns how far a suffix lies beyond the first of a dense leaf, which it is not below.
func (p *leaf) distance(suffix string) uint64 {
	return (headOf(suffix) - p.origin) >> (64 - 8*p.length)
}

// has reports whether the key at a position is the one with that suffix.
func (p *leaf) has(i int, suffix string) bool {
	if p.dense {
		return len(suffix) == p.length && p.distance(suffix) == uint64(i)
	}
	return p.suffix(i) == suffix
}

// search returns the position of the first key that is not below key.
func (p *leaf) search(key string) int {
	rest, ok := strings.CutPrefix(key, p.prefix)
	switch {
	case ok:
		return p.searchSuffix(rest)
	case key < p.prefix:
		return 0
	}
	return p.count
}

// searchSuffix is search for the rest of a key that has the leaf's prefix.
func (p *leaf) searchSuffix(rest string) int {
	if p.dense {
		return p.searchDense(rest)
	}
	lo, hi := 0, p.count
	// Steps that grow from a guess touch fewer cache lines than halving the whole leaf does.
	for at, step := p.guess(rest), 1; at >= lo && at < hi; step *= 4 {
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

// guess returns about where a suffix lies in a leaf that is not dense.
func (p *leaf) guess(suffix string) int {
	return int(min(float64(max(headOf(suffix), p.origin)-p.origin)*p.scale+0.5, float64(p.count-1)))
}

// prefetch loads what a search for a key will most likely read. Nothing waits for these loads, so the cache misses of
// several leaves overlap.
func (p *leaf) prefetch(key string) {
	if p.dense || len(key) < len(p.prefix) {
		return
	}
	at := p.guess(key[len(p.prefix):])
	loaded := p.values[at*p.width]
	if p.offsets != nil {
		loaded += byte(p.offsets[at])
	} else if p.length > 0 {
		loaded += p.suffixes[at*p.length]
	}
	runtime.KeepAlive(loaded)
}

func (p *leaf) searchDense(rest string) int {
	if headOf(rest) < p.origin {
		return 0
	}
	at := int(min(p.distance(rest), uint64(p.count)))
	if len(rest) > p.length {
		return min(at+1, p.count)
	}
	return at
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

func commonPrefix[T string | []byte](a, b T) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func (p *leaf) parse(r *wire.Reader, count int) {
	*p = leaf{count: count, prefix: r.Text(), suffixes: r.Text()}
	if len(p.prefix) <= len(p.shortPrefix) {
		p.prefix = wire.View(append(p.shortPrefix[:0], p.prefix...))
	}
	switch r.UpTo(denseKeys) {
	case unevenKeys:
		p.offsets = wire.Array[uint32](r, count+1)
		r.Require(len(p.offsets) > 0 && slices.IsSorted(p.offsets) && int(p.offsets[count]) == len(p.suffixes))
	case evenKeys:
		p.length = r.UpTo(len(p.suffixes))
		r.Require(p.length*count == len(p.suffixes))
	case denseKeys:
		p.dense, p.length = true, len(p.suffixes)
		r.Require(p.length >= 1 && p.length <= 8)
	}
	p.base = r.Int()
	p.slope = r.Int()
	p.width = r.UpTo(8)
	p.values = wire.Array[uint8](r, count*p.width+8)
	if r.Bool() {
		p.dead = wire.Array[uint8](r, (count+7)/8)
	}
	if r.Err() != nil {
		return
	}
	p.origin = headOf(p.suffix(0))
	if !p.dense {
		p.scale = float64(count-1) / float64(max(headOf(p.suffix(count-1))-p.origin, 1))
	}
}

// leafShape says how some entries of a section are to be encoded.
type leafShape struct {
	from, to    int
	shared      int // the length of the prefix
	form        int
	suffixBytes int
	base, slope int64
	width       int
}

func (s leafShape) size() int {
	size := s.suffixBytes + (s.to-s.from)*s.width
	if s.form == unevenKeys {
		size += 4 * (s.to - s.from)
	}
	return size
}

func (d *sectionBuilder) shapeOf(from, to int) leafShape {
	n, first := to-from, d.key(from)
	s := leafShape{from: from, to: to, shared: commonPrefix(first, d.key(to-1)), form: evenKeys}
	s.suffixBytes = d.keyStart(to) - d.keyStart(from) - n*s.shared
	for i := from + 1; i < to; i++ {
		if int(d.ends[i]-d.ends[i-1]) != len(first) {
			s.form = unevenKeys
			break
		}
	}
	if s.form == evenKeys && d.isDense(from, to, s.shared) {
		s.form, s.suffixBytes = denseKeys, len(first)-s.shared
	}
	// Keys that were inserted in order have consecutive values, which then take no space.
	if d.values[to-1]-d.values[from] == int64(n-1) {
		s.slope = 1
	}
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	for i, v := range d.values[from:to] {
		v -= s.slope * int64(i)
		lo, hi = min(lo, v), max(hi, v)
	}
	s.base, s.width = lo, (bits.Len64(uint64(hi-lo))+7)/8
	return s
}

// isDense reports whether keys of one length count up by one.
func (d *sectionBuilder) isDense(from, to, shared int) bool {
	first := wire.View(d.key(from)[shared:])
	last := wire.View(d.key(to - 1)[shared:])
	if len(first) < 1 || len(first) > 8 || (headOf(last)-headOf(first))>>(64-8*len(first)) != uint64(to-from-1) {
		return false
	}
	for i := from + 1; i < to; i++ {
		if d.keys[d.ends[i]-1] != d.keys[d.ends[i-1]-1]+1 {
			return false // a key repeats, so another is missing
		}
	}
	return true
}

func (d *sectionBuilder) putLeaf(s leafShape) {
	n, w := s.to-s.from, &d.w
	w.Bytes(d.key(s.from)[:s.shared])
	d.putSuffixes(s)
	w.Int(s.base)
	w.Int(s.slope)
	w.Len(s.width)
	values := make([]byte, n*s.width+8)
	for i, v := range d.values[s.from:s.to] {
		binary.LittleEndian.PutUint64(values[i*s.width:], uint64(v-s.slope*int64(i)-s.base))
	}
	wire.PutArray(w, values)
	first, _ := slices.BinarySearch(d.dead, s.from)
	end, _ := slices.BinarySearch(d.dead, s.to)
	w.Bool(first < end)
	if first < end {
		dead := make([]byte, (n+7)/8)
		for _, i := range d.dead[first:end] {
			dead[(i-s.from)/8] |= 1 << ((i - s.from) % 8)
		}
		wire.PutArray(w, dead)
	}
}

func (d *sectionBuilder) putSuffixes(s leafShape) {
	w, stored := &d.w, s.to
	if s.form == denseKeys {
		stored = s.from + 1
	}
	w.Len(s.suffixBytes)
	for i := s.from; i < stored; i++ {
		w.Buf = append(w.Buf, d.key(i)[s.shared:]...)
	}
	w.Len(s.form)
	switch s.form {
	case evenKeys:
		w.Len(len(d.key(s.from)) - s.shared)
	case unevenKeys:
		offsets := make([]uint32, s.to-s.from+1)
		for i, end := range d.ends[s.from:s.to] {
			offsets[i+1] = end - uint32(d.keyStart(s.from)+(i+1)*s.shared)
		}
		wire.PutArray(w, offsets)
	}
}
