package exec

import (
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/types"
)

// boundary is the worst first key that a Top-K's result can still hold. The Top-K and its scans tighten it.
type boundary struct {
	t          types.Type
	descending bool
	rows       int64 // how many the Top-K wants
	offset     int64 // how many of those it then skips
	served     bool  // its scan gives just the rows that it is to give, in order
	current    atomic.Pointer[cutoff]
}

// cutoff says that the wanted number of rows, all in morsels up to one, have keys at least as good as a value.
type cutoff struct {
	key    types.Value
	morsel int
}

func (b *boundary) tighten(key types.Value, morsel int) {
	for {
		old := b.current.Load()
		if old != nil {
			order := types.Compare(b.t, key, old.key)
			if b.descending {
				order = -order
			}
			if order > 0 || order == 0 && morsel >= old.morsel {
				return
			}
		}
		if b.current.CompareAndSwap(old, &cutoff{key, morsel}) {
			return
		}
	}
}

// better returns the keys that beat one, and unless strictly is set, that one too.
func (b *boundary) better(key types.Value, strictly bool) *types.Domain {
	switch {
	case key.IsNull() && b.descending:
		return types.NewDomain(b.t, !strictly, types.Range{})
	case key.IsNull():
		return types.NewDomain(b.t, !strictly)
	case b.descending:
		return types.NewDomain(b.t, false, types.Range{Lo: key, LoOpen: strictly})
	}
	return types.NewDomain(b.t, true, types.Range{Hi: key, HiOpen: strictly})
}

// cutoffs keeps the last cutoff as domains of a scan's column, which may take a search to find.
type cutoffs struct {
	mu              sync.Mutex
	cutoff          *cutoff
	withTies, alone *types.Domain
}

func (c *cutoffs) at(t *topScan, m *cutoff, strictly bool) *types.Domain {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m != c.cutoff {
		c.cutoff, c.withTies, c.alone = m, nil, nil
	}
	d := &c.withTies
	if strictly {
		d = &c.alone
	}
	if *d == nil {
		*d = t.restriction(t.boundary.better(m.key, strictly)).Domain
	}
	return *d
}
