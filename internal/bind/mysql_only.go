package bind

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// This file has the part of firn_mysql_only that needs types: operands that Firn converts and MySQL refuses. Where
// MySQL refuses only some values of an odd operand, all are refused.

// asMySQL checks an expression that has been bound, given its operands as they were bound.
func (b *binder) asMySQL(e ast.Expr, bound *expr.Expr, operands []*expr.Expr) *expr.Expr {
	switch e := e.(type) {
	case *ast.FuncExpr:
		if f, ok := function.Lookup(e.Name.Lowered()); ok && e.Qualifier.IsEmpty() && f.Accepts(len(operands)) {
			return b.callAsMySQL(f, bound, operands)
		}
	case *ast.BinaryExpr:
		b.checkCharsets(operands, b.isArgument)
		return b.arithmeticAsMySQL(strings.ToLower(e.Operator), bound, operands)
	case *ast.ComparisonExpr:
		b.checkCharsets(operands, b.isArgument)
		if strings.HasSuffix(e.Operator, ast.RegexpStr) {
			return b.callAsMySQL(builtinNamed("regexp_like"), bound, operands)
		}
		if _, isRow := dialect.Unparen(e.Left).(ast.ValTuple); !isRow && !strings.HasSuffix(e.Operator, ast.LikeStr) {
			b.checkComparable(operands)
		}
	case *dialect.QuantifiedExpr:
		b.checkComparable(operands)
	case *ast.RangeCond:
		b.checkComparable(operands)
		if operands[0].Type.Collation == nil && operands[0].Type.Class() != types.Bytes {
			b.checkCharset(operands[1], latin1) // the character set of a number's text
		}
		if b.Strict && operands[2].Has(divides) { // MySQL computes it for each row
			return after(operands[2], bound)
		}
	case *ast.ConvertUsingExpr:
		if b.isArgument(operands[0]) && bound.Type.Collation != types.Binary {
			b.checkCharset(operands[0], bound.Type.Collation)
		}
	case *ast.ConvertExpr:
		if bound.Type.Kind == types.Time {
			b.checkNoBits(operands)
		}
	case *ast.ExtractFuncExpr:
		if unit := strings.ToLower(e.Unit); clockUnit.MatchString(unit) {
			return b.unlessBareDate(operands[0], bound)
		}
	case *dialect.JSONValueExpr:
		if b.isArgument(operands[0]) {
			failNoDocument("json_value")
		}
		checkDocument("json_value", operands[0])
		if b.Strict && bound.Type.IsInteger() && operands[0].Has(isLongDecimal) {
			fail(sqlerr.ErrTruncatedWrongValue, "Truncated incorrect DECIMAL value in JSON_VALUE")
		}
	}
	return bound
}

var latin1 = types.CollationOf(sql.Collation_latin1_swedish_ci)

func isLongDecimal(e *expr.Expr) bool {
	whole, _ := e.Type.Digits()
	return e.Type.Kind == types.Decimal && whole > 18
}

// after returns e, which fails wherever another expression does.
func after(check, e *expr.Expr) *expr.Expr {
	if expr.Fold(check, nil).Op == expr.Const || check.Volatile() {
		return e
	}
	second := expr.Infallible(func(v []types.Value) types.Value { return v[1] })
	guarded := expr.NewCall(&expr.Function{Name: "after", SeesNulls: true, Row: second}, e.Type, check, e)
	if e.IsTruth() {
		return expr.AsBoolean(guarded)
	}
	return guarded
}

func divides(e *expr.Expr) bool {
	return e.Op == expr.Call && slices.Contains([]string{"/", "div", "%"}, e.Fn.Name) && e.Args[1].HasOp(expr.Column)
}

// notLeast returns a quotient, for which MySQL has no room if it is the least BIGINT.
func notLeast(quotient *expr.Expr) *expr.Expr {
	row := func(_ *expr.Env, v []types.Value) (types.Value, error) {
		if v[0].Int() == math.MinInt64 {
			return v[0], expr.OutOfRange(types.BigInt, quotient.String())
		}
		return v[0], nil
	}
	return expr.NewCall(&expr.Function{Name: "quotient", Fails: true, Row: row}, quotient.Type, quotient)
}

// checkCharsets refuses a text that is to take the character set of an operand beside it, and does not fit.
func (b *binder) checkCharsets(operands []*expr.Expr, takesIt func(*expr.Expr) bool) {
	for _, other := range operands {
		for _, e := range operands {
			if other.Type.IsString() && other.Type.Collation != types.Binary && takesIt(e) && e.Origin >= other.Origin {
				b.checkCharset(e, other.Type.Collation)
			}
		}
		if len(operands) > 8 { // of a long list, the subject is enough
			return
		}
	}
}

func (b *binder) isTextValue(e *expr.Expr) bool { return e.Op == expr.Const || b.isArgument(e) }

// checkComparable refuses, in a strict write, a constant that is no value of the column that it is compared with.
func (b *binder) checkComparable(operands []*expr.Expr) {
	for _, column := range operands[:min(len(operands), 2)] {
		for _, e := range operands {
			if b.Strict && e.Op == expr.Const && column.Op != expr.Const && isNoValueOf(e, column.Type) {
				fail(sqlerr.ErrTruncatedWrongValue, "Incorrect %s value: '%.128s'", column.Type,
					types.ToText(e.Type, e.Value))
			}
		}
	}
}

func isNoValueOf(constant *expr.Expr, t types.Type) bool {
	isText := constant.Type.IsString() && !constant.Numeric
	switch {
	case t.HasDate():
		t = types.Datetime6
	case isQuantity(t) && isText:
		t = types.Double
	case t.Kind != types.Time:
		return false
	}
	_, fault := types.Convert(constant.Value, constant.Type, t)
	if isText {
		return fault != types.OK && fault != types.Zero && constant.Value.Str() != ""
	}
	return fault == types.Invalid
}

func (b *binder) checkNoBits(operands []*expr.Expr) {
	if b.Strict && slices.ContainsFunc(operands, func(e *expr.Expr) bool { return e.Type.Kind == types.Bit }) {
		fail(sqlerr.ErrTruncatedWrongValue, "Truncated incorrect time value: a BIT is no time")
	}
}

var (
	clockUnit = regexp.MustCompile(`(hour|minute|second)$`)
	bareDate  = regexp.MustCompile(`^\s*(\d{8}|\d+-\d+-\d+[^ :T]*)\s*$`)
)

// unlessBareDate returns bound, which in a strict write fails where an operand that stands for a time spells a date
// and nothing more. MySQL 8.4 cuts that to a time.
func (b *binder) unlessBareDate(operand, bound *expr.Expr) *expr.Expr {
	if !b.Strict || operand.Type.IsTemporal() || operand.Type.Kind == types.Null {
		return bound
	}
	row := func(_ *expr.Env, v []types.Value) (types.Value, error) {
		text := v[0].Str()
		if bareDate.MatchString(text) || operand.Type.Kind == types.JSON {
			return v[0], sqlerr.ErrTruncatedWrongValue.New("Truncated incorrect time value: '%.128s'", text)
		}
		return v[0], nil
	}
	text := expr.AsString(operand)
	return after(expr.NewCall(&expr.Function{Name: "time_only", Fails: true, Row: row}, text.Type, text), bound)
}

// checkUnitedArguments refuses a ? that is united with text of another character set than its own.
func (b *binder) checkUnitedArguments(values []*expr.Expr) {
	isForeign := func(e *expr.Expr) bool {
		return isText(e.Type) && e.Type.Collation.Charset != b.Collation.Charset && !b.isArgument(e)
	}
	if slices.ContainsFunc(values, b.isArgument) && slices.ContainsFunc(values, isForeign) {
		fail(sqlerr.ErrCollationMix, "Illegal mix of collations for operation 'UNION'")
	}
}

func (b *binder) arithmeticAsMySQL(op string, bound *expr.Expr, operands []*expr.Expr) *expr.Expr {
	if len(operands) != 2 || !slices.Contains([]string{"+", "-", "*", "div"}, op) || !bound.Type.IsNumber() {
		return bound
	}
	signed := slices.Clone(operands)
	for i, e := range operands {
		other := operands[1-i].Type
		if b.isArgument(e) && e.Type.IsNumber() && (other.IsTemporal() || other.Kind == types.Year) {
			unsupported("under firn_mysql_only, arithmetic on a numeric argument and a date or a YEAR")
		}
		if e.Numeric || op == "div" && b.isArgument(e) && e.Type.Kind == types.Uint {
			signed[i] = expr.NewCast(e, types.BigInt)
		}
	}
	isComputed := func(e *expr.Expr) bool { return len(e.Args) > 0 } // a chain of those would double at each link
	if !slices.Equal(signed, operands) && !slices.ContainsFunc(operands, isComputed) {
		bound = after(b.arithmetic(op, signed[0], signed[1]), bound)
	}
	if op == "div" && bound.Type == types.BigInt {
		return notLeast(bound)
	}
	return bound
}

func failNoDocument(name string) {
	fail(sqlerr.ErrInvalidTypeForJSON,
		"Invalid data type for JSON data in function %s; a JSON string or JSON type is required.", name)
}

// checkDocument refuses what is neither JSON nor text.
func checkDocument(name string, e *expr.Expr) {
	if !isBytes(e.Type) && e.Type.Kind != types.Null {
		failNoDocument(name)
	}
	checkNotBinary(e)
}

func isBinary(e *expr.Expr) bool { return e.Type.Collation == types.Binary || e.Type.Kind == types.Bit }

func checkNotBinary(e *expr.Expr) {
	if isBinary(e) {
		fail(sqlerr.ErrInvalidJSONCharset, "Cannot create a JSON value from a string with CHARACTER SET 'binary'.")
	}
}

func isInteger(t types.Type) bool { return t.Kind == types.Int || t.Kind == types.Uint }

func isQuantity(t types.Type) bool {
	return t.IsNumber() && t.Kind != types.Bit && t.Kind != types.Year
}

func isText(t types.Type) bool { return t.IsString() && t.Collation != types.Binary }

func isBytes(t types.Type) bool { return t.Class() == types.Bytes || t.IsLabelled() }

func isQuantityOrShape(t types.Type) bool { return isQuantity(t) || t.Kind == types.Geometry }

// exactParams has the functions that convert no argument, with a test of each; nil takes any.
var exactParams = map[string][]func(types.Type) bool{
	"st_asgeojson":        {nil, isInteger, isInteger},
	"st_geomfromgeojson":  {isBytes, isInteger, isInteger},
	"st_geohash":          {isQuantityOrShape, isQuantity, isInteger},
	"st_latfromgeohash":   {isText},
	"st_longfromgeohash":  {isText},
	"st_pointfromgeohash": {isText, isInteger},
	"json_quote":          {isBytes},
	"json_unquote":        {isBytes},
}

func (b *binder) callAsMySQL(f function.Entry, bound *expr.Expr, args []*expr.Expr) *expr.Expr {
	for i, arg := range args {
		tests, isKnown := exactParams[f.Name], arg.Type.Kind != types.Null
		if i < len(tests) && tests[i] != nil && (isKnown && !tests[i](arg.Type) || !isKnown && b.isArgument(arg)) {
			fail(sqlerr.ErrIncorrectType, "Incorrect type for argument %d in function %s.", i+1, f.Name)
		}
		switch f.Param(i) {
		case function.Doc, function.DocOrNull:
			if i == 0 || args[0].Type.Kind != types.Null {
				checkDocument(f.Name, arg)
			}
		case function.Time:
			b.checkNoBits(args[i : i+1])
		}
	}
	switch f.Name {
	case "json_quote", "json_unquote":
		checkNotBinary(args[0])
	case "json_object", "json_objectagg":
		for key := range slices.Chunk(args, 2) {
			checkNotBinary(key[0])
			isFloat := key[0].Type.Class() == types.Float && key[0].Op == expr.Const
			if isFloat || b.isArgument(key[0]) && !key[0].Type.IsString() {
				fail(sqlerr.ErrInvalidJSONCharset, "The key of a JSON object must be a string.")
			}
		}
	case "json_valid":
		if b.isArgument(args[0]) && isText(args[0].Type) {
			return after(function.ParseJSON(args[0]), bound)
		}
	case "greatest", "least", "coalesce":
		b.checkCharsets(args, b.isTextValue)
	case "if", "ifnull":
		b.checkCharsets(args, b.isArgument)
	case "nullif":
		b.checkCharsets(args, b.isArgument)
		b.checkComparable(args)
	case "strcmp":
		b.checkComparable(args)
	case "timediff":
		b.checkNoBits(args)
		_, _, notDate := types.ParseDatetime(args[0].Value.Str())
		if b.Strict && notDate == types.OK && args[1].Type.Kind == types.Time {
			fail(sqlerr.ErrTruncatedWrongValue, "Incorrect datetime value: TIMEDIFF of a date and a TIME")
		}
	case "time", "timestamp", "hour", "minute", "second", "microsecond":
		b.checkNoBits(args)
	case "addtime", "subtime", "time_format":
		b.checkNoBits(args)
		return b.unlessBareDate(args[0], bound)
	case "polygon", "multilinestring", "multipolygon": // it checks the shapes before one that is NULL
		return after(b.builtin(f.Name, args[0]), bound)
	case "regexp_like", "regexp_instr", "regexp_substr", "regexp_replace":
		return b.regexpAsMySQL(f, bound, args)
	}
	return bound
}

func (b *binder) regexpAsMySQL(f function.Entry, bound *expr.Expr, args []*expr.Expr) *expr.Expr {
	texts := args[:2]
	if f.Name == "regexp_replace" {
		texts = args[:3]
	}
	b.checkCharsets(texts, b.isTextValue)
	isNotBinary := func(e *expr.Expr) bool { return !isBinary(e) && (e.Type.IsString() || b.isArgument(e)) }
	if slices.ContainsFunc(texts, isBinary) && slices.ContainsFunc(texts, isNotBinary) {
		fail(sqlerr.ErrCharacterSetMismatch,
			"A binary string cannot be used in conjunction with a text in a call to %s.", f.Name)
	}
	option := map[string]int{"regexp_like": 2, "regexp_instr": 4}[f.Name]
	if option > 0 && option < len(args) && b.isArgument(args[option]) {
		unsupported("under firn_mysql_only, a ? for an option of " + strings.ToUpper(f.Name))
	}
	if pattern := args[1]; !isBinary(pattern) { // it is compiled even for a text that is NULL
		return after(b.builtin("regexp_like", b.stringLiteral(""), pattern), bound)
	}
	return bound
}
