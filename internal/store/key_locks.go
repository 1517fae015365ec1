package store

import (
	"cmp"
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store/lock"
	"github.com/firndb/firn/internal/store/sorted"
	"github.com/firndb/firn/internal/types"
)

// rowWithKey returns a row other than self that has a whole key of a unique index, or 0. For a key with a NULL it
// may miss one.
func (r *reader) rowWithKey(index int, key []byte, self RowID) (RowID, error) {
	var buf [2]hit
	hits, complete, err := r.lookup(buf[:0], index, key, true)
	for _, h := range hits {
		if h.id != self {
			return h.id, nil
		}
	}
	if complete || err != nil {
		return 0, err
	}
	all := *r
	m := newMerger(&all, index, string(key), string(key)+sorted.End, false)
	for {
		if h, ok, err := m.next(); !ok || h.id != self {
			return h.id, err
		}
	}
}

// rowWithKey looks for a row other than self with a unique key, in the latest commit and the transaction's writes.
// It also returns the version that it looked in.
func (w *Writer) rowWithKey(index int, key []byte, self RowID) (RowID, *version, error) {
	defer w.tx.store.pin().release()
	r, v, err := w.view()
	if err != nil {
		return 0, nil, err
	}
	id, err := r.rowWithKey(index, key, self)
	return id, v, err
}

// keyRequest asks for a whole key of a unique index: for the row that has it, or else for its vacancy.
type keyRequest struct {
	index        int
	key          []byte
	self         RowID // a row that does not count
	row, vacancy LockMode
	wait         Wait
}

func (w *Writer) keyName(k *keyRequest) (space, key uint64) {
	return keySpace + uint64(w.table.indexes[k.index].ID), xxhash.Sum64(k.key)
}

// lockByKey locks the row that has a key, after waiting for anyone who is changing it; or, if there is none, locks the
// key, after waiting for anyone who is inserting it, and returns 0. had is the rights that were held before on either.
//
// Only a key that no row has is locked. So whoever deletes a row can insert its key again, while others wait.
func (w *Writer) lockByKey(k *keyRequest) (id RowID, had LockMode, err error) {
	id, seen, err := w.rowWithKey(k.index, k.key, k.self)
	for err == nil {
		if id == 0 {
			had, err = w.lockVacancy(k)
		} else {
			had, err = w.lockRow(id, k.row, k.wait)
		}
		if err != nil || w.tx.latest().version(w.table.id) == seen {
			break
		}
		locked := id
		id, seen, err = w.rowWithKey(k.index, k.key, k.self)
		if id == locked {
			break
		}
		w.unlockByKey(k, locked, had)
	}
	return id, had, err
}

func (w *Writer) lockVacancy(k *keyRequest) (had LockMode, err error) {
	if w.set.hasAllKeys {
		return Exclusive, nil
	}
	if !w.hasKeyIntention {
		intention := lock.IntendShared
		if k.vacancy == Exclusive {
			intention = lock.IntendExclusive
		}
		if _, err := w.acquire(allKeysSpace, 0, intention, k.wait); err != nil {
			return 0, err
		}
		w.hasKeyIntention = k.vacancy == Exclusive
	}
	space, key := w.keyName(k)
	return w.acquire(space, key, k.vacancy, k.wait)
}

// unlockByKey undoes the last lockByKey.
func (w *Writer) unlockByKey(k *keyRequest, id RowID, had LockMode) {
	if id != 0 {
		w.unlockRow(id, k.row, had)
	} else if isNew(k.vacancy, had) {
		space, key := w.keyName(k)
		w.tx.restore(w.table, space, key, had)
	}
}

// claimKey decides who has a row's key in a unique index. Either it locks the key, so that nobody else can take it,
// and returns 0; or it locks and returns the row that has the key.
func (w *Writer) claimKey(index int, row []types.Value, self RowID, mode LockMode) (RowID, error) {
	key := w.table.indexes[index].appendKey(w.scratch.Buf[:0], row)
	id, had, err := w.lockByKey(&keyRequest{index: index, key: key, self: self, row: mode, vacancy: Exclusive})
	if id == 0 && had == 0 && err == nil {
		err = cmp.Or(w.tx.reserveMemory(lockOverhead+len(key)), w.countKeyLock())
	}
	return id, err
}

// keyLocksOfBulk is how many keys a statement of many rows locks one by one.
const keyLocksOfBulk = 1 << 16

// countKeyLock goes over to one lock for all keys when single ones take much memory: at first only if nobody else
// is inserting, and at twice as many in any case.
func (w *Writer) countKeyLock() error {
	const retryEvery = 1024
	w.set.keyLocks++
	most := 8 * w.tx.store.opts.PartitionBytes / lockOverhead
	most = min(most, int(w.tx.store.opts.WriteBytes/(4*lockOverhead)))
	switch n := w.set.keyLocks; {
	case n > 2*most:
		return w.lockAllKeys(Block)
	case n%retryEvery == 0 && (n >= most || w.bulk && n >= keyLocksOfBulk):
		if err := w.lockAllKeys(NoWait); !errors.Is(err, errNoWait) {
			return err
		}
	}
	return nil
}

// lockAllKeys waits for the open inserts, and holds off new ones.
func (w *Writer) lockAllKeys(wait Wait) error {
	_, err := w.acquire(allKeysSpace, 0, Exclusive, wait)
	w.set.hasAllKeys = w.set.hasAllKeys || err == nil
	return err
}

// Conflict returns the first row that shares a unique key with the row given, locked exclusively. If old is nil there
// is none, and nobody else can take those keys before the transaction ends.
func (w *Writer) Conflict(row []types.Value) (id RowID, old []types.Value, err error) {
	if err := w.writable(); err != nil {
		return 0, nil, err
	}
	for i := range w.table.indexes {
		if !w.table.indexes[i].enforcesUniqueness(row) {
			continue
		}
		if id, err = w.claimKey(i, row, 0, Exclusive); err != nil {
			return 0, nil, err
		}
		if id != 0 {
			old, err = w.Lock(id, Exclusive, Block)
			return id, old, err
		}
	}
	return 0, nil, nil
}

// Find locks, and hands to each, the rows whose key in an index starts with the values given. each may write; the
// rows that it adds are not found.
func (w *Writer) Find(
	index int, key []types.Value, mode LockMode, each func(RowID, []types.Value) (more bool, err error),
) error {
	ix := &w.table.planIndexes[index]
	if ix.Unique && len(key) == len(ix.Columns) && !slices.ContainsFunc(key, types.Value.IsNull) {
		id, row, err := w.LockKey(index, key, mode, nil)
		if row != nil {
			_, err = each(id, row)
		}
		return err
	}
	defer w.tx.store.pin().release()
	f := finder{Writer: w, index: index, key: key, mode: mode, written: w.set.own}
	for {
		r, v, err := w.view()
		if err != nil {
			return err
		}
		// If a row left while we waited for it, whoever took it away may have given the key to another.
		vanished, err := f.pass(r, each)
		if err != nil || !vanished || w.tx.latest().version(w.table.id) == v {
			return err
		}
		f.skip = make(map[RowID]bool, len(f.done))
		for _, id := range f.done {
			f.skip[id] = true
		}
	}
}

// LockKey locks the row that has a whole unique key without a NULL, and appends its values to dst. It returns nil if
// there is none; then, unless the transaction reads committed rows, nobody can insert one before it ends.
func (w *Writer) LockKey(index int, key []types.Value, mode LockMode, dst []types.Value) (RowID, []types.Value, error) {
	if err := w.usable(); err != nil {
		return 0, nil, err
	}
	k := keyRequest{index: index, key: w.scratch.Buf[:0], row: mode, vacancy: Shared}
	for part, v := range key {
		k.key = w.table.indexes[index].appendKeyPart(k.key, part, v)
	}
	id, had, err := w.lockByKey(&k)
	if err != nil {
		return 0, nil, err
	}
	if id == 0 {
		if w.tx.opts.Isolation == ReadCommitted {
			w.unlockByKey(&k, 0, had)
		}
		return 0, nil, nil
	}
	row, err := w.readLocked(id, mode, had)
	if row == nil {
		return 0, nil, err
	}
	return id, append(dst, row...), nil
}

// AwaitInserts waits for the transactions that have given a row a key that starts with some values.
func (w *Writer) AwaitInserts(index int, key []types.Value) error {
	ix, p := &w.table.indexes[index], &types.Predicate{Op: types.And}
	for k, v := range key {
		domain := types.NewDomain(ix.types[k], false, types.Point(v))
		p.Args = append(p.Args, &types.Predicate{Op: types.Within, Column: ix.Columns[k], Domain: domain})
	}
	return w.lockPredicate(Request{Predicate: p, Mode: Shared})
}

type finder struct {
	*Writer
	index   int
	key     []types.Value
	mode    LockMode
	written writes
	done    []RowID
	skip    map[RowID]bool // those done by earlier passes, or that never matched
}

func (f *finder) pass(r reader, each func(RowID, []types.Value) (bool, error)) (vanished bool, err error) {
	r.layers[own] = f.written
	c := cursor{reader: &r}
	if err := c.open(f.index, plan.KeyRange{Equal: f.key}); err != nil {
		return false, err
	}
	for {
		h, ok, err := c.next()
		if !ok {
			return vanished, err
		}
		if f.skip[h.id] {
			continue
		}
		row, err := f.Lock(h.id, f.mode, Block)
		if err != nil {
			return false, err
		}
		if row == nil || !f.table.indexes[f.index].matches(row, f.key) {
			f.Unlock(h.id)
			vanished = true
			if row == nil || len(f.table.planIndexes[f.index].Columns) == 0 || f.set.own.position(h.id) >= 0 {
				f.done = append(f.done, h.id)
			}
			continue
		}
		more, err := each(h.id, row)
		if !more || err != nil {
			return false, err
		}
		f.done = append(f.done, h.id)
	}
}

func (ix *index) matches(row, key []types.Value) bool {
	for k, v := range key {
		if types.Compare(ix.types[k], row[ix.Columns[k]], v) != 0 {
			return false
		}
	}
	return true
}
