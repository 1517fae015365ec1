package dialect

import (
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// hintsFrom returns the optimizer hints that have been read from a token on.
func (p *parser) hintsFrom(first token) []token {
	hints := p.lexer.hints
	i := len(hints)
	for i > 0 && hints[i-1].pos >= first.pos {
		i--
	}
	return hints[i:]
}

// hintArguments yields each argument within a /*+ … */, after the name of its hint. As in MySQL, a hint that makes no
// sense is no error.
func hintArguments(comment token, mode Mode) iter.Seq2[token, token] {
	return func(yield func(hint, argument token) bool) {
		l := lexer{src: comment.text, mode: mode}
		var hint token
		inside := false
		for t := l.next(); t.kind != tEnd; t = l.next() {
			switch {
			case t.isAny("(", ")"):
				inside = t.is("(")
			case !inside:
				hint = t
			case !yield(hint, t):
				return
			}
		}
	}
}

// timeoutOf returns the first MAX_EXECUTION_TIME among some hints, or 0.
func timeoutOf(comments []token, mode Mode) time.Duration {
	for _, comment := range comments {
		for hint, argument := range hintArguments(comment, mode) {
			if hint.is("max_execution_time") {
				milliseconds, _ := strconv.ParseUint(argument.text, 10, 32)
				return time.Duration(milliseconds) * time.Millisecond
			}
		}
	}
	return 0
}

// cteHead is where the parts of name [(columns)] AS [[NOT] MATERIALIZED] (body) stand.
type cteHead struct {
	name, as, body int
	decided        bool // it has its hint, and any later one is ignored
}

// cteHeadAt reads the CTE whose name is at i.
func (r *respelling) cteHeadAt(i int) (_ *cteHead, ok bool) {
	as := i + 1
	if r.at(as).is("(") {
		as = r.matching[as] + 1
	}
	if !r.at(i).canBeName() || !r.at(as).is("as") {
		return nil, false
	}
	body := as + 1
	if startsWith(r.tokens[body:], "not", "materialized") {
		body += 2
	} else if r.at(body).is("materialized") {
		body++
	}
	return &cteHead{name: i, as: as, body: body}, r.at(body).is("(")
}

// ctesAt reads the list that follows the WITH at i.
func (r *respelling) ctesAt(i int) (ctes []*cteHead, recursive bool) {
	recursive = r.at(i + 1).is("recursive")
	if recursive {
		i++
	}
	for {
		cte, ok := r.cteHeadAt(i + 1)
		if !ok {
			return ctes, recursive
		}
		ctes = append(ctes, cte)
		i = r.matching[cte.body] + 1
		if !r.at(i).is(",") {
			return ctes, recursive
		}
	}
}

// markMaterialized respells each AS [NOT] MATERIALIZED in the list that follows the WITH at i.
func (r *respelling) markMaterialized(i int) {
	ctes, _ := r.ctesAt(i)
	for _, cte := range ctes {
		if cte.saysMaterialized() {
			clear(r.texts[cte.as+1 : cte.body])
			r.markHint(cte, !r.tokens[cte.as+1].is("not"))
		}
	}
}

func (c *cteHead) saysMaterialized() bool { return c.body > c.as+1 }

// markMergeHints gives each MERGE(name) and NO_MERGE(name) to the CTE that the name means where the hint stands.
func (r *respelling) markMergeHints(comments []token) {
	inSight := map[string][]*cteHead{} // by name, the innermost last
	comesInSight := map[int]*cteHead{} // at a token
	declared := [][]string{nil}        // the names, for each parenthesis that is open
	for i, t := range r.tokens {
		for ; len(comments) > 0 && t.kind != tInserted && comments[0].pos < t.pos; comments = comments[1:] {
			r.markMergeHint(comments[0], inSight)
		}
		switch {
		case t.is("("):
			declared = append(declared, nil)
		case t.is(")"):
			for _, name := range declared[len(declared)-1] {
				inSight[name] = inSight[name][:len(inSight[name])-1]
			}
			declared = declared[:len(declared)-1]
		case t.is("with"):
			ctes, recursive := r.ctesAt(i)
			for _, cte := range ctes {
				if recursive {
					comesInSight[cte.name] = cte
				} else {
					comesInSight[r.matching[cte.body]] = cte
				}
			}
		}
		if cte := comesInSight[i]; cte != nil {
			name := r.tokens[cte.name].lowerName()
			inSight[name] = append(inSight[name], cte)
			declared[len(declared)-1] = append(declared[len(declared)-1], name)
		}
	}
}

func (r *respelling) markMergeHint(comment token, inSight map[string][]*cteHead) {
	for hint, name := range hintArguments(comment, r.mode) {
		if !hint.isAny("merge", "no_merge") || !name.isName() {
			continue
		}
		ctes := inSight[name.lowerName()]
		if len(ctes) == 0 {
			continue
		}
		if cte := ctes[len(ctes)-1]; !cte.decided && !cte.saysMaterialized() {
			r.markHint(cte, hint.is("no_merge"))
		}
	}
}

// hintedCTE is the marker that takes the place of a CTE's name.
type hintedCTE struct {
	name        string
	materialize bool
}

func (r *respelling) markHint(cte *cteHead, materialize bool) {
	cte.decided = true
	r.replace(cte.name, r.markers.name(cte.name, hintedCTE{unquoteName(r.tokens[cte.name].text), materialize}))
}

func (ms markers) liftHint(cte *sqlparser.CommonTableExpr) {
	body, ok := cte.Expr.(*sqlparser.Subquery)
	if !ok {
		return
	}
	if hinted, ok := take[hintedCTE](ms.named(cte.As.String())); ok {
		cte.As = sqlparser.NewTableIdent(hinted.name)
		body.Select = &HintedQuery{SelectStatement: body.Select, Materialize: hinted.materialize}
	}
}

// SetVar is the hint SET_VAR(Name = Value), which holds for one statement.
type SetVar struct {
	Name  string
	Value Literal
}

// SetVars returns those of a SELECT or a write.
func SetVars(text string, c Command, mode Mode) (all []SetVar) {
	switch c.(type) {
	case *Select, *Insert, *Update, *Delete:
	default:
		return nil
	}
	if !strings.Contains(text, "/*+") {
		return nil
	}
	p := newParser(text, mode)
	for _, comment := range p.queryOf(p.until()).hints {
		var arguments []token
		for hint, argument := range hintArguments(comment, mode) {
			if hint.is("set_var") {
				arguments = append(arguments, argument)
			}
		}
		for ; len(arguments) >= 3 && arguments[1].is("="); arguments = arguments[3:] {
			value, ok := literalOf(arguments[2], mode)
			if !ok { // such as ON
				value = Literal{Kind: String, Text: arguments[2].text}
			}
			all = append(all, SetVar{arguments[0].lowerName(), value})
		}
	}
	return all
}
