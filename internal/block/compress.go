package block

import (
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/firndb/firn/internal/wire"
)

// In memory a block is laid out to be used as it lies, and on disk to be small. Its compressed form is its size, then
// segments that each start with one of these bytes, or with the width of the integers that it packs.
const (
	segmentRaw  = 0
	segmentZstd = 16
)

// Neither of these starts a goroutine, and a pool lets go of their tables when they fall idle.
var (
	zstdWriters = sync.Pool{New: func() any {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20), zstd.WithAllLitEntropyCompression(true))
		return w // only a wrong option fails
	}}
	zstdReaders = sync.Pool{New: func() any {
		r, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		return r // likewise
	}}
)

// compress returns data itself, unless compressing saves enough to be worth undoing.
func compress(data []byte, spans []wire.Span) []byte {
	if len(spans) == 0 {
		return data
	}
	w, done := wire.Writer{Buf: make([]byte, 0, len(data)/2)}, 0
	w.Len(len(data))
	for _, s := range spans {
		w.Byte(segmentRaw)
		w.Bytes(data[done:s.From])
		start, part := len(w.Buf), data[s.From:s.To]
		if s.Width == 0 {
			putText(&w, part)
		} else {
			w.Byte(byte(s.Width))
			packers[s.Width].pack(&w, wire.View(part))
		}
		done = s.To
		if !saves(len(w.Buf)-start, len(part)) {
			w.Buf, done = w.Buf[:start], s.From
		}
	}
	w.Byte(segmentRaw)
	w.Bytes(data[done:])
	if !saves(len(w.Buf), len(data)) {
		return data
	}
	return w.Buf
}

func saves(after, before int) bool { return after < before-before/16 }

func putText(w *wire.Writer, text []byte) {
	z := zstdWriters.Get().(*zstd.Encoder)
	defer zstdWriters.Put(z)
	w.Byte(segmentZstd)
	w.Bytes(z.EncodeAll(text, make([]byte, 0, len(text)/2)))
}

// expandSlack lets the decompressor copy in whole words.
const expandSlack = 32

// expand undoes compress.
func expand(stored []byte, size int) ([]byte, error) {
	r := wire.NewReader(wire.View(stored))
	if !r.Require(r.Uint() == uint64(size)) {
		return nil, r.Err()
	}
	data := make([]byte, 0, size+expandSlack)
	for r.Left() > 0 && len(data) <= size {
		switch kind := int(r.Byte()); {
		case kind == segmentRaw:
			data = append(data, r.Text()...)
		case kind == segmentZstd:
			data = takeText(r, data)
		case r.Require(kind < len(packers) && packers[kind].unpack != nil):
			data = packers[kind].unpack(r, data, r.UpTo((size-len(data))/kind))
		}
	}
	r.Require(len(data) == size)
	return data, r.Err()
}

func takeText(r *wire.Reader, dst []byte) []byte {
	z := zstdReaders.Get().(*zstd.Decoder)
	defer zstdReaders.Put(z)
	dst, err := z.DecodeAll(wire.Words[byte](r.Text()), dst)
	r.Require(err == nil)
	return dst
}
