package dialect

import (
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// A marker stands for an addition while vitess parses. It is spelled as a name, or where vitess takes no name as an
// argument, and either spelling ends with its position among the query's markers. No statement can spell one: the lexer
// refuses a NUL in a name, as MySQL does, and respell refuses a colon.
type marker struct {
	token  int  // where the addition begins
	node   any  // what it becomes, still without its operands
	lifted bool // it was found where it belongs, and has left the tree
}

const (
	markerNamePrefix     = "\x00"
	markerArgumentPrefix = ":m"
)

type markers []marker

func (ms *markers) add(token int, node any) (position string) {
	*ms = append(*ms, marker{token: token, node: node})
	return strconv.Itoa(len(*ms) - 1)
}

// name adds a marker, and returns its spelling as the name of a column, function or table.
func (ms *markers) name(token int, node any) string {
	return "`" + markerNamePrefix + ms.add(token, node) + "`"
}

// argument adds a marker, and returns its spelling as a value.
func (ms *markers) argument(token int, node any) string {
	return markerArgumentPrefix + ms.add(token, node)
}

// find returns the marker that a name or argument in a tree spells, or nil.
func (ms markers) find(spelling, prefix string) *marker {
	position, ok := strings.CutPrefix(spelling, prefix)
	if !ok {
		return nil
	}
	i, err := strconv.Atoi(position)
	if err != nil || i >= len(ms) {
		return nil
	}
	return &ms[i]
}

// stray returns a marker that is still in the tree, or nil. Its addition stands where the grammar has no place for it.
func (ms markers) stray() *marker {
	for i := range ms {
		if !ms[i].lifted {
			return &ms[i]
		}
	}
	return nil
}

// putBack records that a node could not take its marker's place.
func (ms markers) putBack(node sqlparser.SQLNode) {
	for i := range ms {
		if ms[i].node == node {
			ms[i].lifted = false
		}
	}
}

// take returns m's node if that is an N. The caller must then remove the marker from the tree.
func take[N any](m *marker) (node N, ok bool) {
	if m == nil {
		return node, false
	}
	node, ok = m.node.(N)
	m.lifted = m.lifted || ok
	return node, ok
}

// named returns the marker that a name spells, or nil.
func (ms markers) named(name string) *marker { return ms.find(name, markerNamePrefix) }

// value returns the marker that e is, as a bare column or an argument, or nil.
func (ms markers) value(e sqlparser.Expr) *marker {
	switch e := e.(type) {
	case *sqlparser.ColName:
		if e.Qualifier.IsEmpty() {
			return ms.named(e.Name.String())
		}
	case *sqlparser.SQLVal:
		if e.Type == sqlparser.ValArg {
			return ms.find(string(e.Val), markerArgumentPrefix)
		}
	}
	return nil
}

// call returns the marker that e calls as a plain function, and the arguments, or nil.
func (ms markers) call(e sqlparser.Expr) (*marker, sqlparser.Exprs) {
	f, ok := e.(*sqlparser.FuncExpr)
	if !ok || f.Distinct || !f.Qualifier.IsEmpty() {
		return nil, nil
	}
	return ms.applied(f.Name.String(), f.Exprs)
}

// applied is call for a function's name and arguments. No addition takes a star.
func (ms markers) applied(name string, list sqlparser.SelectExprs) (*marker, sqlparser.Exprs) {
	m := ms.named(name)
	if m == nil {
		return nil, nil
	}
	args := make(sqlparser.Exprs, len(list))
	for i, item := range list {
		aliased, ok := item.(*sqlparser.AliasedExpr)
		if !ok {
			return nil, nil
		}
		args[i] = aliased.Expr
	}
	return m, args
}
