package lake

import (
	"errors"

	"golang.org/x/sys/unix"
)

// exchange gives the folder at a the name b, and that at b some name beside a.
func exchange(a, b string) error {
	err := unix.RenamexNp(a, b, unix.RENAME_SWAP)
	if errors.Is(err, errors.ErrUnsupported) {
		return exchangeInSteps(a, b)
	}
	return err
}
