package main

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
)

// interleavings yields the orders in which to look for a witness, the likeliest first, each once, up to the budget.
func (t trial) interleavings() iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		committed := t.committed()
		likely := [][]int{committed, t.firn.Order, slices.Sorted(slices.Values(t.firn.Order))}
		likely = append(likely, serialOrders(t.steps, committed)...)
		r, seen := rand.New(rand.NewPCG(0, 0)), map[string]bool{}
		for try := 0; len(seen) < *budget && try < 20**budget; try++ {
			var order []int
			switch {
			case try < len(likely):
				order = likely[try]
			case try%4 == 0: // a transaction that is rolled back can still hold up a statement halfway
				order = interleave(r, t.steps, t.firn.Order, r.Float64())
			default:
				order = interleave(r, t.steps, committed, r.Float64())
			}
			key := fmt.Sprint(order)
			if !seen[key] && !yield(order) {
				return
			}
			seen[key] = true
		}
	}
}

// serialOrders returns the orders of some steps in which no transactions overlap.
func serialOrders(steps []step, some []int) (orders [][]int) {
	if len(some) == 0 {
		return [][]int{nil}
	}
	for conn := 1; conn <= maxTransactions; conn++ {
		var own, others []int
		for _, i := range some {
			if steps[i].Conn == conn {
				own = append(own, i)
			} else {
				others = append(others, i)
			}
		}
		if own == nil {
			continue
		}
		for _, rest := range serialOrders(steps, others) {
			orders = append(orders, slices.Concat(own, rest))
		}
	}
	return orders
}
