package exec

import (
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/vector"
)

// stream reads a source in order. It reads the first morsels on its caller's goroutine; workers then read a few
// morsels ahead of the caller. The caller may be a program that keeps its result open, so workers, and room for their
// rows, are added only as it goes on reading.
type stream struct {
	workerGroup
	src     source
	workers int
	inline  int // how many morsels the caller reads

	own        worker
	ownColumns streamAccount
	reader     reader
	reading    bool // a morsel has been started

	mu      sync.Mutex         // makes taking a morsel and queuing its morselBuffer one step
	buffers chan *morselBuffer // in the order of their morsels
	current *morselBuffer
	lent    *vector.Batch
	spare   chan *vector.Batch

	launched  int           // workers
	slotBytes atomic.Int64  // see bufferSlots
	received  int64         // bytes, since slotBytes last grew
	ahead     streamAccount // for the rows that have been read ahead
}

// morselBuffer carries one morsel's rows from a worker.
type morselBuffer struct {
	batches chan *vector.Batch
	err     error // set before batches is closed
	s       *stream
}

// A morselBuffer has so many slots. A batch takes one, and another for each slotBytes that it has.
const (
	bufferSlots    = 32
	firstSlotBytes = 2 << 10
	maxSlotBytes   = 256 << 10
)

// filler stands in a large batch's further slots.
var filler = new(vector.Batch)

// stream begins to read src. limited says that the caller expects to stop early.
func (f *frame) stream(src source, limited bool) *stream {
	s := &stream{workerGroup: workerGroup{run: f.run}, src: src, workers: f.workersFor(src), inline: src.morsels}
	if src.isSlow {
		s.workers = max(s.workers, min(f.threads, 2))
	}
	s.own.workerGroup, s.own.columns = &s.workerGroup, &s.ownColumns
	s.ownColumns.memory, s.ahead.memory = f.Memory, f.Memory
	if s.workers > 1 && limited {
		s.inline = min(leadingMorsels, src.morsels)
	} else if s.workers > 1 {
		s.inline = 0
	}
	f.hold(s)
	return s
}

func (s *stream) next() (*vector.Batch, error) {
	for {
		if err := s.interrupted(); err != nil {
			return nil, err
		}
		if s.reading {
			if b, err := s.reader.next(); b != nil || err != nil {
				return b, err
			}
			s.reading = false
		}
		if s.buffers == nil && int(s.taken.Load()) >= s.inline && int(s.taken.Load()) < s.src.morsels {
			s.launch()
		}
		if s.buffers != nil {
			return s.receive()
		}
		if int(s.taken.Load()) == s.src.morsels {
			return nil, nil
		}
		if s.reader == nil {
			s.reader = s.src.reader(&s.own)
		}
		s.own.morsel = int(s.taken.Add(1)) - 1
		s.reading = true
		if err := s.reader.start(s.own.morsel); err != nil {
			return nil, err
		}
	}
}

func (s *stream) receive() (*vector.Batch, error) {
	if s.lent != nil {
		select {
		case s.spare <- s.lent:
		default:
		}
	}
	for s.lent = nil; ; s.current = nil {
		if s.current == nil {
			s.current = <-s.buffers
			if s.current == nil {
				return nil, s.interrupted()
			}
		}
		for s.lent = filler; s.lent == filler; {
			s.lent = <-s.current.batches
		}
		if s.lent != nil {
			s.widen(s.lent)
			return s.lent, nil
		}
		if s.current.err != nil {
			return nil, s.current.err
		}
		s.addWorkers(s.launched)
	}
}

// workerBytes is about what a worker takes, with its batches and the first slots of a buffer.
const workerBytes = 256 << 10

// launch starts the first workers, unless there is no room for them.
func (s *stream) launch() {
	const first = 2
	if !s.ahead.tryGrow(first * workerBytes) {
		return
	}
	s.reader = nil
	s.ownColumns.close()
	s.stop = make(chan struct{})
	s.buffers = make(chan *morselBuffer, s.workers)
	s.spare = make(chan *vector.Batch, (s.workers+1)*bufferSlots)
	s.slotBytes.Store(firstSlotBytes)
	for range first {
		s.startWorker()
	}
}

func (s *stream) addWorkers(n int) {
	for range min(n, s.workers-s.launched) {
		if !s.ahead.tryGrow(workerBytes) {
			return
		}
		s.startWorker()
	}
}

func (s *stream) startWorker() {
	s.launched++
	s.wg.Go(func() {
		w := &worker{workerGroup: &s.workerGroup, columns: &streamAccount{memory: s.Memory}}
		defer w.columns.close()
		var r reader
		for p := s.take(w); p != nil; p = s.take(w) {
			p.fill(w, &r)
			if p.err != nil {
				return
			}
		}
	})
}

// widen doubles the slots once the caller has taken a buffer's worth, until a batch like this one fits in one.
func (s *stream) widen(b *vector.Batch) {
	slot := s.slotBytes.Load()
	if slot >= maxSlotBytes {
		return
	}
	size := int64(b.Size())
	s.received += size
	if size < slot || s.received < slot*bufferSlots {
		return
	}
	s.received = 0
	if s.ahead.tryGrow(slot * bufferSlots * int64(s.workers+1)) {
		s.slotBytes.Store(2 * slot)
	}
}

// take gives w the next morsel, and returns its morselBuffer, or nil if there is none.
func (s *stream) take(w *worker) *morselBuffer {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.morsel = int(s.taken.Add(1)) - 1
	if w.morsel >= s.src.morsels {
		if w.morsel == s.src.morsels {
			close(s.buffers)
		}
		return nil
	}
	p := &morselBuffer{batches: make(chan *vector.Batch, bufferSlots), s: s}
	select {
	case s.buffers <- p:
		return p
	case <-s.stop:
		return nil
	}
}

func (p *morselBuffer) fill(w *worker, r *reader) {
	defer close(p.batches)
	defer catch(&p.err)
	if *r == nil {
		*r = p.s.src.reader(w)
	}
	p.err = w.readMorsel(*r, p)
}

func (p *morselBuffer) add(b *vector.Batch, _ int) error {
	var copied *vector.Batch
	select {
	case copied = <-p.s.spare:
		copied.Clear()
		copied.AppendBatch(b, nil)
	default:
		copied = b.Clone()
	}
	for range 1 + min(b.Size()/int(p.s.slotBytes.Load()), bufferSlots) {
		select {
		case p.batches <- copied:
			copied = filler
		case <-p.s.stop:
			return errStopped
		}
	}
	return nil
}

func (*morselBuffer) endMorsel(int) error { return nil }

func (s *stream) close() {
	s.halt()
	s.wg.Wait()
	s.ownColumns.close()
	s.ahead.close()
}

// each calls use with the rows of src, in order, until it returns false.
func (f *frame) each(src source, use func(*vector.Batch) (more bool, err error)) error {
	defer f.release(f.mark())
	s := f.stream(src, true)
	for {
		b, err := s.next()
		if b == nil || err != nil {
			return err
		}
		if more, err := use(b); !more || err != nil {
			return err
		}
	}
}
