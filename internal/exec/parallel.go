package exec

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/vector"
)

// workerGroup is the workers that read one source.
type workerGroup struct {
	*run
	taken   atomic.Int64 // morsels
	stopped atomic.Bool
	stop    chan struct{} // nil while there is one worker
	wg      sync.WaitGroup
}

// worker is one member of a workerGroup.
type worker struct {
	*workerGroup
	morsel    int            // the one being read
	accounted int64          // nanoseconds given to operators
	columns   *streamAccount // for what its scan holds; nil unless it reads for a stream
}

// errStopped ends a worker whose rows are no longer wanted.
var errStopped = errors.New("stopped")

func (c *workerGroup) interrupted() error {
	if c.stopped.Load() {
		return errStopped
	}
	return c.run.interrupted()
}

func (c *workerGroup) halt() {
	if !c.stopped.Swap(true) && c.stop != nil {
		close(c.stop)
	}
}

// workersFor returns how many workers pay for themselves on src.
func (f *frame) workersFor(src source) int {
	if src.morsels <= 8 && src.rows < morselRows/2 {
		return 1
	}
	return max(min(f.threads, src.morsels), 1)
}

// sink takes the rows that one worker reads.
type sink interface {
	add(b *vector.Batch, morsel int) error
	endMorsel(morsel int) error
}

// leadingMorsels is how many morsels are read alone, where the first may make the others needless.
const leadingMorsels = 2

// drainPlan says how drain reads.
type drainPlan struct {
	workers int
	leading bool         // read the leading morsels before any other worker starts
	enough  *atomic.Bool // if it is set, no more morsels are begun
	counter *counter
}

func (p drainPlan) goesOn() bool { return p.enough == nil || !p.enough.Load() }

// drain reads all of src, into a sink for each worker, and returns the sinks. Of several errors it returns the one
// in the earliest morsel that met one.
func drain[S sink](f *frame, src source, p drainPlan, newSink func() S) ([]S, error) {
	c := &workerGroup{run: f.run}
	type drainWorker struct {
		worker
		reader reader
		sink   S
		err    error
	}
	work := func(s *drainWorker, until int) {
		defer func() {
			if s.err != nil {
				c.halt()
			}
		}()
		defer catch(&s.err)
		defer s.charge(p.counter, now(), s.accounted)
		if s.reader == nil {
			s.reader = src.reader(&s.worker)
		}
		for s.err == nil && int(c.taken.Load()) < until && p.goesOn() {
			s.morsel = int(c.taken.Add(1)) - 1
			if s.morsel < src.morsels {
				s.err = s.readMorsel(s.reader, s.sink)
			}
		}
	}
	workers := []*drainWorker{{worker: worker{workerGroup: c}, sink: newSink()}}
	if p.leading && p.workers > 1 {
		work(workers[0], min(leadingMorsels, src.morsels))
	}
	if more := min(p.workers, src.morsels-int(c.taken.Load())) - 1; more > 0 && workers[0].err == nil && p.goesOn() {
		c.stop = make(chan struct{})
		for range more {
			s := &drainWorker{worker: worker{workerGroup: c}, sink: newSink()}
			workers = append(workers, s)
			c.wg.Go(func() { work(s, src.morsels) })
		}
		// Go's scheduler holds the newest goroutine back for this thread, some 60 µs. Let that be one without work.
		c.wg.Go(func() {})
	}
	if src.morsels > 0 {
		work(workers[0], src.morsels)
	}
	c.wg.Wait()
	sinks := make([]S, len(workers))
	var failed *drainWorker
	for i, s := range workers {
		sinks[i] = s.sink
		hasFailed := s.err != nil && !errors.Is(s.err, errStopped)
		if hasFailed && (failed == nil || s.morsel < failed.morsel) {
			failed = s
		}
	}
	if failed != nil {
		return nil, failed.err
	}
	return sinks, nil
}

// readMorsel reads the worker's morsel into a sink.
func (w *worker) readMorsel(r reader, s sink) error {
	if err := r.start(w.morsel); err != nil {
		return err
	}
	for {
		if err := w.interrupted(); err != nil {
			return err
		}
		b, err := r.next()
		if err != nil {
			return err
		}
		if b == nil {
			return s.endMorsel(w.morsel)
		}
		if err := s.add(b, w.morsel); err != nil {
			return err
		}
	}
}

// discard is the sink of a source that is read for its effects.
type discard struct{}

func (discard) add(*vector.Batch, int) error { return nil }
func (discard) endMorsel(int) error          { return nil }

// inParallel calls do for each number below n, on several goroutines if there are rows enough.
func (f *frame) inParallel(n, rows int, do func(i int)) error {
	src := source{morsels: n, rows: int64(rows), reader: func(*worker) reader { return task(do) }}
	workers := 1
	if rows >= morselRows {
		workers = f.workersFor(src)
	}
	_, err := drain(f, src, drainPlan{workers: workers, counter: new(counter)}, func() discard { return discard{} })
	return err
}

type task func(int)

func (t task) start(i int) error {
	t(i)
	return nil
}

func (task) next() (*vector.Batch, error) { return nil, nil }
