package expr

import (
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// callKernel computes a function: all rows at once if it can, else once for each dictionary entry or repeated
// number, else row by row.
type callKernel struct {
	env        *Env
	t          types.Type
	fn         *Function
	row        RowFunc
	checked    bool     // a Warning is an error
	args       []Kernel // nil for a constant, unless fn has a Vector
	vectors    []*vector.Vector
	values     []types.Value // one row's arguments; the constants are set once
	varying    []int         // the arguments that are not constants
	constBytes int
	out        vector.Vector

	dict     *vector.Dict
	dictRows int            // rows seen with dict; negative if an entry raised an error
	entries  *vector.Vector // the result for each entry of dict
	outDict  *vector.Dict
	held     map[int]error // while entries are computed, and until a row has them: their warnings
	holding  bool

	memo  *memo
	arena []byte // for the strings that fn.Append makes

	rowByRow *RowByRow // nil if byRow is only a loop over the batch
}

func (c Compiler) call(e *Expr, fn *Function, row RowFunc) Kernel {
	k := &callKernel{env: c.Env, t: e.Type, fn: fn, row: row, checked: e.checked, args: make([]Kernel, len(e.Args)),
		vectors: make([]*vector.Vector, len(e.Args)), values: make([]types.Value, len(e.Args))}
	if e.isCorrelated() || fn.External || fn.Serial {
		k.rowByRow = c.RowByRow
	}
	for i, arg := range e.Args {
		if isNullConst(arg) && !fn.SeesNulls {
			return c.Kernel(e.constant(arg.Value))
		}
		k.values[i] = arg.Value
		if arg.Op != Const {
			k.varying = append(k.varying, i)
		}
		k.constBytes += len(arg.Value.Str())
		if arg.Op != Const || fn.Vector != nil {
			k.args[i] = c.Kernel(arg)
		}
	}
	return k
}

func (k *callKernel) Eval(b *vector.Batch, sel []int32) (_ *vector.Vector, err error) {
	for i, arg := range k.args {
		if arg == nil {
			continue
		}
		k.vectors[i], err = arg.Eval(b, sel)
		if err != nil {
			return nil, err
		}
	}
	if k.fn.Vector != nil && k.fn.Vector(&k.out, k.vectors) {
		mergeNulls(&k.out, k.vectors...)
		return &k.out, nil
	}
	if len(k.varying) == 1 && k.fn.Volatility != Volatile {
		arg := k.vectors[k.varying[0]]
		if k.byEntry(arg) {
			return &k.out, nil
		}
		if done, err := k.byValue(arg); done {
			return &k.out, err
		}
	}
	return &k.out, k.byRow(&k.out, count(b, sel))
}

func (k *callKernel) byRow(dst *vector.Vector, n int) error {
	k.rowByRow.Note(k.fn.Name)
	dst.Reset(vector.FormOf(k.t), n)
	// step is the least work that a row counts as. Code that is not Firn's may take any time, so each row checks.
	step := 64 + k.constBytes
	if k.fn.External || k.fn.Serial {
		step = CancelCheckBytes
	}
	work, grown := Meter{Env: k.env}, int64(0)
rows:
	for i := range n {
		given := 0
		for _, a := range k.varying {
			k.values[a] = k.vectors[a].Value(i)
			if k.values[a].IsNull() && !k.fn.SeesNulls {
				dst.SetNull(i)
				continue rows
			}
			given += len(k.values[a].Str())
		}
		v, ok := types.Value{}, false
		if k.fn.Append != nil && n > 1 && given+k.constBytes <= shortText {
			v, ok = k.appended(n - i)
		}
		if !ok {
			var err error
			v, err = k.row(k.env, k.values)
			if err != nil {
				if err := k.settle(err, i); err != nil {
					return err
				}
			}
		}
		grown += int64(len(v.Str()) - given)
		if !work.Spend(step + given + len(v.Str())) {
			return work.Err
		}
		if grown > MaxValueBytes {
			if err := k.env.checkGrowth(k.fn.Name, grown); err != nil {
				return err
			}
		}
		dst.Set(i, v)
	}
	return nil
}

// settle deals with the error of row i.
func (k *callKernel) settle(err error, i int) error {
	if _, isWarning := err.(*Warning); isWarning && k.holding && !k.checked { //nolint:errorlint // it is never wrapped
		k.held[i] = err
		return nil
	}
	return k.env.Settle(err, k.checked)
}

// leaveHeld leaves the warnings of the dictionary entries that some rows have.
func (k *callKernel) leaveHeld(arg *vector.Vector) {
	for i := 0; i < len(arg.Codes) && len(k.held) > 0; i++ {
		if w, ok := k.held[int(arg.Codes[i])]; ok && !arg.IsNull(i) {
			delete(k.held, int(arg.Codes[i]))
			_ = k.env.Settle(w, false) // only a warning is held
		}
	}
}

// shortText is the most bytes of arguments for which Function.Append is called.
const shortText = 1 << 10

// appended computes a string into memory that it shares with those of the rows to come.
func (k *callKernel) appended(rows int) (types.Value, bool) {
	if cap(k.arena) < 128 {
		k.arena = make([]byte, 0, min(128+32*rows, 16<<10))
	}
	text, ok := k.fn.Append(k.arena, k.values)
	if ok {
		k.arena = text[len(text):]
	}
	return types.StringValue(UnsafeString(text)), ok
}

// byEntry looks the results up by code, once the dictionary has met enough rows to pay for computing all its entries.
func (k *callKernel) byEntry(arg *vector.Vector) bool {
	if arg.Form != vector.Codes || k.fn.SeesNulls && arg.HasNulls() {
		return false
	}
	if arg.Dict != k.dict {
		k.dict, k.dictRows, k.entries = arg.Dict, 0, nil
	}
	if k.entries == nil {
		if k.dictRows < 0 {
			return false
		}
		k.dictRows += len(arg.Codes)
		if 4*k.dictRows < len(k.dict.Strs) {
			return false
		}
		entries := new(vector.Vector)
		k.vectors[k.varying[0]] = &vector.Vector{Form: vector.Strs, Strs: k.dict.Strs}
		k.held, k.holding = map[int]error{}, true
		err := k.byRow(entries, len(k.dict.Strs))
		k.holding = false
		k.vectors[k.varying[0]] = arg
		if err != nil {
			k.dictRows = -1 // perhaps no row has that entry
			return false
		}
		for i, isNull := range entries.Nulls {
			if isNull && k.t.Kind == types.JSON { // the next function computes this entry too, and needs a document
				entries.Strs[i] = "null"
			}
		}
		k.entries = entries
		k.outDict = &vector.Dict{Strs: entries.Strs}
	}
	k.leaveHeld(arg)
	k.setOut(k.entries, k.outDict, arg.Positions())
	mergeNulls(&k.out, arg)
	return true
}

// setOut gives each row the result at its place. dict has the results, if they are strings.
func (k *callKernel) setOut(results *vector.Vector, dict *vector.Dict, places []int32) {
	if results.Form != vector.Strs {
		k.out.Gather(results, places)
		return
	}
	k.out.Reset(vector.Codes, len(places))
	k.out.Dict = dict
	copy(k.out.Positions(), places)
	if results.HasNulls() {
		nulls := k.out.EnsureNulls()
		for i, place := range places {
			nulls[i] = results.Nulls[place]
		}
	}
}
