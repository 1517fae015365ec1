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
			outer, here = append(outer, here), operand{start: i + 1}
		case t.is(")"):
			here, outer = outer[len(outer)-1], outer[:len(outer)-1]
			if next := r.at(i + 1); r.at(r.partner[i]-1).is("exists") && next.kind == tSymbol && !next.isAny(",", ")") {
				r.enclose(r.partner[i]-1, i)
			}
		case t.isAny(comparisonSymbols...):
			if here.tests > 0 && here.tests <= maxEnclosures && !r.at(i-1).isAny(comparisonSymbols...) {
				r.enclose(here.start, i-1)
			}
			here.tests++
		case t.isAny("is", "in", "like", "regexp", "rlike"):
			here.tests++
		case t.isAny(beforeOperand...), t.is("not") && i == here.start:
			here = operand{start: i + 1}
		case t.isAny("end", "from"):
			here = unknown
		}
	}
}
