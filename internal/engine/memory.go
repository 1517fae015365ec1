package engine

import (
	"math"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
)

// assumedMemory stands in for the machine's where the system does not tell.
const assumedMemory = 8 << 30

// defaultMemoryLimit returns half of the least of GOMEMLIMIT, the container's limit and the machine's memory.
func defaultMemoryLimit() int64 { return min(debug.SetMemoryLimit(-1), machineMemory()) / 2 }

var machineMemory = sync.OnceValue(func() int64 {
	least := int64(math.MaxInt64)
	for path, unit := range map[string]int64{"/sys/fs/cgroup/memory.max": 1,
		"/sys/fs/cgroup/memory/memory.limit_in_bytes": 1, "/proc/meminfo": 1024} {
		text, _ := os.ReadFile(path) // a file that is missing sets no limit
		if words := strings.Fields(strings.TrimPrefix(string(text), "MemTotal:")); len(words) > 0 {
			if n, err := strconv.ParseInt(words[0], 10, 64); err == nil {
				least = min(least, n*unit)
			}
		}
	}
	if least == math.MaxInt64 {
		return assumedMemory
	}
	return least
})
