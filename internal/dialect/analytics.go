package dialect

import (
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// This file has the additions that come from Snowflake. MySQL reserves none of their words, so each is taken for an
// addition only where a name could not stand.

// QualifyExpr is HAVING Having QUALIFY Condition. It is the whole condition of its query's HAVING.
type QualifyExpr struct {
	exprNode
	Having    sqlparser.Expr // may be nil
	Condition sqlparser.Expr
}

// Format implements sqlparser.SQLNode.
func (e *QualifyExpr) Format(buf *sqlparser.TrackedBuffer) {
	if e.Having == nil {
		buf.Myprintf("true qualify %v", e.Condition)
	} else {
		buf.Myprintf("%v qualify %v", e.Having, e.Condition)
	}
}

// AllKeysExpr is the ALL of GROUP BY ALL. It is the only item of its GROUP BY.
type AllKeysExpr struct{ exprNode }

// Format implements sqlparser.SQLNode.
func (*AllKeysExpr) Format(buf *sqlparser.TrackedBuffer) { buf.Myprintf("all") }

// WithinGroupExpr is WITHIN GROUP (ORDER BY Value). It is the last argument of the call that it follows.
type WithinGroupExpr struct {
	exprNode
	Value      sqlparser.Expr
	Descending bool
}

// Format implements sqlparser.SQLNode.
func (e *WithinGroupExpr) Format(buf *sqlparser.TrackedBuffer) {
	direction := sqlparser.AscScr
	if e.Descending {
		direction = sqlparser.DescScr
	}
	buf.Myprintf("within group (order by %v %s)", e.Value, direction)
}

// IsWithinGroup reports whether WITHIN GROUP follows a call.
func IsWithinGroup(call *sqlparser.FuncExpr) (ok bool) {
	if len(call.Exprs) == 0 {
		return false
	}
	if last, isValue := call.Exprs[len(call.Exprs)-1].(*sqlparser.AliasedExpr); isValue {
		_, ok = last.Expr.(*WithinGroupExpr)
	}
	return ok
}

// TryCastExpr is TRY_CAST(value AS type).
type TryCastExpr struct {
	exprNode
	Cast *sqlparser.ConvertExpr
}

// Format implements sqlparser.SQLNode.
func (e *TryCastExpr) Format(buf *sqlparser.TrackedBuffer) {
	buf.Myprintf("try_cast(%v as %v)", e.Cast.Expr, e.Cast.Type)
}

// Nulls says where an item of ORDER BY wants its NULLs. In a tree it is the end of the item's Direction.
type Nulls string

// The places of NULLs.
const (
	NullsLeast Nulls = "" // as in MySQL
	NullsFirst Nulls = " nulls first"
	NullsLast  Nulls = " nulls last"
)

// DirectionOf reads the Direction of an item of ORDER BY.
func DirectionOf(item *sqlparser.Order) (descending bool, nulls Nulls) {
	rest, descending := strings.CutPrefix(item.Direction, sqlparser.DescScr)
	return descending, Nulls(strings.TrimPrefix(rest, sqlparser.AscScr))
}

// markAnalytics is markAddition for this file's additions, other than QUALIFY.
func (r *respelling) markAnalytics(i int) bool {
	switch rest := r.tokens[i:]; {
	case startsWith(rest, "group", "by", "all"):
		r.replace(i+2, r.markers.name(i+2, &AllKeysExpr{}))
		r.keep(i + 2)
	case r.isNullsOrder(i):
		r.replace(i, ",", r.markers.name(i, Nulls(" nulls "+rest[1].lowerName())))
	case startsWith(rest, "try_cast", "(") && r.within(i+1, "as") != nil:
		r.markTryCast(i)
	case rest[0].isAny(addedAggregates...) && r.at(i+1).is("(") && r.at(r.matching[i+1]+1).isAny("over", "within"):
		r.markAggregate(i)
	default:
		return false
	}
	return true
}

// keep spares the token at i any further respelling.
func (r *respelling) keep(i int) {
	text := r.texts[i]
	r.drop(i, i)
	r.texts[i] = text
}

// endsOperand reports whether an expression or a table may end with the token at i.
func (r *respelling) endsOperand(i int) bool {
	t := r.at(i)
	if r.at(i - 1).is(".") {
		return !t.is("*")
	}
	isKeyword := t.isAny("escape", "offset", "sql_no_cache", "sql_buffer_result", "any", "some") && r.endsKeyword(i)
	return t.is(")") || t.isAny(compoundUnits...) || t.kind != tEnd && t.canBeOperand() && !isKeyword
}

// endsKeyword tells the ESCAPE, OFFSET or option of SELECT at i from a name.
func (r *respelling) endsKeyword(i int) bool {
	return r.at(i-1).isAny("select", "distinct") || r.at(i-1).kind == tString || r.at(i-1).kind == tNumber
}

// isNullsOrder finds NULLS FIRST or NULLS LAST, which is respelled as one more item of its ORDER BY.
func (r *respelling) isNullsOrder(i int) bool {
	followsItem := r.endsOperand(i-1) || r.at(i-1).isAny("asc", "desc")
	return r.tokens[i].is("nulls") && r.at(i+1).isAny("first", "last") && followsItem
}

func (ms markers) liftNulls(list *sqlparser.OrderBy) {
	for i := len(*list) - 1; i > 0; i-- {
		if isNulls(ms.value((*list)[i-1].Expr)) || (*list)[i].Direction == sqlparser.DescScr {
			continue
		}
		if nulls, ok := take[Nulls](ms.value((*list)[i].Expr)); ok {
			(*list)[i-1].Direction += string(nulls)
			*list = slices.Delete(*list, i, i+1)
		}
	}
}

func isNulls(m *marker) bool {
	if m == nil {
		return false
	}
	_, ok := m.node.(Nulls)
	return ok
}

func (ms markers) liftAllKeys(s *sqlparser.Select) {
	if len(s.GroupBy) == 1 {
		if all, ok := take[*AllKeysExpr](ms.value(s.GroupBy[0])); ok {
			s.GroupBy[0] = all
		}
	}
}

// snowflakeTypes has MySQL's words for the other types that TRY_CAST takes.
var snowflakeTypes = map[string]string{
	"int": "SIGNED", "integer": "SIGNED", "bigint": "SIGNED", "number": "DECIMAL", "numeric": "DECIMAL",
	"varchar": "CHAR", "string": "CHAR", "text": "CHAR", "timestamp": "DATETIME",
}

// markTryCast respells TRY_CAST(value AS type) as §(CAST(value AS type)).
func (r *respelling) markTryCast(i int) {
	r.replace(i, r.markers.name(i, &TryCastExpr{})+"(CAST")
	r.replaceCastType(i + 1)
	name, end := slices.Max(r.within(i+1, "as"))+1, r.matching[i+1]
	if own, ok := snowflakeTypes[r.at(name).lowerName()]; ok && r.at(name).kind == tWord {
		if name+1 == end {
			own += map[string]string{"DECIMAL": "(38)", "DATETIME": "(6)"}[own]
		}
		r.replace(name, own)
		r.keep(name)
	}
	r.texts[end] += ")"
}

func liftTryCast(m *marker, args sqlparser.Exprs) sqlparser.SQLNode {
	if cast, isCast := args[0].(*sqlparser.ConvertExpr); isCast && len(args) == 1 {
		if e, ok := take[*TryCastExpr](m); ok {
			e.Cast = cast
			return e
		}
	}
	return nil
}

// addedAggregates are those after which vitess takes no OVER.
var addedAggregates = strings.Fields(
	"approx_count_distinct approx_percentile corr count_if max_by median min_by percentile_cont percentile_disc")

// aggregateName marks a call of one of addedAggregates.
type aggregateName struct {
	name   string
	within *WithinGroupExpr // may be nil
}

// markAggregate respells f(arguments) WITHIN GROUP (ORDER BY value) as MAX(arguments, value, §), and likewise without
// that clause. OVER may follow either.
func (r *respelling) markAggregate(i int) {
	call, end := aggregateName{name: r.tokens[i].text}, r.matching[i+1]
	if startsWith(r.tokens[end+1:], "within", "group", "(", "order", "by") && r.within(end+3, ",") == nil {
		call.within = &WithinGroupExpr{}
		r.drop(end+1, end+5)
		r.texts[end] = ","
		end = r.matching[end+3]
		last := end - 1
		if r.isNullsOrder(last - 1) { // NULLs do not count
			r.drop(last-1, last)
			last -= 2
		}
		if r.at(last).isAny("asc", "desc") {
			call.within.Descending = r.at(last).is("desc")
			r.drop(last, last)
		}
	} else if !r.at(end + 1).is("over") {
		return
	}
	r.texts[i] = "MAX"
	r.texts[end] = ", " + r.markers.name(i, call) + ")"
}

func (ms markers) liftAggregate(f *sqlparser.FuncExpr) {
	if len(f.Exprs) < 2 {
		return
	}
	value, isValue := f.Exprs[len(f.Exprs)-2].(*sqlparser.AliasedExpr)
	last, isLastValue := f.Exprs[len(f.Exprs)-1].(*sqlparser.AliasedExpr)
	if !isValue || !isLastValue {
		return
	}
	if call, ok := take[aggregateName](ms.value(last.Expr)); ok {
		f.Name, f.Exprs = sqlparser.NewColIdent(call.name), f.Exprs[:len(f.Exprs)-1]
		if call.within != nil {
			call.within.Value, value.Expr = value.Expr, call.within
		}
	}
}

// isQualify tells the clause QUALIFY from a name.
func (r *respelling) isQualify(i int) bool {
	if !r.tokens[i].is("qualify") {
		return false
	}
	before, after := r.at(i-1), r.at(i+1)
	followsClause := r.endsOperand(i-1) || before.is("dual") || before.is("all") && r.at(i-2).is("by")
	switch {
	case !followsClause:
		return false
	case after.is("("): // or the names of a derived table's columns
		isName := func(t token) bool { return t.isName() || t.is(",") }
		inside := r.tokens[i+2 : r.matching[i+1]]
		hasOnlyNames := !slices.ContainsFunc(inside, func(t token) bool { return !isName(t) || t.isReserved() })
		return !before.is(")") || !hasOnlyNames || r.at(r.matching[i+1]+1).isOperator()
	case after.kind == tSymbol:
		return after.isAny("-", "+", "!", "~")
	case after.isAny("left", "right"):
		return r.at(i + 2).is("(")
	}
	return after.kind != tEnd && !after.isAny(afterExpression...) &&
		!after.isAny("using", "use", "force", "ignore", "set", "into", "partition", "full")
}

// markQualify respells QUALIFY condition as WINDOW § AS (PARTITION BY condition).
func (r *respelling) markQualify(i int) {
	r.texts[i] = "WINDOW"
	for k := i - 1; k >= 0 && !r.tokens[k].isAny("select", "("); k-- {
		if r.tokens[k].is(")") {
			k = r.matching[k]
		} else if r.tokens[k].is("window") && !r.at(k-1).is(".") {
			r.texts[i] = ","
		}
	}
	r.texts[i] += " " + r.markers.name(i, &QualifyExpr{}) + " AS (PARTITION BY"
	ends := strings.Fields(") order limit union except intersect for lock into window")
	last := i
	for last+1 < len(r.tokens) && (!r.at(last+1).isAny(ends...) || r.at(last).is(".")) {
		last++
		if r.tokens[last].is("(") {
			last = r.matching[last]
		}
	}
	r.texts[last] += ")"
}

func (ms markers) liftQualify(s *sqlparser.Select) {
	last := len(s.Window) - 1
	if last < 0 || len(s.Window[last].PartitionBy) != 1 || s.Window[last].Frame != nil {
		return
	}
	e, ok := take[*QualifyExpr](ms.named(s.Window[last].Name.String()))
	if !ok {
		return
	}
	e.Condition = s.Window[last].PartitionBy[0]
	if s.Having != nil {
		e.Having = s.Having.Expr
	}
	s.Having = &sqlparser.Where{Type: sqlparser.HavingStr, Expr: e}
	s.Window = s.Window[:last]
}
