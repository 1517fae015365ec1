package schedule

import (
	"bytes"
	"runtime"
)

// ParkedInFirn counts the goroutines of this process that are asleep in Firn's lock manager. It serves as a Player's
// Blocked while nothing else in the process uses Firn.
//
// The sign is sure, however slow the machine: the stacks are taken with the world stopped, and a goroutine ceases to
// be in the state "select" before the call that grants its lock returns.
func ParkedInFirn() (n int, err error) {
	for stack := range bytes.SplitSeq(allStacks(), []byte("\n\n")) {
		header, frames, _ := bytes.Cut(stack, []byte("\n"))
		if bytes.Contains(header, []byte("[select")) && bytes.Contains(frames, []byte("/lock.(*request).wait(")) {
			n++
		}
	}
	return n, nil
}

func allStacks() []byte {
	for size := 32 << 10; ; size *= 2 {
		buffer := make([]byte, size)
		if n := runtime.Stack(buffer, true); n < size {
			return buffer[:n]
		}
	}
}
