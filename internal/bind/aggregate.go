package bind

import (
	"math"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

func failSyntax(near string) {
	fail(sqlerr.ErrSyntax, "You have an error in your SQL syntax near '%s'", near)
}

// checkArity refuses a call of f with the wrong number of arguments. With DISTINCT, COUNT takes one or more.
func checkArity(f plan.Func, distinct bool, n int) {
	entry := builtinNamed(plan.FuncNames[f])
	if f == plan.Count && distinct {
		anything := []function.Param{function.Any}
		entry.Signature = function.Signature{Args: anything, Repeated: anything}
	}
	checkCount(entry, n)
}

// typeCall casts a call's arguments to what its function takes, and returns the type of its result.
func (b *binder) typeCall(c *plan.Call) types.Type {
	if c.Func >= plan.Corr && c.Func <= plan.PercentileDisc {
		return b.typeAddedCall(c)
	}
	checkArity(c.Func, c.Distinct, len(c.Args))
	convert := func(f func(*expr.Expr) *expr.Expr) types.Type {
		c.Args[0] = f(c.Args[0])
		return c.Args[0].Type
	}
	if c.Func == plan.Sum || c.Func == plan.Avg {
		convert(b.asDouble)
	}
	switch c.Func {
	case plan.Count:
		if countsRows(c) {
			c.Args = nil
		}
		return types.BigInt
	case plan.Sum:
		return expr.SumType(convert(expr.AsNumber))
	case plan.Avg:
		return expr.AverageType(convert(expr.AsNumber), expr.DivisionDigits+b.MoreDivision)
	case plan.Min, plan.Max:
		c.Distinct = false
		if c.Args[0].Type.IsLabelled() {
			return convert(expr.AsString)
		}
		return c.Args[0].Type.Plain()
	case plan.BitAnd, plan.BitOr, plan.BitXor:
		if b.asBytes(c.Args[0]).IsByteString() || b.isNullArgument(c.Args[0]) {
			unsupported("BIT_AND, BIT_OR or BIT_XOR of binary strings")
		}
		convert(expr.AsBits)
		return types.BigUint
	case plan.VarPop, plan.VarSamp, plan.StddevPop, plan.StddevSamp:
		convert(expr.AsDouble)
		return types.Double
	case plan.GroupConcat:
		collation := check(expr.CommonCollation("group_concat", c.Args...))
		for i, arg := range c.Args {
			c.Args[i] = expr.AsText(arg, collation)
		}
		return types.TextOf(collation)
	case plan.JSONObjectAgg:
		c.Args[1] = expr.ToJSON(c.Args[1])
		convert(expr.AsString)
		return types.Type{Kind: types.JSON}
	case plan.JSONArrayAgg:
		c.Args[0] = expr.ToJSON(c.Args[0])
		return types.Type{Kind: types.JSON}
	case plan.PercentRank, plan.CumeDist:
		return types.Double
	case plan.Lag, plan.Lead:
		c.Args = append(c.Args, []*expr.Expr{expr.NewInt(1), expr.Null}[len(c.Args)-1:]...)
		pair := b.alike(c.Args[0], c.Args[2])
		c.Args[0], c.Args[2] = pair[0], pair[1]
		t := check(expr.CommonType("lead", c.Args[0], c.Args[2]))
		c.Args[0], c.Args[2] = expr.As(c.Args[0], t), expr.As(c.Args[2], t)
		return t
	case plan.FirstValue, plan.LastValue, plan.NthValue:
		return c.Args[0].Type
	}
	return types.BigInt
}

// countsRows reports whether a COUNT is COUNT(*) in other words, as COUNT(1) is.
func countsRows(c *plan.Call) bool {
	if c.Distinct || len(c.Args) != 1 {
		return false
	}
	return c.Args[0].Op == expr.Const && !c.Args[0].Value.IsNull()
}

// arguments binds the arguments of an aggregate or window function.
func (b *binder) arguments(f plan.Func, list ast.SelectExprs, s *scope) []*expr.Expr {
	checkArity(f, true, len(list)) // typeCall counts again, once it is known whether there is a DISTINCT
	if len(list) == 1 && f == plan.Count {
		if star, ok := list[0].(*ast.StarExpr); ok && star.TableName.IsEmpty() {
			return nil
		}
	}
	args := b.scalars(arguments(list), s)
	for i, arg := range args {
		args[i] = rowByRow(arg)
	}
	return args
}

// aggregate binds an aggregate function. It belongs to the innermost query whose columns it reads.
func (b *binder) aggregate(s *scope, build func(inner *scope) plan.Call) *expr.Expr {
	bindIn := func(at *scope) (plan.Call, int) {
		inner, minDepth := *at, b.minDepth
		inner.argumentOf, b.minDepth = inAggregate, math.MaxInt
		call := build(&inner)
		depth := b.minDepth
		b.minDepth = min(minDepth, depth)
		return call, depth
	}
	f, owner := b.correlation, s
	params := map[*correlation]int{}
	for between := f; between != nil; between = between.parent {
		params[between] = len(between.params)
	}
	call, depth := bindIn(s)
	if reads := valuesAt(call.Exprs()); depth < s.depth && expr.SetOf(reads...).Len() == 0 {
		for owner.depth > depth {
			owner = owner.parent
		}
		if owner.takesAggregates() {
			for between, n := range params { // what the first binding took from outside is not needed
				between.params = between.params[:n]
				between.args = between.args[:n]
			}
			b.correlation = owner.correlation
			call, _ = bindIn(owner)
			b.correlation = f
		} else {
			owner = s
		}
	}
	if !owner.takesAggregates() {
		fail(sqlerr.ErrInvalidGroupFuncUse, "Invalid use of group function")
	}
	if expr.SetOf(owner.block.callColumns()...).Touches(&expr.Expr{Op: expr.And, Args: valuesAt(call.Exprs())}) {
		fail(sqlerr.ErrInvalidGroupFuncUse, "Invalid use of group function")
	}
	t := b.typeCall(&call)
	return b.outerReference(owner.block.agg.AddCall(b.q, call, t), owner.correlation, f)
}

func (s *scope) takesAggregates() bool {
	return s.block != nil && s.argumentOf != inAggregate && s.clause != groupClause
}

func (b *binder) groupConcat(e *ast.GroupConcatExpr, s *scope) *expr.Expr {
	return b.aggregate(s, func(inner *scope) plan.Call {
		call := plan.Call{
			Func:      plan.GroupConcat,
			Args:      b.scalars(arguments(e.Exprs), inner),
			Distinct:  e.Distinct != "",
			Separator: ",",
			Strict:    b.Strict,
		}
		if !e.Separator.DefaultSeparator {
			call.Separator = e.Separator.SeparatorString
		}
		for _, item := range e.OrderBy {
			key := b.scalar(item.Expr, inner)
			if v, ok := item.Expr.(*ast.SQLVal); ok && v.Type == ast.IntVal {
				if n := key.Value.Int(); n < 1 || n > int64(len(call.Args)) {
					fail(sqlerr.ErrUnknownColumn, "Unknown column '%s' in '%s'", v.Val, orderClause)
				}
				key = call.Args[key.Value.Int()-1]
			}
			b.addOrderKey(&call.Order, key, item, inner)
		}
		if call.Distinct && len(e.OrderBy) == 0 { // MySQL finds the distinct values by sorting them
			for _, arg := range call.Args {
				call.Order.Add(arg, false)
			}
		}
		return call
	})
}
