package dialect

import (
	"reflect"
	"sync"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// Walk calls f on each node below root, parents first, and goes below those for which it returns true.
// vitess's own Walk misses some children, and all those of this package's nodes.
func Walk(root sqlparser.SQLNode, f func(sqlparser.SQLNode) bool) {
	r := rewriter{visit: func(node sqlparser.SQLNode) (sqlparser.SQLNode, bool) { return nil, f(node) }}
	r.below(reflect.ValueOf(root))
}

// Unparen returns e without the parentheses around it.
func Unparen(e sqlparser.Expr) sqlparser.Expr {
	for {
		paren, ok := e.(*sqlparser.ParenExpr)
		if !ok {
			return e
		}
		e = paren.Expr
	}
}

// A rewriter walks a tree by reflection, so it needs to know no type of node.
type rewriter struct {
	// visit returns the node that is to take this one's place, or nil, and whether to go on below that place.
	visit func(sqlparser.SQLNode) (replacement sqlparser.SQLNode, descend bool)
	// misfit is told of a replacement that is not of its place's type.
	misfit func(replacement sqlparser.SQLNode)
}

func (r *rewriter) slot(slot reflect.Value) {
	if k := slot.Kind(); k == reflect.Interface || k == reflect.Pointer {
		if slot.IsNil() {
			return
		}
		if node, ok := slot.Interface().(sqlparser.SQLNode); ok {
			replacement, descend := r.visit(node)
			if replacement != nil {
				r.replace(slot, replacement)
			}
			if !descend {
				return
			}
		}
	}
	r.below(slot)
}

func (r *rewriter) replace(slot reflect.Value, replacement sqlparser.SQLNode) {
	if v := reflect.ValueOf(replacement); slot.CanSet() && v.Type().AssignableTo(slot.Type()) {
		slot.Set(v)
	} else {
		r.misfit(replacement)
	}
}

func (r *rewriter) below(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		r.below(v.Elem())
	case reflect.Struct:
		for _, i := range childFields(v.Type()) {
			r.slot(v.Field(i))
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() != reflect.Uint8 {
			for i := range v.Len() {
				r.slot(v.Index(i))
			}
		}
	}
}

var childFieldsByType sync.Map

// childFields returns the fields of a node's struct that may lead to other nodes.
func childFields(t reflect.Type) []int {
	if fields, ok := childFieldsByType.Load(t); ok {
		return fields.([]int)
	}
	var fields []int
	for i := range t.NumField() {
		field := t.Field(i)
		switch field.Type.Kind() {
		case reflect.Interface, reflect.Pointer, reflect.Struct, reflect.Slice:
			if field.IsExported() && field.Name != "Auth" && field.Type != reflect.TypeFor[sqlparser.Injectable]() {
				fields = append(fields, i)
			}
		}
	}
	childFieldsByType.Store(t, fields)
	return fields
}
