package expr

import (
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Kernel computes an expression for batches. It belongs to one worker.
type Kernel interface {
	// Eval returns a value for each of b's rows at the positions sel, or for all if sel is nil.
	// The result is only to be read, and only until the next call.
	Eval(b *vector.Batch, sel []int32) (*vector.Vector, error)
}

// Compiler makes kernels for batches whose columns are Layout. The expressions have been folded with Env.
type Compiler struct {
	Env    *Env
	Layout []*Expr
	// RowByRow, if set, is told when a kernel leaves the batch to compute one row at a time.
	RowByRow *RowByRow
}

// RowByRow remembers the first reason that an operator had to compute rows one at a time: go-mysql-server's or a
// user's function, one with effects, or a subquery that is run for each. It is safe for concurrent use.
type RowByRow struct{ cause atomic.Pointer[string] }

// Note records a cause, unless there is one. r may be nil.
func (r *RowByRow) Note(cause string) {
	if r != nil && r.cause.Load() == nil {
		r.cause.CompareAndSwap(nil, new(cause))
	}
}

// Cause returns the name of the function, or "subquery", or "" if all rows were computed in batches.
func (r *RowByRow) Cause() string {
	if cause := r.cause.Load(); cause != nil {
		return *cause
	}
	return ""
}

// Kernel compiles e.
func (c Compiler) Kernel(e *Expr) Kernel {
	switch e.Op {
	case Column:
		position := Position(c.Layout, e.ID)
		if position < 0 {
			return failKernel{fmt.Errorf("internal error: the plan does not produce column %s", e.Name)}
		}
		return &columnKernel{position: position}
	case Const:
		return &constKernel{e: e}
	case Param, Outer:
		return c.Kernel(Fold(e, c.Env))
	case Fail:
		return failKernel{e.Err}
	case And, Or:
		return &connectiveKernel{or: e.Op == Or, args: c.Kernels(e.Args)}
	case Not:
		return c.Kernel(Compared(Equal, As(e.Args[0], types.Bool), False))
	case Guard:
		return c.Kernel(NewIsTrue(e))
	case IsNull:
		return &isNullKernel{arg: c.Kernel(e.Args[0])}
	case Compare:
		return &compareKernel{cmp: e.Cmp, t: e.Args[0].Type, left: c.Kernel(e.Args[0]), right: c.Kernel(e.Args[1])}
	case In:
		return c.in(e)
	case Case, Coalesce:
		return c.choice(e)
	case Cast:
		from, to := e.Args[0].Type, e.Type
		if preserves(from, to) {
			return c.Kernel(e.Args[0])
		}
		fn := &Function{Vector: castKernel(from, to), Append: castAppender(from, to)}
		return c.call(e, fn, func(env *Env, a []types.Value) (types.Value, error) { return e.cast(env, a[0]) })
	case Subquery:
		return c.call(e, &Function{Name: "subquery", SeesNulls: true, Volatility: Volatile}, e.subquery)
	}
	if e.Fn == randomInteger || e.Fn == randomFraction {
		return &randomKernel{seeds: c.Env.Random, form: vector.FormOf(e.Type)}
	}
	return c.call(e, e.Fn, e.rowFunc())
}

// Kernels compiles each of a list.
func (c Compiler) Kernels(list []*Expr) []Kernel {
	kernels := make([]Kernel, len(list))
	for i, e := range list {
		kernels[i] = c.Kernel(e)
	}
	return kernels
}

// EvalAll evaluates each kernel into its place in dst.
func EvalAll(dst []*vector.Vector, kernels []Kernel, b *vector.Batch, sel []int32) (err error) {
	for i, k := range kernels {
		dst[i], err = k.Eval(b, sel)
		if err != nil {
			return err
		}
	}
	return nil
}

func count(b *vector.Batch, sel []int32) int {
	if sel == nil {
		return b.Len
	}
	return len(sel)
}

// UnsafeString returns b as a string, which must be out of use before b changes.
func UnsafeString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

type columnKernel struct {
	position int
	out      *vector.Vector
}

func (k *columnKernel) Eval(b *vector.Batch, sel []int32) (*vector.Vector, error) {
	if sel == nil || len(sel) == b.Len {
		return b.Cols[k.position], nil
	}
	if k.out == nil {
		k.out = new(vector.Vector)
	}
	k.out.Gather(b.Cols[k.position], sel)
	return k.out, nil
}

type constKernel struct {
	e           *Expr
	filled, out vector.Vector
}

func (k *constKernel) Eval(b *vector.Batch, sel []int32) (*vector.Vector, error) {
	n := count(b, sel)
	if have := k.filled.Len(); have < n || have == 0 {
		k.filled.Fill(k.e.Type, k.e.Value, n)
	}
	k.out = k.filled.Slice(0, n)
	return &k.out, nil
}

type failKernel struct{ err error }

func (k failKernel) Eval(*vector.Batch, []int32) (*vector.Vector, error) { return nil, k.err }

// mergeNulls makes dst NULL wherever one of args is.
func mergeNulls(dst *vector.Vector, args ...*vector.Vector) {
	for _, arg := range args {
		if !arg.HasNulls() {
			continue
		}
		if !dst.HasNulls() {
			dst.Nulls = append(dst.Nulls, arg.Nulls...)
			continue
		}
		for i, null := range arg.Nulls {
			dst.Nulls[i] = dst.Nulls[i] || null
		}
	}
}

// bit returns 1 for true, without a branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
