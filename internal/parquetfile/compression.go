package parquetfile

import (
	"encoding/binary"

	"github.com/klauspost/compress/snappy"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// expand returns a page's bytes, which are valid until the next page is read.
func (r *chunkReader) expand(data []byte, size int) (page []byte, err error) {
	if r.chunk.Codec == format.Uncompressed {
		return data, nil
	}
	r.page = padded(r.page, size)
	switch r.chunk.Codec {
	case format.Snappy:
		if n, err := snappy.DecodedLen(data); err != nil || n != size {
			return nil, errDamaged
		}
		page, err = snappy.Decode(r.page, data)
	case format.Lz4, format.Lz4Raw:
		// The older codec is Hadoop's frames from some writers, and one bare block from others.
		if r.chunk.Codec == format.Lz4 && expandHadoopFrames(r.page, data) {
			return r.page, nil
		}
		var n int
		n, err = lz4.UncompressBlock(data, r.page)
		page = r.page[:max(n, 0)]
	default:
		page, err = parquet.LookupCompressionCodec(r.chunk.Codec).Decode(r.page[:0], data)
	}
	if err == nil && len(page) != size {
		return nil, errDamaged
	}
	return page, err
}

// expandHadoopFrames reports whether data is LZ4 blocks, each after its two sizes, that fill dst.
func expandHadoopFrames(dst, data []byte) bool {
	const header = 8
	for len(data) >= header {
		size, stored := int(binary.BigEndian.Uint32(data)), int(binary.BigEndian.Uint32(data[4:]))
		if size > len(dst) || stored > len(data)-header {
			return false
		}
		if n, err := lz4.UncompressBlock(data[header:header+stored], dst[:size]); err != nil || n != size {
			return false
		}
		dst, data = dst[size:], data[header+stored:]
	}
	return len(dst) == 0 && len(data) == 0
}
