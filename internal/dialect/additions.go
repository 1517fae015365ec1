package dialect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// An addition is syntax for which vitess has neither grammar nor node. Each has a function here that respells it with a
// marker, and one that lifts the marker out of the tree. In their comments, § is the marker.

// markAddition respells the addition that begins with the word at i, and reports whether there is one.
func (r *respelling) markAddition(i int) bool {
	t, rest := r.tokens[i], r.tokens[i:]
	switch {
	case startsWith(rest, "table", "(", "generator", "(", "rowcount", "=>"):
		r.markGenerator(i)
	case t.isAny("preceding", "following") && r.isFrameOffset(i-1):
		r.markFrameOffset(i - 1)
	case startsWith(rest, "with", "rollup"):
		r.markWithRollup(i)
	case t.is("with"):
		r.markMaterialized(i)
	case startsWith(rest, "group", "by", "rollup", "("):
		r.markRollupCall(i + 2)
	case r.isQuantifier(i):
		r.markQuantifier(i)
	case r.isMatch(i):
		r.markMatch(i)
	case startsWith(rest, "default", "("):
		r.replace(i, r.markers.name(i, &DefaultExpr{}))
	case startsWith(rest, "json_value", "("):
		r.markJSONValue(i)
	case startsWith(rest, "cast", "("):
		r.markAtTimeZone(i)
		return false // its type may have a synonym
	case startsWith(rest, "sounds", "like"):
		r.markSoundsLike(i)
	case r.isIntervalCall(i):
		r.replace(i, r.markers.name(i, &IntervalFuncExpr{}))
	case startsWith(rest, "member", "of", "("):
		r.replace(i, "=", r.markers.name(i, &MemberOfExpr{}))
	case startsWith(rest, "values", "row", "("):
		r.markValues(i)
	case startsWith(rest, "for", "share"):
		r.markForShare(i)
		fallthrough
	case startsWith(rest, "for", "update", "of"):
		if r.at(i + 2).is("of") {
			r.joinLockClauses(i)
		}
	case startsWith(rest, "lock", "in", "share", "mode"):
		r.markShareMode(i)
	default:
		return r.markAnalytics(i)
	}
	return true
}

// lift removes the marker that belongs to node, if one does. It returns what takes node's place, or nil if node stays.
func (ms markers) lift(node sqlparser.SQLNode) sqlparser.SQLNode {
	switch n := node.(type) {
	case *sqlparser.ColName:
		if variable, ok := take[*VariableExpr](ms.value(n)); ok {
			return variable
		}
	case *sqlparser.FuncExpr:
		ms.liftAggregate(n)
		return ms.liftCall(n)
	case *sqlparser.Over:
		ms.liftNulls(&n.OrderBy)
	case *sqlparser.WindowDef:
		ms.liftNulls(&n.OrderBy)
	case *sqlparser.GroupConcatExpr:
		ms.liftNulls(&n.OrderBy)
	case *sqlparser.ComparisonExpr:
		ms.liftSoundsLike(n)
		return ms.liftOperator(n)
	case *sqlparser.FrameBound:
		ms.liftFrameOffset(n)
	case *sqlparser.TableFuncExpr:
		return ms.liftGenerator(n)
	case *sqlparser.Select:
		ms.liftRollup(n)
		ms.liftAllKeys(n)
		ms.liftQualify(n)
		ms.liftNulls(&n.OrderBy)
		ms.liftUnnamedTable(n)
		ms.liftSharedLock(n.Lock)
	case *sqlparser.SetOp:
		ms.liftNulls(&n.OrderBy)
		ms.liftSharedLock(n.Lock)
	case *sqlparser.CommonTableExpr:
		ms.liftHint(n)
	case *sqlparser.StarExpr:
		ms.liftStar(n)
	}
	return nil
}

// liftCall lifts the additions that are respelled as §(arguments).
func (ms markers) liftCall(call *sqlparser.FuncExpr) sqlparser.SQLNode {
	m, args := ms.call(call)
	if len(args) == 0 {
		return nil
	}
	if e := liftTryCast(m, args); e != nil {
		return e
	}
	if e := liftJSONValue(m, args); e != nil {
		return e
	}
	switch {
	case len(args) == 1:
		if e, ok := take[*AtTimeZoneExpr](m); ok {
			e.Value = args[0]
			return e
		}
		if column, isColumn := args[0].(*sqlparser.ColName); isColumn {
			if e, ok := take[*DefaultExpr](m); ok {
				e.Column = column
				return e
			}
		}
		if e, ok := take[*AssignExpr](m); ok {
			e.Value = args[0]
			return e
		}
	case len(args) > 1:
		if e, ok := take[*IntervalFuncExpr](m); ok {
			e.Args = args
			return e
		}
		if e, ok := take[*MatchExpr](m); ok {
			e.Columns = args[:len(args)-1]
			e.Search = args[len(args)-1]
			return e
		}
	}
	return nil
}

// liftOperator lifts the additions that are respelled as left operator §(right).
func (ms markers) liftOperator(comparison *sqlparser.ComparisonExpr) sqlparser.SQLNode {
	m, args := ms.call(comparison.Right)
	if len(args) != 1 {
		return nil
	}
	if e, ok := take[*MemberOfExpr](m); ok {
		e.Value, e.Array = comparison.Left, args[0]
		return e
	}
	subquery, ok := Unparen(args[0]).(*sqlparser.Subquery)
	if !ok {
		return nil
	}
	if e, ok := take[*QuantifiedExpr](m); ok {
		e.Left = comparison.Left
		e.Operator = comparison.Operator
		e.Subquery = subquery
		return e
	}
	return nil
}

// markVariable respells @a as §. Before := it is left to markAssignment.
func (r *respelling) markVariable(i int) {
	text := r.tokens[i].text
	if !r.at(i + 1).is(":=") {
		r.replace(i, r.markers.name(i, &VariableExpr{Variable: variableOf(text), Text: text}))
	}
}

// markAssignment respells @a := value, whose operator is at i, as §(value).
func (r *respelling) markAssignment(i int) {
	name := variableOf(r.tokens[i-1].text).Name
	r.replace(i-1, r.markers.name(i-1, &AssignExpr{Name: name}), "(")
	r.texts[r.expressionEnd(i+1)] += ")"
}

func (r *respelling) isQuantifier(i int) bool {
	if !r.tokens[i].isAny("all", "any", "some") || !r.at(i+1).is("(") {
		return false
	}
	operator := r.at(i - 1)
	return operator.isAny(comparisonSymbols...) && !operator.is("<=>")
}

// markQuantifier respells ANY (query) as §((query)).
func (r *respelling) markQuantifier(i int) {
	r.replace(i, r.markers.name(i, &QuantifiedExpr{All: r.tokens[i].is("all")})+"(")
	r.texts[r.matching[i+1]] += ")"
}

// isIntervalCall tells INTERVAL(a, b) from INTERVAL (a) DAY.
func (r *respelling) isIntervalCall(i int) bool {
	return startsWith(r.tokens[i:], "interval", "(") && r.within(i+1, ",") != nil
}

func (r *respelling) isMatch(i int) bool { return r.tokens[i].is("match") && r.against(i) > 0 }

// against returns where the AGAINST of the MATCH at i stands, or 0. The columns need no parentheses.
func (r *respelling) against(i int) int {
	i++
	if r.at(i).is("(") {
		i = r.matching[i] + 1
	}
	for !r.at(i).is("against") && (r.at(i).canBeName() || r.at(i).isAny(",", ".")) {
		i++
	}
	if !r.at(i).is("against") || !r.at(i+1).is("(") {
		return 0
	}
	return i
}

// markMatch respells MATCH (columns) AGAINST (search mode) as §(columns, search).
func (r *respelling) markMatch(i int) {
	against := r.against(i)
	searchEnd := r.matching[against+1]
	dropModifier := func(mode SearchMode) bool {
		words := searchModifiers[mode]
		if !startsWith(r.tokens[searchEnd-len(words):], words...) {
			return false
		}
		clear(r.texts[searchEnd-len(words) : searchEnd])
		searchEnd -= len(words)
		return true
	}
	e := &MatchExpr{Mode: NaturalSearch}
	if dropModifier(ExpandedSearch) {
		e.Mode = ExpandedSearch
	} else if dropModifier(BooleanSearch) {
		e.Mode = BooleanSearch
	}
	dropModifier(NaturalSearch)
	r.replace(i, r.markers.name(i, e))
	r.replace(against, ",", "")
	if r.at(i + 1).is("(") {
		r.texts[against-1] = ""
	} else {
		r.texts[i] += "("
	}
}

// soundsLike marks a SOUNDS LIKE b. It needs no node: as in MySQL, it is SOUNDEX(a) = SOUNDEX(b).
type soundsLike struct{}

// markSoundsLike respells a SOUNDS LIKE b as a = § | b, since | binds less tightly than any other operator within b.
func (r *respelling) markSoundsLike(i int) {
	r.replace(i, "=", r.markers.name(i, soundsLike{})+" |")
}

func (ms markers) liftSoundsLike(comparison *sqlparser.ComparisonExpr) {
	for slot := &comparison.Right; ; {
		or, ok := (*slot).(*sqlparser.BinaryExpr)
		if !ok {
			return
		}
		if _, ok := take[soundsLike](ms.value(or.Left)); ok {
			*slot = or.Right
			comparison.Left = newCall("soundex", comparison.Left)
			comparison.Right = newCall("soundex", comparison.Right)
			return
		}
		slot = &or.Left
	}
}

// isFrameOffset reports whether the token at i is a bound of a window's frame that vitess does not take.
func (r *respelling) isFrameOffset(i int) bool {
	t := r.at(i)
	isFraction := t.kind == tNumber && strings.Contains(t.text, ".")
	return (isFraction || t.kind == tParam) && r.at(i-1).isAny("rows", "range", "between", "and")
}

// markFrameOffset respells the 1.5 or ? before PRECEDING as INTERVAL § DAY.
func (r *respelling) markFrameOffset(i int) {
	t := r.tokens[i]
	offset := sqlparser.NewFloatVal([]byte(t.text))
	if t.kind == tParam {
		offset = sqlparser.NewValArg([]byte(paramName(t)))
	}
	r.replace(i, "INTERVAL "+r.markers.argument(i, offset)+" DAY")
}

func (ms markers) liftFrameOffset(bound *sqlparser.FrameBound) {
	if interval, ok := bound.Expr.(*sqlparser.IntervalExpr); ok {
		if offset, ok := take[*sqlparser.SQLVal](ms.value(interval.Expr)); ok {
			bound.Expr = offset
		}
	}
}

// paramName returns what a tree calls a ?.
func paramName(t token) string { return ":v" + strconv.Itoa(int(t.param)+1) }

// markWithRollup respells GROUP BY keys WITH ROLLUP as GROUP BY keys, §.
func (r *respelling) markWithRollup(i int) {
	r.replace(i, ",", r.markers.name(i, &RollupExpr{}))
}

// markRollupCall does the same for GROUP BY ROLLUP (keys).
func (r *respelling) markRollupCall(i int) {
	r.replace(i, "", "")
	r.replace(r.matching[i+1], ", "+r.markers.name(i, &RollupExpr{}))
}

func (ms markers) liftRollup(s *sqlparser.Select) {
	last := len(s.GroupBy) - 1
	if last < 1 {
		return
	}
	if rollup, ok := take[*RollupExpr](ms.value(s.GroupBy[last])); ok {
		rollup.Keys = sqlparser.Exprs(s.GroupBy[:last])
		s.GroupBy = sqlparser.GroupBy{rollup}
	}
}

// markGenerator respells TABLE(GENERATOR(ROWCOUNT => n)) as §(n).
func (r *respelling) markGenerator(i int) {
	r.replace(i, "", "", r.markers.name(i, &GeneratorTable{}), "(", "", "")
	r.replace(r.matching[i+1], "")
}

func (ms markers) liftGenerator(call *sqlparser.TableFuncExpr) sqlparser.SQLNode {
	m, args := ms.applied(call.Name, call.Exprs)
	if len(args) != 1 {
		return nil
	}
	generator, ok := take[*GeneratorTable](m)
	if !ok {
		return nil
	}
	generator.Rows, generator.As = args[0], call.Alias
	return generator
}

// markValues respells VALUES ROW(…), ROW(…) as SELECT * FROM (VALUES …) AS §.
func (r *respelling) markValues(i int) {
	last := r.matching[i+2]
	for startsWith(r.tokens[last+1:], ",", "row", "(") {
		last = r.matching[last+3]
	}
	r.markUnnamedTable(i, last, "(VALUES", "))")
}

// markUnnamedTable respells the tokens from first to last, which then begin and end as given, as SELECT * FROM … AS §.
func (r *respelling) markUnnamedTable(first, last int, begin, end string) {
	r.replace(first, "SELECT * FROM "+begin)
	r.replace(last, end+" AS "+r.markers.name(first, &UnnamedTable{}))
}

func (ms markers) liftUnnamedTable(s *sqlparser.Select) {
	hasOtherClause := s.Where != nil || s.GroupBy != nil || s.Having != nil || s.Window != nil
	if len(s.From) != 1 || hasOtherClause {
		return
	}
	derived, ok := s.From[0].(*sqlparser.AliasedTableExpr)
	if !ok {
		return
	}
	if unnamed, ok := take[*UnnamedTable](ms.named(derived.As.String())); ok {
		derived.As = sqlparser.TableIdent{}
		unnamed.Table, s.From[0] = derived, unnamed
	}
}

// markAtTimeZone respells CAST(value AT TIME ZONE [INTERVAL] 'zone' AS t) as CAST(§(value) AS t).
func (r *respelling) markAtTimeZone(i int) {
	for _, at := range r.within(i+1, "at") {
		zone := at + 3
		if r.at(zone).is("interval") {
			zone++
		}
		if startsWith(r.tokens[at:], "at", "time", "zone") && r.at(zone).kind == tString {
			r.texts[i+1] += r.markers.name(i, &AtTimeZoneExpr{Zone: unquoteString(r.tokens[zone].text, r.mode)}) + "("
			r.drop(at, zone)
			r.texts[at] = ")"
		}
	}
}

// markJSONValue respells JSON_VALUE(doc, path RETURNING t DEFAULT a ON EMPTY DEFAULT b ON ERROR) as
// §(doc, path, CAST(NULL AS t), a, b).
func (r *respelling) markJSONValue(i int) {
	e := &JSONValueExpr{}
	e.operands = []*sqlparser.Expr{&e.Doc, &e.Path}
	r.replace(i, r.markers.name(i, e))
	typeEnd, defaults := r.matching[i+1], r.within(i+1, "default")
	for _, on := range r.within(i+1, "on") {
		outcome, start := &e.OnEmpty, on-1
		if r.at(on + 1).is("error") {
			outcome = &e.OnError
		} else if !r.at(on + 1).is("empty") {
			return
		}
		if len(defaults) > 0 && defaults[0] < on {
			start, defaults = defaults[0], defaults[1:]
			e.operands = append(e.operands, &outcome.Default)
			r.replace(start, ",")
		} else if r.at(start).isAny("null", "error") {
			outcome.Fails = r.at(start).is("error")
			r.drop(start, start)
		}
		r.drop(on, on+1)
		typeEnd = min(typeEnd, start)
	}
	for _, k := range r.within(i+1, "returning") {
		e.returns = true
		r.replace(k, ", CAST(NULL AS")
		r.texts[typeEnd] = ")" + r.texts[typeEnd]
	}
}

func liftJSONValue(m *marker, args sqlparser.Exprs) sqlparser.SQLNode {
	e, ok := m.node.(*JSONValueExpr)
	if !ok {
		return nil
	}
	if cast, isCast := args[min(2, len(args)-1)].(*sqlparser.ConvertExpr); isCast && e.returns && len(args) > 2 {
		e.Returning, args = cast.Type, slices.Delete(args, 2, 3)
	}
	if len(args) != len(e.operands) {
		return nil
	}
	for i, operand := range e.operands {
		*operand = args[i]
	}
	m.lifted = true
	return e
}
