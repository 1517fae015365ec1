package sorted

import (
	"context"
	"slices"
)

// Merges by size may leave a range of keys, such as the head of a queue, full of tombstones that every seek steps over.
// Such a range is merged by itself: its sections leave all runs, and become one new run.

const (
	// minTombstones is the fewest in a section that are worth a merge.
	minTombstones = 64
	// entriesPerTombstone is how many entries such a merge may read for each tombstone that it drops, besides two
	// sections of each run.
	entriesPerTombstone = 8
	// maxPurged is about how many entries one merge reads.
	maxPurged = 1 << 20
)

// Purge is a merge of the ranges in which tombstones lie thick.
type Purge struct {
	inputs Runs // the runs that lose sections
	picked Runs // what they lose
	rest   Runs // what they keep
}

// overlap returns the sections of r that reach into the keys of another.
func (r *Run) overlap(other *sectionRef) (from, to int) {
	from = r.sectionFor(other.first)
	for to = from; to < len(r.sections) && r.sections[to].first <= other.last; {
		to++
	}
	return from, to
}

// isThick reports whether a section's tombstones are many, beside the entries of all runs among which they lie.
func (rs Runs) isThick(ref *sectionRef) bool {
	if ref.dead < minTombstones {
		return false
	}
	budget := entriesPerTombstone * ref.dead
	for _, r := range rs {
		from, to := r.overlap(ref)
		for i := from + 1; i < to-1 && budget >= 0; i++ {
			budget -= r.sections[i].count
		}
	}
	return budget >= 0
}

// PurgeDue returns the merge that is due for the sake of tombstones, or nil.
func (rs Runs) PurgeDue() *Purge {
	picked, entries := map[*sectionRef]bool{}, 0
	for _, run := range rs {
		for i := 0; run.dead > 0 && i < len(run.sections) && entries < maxPurged; i++ {
			if ref := &run.sections[i]; rs.isThick(ref) {
				entries += rs.pickOverlap(ref, picked)
			}
		}
	}
	if entries == 0 {
		return nil
	}
	p := new(Purge)
	for _, run := range rs {
		var lost, kept Run
		for i := range run.sections {
			if ref := &run.sections[i]; picked[ref] {
				lost.sections = append(lost.sections, *ref)
			} else {
				kept.sections = append(kept.sections, *ref)
			}
		}
		if len(lost.sections) > 0 {
			p.inputs = append(p.inputs, run)
			p.picked = append(p.picked, lost.prepare())
			p.rest = p.rest.With(kept.prepare())
		}
	}
	return p
}

// pickOverlap returns how many entries it has added to those picked.
func (rs Runs) pickOverlap(thick *sectionRef, picked map[*sectionRef]bool) (entries int) {
	for _, r := range rs {
		from, to := r.overlap(thick)
		for i := from; i < to; i++ {
			if ref := &r.sections[i]; !picked[ref] {
				picked[ref] = true
				entries += ref.count
			}
		}
	}
	return entries
}

// Run does the merge. It returns the runs to replace and those to put in their place, or none if no tombstone has met
// its entry.
func (p *Purge) Run(ctx context.Context, hooks Hooks) (inputs, outputs Runs, err error) {
	merged, err := Merge(ctx, p.picked, hooks)
	if err != nil || merged != nil && merged.count == p.picked.Len() {
		return nil, nil, err
	}
	return p.inputs, slices.Clip(p.rest).With(merged), nil
}
