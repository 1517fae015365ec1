package store

import (
	"maps"
	"slices"
	"testing"
)

// TestHilbertCurve checks that the curve visits each cell of a grid once, and only steps to a neighbour.
func TestHilbertCurve(t *testing.T) {
	const bits, side = 3, 1 << 3
	for dimensions := 1; dimensions <= 4; dimensions++ {
		cells := map[string][]int{}
		for n := range 1 << (bits * dimensions) {
			cell, point := make([]int, dimensions), make([]uint16, dimensions)
			for k := range cell {
				cell[k] = n >> (bits * k) % side
				point[k] = uint16(cell[k] << (curveBits - bits))
			}
			cells[string(appendHilbert(nil, point)[:bits])] = cell
		}
		if len(cells) != 1<<(bits*dimensions) {
			t.Fatalf("%d dimensions: the curve visits %d cells", dimensions, len(cells))
		}
		order := slices.Sorted(maps.Keys(cells))
		for i, key := range order[1:] {
			from, to, steps := cells[order[i]], cells[key], 0
			for k := range from {
				steps += max(from[k]-to[k], to[k]-from[k])
			}
			if steps != 1 {
				t.Fatalf("the curve jumps from %v to %v", from, to)
			}
		}
	}
}
