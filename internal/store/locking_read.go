package store

import (
	"errors"
	"slices"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

// This file is how the scans of a statement lock what they ask for. Like the rest of Snapshot, it may be used from
// several goroutines, also while the transaction goes on to other statements.

// A lookup by whole unique keys locks only those, within these limits. Beyond them it locks its predicate.
const (
	maxKeysOfRequest = 4096
	maxKeysOfClaim   = 1 << 16
)

// OpenLocked locks what a scan asks for, and then opens the table at the latest commit.
func (s *Snapshot) OpenLocked(t *Table, req Request) (plan.Reader, error) {
	_, err := s.Lock(t, req)
	if errors.Is(err, errFinished) { // a result may be read after its transaction's end, when locks mean nothing
		return s.OpenLatest(t)
	}
	if err != nil {
		return nil, err
	}
	if t.past != nil || t.temporary {
		return s.OpenLatest(t)
	}
	return s.openAt(t, s.tx.latest())
}

// OpenLatest opens a table at the commit that was the latest when s was taken, whatever the isolation level.
func (s *Snapshot) OpenLatest(t *Table) (plan.Reader, error) { return s.openAt(t, s.latest) }

func (s *Snapshot) openAt(t *Table, from *state) (plan.Reader, error) {
	r := new(reader)
	if err := s.openFrom(r, t, from, false); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.read, func(read tableRead) bool { return read.table == t })
	if i < 0 {
		s.read = append(s.read, tableRead{t, from})
	} else if from.number < s.read[i].state.number {
		s.read[i].state = from
	}
	return r, nil
}

// tableRead is the earliest state in which a locking scan has read a table.
type tableRead struct {
	table *Table
	state *state
}

// versionRead must not be called while scans run.
func (s *Snapshot) versionRead(t *Table) *version {
	for _, read := range s.read {
		if read.table == t {
			return read.state.version(t.id)
		}
	}
	return s.latest.version(t.id)
}

// RowRead returns a row as a locking scan has read it, or nil.
func (s *Snapshot) RowRead(t *Table, id RowID) ([]types.Value, error) {
	var r reader
	if err := s.openFrom(&r, t, s.latest, false); err != nil {
		return nil, err
	}
	return r.row(id)
}

// Entered reports whether, since a locking scan read a table, a commit may have written a row that satisfies p.
func (s *Snapshot) Entered(t *Table, p *types.Predicate) bool {
	then, now := s.versionRead(t), s.tx.latest().version(t.id)
	switch {
	case then == now:
		return false
	case then == nil || now == nil || then.layout != now.layout:
		return true
	case then.recent.buf != nil && then.recent.buf != now.recent.buf:
		return true
	}
	return slices.ContainsFunc(now.recent.entries[len(then.recent.entries):], func(e entry) bool {
		return matchesEntry(p, &e)
	})
}

// Lock takes the locks of a request. It does nothing for a table that no other transaction can change.
// It reports whether it may have waited for an uncommitted row.
func (s *Snapshot) Lock(t *Table, req Request) (waited bool, err error) {
	if t.past != nil || t.temporary {
		return false, nil
	}
	if err := s.tx.intend(s.ctx, t, false); err != nil {
		return false, err
	}
	w := &Writer{ctx: s.ctx, tx: s.tx, table: t, set: &writeSet{changes: s.changesTo(t)}, readOnly: true}
	w.claim = s.tx.claimOn(t, nil)
	err = w.lockRequest(req)
	return w.waited, err
}

func (w *Writer) lockRequest(req Request) error {
	index, keys := w.table.uniqueKeys(req.Predicate)
	if keys == nil || req.Cover == CoverGaps || w.claim == nil || !w.claim.takesKeyLocks(len(keys), req) {
		return w.lockPredicate(req)
	}
	w.waited = true
	for _, key := range keys {
		k := keyRequest{index: index, key: w.scratchBuf[:0], row: req.Mode, vacancy: Shared, wait: req.Wait}
		for part, v := range key.Equal {
			k.key = w.table.indexes[index].appendKeyPart(k.key, part, v)
		}
		id, had, err := w.lockByKey(&k)
		if err != nil {
			return err
		}
		if id == 0 && req.Cover&CoverGaps == 0 || id != 0 && req.Cover&CoverRows == 0 {
			w.unlockByKey(&k, id, had)
		}
	}
	return nil
}

// takesKeyLocks counts some more locks on keys, and reports whether they are within the limit.
func (c *claim) takesKeyLocks(n int, req Request) bool {
	if c.enter() != nil {
		return false
	}
	defer c.leave()
	if req.Cover != 0 {
		c.keyLocks += n
	}
	return req.Cover == 0 || c.keyLocks <= maxKeysOfClaim
}

// CountUniqueKeys returns how many whole keys of a unique index p allows, or 0 if it is no such list.
func (t *Table) CountUniqueKeys(p *types.Predicate) int {
	_, keys := t.uniqueKeys(p)
	return len(keys)
}

// RestrictsSecondaryIndex reports whether p limits the first column of an index other than the clustered key.
func (t *Table) RestrictsSecondaryIndex(p *types.Predicate) bool {
	domains, clustered := p.Domains(), t.clusteredKey()
	for i := range t.indexes {
		if i != clustered && domains.Of(t.indexes[i].Columns[0]) != nil {
			return true
		}
	}
	return false
}

// uniqueKeys returns, in order, the keys of a unique index that a row must have one of to satisfy p; or nil.
func (s *schema) uniqueKeys(p *types.Predicate) (index int, keys []plan.KeyRange) {
	domains := p.Domains()
	for i, ix := range s.planIndexes {
		isUnlimited := func(col int) bool { return domains.Of(col) == nil }
		if !ix.Unique || slices.ContainsFunc(ix.Columns, isUnlimited) {
			continue
		}
		if own := ix.RangesWithin(domains, maxKeysOfRequest); own.Unique &&
			(keys == nil || len(own.Ranges) < len(keys)) {
			index, keys = i, own.Ranges
		}
	}
	return index, keys
}

// OpenAsRead opens a table as a locking scan has, or else as Open does.
func (s *Snapshot) OpenAsRead(table plan.Table) (plan.Reader, error) {
	s.mu.Lock()
	all := slices.Clone(s.read)
	s.mu.Unlock()
	for _, read := range all {
		if read.table == table {
			return s.openAt(read.table, read.state)
		}
	}
	return s.Open(table)
}

// HasOrder reports whether an index gives the rows within p in the order of some columns, or in its reverse.
func (t *Table) HasOrder(p *types.Predicate, columns []int) bool {
	isFixed := p.Domains().Fixes
	wanted := slices.DeleteFunc(slices.Clone(columns), isFixed)
	var rowKey []int // InnoDB's indexes end with it
	if i := t.clusteredKey(); i >= 0 {
		rowKey = t.planIndexes[i].Columns
	}
	return slices.ContainsFunc(t.planIndexes, func(ix plan.Index) bool {
		order := slices.DeleteFunc(slices.Concat(ix.Columns, rowKey), isFixed)
		n := min(len(order), len(wanted))
		return slices.Equal(order[:n], wanted[:n]) && (n == len(wanted) || rowKey != nil)
	})
}

// indexedPart widens p to the columns by which an index can find its rows.
func (s *schema) indexedPart(p *types.Predicate) *types.Predicate {
	if p.Op == types.Or && len(p.Args) == 0 { // it is false, so nothing is read
		return p
	}
	domains, part := p.Domains(), &types.Predicate{Op: types.And}
	for i := range s.indexes {
		for _, col := range s.indexes[i].Columns {
			d := domains.Of(col)
			if d == nil {
				break
			}
			part.Args = append(part.Args, &types.Predicate{Op: types.Within, Column: col, Domain: d})
		}
	}
	return part
}
