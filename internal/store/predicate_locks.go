package store

import (
	"context"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/firndb/firn/internal/types"
)

// Cover says what a predicate keeps from other transactions until its own ends. With none, a request only waits for
// the uncommitted rows that satisfy it.
type Cover uint8

// What a predicate can cover.
const (
	CoverRows Cover = 1 << iota // the rows that satisfy it, as if each were locked
	CoverGaps                   // the rows that are not there yet: no insert or update may make one satisfy it
)

// Request is what a locking read asks for in one table.
type Request struct {
	Predicate *types.Predicate // holds for all rows that the read can want, and perhaps for more
	Mode      LockMode
	Wait      Wait
	Cover     Cover
	// Passes makes it wait first for the locks on all rows that InnoDB's scan would pass over, wanted or not.
	Passes bool
}

// predicateLock is a Request that is held or waiting.
type predicateLock struct {
	Request
	asked   uint64 // orders it among the claims
	queued  uint64 // orders those that hold off newcomers
	granted bool
	lastRow RowID // rows that were inserted after it are not covered, unless gaps are
}

// meetsLocks reports whether p waits for locked rows, and not only for uncommitted ones.
func (p *predicateLock) meetsLocks() bool { return p.Cover != 0 || p.Passes }

// excludes reports whether p keeps others from locking its rows in a mode.
func (p *predicateLock) excludes(mode LockMode) bool {
	return p.Cover&CoverRows != 0 && (p.Mode == Exclusive || mode == Exclusive)
}

func (p *predicateLock) matchesRow(row []types.Value) bool {
	return p.Predicate.MayHold(func(col int) types.Value { return row[col] })
}

func matchesEntry(p *types.Predicate, e *entry) bool {
	return !e.deleted() && p.MayHold(func(col int) types.Value { return valueAt(e.row, col) })
}

// maxPredicates is how many a transaction holds on a table before one on the whole table stands for all further ones.
// Each write of another transaction is tested against all of them.
const maxPredicates = 4096

// lockPredicate waits until no other transaction has written or locked a row within the request, and then holds it.
// It takes all of the request or nothing, so two statements cannot each hold a part of the other's range.
func (w *Writer) lockPredicate(req Request) error {
	if w.claim == nil {
		return nil
	}
	if req.Passes {
		passed := Request{Predicate: w.table.indexedPart(req.Predicate), Mode: req.Mode, Wait: req.Wait, Passes: true}
		if err := w.request(passed); err != nil {
			return err
		}
		req.Passes = false
	}
	return w.request(req)
}

func (w *Writer) request(req Request) error {
	c := w.claim
	p := &predicateLock{Request: req, lastRow: math.MaxInt64}
	defer c.stopWaiting()
	for overtaken := false; ; overtaken = true {
		b, err := c.addPredicate(w.ctx, p, overtaken)
		if b == 0 || err != nil {
			return err
		}
		w.waited = true
		if err := w.await(b, req.Wait); err != nil {
			return err
		}
	}
}

func (c *claim) addPredicate(ctx context.Context, p *predicateLock, overtaken bool) (blocker, error) {
	defer c.tx.store.pin().release()
	if err := c.enter(); err != nil {
		return 0, err
	}
	defer c.leave()
	l := &c.table.claims
	if len(c.predicates) >= maxPredicates && p.Cover != 0 {
		p.Predicate = &types.Predicate{Op: types.And}
	}
	held := c.asStrongAs(p)
	if held != nil && p.Cover&CoverGaps != 0 {
		return 0, nil
	}
	if p.asked == 0 {
		p.asked = l.next()
	}
	b, err := c.predicateBlocker(ctx, p)
	switch {
	case err != nil, p.Cover == 0:
	case b == 0:
		c.grant(p, held)
	case overtaken && c.waiting == nil:
		p.queued = l.next()
		c.waiting = p
		l.predicates.Add(1)
	}
	return b, err
}

// grant adds p to c, or else lets one that is held stand for it.
func (c *claim) grant(p, held *predicateLock) {
	if held == nil {
		held = p
		p.granted = true
		c.predicates = append(c.predicates, p)
		c.table.claims.predicates.Add(1)
	}
	if held.Cover&CoverGaps == 0 {
		held.lastRow = RowID(c.table.counters.lastRow.Load())
	}
	c.dropWaiting()
}

// asStrongAs returns one of c's last predicates that is as strong as p, or nil.
func (c *claim) asStrongAs(p *predicateLock) *predicateLock {
	const recent = 8
	for _, held := range c.predicates[max(len(c.predicates)-recent, 0):] {
		asStrong := held.Mode >= p.Mode && held.Cover&p.Cover == p.Cover
		if asStrong && (held.Predicate.IsTrue() || held.Predicate.Equal(p.Predicate)) {
			return held
		}
	}
	return nil
}

func (c *claim) dropWaiting() {
	if c.waiting != nil {
		c.waiting = nil
		c.table.claims.predicates.Add(-1)
	}
}

// stopWaiting lets newcomers pass again, if a request has failed.
func (c *claim) stopWaiting() {
	l := &c.table.claims
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.waiting != nil {
		c.dropWaiting()
		c.wakeBlocked()
	}
}

// predicateBlocker returns the first other claim that conflicts with p.
func (c *claim) predicateBlocker(ctx context.Context, p *predicateLock) (_ blocker, err error) {
	if p.Cover == CoverGaps { // as in InnoDB, a lock on gaps alone never waits
		return 0, nil
	}
	committed := c.committed()
	for _, other := range c.table.claims.claims {
		// What holds nothing afterwards need not wait for transactions that came after it.
		if other == c || p.Cover == 0 && other.since > p.asked {
			continue
		}
		conflicts, err := other.touches(ctx, p, &committed)
		if err != nil {
			return 0, err
		}
		if conflicts {
			return other.block(), nil
		}
	}
	if !p.meetsLocks() {
		return 0, nil
	}
	b := c.blockedBy(func(q *predicateLock) (conflicts bool) {
		if err != nil || !q.excludes(p.Mode) || p.Cover == 0 && (q.asked > p.asked || !q.granted) {
			return false
		}
		conflicts, err = committed.mayHaveRow(ctx, types.Both(p.Predicate, q.Predicate), q.lastRow)
		return conflicts
	})
	return b, err
}

// touches reports whether c has written a row within p, or locked one in a way that p's cover cannot allow.
func (c *claim) touches(ctx context.Context, p *predicateLock, committed *reader) (bool, error) {
	for i := range c.entries {
		if matchesEntry(p.Predicate, &c.entries[i]) {
			return true, nil
		}
	}
	for _, loaded := range c.loads {
		if found, err := mayHoldIn(ctx, loaded.rows(c.table.schema), p.Predicate); found || err != nil {
			return found, err
		}
	}
	if !p.meetsLocks() {
		return false, nil
	}
	if c.folded != nil {
		for id := range roaring64.Values(c.folded) {
			if found, err := committed.satisfies(RowID(id), p.Predicate); found || err != nil {
				return found, err
			}
		}
	}
	found, err := committed.anyOf(c.exclusive, p.Predicate)
	if found || err != nil || p.Mode != Exclusive {
		return found, err
	}
	return committed.anyOf(c.shared, p.Predicate)
}

// await waits until the transaction of a conflicting claim has ended, or has given something up.
func (w *Writer) await(b blocker, wait Wait) error {
	if _, err := w.acquire(claimSpace, uint64(b), Shared, wait); err != nil {
		return err
	}
	w.tx.restore(w.table, claimSpace, uint64(b), 0)
	return nil
}

// enterGap waits until no other transaction's predicate keeps a row out. Unless it fails, it returns with the claim
// entered, so that none can be taken before the row is shown. row is nil for a deletion.
func (w *Writer) enterGap(row, old []types.Value) error {
	for c := w.claim; ; {
		if err := c.enter(); err != nil || row == nil {
			return err
		}
		b := c.entryBlocker(row, old)
		if b == 0 {
			return nil
		}
		c.leave()
		if err := w.await(b, Block); err != nil {
			return err
		}
	}
}

// awaitGap does that waiting before the row's keys are locked, as the predicate's holder may want to insert them.
func (w *Writer) awaitGap(row, old []types.Value) error {
	if w.claim == nil || w.table.claims.predicates.Load() == 0 {
		return nil
	}
	if err := w.enterGap(row, old); err != nil {
		return err
	}
	w.claim.leave()
	return nil
}

// claimLoad shows the rows of a bulk load to other transactions, once none of their predicates keeps one out.
func (w *Writer) claimLoad(loaded *load) error {
	for w.claim != nil {
		b, err := w.claim.addLoad(w.ctx, loaded)
		if b == 0 || err != nil {
			return err
		}
		if err := w.await(b, Block); err != nil {
			return err
		}
	}
	return nil
}

func (c *claim) addLoad(ctx context.Context, loaded *load) (_ blocker, err error) {
	if err := c.enter(); err != nil {
		return 0, err
	}
	defer c.leave()
	b := c.blockedBy(func(p *predicateLock) (conflicts bool) {
		if err == nil && p.Cover&CoverGaps != 0 {
			conflicts, err = mayHoldIn(ctx, loaded.rows(c.table.schema), p.Predicate)
		}
		return conflicts
	})
	if b == 0 && err == nil {
		c.loads = append(slices.Clip(c.loads), loaded)
	}
	return b, err
}
