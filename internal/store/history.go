package store

import (
	"context"
	"math"
	"slices"
	"sort"
	"sync/atomic"
	"time"

	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store/wal"
	"github.com/firndb/firn/internal/wire"
)

// HistoricalView is the databases as they were at some time. Any Snapshot reads the tables of its catalog as of then.
type HistoricalView struct {
	catalog *Catalog
	pin     atomic.Pointer[pin]
}

// Catalog returns the catalog of that time.
func (p *HistoricalView) Catalog() *Catalog { return p.catalog }

// Close lets go of the files. The tables must not be read afterwards.
func (p *HistoricalView) Close() { p.pin.Swap(nil).release() }

// commitPoint names a commit: the last whose sequence number and time are both at most these.
type commitPoint struct {
	seq  uint64
	time int64
}

func (m commitPoint) includes(seq uint64, time int64) bool { return seq <= m.seq && time <= m.time }

// horizon returns the earliest time that retention covers.
func (s *Store) horizon() int64 { return s.now() - s.opts.Retention.Microseconds() }

// AsOf returns the state of all databases at a time within retention.
func (s *Store) AsOf(ctx context.Context, at time.Time) (*HistoricalView, error) {
	if earliest := max(s.horizon(), s.earliest()); at.UnixMicro() < earliest {
		return nil, s.tooFarBack(earliest)
	}
	return s.past(ctx, commitPoint{math.MaxUint64, at.UnixMicro()})
}

func (s *Store) tooFarBack(earliest int64) error {
	return sqlerr.ErrWrongArguments.New(
		"That time is beyond the history that is kept: with a retention of %s, the earliest is %s",
		s.opts.Retention, formatTime(earliest))
}

// earliest returns the time of the oldest state that can be had.
func (s *Store) earliest() int64 {
	if f := s.folder; f != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.generations[0].time
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.history) == 0 {
		return s.head.time
	}
	return s.history[0].time
}

// retainState keeps a state of a store in memory for as long as retention asks. The caller holds mu.
func (s *Store) retainState(st *state) {
	if s.folder != nil || s.opts.Retention <= 0 {
		return
	}
	s.history = append(s.history, st)
	for horizon := st.time - s.opts.Retention.Microseconds(); len(s.history) > 1 && s.history[1].time <= horizon; {
		s.history[0] = nil
		s.history = s.history[1:]
	}
}

func (s *Store) past(ctx context.Context, at commitPoint) (*HistoricalView, error) {
	if s.closed.Load() {
		return nil, errClosed
	}
	p := s.pin()
	st := s.visible.Load()
	if !at.includes(st.seq, st.time) {
		p.release()
		var err error
		if st, p, err = s.older(ctx, at); err != nil {
			return nil, err
		}
	}
	past := &HistoricalView{catalog: st.catalog.mapTables(func(t *Table) *Table {
		then := t.derive(t.counters)
		then.past = st.version(t.id)
		then.pin = p
		then.format1 = st.format1
		if st.format1 { // which of them do is known only once the rows are read
			then.schema = t.withDuplicates(func(i int) bool { return t.indexes[i].isCollated() })
		}
		return then
	})}
	past.pin.Store(p)
	return past, nil
}

func (s *Store) older(ctx context.Context, at commitPoint) (*state, *pin, error) {
	if s.folder != nil {
		return s.rebuild(ctx, at)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i := sort.Search(len(s.history), func(i int) bool { return !at.includes(s.history[i].seq, s.history[i].time) })
	if i == 0 {
		return nil, nil, s.tooFarBack(s.horizon())
	}
	return s.history[i-1], nil, nil
}

// rebuilt is a state that was made from files, and the commit that followed it.
type rebuilt struct {
	state *state
	next  commitPoint
}

func (r rebuilt) isStateAt(at commitPoint) bool {
	return r.state != nil && at.includes(r.state.seq, r.state.time) && !at.includes(r.next.seq, r.next.time)
}

// rebuild makes a past state from the last checkpoint before it, and the log.
func (s *Store) rebuild(ctx context.Context, at commitPoint) (*state, *pin, error) {
	f := s.folder
	last := s.visible.Load()
	settled := s.settledLog()
	until := commitPoint{last.seq, last.time}

	f.mu.Lock()
	i := slices.IndexFunc(f.generations, func(g generation) bool { return !at.includes(g.seq, g.time) })
	if i == 0 {
		f.mu.Unlock()
		return nil, nil, s.tooFarBack(max(s.horizon(), s.earliest()))
	}
	if i < 0 {
		i = len(f.generations)
	} else {
		until = f.generations[i].commitPoint
	}
	p := f.addPin(s, f.generations[i-1].number, true)
	cached := f.rebuilt
	f.mu.Unlock()

	if err := s.leaseHistory(p.number); err != nil {
		p.release()
		return nil, nil, err
	}
	if cached.isStateAt(at) {
		return cached.state, p, nil
	}
	r, err := s.replayTo(ctx, p.number, at, until, settled)
	if err != nil {
		p.release()
		return nil, nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.generations[0].number <= p.number && f.generations[len(f.generations)-1].number >= p.number {
		f.rebuilt = r
	}
	return r.state, p, nil
}

// logEnd says up to where the log that is being written no longer changes.
type logEnd struct {
	number uint64
	offset int64
}

func (s *Store) settledLog() logEnd {
	if w := s.follower; w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		return logEnd{w.tail.Number, w.tail.End}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return logEnd{s.folder.log.Number, s.folder.log.Flushed()}
}

// replayTo replays a generation up to a commit that lies before until.
func (s *Store) replayTo(ctx context.Context, number uint64, at, until commitPoint, open logEnd) (rebuilt, error) {
	f := s.folder
	m, err := s.readManifest(number)
	if err != nil {
		return rebuilt{}, err
	}
	st := m.state
	// The last commit before until is never wanted, and the log of a generation that ended in failure may lack it.
	for ; st.seq+1 < until.seq; number++ {
		path := f.path(number, logSuffix)
		end := int64(math.MaxInt64)
		if number == open.number {
			end = open.offset
		}
		content, err := wal.ReadPrefix(f.fs, path, number, end)
		if err != nil {
			return rebuilt{}, err
		}
		if content.First != st.seq+1 {
			return rebuilt{}, wire.Damaged(f.path(number-1, logSuffix), 0, "it ends before the next log begins")
		}
		for _, record := range content.Records {
			if next := commitPointOf(record); next.seq >= until.seq || !at.includes(next.seq, next.time) {
				return rebuilt{st, next}, nil
			}
			if err := ctx.Err(); err != nil {
				return rebuilt{}, err
			}
			if st, _, err = s.replay(st, path, content.Version, record); err != nil {
				return rebuilt{}, err
			}
		}
	}
	return rebuilt{st, until}, nil
}
