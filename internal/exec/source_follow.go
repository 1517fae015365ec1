package exec

import (
	"sync/atomic"

	"github.com/firndb/firn/internal/vector"
)

// followed adds to src one morsel, of rows that can only be known once all of src has been read.
func followed(src source, rest func() source) source {
	var open atomic.Int64
	done := make(chan struct{})
	open.Store(int64(src.morsels))
	if src.morsels == 0 {
		close(done)
	}
	first := src
	first.reader = func(w *worker) reader {
		return &endWatcher{src.reader(w), func() {
			if open.Add(-1) == 0 {
				close(done)
			}
		}}
	}
	return concatenated(first, source{morsels: 1, reader: func(w *worker) reader {
		return &follower{w: w, done: done, rest: rest}
	}})
}

type endWatcher struct {
	reader
	ended func()
}

func (e *endWatcher) next() (*vector.Batch, error) {
	b, err := e.reader.next()
	if b == nil && err == nil {
		e.ended()
	}
	return b, err
}

// follower waits for the earlier morsels, which other workers have taken already, and then reads a whole source.
type follower struct {
	w      *worker
	done   chan struct{}
	rest   func() source
	src    source
	reader reader
	morsel int
}

func (f *follower) start(int) error {
	select {
	case <-f.done:
	case <-f.w.stop:
		return errStopped
	}
	f.src = f.rest()
	f.reader = f.src.reader(f.w)
	return f.reader.start(0)
}

func (f *follower) next() (*vector.Batch, error) {
	for {
		b, err := f.reader.next()
		if b != nil || err != nil || f.morsel+1 >= f.src.morsels {
			return b, err
		}
		f.morsel++
		if err := f.reader.start(f.morsel); err != nil {
			return nil, err
		}
	}
}
