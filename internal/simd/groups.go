package simd

const (
	// FewGroups is the most groups that Totals has.
	FewGroups = 32
	// MaxRows is the most rows that it takes at once.
	MaxRows = 1 << 11

	// Neighbouring rows often have one group, and each would wait for the sum before it, so they take turns among
	// lanes. The low bits of a lane's sum count its rows.
	lanes     = 4
	countBits = 10
	valueBits = 63 - 2*countBits
)

// Totals is the sums and counts of a few groups.
type Totals struct{ Sums, Counts [FewGroups]int64 }

// Sum sets the totals of n groups, to which groups assigns the values. It reports false if a value is too large.
func (t *Totals) Sum(n int, groups []int32, values []int64) bool {
	var sums [FewGroups][lanes]int64
	values = values[:len(groups)]
	done, bits := sumFast(&sums, n, groups, values)
	for groups, values = groups[done:], values[done:]; len(groups) >= 4 && len(values) >= 4; {
		w, x, y, z := values[0], values[1], values[2], values[3]
		bits |= (w + 1<<valueBits) | (x + 1<<valueBits) | (y + 1<<valueBits) | (z + 1<<valueBits)
		sums[groups[0]&(FewGroups-1)][0] += w<<countBits + 1
		sums[groups[1]&(FewGroups-1)][1] += x<<countBits + 1
		sums[groups[2]&(FewGroups-1)][2] += y<<countBits + 1
		sums[groups[3]&(FewGroups-1)][3] += z<<countBits + 1
		groups, values = groups[4:], values[4:]
	}
	for lane, g := range groups {
		bits |= values[lane] + 1<<valueBits
		sums[g][lane] += values[lane]<<countBits + 1
	}
	*t = Totals{}
	for g := range n {
		for _, sum := range sums[g] {
			t.Sums[g] += sum >> countBits
			t.Counts[g] += sum & (1<<countBits - 1)
		}
	}
	return uint64(bits) < 2<<valueBits
}

// Count adds to each group's count the rows that groups assigns to it.
func Count(counts []int64, groups []int32) {
	for _, g := range groups[countFast(counts, groups):] {
		counts[g]++
	}
}
