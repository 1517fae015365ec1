package regex

import (
	"regexp/syntax"
	"slices"
	"unicode"
)

// Ligatures are the characters that match several letters of a pattern that ignores case, and those letters.
var Ligatures = map[string]string{"ß": "ss", "ẞ": "ss", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬅ": "st", "ﬆ": "st"}

// maxAlternatives is the most texts that are listed for one part of a pattern.
const maxAlternatives = 32

// Literals returns lists of texts such that each match contains one of every list; in some case, if anyCase is set.
func (p *Pattern) Literals() (lists [][]string, anyCase bool) {
	if p.linear == nil {
		return nil, false
	}
	tree, err := syntax.Parse(p.linear.String(), syntax.Perl)
	if err != nil {
		return nil, false
	}
	var f literalFinder
	return f.of(tree).all(), f.anyCase || p.needs.noLigature
}

// literals describes a part of a pattern: it matches just the exact texts, or else has one of each required list.
type literals struct {
	exact    []string
	required [][]string
}

func (l literals) all() [][]string {
	if l.exact == nil || slices.Contains(l.exact, "") {
		return l.required
	}
	return [][]string{l.exact}
}

type literalFinder struct{ anyCase bool }

func (f *literalFinder) of(re *syntax.Regexp) literals {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return literals{exact: []string{""}}
	case syntax.OpLiteral:
		f.anyCase = f.anyCase || re.Flags&syntax.FoldCase != 0
		return literals{exact: []string{string(re.Rune)}}
	case syntax.OpCharClass:
		return f.class(re.Rune)
	case syntax.OpCapture:
		return f.of(re.Sub[0])
	case syntax.OpQuest:
		if once := f.of(re.Sub[0]); once.exact != nil {
			return literals{exact: append(once.exact, "")}
		}
	case syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpPlus || re.Min > 0 {
			return literals{required: f.of(re.Sub[0]).all()}
		}
	case syntax.OpConcat:
		return f.sequence(re.Sub)
	case syntax.OpAlternate:
		return f.choice(re.Sub)
	}
	return literals{}
}

// class lists a few characters, and of those that differ only in case one.
func (f *literalFinder) class(ranges []rune) (l literals) {
	const maxLetters = 4
	var letters []rune
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			if slices.ContainsFunc(letters, func(other rune) bool { return foldsTo(r, other) }) {
				f.anyCase = true
				continue
			}
			if len(letters) == maxLetters {
				return literals{}
			}
			letters = append(letters, r)
			l.exact = append(l.exact, string(r))
		}
	}
	return l
}

func foldsTo(r, other rune) bool {
	for folded := unicode.SimpleFold(r); folded != r; folded = unicode.SimpleFold(folded) {
		if folded == other {
			return true
		}
	}
	return false
}

func (f *literalFinder) sequence(parts []*syntax.Regexp) literals {
	run, isWhole := literals{exact: []string{""}}, true
	var required [][]string
	for _, part := range parts {
		next := f.of(part)
		if next.exact != nil && len(run.exact)*len(next.exact) <= maxAlternatives {
			run.exact = product(run.exact, next.exact)
			continue
		}
		isWhole = false
		required = slices.Concat(required, run.all(), next.required)
		run.exact = next.exact
		if next.exact == nil {
			run.exact = []string{""}
		}
	}
	if isWhole {
		return run
	}
	return literals{required: append(required, run.all()...)}
}

func product(starts, ends []string) (texts []string) {
	for _, start := range starts {
		for _, end := range ends {
			texts = append(texts, start+end)
		}
	}
	return texts
}

func (f *literalFinder) choice(parts []*syntax.Regexp) literals {
	var texts []string
	isExact := true
	for _, part := range parts {
		l := f.of(part)
		isExact = isExact && l.exact != nil
		switch {
		case l.exact != nil:
			texts = append(texts, l.exact...)
		case l.required != nil:
			longest := slices.MaxFunc(l.required, func(a, b []string) int { return len(a[0]) - len(b[0]) })
			texts = append(texts, longest...)
		default:
			return literals{}
		}
	}
	switch {
	case len(texts) > maxAlternatives:
		return literals{}
	case isExact:
		return literals{exact: texts}
	}
	return literals{required: literals{exact: texts}.all()}
}
