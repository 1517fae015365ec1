package expr

import (
	"slices"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// pending tracks the rows that the earlier arguments of AND, OR, CASE or COALESCE left open.
// Later arguments see only those, so an error arises only where a row reaches it.
type pending struct {
	rows  []int32 // positions in the batch
	slots []int32 // the same rows' positions in the result
}

func (p *pending) start(b *vector.Batch, sel []int32) int {
	if sel == nil {
		sel = vector.All(b.Len)
	}
	p.rows = append(p.rows[:0], sel...)
	p.slots = append(p.slots[:0], vector.All(len(sel))...)
	return len(sel)
}

// keep moves open row i to place n, and returns the next place.
func (p *pending) keep(n, i int) int {
	p.rows[n], p.slots[n] = p.rows[i], p.slots[i]
	return n + 1
}

func (p *pending) cut(n int) { p.rows, p.slots = p.rows[:n], p.slots[:n] }

type connectiveKernel struct {
	or   bool
	args []Kernel
	open pending
	out  vector.Vector
}

func (k *connectiveKernel) Eval(b *vector.Batch, sel []int32) (*vector.Vector, error) {
	rows := k.open.start(b, sel)
	k.out.Fill(types.Bool, types.BoolValue(!k.or), rows)
	for _, arg := range k.args {
		if len(k.open.rows) == 0 {
			break
		}
		v, err := arg.Eval(b, k.open.rows)
		if err != nil {
			return nil, err
		}
		n := 0
		for i, slot := range k.open.slots {
			if v.IsNull(i) {
				k.out.SetNull(int(slot))
			} else if (v.Ints[i] != 0) == k.or {
				k.out.Set(int(slot), types.BoolValue(k.or))
				continue
			}
			n = k.open.keep(n, i)
		}
		k.open.cut(n)
	}
	return &k.out, nil
}

type isNullKernel struct {
	arg Kernel
	out vector.Vector
}

func (k *isNullKernel) Eval(b *vector.Batch, sel []int32) (*vector.Vector, error) {
	v, err := k.arg.Eval(b, sel)
	if err != nil {
		return nil, err
	}
	k.out.Reset(vector.Ints, v.Len())
	clear(k.out.Ints)
	for i, null := range v.Nulls {
		k.out.Ints[i] = int64(bit(null))
	}
	return &k.out, nil
}

// choiceKernel computes CASE, or COALESCE, which has no conditions.
type choiceKernel struct {
	t           types.Type
	conds       []Selector
	results     []Kernel
	open, taken pending
	out         vector.Vector
}

func (c Compiler) choice(e *Expr) Kernel {
	if k := c.labelChoice(e); k != nil {
		return k
	}
	if e.Op == Case && len(e.Args) == 3 && e.Args[2].Op == Const {
		return &ifKernel{cond: c.Selector(e.Args[0]), then: c.Kernel(e.Args[1]), t: e.Type, otherwise: e.Args[2].Value}
	}
	if e.Op == Case && len(e.Args) == 3 && e.Args[2].Op == Column && e.Type.Class() != types.Bytes {
		return &ifKernel{cond: c.Selector(e.Args[0]), then: c.Kernel(e.Args[1]), column: c.Kernel(e.Args[2])}
	}
	k := &choiceKernel{t: e.Type}
	for i, arg := range e.Args {
		if e.Op == Case && i%2 == 0 && i < len(e.Args)-1 {
			k.conds = append(k.conds, c.Selector(arg))
		} else {
			k.results = append(k.results, c.Kernel(arg))
		}
	}
	return k
}

func (k *choiceKernel) Eval(b *vector.Batch, sel []int32) (*vector.Vector, error) {
	rows := k.open.start(b, sel)
	k.out.Reset(vector.FormOf(k.t), rows)
	for i, result := range k.results {
		if len(k.open.rows) == 0 {
			break
		}
		taken := &k.open
		if i < len(k.conds) {
			if err := k.take(k.conds[i], b); err != nil {
				return nil, err
			}
			taken = &k.taken
			if len(taken.rows) == 0 {
				continue
			}
		}
		v, err := result.Eval(b, taken.rows)
		if err != nil {
			return nil, err
		}
		k.out.Scatter(v, taken.slots)
		if k.conds == nil {
			n := 0
			for j, null := range v.Nulls {
				if null {
					n = k.open.keep(n, j)
				}
			}
			k.open.cut(n)
		}
	}
	return &k.out, nil
}

// take moves the open rows for which cond holds to taken.
func (k *choiceKernel) take(cond Selector, b *vector.Batch) error {
	rows, err := cond.Select(b, k.open.rows)
	if err != nil {
		return err
	}
	k.taken.rows, k.taken.slots = rows, vector.Resize(k.taken.slots, len(rows))
	if len(rows) == len(k.open.rows) { // rows may then be k.open.rows itself, which the loop below overwrites
		copy(k.taken.slots, k.open.slots)
		k.open.cut(0)
		return nil
	}
	// The loop has no branch on the outcome, which the processor could not predict.
	n, next, open, slots := 0, 0, k.open.rows, k.open.slots
	for i, row := range open {
		if next == len(rows) {
			copy(slots[n:], slots[i:])
			n += copy(open[n:], open[i:])
			break
		}
		slot, taken := slots[i], bit(rows[next] == row)
		k.taken.slots[next], open[n], slots[n] = slot, row, slot
		n, next = n+1-taken, next+taken
	}
	k.open.cut(n)
	return nil
}

// ifKernel computes a CASE of one condition that is otherwise a constant or a column, as in SUM(IF(…, x, 0)) and
// NULLIF(x, 0). It needs no list of the other rows.
type ifKernel struct {
	cond      Selector
	then      Kernel
	t         types.Type
	otherwise types.Value
	column    Kernel // in its place, if set
	slots     []int32
	out       vector.Vector
}

func (k *ifKernel) Eval(b *vector.Batch, sel []int32) (*vector.Vector, error) {
	if sel == nil {
		sel = vector.All(b.Len)
	}
	if err := k.fill(b, sel); err != nil || len(sel) == 0 {
		return &k.out, err
	}
	rows, err := k.cond.Select(b, sel)
	if len(rows) == 0 || err != nil {
		return &k.out, err
	}
	v, err := k.then.Eval(b, rows)
	if err != nil {
		return nil, err
	}
	slots := rows
	if len(sel) < b.Len {
		k.slots = k.slots[:0]
		for slot, row := range sel {
			if len(k.slots) < len(rows) && rows[len(k.slots)] == row {
				k.slots = append(k.slots, int32(slot))
			}
		}
		slots = k.slots
	}
	k.out.Scatter(v, slots)
	return &k.out, nil
}

// fill gives all rows the value of the last branch.
func (k *ifKernel) fill(b *vector.Batch, sel []int32) error {
	if k.column == nil {
		k.out.Fill(k.t, k.otherwise, len(sel))
		return nil
	}
	v, err := k.column.Eval(b, sel)
	if err == nil {
		k.out.Reset(v.Form, 0)
		k.out.AppendVector(v, nil)
	}
	return err
}

// labelKernel computes a CASE whose results are constant strings, as codes.
type labelKernel struct {
	number Kernel
	dict   *vector.Dict
	out    vector.Vector
}

func (c Compiler) labelChoice(e *Expr) Kernel {
	if e.Op != Case || e.Type.Class() != types.Bytes {
		return nil
	}
	numbered := &Expr{Op: Case, Type: types.BigInt, Args: slices.Clone(e.Args)}
	dict := &vector.Dict{}
	for i, arg := range e.Args {
		if i%2 == 0 && i < len(e.Args)-1 {
			continue
		}
		if arg.Op != Const {
			return nil
		}
		numbered.Args[i] = NewInt(int64(len(dict.Strs)))
		if arg.Value.IsNull() {
			numbered.Args[i] = NewConst(arg.Value, types.BigInt)
		}
		dict.Strs = append(dict.Strs, arg.Value.Str())
	}
	return &labelKernel{number: c.choice(numbered), dict: dict}
}

func (k *labelKernel) Eval(b *vector.Batch, sel []int32) (*vector.Vector, error) {
	numbers, err := k.number.Eval(b, sel)
	if err != nil {
		return nil, err
	}
	k.out.Reset(vector.Codes, len(numbers.Ints))
	k.out.Dict = k.dict
	for i, n := range numbers.Ints {
		k.out.Codes[i] = uint32(min(uint64(n), uint64(len(k.dict.Strs)-1))) // a NULL's number may be any
	}
	mergeNulls(&k.out, numbers)
	return &k.out, nil
}
