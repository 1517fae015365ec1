package expr

import (
	"strings"

	"github.com/firndb/firn/internal/types"
)

// likeRange returns a range that holds all text that matches a constant pattern with a fixed beginning.
// The beginning itself is no lower bound under PAD SPACE, where 'ox\t' < 'ox'.
func likeRange(e *Expr) (Restriction, bool) {
	if !e.isConstantLike() || e.Args[0].Type.Collation.HasContractions() { // "c%" matches "ch", which may follow "h"
		return Restriction{}, false
	}
	t := e.Args[0].Type
	var prefix []byte
	for _, r := range CompileLike(e.Args[1].Value.Str(), `\`, t.Collation).pieces[0] {
		if r < ' ' || r > '~' {
			break
		}
		prefix = append(prefix, byte(r))
	}
	text := strings.TrimRight(string(prefix), " ")
	if text == "" {
		return Restriction{}, false
	}
	stem, last := text[:len(text)-1], text[len(text)-1:]
	var r types.Range
	if !t.Collation.Padded {
		r.Lo = types.StringValue(text)
	}
	// The bounds end in the neighbours of the last character. Where it has none, there is no bound.
	const highest = "\U0010FFFF"
	for c := '!'; c <= '~'; c++ {
		bound := types.StringValue(stem + string(c))
		isAbove := t.CompareStrings(string(c), last+highest) > 0
		isBelow := t.Collation.Padded && t.CompareStrings(string(c)+highest, last) < 0
		if isAbove && (r.Hi.IsNull() || types.Compare(t, bound, r.Hi) < 0) {
			r.Hi, r.HiOpen = bound, true
		} else if isBelow && types.Compare(t, bound, r.Lo) > 0 {
			r.Lo = bound
		}
	}
	if r.Hi.IsNull() && stem != "" {
		shorter := NewConst(types.StringValue(escapeLike(stem)), t)
		if wider, ok := likeRange(e.WithArgs(e.Args[0], shorter)); ok && len(wider.Domain.Ranges) > 0 {
			r.Hi, r.HiOpen = wider.Domain.Ranges[0].Hi, true
		}
	}
	return Restriction{e.Args[0], types.NewDomain(t, false, r)}, true
}

// escapeLike returns a pattern that matches s.
func escapeLike(s string) string {
	return strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(s)
}
