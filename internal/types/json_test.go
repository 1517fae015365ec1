package types

import (
	"cmp"
	"math/rand/v2"
	"strings"
	"testing"
)

func randomJSON(r *rand.Rand, depth int) string {
	of := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	space := func() string { return of("", "", " ", "\n\t") }
	text := func() string {
		return `"` + of("", "a", "b", "ab", `\u0061`, `\\`, `\"}`, "é", `\n`, `\ud83c\udf63`, `\/`, ", ") + `"`
	}
	var parts []string
	switch kind := r.IntN(6); {
	case kind == 0 && depth < 4:
		for range r.IntN(4) {
			parts = append(parts, randomJSON(r, depth+1))
		}
		return "[" + space() + strings.Join(parts, space()+",") + "]"
	case kind <= 2 && depth < 4:
		for range r.IntN(5) {
			parts = append(parts, text()+space()+":"+randomJSON(r, depth+1))
		}
		return "{" + strings.Join(parts, ","+space()) + space() + "}"
	}
	return space() + of(text(), "null", "true", "false", "0", "-0", "-0.0", "12", "-7", "1.50", "1E2", "1e-15", "1e14",
		"123456789012345.5", "9223372036854775807", "-9223372036854775808", "18446744073709551615",
		"18446744073709551616")
}

// TestJSONAgainstTrees holds the parser and the order of documents to their twins, which go through encoding/json.
func TestJSONAgainstTrees(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	last, lastKey := "null", string(appendTreeKey(nil, nil))
	for range 5000 {
		text := randomJSON(r, 0)
		tree, _ := decodeJSON(text)
		want := string(appendJSON(nil, tree))
		if got, fault := parseJSON(text); fault != OK || got.Str() != want {
			t.Fatalf("%s\n got %s\nwant %s", text, got.Str(), want)
		}
		key := string(appendTreeKey(nil, tree))
		if got := compareJSON(last, want); got != cmp.Compare(lastKey, key) {
			t.Fatalf("%s compares with %s as %d", last, want, got)
		}
		last, lastKey = want, key
	}
}
