package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/firndb/firn/partitions"
)

// A full-text index lies in the partitions, and a new one is added to those that are there after its commit, while
// writers go on. Until then a search makes for itself what it misses, so neither a crash nor a failure loses anything.

func (s *schema) isSearched() bool {
	return slices.ContainsFunc(s.fields, func(f partitions.Field) bool { return f.Searched != 0 })
}

func (l *layout) lackingTerms() []int {
	if !l.schema.isSearched() {
		return nil
	}
	return l.where(func(i int) bool { return l.part(i).LacksTerms(l.schema.fields) })
}

// addTerms gives the first few of some partitions their part of the full-text indexes.
func (s *Store) addTerms(ctx context.Context, v *version, lacking []int) (bool, error) {
	out := s.newPackWriter(v.table)
	defer out.discard()
	revised := map[*partitions.Partition]*partitions.Partition{}
	for _, i := range lacking[:min(len(lacking), maxMergeParts)] {
		p, blocks, err := v.layout.part(i).WithTerms(v.layout.schema.fields)
		if err != nil {
			return false, err
		}
		if err := cmp.Or(out.putAll(slices.Values(blocks)), ctx.Err()); err != nil {
			return false, err
		}
		revised[v.layout.part(i)] = p
	}
	return s.install(ctx, v, out, func(l *layout) error {
		parts := slices.Clone(l.parts.items)
		for i, p := range parts {
			parts[i] = cmp.Or(revised[p], p)
		}
		l.parts = list[*partitions.Partition]{items: parts}
		return nil
	})
}

// completeTerms does for a table now what maintenance would do in time.
func (s *Store) completeTerms(ctx context.Context, t *Table) {
	if !t.isSearched() || s.maintenance.merging.LockContext(ctx) != nil {
		return
	}
	defer s.maintenance.merging.Unlock()
	defer s.pin().release()
	for progress := true; progress; {
		v := s.latestVersion(t.id)
		if v == nil || v.layout.lackingTerms() == nil {
			return
		}
		progress, _ = s.addTerms(ctx, v, v.layout.lackingTerms()) // maintenance tries again
	}
}
