package expr_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// column is a column of the table that the tests' expressions read, with the values that it may hold.
type column struct {
	ref    *expr.Expr
	values []types.Value
}

var (
	generalCI = types.CollationOf(sql.Collation_utf8mb4_general_ci) // it pads with spaces
	exactCase = types.CollationOf(sql.Collation_utf8mb4_0900_bin)
	dateType  = types.Type{Kind: types.Date}

	words = []string{
		"", " ", "a", "A", "a ", "a\t", "ab", "AB", "abc", "b", "é", "E", "z", "%", "a%", "%b%", "_b", "12", "-3.5",
		"2024-02-29", "мир", "МИР", "東京", "とうきょう", "مرحبا",
		"The Quick Brown Fox", "$", "[1, 2]", "%Y-%m",
	}
	smallNumbers = strings.Fields("0 1 -1 2 3 5 -7 10 12 100")
)

var columns = func() (all []column) {
	add := func(name string, t types.Type, texts ...string) {
		c := column{ref: expr.NewColumn(expr.ID(len(all)), name, t), values: []types.Value{{}}}
		for _, text := range texts {
			v, _ := types.ParseText(text, t)
			c.values = append(c.values, v)
		}
		all = append(all, c)
	}
	number := func(name string, t types.Type, extremes string) {
		add(name, t, slices.Concat(smallNumbers, strings.Fields(extremes))...)
	}
	number("small", types.Type{Kind: types.Int, Bits: 32}, "2147483647 -2147483648")
	number("big", types.BigInt, "4611686018427387904 3037000500 9223372036854775807 -9223372036854775808")
	add("natural", types.BigUint, "0", "1", "2", "10", "9223372036854775807", "9223372036854775808",
		"18446744073709551615")
	number("price", types.DecimalOf(10, 2), "0.5 -0.5 1.25 2.55 -2.45 99999999.99")
	number("wide", types.DecimalOf(40, 10), "0.0000000001 922337203.6854775807 -123456789012345678901234567890.5")
	number("real", types.Double, "0.5 -2.5 0.1 1e-300 9007199254740993 1e308 -1e308")
	add("day", dateType, "1970-01-01", "1969-12-31", "2023-12-31", "2024-01-30", "2024-01-31", "2024-02-29",
		"0001-01-01", "9999-12-31")
	add("moment", types.Datetime6, "1970-01-01", "1969-12-31 23:59:59.5", "2024-01-30 12:00:00", "2024-01-31 06:00:00",
		"2024-02-29 23:59:59.999999", "0001-01-01", "9999-12-31 23:59:59.999999")
	add("span", types.Type{Kind: types.Time}, "00:00:00", "00:00:01", "-00:00:01", "12:30:00",
		"838:59:59", "-838:59:59")
	add("text", types.VarcharOf(30, types.Default), words...)
	add("padded", types.VarcharOf(30, generalCI), words...)
	add("cased", types.VarcharOf(30, exactCase), words...)
	add("bytes", types.VarcharOf(30, types.Binary), words...)
	return all
}()

func columnNamed(name string) *expr.Expr {
	return columns[slices.IndexFunc(columns, func(c column) bool { return c.ref.Name == name })].ref
}

func layout() (refs []*expr.Expr) {
	for _, c := range columns {
		refs = append(refs, c.ref)
	}
	return refs
}

// row has a value for each of columns.
type row []types.Value

func (r row) value(id expr.ID) types.Value { return r[id] }

// describe prints the values that e reads.
func (r row) describe(e *expr.Expr) string {
	var parts []string
	for _, c := range expr.AppendColumns(nil, e) {
		parts = append(parts, c.Name+" = "+expr.Quote(c.Type, r[c.ID]))
	}
	return strings.Join(parts, ", ")
}

// reference is the plain twin of everything else: it computes e for one row, by walking the tree.
func reference(e *expr.Expr, r row) (types.Value, error) { return e.Eval(&expr.Env{}, r.value) }

// isSafe reports whether no part of e fails for a row. If one does, whether it is reached depends on the order of
// evaluation, which SQL leaves open.
func isSafe(e *expr.Expr, r row) bool {
	return !e.Has(func(part *expr.Expr) bool {
		_, err := reference(part, r)
		return err != nil
	})
}

func isTrue(v types.Value) bool { return !v.IsNull() && v != types.IntValue(0) }

// generator makes rows and expressions from a seed.
type generator struct {
	*rand.Rand
	// only, if set, is the one column that expressions read.
	only *column
}

// forSeeds runs a check for each of n seeds.
func forSeeds(t *testing.T, n int, check func(g *generator) error) {
	t.Helper()
	for seed := range n {
		if err := check(&generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

// rows draws each column from some of its values, so that some batches lack NULLs or extremes and take the fast paths.
func (g *generator) rows(n int) []row {
	rows := make([]row, n)
	for _, c := range columns {
		values := c.values[g.IntN(2):]
		if g.IntN(2) == 0 {
			values = values[:2+g.IntN(len(values)-1)]
		}
		for i := range rows {
			rows[i] = append(rows[i], pick(g, values...))
		}
	}
	return rows
}

// batch holds rows in columns. Text comes in each of its forms: apart, side by side, and as codes.
func (g *generator) batch(rows []row) *vector.Batch {
	b := &vector.Batch{Len: len(rows)}
	for id, c := range columns {
		v := vector.New(c.ref.Type)
		for _, r := range rows {
			v.Append(r[id])
		}
		if v.Form == vector.Strs {
			pick(g, func(*vector.Vector) {}, joinStrings, encodeStrings)(v)
		}
		b.Cols = append(b.Cols, v)
	}
	return b
}

func joinStrings(v *vector.Vector) {
	v.Text = strings.Join(v.Strs, "")
	rest := v.Text
	for i, s := range v.Strs {
		v.Strs[i], rest = rest[:len(s)], rest[len(s):]
	}
}

func encodeStrings(v *vector.Vector) {
	entries := slices.Compact(slices.Sorted(slices.Values(v.Strs)))
	for _, s := range v.Strs {
		v.Codes = append(v.Codes, uint32(slices.Index(entries, s)))
	}
	v.Form = vector.Codes
	v.Dict = &vector.Dict{Strs: entries}
	v.Strs = nil
}

func (g *generator) column() column {
	if g.only != nil {
		return *g.only
	}
	return pick(g, columns...)
}

func (g *generator) constantOf(c column) *expr.Expr {
	return expr.NewConst(pick(g, c.values...), c.ref.Type)
}

// constantLike mostly returns a constant of e's family of types, so that comparisons with it go either way.
func (g *generator) constantLike(e *expr.Expr) *expr.Expr {
	for range 8 {
		c := pick(g, columns...)
		if c.ref.Type.Class() == e.Type.Class() && c.ref.Type.HasDate() == e.Type.HasDate() {
			return g.constantOf(c)
		}
	}
	return g.constantOf(pick(g, columns...))
}

// value returns an expression of any type, of at most that depth. It needs no session.
func (g *generator) value(depth int) *expr.Expr {
	return g.retry(func() (*expr.Expr, error) { return g.tryValue(depth) })
}

// condition is value for conditions.
func (g *generator) condition(depth int) *expr.Expr {
	return g.retry(func() (*expr.Expr, error) { return g.tryCondition(depth) })
}

// retry tries until the types allow an expression, as a mix of collations does not.
func (g *generator) retry(try func() (*expr.Expr, error)) *expr.Expr {
	for {
		e, err := try()
		if err == nil && !e.Has(needsSession) {
			return e
		}
	}
}

func needsSession(e *expr.Expr) bool { return e.Op == expr.Call && e.Fn.Volatility != expr.Immutable }

// operand is a second argument: more often than not a constant.
func (g *generator) operand(first *expr.Expr, depth int) *expr.Expr {
	if g.IntN(3) > 0 {
		return g.constantLike(first)
	}
	return g.value(depth)
}

func (g *generator) tryValue(depth int) (*expr.Expr, error) {
	if depth <= 0 || g.IntN(6) == 0 {
		return g.column().ref, nil
	}
	x := g.value(depth - 1)
	switch g.IntN(14) {
	case 0, 1, 2:
		operands := []*expr.Expr{x, g.operand(x, depth-1)}
		g.Shuffle(2, func(i, j int) { operands[i], operands[j] = operands[j], operands[i] })
		return expr.NewArithmetic(pick(g, "+", "-", "*", "/", "div", "%"), operands[0], operands[1]), nil
	case 3:
		return expr.NewNegation(x), nil
	case 4:
		return expr.NewBitwise(pick(g, "&", "|", "^", "<<", ">>"), x, g.operand(x, depth-1)), nil
	case 5, 6:
		return expr.NewCast(x, pick(g, castTargets...)), nil
	case 7:
		args := []*expr.Expr{g.condition(depth - 1), g.operand(x, depth-1)}
		if g.IntN(2) == 0 {
			args = append(args, g.condition(depth-1), x)
		}
		return expr.NewCase(append(args, g.operand(x, depth-1))...)
	case 8:
		return expr.NewCoalesce(x, g.operand(x, depth-1))
	case 9:
		unit := pick(g, "second", "hour", "day", "month", "year")
		return function.NewDateAdd(x, expr.NewInt(g.Int64N(40)), unit, pick[int64](g, 1, -1)), nil
	case 10:
		return g.condition(depth - 1), nil
	}
	return g.call(x, depth-1)
}

var castTargets = []types.Type{
	types.BigInt, types.BigUint, types.Double, types.DecimalOf(5, 1), types.DecimalOf(30, 0), types.DecimalOf(30, 12),
	dateType, {Kind: types.Datetime}, types.Datetime6, {Kind: types.Time}, types.VarcharOf(3, types.Default),
	types.LongText,
}

// withFastPaths names the functions that have a Vector, an Append or a Trend, and a few that keep state.
var withFastPaths = strings.Fields(`abs ceil floor round truncate sign sqrt pow ln greatest least nullif
	year quarter month day weekday dayofyear to_days last_day hour minute datediff date_format
	upper lower concat concat_ws replace left substring locate char_length regexp_like json_valid json_array
	date_trunc time_slice unix_timestamp from_unixtime`)

func (g *generator) call(first *expr.Expr, depth int) (*expr.Expr, error) {
	f, _ := function.Lookup(pick(g, withFastPaths...))
	args := []*expr.Expr{first}
	switch unit := text(pick(g, "year", "month", "week", "day", "minute"), types.Default); f.Name {
	case "date_trunc":
		args = []*expr.Expr{unit, first}
	case "time_slice":
		args = append(args, expr.NewInt(1+g.Int64N(9)), unit, text(pick(g, "start", "end"), types.Default))
	}
	for !f.Accepts(len(args)) || f.Accepts(len(args)+1) && g.IntN(3) == 0 {
		switch {
		case f.Param(len(args)) == function.Count:
			args = append(args, expr.NewInt(g.Int64N(9)-3))
		case f.Name == "date_format":
			args = append(args, text(pick(g, "%Y", "%Y-%m", "%Y%m%d %H", "%d/%m", "%H:%i", "%s.%f"), types.Default))
		default:
			args = append(args, g.operand(first, depth))
		}
	}
	return f.Bind(nil, types.Default, args...)
}

func text(s string, c *types.Collation) *expr.Expr {
	return expr.NewConst(types.StringValue(s), types.VarcharOf(len(s), c))
}

func (g *generator) tryCondition(depth int) (*expr.Expr, error) {
	if depth > 0 {
		switch g.IntN(8) {
		case 0:
			return expr.NewAnd(g.condition(depth-1), g.condition(depth-1)), nil
		case 1:
			return expr.NewOr(g.condition(depth-1), g.condition(depth-1)), nil
		case 2:
			return expr.NewNot(g.condition(depth - 1)), nil
		}
	}
	x := g.value(depth)
	switch g.IntN(10) {
	case 0:
		return expr.NewIsNull(x), nil
	case 1:
		return expr.AsCondition(x), nil
	case 2:
		return expr.NewIn(x, slices.Values([]*expr.Expr{g.constantLike(x), g.constantLike(x), g.operand(x, 0)}))
	case 3:
		return expr.NewBetween(x, g.constantLike(x), g.operand(x, 0))
	case 4:
		return expr.NewLike(x, text(pick(g, "", "%")+pick(g, words...)+pick(g, "", "%", "_"), types.Default), nil)
	}
	cmp := pick(g, expr.Equal, expr.NotEqual, expr.Less, expr.LessOrEqual, expr.Greater, expr.GreaterOrEqual, expr.Same)
	return expr.NewCompare(cmp, x, g.operand(x, depth-1))
}

// mismatch describes a result that is not the reference's.
func mismatch(e *expr.Expr, r row, got, want types.Value) error {
	return fmt.Errorf("%s gave %s, not %s, for %s", e, expr.Quote(e.Type, got), expr.Quote(e.Type, want), r.describe(e))
}

// same reports whether two values are identical, but for the sign of a float's zero.
func same(a, b types.Value) bool {
	if !a.IsNull() && !b.IsNull() && a.Class() == types.Float && b.Class() == types.Float {
		return a.Float() == b.Float()
	}
	return a == b
}
