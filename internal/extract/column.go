package extract

import (
	"cmp"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Column is a view's values in one partition. Unlike other columns it belongs to one worker, and may fail.
type Column struct {
	env    *expr.Env
	inputs []input // a row is NULL in all but at most one
	stored vector.Batch
	values vector.Vector
	err    error

	// The last filter that Select was given, and if there is one input, what that tells of it:
	filter, narrowed, candidates *encoding.Filter
	found                        []int32
}

type input struct {
	*reading
	kind jsondoc.Kind
	encoding.Column
	kernel expr.Kernel
}

// Column opens a partition. Warnings go to env.
func (v *View) Column(partition int, env *expr.Env) (*Column, error) {
	c := &Column{env: env, stored: vector.Batch{Cols: []*vector.Vector{{}}}}
	add := func(r *reading, kind jsondoc.Kind, stored encoding.Column) {
		kernel := expr.Compiler{Env: env, Layout: []*expr.Expr{r.column}}.Kernel(r.value)
		c.inputs = append(c.inputs, input{r, kind, stored, kernel})
	}
	variants, ok := v.variants(partition)
	if !ok {
		documents, err := v.set.Column(partition, v.source)
		add(v.whole, jsondoc.Other, documents)
		return c, err
	}
	for _, variant := range variants {
		stored, err := variant.Column()
		if err != nil {
			return nil, err
		}
		add(v.readingOf(variant), variant.Kind, stored)
	}
	return c, nil
}

// Err returns the first error that a method has met. The values for which it failed were given as NULL.
func (c *Column) Err() error { return c.err }

// Decode implements encoding.Column.
func (c *Column) Decode(dst *vector.Vector, from, to int, sel []int32) {
	first := c.inputs[0]
	if len(c.inputs) == 1 && first.value == first.column {
		first.Decode(dst, from, to, sel)
		return
	}
	for i, in := range c.inputs {
		in.Decode(c.stored.Cols[0], from, to, sel)
		c.stored.Len = c.stored.Cols[0].Len()
		results, err := in.kernel.Eval(&c.stored, nil)
		switch {
		case err != nil:
			c.err = cmp.Or(c.err, err)
			dst.Fill(in.value.Type, types.Value{}, c.stored.Len)
			return
		case i == 0:
			dst.Gather(results, vector.All(c.stored.Len))
		default:
			overlay(dst, results)
		}
	}
}

// overlay copies the values that are not NULL.
func overlay(dst, src *vector.Vector) {
	for k := range src.Len() {
		if !src.IsNull(k) {
			dst.Set(k, src.Value(k))
		}
	}
}

// Select implements encoding.Column.
func (c *Column) Select(f *encoding.Filter, from, to int, sel, out []int32) []int32 {
	if f != c.filter && len(c.inputs) == 1 {
		c.translate(f)
	}
	if c.narrowed != nil {
		return c.inputs[0].Select(c.narrowed, from, to, sel, out)
	}
	if c.candidates != nil {
		c.found = c.inputs[0].Select(c.candidates, from, to, sel, c.found)
		if len(c.found) == 0 {
			return c.found
		}
		sel = c.found
	}
	c.Decode(&c.values, from, to, sel)
	return f.SelectValues(&c.values, sel, out)
}

func (c *Column) translate(f *encoding.Filter) {
	in, d := c.inputs[0], f.Domain()
	c.filter, c.narrowed, c.candidates = f, nil, nil
	switch stored := in.narrow(d); {
	case stored == d:
		c.narrowed = f
	case stored != nil:
		c.narrowed = encoding.NewFilter(stored)
	case !d.Null:
		if some := candidates(in.value, in.kind, d); some != nil {
			c.candidates = encoding.NewFilter(some)
		}
	}
}

// Value implements encoding.Column.
func (c *Column) Value(row int) types.Value {
	c.Decode(&c.values, row, row+1, nil)
	return c.values.Value(0)
}
