package expr_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// naiveLike tries every way to match, a character at a time.
func naiveLike(c *types.Collation, text, pattern []string) bool {
	switch {
	case len(pattern) == 0:
		return len(text) == 0
	case pattern[0] == "%":
		return naiveLike(c, text, pattern[1:]) || len(text) > 0 && naiveLike(c, text[1:], pattern)
	case len(text) == 0:
		return false
	case pattern[0] == "_":
		return naiveLike(c, text[1:], pattern[1:])
	case pattern[0] == `\` && len(pattern) > 1:
		pattern = pattern[1:]
	}
	return c.Compare(text[0], pattern[0]) == 0 && naiveLike(c, text[1:], pattern[1:])
}

func characters(c *types.Collation, s string) (all []string) {
	if c != types.Binary {
		return strings.Split(s, "")
	}
	for i := range len(s) {
		all = append(all, s[i:i+1])
	}
	return all
}

func (g *generator) stringOf(alphabet string, longest int) string {
	var s strings.Builder
	for range g.IntN(longest + 1) {
		s.WriteString(pick(g, strings.Split(alphabet, "")...))
	}
	return s.String()
}

// The row evaluator, the selector and the range that prunes each have their own way with a pattern.
func TestLikeAgreesWithANaiveMatcher(t *testing.T) {
	matches := 0
	forSeeds(t, 3000, func(g *generator) error {
		subject := columnNamed(pick(g, "text", "padded", "cased", "bytes"))
		collation := subject.Type.Collation
		letters := pick(g, "ab", "abAB", "aAzZ@[`{~ \t", "aeEéÉ", "aяЯ東ب", `a%_\`)
		pattern := pick(g, "", "%") + g.stringOf(letters+pick(g, "%", "%_"), 4) + pick(g, "", "%")
		like := must(expr.NewLike(subject, text(pattern, collation), nil))
		summary := expr.Summarize(t.Context(), like, nil, func(c *expr.Expr) int { return int(c.ID) })

		rows := g.rows(20)
		var want []int32
		for i, r := range rows {
			s := g.stringOf(letters, pick(g, 3, 12))
			r[subject.ID] = types.StringValue(s)
			matched := naiveLike(collation, characters(collation, s), characters(collation, pattern))
			if got, _ := reference(like, r); got != types.BoolValue(matched) {
				return mismatch(like, r, got, types.BoolValue(matched))
			}
			if matched && verdict(summary, r) == types.None {
				return fmt.Errorf("%s prunes %s", like, r.describe(like))
			}
			if matched {
				want = append(want, int32(i))
			}
		}
		matches += len(want)
		got, err := compiler().Selector(like).Select(g.batch(rows), vector.All(len(rows)))
		if err == nil && !slices.Equal(got, want) {
			return fmt.Errorf("%s kept rows %v, not %v", like, got, want)
		}
		return err
	})
	if matches < 5000 {
		t.Errorf("only %d rows matched", matches)
	}
}

// Over many rows the selector sifts a column's or a dictionary's whole text, or else each row.
func TestLikeOverManyRowsAgreesWithTheRowEvaluator(t *testing.T) {
	forSeeds(t, 300, func(g *generator) error {
		subject := columnNamed(pick(g, "text", "padded", "cased", "bytes"))
		letters := pick(g, "abAB", "aeEéÉｅ", "еЕёкК x", "aяЯ東ب😀")
		pattern := "%" + g.stringOf(letters+pick(g, "", "%_"), 4) + pick(g, "%", "%a")
		like := must(expr.NewLike(subject, text(pattern, subject.Type.Collation), nil))
		plain := &vector.Vector{Form: vector.Strs}
		var want []int32
		for i := range int32(600) {
			s := g.stringOf(letters, pick(g, 3, 40))
			plain.Strs = append(plain.Strs, s)
			got, _ := like.Eval(&expr.Env{}, func(expr.ID) types.Value { return types.StringValue(s) })
			if got.Int() == 1 {
				want = append(want, i)
			}
		}
		whole := &vector.Vector{Form: vector.Strs, Strs: plain.Strs, Text: strings.Join(plain.Strs, "")}
		coded := &vector.Vector{Form: vector.Codes, Dict: &vector.Dict{Strs: whole.Strs, Text: whole.Text}}
		for code := range uint32(len(plain.Strs)) {
			coded.Codes = append(coded.Codes, code)
		}
		for _, v := range []*vector.Vector{plain, whole, coded} {
			selector := expr.Compiler{Env: &expr.Env{}, Layout: []*expr.Expr{subject}}.Selector(like)
			got, err := selector.Select(&vector.Batch{Cols: []*vector.Vector{v}, Len: v.Len()}, vector.All(v.Len()))
			if err != nil || !slices.Equal(got, want) {
				return fmt.Errorf("%s kept %d rows, not %d: %w", like, len(got), len(want), err)
			}
		}
		return nil
	})
}
