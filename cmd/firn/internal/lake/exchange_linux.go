package lake

import (
	"errors"

	"golang.org/x/sys/unix"
)

// exchange gives the folder at a the name b, and that at b some name beside a.
func exchange(a, b string) error {
	err := unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) { // as on NFS
		return exchangeInSteps(a, b)
	}
	return err
}
