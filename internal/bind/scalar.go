package bind

import (
	"encoding/hex"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// condition binds a WHERE, ON or HAVING, and returns its conjuncts.
func (b *binder) condition(e ast.Expr, s *scope) []*expr.Expr {
	return expr.Conjuncts(nil, rowByRow(expr.AsCondition(b.scalar(e, s))))
}

func (b *binder) scalars(list ast.Exprs, s *scope) []*expr.Expr {
	bound := make([]*expr.Expr, len(list))
	for i, e := range list {
		bound[i] = b.scalar(e, s)
	}
	return bound
}

func failOperand(columns int) {
	fail(sqlerr.ErrOperandColumns, "Operand should contain %d column(s)", columns)
}

func (b *binder) scalar(e ast.Expr, s *scope) *expr.Expr {
	if err := b.ctx.Err(); err != nil {
		panic(failure{err})
	}
	before := len(b.operands)
	bound := b.expression(e, s)
	if b.MySQLOnly {
		bound = b.asMySQL(e, bound, slices.Clone(b.operands[before:]))
		b.operands = append(b.operands[:before], bound)
	}
	if repeatsOperand(e) && hasTooManyParts(bound) {
		fail(sqlerr.ErrStackOverrun, "The statement is too complex: it has more than %d parts in one expression",
			MaxParts)
	}
	return bound
}

func hasTooManyParts(e *expr.Expr) bool {
	parts := 0
	return e.Has(func(*expr.Expr) bool {
		parts++
		return parts > MaxParts
	})
}

// repeatsOperand reports whether an operand may stand several times in e once it is bound, so that nesting multiplies
// it.
func repeatsOperand(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncExpr:
		return e.Name.EqualString("nullif")
	case *ast.RangeCond, *ast.CaseExpr, *ast.ComparisonExpr, *dialect.QuantifiedExpr, *dialect.IntervalFuncExpr:
		return true
	}
	return false
}

func (b *binder) expression(e ast.Expr, s *scope) *expr.Expr {
	switch e := e.(type) {
	case *ast.ColName:
		return b.column(e, s)
	case *dialect.VariableExpr:
		return b.sessionVariable(e)
	case *dialect.AssignExpr:
		return b.assignment(e, s)
	case *ast.SQLVal:
		return b.literal(e)
	case *ast.NullVal:
		return expr.Null
	case ast.BoolVal:
		return expr.NewConst(types.BoolValue(bool(e)), types.Bool)
	case *ast.ParenExpr:
		return b.scalar(e.Expr, s)
	case *ast.AndExpr:
		return expr.NewAnd(b.scalar(e.Left, s), b.scalar(e.Right, s))
	case *ast.OrExpr:
		return expr.NewOr(b.scalar(e.Left, s), b.scalar(e.Right, s))
	case *ast.XorExpr:
		return expr.NewXor(b.scalar(e.Left, s), b.scalar(e.Right, s))
	case *ast.NotExpr:
		return expr.NewNot(b.scalar(e.Expr, s))
	case *ast.IsExpr:
		operand := b.scalar(e.Expr, s)
		operator := strings.ToLower(e.Operator)
		if operator == ast.IsNullStr && findsZeroDate(operand, s) {
			zero := expr.NewConst(types.IntValue(types.ZeroDate), types.Type{Kind: types.Date})
			return check(expr.NewCompare(expr.Equal, operand, zero))
		}
		return isTest(operand, operator)
	case *ast.ComparisonExpr:
		return b.comparison(e, s)
	case *dialect.QuantifiedExpr:
		return b.quantified(e, s)
	case *ast.RangeCond:
		left := b.scalar(e.Left, s)
		lo := b.scalar(e.From, s)
		hi := b.scalar(e.To, s)
		if lo.Equal(hi) {
			b.checkDates(left, e.Left, lo, e.From)
		}
		if lo.Equal(hi) && left.IsJSON() && lo.Op == expr.Const && lo.Type.IsNumber() { // MySQL makes it an equality
			equal := check(expr.NewCompare(expr.Equal, left, lo))
			return negatedIf(strings.EqualFold(e.Operator, ast.NotBetweenStr), equal)
		}
		between := check(expr.NewBetween(b.compared(left, lo), b.compared(lo, left), b.compared(hi, left)))
		return negatedIf(strings.EqualFold(e.Operator, ast.NotBetweenStr), between)
	case *ast.BinaryExpr:
		return b.binary(e, s)
	case *ast.UnaryExpr:
		return b.unary(e, s)
	case *ast.CaseExpr:
		return b.caseExpr(e, s)
	case *ast.ExistsExpr:
		return b.exists(e.Subquery, s)
	case *ast.Subquery, ast.ValTuple:
		row := b.row(e, s)
		if len(row) != 1 {
			failOperand(1)
		}
		return row[0]
	case *ast.FuncExpr:
		return b.function(e, s)
	case *ast.GroupConcatExpr:
		return b.groupConcat(e, s)
	}
	return b.keywordFunction(e, s)
}

func (b *binder) sessionVariable(e *dialect.VariableExpr) *expr.Expr {
	if b.SessionVariable == nil {
		unsupported("a variable in this place")
	}
	return check(b.SessionVariable(e.Variable))
}

func (b *binder) assignment(e *dialect.AssignExpr, s *scope) *expr.Expr {
	if b.Assign == nil {
		unsupported("setting a variable in this place")
	}
	return check(b.Assign(e.Name, b.scalar(e.Value, s)))
}

func negatedIf(negate bool, e *expr.Expr) *expr.Expr {
	if negate {
		return expr.NewNot(e)
	}
	return e
}

// findsZeroDate reports whether e IS NULL means e = '0000-00-00', as it does in WHERE for a column that is NOT NULL.
func findsZeroDate(e *expr.Expr, s *scope) bool {
	isDate := e.Type.Kind == types.Date || e.Type.Kind == types.Datetime
	return isDate && s.clause == whereClause && slices.ContainsFunc(s.fields, func(f field) bool {
		return f.e == e && f.notNull && f.origin.Table != nil
	})
}

// isTest binds e IS [NOT] NULL, TRUE or FALSE.
func isTest(e *expr.Expr, operator string) *expr.Expr {
	switch {
	case strings.HasSuffix(operator, "null"):
		e = expr.NewIsNull(e)
	case strings.HasSuffix(operator, "true"):
		e = expr.NewIsTrue(e)
	default:
		e = expr.NewIsTrue(expr.NewNot(e))
	}
	return negatedIf(strings.Contains(operator, "not"), e)
}

func (b *binder) stringLiteral(s string) *expr.Expr {
	return expr.NewConst(types.StringValue(s), types.VarcharOf(utf8.RuneCountInString(s), b.Collation))
}

func (b *binder) literal(v *ast.SQLVal) *expr.Expr {
	text := string(v.Val)
	var bytes []byte
	switch v.Type {
	case ast.StrVal:
		return b.stringLiteral(text)
	case ast.ValArg:
		n, err := strconv.Atoi(strings.TrimPrefix(text, ":v"))
		if err != nil || n < 1 || n > len(b.Params) {
			fail(sqlerr.ErrWrongArguments, "Incorrect arguments: no value for the parameter %s", text)
		}
		return expr.NewParam(n-1, b.Params[n-1])
	case ast.IntVal, ast.FloatVal:
		return number(text)
	case ast.BitVal:
		n, _ := new(big.Int).SetString("0"+text, 2)
		bytes = n.FillBytes(make([]byte, (len(text)+7)/8))
	default:
		text = strings.TrimPrefix(strings.ToLower(text), "0x")
		bytes = check(hex.DecodeString(strings.Repeat("0", len(text)%2) + text))
	}
	e := expr.NewConst(types.StringValue(string(bytes)), types.VarcharOf(len(bytes), types.Binary))
	e.Numeric = true
	return e
}

func number(text string) *expr.Expr {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return expr.NewInt(n)
	}
	if u, err := strconv.ParseUint(text, 10, 64); err == nil {
		return expr.NewConst(types.UintValue(u), types.BigUint)
	}
	if v, t, fault := types.ParseDecimal(text); fault == types.OK && !strings.ContainsAny(text, "eE") {
		return expr.NewConst(v, t)
	}
	f, fault := types.ParseFloat(text)
	if fault != types.OK {
		fail(sqlerr.ErrIllegalValueForType, "Illegal double '%s' value found during parsing", text)
	}
	return expr.NewConst(types.FloatValue(f), types.Double)
}

func (b *binder) binary(e *ast.BinaryExpr, s *scope) *expr.Expr {
	op := strings.ToLower(e.Operator)
	if interval, ok := e.Right.(*ast.IntervalExpr); ok && op == "+" {
		return b.dateAdd(b.scalar(e.Left, s), forward, interval, s)
	}
	if interval, ok := e.Right.(*ast.IntervalExpr); ok && op == "-" {
		return b.dateAdd(b.scalar(e.Left, s), backward, interval, s)
	}
	if interval, ok := e.Left.(*ast.IntervalExpr); ok && op == "+" {
		return b.dateAdd(b.scalar(e.Right, s), forward, interval, s)
	}
	left, right := b.scalar(e.Left, s), b.scalar(e.Right, s)
	switch op {
	case "+", "-", "*", "/", "div", "%":
		return b.arithmetic(op, left, right)
	case ast.JSONExtractOp:
		return b.builtin("json_extract", left, right)
	case ast.JSONUnquoteExtractOp:
		return b.builtin("json_unquote", b.builtin("json_extract", left, right))
	}
	return b.bitwise(op, left, right)
}

func (b *binder) arithmetic(op string, left, right *expr.Expr) *expr.Expr {
	if op == "/" && b.isArgument(left) && b.isArgument(right) {
		quotient := expr.NewArithmetic(op, b.inPlace(left, Place{Type: types.Double}),
			b.inPlace(right, Place{Type: types.Double}))
		if quotient.Type.Class() == types.Float && left.Type.IsInteger() && right.Type.IsInteger() {
			b.quotients = append(b.quotients, quotient)
		}
		return quotient
	}
	dividend := left
	left, right = b.arithmeticOperands(op, b.besideInteger(left, right), b.besideInteger(right, left))
	switch {
	case op == "/" && b.isArgument(dividend) && left.Type.Scale == types.MaxScale && left.Type.Hidden == 0:
		return expr.NewArgumentQuotient(dividend, left, right, expr.DivisionDigits+b.MoreDivision)
	case op == "/":
		return expr.NewQuotient(left, right, expr.DivisionDigits+b.MoreDivision)
	case op == "-" && b.SignedSubtraction:
		return expr.NewSignedDifference(left, right)
	}
	return expr.NewArithmetic(op, left, right)
}

// bitwise takes a string argument for bytes where nothing beside it says that it is a number.
func (b *binder) bitwise(op string, left, right *expr.Expr) *expr.Expr {
	shifts := op == "<<" || op == ">>"
	inPlace := func(e, other *expr.Expr, isShifted bool) *expr.Expr {
		switch {
		case b.isArgument(e) && other.Type.IsTemporal():
			unsupported("a bit operation on a ? and a date or a time")
		case !b.isArgument(e) || !e.Type.IsString():
			return e
		case isShifted && b.isArgument(other) && (other.Type.IsString() || other.Type.Kind == types.Uint):
			unsupported("shifting a string argument by another, or by an unsigned one")
		case isShifted && (!b.isArgument(other) || other.Type.IsInteger()),
			!shifts && (b.isArgument(other) && other.Type.IsString() || other.Type.Collation == types.Binary):
			return expr.NewCast(e, types.LongBlob)
		case shifts && !isShifted:
			return b.inPlace(e, Place{Type: types.BigInt})
		case !other.Type.IsNumber() || b.isArgument(other):
			return e
		}
		return b.inPlace(e, Place{Type: other.Type, AsItSpells: !other.Type.IsInteger()})
	}
	return expr.NewBitwise(op, inPlace(left, right, shifts), inPlace(right, left, false))
}

func isLiteralOrParam(e ast.Expr) bool {
	if introduced, ok := e.(*ast.UnaryExpr); ok && strings.HasPrefix(introduced.Operator, "_") {
		return true
	}
	_, ok := dialect.Unparen(e).(*ast.SQLVal)
	return ok
}

func (b *binder) unary(e *ast.UnaryExpr, s *scope) *expr.Expr {
	op := strings.TrimSpace(strings.ToLower(e.Operator))
	if charset, ok := strings.CutPrefix(op, "_"); ok {
		return b.introducedString(charset, e.Expr, s)
	}
	operand := b.scalar(e.Expr, s)
	switch op {
	case "-":
		return expr.NewNegation(b.asDouble(operand))
	case "!":
		return expr.NewNot(operand)
	case "~":
		return expr.NewComplement(b.asBytes(operand))
	case "binary":
		return castText(operand, types.LongBlob)
	}
	return operand
}

func (b *binder) caseExpr(e *ast.CaseExpr, s *scope) *expr.Expr {
	var subject *expr.Expr
	if e.Expr != nil {
		subject = b.scalar(e.Expr, s)
	}
	var conditions, results []*expr.Expr
	for _, when := range e.Whens {
		cond := b.scalar(when.Cond, s)
		if subject != nil {
			if subject.Type.IsTemporal() && cond.Type.IsTemporal() && subject.Type.HasDate() != cond.Type.HasDate() {
				unsupported("CASE of a TIME and a date: cast one to the other")
			}
			pair := expr.WithoutJSON(b.compared(subject, cond), b.compared(cond, subject))
			cond = check(expr.NewCompare(expr.Equal, expr.WithoutDecimals(pair[0]), expr.WithoutDecimals(pair[1])))
		}
		conditions = append(conditions, cond)
		results = append(results, b.scalar(when.Val, s))
	}
	otherwise := expr.Null
	if e.Else != nil {
		otherwise = b.scalar(e.Else, s)
	}
	results = b.alike(append(results, otherwise)...)
	var args []*expr.Expr
	for i, cond := range conditions {
		args = append(args, cond, results[i])
	}
	return check(expr.NewCase(append(args, results[len(conditions)])...))
}
