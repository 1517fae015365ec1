package encoding

import (
	"github.com/cespare/xxhash/v2"

	"github.com/firndb/firn/internal/types"
)

// Hasher gives values that are equal under a type the same hash. Bloom filters on disk depend on it.
type Hasher struct {
	Type types.Type
	key  []byte
}

// Hash returns the hash of a value that is not NULL.
func (h *Hasher) Hash(v types.Value) uint64 {
	if v.Class() == types.Exact && !v.IsWide() {
		return Mix(uint64(v.Int()))
	}
	h.key = types.AppendKey(h.key[:0], h.Type, v)
	return xxhash.Sum64(h.key)
}
