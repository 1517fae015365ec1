package dialect

import (
	"context"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// Stars is a tree of a query, with the place in the query's text of each * of its select lists.
type Stars struct {
	Tree sqlparser.SelectStatement

	query *Query
	stars []*star // in the text's order
}

// star is a [database.][table.]*, or the keyword of TABLE t, which means SELECT * FROM t. vitess records no positions,
// so a marker takes the place of its table's name.
type star struct {
	first, last int // tokens
	table       sqlparser.TableName
	node        *sqlparser.StarExpr
}

// Stars parses q, and finds its stars.
func (q *Query) Stars(ctx context.Context) (*Stars, error) {
	marked := *q
	marked.stars = findStars(q.tokens)
	tree, err := marked.Select(ctx)
	if err != nil {
		return nil, err
	}
	s := &Stars{Tree: tree, query: q}
	expandable := expandableStars(tree)
	for _, star := range marked.stars {
		if expandable[star.node] {
			s.stars = append(s.stars, star)
		}
	}
	return s, nil
}

func findStars(tokens []token) (stars []*star) {
	for i := 0; i+1 < len(tokens); i++ {
		t, next := tokens[i], tokens[i+1]
		isQualified := i > 0 && tokens[i-1].is(".")
		switch {
		case t.is("table") && next.isName() && !isQualified:
			stars = append(stars, &star{first: i, last: i})
		case t.is("*") && next.isAny(",", "from"):
			stars = append(stars, starEndingAt(tokens, i))
		}
	}
	return stars
}

func starEndingAt(tokens []token, i int) *star {
	s := &star{first: i, last: i}
	for _, qualifier := range []*sqlparser.TableIdent{&s.table.Name, &s.table.DbQualifier} {
		if s.first >= 2 && tokens[s.first-1].is(".") && tokens[s.first-2].isName() {
			s.first -= 2
			*qualifier = sqlparser.NewTableIdent(unquoteName(tokens[s.first].text))
		}
	}
	return s
}

// markStar respells a star as §.*, and TABLE as SELECT §.* FROM.
func (r *respelling) markStar(s *star) {
	text := r.markers.name(s.first, s) + ".*"
	if !r.tokens[s.last].is("*") {
		text = "SELECT " + text + " FROM"
	}
	clear(r.texts[s.first : s.last+1])
	r.replace(s.first, text)
}

func (ms markers) liftStar(node *sqlparser.StarExpr) {
	if !node.TableName.DbQualifier.IsEmpty() {
		return
	}
	if s, ok := take[*star](ms.named(node.TableName.Name.String())); ok {
		node.TableName, s.node = s.table, node
	}
}

// expandableStars leaves out the stars of EXISTS, whose columns do not matter, and those within an item that is named
// by its text.
func expandableStars(tree sqlparser.SelectStatement) map[*sqlparser.StarExpr]bool {
	stars := map[*sqlparser.StarExpr]bool{}
	Walk(tree, func(node sqlparser.SQLNode) bool {
		switch n := node.(type) {
		case *sqlparser.StarExpr:
			stars[n] = true
		case *sqlparser.ExistsExpr:
			return false
		case *sqlparser.AliasedExpr:
			return !n.As.IsEmpty()
		}
		return true
	})
	return stars
}

// None reports whether the query has no star to expand.
func (s *Stars) None() bool { return len(s.stars) == 0 }

// Expand returns the query's text with a list in the place of each star that has one, or "" if none has.
func (s *Stars) Expand(lists map[*sqlparser.StarExpr]string) string {
	var out strings.Builder
	src, tokens := s.query.src, s.query.tokens
	copied := int(tokens[0].pos)
	for _, star := range s.stars {
		list, first := lists[star.node], tokens[star.first]
		if list == "" {
			continue
		}
		if !tokens[star.last].is("*") {
			list = "SELECT " + list + " FROM"
		} else if src[first.pos-1] > ' ' { // SELECT*
			list = " " + list
		}
		out.WriteString(src[copied:first.pos])
		out.WriteString(list)
		copied = tokens[star.last].end()
	}
	if out.Len() == 0 {
		return ""
	}
	return out.String() + src[copied:tokens[len(tokens)-1].end()]
}
