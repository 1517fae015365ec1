package vector

// Extended returns s at length n. What it adds is zero, unless s has been longer.
// It doubles, where append would copy a large slice more often.
func Extended[T any](s []T, n int) []T {
	if n > cap(s) {
		return append(make([]T, 0, max(n, 2*cap(s))), s...)[:n]
	}
	return s[:n]
}

// Reserved returns s with room for n values.
func Reserved[T any](s []T, n int) []T { return Extended(s, n)[:len(s)] }

// Reserve lets v grow to n values without moving.
func (v *Vector) Reserve(n int) {
	switch v.Form {
	case Ints:
		v.Ints = Reserved(v.Ints, n)
	case Floats:
		v.Floats = Reserved(v.Floats, n)
	case Codes:
		v.Codes = Reserved(v.Codes, n)
	case Strs:
		v.Strs = Reserved(v.Strs, n)
	}
}
