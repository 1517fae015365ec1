package exec

import (
	"sync"

	"github.com/firndb/firn/internal/vector"
)

// stream reads a source in order. It reads the first morsels on its caller's goroutine; workers then read a few
// morsels ahead of the caller.
type stream struct {
	workerGroup
	src     source
	workers int
	inline  int // how many morsels the caller reads

	own     worker
	reader  reader
	reading bool // a morsel has been started

	mu      sync.Mutex         // makes taking a morsel and queuing its morselBuffer one step
	buffers chan *morselBuffer // in the order of their morsels
	current *morselBuffer
	lent    *vector.Batch
	spare   chan *vector.Batch
}

// morselBuffer carries one morsel's rows from a worker.
type morselBuffer struct {
	batches chan *vector.Batch
	err     error // set before batches is closed
	s       *stream
}

// A morselBuffer has so many slots. A batch takes one, and another for each slotBytes that it has.
const (
	bufferSlots = 32
	slotBytes   = 1 << 20
)

// filler stands in a large batch's further slots.
var filler = new(vector.Batch)

// stream begins to read src. limited says that the caller expects to stop early.
func (f *frame) stream(src source, limited bool) *stream {
	s := &stream{workerGroup: workerGroup{run: f.run}, src: src, workers: f.workersFor(src), inline: src.morsels}
	s.own.workerGroup = &s.workerGroup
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
		if s.buffers != nil || int(s.taken.Load()) >= s.inline {
			return s.receive()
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
	if s.inline == s.src.morsels {
		return nil, nil
	}
	if s.buffers == nil {
		s.launch()
	}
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
			return s.lent, nil
		}
		if s.current.err != nil {
			return nil, s.current.err
		}
	}
}

func (s *stream) launch() {
	s.stop = make(chan struct{})
	s.buffers = make(chan *morselBuffer, s.workers)
	s.spare = make(chan *vector.Batch, (s.workers+1)*bufferSlots)
	for range s.workers {
		s.wg.Go(func() {
			w := &worker{workerGroup: &s.workerGroup}
			var r reader
			for p := s.take(w); p != nil; p = s.take(w) {
				p.fill(w, &r)
				if p.err != nil {
					return
				}
			}
		})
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
	for range 1 + min(b.Size()/slotBytes, bufferSlots) {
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
