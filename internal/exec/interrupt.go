package exec

import (
	"errors"

	"github.com/firndb/firn/internal/sqlerr"
)

var errClosed = errors.New("the result is closed")

// interrupted returns why the run should stop, if it should.
func (r *run) interrupted() error {
	if r.closed.Load() {
		return errClosed
	}
	return r.cancel.Err()
}

// interruption carries the reason to stop out of the loops over all of an operator's rows, which are too many and too
// hot to return errors.
type interruption struct{ err error }

// checkCancel takes the index of such a loop, and once in 65,536 rounds unwinds if the run should stop. r may be nil.
func (r *run) checkCancel(i int) {
	if uint16(i) == 0 {
		r.checkCancelNow()
	}
}

func (r *run) checkCancelNow() {
	if r == nil {
		return
	}
	if err := r.interrupted(); err != nil {
		panic(interruption{err})
	}
}

// interruptibleRows is the size from which one step, such as doubling a hash table, may take many milliseconds.
const interruptibleRows = 1 << 18

// aside does work on that many rows. If they are many it uses another goroutine, and does not wait for that once the
// run is cancelled. So the work may touch only its operator's own rows: no table, file, session or memory account.
// r may be nil.
func (r *run) interruptibly(rows int, work func()) {
	if r == nil || rows < interruptibleRows || r.cancel.Done() == nil {
		work()
		return
	}
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		defer catch(&err)
		work()
	}()
	select {
	case err := <-done:
		if err != nil {
			panic(interruption{err})
		}
	case <-r.cancel.Done():
		panic(interruption{r.cancel.Err()})
	}
}

// catch turns a panic into an error. It must be deferred.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case interruption:
		*err = cause.err
	default:
		*err = sqlerr.ErrInternal.New("Internal error while running the query: %v", cause)
	}
}
