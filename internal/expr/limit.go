package expr

import "github.com/firndb/firn/internal/sqlerr"

// MaxValueBytes is the size of the largest computed string: MySQL's default max_allowed_packet.
const MaxValueBytes = 64 << 20

// CheckSize returns an error if a function's result would have too many bytes.
func CheckSize(name string, bytes float64) error {
	if bytes > MaxValueBytes {
		return sqlerr.ErrResultTooLarge.New("Result of %s() was larger than max_allowed_packet (%d)", name,
			MaxValueBytes)
	}
	return nil
}

// checkGrowth refuses a batch for which one function has made that many bytes more than it was given.
func (env *Env) checkGrowth(name string, bytes int64) error {
	if env.MaxGrowth > 0 && bytes > env.MaxGrowth {
		return sqlerr.ErrOutOfMemory.New(
			"Out of memory: the results of %s() for one batch of rows need more than %d bytes. Raise memory_limit",
			name, env.MaxGrowth)
	}
	return nil
}

// maxListBytes bounds the long values that are computed for one list of arguments or of results.
const maxListBytes = 4 * MaxValueBytes

var errListTooLong = sqlerr.ErrResultTooLarge.New(
	"The values of one list are together more than four times max_allowed_packet (%d)", MaxValueBytes)
