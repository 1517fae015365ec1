//go:build (!amd64 && !arm64) || purego

package sieve

import "math"

var hasVectors = false //nolint:unused // the test turns the kernels off by it

const vectorBytes = math.MaxInt

func (*Sieve) skip(_ string, at int) int { return at }
