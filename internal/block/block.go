// Package block keeps immutable runs of bytes, such as an encoded column or a piece of an index. A block starts in
// memory, and may move to a pack file and from one pack to another while it is being read.
package block

import (
	"sync/atomic"

	"github.com/firndb/firn/internal/wire"
)

// Block is an immutable run of bytes, and what they were last parsed into.
type Block struct {
	size     int
	location atomic.Pointer[location]
	parsed   atomic.Pointer[parsed]
}

// Address is where a block lies on disk.
type Address struct {
	Pack   *Pack // nil for a block in memory
	Offset int64
	Length int // less than the block's size if it is compressed
	Sum    uint32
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

// New returns a block in memory, which takes over data. The spans, which ascend, are compressed on their way to a pack.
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

// Move points b at a copy of it on disk, and lets go of its memory.
func (b *Block) Move(p Address) {
	b.location.Store(&location{Address: p})
	b.parsed.Store(nil)
}

// Read returns the bytes, which are only to be read. From a pack they come verified, and past the cache.
func (b *Block) Read() ([]byte, error) {
	data, _, err := b.read()
	return data, err
}

// Stored returns the bytes as a pack holds them, which may be compressed.
func (b *Block) Stored() ([]byte, error) {
	data, h, err := b.fetch()
	if h.Pack == nil {
		data = compress(data, h.spans)
	}
	return data, err
}

func (b *Block) read() ([]byte, *location, error) {
	data, h, err := b.fetch()
	if err == nil && len(data) != b.size {
		if data, err = expand(data, b.size); err != nil {
			err = wire.Damaged(h.Pack.path, h.Offset, err.Error())
		}
	}
	return data, h, err
}

func (b *Block) fetch() ([]byte, *location, error) {
	for {
		h := b.location.Load()
		if h.Pack == nil {
			return h.data, h, nil
		}
		data, err := h.Pack.read(h.Address)
		// A pack may be removed as soon as its blocks have moved out.
		if err == nil || b.location.Load() == h {
			return data, h, err
		}
	}
}

// Load returns what parse makes of b, which it remembers for as long as the cache has room. The result may share
// the memory of parse's input, which is never reused.
func Load[T any](b *Block, parse func(*wire.Reader) T) (T, error) { return LoadIn(nil, b, parse) }

// LoadIn is like Load, and counts the block in a group, which may be nil.
func LoadIn[T any](group *Group, b *Block, parse func(*wire.Reader) T) (T, error) {
	if p := b.parsed.Load(); p != nil {
		if !p.used.Load() {
			p.used.Store(true)
		}
		return p.value.(T), nil
	}
	value, h, err := peek(b, parse)
	if err != nil {
		return value, err
	}
	p := &parsed{value: value}
	if b.parsed.CompareAndSwap(nil, p) {
		if h.Pack != nil {
			h.Pack.cache.add(cacheEntry{b, p, h.Pack, group})
		} else if b.location.Load() != h {
			b.parsed.CompareAndSwap(p, nil)
		}
	}
	return value, nil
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
	data, h, err := b.read()
	if err != nil {
		return none, h, err
	}
	r := wire.NewReader(wire.View(data))
	value := parse(r)
	if err := r.Finish(); err != nil {
		if h.Pack != nil {
			err = wire.Damaged(h.Pack.path, h.Offset, err.Error())
		}
		return none, h, err
	}
	return value, h, nil
}
