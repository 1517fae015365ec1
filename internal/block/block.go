// Package block keeps immutable runs of bytes, such as an encoded column or a piece of an index. A block starts in
// memory, and may move to a pack file and from one pack to another while it is being read. A scan loads a block whole,
// and a lookup reads only the pages that it needs.
package block

import (
	"slices"
	"sync/atomic"

	"github.com/firndb/firn/internal/wire"
)

// Block is an immutable run of bytes, and what they were last parsed into.
type Block struct {
	size     int
	location atomic.Pointer[location]
	parsed   atomic.Pointer[parsed] // by Load
	outline  atomic.Pointer[parsed] // by Outline
	number   atomic.Uint64          // of its pages in the cache, once some were read
	reads    atomic.Int32           // of parts, since it was last loaded
}

// Address is where a block lies on disk.
type Address struct {
	Pack   *Pack // nil for a block in memory
	Offset int64
	Length int
	Sum    uint32

	Directory    int // how many of the bytes list its pages; 0 if it has none
	DirectorySum uint32
}

func (at Address) damaged(why string) error { return wire.Damaged(at.Pack.path, at.Offset, why) }

// Stored is a block as a pack holds it.
type Stored struct {
	Data      []byte
	Directory int
}

// Address returns all of the address but its pack and offset.
func (s Stored) Address() Address {
	return Address{
		Length: len(s.Data), Sum: wire.Checksum(s.Data),
		Directory: s.Directory, DirectorySum: wire.Checksum(s.Data[:s.Directory]),
	}
}

// location is where a block's bytes are: at an address, or in data.
type location struct {
	Address
	data  []byte
	spans []wire.Span
}

type parsed struct {
	value any // each block has one parser, and so one type
	used  atomic.Bool
}

func (p *parsed) use() any {
	if !p.used.Load() {
		p.used.Store(true)
	}
	return p.value
}

// New returns a block in memory, which takes over data. The spans, which ascend, are compressed and cut into pages on
// their way to a pack.
func New(data []byte, spans ...wire.Span) *Block {
	b := &Block{size: len(data)}
	b.location.Store(&location{data: data, spans: spans})
	return b
}

// At returns the block that lies at an address.
func At(p Address, size int) *Block {
	b := &Block{size: size}
	b.location.Store(&location{Address: p})
	return b
}

// Size returns the number of bytes, before any compression.
func (b *Block) Size() int { return b.size }

// Address returns where b lies now.
func (b *Block) Address() Address { return b.location.Load().Address }

// Damaged returns the error for a fault in what b holds.
func (b *Block) Damaged(cause error) error {
	if at := b.Address(); at.Pack != nil {
		return at.damaged(cause.Error())
	}
	return cause
}

// Move points b at a copy of it on disk, and lets go of its memory.
func (b *Block) Move(p Address) {
	b.location.Store(&location{Address: p})
	b.parsed.Store(nil)
	b.outline.Store(nil)
}

// Read returns the bytes, which are only to be read. From a pack they come verified, and past the cache.
func (b *Block) Read() ([]byte, error) {
	data, _, err := b.read()
	return data, err
}

// Stored returns the bytes as a pack holds them.
func (b *Block) Stored() (Stored, error) {
	at := b.location.Load()
	switch {
	case at.Pack != nil:
		return b.fetch()
	case b.size >= minPaged && slices.ContainsFunc(at.spans, isPaged):
		return paginate(at.data, at.spans), nil
	}
	return Stored{Data: compress(at.data, at.spans)}, nil
}

func (b *Block) read() ([]byte, *location, error) {
	at := b.location.Load()
	if at.Pack == nil {
		return at.data, at, nil
	}
	stored, err := b.fetch()
	if err != nil {
		return nil, at, err
	}
	data, err := stored.expand(b.size)
	if err != nil {
		err = at.damaged(err.Error())
	}
	return data, at, err
}

func (s Stored) expand(size int) ([]byte, error) {
	switch {
	case s.Directory > 0:
		return expandPages(s, size)
	case len(s.Data) != size:
		return expand(s.Data, size)
	}
	return s.Data, nil
}

// fetch reads all of a block that is in a pack.
func (b *Block) fetch() (Stored, error) {
	data := make([]byte, b.Address().Length)
	at, err := b.readStored(data, 0)
	if err == nil && wire.Checksum(data) != at.Sum {
		err = at.damaged("wrong block checksum")
	}
	return Stored{data, at.Directory}, err
}

// readStored reads some of the stored bytes, which are the same in every copy, and says which copy it has read.
func (b *Block) readStored(dst []byte, offset int) (Address, error) {
	for {
		at := b.location.Load()
		err := at.Pack.read(dst, at.Offset+int64(offset))
		// A pack may be removed as soon as its blocks have moved out.
		if err == nil || b.location.Load() == at {
			return at.Address, err
		}
	}
}

// Cached returns what Load would, if that needs no work.
func Cached[T any](b *Block) (value T, ok bool) {
	if p := b.parsed.Load(); p != nil {
		return p.use().(T), true
	}
	return value, false
}

// Load returns what parse makes of b, which it remembers for as long as the cache has room. The result may share
// the memory of parse's input, which is never reused.
func Load[T any](b *Block, parse func(*wire.Reader) T) (T, error) {
	if value, ok := Cached[T](b); ok {
		return value, nil
	}
	value, at, err := peek(b, parse)
	if err == nil {
		b.reads.Store(0)
		b.remember(&b.parsed, value, b.size, at)
	}
	return value, err
}

// remember puts in one of b's slots what was made of its bytes at a location.
func (b *Block) remember(slot *atomic.Pointer[parsed], value any, size int, at *location) {
	p := &parsed{value: value}
	switch {
	case !slot.CompareAndSwap(nil, p):
	case at.Pack != nil:
		at.Pack.cache.add(cacheEntry{slot, p, at.Pack, int64(size) + overhead})
	case b.location.Load() != at:
		slot.CompareAndSwap(p, nil)
	}
}

// Peek is like Load, for a pass over much data: it adds nothing to the cache.
func Peek[T any](b *Block, parse func(*wire.Reader) T) (T, error) {
	if p := b.parsed.Load(); p != nil {
		return p.value.(T), nil
	}
	value, _, err := peek(b, parse)
	return value, err
}

func peek[T any](b *Block, parse func(*wire.Reader) T) (T, *location, error) {
	var none T
	data, at, err := b.read()
	if err != nil {
		return none, at, err
	}
	r := wire.NewReader(wire.View(data))
	value := parse(r)
	if err := r.Finish(); err != nil {
		return none, at, b.Damaged(err)
	}
	return value, at, nil
}
