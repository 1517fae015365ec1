package block

import (
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/firndb/firn/internal/wire"
)

// In memory a block is laid out to be used as it lies, and on disk to be small. The compressed form of a block without
// pages is its size, then segments that each start with their codec.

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
		if s.Width == wire.Opaque {
			continue
		}
		w.Byte(byte(codecRaw))
		w.Bytes(data[done:s.From])
		start, part := len(w.Buf), data[s.From:s.To]
		if s.Width == wire.Text {
			w.Byte(byte(codecZstd))
			w.Bytes(appendZstd(nil, part))
		} else {
			w.Byte(byte(s.Width))
			packers[s.Width].pack(&w, wire.View(part))
		}
		done = s.To
		if !saves(len(w.Buf)-start, len(part)) {
			w.Buf, done = w.Buf[:start], s.From
		}
	}
	w.Byte(byte(codecRaw))
	w.Bytes(data[done:])
	if !saves(len(w.Buf), len(data)) {
		return data
	}
	return w.Buf
}

func saves(after, before int) bool { return after < before-before/16 }

func appendZstd(dst, text []byte) []byte {
	z := zstdWriters.Get().(*zstd.Encoder)
	defer zstdWriters.Put(z)
	return z.EncodeAll(text, dst)
}

// expandZstd fails if dst has no room for the text.
func expandZstd(dst, frame []byte) ([]byte, error) {
	z := zstdReaders.Get().(*zstd.Decoder)
	defer zstdReaders.Put(z)
	return z.DecodeAll(frame, dst)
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
		switch c := codec(r.Byte()); {
		case c == codecRaw:
			data = append(data, r.Text()...)
		case c == codecZstd:
			var err error
			data, err = expandZstd(data, wire.Words[byte](r.Text()))
			r.Require(err == nil)
		case r.Require(int(c) < len(packers) && packers[c].unpack != nil):
			count := r.UpTo((size - len(data)) / int(c))
			data = packers[c].unpack(r, data, count, 0, count)
		}
	}
	r.Require(len(data) == size)
	return data, r.Err()
}
