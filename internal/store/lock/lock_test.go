package lock

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestWhichModesGoTogether(t *testing.T) {
	modes := []Mode{IntendShared, IntendExclusive, Shared, Exclusive}
	for i, together := range []string{"yyyn", "yynn", "ynyn", "nnnn"} {
		for k, want := range together {
			var m Manager
			_, first := m.Acquire(t.Context(), new(Owner), Name{}, modes[i], 0)
			_, second := m.Acquire(t.Context(), new(Owner), Name{}, modes[k], 0)
			if first != nil || (second == nil) != (want == 'y') {
				t.Errorf("mode %d, then %d: %v, %v", modes[i], modes[k], first, second)
			}
		}
	}
}

func TestAWaitingWriterIsNotOvertaken(t *testing.T) {
	var m Manager
	var reader, writer Owner
	if _, err := m.Acquire(t.Context(), &reader, Name{}, Shared, 0); err != nil {
		t.Fatal(err)
	}
	granted := make(chan error)
	go func() {
		_, err := m.Acquire(t.Context(), &writer, Name{}, Exclusive, time.Hour)
		granted <- err
	}()
	for waiting := false; !waiting; runtime.Gosched() {
		m.mu.Lock()
		waiting = writer.waiting != nil
		m.mu.Unlock()
	}
	if _, err := m.Acquire(t.Context(), new(Owner), Name{}, Shared, 0); !errors.Is(err, ErrTimeout) {
		t.Errorf("a later reader got %v", err)
	}
	m.ReleaseAll(&reader)
	if err := <-granted; err != nil {
		t.Error(err)
	}
}

// A deadlock that went unnoticed would end in a time-out.
func TestRandomOwnersExcludeEachOtherAndNeverHang(t *testing.T) {
	var m Manager
	var holders [4][4]atomic.Int32 // by name and mode
	var wg sync.WaitGroup
	for seed := range uint64(8) {
		wg.Go(func() {
			rng := rand.New(rand.NewPCG(seed, 1))
			for range 1500 {
				var o Owner
				var mine [4][4]int32
				for range 3 {
					name, mode := rng.IntN(4), rng.IntN(4)
					if _, err := m.Acquire(t.Context(), &o, Name{Key: uint64(name)}, 1<<mode, time.Minute); err != nil {
						if !errors.Is(err, ErrDeadlock) {
							t.Error(err)
						}
						break
					}
					mine[name][mode]++
					holders[name][mode].Add(1)
					for other := range 4 {
						if Mode(1<<mode).excludes()&(1<<other) != 0 && holders[name][other].Load() > mine[name][other] {
							t.Errorf("modes %d and %d are held together", mode, other)
						}
					}
					runtime.Gosched()
				}
				for i := range 16 {
					holders[i/4][i%4].Add(-mine[i/4][i%4])
				}
				m.ReleaseAll(&o)
			}
		})
	}
	wg.Wait()
	if m.locks.len() > 1 || m.groups.len() > 0 || len(m.idle.holders) > 0 {
		t.Errorf("left: %v and %v", m.locks, m.groups)
	}
}

func TestNeighbouringKeysShareAnEntryUntilOneIsWanted(t *testing.T) {
	for _, groups := range []int{100, fewLocks + 100} {
		testGroups(t, groups)
	}
}

func testGroups(t *testing.T, groups int) {
	keys := uint64(groups * groupKeys)
	var m Manager
	var o, other Owner
	for key := range keys {
		if had, err := m.Acquire(t.Context(), &o, Name{Key: key}, Exclusive, 0); had != 0 || err != nil {
			t.Fatal(key, had, err)
		}
	}
	m.Restore(&o, Name{Key: 8}, 0)
	m.Restore(&o, Name{Key: keys - 2}, 0)
	for key, free := range map[uint64]bool{7: false, 8: true, keys - 2: true, keys - 1: false, keys: true} {
		if _, err := m.Acquire(t.Context(), &other, Name{Key: key}, Shared, 0); (err == nil) != free {
			t.Errorf("key %d: %v", key, err)
		}
	}
	inTable := m.groups.len() - 1 // the last key has begun a group of the other owner's
	if inTable+cmp.Or(o.more, new(table[group])).len() != groups || inTable > fewLocks || m.locks.len() != 4 {
		t.Errorf("%d groups and %d locks", m.groups.len(), m.locks.len())
	}
	m.ReleaseAll(&o)
	for _, key := range []uint64{7, 9, keys - 3, keys - 1} {
		if _, err := m.Acquire(t.Context(), &other, Name{Key: key}, Exclusive, 0); err != nil {
			t.Errorf("key %d: %v", key, err)
		}
	}
}
