package sorted

import (
	"bytes"
	"context"

	"github.com/firndb/firn/internal/block"
)

// Hooks watch a run being built. Each may be nil, and an error from one ends the work.
type Hooks struct {
	// Store receives each new block.
	Store func(*block.Block) error
	// Repeat receives each entry whose key is that of the one before. It may not be told of repeats within one
	// input of a merge.
	Repeat func(key []byte, value int64) error
	// Keep says whether an entry still matters. It is only for indexes without tombstones.
	Keep func(value int64) bool
}

// builder makes a run of entries that come in order.
type builder struct {
	Hooks
	run     Run
	section sectionBuilder
}

func (b *builder) repeats(key []byte) bool {
	if n := len(b.section.values); n > 0 {
		return bytes.Equal(b.section.key(n-1), key)
	}
	return len(b.run.sections) > 0 && b.run.sections[len(b.run.sections)-1].last == string(key)
}

// add writes a pair as often as its weight says. Runs that are not neighbours in time may hold the same entry.
func (b *builder) add(key []byte, value int64, weight int) error {
	if b.Keep != nil && !b.Keep(value) {
		return nil
	}
	if b.Repeat != nil && b.repeats(key) {
		if err := b.Repeat(key, value); err != nil {
			return err
		}
	}
	for range max(weight, -weight) {
		b.section.add(key, value, weight)
		if b.section.full() {
			if err := b.endSection(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) endSection() error {
	if len(b.section.values) == 0 {
		return nil
	}
	ref := b.section.finish()
	b.adopt(ref)
	if b.Store != nil {
		return b.Store(ref.block)
	}
	return nil
}

func (b *builder) adopt(ref sectionRef) {
	b.run.sections = append(b.run.sections, ref)
}

func (b *builder) finish() (*Run, error) {
	if err := b.endSection(); err != nil {
		return nil, err
	}
	run := b.run
	return run.prepare(), nil
}

// Rising returns the run of n keys that are each greater than the last, with values that count up from first.
func Rising(
	n int, appendKey func(dst []byte, i int) []byte, first int64, store func(*block.Block) error,
) (*Run, error) {
	b := builder{Hooks: Hooks{Store: store}}
	for d, i := &b.section, 0; i < n; i++ {
		d.keys = appendKey(d.keys, i)
		d.end(first + int64(i))
		if d.full() {
			if err := b.endSection(); err != nil {
				return nil, err
			}
		}
	}
	return b.finish()
}

// Merge returns one run that stands for all of rs, or nil if nothing is left of them. A section that no other run
// reaches into is shared, not copied, so merging keys that arrived in order moves no data.
func Merge(ctx context.Context, rs Runs, hooks Hooks) (*Run, error) {
	it, b := rs.All(), builder{Hooks: hooks}
	for n := 0; len(it.heap) > 0; n++ {
		if n%sectionEntries == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		var err error
		if ref := it.wholeSection(); ref != nil && b.mayShare(ref) {
			err = b.endSection()
			b.adopt(*ref)
			it.skipSection()
		} else {
			weight := it.step()
			if it.err != nil {
				return nil, it.err
			}
			if weight != 0 {
				err = b.add(it.Key, it.Value, weight)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return b.finish()
}

func (b *builder) mayShare(ref *sectionRef) bool {
	return b.Keep == nil && (ref.count >= sectionEntries/4 || ref.block.Size() >= sectionBytes/8) &&
		!b.repeats([]byte(ref.first))
}
