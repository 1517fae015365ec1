package exec

import "github.com/firndb/firn/internal/vector"

// extended returns s at length n. What it adds is zero, unless s has been longer. It doubles, where append would copy a large slice more often.
func extended[T any](s []T, n int) []T {
	if n > cap(s) {
		return append(make([]T, 0, max(n, 2*cap(s))), s...)[:n]
	}
	return s[:n]
}

// makeRoom lets v grow to n values without moving.
func makeRoom(v *vector.Vector, n int) {
	switch v.Form {
	case vector.Ints:
		v.Ints = extended(v.Ints, n)[:len(v.Ints)]
	case vector.Floats:
		v.Floats = extended(v.Floats, n)[:len(v.Floats)]
	case vector.Codes:
		v.Codes = extended(v.Codes, n)[:len(v.Codes)]
	case vector.Strs:
		v.Strs = extended(v.Strs, n)[:len(v.Strs)]
	}
}
