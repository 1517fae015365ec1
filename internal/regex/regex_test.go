package regex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/firndb/firn/internal/sqlerr"
)

type unmetered struct{}

func (unmetered) Spend(int) bool { return true }

// The two engines are twins: wherever the linear one is chosen, the other must find the same.
func TestEnginesAgree(t *testing.T) {
	atoms := strings.Fields(`a b s ss ß . \w \W \d \s \b \B ^ $ [a-c] [^a] [[:upper:]] (a|b) (ab) \R é`)
	letters := []string{"a", "b", "S", "s", "ß", " ", "\n", "\r", "É", "1"}
	r := rand.New(rand.NewPCG(1, 1))
	compared := 0
	for range 1000 {
		var source, text string
		for range 1 + r.IntN(3) {
			source += atoms[r.IntN(len(atoms))] + []string{"", "", "+", "?", "*?"}[r.IntN(5)]
		}
		for range r.IntN(6) {
			text += letters[r.IntN(len(letters))]
		}
		p, err := Compile(source, Flags{AnyCase: r.IntN(2) == 0, Multiline: r.IntN(2) == 0, DotAll: r.IntN(2) == 0})
		if err != nil {
			t.Fatal(source, err)
		}
		for at := range text {
			search := p.In(text, unmetered{})
			got, _ := search.Find(at)
			want, err := search.backtrack(at)
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%q in %q from %d: %v, but by backtracking %v, %v", source, text, at, got, want, err)
			}
			if search.linear {
				compared++
			}
		}
	}
	if compared < 500 {
		t.Errorf("the linear engine ran only %d times", compared)
	}
}

func TestBacktrackingIsBounded(t *testing.T) {
	text := strings.Repeat("a", 60) + "!"
	for source, want := range map[string]sqlerr.Code{`^(a|aa)+$`: 0, `^(a|aa)+\1$`: sqlerr.ErrRegexpTimeOut} {
		p, err := Compile(source, Flags{})
		if err != nil {
			t.Fatal(err)
		}
		search := p.In(text, unmetered{})
		if found, err := search.Matches(); found || sqlerr.CodeOf(err) != want {
			t.Errorf("%s: %v, %v; want error %d", source, found, err, want)
		}
	}
}
