package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// session is a transaction with a writer.
type session struct {
	*Tx
	*Writer
}

// impatient is a wait that a held lock always outlasts.
const impatient = time.Millisecond

func begin(t *testing.T, s *Store, table *Table, opts TxOptions) session {
	t.Helper()
	tx := s.Begin(opts)
	t.Cleanup(tx.Rollback)
	return session{tx, must(tx.Writer(background, table))}
}

// filled returns a table with the keys 0 to 5, of which the last two are not yet in a partition.
func filled(t *testing.T) (*Store, *Table) {
	t.Helper()
	s := open(t, Options{PartitionRows: 4})
	table := create(t, s, definition("t"))
	ok(t, insert(s, table, series(0, 6, 0)...))
	return s, table
}

func TestWhatEachLevelReads(t *testing.T) {
	for level, want := range map[Isolation]int{RepeatableRead: 0, ReadCommitted: 5} {
		s, table := filled(t)
		reader := begin(t, s, table, TxOptions{Isolation: level})
		writer := begin(t, s, table, TxOptions{})
		ok(t, add(writer.Writer, 0, 5))
		wantRows(t, must(read(reader.Tx, table)), series(0, 6, 0)...)
		ok(t, writer.Commit())
		wantRows(t, must(read(reader.Tx, table))[:1], plain(0, want))
		// A write builds on the latest commit, whatever the snapshot has.
		ok(t, add(reader.Writer, 0, 1))
		wantRows(t, must(read(reader.Tx, table))[:1], plain(0, 6))
	}
}

func TestASnapshotSeesTheLaterRowsThatItChanges(t *testing.T) {
	s, table := filled(t)
	old := begin(t, s, table, TxOptions{})
	old.TakeSnapshot()
	ok(t, insert(s, table, series(6, 12, 0)...))
	ok(t, transact(s, table, func(w *Writer) error { return remove(w, 0) }))
	ok(t, errors.Join(add(old.Writer, 6, 1), remove(old.Writer, 7)))
	want := modelTable{rows: map[int64]row{6: plain(6, 1)}}
	for _, r := range series(0, 6, 0) {
		want.rows[r[colKey].Int()] = r
	}
	ok(t, want.compare(table, old.Read(background), newPlayer(1, Options{}).checks))
}

func TestATxPoolLeavesAStatementWhatItReads(t *testing.T) {
	s, table := filled(t)
	var pool TxPool
	var outliving *Snapshot
	for round := range 4 {
		tx := pool.Begin(s, TxOptions{})
		ok(t, add(must(tx.Writer(background, table)), 0, 1))
		if round == 1 {
			outliving = tx.Read(background)
		}
		ok(t, tx.Commit())
	}
	defer outliving.Close()
	wantRows(t, must(scanAll(outliving, table))[:1], plain(0, 2))
	wantRows(t, must(latest(s, table))[:1], plain(0, 4))
}

func TestReleasedSavepointsLeaveTheEarlierOnesWhole(t *testing.T) {
	s, table := filled(t)
	tx := s.Begin(TxOptions{})
	defer tx.Rollback()
	w := must(tx.Writer(background, table))
	first := func() []row { return must(scanAll(tx.Read(background), table))[:1] }
	ok(t, add(w, 0, 1))
	outer := tx.Savepoint()
	for i := range 100 {
		each := tx.Savepoint()
		ok(t, add(w, 0, 1))
		if i%4 == 0 {
			tx.RollbackTo(each)
		}
		tx.Release(each)
	}
	wantRows(t, first(), plain(0, 76))
	if len(tx.journal) > 2 {
		t.Errorf("the journal has %d entries", len(tx.journal))
	}
	tx.RollbackTo(outer)
	wantRows(t, first(), plain(0, 1))
}

// Writes to three tables fall between and within nested savepoints, as those of a statement and its triggers do.
func TestNestedSavepointsKeepOneRecordForEachTable(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	type level struct {
		at    Savepoint
		added [3]int64
	}
	var sets [3]writeSet
	var want [3]int64
	s, _ := filled(t)
	tx, levels := s.Begin(TxOptions{}), []level{{}}
	defer tx.Rollback()
	for step := range 20_000 {
		switch choice, i := rng.IntN(8), rng.IntN(len(levels)); {
		case choice < 2:
			levels = append(levels, level{tx.Savepoint(), want})
		case choice == 2 && i > 0:
			tx.Release(levels[i].at)
			levels = levels[:i]
		case choice == 3 && rng.IntN(4) == 0:
			tx.RollbackTo(levels[i].at)
			want, levels = levels[i].added, levels[:i+1]
		default:
			k := rng.IntN(len(sets))
			tx.saveUndo(&sets[k])
			sets[k].added++
			want[k]++
		}
		if got := [3]int64{sets[0].added, sets[1].added, sets[2].added}; got != want ||
			len(tx.journal) > len(sets)*len(levels) {
			t.Fatalf("step %d: %v rows, want %v; %d records for %d savepoints", step, got, want, len(tx.journal),
				len(levels))
		}
	}
}

func TestRowLocks(t *testing.T) {
	s, table := filled(t)
	holder := begin(t, s, table, TxOptions{})
	other := begin(t, s, table, TxOptions{LockWait: impatient})
	exclusive, _, _ := find(holder.Writer, 0, Exclusive)
	shared, _, _ := find(holder.Writer, 5, Shared)

	ok(t, add(other.Writer, 1, 1))
	wantNumber(t, add(other.Writer, 0, 1), 1205)
	wantNumber(t, add(other.Writer, 5, 1), 1205)
	wantRows(t, []row{must(other.Lock(shared, Shared, NoWait))}, plain(5, 0))
	_, err := other.Lock(exclusive, Shared, NoWait)
	wantNumber(t, err, 3572)
	if r := must(other.Lock(exclusive, Exclusive, SkipLocked)); r != nil {
		t.Errorf("SKIP LOCKED gave %v", r)
	}

	ctx, cancel := context.WithCancel(background)
	cancel()
	if err := add(must(s.Begin(TxOptions{}).Writer(ctx, table)), 0, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled wait gave %v", err)
	}
	holder.Rollback()
	ok(t, errors.Join(add(other.Writer, 0, 1), other.Commit()))
	wantRows(t, must(latest(s, table))[:3], plain(0, 1), plain(1, 1), plain(2, 0))
}

func TestOneOfTwoLosesADeadlock(t *testing.T) {
	s, table := filled(t)
	both := []session{begin(t, s, table, TxOptions{}), begin(t, s, table, TxOptions{})}
	ok(t, errors.Join(add(both[0].Writer, 0, 1), add(both[1].Writer, 1, 1)))
	var numbers [2]int
	ok(t, together(2, func(i int) error {
		defer both[i].Rollback()
		if err := add(both[i].Writer, 1-i, 1); err != nil {
			numbers[i] = int(sqlerr.CodeOf(err))
			return nil
		}
		return both[i].Commit()
	}))
	if numbers[0]+numbers[1] != 1213 {
		t.Errorf("the errors were %v", numbers)
	}
	wantRows(t, must(latest(s, table))[:2], plain(0, 1), plain(1, 1))
}

func TestUniqueKeysHoldBetweenOpenTransactions(t *testing.T) {
	s, table := filled(t)
	first := begin(t, s, table, TxOptions{})
	second := begin(t, s, table, TxOptions{LockWait: impatient})
	try := func(r row) error {
		_, err := second.Insert(r)
		return err
	}
	must(first.Insert(row{num(10), text("Straße"), num(0)}))
	ok(t, remove(first.Writer, 0))
	wantNumber(t, try(plain(10, 0)), 1205)
	wantNumber(t, try(row{num(11), text("STRASSE"), num(0)}), 1205)
	wantNumber(t, try(plain(0, 0)), 1205)
	ok(t, first.Commit())
	wantText(t, try(row{num(11), text("STRASSE"), num(0)}), "1062", "Duplicate entry 'STRASSE' for key 't.name'")
	ok(t, try(plain(0, 0)))
	if id, old, err := second.Conflict(plain(3, 9)); err != nil || id == 0 || old[colKey] != num(3) {
		t.Errorf("the conflict is %d, %v, %v", id, old, err)
	}
}

func TestAWaiterFindsTheRowThatHasTheKeyAfterwards(t *testing.T) {
	for _, index := range []int{byKey, byAmount} {
		s, table := filled(t)
		mover := begin(t, s, table, TxOptions{})
		waiter := begin(t, s, table, TxOptions{})
		ok(t, remove(mover.Writer, 0, 1, 2, 3, 4, 5))
		must(mover.Insert(row{num(0), text("new"), num(0)}))
		var found []row
		ok(t, together(2, func(i int) error {
			if i == 0 {
				time.Sleep(5 * time.Millisecond)
				return mover.Commit()
			}
			return waiter.Find(index, row{num(0)}, Exclusive, func(_ RowID, r row) (bool, error) {
				found = append(found, r)
				return true, nil
			})
		}))
		wantRows(t, found, row{num(0), text("new"), num(0)})
	}
}

func TestChangedTellsWhichRowsALaterCommitTouched(t *testing.T) {
	for _, reshaped := range []bool{false, true} {
		s, table := filled(t)
		me := begin(t, s, table, TxOptions{})
		since := me.ReadLatest(background)
		ok(t, transact(s, table, func(w *Writer) error { return errors.Join(add(w, 1, 1), remove(w, 5)) }))
		if reshaped {
			ok(t, s.Optimize(background, table))
		}
		ok(t, since.Scan(table, nil, func(id RowID, r row) error {
			if key := r[colKey].Int(); me.Changed(id, since) != (key == 1 || key == 5) {
				t.Errorf("wrong about key %d", key)
			}
			return nil
		}))
	}
}

func TestAReadOnlyTransactionDoesNotWrite(t *testing.T) {
	s, table := filled(t)
	_, err := s.Begin(TxOptions{ReadOnly: true}).Writer(background, table)
	wantNumber(t, err, 1792)
}

func TestASchemaChangeWaitsForWritersButNotForReaders(t *testing.T) {
	s, table := filled(t)
	reader := s.Begin(TxOptions{})
	writer := begin(t, s, table, TxOptions{})
	reader.TakeSnapshot()
	d := table.Definition()
	d.Columns = append(d.Columns, Column{Name: "added", Type: types.BigInt, Fill: num(7)})
	d.Indexes = append(d.Indexes, Index{Name: "added", Columns: []int{3}})
	c := s.Change(background, impatient)
	_, err := c.AlterTable(table, d)
	wantNumber(t, err, 1205)
	ok(t, errors.Join(add(writer.Writer, 0, 1), writer.Commit()))
	altered := must(c.AlterTable(table, d))
	ok(t, c.Commit())

	wantRows(t, must(read(reader, altered))[:1], append(plain(0, 0), num(7)))
	_, err = must(reader.Read(background).Open(altered)).Seek(3, plan.KeyRange{}, nil)
	wantNumber(t, err, 1412)
	if err := insert(s, table, plain(9, 0)); !errors.Is(err, ErrSchemaChanged) {
		t.Errorf("a write under the old definition gave %v", err)
	}
}

func TestAUniqueIndexIsRefusedOverRepeatedKeys(t *testing.T) {
	s, table := filled(t)
	d := table.Definition()
	d.Indexes = append(d.Indexes, Index{Name: "u", Columns: []int{colAmount}, Unique: true})
	wantText(t, change(s, func(c *Change) error {
		_, err := c.AlterTable(table, d)
		return err
	}), "Duplicate entry '0' for key 't.u'")
	if tableOf(s, "t") != table {
		t.Error("the table changed")
	}
}

func TestAKeyOnAPrefix(t *testing.T) {
	s, d := open(t, Options{PartitionRows: 2}), definition("t")
	d.Indexes[byName].Prefixes = []int{2}
	table := create(t, s, d)
	ok(t, insert(s, table, row{num(1), text("éa1"), num(0)}, row{num(2), text("éb1"), num(0)}))
	wantText(t, insert(s, table, row{num(3), text("EA2"), num(0)}), "Duplicate entry 'EA'")
}

func TestRowsThatDoNotFitAreRefused(t *testing.T) {
	s, table := filled(t)
	wantText(t, insert(s, table, row{num(9)}), "1 values for a table of 3 columns")
	wantText(t, insert(s, table, row{text("9"), null, num(0)}), "column k")
	_, err := Open(Options{PartitionRows: -1})
	wantText(t, err, "partition_rows")
}

func TestAFetchSaysWhichPartitionsItRead(t *testing.T) {
	s, table := filled(t)
	r := must(s.Begin(TxOptions{}).Read(background).Open(table))
	for from, want := range map[int][]int{0: {0, 1}, 4: {1}, 9: nil} {
		c := must(r.Seek(byKey, plan.KeyRange{Range: &types.Range{Lo: num(from)}}, nil))
		touched := must(r.Fetch(batchOf(table, nil), must(c.NextIDs(nil, 10)), table.all, nil))
		if !slices.Equal(touched, want) || r.PartitionCount() != 2 {
			t.Errorf("from %d: %v of %d partitions, want %v of 2", from, touched, r.PartitionCount(), want)
		}
	}
}
