package sieve

import (
	"math/rand/v2"
	"slices"
	"testing"
)

var alphabet = [][]rune{
	{'e', 'E', 'é', 'ｅ'}, {'g', 'G', 'ĝ'}, {'к', 'К', 'ⷦ'}, {'и', 'И'}, {'天', '㆝'}, {' '}, {'😀'}, {'o', 'O'},
}

func finds(s *Sieve, text string) (places []int) {
	for at := s.Find(text, 0); at < len(text); at = s.Find(text, at+1) {
		places = append(places, at)
	}
	return places
}

func TestNoWordIsMissedAndAssemblyAgreesWithGo(t *testing.T) {
	r, had := rand.New(rand.NewPCG(1, 2)), hasVectors
	defer func() { hasVectors = had }()
	spell := func(letters [][]rune) (text string) {
		for _, spellings := range letters {
			text += string(spellings[r.IntN(len(spellings))*r.IntN(2)*r.IntN(2)*r.IntN(2)])
		}
		return text
	}
	some := func(n int) (letters [][]rune) {
		for range n {
			letters = append(letters, alphabet[r.IntN(len(alphabet))])
		}
		return letters
	}
	for range 5000 {
		letters := some(1 + r.IntN(MaxLetters+2))
		s, before, word := New(letters), spell(some(r.IntN(70))), spell(letters)
		text := before + word + spell(some(r.IntN(40)*r.IntN(2)))
		hasVectors = false
		want := finds(s, text)
		hasVectors = had
		if got := finds(s, text); !slices.Equal(got, want) {
			t.Fatalf("%q in %q: the kernel finds %v, and Go %v", word, text, got, want)
		}
		if at := s.Find(text, len(before)); at >= len(before+word) {
			t.Fatalf("%q in %q: it is missed", word, text)
		}
	}
}

func TestOtherTextIsPassedOver(t *testing.T) {
	s := New([][]rune{alphabet[2], alphabet[3], alphabet[2]})
	if text := "ego ego, икона и кино, 天気予報, and some more text: ки, ик, КИ"; s.Find(text, 0) != len(text) {
		t.Errorf("it finds %v", finds(s, text))
	}
}
