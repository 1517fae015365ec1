package block

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/firndb/firn/internal/wire"
)

// sample returns text and two arrays: one of random numbers of some bits, and one that rises by such numbers.
func sample[T unsigned](rng *rand.Rand, n, size int) (data []byte, spans []wire.Span) {
	var w wire.Writer
	for range n / 8 {
		w.Buf = fmt.Appendf(w.Buf, "request %d was served; ", rng.IntN(50))
	}
	spans = append(spans, wire.Span{To: len(w.Buf)})
	random := make([]T, n)
	rising := make([]T, n)
	sum := T(rng.Uint64())
	for i := range n {
		random[i] = T(rng.Uint64() >> (64 - size))
		sum += random[i]
		rising[i] = sum
	}
	spans = append(spans, wire.PutArray(&w, random), wire.PutArray(&w, rising))
	w.String("the end")
	return w.Buf, spans
}

var samples = []func(*rand.Rand, int, int) ([]byte, []wire.Span){
	sample[uint8], sample[uint16], sample[uint32], sample[uint64],
}

func TestCompressionLosesNothingAndPacksTightly(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for log, newSample := range samples {
		for size := range 8<<log + 1 {
			for _, n := range []int{1, 255, 257, 4000} {
				data, spans := newSample(rng, n, size)
				stored := compress(data, spans)
				if limit := n * (2*size + 8) / 8; n == 4000 && size <= 6<<log && len(stored) > limit {
					t.Errorf("%d numbers of %d bits take %d bytes, over %d", n, size, len(stored), limit)
				}
				if len(stored) == len(data) {
					continue
				}
				if back, err := expand(stored, len(data)); err != nil || !bytes.Equal(back, data) {
					t.Fatalf("%d numbers of %d bits in %d bytes do not come back: %v", n, size, 1<<log, err)
				}
			}
		}
	}
}

func FuzzExpand(f *testing.F) {
	for _, newSample := range samples {
		data, spans := newSample(rand.New(rand.NewPCG(2, 2)), 300, 3)
		f.Add(compress(data, spans), uint16(len(data)))
	}
	f.Fuzz(func(t *testing.T, stored []byte, size uint16) {
		if data, err := expand(stored, int(size)); err == nil && len(data) != int(size) {
			t.Fatalf("%d bytes, want %d", len(data), size)
		}
	})
}

func BenchmarkIntegers(b *testing.B) {
	for log, newSample := range samples {
		data, spans := newSample(rand.New(rand.NewPCG(3, 3)), 65536, 5<<log)
		s := spans[1]
		data = data[s.From:s.To]
		spans = []wire.Span{{To: s.To - s.From, Width: s.Width}}
		stored := compress(data, spans)
		b.Run(fmt.Sprint("compress/", 8<<log), func(b *testing.B) {
			for b.Loop() {
				compress(data, spans)
			}
		})
		b.Run(fmt.Sprint("expand/", 8<<log), func(b *testing.B) {
			for b.Loop() {
				if _, err := expand(stored, len(data)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
