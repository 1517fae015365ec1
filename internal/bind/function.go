package bind

import (
	"math"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

func argument(e ast.SelectExpr) ast.Expr {
	aliased, ok := e.(*ast.AliasedExpr)
	if !ok {
		failSyntax(ast.String(e))
	}
	return aliased.Expr
}

func arguments(list ast.SelectExprs) ast.Exprs {
	args := make(ast.Exprs, len(list))
	for i, e := range list {
		args[i] = argument(e)
	}
	return args
}

// function binds name(arguments). The table in package function says who does so for each built-in name.
func (b *binder) function(e *ast.FuncExpr, s *scope) *expr.Expr {
	name := e.Name.Lowered()
	f, known := function.Lookup(name)
	if known && f.Added && b.yieldsToRoutine(e) {
		known = false
	}
	isAggregate := known && f.Kind == function.Aggregate
	isWindow := known && f.Kind == function.Window
	switch {
	case isAggregate && e.Over == nil:
		return b.aggregate(s, func(inner *scope) plan.Call { return b.callOf(f, e, inner) })
	case (isAggregate || isWindow) && e.Over != nil:
		return b.window(f, e, s)
	case isWindow || e.Over != nil || e.Distinct:
		failSyntax(ast.String(e))
	}

	isBuiltIn := known && e.Qualifier.IsEmpty()
	if isBuiltIn && f.Kind == function.Binder {
		return b.binderFunction(f, e, s)
	}
	list := arguments(e.Exprs)
	if isBuiltIn && name == "date_trunc" {
		list = withUnitQuoted(list)
	}
	args := b.scalars(list, s)
	if !isBuiltIn || f.Kind == function.Keyword || f.Kind == function.Refused {
		return b.routine(e.Qualifier.String(), name, args)
	}
	if first, chooses := choosers[name]; chooses && len(args) > first {
		b.alikeUnless(name == "if", args[first:])
	}
	for i, arg := range args {
		if f.Accepts(len(args)) {
			args[i] = b.functionArgument(arg, f, i)
		}
	}
	if (name == "nullif" || name == "strcmp") && len(args) == 2 {
		b.checkDates(args[0], list[0], args[1], list[1])
	}
	if name == "nullif" && len(args) == 2 {
		equal := check(expr.NewCompare(expr.Equal, b.compared(args[0], args[1]), b.compared(args[1], args[0])))
		return check(expr.NewCase(equal, expr.Null, args[0]))
	}
	if name == "mod" && len(args) == 2 {
		return b.arithmetic("%", args[0], args[1])
	}
	if f.Kind == function.Session && b.SessionFunction != nil {
		checkCount(f, len(args))
		return check(b.SessionFunction(f, args))
	}
	return check(f.Bind(b.ctx, b.Collation, args...))
}

// routine binds a call of a function that is not built in.
func (b *binder) routine(database, name string, args []*expr.Expr) *expr.Expr {
	var e *expr.Expr
	if b.Call != nil {
		e = check(b.Call(database, name, args))
	}
	if e == nil {
		fail(sqlerr.ErrNoSuchRoutine, "FUNCTION %s does not exist", name)
	}
	return e
}

func checkCount(f function.Entry, n int) { check(f, f.CheckCount(n)) }

// binderFunction binds the functions that need their syntax or their scope.
func (b *binder) binderFunction(f function.Entry, e *ast.FuncExpr, s *scope) *expr.Expr {
	list := arguments(e.Exprs)
	checkCount(f, len(list))
	switch f.Name {
	case "date_add", "adddate":
		return b.dateAdd(b.scalar(list[0], s), forward, asInterval(list[1]), s)
	case "date_sub", "subdate":
		return b.dateAdd(b.scalar(list[0], s), backward, asInterval(list[1]), s)
	case "any_value":
		arg := b.scalar(list[0], s)
		if s.block != nil {
			s.block.inAnyValue.Add(arg)
		}
		return arg
	case "name_const":
		name, value := b.scalar(list[0], s), b.scalar(list[1], s)
		_, isCast := list[1].(*ast.ConvertExpr)
		_, isTruth := list[1].(ast.BoolVal)
		if name.Op != expr.Const || value.Op != expr.Const || value.Type.IsTemporal() || isCast || isTruth {
			fail(sqlerr.ErrWrongArguments, "Incorrect arguments to NAME_CONST")
		}
		return value
	case "grouping":
		args := b.scalars(list, s)
		if !s.takesAggregates() || s.block.rollupLevel == nil {
			fail(sqlerr.ErrInvalidGroupFuncUse, "Invalid use of group function")
		}
		return expr.NewCall(grouping, types.BigInt, append([]*expr.Expr{s.block.rollupLevel}, args...)...)
	case "seq4":
		return expr.NewCast(generatedRowNumber(f.Name, s), types.Type{Kind: types.Int, Bits: 32})
	case "seq8":
		return generatedRowNumber(f.Name, s)
	}
	failSyntax(ast.String(e)) // DATETIME, FIRST and the like, which vitess takes for functions and MySQL does not
	return nil
}

func generatedRowNumber(name string, s *scope) *expr.Expr {
	if s.rowNumber == nil {
		fail(sqlerr.ErrNoSuchRoutine, "FUNCTION %s needs FROM TABLE(GENERATOR(ROWCOUNT => n))", name)
	}
	return s.rowNumber
}

// asInterval reads a bare amount as a number of days.
func asInterval(e ast.Expr) *ast.IntervalExpr {
	if interval, ok := e.(*ast.IntervalExpr); ok {
		return interval
	}
	return &ast.IntervalExpr{Expr: e, Unit: "day"}
}

// builtin returns a call of the function that some syntax stands for, as -> does for JSON_EXTRACT.
func (b *binder) builtin(name string, args ...*expr.Expr) *expr.Expr {
	return check(builtinNamed(name).Bind(b.ctx, b.Collation, args...))
}

func builtinNamed(name string) function.Entry {
	f, known := function.Lookup(name)
	if !known {
		fail(sqlerr.ErrNoSuchRoutine, "FUNCTION %s does not exist", name)
	}
	return f
}

// direction says whether an interval is added or subtracted.
type direction int64

const (
	forward  direction = 1
	backward direction = -1
)

// dateAdd binds at + interval, or at - interval.
func (b *binder) dateAdd(at *expr.Expr, dir direction, interval *ast.IntervalExpr, s *scope) *expr.Expr {
	place := Place{Type: types.Type{Kind: types.Date}, AsItSpells: true}
	if unit := strings.ToLower(interval.Unit); strings.HasSuffix(unit, "second") || strings.HasSuffix(unit, "minute") ||
		strings.HasSuffix(unit, "hour") {
		place.Type = types.Datetime6
	}
	at = b.inPlace(at, place)
	amount := b.scalar(interval.Expr, s)
	if !strings.Contains(interval.Unit, "_") {
		amount = b.inPlace(amount, Place{Type: types.BigInt, Fractional: strings.EqualFold(interval.Unit, "second")})
	}
	if amount.Type.Kind == types.Float32 && strings.EqualFold(interval.Unit, "second") {
		unsupported("an interval of seconds that is a FLOAT: cast it to DECIMAL")
	}
	e := function.NewDateAdd(at, amount, interval.Unit, int64(dir))
	if e == nil {
		failSyntax(interval.Unit)
	}
	return e
}

// keywordFunction binds the functions that have a syntax of their own.
func (b *binder) keywordFunction(e ast.Expr, s *scope) *expr.Expr {
	switch e := e.(type) {
	case *dialect.MatchExpr:
		return b.match(b.scalars(e.Columns, s), b.scalar(e.Search, s), e.Mode)
	case *dialect.IntervalFuncExpr:
		return function.NewInterval(b.scalars(e.Args, s))
	case *dialect.MemberOfExpr:
		return check(function.NewMemberOf(b.scalar(e.Value, s), b.scalar(e.Array, s)))
	case *dialect.JSONValueExpr:
		return b.jsonValue(e, s)
	case *dialect.DefaultExpr:
		return b.defaultOf(e.Column, s)
	case *dialect.AtTimeZoneExpr:
		return check(function.NewAtTimeZone(b.scalar(e.Value, s), e.Zone))
	case *ast.ConvertExpr:
		return b.cast(b.scalar(e.Expr, s), e.Type)
	case *dialect.TryCastExpr:
		value := b.scalar(e.Cast.Expr, s)
		return function.NewTryCast(value, b.castType(e.Cast.Type, value.Type.TextLength()))
	case *ast.ConvertUsingExpr:
		return castText(b.scalar(e.Expr, s), types.TextOf(b.charset(e.Type)))
	case *ast.CollateExpr:
		return b.collate(b.scalar(e.Expr, s), e.Collation)
	case *ast.TrimExpr:
		name := map[string]string{ast.Leading: "ltrim", ast.Trailing: "rtrim", ast.Both: "trim"}[e.Dir]
		return b.builtin(name, b.scalar(e.Str, s), b.scalar(e.Pattern, s))
	case *ast.CharExpr:
		codes := b.scalars(arguments(e.Exprs), s)
		for i, code := range codes {
			codes[i] = b.inPlace(code, Place{Type: types.BigInt})
		}
		text := b.builtin("char", codes...)
		if e.Type == "" {
			return text
		}
		return castText(text, types.TextOf(b.charset(e.Type)))
	case *ast.ExtractFuncExpr:
		if part := function.NewExtract(strings.ToLower(e.Unit), b.scalar(e.Expr, s)); part != nil {
			return part
		}
		failSyntax(e.Unit)
	case *ast.TimestampFuncExpr:
		unit := strings.TrimPrefix(strings.ToLower(e.Unit), "sql_tsi_")
		if strings.EqualFold(e.Name, "timestampadd") {
			return b.dateAdd(b.scalar(e.Expr2, s), forward, &ast.IntervalExpr{Expr: e.Expr1, Unit: unit}, s)
		}
		if diff := function.NewDateDiff(unit, b.scalar(e.Expr1, s), b.scalar(e.Expr2, s)); diff != nil {
			return diff
		}
		failSyntax(e.Unit)
	case *ast.IntervalExpr:
		failSyntax(ast.String(e))
	}
	special := b.rowExpression(e)
	if values, ok := e.(*ast.ValuesFuncExpr); ok && special == nil { // outside an upsert it is NULL
		return expr.Retype(expr.Null, b.column(values.Name, s).Type)
	}
	if special == nil {
		unsupported(ast.String(e))
	}
	return special
}

func size(v *ast.SQLVal, otherwise int) int {
	if v == nil {
		return otherwise
	}
	n, _ := strconv.ParseInt(string(v.Val), 10, 32) // out of range gives the largest
	return int(n)
}

func (b *binder) jsonValue(e *dialect.JSONValueExpr, s *scope) *expr.Expr {
	t := function.JSONValueType
	if e.Returning != nil {
		t = b.castType(e.Returning, math.MaxInt32)
		if t.Collation == b.Collation && e.Returning.Charset == "" {
			t.Collation = function.JSONValueType.Collation
		}
	}
	outcome := func(o dialect.JSONOutcome) function.JSONOutcome {
		if o.Default == nil {
			return function.JSONOutcome{Fails: o.Fails}
		}
		return function.JSONOutcome{Default: b.scalar(o.Default, s)}
	}
	return check(function.NewJSONValue(b.scalar(e.Doc, s), b.scalar(e.Path, s), t, outcome(e.OnEmpty),
		outcome(e.OnError)))
}

// defaultOf binds DEFAULT(column).
func (b *binder) defaultOf(name *ast.ColName, s *scope) *expr.Expr {
	for at := s; at != nil && b.Default != nil; at = at.parent {
		if i := find(at.fields, nameOf(name), s.clause); i >= 0 {
			f := at.fields[i]
			if f.origin.Table == nil {
				panic(failure{sqlerr.NoDefault(f.name)})
			}
			return expr.NewConst(check(b.Default(f.origin)), f.e.Type)
		}
	}
	if e := b.rowExpression(&ast.Default{ColName: name.Name.String()}); e != nil {
		return e
	}
	panic(failure{sqlerr.UnknownColumn(name.Name.String(), string(s.clause))})
}
