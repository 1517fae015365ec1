//go:build !linux && !darwin

package lake

// exchange gives the folder at a the name b, and that at b some name beside a.
func exchange(a, b string) error { return exchangeInSteps(a, b) }
