package exec

import "github.com/firndb/firn/internal/vector"

// extended returns s at length n. What it adds is zero, unless s has been longer. It doubles, where append would copy a large slice more often.
func extended[T any](s []T, n int) []T {
	if n > cap(s) {
		return append(make([]T, 0, max(n, 2*cap(s))), s...)[:n]
	}
	return s[:n]
}

// reserved returns s with room for n values.
func reserved[T any](s []T, n int) []T { return extended(s, n)[:len(s)] }

// makeRoom lets v grow to n values without moving.
func makeRoom(v *vector.Vector, n int) {
	switch v.Form {
	case vector.Ints:
		v.Ints = reserved(v.Ints, n)
	case vector.Floats:
		v.Floats = reserved(v.Floats, n)
	case vector.Codes:
		v.Codes = reserved(v.Codes, n)
	case vector.Strs:
		v.Strs = reserved(v.Strs, n)
	}
}
