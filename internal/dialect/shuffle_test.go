package dialect

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/firndb/firn/internal/sqlerr"
)

var shuffles = flag.Int("shuffles", 30_000, "how many statements TestShuffledTokensDoNotPanic tries")

func wordsOf(text string) (words []string) {
	l := lexer{src: text}
	for t := l.next(); t.kind != tEnd; t = l.next() {
		words = append(words, t.text)
	}
	return words
}

// A fuzzer changes bytes, and so seldom puts a whole token where another belongs.
func TestShuffledTokensDoNotPanic(t *testing.T) {
	samples := [][]string{wordsOf(routine)}
	for _, c := range respellings {
		samples = append(samples, wordsOf(c[0]))
	}
	for _, c := range additions {
		samples = append(samples, wordsOf(c.text))
	}
	for _, text := range otherStatements {
		samples = append(samples, wordsOf(text))
	}
	rng := rand.New(rand.NewPCG(1, 1))
	all := slices.Concat(samples...)
	for range *shuffles {
		words := slices.Clone(samples[rng.IntN(len(samples))])
		for range 1 + rng.IntN(3) {
			at, from := rng.IntN(len(words)+1), rng.IntN(len(all)-3)
			words = slices.Replace(words, at, min(at+rng.IntN(3), len(words)), all[from:from+rng.IntN(4)]...)
		}
		parseWithoutPanic(t, strings.Join(words, " "))
	}
}

func parseAndCheck(t *testing.T, text string) (*Statement, error) {
	s, err := Parse(t.Context(), text, Mode{})
	if err != nil {
		return nil, err
	}
	return s, s.Check(t.Context())
}

func parseWithoutPanic(t *testing.T, text string) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Errorf("%s\n%v", text, cause)
		}
	}()
	s, err := parseAndCheck(t, text)
	if sqlerr.CodeOf(err) == 1815 {
		t.Errorf("%s\n%v", text, err)
	} else if err != nil {
		return
	}
	for _, q := range s.queries {
		tree, err := q.Tree(t.Context())
		if err != nil || holdsMarker(tree) {
			t.Errorf("%s\na marker is left, or: %v", text, err)
		}
		if q.scalar || q.tokens[0].kind == tInserted {
			continue
		}
		if stars, err := q.Stars(t.Context()); err == nil && holdsMarker(stars.Tree) {
			t.Errorf("%s\na star's marker is left", text)
		}
	}
}

func TestAParenthesisAfterAPointIsASyntaxError(t *testing.T) {
	for _, text := range []string{"SELECT a.(1)", "SELECT (a.) = 1", "SELECT (a.(1)) IS NULL = 1"} {
		if _, err := parseAndCheck(t, text); sqlerr.CodeOf(err) != 1064 {
			t.Errorf("%s: %v", text, err)
		}
	}
}
