package parquetfile

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// footer is the part of Parquet's FileMetaData that reading needs. The library's own types cannot tell a count of NULLs
// that is missing from one of 0, nor whether a bound is exact.
type footer struct {
	Schema       thrift.Slice[format.SchemaElement] `thrift:"2,required"`
	RowGroups    thrift.Slice[rowGroup]             `thrift:"4,required"`
	Metadata     thrift.Slice[keyValue]             `thrift:"5,optional"`
	CreatedBy    string                             `thrift:"6,optional"`
	ColumnOrders thrift.Slice[columnOrder]          `thrift:"7,optional"`
	Encryption   *struct{}                          `thrift:"8,optional"`
}

type keyValue struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type columnOrder struct {
	OfType *struct{} `thrift:"1,optional"`
}

type rowGroup struct {
	Columns thrift.Slice[columnChunk] `thrift:"1,required"`
	Rows    int64                     `thrift:"3,required"`
}

type columnChunk struct {
	OtherFile string `thrift:"1,optional"`
	Chunk     chunk  `thrift:"3,optional"`
}

// chunk describes one leaf's values in one row group.
type chunk struct {
	Codec            format.CompressionCodec `thrift:"4,required"`
	Values           int64                   `thrift:"5,required"`
	ExpandedBytes    int64                   `thrift:"6,required"`
	Bytes            int64                   `thrift:"7,required"`
	DataOffset       int64                   `thrift:"9,required"`
	DictionaryOffset int64                   `thrift:"11,optional"`
	Statistics       statistics              `thrift:"12,optional"`
}

type statistics struct {
	SignedMax  []byte             `thrift:"1,optional"` // older writers' bounds, which compare all values as signed
	SignedMin  []byte             `thrift:"2,optional"`
	Nulls      thrift.Null[int64] `thrift:"3,optional"`
	Distinct   int64              `thrift:"4,optional"`
	Max        []byte             `thrift:"5,optional"`
	Min        []byte             `thrift:"6,optional"`
	IsMaxExact thrift.Null[bool]  `thrift:"7,optional"`
	IsMinExact thrift.Null[bool]  `thrift:"8,optional"`
}

var errDamaged = errors.New("the file is damaged")

func readFooter(r io.ReaderAt, size int64) (*footer, error) {
	var end [8]byte // the footer's length, and the magic
	if size < int64(len(end)) {
		return nil, errors.New("it is too short")
	}
	if _, err := r.ReadAt(end[:], size-int64(len(end))); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(end[:]))
	switch magic := string(end[4:]); {
	case magic == "PARE":
		return nil, errEncrypted
	case magic != "PAR1":
		return nil, errors.New("it does not end with PAR1, so it is of another format or cut short")
	case length > size-int64(len(end)):
		return nil, errDamaged
	}
	data := make([]byte, length)
	if _, err := r.ReadAt(data, size-int64(len(end))-length); err != nil {
		return nil, err
	}
	f := new(footer)
	if _, err := unmarshal(data, f); err != nil {
		return nil, err
	}
	if f.Encryption != nil {
		return nil, errEncrypted
	}
	return f, nil
}

var errEncrypted = errors.New("it is encrypted")

// unmarshal reads a structure from the start of data, whose memory it shares, and returns its length.
func unmarshal(data []byte, into any) (int, error) {
	r := new(thrift.CompactProtocol).NewReaderFromBytes(data).(thriftReader)
	err := thrift.NewDecoder(boundedLists{r, len(data)}).Decode(into)
	return r.BytesRead(), err
}

// boundedLists refuses a list that is longer than the input, for which the decoder would first make room.
type boundedLists struct {
	thriftReader
	most int
}

// thriftReader is a reader of bytes. The decoder skips a string only by its Discard.
type thriftReader interface {
	thrift.BytesReader
	Discard(n int) (int, error)
}

func (r boundedLists) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if int(list.Size) > r.most {
		return list, io.ErrUnexpectedEOF
	}
	return list, err
}
