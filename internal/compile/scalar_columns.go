package compile

import (
	"slices"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// ColumnScalar computes a Scalar for a batch of rows at once. It serves one run.
type ColumnScalar struct {
	Type   types.Type
	Reads  []int // the positions in the row of the columns that Eval takes
	kernel expr.Kernel
}

// Eval returns a vector that is only to be read, and only until the next call.
func (c *ColumnScalar) Eval(columns *vector.Batch) (*vector.Vector, error) {
	return c.kernel.Eval(columns, nil)
}

// OverColumns prepares s for rows like r.Row, and a target of some type. It returns nil if s reads a table, or if its
// values or effects may depend on the order of the rows.
func (s *Scalar) OverColumns(r *Run, target types.Type) (*ColumnScalar, error) {
	env := r.env
	if s.IsSimple() {
		v, err := s.EvalFor(r, target)
		constant := &expr.Expr{Op: expr.Const, Type: v.Type, Value: v.Value}
		return &ColumnScalar{Type: v.Type, kernel: expr.Compiler{Env: &env}.Kernel(constant)}, err
	}
	parsed, err := s.parse(r.Ctx)
	if err != nil || parsed.query != nil {
		return nil, err
	}
	p, params, err := s.program(r, parsed.tree)
	if err != nil || p.usesSession || p.scalar.Has(dependsOnOrder) {
		return nil, err
	}
	env.Params = slices.Clone(params)
	c, compiler := &ColumnScalar{Type: p.scalar.Type}, expr.Compiler{Env: &env}
	columns := map[expr.ID]*expr.Expr{} // by parameter
	for i, slot := range p.slots {
		if slot.Kind != bind.InRow {
			continue
		}
		if r.Settings.Shifts(&slot.Type) {
			return nil, nil
		}
		column := expr.NewColumn(expr.ID(len(c.Reads)), "", slot.Type)
		columns[expr.ID(len(r.Args)+i)] = column
		compiler.Layout = append(compiler.Layout, column)
		c.Reads = append(c.Reads, slot.Index)
	}
	c.kernel = compiler.Kernel(expr.Fold(withColumns(p.scalar, columns), &env))
	return c, nil
}

func dependsOnOrder(e *expr.Expr) bool {
	return e.Op == expr.Call && (e.Fn.Volatility == expr.Volatile || e.Fn.Serial || e.Fn.Stateful)
}

// withColumns puts columns in the place of some parameters.
func withColumns(e *expr.Expr, columns map[expr.ID]*expr.Expr) *expr.Expr {
	if e.Op == expr.Param && columns[e.ID] != nil {
		column := *columns[e.ID]
		column.Origin = e.Origin
		return &column
	}
	return e.MapArgs(func(arg *expr.Expr) *expr.Expr { return withColumns(arg, columns) })
}
