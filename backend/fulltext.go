package backend

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// InnoDB indexes neither these words nor those outside these lengths.
var stopWords = strings.Fields("about are com for from how that the this was what when where who will with und www")

const minWord, maxWord = 3, 84

// term is a word, a phrase or a group of a search.
type term struct {
	sign   byte // '+' must be there, '-' must not, 0 may be
	words  []string
	prefix bool
	group  []term
}

// bindMatch binds MATCH … AGAINST, whose arguments are the columns, the search and whether that is boolean.
// It reads each row's text. The relevance is the number of times that the terms occur.
func bindMatch(args []*expr.Expr) (*expr.Expr, error) {
	if len(args) < 3 {
		return nil, unsupported("MATCH without columns")
	}
	n, texts := len(args)-2, slices.Clone(args)
	for i := range n + 1 {
		texts[i] = expr.AsString(args[i])
	}
	collation := texts[0].Type.Collation
	return expr.NewCall(&expr.Function{Name: "match", SeesNulls: true, Prepare: func([]*expr.Expr) expr.RowFunc {
		var search types.Value
		var terms []term
		return func(_ *expr.Env, values []types.Value) (types.Value, error) {
			if values[n] != search {
				search, terms = values[n], parseSearch(values[n].Str(), values[n+1].Int() != 0)
			}
			var words []string
			for _, v := range values[:n] {
				words = append(append(words, splitWords(v.Str())...), "") // no phrase runs across columns
			}
			return types.FloatValue(float64(relevance(terms, words, collation))), nil
		}
	}}, types.Double, texts...), nil
}

func inWord(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || c == '_' }

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return !inWord(c) })
}

func isIndexed(word string) bool {
	n := utf8.RuneCountInString(word)
	return n >= minWord && n <= maxWord && !slices.Contains(stopWords, strings.ToLower(word))
}

func parseSearch(text string, boolean bool) []term {
	const maxGroups = 32
	var terms []term
	var outer [][]term // each ends with the group that is open
	for sign := byte(0); text != "" || len(outer) > 0; {
		c, size := utf8.DecodeRuneInString(text)
		t := term{sign: sign}
		switch rest := text[size:]; {
		case len(outer) > 0 && (c == ')' || text == ""):
			group := terms
			terms, outer, text = outer[len(outer)-1], outer[:len(outer)-1], rest
			terms[len(terms)-1].group = group
		case boolean && c == '(' && len(outer) < maxGroups:
			outer, terms, text = append(outer, append(terms, t)), nil, rest
		case boolean && (c == '+' || c == '-'):
			sign, text = byte(c), rest
			continue
		case c == '"':
			phrase, after, _ := strings.Cut(rest, `"`)
			t.words, text = splitWords(phrase), after
		case inWord(c):
			after := strings.TrimLeftFunc(text, inWord)
			t.words, t.prefix, text = []string{text[:len(text)-len(after)]}, boolean && strings.HasPrefix(after, "*"), after
		default:
			text = rest
		}
		if sign = 0; t.prefix || slices.ContainsFunc(t.words, isIndexed) {
			terms = append(terms, t)
		}
	}
	return terms
}

func relevance(terms []term, words []string, c *types.Collation) (score int) {
	for _, t := range terms {
		n := relevance(t.group, words, c)
		for i := 0; t.words != nil && i+len(t.words) <= len(words); i++ {
			if t.prefix && isIndexed(words[i]) && c.Compare(types.Prefix(words[i], utf8.RuneCountInString(t.words[0])), t.words[0]) == 0 ||
				!t.prefix && slices.EqualFunc(words[i:i+len(t.words)], t.words, func(a, b string) bool { return c.Compare(a, b) == 0 }) {
				n++
			}
		}
		if t.sign == '+' && n == 0 || t.sign == '-' && n > 0 {
			return 0
		}
		score += n
	}
	return score
}
