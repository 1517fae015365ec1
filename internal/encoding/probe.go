package encoding

import (
	"encoding/binary"
	"math"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/wire"
)

// Pages is the bytes of an encoded column, of which only parts are to be read.
type Pages interface {
	// Inline returns the bytes from an offset up to the next of the encoder's spans.
	Inline(offset int) string
	// Word reads an integer of some width.
	Word(offset, width int) (uint64, error)
	// Text reads some bytes.
	Text(offset, length int) (string, error)
}

// Probe reads single values of a column without loading it. It is safe for concurrent use.
type Probe struct {
	pages Pages
	kind  kind
	nulls int // the offset of their bits, or 0

	width int // of an element of data
	data  int // the offset of the array with an element for each row
	table int // that of the frames' bases, or of a lookup's values
	base  int64
	step  uint64

	// Of strings, or of a dictionary's entries.
	text, offsets, length int
}

// skimmer reads the fields of a column, and passes over its arrays.
type skimmer struct {
	*wire.Reader
	pages Pages
	end   int // the offset at which the reader's input ends
}

// skip passes over some bytes, and returns their offset.
func (s *skimmer) skip(n int) int {
	at := s.end - s.Left()
	if s.Err() == nil {
		rest := s.pages.Inline(at + n)
		s.Reader = wire.NewReader(rest)
		s.end = at + n + len(rest)
	}
	return at
}

func (s *skimmer) array(bytes int) int {
	s.Take(int(s.Byte()))
	return s.skip(bytes)
}

// NewProbe reads the fields of a column of that many rows. It returns nil if the encoding has to be loaded whole.
func NewProbe(pages Pages, t types.Type, rows int) (*Probe, error) {
	s := skimmer{Reader: wire.NewReader(""), pages: pages}
	s.skip(0)
	p := &Probe{pages: pages}
	if s.Bool() {
		p.nulls = s.array((rows + 7) / 8)
	}
	p.kind = s.Byte()
	class := types.Exact
	switch p.kind {
	case kindPacked:
		p.width, p.base, p.step = 1<<s.UpTo(3), s.Int(), s.Uint()
	case kindFrames:
		p.width, p.step = 1<<s.UpTo(2), s.Uint()
		p.table = s.array(8 * ((rows + frameRows - 1) / frameRows))
	case kindLookup:
		p.width, p.table = 1, s.array(8*s.UpTo(math.MaxUint8+1))
	case kindWides:
		p.width = 8 * s.UpTo(len(types.Wide{}))
		s.Require(p.width > 0)
	case kindFloats:
		p.width, class = 8, types.Float
	case kindStrings:
		p.skimStrings(&s, rows)
		s.Require(t.Class() == types.Bytes)
		return p, s.Err()
	case kindDictionary:
		p.width = 1 << s.UpTo(2)
		class = types.Bytes
		p.skimStrings(&s, s.UpTo(rows))
	default:
		return nil, s.Err()
	}
	p.data = s.array(rows * p.width)
	s.Require(t.Class() == class)
	return p, s.Err()
}

func (p *Probe) skimStrings(s *skimmer, count int) {
	p.text = s.skip(s.UpTo(math.MaxInt32))
	if s.Bool() {
		p.length = s.UpTo(math.MaxInt32)
	} else {
		p.offsets = s.array(4 * (count + 1))
	}
}

// Value returns one row's value.
func (p *Probe) Value(row int) (types.Value, error) {
	if p.nulls > 0 {
		if bits, err := p.pages.Word(p.nulls+row/8, 1); err != nil || bits>>(row%8)&1 != 0 {
			return types.Value{}, err
		}
	}
	switch p.kind {
	case kindStrings:
		return p.stringAt(row)
	case kindWides:
		return p.wideAt(row)
	}
	n, err := p.pages.Word(p.data+row*p.width, p.width)
	if err != nil {
		return types.Value{}, err
	}
	switch p.kind {
	case kindFrames:
		base, err := p.pages.Word(p.table+8*(row/frameRows), 8)
		return types.IntValue(int64(base + p.step*n)), err
	case kindLookup:
		n, err = p.pages.Word(p.table+8*int(n), 8)
		return types.IntValue(int64(n)), err
	case kindFloats:
		return types.FloatValue(math.Float64frombits(n)), nil
	case kindDictionary:
		return p.stringAt(int(n))
	}
	return types.IntValue(p.base + int64(p.step*n)), nil
}

func (p *Probe) stringAt(i int) (types.Value, error) {
	from, to := i*p.length, (i+1)*p.length
	if p.offsets > 0 {
		both, err := p.pages.Word(p.offsets+4*i, 8)
		if err != nil {
			return types.Value{}, err
		}
		from, to = int(uint32(both)), int(both>>32)
	}
	text, err := p.pages.Text(p.text+from, to-from)
	return types.StringValue(text), err
}

func (p *Probe) wideAt(row int) (types.Value, error) {
	data, err := p.pages.Text(p.data+row*p.width, p.width)
	if err != nil {
		return types.Value{}, err
	}
	var low types.Wide
	for i := range p.width / 8 {
		low[i] = binary.LittleEndian.Uint64([]byte(data[8*i:]))
	}
	return types.WideValue(extend(low[:p.width/8])), nil
}
