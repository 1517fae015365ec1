package block

import (
	"slices"

	"github.com/firndb/firn/internal/wire"
)

// A large block is stored as a directory followed by pages. Each span of the block is a segment, whose pages stand for
// equal numbers of bytes, are compressed alone, and end with a checksum. What lies between the spans is in the
// directory itself.

// codec says how a segment is stored. 1, 2, 4 and 8 are for integers of that many bytes.
type codec byte

const (
	codecRaw     codec = 0
	codecZstd    codec = 16
	codecSymbols codec = 17
	codecInline  codec = 18
)

const (
	// minPaged is the size from which a block has pages.
	minPaged = 8 << 10
	// maxInline is the longest span that is kept in the directory.
	maxInline = 2 << 10

	// What a page stands for. Reading one should cost little more than the system call does.
	pageValues    = 4 * frameLength
	rawPageBytes  = 1 << 10
	textPageBytes = 1 << 10
	zstdPageBytes = 16 << 10
	maxPageBytes  = 1 << 20

	// longText is the length from which pages are twice as large, since the first read of any takes the list of all.
	longText = 4 << 20

	sumBytes = 4
)

// segment is a stretch of a block.
type segment struct {
	from, to  int
	codec     codec
	inline    string
	pageBytes int
	bounds    []uint32 // where each page starts after the directory, and where the last one ends
	symbols   *symbolTable
}

func isPaged(s wire.Span) bool { return s.To-s.From > maxInline }

// paginate returns the stored form of a large block.
func paginate(data []byte, spans []wire.Span) Stored {
	var p paginator
	p.pages.Buf = make([]byte, 0, len(data)/2)
	done := 0
	for _, s := range spans {
		if isPaged(s) {
			p.putInline(data[done:s.From])
			p.putSpan(data[s.From:s.To], s.Width)
			done = s.To
		}
	}
	p.putInline(data[done:])
	return Stored{Data: append(p.directory.Buf, p.pages.Buf...), Directory: len(p.directory.Buf)}
}

type paginator struct {
	directory, pages wire.Writer
	bounds           []uint32
}

func (p *paginator) putInline(part []byte) {
	p.directory.Byte(byte(codecInline))
	p.directory.Bytes(part)
}

func (p *paginator) putSpan(part []byte, width int) {
	directory, pages := len(p.directory.Buf), len(p.pages.Buf)
	switch width {
	case wire.Opaque:
	case wire.Text:
		p.putText(part)
	default:
		p.putPages(codec(width), part, pageValues*width, func(page []byte) {
			packers[width].pack(&p.pages, wire.View(page))
		})
	}
	if size := len(p.pages.Buf) - pages; size > 0 && saves(size, len(part)) {
		return
	}
	p.directory.Buf, p.pages.Buf = p.directory.Buf[:directory], p.pages.Buf[:pages]
	p.putPages(codecRaw, part, rawPageBytes, func(page []byte) { p.pages.Buf = append(p.pages.Buf, page...) })
}

// putText writes nothing if a sample of the text does not shrink.
func (p *paginator) putText(text []byte) {
	// A page of zstd takes ten times as long to read, which only text that repeats long passages makes up for.
	const zstdAdvantage = 2.5
	e := symbolEncoders.Get().(*symbolEncoder)
	defer symbolEncoders.Put(e)
	before, after := e.train(text)
	sample := text[max(len(text)-zstdPageBytes, 0)/2:][:min(len(text), zstdPageBytes)]
	zstdShare := float64(len(appendZstd(nil, sample))) / float64(len(sample))
	switch {
	case zstdShare*zstdAdvantage < min(float64(after)/float64(before), 1):
		p.putPages(codecZstd, text, zstdPageBytes, func(page []byte) { p.pages.Buf = appendZstd(p.pages.Buf, page) })
	case saves(after, before):
		pageBytes := textPageBytes
		if len(text) > longText {
			pageBytes *= 2
		}
		p.putSymbolPages(e, text, pageBytes)
	}
}

// putSymbolPages compresses each second page together with the one before it.
func (p *paginator) putSymbolPages(e *symbolEncoder, text []byte, pageBytes int) {
	var ahead []byte // the codes of the next page, if they are known
	rest := text
	p.putPages(codecSymbols, text, pageBytes, func(page []byte) {
		rest = rest[len(page):]
		if len(ahead) == 0 {
			p.pages.Buf, ahead = e.compressTwo(p.pages.Buf, page, ahead, rest[:min(pageBytes, len(rest))])
			return
		}
		p.pages.Buf = append(p.pages.Buf, ahead...)
		ahead = ahead[:0]
	})
	e.marshal(&p.directory)
}

func (p *paginator) putPages(c codec, part []byte, pageBytes int, put func(page []byte)) {
	p.bounds = append(p.bounds[:0], uint32(len(p.pages.Buf)))
	for page := range slices.Chunk(part, pageBytes) {
		start := len(p.pages.Buf)
		put(page)
		p.pages.Fixed32(pageChecksum(p.pages.Buf[start:], start))
		p.bounds = append(p.bounds, uint32(len(p.pages.Buf)))
	}
	p.directory.Byte(byte(c))
	p.directory.Len(len(part))
	p.directory.Len(pageBytes)
	wire.PutArray(&p.directory, p.bounds)
}

// pageChecksum ties a page to its offset, so that another page of the block does not pass for it.
func pageChecksum(page []byte, offset int) uint32 { return wire.Checksum(page) + uint32(offset) }

// parseDirectory returns the segments of a block of some size, whose pages take that many bytes.
func parseDirectory(directory string, size, stored int) ([]segment, error) {
	r := wire.NewReader(directory)
	segments, at := make([]segment, 0, 5), 0
	for r.Left() > 0 {
		s := segment{from: at, codec: codec(r.Byte())}
		if s.codec == codecInline {
			s.inline = r.Text()
			at += len(s.inline)
		} else {
			at += s.parsePages(r, size-at, stored)
		}
		s.to = at
		segments = append(segments, s)
	}
	r.Require(at == size)
	return segments, r.Err()
}

func (s *segment) parsePages(r *wire.Reader, most, stored int) (length int) {
	length = r.UpTo(most)
	s.pageBytes = r.UpTo(maxPageBytes)
	if !r.Require(s.pageBytes > 0) {
		return 0
	}
	s.bounds = wire.Array[uint32](r, (length+s.pageBytes-1)/s.pageBytes+1)
	r.Require(len(s.bounds) > 0 && int(s.bounds[len(s.bounds)-1]) <= stored)
	switch s.codec {
	case codecRaw, codecZstd:
	case codecSymbols:
		s.symbols = parseSymbolTable(r)
	default:
		r.Require(int(s.codec) < len(packers) && packers[s.codec].unpack != nil)
	}
	return length
}

// pageLength returns how many bytes a page stands for.
func (s *segment) pageLength(page int) int { return min(s.pageBytes, s.to-s.from-page*s.pageBytes) }

// page cuts a page, with its checksum, out of the stored bytes from some offset on.
func (s *segment) page(page int, stored []byte, offset int) ([]byte, bool) {
	start, end := int(s.bounds[page])-offset, int(s.bounds[page+1])-offset
	if start < 0 || end > len(stored) || end-start < sumBytes {
		return nil, false
	}
	return stored[start:end], true
}

// expandPage appends the bytes from..to of a page, which comes with its checksum. It reports whether that is well
// formed.
func (s *segment) expandPage(dst, page []byte, length, from, to int) ([]byte, bool) {
	page = page[:len(page)-sumBytes]
	switch s.codec {
	case codecRaw:
		return append(dst, page[min(from, len(page)):min(to, len(page))]...), len(page) == length
	case codecSymbols:
		return s.symbols.expand(dst, wire.View(page), from, to)
	case codecZstd:
		start := len(dst)
		dst, err := expandZstd(slices.Grow(dst, length+expandSlack), page)
		if err != nil || len(dst) != start+length {
			return nil, false
		}
		return append(dst[:start], dst[start+from:start+to]...), true
	}
	width, r := int(s.codec), wire.NewReader(wire.View(page))
	count := r.UpTo(length / width)
	if !r.Require(count*width == length && from%width == 0 && to%width == 0) {
		return nil, false
	}
	return packers[width].unpack(r, dst, count, from/width, to/width), r.Err() == nil
}

// expandPages undoes paginate.
func expandPages(stored Stored, size int) ([]byte, error) {
	pages := stored.Data[stored.Directory:]
	segments, err := parseDirectory(wire.View(stored.Data[:stored.Directory]), size, len(pages))
	if err != nil {
		return nil, err
	}
	data := make([]byte, 0, size+expandSlack)
	for i := range segments {
		s := &segments[i]
		data = append(data, s.inline...)
		for k := range len(s.bounds) - 1 {
			page, ok := s.page(k, pages, 0)
			if ok {
				data, ok = s.expandPage(data, page, s.pageLength(k), 0, s.pageLength(k))
			}
			if !ok {
				return nil, wire.ErrMalformed
			}
		}
	}
	return data, nil
}
