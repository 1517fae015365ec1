package encoding

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/firndb/firn/internal/wire"
)

// spannedBytes is Pages over bytes at hand. Like a block's, Inline gives nothing of the spans.
type spannedBytes struct {
	data  string
	spans []wire.Span
}

func (b spannedBytes) Inline(offset int) string {
	offset = min(offset, len(b.data))
	for _, s := range b.spans {
		if offset < s.To {
			return b.data[offset:max(offset, s.From)]
		}
	}
	return b.data[offset:]
}

func (b spannedBytes) Text(offset, length int) (string, error) {
	if offset < 0 || length < 0 || offset+length > len(b.data) {
		return "", wire.ErrMalformed
	}
	return b.data[offset:][:length], nil
}

func (b spannedBytes) Word(offset, width int) (uint64, error) {
	var word [8]byte
	text, err := b.Text(offset, width)
	copy(word[:], text)
	return binary.LittleEndian.Uint64(word[:]), err
}

func TestAProbeReadsWhatTheColumnHolds(t *testing.T) {
	var e Encoder
	probed := map[kind]bool{}
	for seed, s := range shapes {
		for _, nulls := range []float64{0, 0.2} {
			values := s.generate(rand.New(rand.NewPCG(6, uint64(seed))), 9000, nulls)
			data, _ := e.Encode(s.typ, vectorOf(s.typ, values))
			p, err := NewProbe(spannedBytes{string(data), e.Spans()}, s.typ, len(values))
			if err != nil {
				t.Fatalf("%s: %v", s.name, err)
			}
			for row := 0; p != nil && row < len(values); row++ {
				probed[p.kind] = true
				if got, err := p.Value(row); got != values[row] || err != nil {
					t.Fatalf("%s: row %d is %v (%v), want %v", s.name, row, got, err, values[row])
				}
			}
		}
	}
	if len(probed) != 7 {
		t.Errorf("only the encodings %v were probed", probed)
	}
}

func FuzzProbe(f *testing.F) {
	const rows = 40
	for i, s := range shapes {
		values := s.generate(rand.New(rand.NewPCG(4, 4)), rows, float64(i%2)/4)
		data, _ := new(Encoder).Encode(s.typ, vectorOf(s.typ, values))
		f.Add(data, uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, which uint8) {
		typ := shapes[int(which)%len(shapes)].typ
		r := wire.NewReader(string(data))
		c := Parse(r, typ, rows)
		p, err := NewProbe(spannedBytes{data: string(data)}, typ, rows)
		for row := 0; p != nil && err == nil && row < rows; row++ {
			if v, err := p.Value(row); r.Finish() == nil && (err != nil || v != c.Value(row)) {
				t.Fatalf("row %d is probed as %v (%v), and reads as %v", row, v, err, c.Value(row))
			}
		}
	})
}
