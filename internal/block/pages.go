package block

import (
	"encoding/binary"
	"slices"
	"sync"
	"unsafe"

	"github.com/firndb/firn/internal/wire"
)

// Pages reads parts of a block that lies in a pack. It is safe for concurrent use.
type Pages struct {
	block    *Block
	segments []segment
	cache    *pageCache
	number   uint64 // names the block in the cache
}

// A block is loaded whole once the reads of its pages have cost about as much as that does. If it must push others out
// of the cache, it waits until they have cost far more, or random reads would do nothing but load and evict.
const (
	bytesPerRead        = 4 << 10
	bytesPerReadCrowded = 64
)

// IsWorthLoading counts a use of a small part of b, and reports whether b is in memory or should now be loaded.
func (b *Block) IsWorthLoading() bool {
	at := b.location.Load()
	if at.Pack == nil || b.parsed.Load() != nil {
		return true
	}
	reads := int(b.reads.Add(1))
	return reads > b.size/bytesPerReadCrowded || reads > b.size/bytesPerRead+1 && at.Pack.cache.hasRoom(b.size)
}

// Outline prepares to read a small part of b. It returns what parse makes of b's pages, which it remembers for as long
// as the cache has room. If paged is false, the caller should use Load instead.
func Outline[T any](b *Block, parse func(*Pages) (T, error)) (outline T, paged bool, err error) {
	at := b.location.Load()
	if at.Directory == 0 || b.IsWorthLoading() {
		return outline, false, nil
	}
	if p := b.outline.Load(); p != nil {
		return p.use().(T), true, nil
	}
	pages, size, err := b.openPages()
	if err != nil {
		return outline, false, err
	}
	if outline, err = parse(pages); err != nil {
		return outline, false, pages.Damaged(err)
	}
	b.remember(&b.outline, outline, size, at)
	return outline, true, nil
}

// openPages reads the directory. It also returns how much memory the result may hold.
func (b *Block) openPages() (_ *Pages, size int, err error) {
	at := b.Address()
	directory := make([]byte, at.Directory)
	if at, err = b.readStored(directory, 0); err != nil {
		return nil, 0, err
	}
	if wire.Checksum(directory) != at.DirectorySum {
		return nil, 0, at.damaged("wrong checksum of a block's directory")
	}
	cache := &at.Pack.cache.pages
	b.number.CompareAndSwap(0, cache.lastBlock.Add(1))
	p := &Pages{block: b, cache: cache, number: b.number.Load()}
	if p.segments, err = parseDirectory(wire.View(directory), b.size, at.Length-at.Directory); err != nil {
		return nil, 0, p.Damaged(err)
	}
	size = len(directory) + len(p.segments)*overhead/2
	for i := range p.segments {
		if p.segments[i].symbols != nil {
			size += int(unsafe.Sizeof(symbolTable{}))
		}
	}
	return p, size, nil
}

// Damaged returns the error for a fault in what the pages hold.
func (p *Pages) Damaged(cause error) error { return p.block.Damaged(cause) }

// Inline returns the bytes from an offset up to the next span that has pages. It does no I/O.
func (p *Pages) Inline(offset int) string {
	for i := range p.segments {
		if s := &p.segments[i]; s.codec == codecInline && s.from <= offset && offset < s.to {
			return s.inline[offset-s.from:]
		}
	}
	return ""
}

// Read fills dst with the bytes at an offset. They must lie within one span, or between two, and cut no integer.
func (p *Pages) Read(dst []byte, offset int) error {
	if len(dst) == 0 {
		return nil
	}
	for i := range p.segments {
		switch s := &p.segments[i]; {
		case offset < s.from || offset+len(dst) > s.to:
		case s.codec == codecInline:
			copy(dst, s.inline[offset-s.from:])
			return nil
		default:
			return p.readSegment(dst, offset, s)
		}
	}
	return p.Damaged(wire.ErrMalformed)
}

// Word reads a little-endian integer of up to eight bytes.
func (p *Pages) Word(offset, width int) (uint64, error) {
	var word [8]byte
	err := p.Read(word[:width], offset)
	return binary.LittleEndian.Uint64(word[:]), err
}

// Text reads some bytes into a new string.
func (p *Pages) Text(offset, length int) (string, error) {
	if length < 0 || length > p.block.size {
		return "", p.Damaged(wire.ErrMalformed)
	}
	text := make([]byte, length)
	err := p.Read(text, offset)
	return wire.View(text), err
}

type pageBuffers struct{ stored, expanded []byte }

var idleBuffers = sync.Pool{New: func() any { return new(pageBuffers) }}

// maxIdleBuffer is the largest buffer that is kept for the next read.
const maxIdleBuffer = 256 << 10

// maxCachedPages is the most that one read puts in the cache.
const maxCachedPages = 4

func (p *Pages) readSegment(dst []byte, offset int, s *segment) error {
	first := (offset - s.from) / s.pageBytes
	name := pageName{p.number, s.from + first*s.pageBytes}
	for page := p.cache.find(name); page != nil; page = p.cache.find(name) {
		n := copy(dst, page[offset-name.from:])
		if n == len(dst) {
			return nil
		}
		dst, offset = dst[n:], offset+n
		first, name.from = first+1, offset
	}
	from, to := offset-s.from, offset-s.from+len(dst)
	last := (to - 1) / s.pageBytes
	keeps := last-first < maxCachedPages && p.cache.admits(name)
	if keeps {
		from = first * s.pageBytes
		to = last*s.pageBytes + s.pageLength(last)
	}
	buffers := idleBuffers.Get().(*pageBuffers)
	if err := p.expand(buffers, s, from, to); err != nil {
		return err
	}
	copy(dst, buffers.expanded[offset-s.from-from:])
	for at := 0; keeps && at < len(buffers.expanded); at += s.pageBytes {
		page := buffers.expanded[at:min(at+s.pageBytes, len(buffers.expanded))]
		p.cache.add(&expandedPage{pageName{p.number, name.from + at}, slices.Clone(page)})
	}
	if len(dst) <= maxIdleBuffer {
		idleBuffers.Put(buffers)
	}
	return nil
}

// expand reads the pages that hold the bytes from..to of a segment, all at once, and leaves those in b.expanded.
func (p *Pages) expand(b *pageBuffers, s *segment, from, to int) error {
	first, last := from/s.pageBytes, (to-1)/s.pageBytes
	start, end := int(s.bounds[first]), int(s.bounds[last+1])
	if end < start || end > int(s.bounds[len(s.bounds)-1]) {
		return p.Damaged(wire.ErrMalformed)
	}
	b.stored = slices.Grow(b.stored[:0], end-start)[:end-start]
	at, err := p.block.readStored(b.stored, p.block.Address().Directory+start)
	if err != nil {
		return err
	}
	b.expanded = b.expanded[:0]
	for k := first; k <= last; k++ {
		page, ok := s.page(k, b.stored, start)
		if ok && !hasChecksum(page, int(s.bounds[k])) {
			return wire.Damaged(at.Pack.path, at.Offset+int64(at.Directory)+int64(s.bounds[k]), "wrong page checksum")
		}
		if ok {
			base, length := k*s.pageBytes, s.pageLength(k)
			b.expanded, ok = s.expandPage(b.expanded, page, length, max(from-base, 0), min(to-base, length))
		}
		if !ok {
			return p.Damaged(wire.ErrMalformed)
		}
	}
	return nil
}

func hasChecksum(page []byte, offset int) bool {
	end := len(page) - sumBytes
	return binary.LittleEndian.Uint32(page[end:]) == pageChecksum(page[:end], offset)
}
