package dialect

import (
	"context"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// Stars finds each * of a query's select lists in the query's text.
type Stars struct {
	query *Query
	spans []span // in the text's order
	nodes []*sqlparser.StarExpr
}

// span is where a [database.][table.]* stands, or the keyword of TABLE t, which means SELECT * FROM t.
type span struct {
	from, to int
	keyword  bool
}

// starMark, with a number, names the table of each * in a copy of the query. The parser records no positions.
const starMark = "firn_star_"

// StarsOf returns the stars of q, given a tree of it that nothing has changed.
func (q *Query) StarsOf(ctx context.Context, tree sqlparser.SelectStatement) (*Stars, error) {
	s := &Stars{query: q}
	for i, t := range q.tokens[:len(q.tokens)-1] {
		if next := q.tokens[i+1]; t.is("table") && next.isName() && (i == 0 || !q.tokens[i-1].is(".")) {
			s.spans = append(s.spans, span{int(t.pos), t.end(), true})
		} else if t.is("*") && next.isAny(",", "from") {
			first := i
			for first >= 2 && q.tokens[first-1].is(".") {
				first -= 2
			}
			s.spans = append(s.spans, span{int(q.tokens[first].pos), t.end(), false})
		}
	}
	if s.None() {
		return s, nil
	}
	marked, err := ParseQuery(s.replaced(func(i int) string { return starMark + strconv.Itoa(i) + ".*" }), q.mode)
	if err != nil {
		return nil, err
	}
	twin, err := marked.Select(ctx)
	if err != nil {
		return nil, err
	}
	s.nodes = make([]*sqlparser.StarExpr, len(s.spans))
	originals := starsIn(tree)
	for k, star := range starsIn(twin) {
		if number, ok := strings.CutPrefix(star.TableName.Name.String(), starMark); ok {
			if i, err := strconv.Atoi(number); err == nil {
				s.nodes[i] = originals[k]
			}
		}
	}
	return s, nil
}

// None reports whether the query has no star.
func (s *Stars) None() bool { return len(s.spans) == 0 }

// starsIn leaves out the stars of EXISTS, whose columns do not matter, and those within an item that is named by its
// text.
func starsIn(tree sqlparser.SelectStatement) (stars []*sqlparser.StarExpr) {
	Walk(tree, func(node sqlparser.SQLNode) bool {
		switch n := node.(type) {
		case *sqlparser.StarExpr:
			stars = append(stars, n)
		case *sqlparser.ExistsExpr:
			return false
		case *sqlparser.AliasedExpr:
			return !n.As.IsEmpty()
		}
		return true
	})
	return stars
}

// Expand returns the query's text with a list in the place of each star that has one, or "" if none has.
func (s *Stars) Expand(lists map[*sqlparser.StarExpr]string) string {
	text := s.replaced(func(i int) string { return lists[s.nodes[i]] })
	if text == s.query.Text() {
		return ""
	}
	return text
}

// replaced returns the query's text with what with returns in the place of each star, unless that is empty.
func (s *Stars) replaced(with func(star int) string) string {
	var out strings.Builder
	src, tokens := s.query.src, s.query.tokens
	at := int(tokens[0].pos)
	for i, star := range s.spans {
		if text := with(i); text != "" {
			out.WriteString(src[at:star.from])
			if star.keyword {
				text = "SELECT " + text + " FROM"
			} else if star.from > 0 && src[star.from-1] > ' ' { // SELECT*
				text = " " + text
			}
			out.WriteString(text)
			at = star.to
		}
	}
	return out.String() + src[at:tokens[len(tokens)-1].end()]
}
