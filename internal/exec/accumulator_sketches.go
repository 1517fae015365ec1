package exec

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/firndb/firn/internal/encoding"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/vector"
)

// cardinalities computes APPROX_COUNT_DISTINCT. A group lists the hashes of its values while they are few, and then
// becomes a HyperLogLog.
type cardinalities struct {
	hasher rowHasher
	groups []cardinality
	bytes  int
}

type cardinality struct {
	listed    []uint64 // ascending
	registers *[hllRegisters]uint8
}

const (
	hllBits      = 12 // which gives a standard error of 1.6%
	hllRegisters = 1 << hllBits
	maxListed    = 128
)

func newCardinalities(c plan.Call) *cardinalities {
	return &cardinalities{hasher: newRowHasher(expr.Types(c.Args))}
}

func (a *cardinalities) grow(groups int) { a.groups = vector.Extended(a.groups, groups) }
func (a *cardinalities) size() int       { return 32*cap(a.groups) + a.bytes }

func (a *cardinalities) add(groups []int32, args []*vector.Vector) {
	hasNulls := slices.ContainsFunc(args, (*vector.Vector).HasNulls)
	for i, hash := range a.hasher.hash(args, len(groups)) {
		if !hasNulls || !anyNull(args, i) {
			a.take(&a.groups[groups[i]], encoding.Mix(hash))
		}
	}
}

func (a *cardinalities) take(g *cardinality, hash uint64) {
	if g.registers != nil {
		register := &g.registers[hash>>(64-hllBits)]
		*register = max(*register, uint8(bits.LeadingZeros64(hash<<hllBits|1<<(hllBits-1))+1))
		return
	}
	if at, found := slices.BinarySearch(g.listed, hash); !found {
		g.listed = slices.Insert(g.listed, at, hash)
		a.bytes += 16
	}
	if len(g.listed) > maxListed {
		a.condense(g)
	}
}

func (a *cardinalities) condense(g *cardinality) {
	listed := g.listed
	*g = cardinality{registers: new([hllRegisters]uint8)}
	a.bytes += hllRegisters - 16*len(listed)
	for _, hash := range listed {
		a.take(g, hash)
	}
}

func (a *cardinalities) merge(to []int32, from accumulator, at []int32) {
	for i, group := range to {
		g, more := &a.groups[group], from.(*cardinalities).groups[at[i]]
		for _, hash := range more.listed {
			a.take(g, hash)
		}
		if more.registers == nil {
			continue
		}
		if g.registers == nil {
			a.condense(g)
		}
		for k, rank := range more.registers {
			g.registers[k] = max(g.registers[k], rank)
		}
	}
}

func (a *cardinalities) result() (*vector.Vector, error) {
	v := &vector.Vector{Ints: make([]int64, len(a.groups))}
	for i, g := range a.groups {
		v.Ints[i] = int64(len(g.listed))
		if g.registers != nil {
			v.Ints[i] = int64(math.Round(g.estimate()))
		}
	}
	return v, nil
}

// estimate is Ertl's estimator (arXiv 1702.01284), which needs no table of corrections for small counts.
func (g cardinality) estimate() float64 {
	var ranks [64]float64
	for _, rank := range g.registers {
		ranks[rank]++
	}
	sum := 0.0
	for rank := len(ranks) - 1; rank > 0; rank-- {
		sum = (sum + ranks[rank]) / 2
	}
	empty := ranks[0] / hllRegisters
	sigma := empty
	for weight := 1.0; empty > 0 && empty < 1; weight *= 2 {
		empty *= empty
		sigma += empty * weight
	}
	return hllRegisters * hllRegisters / (2 * math.Ln2) / (sum + hllRegisters*sigma)
}

// digests computes APPROX_PERCENTILE by Dunning's t-digest: neighbouring values are merged into centroids, which are
// the smaller the nearer they lie to either end.
type digests struct {
	call     plan.Call
	fraction float64
	groups   []digest
	bytes    int
	scratch  []centroid
}

type digest struct {
	centroids []centroid // ascending
	pending   []float64
}

type centroid struct{ mean, weight float64 }

const (
	maxPending  = 1024
	compression = 200 // about twice the centroids that are kept
)

func (a *digests) grow(groups int) { a.groups = vector.Extended(a.groups, groups) }
func (a *digests) size() int       { return 48*cap(a.groups) + a.bytes }

func (d *digest) size() int { return 16*cap(d.centroids) + 8*cap(d.pending) }

func (a *digests) add(groups []int32, args []*vector.Vector) {
	for i, x := range args[0].Floats[:len(groups)] {
		if args[0].IsNull(i) {
			continue
		}
		a.fraction = args[1].Floats[i]
		a.take(&a.groups[groups[i]], x)
	}
}

func (a *digests) take(d *digest, x float64) {
	if len(d.pending) >= maxPending {
		a.compress(d, nil)
	}
	a.bytes -= d.size()
	d.pending = append(d.pending, x)
	a.bytes += d.size()
}

// gather returns d's centroids, its pending values and some more centroids, in order and with their weight.
func (a *digests) gather(d *digest, more []centroid) (all []centroid, total float64) {
	slices.Sort(d.pending)
	known := d.centroids
	if len(more) > 0 {
		known = slices.Concat(known, more)
		slices.SortFunc(known, func(p, q centroid) int { return cmp.Compare(p.mean, q.mean) })
	}
	all, total = a.scratch[:0], float64(len(d.pending))
	for _, c := range known {
		total += c.weight
	}
	for _, x := range d.pending {
		for ; len(known) > 0 && known[0].mean < x; known = known[1:] {
			all = append(all, known[0])
		}
		all = append(all, centroid{x, 1})
	}
	all = append(all, known...)
	a.scratch = all
	return all, total
}

func (a *digests) compress(d *digest, more []centroid) {
	all, total := a.gather(d, more)
	a.bytes -= d.size()
	d.centroids, d.pending = d.centroids[:0], d.pending[:0]
	var reached, limit float64
	for i, c := range all {
		if reached+c.weight <= limit && i > 1 && i < len(all)-1 { // the least and the greatest stay exact
			last := &d.centroids[len(d.centroids)-1]
			last.weight += c.weight
			share := c.weight / last.weight
			last.mean = min(max(last.mean*(1-share)+c.mean*share, last.mean), c.mean)
		} else {
			d.centroids = append(d.centroids, c)
			angle := math.Asin(2*reached/total-1) + 2*math.Pi/compression
			limit = total * (math.Sin(min(angle, math.Pi/2)) + 1) / 2
		}
		reached += c.weight
	}
	a.bytes += d.size()
}

func (a *digests) merge(to []int32, from accumulator, at []int32) {
	other := from.(*digests)
	a.fraction = max(a.fraction, other.fraction)
	for i, g := range to {
		more := other.groups[at[i]]
		if len(more.centroids) > 0 {
			a.compress(&a.groups[g], more.centroids)
		}
		for _, x := range more.pending {
			a.take(&a.groups[g], x)
		}
	}
}

func (a *digests) result() (*vector.Vector, error) {
	return floatResults(a.call, len(a.groups), func(i int) (float64, bool) {
		all, total := a.gather(&a.groups[i], nil)
		if total == 0 {
			return 0, false
		}
		// The rank that is wanted, less that of the middle of each centroid in turn.
		rest := a.fraction*(total-1) - (all[0].weight-1)/2
		for ; len(all) > 1; all = all[1:] {
			gap := (all[0].weight + all[1].weight) / 2
			if rest < gap {
				return between(all[0].mean, all[1].mean, max(rest, 0)/gap), true
			}
			rest -= gap
		}
		return all[0].mean, true
	})
}

// between returns the number that lies a share of the way from one to another.
func between(from, to, share float64) float64 {
	if math.IsInf(to-from, 0) {
		return from*(1-share) + to*share
	}
	return from + (to-from)*share
}
