package dialect

import "reflect"

// Queries returns the queries and expressions of a command, those of a routine's body among them.
func Queries(c Command) (all []*Query) {
	eachPart(reflect.ValueOf(c), func(part any) bool {
		switch part := part.(type) {
		case *Query:
			all = append(all, part)
		case *Expr:
			all = append(all, &part.query)
		default:
			return true
		}
		return false
	})
	return all
}

// eachPart calls f with each pointer at or below v, and goes below those for which it returns true.
func eachPart(v reflect.Value, f func(any) bool) {
	switch v.Kind() {
	case reflect.Interface:
		eachPart(v.Elem(), f)
	case reflect.Pointer:
		if !v.IsNil() && f(v.Interface()) {
			eachPart(v.Elem(), f)
		}
	case reflect.Struct:
		for _, i := range childFields(v.Type()) {
			eachPart(v.Field(i), f)
		}
	case reflect.Slice:
		for i := range v.Len() {
			eachPart(v.Index(i), f)
		}
	}
}
