package csv

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

var (
	tabs   = Format{FieldEnd: "\t", Escape: `\`, LineEnd: "\n"}
	commas = Format{FieldEnd: ",", Quote: `"`, Escape: `\`, LineEnd: "\n"}
	sheet  = Format{FieldEnd: ";", Quote: `"`, Escape: `"`, LineEnd: "\r\n"}
	odd    = Format{FieldEnd: "||", Quote: `"`, Escape: `\`, LineStart: ">", LineEnd: "$\n"}

	strict = Format{FieldEnd: ",", Quote: `"`, LineEnd: "\n", Strict: true}

	formats = []Format{tabs, commas, sheet, odd}
)

func show(fields []Field) string {
	var out []string
	for _, f := range fields {
		if f.Null {
			out = append(out, "null")
		} else {
			out = append(out, fmt.Sprintf("<%s>", f.Text))
		}
	}
	return strings.Join(out, "")
}

// read returns each record with the number of its line.
func read(text string, format Format, size int) (records []string) {
	s := NewSplitter(strings.NewReader(text), format, size)
	for chunk, err := s.Next(); !errors.Is(err, io.EOF); chunk, err = s.Next() {
		r := NewReader(format, chunk)
		for fields, err := r.Next(); fields != nil || err != nil; fields, err = r.Next() {
			if err != nil {
				return append(records, fmt.Sprint(r.Line(), " ", err))
			}
			records = append(records, fmt.Sprint(r.Line(), show(fields)))
		}
	}
	return records
}

func TestRecords(t *testing.T) {
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{tabs, "a\\\tb\t\\N\tNULL\t\n\\n\\q", "1<a\tb>null<NULL><> 2<\nq>"},
		{commas, "\"a\n\"\"b\",NULL,\"NULL\"\r\nx\"y,\"p\"q\"\r\n", "1<a\n\"b>null<NULL> 3<x\"y><p\"q>"},
		{commas, "a\n\n\"b,c\n", "1<a> 2<> 3 a quoted field is never closed"},
		{sheet, "c:\\new;\"1;2\"\r\n", "1<c:\\new><1;2>"},
		{strict, "\"a\" , \"b\"\r\r\n c,\"\"\n", "1<a><b> 2< c><>"},
		{strict, "a\n\"b\" c\n\"d\"\n", "1<a> 2 a field goes on after its closing quote"},
		{strict, "a\nb\rc\n", "1<a> 2 the line ends otherwise than the first does"},
		{odd, "skipped$\nxx>a|b||c$\n", "2<a|b><c>"},
	} {
		if got := strings.Join(read(c.text, c.format, 1<<10), " "); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func noise(random *rand.Rand, n int) string {
	const alphabet = "aN ,;\t\"\"\\\n\n\r|$>\x00"
	out := make([]byte, random.IntN(n))
	for i := range out {
		out[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(out)
}

func checkChunking(t *testing.T, text string, format Format, size int) {
	t.Helper()
	whole := fmt.Sprint(read(text, format, len(text)+1))
	cut := fmt.Sprint(read(text, format, size))
	if whole != cut {
		t.Fatalf("%q as %#v in chunks of %d:\n%q, but whole\n%q", text, format, size, cut, whole)
	}
}

func TestChunksDoNotChangeRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 20000 {
		checkChunking(t, noise(random, 40), formats[i%len(formats)], 1+random.IntN(12))
		checkChunking(t, noise(random, 40), strict, 1+random.IntN(12))
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 4000 {
		format := formats[i%len(formats)]
		fields := []Field{{Text: noise(random, 8)}, {Null: true}, {Text: noise(random, 8)}}
		text := string(format.AppendRecord(nil, fields, []bool{true, false, true}))
		if got := read(text, format, 5); len(got) != 1 || got[0] != "1"+show(fields) {
			t.Fatalf("%q was written as %q and read as %q", show(fields), text, got)
		}
	}
}

func FuzzChunks(f *testing.F) {
	f.Add("a,\"b\n\"\"\",\\N\r\n\"c", uint8(1), uint8(3))
	f.Add(">a||\"b$\n\"$\n", uint8(3), uint8(2))
	f.Fuzz(func(t *testing.T, text string, format, size uint8) {
		checkChunking(t, text, formats[int(format)%len(formats)], 1+int(size))
	})
}
