package sweep

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

//go:embed functions.txt
var functionTable string

var (
	slot         = regexp.MustCompile(`«(.*?)»`)
	functionName = regexp.MustCompile(`\w+`)
)

// call is a line of functions.txt.
type call struct {
	template string     // with $1, $2 and so on
	samples  [][]string // for each of those
}

func calls() (all []call) {
	named := map[string][]string{}
	samplesOf := func(list string) (samples []string) {
		for sample := range strings.SplitSeq(list, " ; ") {
			if set, ok := named[sample]; ok {
				samples = append(samples, set...)
			} else {
				samples = append(samples, sample)
			}
		}
		return samples
	}
	for line := range strings.Lines(functionTable) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name, list, _ := strings.Cut(line, " = ")
		if line[0] == '&' {
			named[name] = append(named[name], samplesOf(list)...)
			continue
		}
		names, rest, hasSeveral := strings.Cut(line, ": ")
		if !hasSeveral || strings.ContainsAny(names, "(«") {
			names, rest = "-", line
		}
		for name := range strings.FieldsSeq(names) {
			var c call
			c.template = slot.ReplaceAllStringFunc(strings.ReplaceAll(rest, "§", name), func(list string) string {
				c.samples = append(c.samples, samplesOf(strings.Trim(list, "«»")))
				return fmt.Sprint("$", len(c.samples))
			})
			all = append(all, c)
		}
	}
	return all
}

// Mentions reports whether the sweep calls a function.
func Mentions(function string) bool {
	return slices.Contains(functionName.FindAllString(functionTable, -1), strings.ToUpper(function))
}

// maxCombinations bounds how many combinations of its own samples a call gets.
const maxCombinations = 600

func (c call) terms(combination int) (terms []term) {
	for _, samples := range c.samples {
		terms = append(terms, term{sql: samples[combination%len(samples)]})
		combination /= len(samples)
	}
	return terms
}

// functions calls each function with the combinations of its samples, and then with each operand in each form in each
// place. A call with a sample or a column is also tried in a strict write.
func functions() (all []Statement) {
	for _, c := range calls() {
		add := func(terms []term, alsoWritten bool) {
			all = append(all, statement("functions", c.template, "SELECT "+c.template+" FROM v", terms...))
			if alsoWritten {
				s := statement("strict", c.template,
					"INSERT INTO anything SELECT "+c.template+" IS NULL FROM v", terms...)
				s.Check = "SELECT * FROM anything"
				all = append(all, s)
			}
		}
		combinations := 1
		for _, samples := range c.samples {
			combinations *= len(samples)
		}
		for i := range min(combinations, maxCombinations) {
			const stride = 7919 // a prime, so that a part of the combinations is spread over all
			add(c.terms(i*stride%combinations), i%4 == 0)
		}
		for place := range c.samples {
			for _, o := range operands {
				for i, form := range o.forms() {
					terms := c.terms(0)
					terms[place] = form
					add(terms, i == 0)
				}
			}
		}
	}
	return all
}
