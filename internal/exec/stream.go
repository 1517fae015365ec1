package exec

import (
	"sync"

	"github.com/firndb/firn/internal/vector"
)

// stream reads a source in order. It reads the first morsels on its caller's goroutine; workers then read a few
// morsels ahead of the caller.
type stream struct {
	crew
	src     source
	workers int
	inline  int // how many morsels the caller reads

	own     worker
	reader  reader
	reading bool // a morsel has been started

	mu      sync.Mutex   // makes taking a morsel and queuing its parcel one step
	parcels chan *parcel // in the order of their morsels
	current *parcel
	lent    *vector.Batch
	spare   chan *vector.Batch
}

// parcel carries one morsel's rows from a worker.
type parcel struct {
	batches chan *vector.Batch
	err     error // set before batches is closed
	s       *stream
}

// A parcel has so many places. A batch takes one, and another for each placeBytes that it has.
const (
	parcelBatches = 32
	placeBytes    = 1 << 20
)

// filler stands in a large batch's further places.
var filler = new(vector.Batch)

// stream begins to read src. limited says that the caller expects to stop early.
func (f *frame) stream(src source, limited bool) *stream {
	s := &stream{crew: crew{run: f.run}, src: src, workers: f.workersFor(src), inline: src.morsels}
	s.own.crew = &s.crew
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
		if s.parcels != nil || int(s.taken.Load()) >= s.inline {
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
	if s.parcels == nil {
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
			s.current = <-s.parcels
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
	s.parcels = make(chan *parcel, s.workers)
	s.spare = make(chan *vector.Batch, (s.workers+1)*parcelBatches)
	for range s.workers {
		s.wg.Go(func() {
			w := &worker{crew: &s.crew}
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

// take gives w the next morsel, and returns its parcel, or nil if there is none.
func (s *stream) take(w *worker) *parcel {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.morsel = int(s.taken.Add(1)) - 1
	if w.morsel >= s.src.morsels {
		if w.morsel == s.src.morsels {
			close(s.parcels)
		}
		return nil
	}
	p := &parcel{batches: make(chan *vector.Batch, parcelBatches), s: s}
	select {
	case s.parcels <- p:
		return p
	case <-s.stop:
		return nil
	}
}

func (p *parcel) fill(w *worker, r *reader) {
	defer close(p.batches)
	defer catch(&p.err)
	if *r == nil {
		*r = p.s.src.reader(w)
	}
	p.err = w.pour(*r, p)
}

func (p *parcel) add(b *vector.Batch, _ int) error {
	var copied *vector.Batch
	select {
	case copied = <-p.s.spare:
		copied.Clear()
		copied.AppendBatch(b, nil)
	default:
		copied = b.Clone()
	}
	for range 1 + min(b.Size()/placeBytes, parcelBatches) {
		select {
		case p.batches <- copied:
			copied = filler
		case <-p.s.stop:
			return errStopped
		}
	}
	return nil
}

func (*parcel) endMorsel(int) error { return nil }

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
