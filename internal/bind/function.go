package bind

import (
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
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

var readsBytes = strings.Fields("hex md5 sha sha1 sha2 crc32 to_base64 bit_length")

func (b *binder) function(e *ast.FuncExpr, s *scope) *expr.Expr {
	name := e.Name.Lowered()
	f, ok := aggregateNamed(name)
	if ok && e.Over != nil {
		return b.window(f, e, s)
	}
	if ok && f < plan.RowNumber {
		return b.aggregate(s, func(inner *scope) plan.Call {
			return plan.Call{Func: f, Args: b.arguments(f, e.Exprs, inner), Distinct: e.Distinct}
		})
	}
	isScalarCall := !ok && e.Over == nil && !e.Distinct
	isKeyword := e.Qualifier.IsEmpty() && slices.Contains([]string{"datetime", "first", "last"}, name)
	if !isScalarCall || isKeyword {
		failSyntax(ast.String(e))
	}
	list := arguments(e.Exprs)
	if dir, ok := dateAdders[name]; ok && len(list) == 2 {
		interval, ok := list[1].(*ast.IntervalExpr)
		if !ok {
			interval = &ast.IntervalExpr{Expr: list[1], Unit: "day"}
		}
		return b.dateAdd(b.scalar(list[0], s), dir, interval, s)
	}
	args := b.scalars(list, s)
	switch {
	case len(args) > 0 && slices.Contains(readsBytes, name):
		if name != "hex" || !args[0].Type.IsNumber() {
			args[0] = expr.Encoded(expr.AsString(args[0]))
		}
		return b.builtin(name, args...)
	case name == "any_value" && len(args) == 1:
		if s.block != nil {
			s.block.inAnyValue.Add(args[0])
		}
		return args[0]
	case name == "name_const":
		if len(args) != 2 {
			failArity(name)
		}
		if args[0].Op != expr.Const || args[1].Op != expr.Const || args[1].Type.IsTemporal() {
			fail(sqlerr.ErrWrongArguments, "Incorrect arguments to NAME_CONST")
		}
		return args[1]
	case name == "grouping" && len(args) > 0:
		if !s.takesAggregates() || s.block.rollupLevel == nil {
			fail(sqlerr.ErrInvalidGroupFuncUse, "Invalid use of group function")
		}
		return expr.NewCall(grouping, types.BigInt, append([]*expr.Expr{s.block.rollupLevel}, args...)...)
	case (name == "seq4" || name == "seq8") && len(args) == 0:
		if s.rowNumber == nil {
			fail(sqlerr.ErrNoSuchRoutine, "FUNCTION %s needs FROM TABLE(GENERATOR(ROWCOUNT => n))", name)
		}
		if name == "seq4" {
			return expr.NewCast(s.rowNumber, types.Type{Kind: types.Int, Bits: 32})
		}
		return s.rowNumber
	case b.Call != nil:
		if own := check(b.Call(e.Qualifier.String(), name, args)); own != nil {
			return own
		}
	}
	return b.builtin(name, args...)
}

// builtin returns a function's kernel, or else go-mysql-server's function.
func (b *binder) builtin(name string, args ...*expr.Expr) *expr.Expr {
	e, err := expr.NewFunction(name, args...)
	if sqlerr.ErrWrongArgumentCount.Is(err) {
		failArity(name)
	}
	e = check(e, err)
	if e != nil {
		return e
	}
	f, ok := b.Catalog.Function(name)
	if !ok && expr.IsFunction(name) {
		failArity(name)
	}
	if !ok {
		fail(sqlerr.ErrNoSuchRoutine, "FUNCTION %s does not exist", name)
	}
	e, err = expr.NewForeign(b.ctx, name, b.Collation, f.NewInstance, args...)
	if sqlerr.ErrWrongArgumentCount.Is(err) {
		failArity(name)
	}
	return check(e, err)
}

// direction says whether an interval is added or subtracted.
type direction int64

const (
	forward  direction = 1
	backward direction = -1
)

var dateAdders = map[string]direction{
	"date_add": forward, "adddate": forward, "date_sub": backward, "subdate": backward,
}

// dateAdd binds at + interval, or at - interval.
func (b *binder) dateAdd(at *expr.Expr, dir direction, interval *ast.IntervalExpr, s *scope) *expr.Expr {
	if at.Op == expr.Param && at.Type.IsString() && b.SpellsDate != nil {
		if t, ok := b.SpellsDate(int(at.ID)); ok {
			at = expr.NewCast(at, t)
		}
	}
	e := expr.NewDateAdd(at, b.scalar(interval.Expr, s), interval.Unit, int64(dir))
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
		return expr.NewInterval(b.scalars(e.Args, s))
	case *dialect.MemberOfExpr:
		return check(expr.NewMemberOf(b.scalar(e.Value, s), b.scalar(e.Array, s)))
	case *ast.ConvertExpr:
		return b.cast(b.scalar(e.Expr, s), e.Type)
	case *ast.ConvertUsingExpr:
		return castText(b.scalar(e.Expr, s), types.TextOf(b.charset(e.Type)))
	case *ast.CollateExpr:
		return b.collate(b.scalar(e.Expr, s), e.Collation)
	case *ast.TrimExpr:
		name := map[string]string{ast.Leading: "ltrim", ast.Trailing: "rtrim", ast.Both: "trim"}[e.Dir]
		return b.builtin(name, b.scalar(e.Str, s), b.scalar(e.Pattern, s))
	case *ast.CharExpr:
		text := b.builtin("char", b.scalars(arguments(e.Exprs), s)...)
		if e.Type == "" {
			return text
		}
		return castText(text, types.TextOf(b.charset(e.Type)))
	case *ast.ExtractFuncExpr:
		if part := expr.NewExtract(strings.ToLower(e.Unit), b.scalar(e.Expr, s)); part != nil {
			return part
		}
		failSyntax(e.Unit)
	case *ast.TimestampFuncExpr:
		unit := strings.TrimPrefix(strings.ToLower(e.Unit), "sql_tsi_")
		if strings.EqualFold(e.Name, "timestampadd") {
			return b.dateAdd(b.scalar(e.Expr2, s), forward, &ast.IntervalExpr{Expr: e.Expr1, Unit: unit}, s)
		}
		if diff := expr.NewDateDiff(unit, b.scalar(e.Expr1, s), b.scalar(e.Expr2, s)); diff != nil {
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
