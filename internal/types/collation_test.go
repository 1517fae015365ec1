package types

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/charset"
)

var someCollations = []sql.CollationID{
	sql.Collation_utf8mb4_0900_ai_ci, sql.Collation_utf8mb4_0900_as_cs, sql.Collation_utf8mb4_bin,
	sql.Collation_utf8mb4_general_ci, sql.Collation_utf8mb4_unicode_ci, sql.Collation_utf8mb4_czech_ci,
	sql.Collation_utf8mb4_turkish_ci, sql.Collation_latin1_swedish_ci, sql.Collation_utf8mb4_0900_bin,
}

// Each line has pieces that some collation holds equal.
var spellings = [][]string{
	{"a", "A", "ä", "ａ"}, {"ss", "ß", "SS"}, {"", "\x01", "\u0301"}, {" ", "\u00a0", ""}, {"\t"}, {"ch", "Ch", "c"},
	{"к", "К"}, {"ёлка", "ЕЛКА", "ел\u0301ка"}, {"е", "ё", "Е"}, {"天", "㆝"}, {"ﷺ"}, {"i", "I", "İ", "ı"}, {"😀",
		"😁"}, {"\xd0", "\xba", "\x7f"},
	{"https://example.org/", "HTTPS://Example.org/"}, {"Z[`{@", "z[`{@"},
}

func TestCompareAndHashAgreeWithSortKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, id := range someCollations {
		c, equal := CollationOf(id), 0
		hasher := NewTextHasher(TextOf(c), 7)
		for range 6000 {
			var a, b string
			for range r.IntN(7) {
				line := spellings[r.IntN(len(spellings))]
				a += line[r.IntN(len(line))]
				if r.IntN(9) == 0 {
					line = spellings[r.IntN(len(spellings))]
				}
				b += line[r.IntN(len(line))]
			}
			want := bytes.Compare(c.AppendKey(nil, a), c.AppendKey(nil, b))
			if got := c.Compare(a, b); got != want {
				t.Fatalf("%s: %q against %q is %d, and by their keys %d", c, a, b, got, want)
			}
			if hashAlike := hasher.Hash(a) == hasher.Hash(b); hashAlike != (want == 0) {
				t.Fatalf("%s: %q against %q is %d, but whether they hash alike is %t", c, a, b, want, hashAlike)
			}
			if got := CountCharacters(a + b); got != utf8.RuneCountInString(a+b) {
				t.Fatalf("%q has not %d characters", a+b, got)
			}
			if want == 0 && a != b {
				equal++
			}
			if got, want := c.Lower(a), strings.Map(charset.Recasing(c.String(), false), a); !c.raw && got != want {
				t.Fatalf("%s: %q in lower case is %q, not %q", c, a, got, want)
			}
		}
		if equal == 0 && !c.raw {
			t.Errorf("%s: no two texts were equal", c)
		}
	}
}

func TestSpellingsAreAllThatLikeHoldsEqual(t *testing.T) {
	for _, id := range someCollations[:5] {
		c := CollationOf(id)
		for _, letter := range "eк天/" {
			var want []rune
			for r := range rune(0x30000) {
				if c.SameLetter(letter, r) {
					want = append(want, r)
				}
			}
			if got := c.Spellings(letter); !slices.Equal(got, want) {
				t.Errorf("%s: %c is spelled %q, not %q", c, letter, got, want)
			}
		}
	}
}
