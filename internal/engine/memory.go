package engine

import (
	"cmp"
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// assumedMemory stands in for the machine's where the system does not tell.
const assumedMemory = 8 << 30

// defaultMemoryLimit returns half of the least of GOMEMLIMIT, the container's limit and the machine's memory.
func defaultMemoryLimit() int64 { return min(debug.SetMemoryLimit(-1), machineMemory()) / 2 }

var machineMemory = sync.OnceValue(func() int64 { return leastMemory(memlimit.FromCgroup, memlimit.FromSystem) })

// leastMemory passes over the sources that know of no limit, or cannot be read.
func leastMemory(sources ...memlimit.Provider) int64 {
	var least int64
	for _, source := range sources {
		if bytes, err := source(); err == nil && bytes > 0 && bytes <= math.MaxInt64 {
			least = min(cmp.Or(least, math.MaxInt64), int64(bytes))
		}
	}
	return cmp.Or(least, assumedMemory)
}
