package bind

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// Kernels compute one operator at a time for a whole batch, which would not do for @n := @n + 1. So expressions that
// set or read such a variable become one call, which computes them a row at a time.

func isStateful(e *expr.Expr) bool {
	return e.Has(func(part *expr.Expr) bool { return part.Op == expr.Call && part.Fn.Stateful })
}

// fuse returns a call that computes a list in order, and gives what finish makes of the values.
func fuse(list []*expr.Expr, t types.Type, finish func([]types.Value) types.Value) *expr.Expr {
	var inputs []*expr.Expr
	inner := make([]*expr.Expr, len(list))
	for i, e := range list {
		inner[i] = e.Replace(func(part *expr.Expr) *expr.Expr {
			if !slices.Contains([]expr.Op{expr.Column, expr.Param, expr.Outer, expr.Subquery}, part.Op) {
				return nil
			}
			inputs = append(inputs, part)
			return expr.NewColumn(expr.ID(len(inputs)-1), part.Name, part.Type)
		})
	}
	return expr.NewCall(&expr.Function{
		Name: expr.RowByRowName, Volatility: expr.Volatile, SeesNulls: true, Fails: true, Serial: true,
		Row: func(env *expr.Env, args []types.Value) (_ types.Value, err error) {
			values := make([]types.Value, len(inner))
			for i, e := range inner {
				if values[i], err = e.Eval(env, func(id expr.ID) types.Value { return args[id] }); err != nil {
					return types.Value{}, err
				}
			}
			return finish(values), nil
		},
	}, t, inputs...)
}

func rowByRow(e *expr.Expr) *expr.Expr {
	if !isStateful(e) {
		return e
	}
	return fuse([]*expr.Expr{e}, e.Type, func(values []types.Value) types.Value { return values[0] })
}

// fuseStateful has the stateful items of a select list computed together, into one column from which each is then
// unpacked. It returns that column, or nil.
func (b *binder) fuseStateful(block *queryBlock) *expr.Expr {
	var list []*expr.Expr
	var packed *expr.Expr
	for i, item := range block.items {
		if !isStateful(item.e) {
			continue
		}
		if packed == nil {
			packed = b.q.NewColumn("variables", types.LongBlob)
		}
		block.items[i].e = expr.NewCall(unpack, item.e.Type, packed, expr.NewInt(int64(len(list))))
		block.items[i].e.Origin = item.e.Origin
		list = append(list, item.e)
	}
	if packed != nil {
		block.shared.Cols, block.shared.Values = append(block.shared.Cols, packed),
			append(block.shared.Values, fuse(list, types.LongBlob, pack))
	}
	return packed
}

// pack writes each value as a letter for its form, its length, and its bytes.
func pack(values []types.Value) types.Value {
	var out []byte
	for _, v := range values {
		form, data := byte('s'), []byte(v.Str())
		switch {
		case v.IsNull():
			form = '0'
		case v.Class() == types.Float:
			form = 'f'
			data = binary.LittleEndian.AppendUint64(nil, math.Float64bits(v.Float()))
		case v.Class() == types.Exact:
			form, data = 'x', nil
			for _, word := range v.Wide() {
				data = binary.LittleEndian.AppendUint64(data, word)
			}
		}
		out = append(binary.LittleEndian.AppendUint64(append(out, form), uint64(len(data))), data...)
	}
	return types.StringValue(string(out))
}

var unpack = &expr.Function{Name: "unpack", Row: func(_ *expr.Env, args []types.Value) (types.Value, error) {
	word := func(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }
	rest := args[0].Str()
	for range args[1].Int() {
		rest = rest[9+word(rest[1:]):]
	}
	switch data := rest[9 : 9+word(rest[1:])]; rest[0] {
	case 's':
		return types.StringValue(data), nil
	case 'f':
		return types.FloatValue(math.Float64frombits(word(data))), nil
	case 'x':
		return types.WideValue(types.Wide{word(data), word(data[8:]), word(data[16:]), word(data[24:])}), nil
	}
	return types.Value{}, nil
}}
