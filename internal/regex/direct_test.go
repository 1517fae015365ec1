package regex

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
)

func somePattern(r *rand.Rand, depth int) (pattern string) {
	atoms := strings.Fields(`a b к (?i:к) (?i:k) (?i:ab) . (?s:.) [ab] [^a] [к-я天] \w ^ $ \b (?m:^) (?m:$) 天 аbк`)
	for range 1 + r.IntN(4) {
		atom := "(?:" + atoms[r.IntN(len(atoms))] + ")"
		if depth > 0 && r.IntN(4) == 0 {
			atom = "(" + somePattern(r, depth-1) + [...]string{"", "|", "|" + somePattern(r, depth-1)}[r.IntN(3)] + ")"
		}
		pattern += atom + [...]string{"", "", "", "", "*", "+", "?", "*?", "+?", "{1,2}"}[r.IntN(10)]
	}
	return pattern
}

func TestDirectSearchAndSieveAgreeWithGosEngine(t *testing.T) {
	r, letters := rand.New(rand.NewPCG(5, 6)), strings.Split("aaabbAкКаK\n 天\xd0", "")
	finished, matches := 0, 0
	for range 3000 {
		source := somePattern(r, 2)
		re := regexp.MustCompile(source)
		tree, _ := syntax.Parse(source, syntax.Perl)
		short := newShortCuts(tree)
		for range 8 {
			var text string
			for range r.IntN(30) {
				text += letters[r.IntN(len(letters))]
			}
			want, got := re.FindStringSubmatchIndex(text), make([]int, 2*re.NumSubexp()+2)
			if want != nil && short.excludes(text) {
				t.Fatalf("%s matches %q, which the sieve excludes", source, text)
			}
			found, ended := short.direct.find(text, 0, got)
			if ended && (found != (want != nil) || found && !slices.Equal(got, want)) {
				t.Fatalf("%s in %q: %t at %v, not %v", source, text, found, got, want)
			}
			if ended {
				finished++
				matches += min(len(want), 1)
			}
		}
	}
	if finished < 15000 || matches < 5000 {
		t.Errorf("only %d searches finished, with %d matches", finished, matches)
	}
}
