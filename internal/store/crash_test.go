package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/firndb/firn/internal/vfs"
)

// The workload of these tests has DDL, small commits, bulk loads, merges, checkpoints and reopens.
const workloadSteps = 40

func newWorkload(seed uint64, noSync bool) (*player, *vfs.Fake) {
	fake := vfs.NewFake()
	return newPlayer(seed, Options{
		Dir: "db", FS: fake, PartitionRows: 4, Retention: 20 * time.Second, NoSync: noSync, manual: true, longBuffer: 5,
		PartitionBytes: 1000,
	}), fake
}

// recovers checks that what a crash left opens, holds all that was acknowledged, and takes a new commit. If past
// states are given, any of them will do.
func (p *player) recovers(left *vfs.Fake, past ...pastModel) error {
	opts := p.opts
	opts.FS = left
	s, err := Open(opts)
	if err != nil {
		return err
	}
	err = p.model.verify(s, p.checks)
	allowed := slices.Clone(p.doubted)
	for _, then := range slices.Backward(past) {
		allowed = append(allowed, then.model)
	}
	for _, m := range allowed {
		if err != nil && m.verify(s, p.checks) == nil {
			err = nil
		}
	}
	if err == nil {
		err = change(s, func(c *Change) error { return c.CreateDatabase(fmt.Sprint("after", p.checks.Uint64()), nil) })
	}
	return errors.Join(err, s.Close())
}

func TestCrashAtEveryOperation(t *testing.T) {
	crashes, nested, kinds := 0, 0, map[string]bool{}
	for seed := range uint64(scaled(3)) {
		noSync := seed%3 == 2
		p, fake := newWorkload(seed, noSync)
		rng := rand.New(rand.NewPCG(seed, 3))
		crash := func(op vfs.Op) {
			for _, keep := range []float64{1, 0, 0.5, 0.8} {
				left := fake.Crash(rng, keep)
				if noSync && keep < 1 {
					if err := p.recovers(left, append([]pastModel{{}}, p.history...)...); err != nil {
						t.Fatalf("seed %d: power loss at %v leaves no earlier state: %v", seed, op, err)
					}
					continue
				}
				crashes++
				if crashes%47 == 0 {
					left.SetHook(func(again vfs.Op) error {
						if again.Mutates() {
							nested++
							if err := p.recovers(left.Crash(rng, 0.5)); err != nil {
								t.Fatalf("seed %d: crash at %v, and in recovery at %v: %v", seed, op, again, err)
							}
						}
						return nil
					})
				}
				if err := p.recovers(left); err != nil {
					t.Fatalf("seed %d: crash at %v, keeping %v of what was not synced: %v", seed, op, keep, err)
				}
			}
		}
		fake.SetHook(func(op vfs.Op) error {
			if op.Mutates() {
				crash(op)
			}
			return nil
		})
		for range max(scaled(workloadSteps), 15) {
			name, err := p.step()
			kinds[name] = true
			ok(t, err)
			crash(vfs.Op{Kind: "after", Name: name})
		}
		ok(t, p.store.Close())
	}
	t.Logf("%d crashes, and %d more during recovery", crashes, nested)
	if !testing.Short() && len(kinds) < 7 {
		t.Errorf("the workload did only %v", kinds)
	}
}

// failFrom plays a workload in which some operations in a row fail. It reports whether it got as far as those.
func failFrom(seed uint64, first, count int) (reached bool, err error) {
	p, fake := newWorkload(seed, false)
	ops := 0
	failures := 0
	rng := rand.New(rand.NewPCG(seed, uint64(first)))
	hook := func(op vfs.Op) error {
		ops++
		if ops < first || ops >= first+count || count > 1 && !op.Mutates() {
			return nil
		}
		failures++
		return syscall.ENOSPC
	}
	for step, calm := 0, 0; step < workloadSteps && calm < 3; step++ {
		before := failures
		fake.SetHook(hook)
		name, err := p.step()
		fake.SetHook(nil)
		if err != nil && (failures == before || !errors.Is(err, syscall.ENOSPC)) {
			return false, fmt.Errorf("%s does not give the cause, or fails without one: %w", name, err)
		}
		if failures == 0 {
			continue
		}
		if ops >= first+count {
			calm++
		}
		if failures > before {
			if err := p.recovers(fake.Crash(rng, []float64{0.5, 1}[first%2])); err != nil {
				return false, fmt.Errorf("crash after %s: %w", name, err)
			}
		}
		if p.store == nil {
			continue
		}
		// A commit whose fate was unknown may turn up in a reopen, and only then.
		for _, m := range p.doubted {
			if (name == "open" || name == "reopen") && m.verify(p.store, p.checks) == nil {
				p.model, p.doubted, p.history = m, nil, nil
			}
		}
		if err := errors.Join(p.model.verify(p.store, p.checks), p.verifyPast()); err != nil {
			return false, fmt.Errorf("after %s: %w", name, err)
		}
	}
	if p.store != nil {
		err = p.store.Close()
	}
	if fake.Handles() > 0 {
		err = errors.Join(err, fmt.Errorf("%d files are still open", fake.Handles()))
	}
	return failures > 0 || ops >= first, errors.Join(err, p.recovers(fake.Crash(rng, 0)))
}

func TestFailureAtEveryOperation(t *testing.T) {
	stride, runs := 1, 0
	if testing.Short() {
		stride = 29
	}
	// One failure is a passing fault, and many are a full disk.
	for seed, count := range []int{1, 25} {
		for first, reached := 1, true; reached; first, runs = first+stride*(1+2*seed), runs+1 {
			var err error
			if reached, err = failFrom(uint64(seed), first, count); err != nil {
				t.Fatalf("%d failures from operation %d: %v", count, first, err)
			}
		}
	}
	t.Logf("%d runs", runs)
}
