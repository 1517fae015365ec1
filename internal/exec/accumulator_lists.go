package exec

import (
	"cmp"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// lists computes GROUP_CONCAT, JSON_ARRAYAGG or JSON_OBJECTAGG. It keeps all rows, and sorts them by group at the end.
type lists struct {
	call    plan.Call
	limit   concatLimit
	groups  int
	rows    *vector.Batch
	bytes   int
	scratch vector.Vector
}

func (a *lists) grow(groups int) { a.groups = groups }
func (a *lists) size() int       { return 2 * a.bytes }

func (a *lists) add(groups []int32, args []*vector.Vector) {
	b := withGroups(&a.scratch, groups, args)
	a.rows.AppendBatch(b, nil)
	a.bytes += b.Size()
}

func (*lists) merge([]int32, accumulator, []int32) {
	panic("a list depends on the order of its rows, so one worker makes it")
}

func (a *lists) result() (*vector.Vector, error) {
	var order sortOrder
	order.add(0, types.BigInt, false)
	for i, key := range a.call.Order.Keys {
		order.add(1+len(a.call.Args)+i, key.Type, a.call.Order.Descending[i])
	}
	v, groups := &vector.Vector{}, a.rows.Cols[0].Ints
	v.Fill(a.call.Col.Type, types.Value{}, a.groups)
	for rows := order.sort(a.rows); len(rows) > 0; {
		n, group := 1, groups[rows[0]]
		for n < len(rows) && groups[rows[n]] == group {
			n++
		}
		value, err := a.join(rows[:n])
		if err != nil {
			return nil, err
		}
		v.Set(int(group), value)
		rows = rows[n:]
	}
	return v, nil
}

func (a *lists) json(arg int, row int32) string {
	if v := a.rows.Cols[1+arg].Value(int(row)); !v.IsNull() {
		return types.JSONOf(a.call.Args[arg].Type, v)
	}
	return "null"
}

func (a *lists) join(rows []int32) (types.Value, error) {
	switch a.call.Func {
	case plan.GroupConcat:
		return a.concat(rows)
	case plan.JSONObjectAgg:
		return a.object(rows)
	}
	text := []byte{'['}
	for _, row := range rows {
		text = append(append(text, a.json(0, row)...), ", "...)
	}
	return types.StringValue(string(text[:len(text)-2]) + "]"), nil
}

func (a *lists) object(rows []int32) (types.Value, error) {
	members := map[string]string{}
	for _, row := range rows {
		if a.rows.Cols[1].IsNull(int(row)) {
			return types.Value{}, sqlerr.ErrJSONDocumentNullKey.New("JSON documents may not contain NULL member names.")
		}
		members[a.rows.Cols[1].Str(int(row))] = a.json(1, row)
	}
	text := []byte{'{'}
	for _, name := range types.SortJSONKeys(slices.Collect(maps.Keys(members))) {
		text = append(append(append(types.AppendJSONString(text, name), ": "...), members[name]...), ", "...)
	}
	return types.StringValue(string(text[:len(text)-2]) + "}"), nil
}

func (a *lists) concat(rows []int32) (types.Value, error) {
	args, found := a.rows.Cols[1:1+len(a.call.Args)], false
	var text []byte
	for _, row := range rows {
		if anyNull(args, int(row)) || len(text) > a.limit.bytes {
			continue
		}
		if found {
			text = append(text, a.call.Separator...)
		}
		for _, v := range args {
			text = append(text, v.Str(int(row))...)
		}
		found = true
	}
	if !found {
		return types.Value{}, nil
	}
	end := min(len(text), a.limit.bytes)
	for end < len(text) && end > 0 && a.call.Col.Type.Collation != types.Binary && !utf8.RuneStart(text[end]) {
		end--
	}
	var err error
	if end < len(text) {
		cut := expr.Warn(sqlerr.ErrCutByGroupConcat, "Row %d was cut by GROUP_CONCAT()", len(rows))
		err = a.limit.env.Settle(cut, a.call.Strict)
	}
	return types.StringValue(string(text[:end])), err
}

// concatLimit is the most bytes of a GROUP_CONCAT, and whom to warn of one that is cut.
type concatLimit struct {
	bytes int
	env   *expr.Env
}

func (f *frame) concatLimit() concatLimit { return concatLimit{cmp.Or(f.MaxConcat, 1024), &f.env} }
