package dialect

import "strings"

// The parser takes no test as an operand, as in a IS NULL = b or EXISTS (…) + 1, unless it has parentheses.

var (
	comparisonSymbols = strings.Fields("= <> != < <= > >= <=>")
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
		return !t.isAny(",", "(", ")")
	}
	return t.isAny("div", "mod", "between", "like", "regexp", "rlike")
}

// encloseTests puts parentheses around each test that is compared with something.
func (r *respelling) encloseTests() {
	type operand struct{ start, tests int } // no test is counted where the start is not known
	unknown := operand{tests: -len(r.tokens)}
	var outer []operand
	var here operand
	for i, t := range r.tokens {
		switch {
		case t.kind != tSymbol && (t.kind != tWord || r.at(i-1).is(".")):
		case t.is("("):
			outer = append(outer, here)
			here = operand{start: i + 1}
		case t.is(")"):
			here, outer = outer[len(outer)-1], outer[:len(outer)-1]
			first := r.matching[i] - 1
			if r.at(first).is("exists") && (r.at(first-1).isOperator() || r.at(i+1).isOperator()) {
				r.enclose(first, i)
			}
		case t.isAny(comparisonSymbols...):
			if here.tests > 0 && here.tests <= maxEnclosures && !r.at(i-1).isAny(comparisonSymbols...) {
				r.enclose(here.start, i-1)
			}
			here.tests++
		case t.isAny("is", "in", "like", "regexp", "rlike"), t.is("of") && r.at(i-1).is("member"):
			here.tests++
		case t.isAny(beforeOperand...), t.is("not") && i == here.start:
			here = operand{start: i + 1}
		case t.isAny("end", "from"):
			here = unknown
		}
	}
}
