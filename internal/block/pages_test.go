package block

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/internal/wire"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inPack returns a block as it is read from a pack that holds nothing else. damage may change the stored bytes.
func inPack(t testing.TB, stored Stored, size int, damage func([]byte)) (*Block, *vfs.Fake) {
	fake, at := vfs.NewFake(), stored.Address()
	at.Pack = OpenPack(fake, "p", 1, 0, NewCache(0))
	at.Offset = wire.HeaderSize
	data := bytes.Clone(stored.Data)
	damage(data)
	check(t, errors.Join(at.Pack.Create(), at.Pack.Append(data), at.Pack.Finish()))
	return At(at, size), fake
}

func unharmed([]byte) {}

func text(n int, piece func(*rand.Rand) string) (data []byte) {
	for rng := rand.New(rand.NewPCG(4, 4)); len(data) < n; {
		data = append(data, piece(rng)...)
	}
	return data
}

func anyOf(list string) func(*rand.Rand) string {
	words := strings.Fields(list)
	return func(rng *rand.Rand) string { return words[rng.IntN(len(words))] + " " }
}

var texts = []struct {
	name  string
	piece func(*rand.Rand) string
	codec codec
	share float64 // the most of its size that it may keep
}{
	{"Latin", anyOf("carefully final deposits sleep among the regular ideas and quick foxes"), codecSymbols, 0.25},
	{"Cyrillic", anyOf("снег лежит на склонах гор и медленно становится льдом"), codecSymbols, 0.25},
	{"hexadecimal", func(rng *rand.Rand) string { return fmt.Sprintf("%016x", rng.Uint64()) }, codecSymbols, 0.6},
	{"zeros", func(rng *rand.Rand) string { return "\x00\xff\x00"[:rng.IntN(4)] }, codecSymbols, 0.3},
	{"passages", func(rng *rand.Rand) string { return fmt.Sprint(rng.IntN(99), rand.New(rand.NewPCG(1, 1)).Perm(99)) },
		codecZstd, 0.06},
	{"noise", func(rng *rand.Rand) string { return string([]byte{byte(rng.Uint32())}) }, codecRaw, 1.02},
}

func TestTextGetsTheCodecThatSuitsIt(t *testing.T) {
	for _, c := range texts {
		data := text(200_000, c.piece)
		stored := paginate(data, []wire.Span{{To: len(data)}})
		b, _ := inPack(t, stored, len(data), unharmed)
		pages, _, err := b.openPages()
		check(t, err)
		share := float64(len(stored.Data)) / float64(len(data))
		if got := pages.segments[1].codec; got != c.codec || share > c.share {
			t.Errorf("%s: codec %d keeps %.2f, want %d and at most %.2f", c.name, got, share, c.codec, c.share)
		}
		checkReads(t, b, data, []wire.Span{{To: len(data)}})
	}
}

// checkReads reads a block whole, and in parts of which some are neighbours.
func checkReads(t *testing.T, b *Block, data []byte, spans []wire.Span) {
	t.Helper()
	if whole, err := b.Read(); err != nil || !bytes.Equal(whole, data) {
		t.Fatalf("the block does not come back: %v", err)
	}
	pages, _, err := b.openPages()
	check(t, err)
	rng := rand.New(rand.NewPCG(5, 5))
	for _, s := range spans {
		width, at := max(s.Width, 1), 0
		count := (s.To - s.From) / width
		for range 60 {
			at = []int{rng.IntN(count), (at + 1) % count, count - 1}[rng.IntN(3)]
			from := s.From + at*width
			to := from + width*min(1<<rng.IntN(13), count-at)
			if got, err := pages.Text(from, to-from); err != nil || got != string(data[from:to]) {
				t.Fatalf("bytes %d..%d of a span of width %d do not come back: %v", from, to, s.Width, err)
			}
		}
	}
}

func TestAnyPartOfABlockCanBeReadAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for log, newSample := range samples {
		for size := range 8<<log + 1 {
			data, spans := newSample(rng, 5001, size)
			b, fake := inPack(t, paginate(data, spans), len(data), unharmed)
			checkReads(t, b, data, spans)
			pages, _, err := b.openPages()
			check(t, err)
			before := fake.BytesRead()
			_, err = pages.Word(spans[1].From+3000<<log, 1<<log)
			if read := fake.BytesRead() - before; err != nil || read > pageValues<<log+64 {
				t.Errorf("one integer of %d bits takes %d bytes to read: %v", size, read, err)
			}
		}
	}
}

func TestAFlippedByteFailsTheReadsThatNeedIt(t *testing.T) {
	data, spans := sample[uint16](rand.New(rand.NewPCG(6, 6)), 3000, 5)
	stored := paginate(data, spans)
	for at := 0; at < len(stored.Data); at += 7 {
		b, _ := inPack(t, stored, len(data), func(data []byte) { data[at] ^= 4 })
		pages, _, err := b.openPages()
		for i := 0; i < len(spans) && err == nil; i++ {
			_, err = pages.Text(spans[i].From, spans[i].To-spans[i].From)
		}
		if _, whole := b.Read(); !errors.Is(err, wire.ErrDamaged) || !errors.Is(whole, wire.ErrDamaged) {
			t.Fatalf("byte %d: the parts give %v, and the whole %v", at, err, whole)
		}
	}
}

func FuzzPages(f *testing.F) {
	for _, newSample := range samples {
		data, spans := newSample(rand.New(rand.NewPCG(2, 2)), 1100, 3)
		stored := paginate(data, spans)
		f.Add(stored.Data, uint16(stored.Directory), uint16(len(data)), uint16(spans[1].From))
	}
	f.Fuzz(func(t *testing.T, data []byte, directory, size, offset uint16) {
		b, _ := inPack(t, Stored{data, min(int(directory)+1, len(data))}, int(size), unharmed)
		b.location.Load().Directory = min(int(directory), len(data))
		b.location.Load().DirectorySum = wire.Checksum(data[:b.Address().Directory])
		whole, err := b.Read()
		if err == nil && len(whole) != int(size) {
			t.Fatalf("%d bytes, want %d", len(whole), size)
		}
		if pages, _, err := b.openPages(); err == nil {
			if part, err := pages.Text(int(offset), 8); err == nil && whole != nil &&
				part != string(whole[offset:][:8]) {
				t.Fatalf("the bytes at %d differ from those of the whole", offset)
			}
		}
	})
}

func TestTwoTextsCompressAsEachAlone(t *testing.T) {
	e, rng := new(symbolEncoder), rand.New(rand.NewPCG(7, 7))
	for _, kind := range texts {
		data := text(20_000, kind.piece)
		e.train(data[:10_000])
		some := func() []byte { return data[rng.IntN(19_000):][:rng.IntN(1<<rng.IntN(10))] }
		for range 100 {
			a, b := some(), some()
			gotA, gotB := e.compressTwo([]byte("a"), a, nil, b)
			if !bytes.Equal(gotA, e.compress([]byte("a"), a)) || !bytes.Equal(gotB, e.compress(nil, b)) {
				t.Fatalf("%s: %q and %q give other codes together", kind.name, a, b)
			}
		}
	}
}
