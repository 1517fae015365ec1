package dialect

import "strings"

// The parser takes no test as an operand, as in a IS NULL = b or EXISTS (…) + 1, unless it has parentheses.

var (
	comparisonSymbols = strings.Fields("= <> != < <= > >= <=>")
	predicateWords    = strings.Fields("in like regexp rlike between")
	beforeOperand     = strings.Fields(", select distinct where having on by and or xor && || := case when then else")
)

// maxEnclosures bounds the parentheses that one operand is given. More remain a syntax error.
const maxEnclosures = 8

func (r *respelling) enclose(first, last int) {
	r.texts[first] = "(" + r.texts[first]
	r.texts[last] += ")"
}

// isOperator reports whether t takes a value, and no test, on either side.
func (t token) isOperator() bool {
	if t.kind == tSymbol {
		return !t.isAny(",", "(", ")", "{", "}")
	}
	return t.isAny("div", "mod", "between", "like", "regexp", "rlike", "in", "sounds", "member")
}

// encloseTests puts parentheses around each test that is compared with something.
func (r *respelling) encloseTests() {
	type operand struct {
		start, tests int // no test is counted where the start is not known
		right        int // where what follows its last comparison, or the AND of its BETWEEN, begins; 0 if nothing does
		betweens     int // that still lack their AND
	}
	unknown := operand{tests: -len(r.tokens)}
	var outer []operand
	var here operand
	for i, t := range r.tokens {
		switch {
		case t.kind != tSymbol && (t.kind != tWord || r.at(i-1).is(".")), r.dropped[i] && !t.isAny("(", ")"):
		case t.is("("):
			outer = append(outer, here)
			here = operand{start: i + 1}
		case t.is(")"):
			here, outer = outer[len(outer)-1], outer[:len(outer)-1]
			first := r.matching[i] - 1
			if r.at(first).is("exists") &&
				(r.at(first-1).isOperator() || r.at(i+1).isOperator() || here.right == first) {
				r.enclose(first, i)
			}
		case t.isAny(comparisonSymbols...):
			if here.tests > 0 && here.tests <= maxEnclosures && !r.at(i-1).isAny(comparisonSymbols...) {
				r.enclose(here.start, i-1)
			}
			here.tests++
			here.right = i + 1
		case t.is("and") && here.betweens > 0:
			here.betweens--
			here.right = i + 1
		case t.is("is"):
			here.tests++
			here.right = 0
		case r.isPredicate(i):
			if here.right > 0 && here.tests <= maxEnclosures { // a = b IN (c) compares a with the test
				r.enclose(here.right, r.predicateEnd(i))
			}
			here.tests++
			here.right = 0
			if t.is("between") {
				here.betweens++
			}
		case t.isAny(beforeOperand...), r.isQualify(i), t.is("not") && i == here.start:
			here = operand{start: i + 1}
		case t.isAny("end", "from"):
			here = unknown
		}
	}
}

// isPredicate reports whether the word at i is the operator of a test that binds more tightly than a comparison.
func (r *respelling) isPredicate(i int) bool {
	t, before := r.tokens[i], r.at(i-1)
	switch {
	case t.is("in"):
		return r.at(i + 1).is("(")
	case t.is("between"):
		return !before.isAny("rows", "range")
	}
	return t.isAny(predicateWords...) || t.is("of") && before.is("member")
}

// predicateEnd returns the last token of the test whose operator is at i.
func (r *respelling) predicateEnd(i int) int {
	last, betweens, cases := r.expressionEnd(i), 0, 0
	for ; i <= last; i++ {
		switch t := r.tokens[i]; {
		case t.is("("):
			i = r.matching[i]
		case t.is("case"):
			cases++
		case cases > 0 && t.is("end"):
			cases--
		case cases > 0:
		case t.is("between"):
			betweens++
		case t.is("and") && betweens > 0:
			betweens--
		case t.isAny(comparisonSymbols...) || t.isAny("and", "or", "xor", "&&", "is", "}"),
			t.is("||") && !r.mode.PipesAsConcat:
			return i - 1
		}
	}
	return last
}
