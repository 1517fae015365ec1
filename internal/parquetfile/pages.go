package parquetfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/format"
)

// chunkReader decodes the pages of one leaf in one row group. It works on whole pages, where the library's readers give
// a value at a time, and it keeps a dictionary's codes.
type chunkReader struct {
	source io.ReaderAt
	size   int64 // of the file
	leaf   *field
	chunk  *chunk

	at       int64  // the offset of the next page
	window   []byte // what has been read from there on
	skipping bool   // so little is read ahead

	// What the pages have given: the values that are not NULL, and the levels of all. Where every value is there, the
	// definition levels are left empty.
	out                      *values
	count                    int
	definitions, repetitions []uint32

	dictionary values // set aside, once a page has done without it
	entries    int    // of the dictionary
	isCoded    bool   // out has the dictionary and codes

	buffer, page, scratch []byte
	codes                 []uint32
}

var idleReaders = sync.Pool{New: func() any { return new(chunkReader) }}

func newChunkReader(source io.ReaderAt, size int64, leaf *field, c *chunk, out *values) *chunkReader {
	r := idleReaders.Get().(*chunkReader)
	r.source, r.size, r.leaf, r.chunk, r.out = source, size, leaf, c, out
	r.at = c.DataOffset
	if c.DictionaryOffset > 0 && (c.DictionaryOffset < r.at || r.at <= 0) {
		r.at = c.DictionaryOffset
	}
	return r
}

func (r *chunkReader) release() {
	*r = chunkReader{
		definitions: r.definitions[:0], repetitions: r.repetitions[:0],
		buffer: r.buffer, page: r.page, scratch: r.scratch, codes: r.codes,
	}
	idleReaders.Put(r)
}

// padding is how far beyond their input the routines that unpack bits may look.
const padding = 32

func padded(buffer []byte, n int) []byte { return slices.Grow(buffer[:0], n+padding)[:n] }

// peek returns the next n bytes, or all that the file has left.
func (r *chunkReader) peek(n int64) ([]byte, error) {
	const readAhead = 1 << 20
	if r.at < 0 || r.at >= r.size {
		return nil, errDamaged
	}
	n = min(n, r.size-r.at)
	if int64(len(r.window)) < n {
		length := n
		if !r.skipping {
			length = min(max(n, min(r.chunk.Bytes, readAhead)), r.size-r.at)
		}
		r.buffer = padded(r.buffer, int(length))
		if _, err := r.source.ReadAt(r.buffer, r.at); err != nil {
			return nil, fmt.Errorf("reading at offset %d: %w", r.at, err)
		}
		r.window = r.buffer
	}
	return r.window[:n], nil
}

func (r *chunkReader) advance(n int) {
	r.at += int64(n)
	r.window = r.window[min(n, len(r.window)):]
}

func (r *chunkReader) nextHeader() (h format.PageHeader, _ error) {
	const longest = 64 << 20 // a header has statistics, which have whole values
	for length := int64(128); ; length *= 16 {
		data, err := r.peek(length)
		if err != nil {
			return h, err
		}
		h = format.PageHeader{}
		n, err := unmarshal(data, &h)
		switch {
		case err != nil && int64(len(data)) == length && length < longest:
			continue
		case err != nil, h.CompressedPageSize < 0, h.UncompressedPageSize < 0:
			return h, errDamaged
		case r.chunk.Codec != format.Uncompressed && int64(h.UncompressedPageSize) > r.chunk.ExpandedBytes:
			return h, errDamaged
		}
		r.advance(n)
		return h, nil
	}
}

// read decodes the pages that have the values from..to, and returns how many values lie before the first of them.
func (r *chunkReader) read(from, to int64) (skipped int64, _ error) {
	r.skipping = from > 0
	for skipped+int64(r.count) < to {
		h, err := r.nextHeader()
		if err != nil {
			return 0, err
		}
		count := int64(h.DataPageHeader.V.NumValues) + int64(h.DataPageHeaderV2.V.NumValues)
		if count < 0 || skipped+int64(r.count)+count > r.chunk.Values {
			return 0, errDamaged
		}
		if h.Type == format.DictionaryPage || count > 0 && skipped+count > from || r.count > 0 {
			r.skipping = r.skipping && count == 0
			if err := r.readPage(&h, int(count)); err != nil {
				return 0, err
			}
		} else {
			skipped += count
		}
		r.advance(int(h.CompressedPageSize))
	}
	if r.isCoded && len(r.out.Codes) == 0 {
		flatten(r.out)
	}
	return skipped, nil
}

func (r *chunkReader) readPage(h *format.PageHeader, count int) error {
	data, err := r.peek(int64(h.CompressedPageSize))
	switch {
	case err != nil:
		return err
	case len(data) < int(h.CompressedPageSize):
		return errDamaged
	case h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(data):
		return errors.New("a page does not match its checksum")
	case h.Type == format.DataPageV2:
		return r.readPageV2(h, data, count)
	case h.Type != format.DataPage && h.Type != format.DictionaryPage || count == 0 && h.Type == format.DataPage:
		return nil
	}
	if data, err = r.expand(data, int(h.UncompressedPageSize)); err != nil {
		return err
	}
	if h.Type == format.DictionaryPage {
		return r.readDictionary(data, int(h.DictionaryPageHeader.V.NumValues))
	}
	page := &h.DataPageHeader.V
	repetitions, data, err := cutLevels(data, r.leaf.repetition, page.RepetitionLevelEncoding, count)
	if err != nil {
		return err
	}
	definitions, data, err := cutLevels(data, r.leaf.definition, page.DefinitionLevelEncoding, count)
	if err != nil {
		return err
	}
	return r.readData(repetitions, definitions, data, page.Encoding, count)
}

func (r *chunkReader) readPageV2(h *format.PageHeader, data []byte, count int) (err error) {
	page := &h.DataPageHeaderV2.V
	middle := int(page.RepetitionLevelsByteLength)
	end := middle + int(page.DefinitionLevelsByteLength)
	if middle < 0 || end < middle || end > len(data) || end > int(h.UncompressedPageSize) {
		return errDamaged
	}
	rest := data[end:]
	if isCompressed := page.IsCompressed.V || !page.IsCompressed.Valid; isCompressed && len(rest) > 0 {
		if rest, err = r.expand(rest, int(h.UncompressedPageSize)-end); err != nil {
			return err
		}
	}
	return r.readData(data[:middle], data[middle:end], rest, page.Encoding, count)
}

// cutLevels takes the levels from the start of a page of the first version.
func cutLevels(data []byte, most uint32, encoding format.Encoding, count int) (levels, rest []byte, _ error) {
	switch {
	case most == 0:
		return nil, data, nil
	case encoding == format.BitPacked:
		return repackLevels(data, bits.Len32(most), count)
	case len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4:
		return nil, nil, errDamaged
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

// repackLevels turns levels of the oldest encoding, which fills bytes from the top, into runs of one.
func repackLevels(data []byte, width, count int) (levels, rest []byte, _ error) {
	end := (count*width + 7) / 8
	if end > len(data) {
		return nil, nil, errDamaged
	}
	for i := range count {
		var level byte
		for at := i * width; at < (i+1)*width; at++ {
			level = level<<1 | data[at/8]>>(7-at%8)&1
		}
		levels = append(levels, 1<<1, level)
	}
	return levels, data[end:], nil
}

func (r *chunkReader) readDictionary(data []byte, entries int) error {
	if r.count > 0 || r.isCoded || entries < 0 {
		return errDamaged
	}
	r.entries, r.isCoded = entries, true
	return r.appendPlain(data, entries)
}

func (r *chunkReader) readData(repetitions, definitions, data []byte, encoding format.Encoding, count int) (err error) {
	if most := r.leaf.repetition; most > 0 {
		if r.repetitions, err = appendHybrid(r.repetitions, repetitions, bits.Len32(most), count); err != nil {
			return err
		}
	}
	present, err := r.readDefinitions(definitions, count)
	r.count += count
	if err != nil || present == 0 {
		return err
	}
	//nolint:staticcheck // the deprecated encodings are what older files have
	if encoding == format.PlainDictionary || encoding == format.RLEDictionary {
		return r.appendCodes(data, present)
	}
	if r.isCoded { // the writer has given up on its dictionary
		r.dictionary = values{
			Ints: slices.Clone(r.out.Ints), Floats: slices.Clone(r.out.Floats),
			Text: r.out.Text, Offsets: r.out.Offsets,
		}
		r.isCoded = false
		if err := r.checkCodes(r.out.Codes); err != nil {
			return err
		}
		flatten(r.out)
	}
	if err := r.appendValues(data, encoding, present); err != nil {
		return err
	}
	if len(r.out.Text) > math.MaxUint32 {
		return errors.New("it has over 4 GB of text in one row group")
	}
	return nil
}

// readDefinitions returns how many of a page's values are not NULL.
func (r *chunkReader) readDefinitions(data []byte, count int) (present int, err error) {
	most := r.leaf.definition
	if most == 0 || len(r.definitions) == 0 && isOneRun(data, most, count) {
		return count, nil
	}
	for len(r.definitions) < r.count {
		r.definitions = append(r.definitions, most)
	}
	if r.definitions, err = appendHybrid(r.definitions, data, bits.Len32(most), count); err != nil {
		return 0, err
	}
	for _, level := range r.definitions[r.count:] {
		if level == most {
			present++
		}
	}
	if present == len(r.definitions) {
		r.definitions = r.definitions[:0]
	}
	return present, nil
}

func (r *chunkReader) checkCodes(codes []uint32) error {
	if len(codes) > 0 && int(slices.Max(codes)) >= r.entries {
		return errDamaged
	}
	return nil
}

func (r *chunkReader) appendCodes(data []byte, count int) (err error) {
	if len(data) == 0 || r.entries == 0 {
		return errDamaged
	}
	if r.isCoded { // whoever looks the codes up checks them
		r.out.Codes, err = appendHybrid(r.out.Codes, data[1:], int(data[0]), count)
		return err
	}
	if r.codes, err = appendHybrid(r.codes[:0], data[1:], int(data[0]), count); err != nil {
		return err
	}
	if err := r.checkCodes(r.codes); err != nil {
		return err
	}
	for _, code := range r.codes {
		switch d := &r.dictionary; {
		case len(d.Ints) > 0:
			r.out.Ints = append(r.out.Ints, d.Ints[code])
		case len(d.Floats) > 0:
			r.out.Floats = append(r.out.Floats, d.Floats[code])
		default:
			r.out.AppendText(string(entry(d, int(code))))
		}
	}
	return nil
}
