package encoding

import "sync/atomic"

type derived struct{ value atomic.Value }

func (d *derived) slot() *atomic.Value { return &d.value }

// Derived returns a cache for what has been computed from a column of text, which lasts as long as the column is in
// memory. For a constant the cache is new each time.
func Derived(c Column) *atomic.Value {
	if holder, ok := c.(interface{ slot() *atomic.Value }); ok {
		return holder.slot()
	}
	return new(atomic.Value)
}
