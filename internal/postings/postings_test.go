package postings

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/internal/wire"
)

func documents(rows int) *vector.Vector {
	rng := rand.New(rand.NewPCG(1, 1))
	v := vector.New(types.LongText)
	stems := strings.Fields("Firn firn the снег СНЕГ 氷河 x glacier")
	for range rows {
		var text []byte
		for range rng.IntN(12) {
			text = fmt.Appendf(text, "%s%.*d,", stems[rng.IntN(len(stems))], rng.IntN(2)*3, rng.IntN(2)*rng.IntN(400))
		}
		v.Append(types.StringValue(string(text)))
	}
	v.SetNull(3)
	return v
}

func onDisk(t *testing.T, b *block.Block) *block.Block {
	stored, err := b.Stored()
	at := stored.Address()
	at.Pack = block.OpenPack(vfs.NewFake(), "p", 1, 0, block.NewCache(0))
	at.Offset = wire.HeaderSize
	if err := errors.Join(err, at.Pack.Create(), at.Pack.Append(stored.Data), at.Pack.Finish()); err != nil {
		t.Fatal(err)
	}
	return block.At(at, b.Size())
}

type occurrence struct {
	key string
	row int32
}

func TestLookupsAgreeWithTheTexts(t *testing.T) {
	texts := documents(3000)
	for parser := range Parsers {
		tokenizer := NewTokenizer(parser, types.Default)
		all := map[occurrence]int32{}
		for row := range texts.Len() {
			for token := range parser.Split(texts.Value(row).Str()) {
				if tokenizer.IsIndexed(token) {
					all[occurrence{tokenizer.Key(token), int32(row)}]++
				}
			}
		}
		built, _ := tokenizer.Build(texts)
		for i, word := range strings.Fields("firn FIRN0 firn007 снег1 сн 氷河 氷 the0 zebra 0 00 gl glacier399") {
			key, prefix := tokenizer.Key(word), i%3 > 0
			want := maps.Clone(all)
			maps.DeleteFunc(want, func(o occurrence, _ int32) bool {
				return o.key != key && (!prefix || !strings.HasPrefix(o.key, key))
			})
			for _, b := range []*block.Block{built, onDisk(t, built)} {
				got := map[occurrence]int32{}
				err := Lookup(b, texts.Len(), key, prefix, func(key []byte, row, count int32) {
					got[occurrence{string(key), row}] += count
				})
				if err != nil || !maps.Equal(got, want) {
					t.Errorf("parser %d, %s: %d postings, want %d (%v)", parser, word, len(got), len(want), err)
				}
			}
		}
	}
}

func FuzzLookup(f *testing.F) {
	const rows = 40
	built, keys := NewTokenizer(Words, types.Default).Build(documents(rows))
	data, _ := built.Read()
	f.Add(data, keys[1])
	f.Fuzz(func(t *testing.T, data []byte, key string) {
		_ = Lookup(block.New(data), rows, key, len(key)%4 == 0, func(_ []byte, row, _ int32) {
			if row < 0 || row >= rows {
				t.Fatalf("row %d of %d", row, rows)
			}
		})
	})
}
