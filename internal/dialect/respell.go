package dialect

import (
	"context"
	"strings"
)

// A respelling is a query's tokens, each with the text that vitess is to see in its place.
type respelling struct {
	tokens   []token
	mode     Mode
	texts    []string
	matching []int        // for a parenthesis, the other of its pair
	dropped  map[int]bool // the tokens that an addition has taken, and that mean nothing by themselves
	markers  markers
}

// respelled is a query in vitess's subset of MySQL.
type respelled struct {
	text    string
	starts  []int // of each token in text
	markers markers
}

// respell writes q for vitess, with tokens in the place of its own.
func (q *Query) respell(ctx context.Context, tokens []token) (respelled, error) {
	n := len(tokens)
	r := respelling{tokens: tokens, mode: q.mode, texts: make([]string, n), matching: make([]int, n)}
	if err := r.spellTokens(ctx, q.src); err != nil {
		return respelled{}, err
	}
	for i, t := range tokens {
		if err := checkCancel(ctx, i); err != nil {
			return respelled{}, err
		}
		if t.is("{") {
			r.dropBraces(i)
		}
		if t.kind != tWord || r.at(i-1).is(".") || r.dropped[i] {
			continue
		}
		if isAddition := r.markAddition(i); !isAddition {
			r.replaceSynonym(i)
		}
	}
	if len(q.hints) > 0 {
		r.markMergeHints(q.hints)
	}
	for _, s := range q.stars {
		r.markStar(s)
	}
	r.encloseTests()
	for i, t := range tokens {
		if t.is(":=") {
			r.markAssignment(i)
		} else if r.isQualify(i) {
			r.markQualify(i)
		}
	}
	if q.scalar {
		return r.join(ctx, "SELECT (", ")")
	}
	r.unwrap()
	return r.join(ctx, "", "")
}

// spellTokens spells each token on its own, and pairs the parentheses.
func (r *respelling) spellTokens(ctx context.Context, src string) error {
	var open []int
	for i, t := range r.tokens {
		if err := checkCancel(ctx, i); err != nil {
			return err
		}
		r.texts[i] = r.spell(t)
		switch {
		case t.kind == tWord && (r.at(i-1).is(".") || r.at(i+1).is(".")):
			r.texts[i] = QuoteName(t.text)
		case t.kind == tVariable:
			r.markVariable(i)
		case t.is("(") || t.is("{"):
			open = append(open, i)
		case (t.is(")") || t.is("}")) && len(open) > 0 && t.is(")") == r.tokens[open[len(open)-1]].is("("):
			last := len(open) - 1
			r.matching[i], r.matching[open[last]] = open[last], i
			open = open[:last]
		case t.is(")") || r.isRefused(i):
			return syntaxError(src, int(t.pos))
		}
	}
	if len(open) > 0 {
		return syntaxError(src, r.tokens[len(r.tokens)-1].end())
	}
	return nil
}

// isRefused reports whether MySQL refuses the token at i there, though vitess might not.
func (r *respelling) isRefused(i int) bool {
	switch t := &r.tokens[i]; {
	case t.is(":="):
		target := r.at(i - 1)
		return target.kind != tVariable || variableOf(target.text).Scope != User
	case t.is("binary"):
		return r.at(i - 1).is("collate")
	case t.is("dual"):
		return !r.at(i-1).is("from") ||
			r.at(i+1).isAny("join", "inner", "cross", "left", "right", "natural", "straight_join")
	default:
		return t.is(":")
	}
}

// join puts the texts together, between a prefix and a suffix.
func (r *respelling) join(ctx context.Context, prefix, suffix string) (respelled, error) {
	size := len(prefix) + len(suffix)
	for _, text := range r.texts {
		size += len(text) + 1
	}
	var out strings.Builder
	out.Grow(size)
	out.WriteString(prefix)
	starts := make([]int, len(r.texts))
	for i, text := range r.texts {
		if err := checkCancel(ctx, i); err != nil {
			return respelled{}, err
		}
		isSpaced := i > 0 && !r.tokens[i].is(".") && !r.tokens[i-1].is(".")
		if text != "" && isSpaced {
			out.WriteByte(' ')
		}
		starts[i] = out.Len()
		if text == "" && i > 0 {
			starts[i]++
		}
		out.WriteString(text)
	}
	out.WriteString(suffix)
	return respelled{text: out.String(), starts: starts, markers: r.markers}, nil
}

func (r *respelling) spell(t token) string {
	switch t.kind {
	case tWord:
		if isDigit(t.text[0]) || strings.ContainsFunc(t.text, func(c rune) bool { return c == '$' || c >= 0x80 }) {
			return QuoteName(t.text)
		}
	case tName:
		return QuoteName(unquoteName(t.text))
	case tString:
		return QuoteString(unquoteString(t.text, r.mode))
	case tParam:
		return paramName(t)
	case tBits:
		if t.text[0] == '0' {
			return "b'" + t.text[2:] + "'"
		}
	}
	return t.text
}

func (r *respelling) at(i int) token {
	if i < 0 || i >= len(r.tokens) {
		return token{}
	}
	return r.tokens[i]
}

// replace respells the tokens from i on.
func (r *respelling) replace(i int, texts ...string) { copy(r.texts[i:], texts) }

// drop leaves out the tokens from first to last.
func (r *respelling) drop(first, last int) {
	if r.dropped == nil {
		r.dropped = map[int]bool{}
	}
	for i := first; i <= last; i++ {
		r.texts[i], r.dropped[i] = "", true
	}
}

// within returns where some words stand in the parenthesis at i, but not deeper, and not in a query.
func (r *respelling) within(i int, words ...string) (found []int) {
	for k := i + 1; k < r.matching[i] && !r.tokens[k].isAny("select", "with"); k++ {
		if r.tokens[k].is("(") {
			k = r.matching[k]
		} else if r.tokens[k].isAny(words...) {
			found = append(found, k)
		}
	}
	return found
}

var afterExpression = strings.Fields(
	`, ) as from where group having window order limit union except intersect for lock asc desc
	on join inner cross left right natural straight_join when then else end separator with`)

func (t token) canBeOperand() bool {
	if t.isReserved() {
		return t.isAny("null", "true", "false", "current_date", "current_time", "current_timestamp")
	}
	return t.kind != tSymbol
}

// expressionEnd returns the last token of the longest expression that begins at i.
func (r *respelling) expressionEnd(i int) int {
	cases, units, complete := 0, 0, false // complete: an operand has just ended
	for ; i < len(r.tokens); i++ {
		t := r.tokens[i]
		isOperand := t.canBeOperand()
		switch {
		case t.is("("):
			i, isOperand = r.matching[i], true
		case t.is("case"):
			cases++
		case cases > 0 && t.is("end"):
			cases--
		case cases > 0 && !t.is(")"), r.at(i - 1).is("."):
		case t.is("interval") && !r.isIntervalCall(i):
			units++
		case complete && t.isAny(afterExpression...):
			return i - 1
		case complete && units > 0 && t.kind == tWord:
			units, isOperand = units-1, true
		case complete && t.isAny("escape", "sounds", "member", "against"):
			isOperand = false
		case complete && t.isName() && isOperand: // an alias
			return i - 1
		}
		complete = isOperand
	}
	return len(r.tokens) - 1
}

// unwrap deals with a whole query in parentheses.
func (r *respelling) unwrap() {
	for first, last := 0, len(r.tokens)-1; r.at(first).is("("); first, last = first+1, last-1 {
		end := r.matching[first]
		if end != last {
			if r.at(end+1).isAny("order", "limit") {
				r.markUnnamedTable(first, end, "(", ")")
			}
			return
		}
		r.texts[first], r.texts[last] = "", ""
	}
}
