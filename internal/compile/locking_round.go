package compile

import (
	"math"
	"slices"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// lockingRound is one run of a LockingQuery.
type lockingRound struct {
	*Chosen
	run     *Run
	wanted  int
	stream  *Stream
	limited *limitedScan    // may be nil
	lockers []*store.Writer // by plan.RowIDs; nil for a table that is only read
	effort  store.Effort    // of locking the rows
	// coversRows makes the scans lock all rows within their predicates, whatever the isolation level and LIMIT.
	coversRows bool
}

// readOutdatedTable reports whether a commit has changed a table that the round has read without a lock.
func (round *lockingRound) readOutdatedTable() (outdated bool) {
	if !round.plan.ReadsPlain || round.stream.locker.sources {
		return false
	}
	trees, _ := round.plan.Trees()
	for _, t := range trees {
		plan.Walk(&t.Root, func(ref *plan.Node) {
			if scan, ok := (*ref).(*plan.Scan); ok && scan.IsStored() && scan.Lock.Mode == plan.Unlocked {
				outdated = outdated || round.stream.snapshot.IsOutdated(scan.Table.(*store.Table))
			}
		})
	}
	return outdated
}

// play reports whether the rows were still the right ones when they were locked.
func (round *lockingRound) play(q *LockingQuery, ahead lockedAhead) (settled bool, err error) {
	s, err := q.start(round.run, ahead, func(p *plan.Query, l *scanLocker) {
		round.Chosen = &Chosen{plan: p}
		l.chooses = func(scan *plan.Scan) bool { return round.tableOf(scan) >= 0 }
		l.semiConsistent = q.semiConsistent
		l.coversRows = round.coversRows
		if !round.coversRows {
			round.limited = findLimitedScan(p, l.chooses)
		}
		l.limited = round.limited
	})
	if err != nil {
		return false, err
	}
	defer func() {
		if round.rest == nil {
			s.Close()
		}
	}()
	round.stream = s
	skipsLocked := slices.ContainsFunc(round.plan.RowIDs, func(ids plan.RowIDs) bool {
		return ids.Lock.Wait == plan.SkipLocked
	})
	enough := math.MaxInt
	switch {
	case q.changes == nil || skipsLocked:
	case round.locksByPredicate():
		enough = manyRows
	default:
		enough = maxRowsLockedSingly
	}
	var more bool
	if round.Rows, more, err = s.take(enough); err != nil {
		return false, err
	}
	if more {
		return round.leaveRunning(), nil
	}
	round.read = round.Rows.Len
	if err := round.openLockers(); err != nil {
		return false, err
	}
	if skipsLocked {
		return round.skipLocked()
	}
	if round.wanted != allRows { // SKIP LOCKED has asked for spare rows, and found no table to lock
		round.keep(vector.All(min(round.wanted, round.read)))
	}
	if settled, err := round.lockPredicates(); !settled || err != nil {
		return false, err
	}
	return round.lockRows()
}

func (round *lockingRound) locksByPredicate() bool {
	return round.coversRows || !round.stream.locker.readCommitted && round.limited == nil
}

// leaveRunning hands the stream over, if its predicates have locked all rows that it can give. Otherwise it asks for a
// round in which they do.
func (round *lockingRound) leaveRunning() (settled bool) {
	settled = round.locksByPredicate()
	round.coversRows = true
	if settled {
		round.rest = round.stream
	}
	return settled
}

// tableOf returns the position in RowIDs of the locked table that a scan reads, or -1.
func (round *lockingRound) tableOf(scan *plan.Scan) int {
	return slices.IndexFunc(round.plan.RowIDs, func(ids plan.RowIDs) bool {
		return ids.Lock.Mode != plan.Unlocked && ids.Table == scan.Table && ids.ScanAlias == scan.Alias &&
			ids.Lock == scan.Lock && slices.Contains(scan.Positions, plan.RowID)
	})
}

func (round *lockingRound) openLockers() (err error) {
	round.lockers = make([]*store.Writer, len(round.plan.RowIDs))
	for i, ids := range round.plan.RowIDs {
		if ids.Lock.Mode != plan.Unlocked && err == nil {
			round.lockers[i], err = round.run.Session.Tx().Locker(round.run.Ctx, ids.Table.(*store.Table))
		}
	}
	return err
}

// lockPredicates locks what the scans have left for later, and reports whether no row has entered it meanwhile.
func (round *lockingRound) lockPredicates() (settled bool, err error) {
	locker, snapshot := round.stream.locker, round.stream.snapshot
	settled = true
	for _, later := range locker.later {
		t := later.scan.Table.(*store.Table)
		asked, err := round.cutOff(later)
		if err != nil {
			return false, err
		}
		req, needed := locker.request(later.scan, asked)
		if asked == nil || !needed {
			continue
		}
		waited, err := snapshot.Lock(t, req)
		if err != nil {
			return false, err
		}
		// Without a lock on the gaps, rows may go on entering for ever. Only those that were waited for count.
		mayHaveMissed := req.Cover&store.CoverRows != 0 || waited
		settled = settled && (!mayHaveMissed || !snapshot.Entered(t, asked))
	}
	return settled, nil
}

// cutOff returns the part of a scan's predicate that decided which rows were chosen, or nil if they alone did.
func (round *lockingRound) cutOff(later laterLock) (*types.Predicate, error) {
	rows, limited := round.Rows.Len, round.limited
	isMet := rows == round.wanted
	if round.wanted == allRows && limited != nil {
		isMet = limited.isMet(rows, round.stream.params)
	}
	switch {
	case !isMet:
		return later.asked, nil
	case rows == 0 || limited == nil || limited.order == nil || limited.scan != later.scan:
		return nil, nil
	}
	id := round.idsAt(round.tableOf(later.scan)).Value(rows - 1).Int()
	last, err := round.stream.snapshot.RowRead(later.scan.Table.(*store.Table), id)
	if last == nil {
		return later.asked, err
	}
	return types.Both(later.asked, limited.before(last)), nil
}

// lockRows locks all rows, and reports whether none had changed.
func (round *lockingRound) lockRows() (settled bool, err error) {
	settled = true
	for table, locker := range round.lockers {
		if locker == nil {
			continue
		}
		ids := make([]store.RowID, 0, round.Rows.Len)
		for row := range round.Rows.Len {
			if id := round.idsAt(table).Value(row); !id.IsNull() {
				ids = append(ids, id.Int())
			}
		}
		lock := round.plan.RowIDs[table].Lock
		effort, err := locker.LockRows(ids, lockMode(lock.Mode), lock.Wait)
		if err != nil {
			return false, err
		}
		round.effort = max(round.effort, effort)
		changed := func(id store.RowID) bool { return locker.Changed(id, round.stream.snapshot) }
		// Whoever was waited for may also have added rows, which InnoDB's scan would go on to meet.
		mayHaveMissed := effort == store.WaitedFor && round.stream.locker.readCommitted
		settled = settled && !mayHaveMissed && !slices.ContainsFunc(ids, changed)
	}
	return settled, nil
}

// skipLocked keeps the rows that it can lock at once. It reports whether none of them had changed.
func (round *lockingRound) skipLocked() (settled bool, err error) {
	settled = true
	var kept []int32
	for row := 0; row < round.Rows.Len && len(kept) != round.wanted; row++ {
		locked, changed, err := round.tryLock(row)
		if err != nil {
			return false, err
		}
		if locked {
			kept = append(kept, int32(row))
		}
		settled = settled && !changed
	}
	round.keep(kept)
	isCutShort := round.wanted != allRows && len(kept) < round.wanted && round.limited != nil &&
		round.limited.isMet(round.read, round.stream.params)
	if !settled || isCutShort { // either way the query runs again
		return settled, nil
	}
	return round.lockPredicates()
}

func (round *lockingRound) tryLock(row int) (locked, changed bool, err error) {
	for table, locker := range round.lockers {
		id := round.idsAt(table).Value(row)
		if locker == nil || id.IsNull() {
			continue
		}
		locked, err := locker.TryLock(id.Int(), lockMode(round.plan.RowIDs[table].Lock.Mode))
		if !locked {
			return false, changed, err
		}
		changed = changed || locker.Changed(id.Int(), round.stream.snapshot)
	}
	return true, changed, nil
}
