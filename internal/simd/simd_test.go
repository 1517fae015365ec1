package simd

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// trials runs a check on lengths around those of vectors and batches.
func trials(check func(random *rand.Rand, n int)) {
	for seed := range uint64(40) {
		for _, n := range []int{0, 1, 7, 8, 9, 16, 63, 64, 100, MaxRows - 1, MaxRows} {
			check(rand.New(rand.NewPCG(seed, uint64(n))), n)
		}
	}
}

func filled[T any](n int, value func() T) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = value()
	}
	return s
}

// numbers have a random number of bits, and sometimes one of them is extreme.
func numbers(random *rand.Rand, n int) []int64 {
	shift := random.IntN(64)
	s := filled(n, func() int64 { return int64(random.Uint64()) >> shift })
	if n > 0 && random.IntN(3) == 0 {
		s[random.IntN(n)] = []int64{math.MinInt64, math.MaxInt64, 1 << 32, 1 << valueBits}[random.IntN(4)]
	}
	return s
}

func positions(n int) []int32 {
	next := int32(0)
	return filled(n, func() int32 { next += 3; return next })
}

func TestArithmeticIsExactOrGivesUp(t *testing.T) {
	for name, op := range map[string]struct {
		kernel func(dst, a, b []int64) bool
		exact  func(z, x, y *big.Int) *big.Int
	}{"+": {Add, (*big.Int).Add}, "-": {Subtract, (*big.Int).Sub}, "*": {Multiply, (*big.Int).Mul}} {
		answered := 0
		trials(func(random *rand.Rand, n int) {
			a, b := numbers(random, n), numbers(random, n)
			got, want, fits := make([]int64, n), make([]int64, n), true
			for i := range want {
				exact := op.exact(new(big.Int), big.NewInt(a[i]), big.NewInt(b[i]))
				want[i], fits = exact.Int64(), fits && exact.IsInt64()
			}
			ok := op.kernel(got, a, b)
			answered += bit(ok && n >= 8)
			if ok && (!fits || !slices.Equal(got, want)) || !ok && fits && name != "*" {
				t.Fatalf("%v %s %v = %v, %v", a, name, b, got, ok)
			}
		})
		if answered < 40 {
			t.Errorf("%s answered only %d times", name, answered)
		}
	}
}

func TestSelect(t *testing.T) {
	trials(func(random *rand.Rand, n int) {
		x, y := numbers(random, n), numbers(random, n)
		for i := range n / 3 {
			y[3*i] = x[3*i]
		}
		for c := Less; c <= NotEqual; c++ {
			sel, want := positions(n), []int32{}
			for k, row := range sel {
				if []bool{x[k] < y[k], x[k] >= y[k], x[k] == y[k], x[k] != y[k]}[c] {
					want = append(want, row)
				}
			}
			if got := Select(c, x, y, sel, sel); !slices.Equal(got, want) {
				t.Fatalf("comparison %d of %v and %v keeps %v, want %v", c, x, y, got, want)
			}
		}
	})
}

// near returns words in and around a range, in order or not, and a few whose low half alone lies within it.
func near(random *rand.Rand, n int, lo int64, width uint64) []int64 {
	words := filled(n, func() int64 { return lo - 3 + random.Int64N(int64(width)+6) })
	if random.IntN(2) == 0 {
		slices.Sort(words)
	}
	for range n / 50 {
		words[random.IntN(n)] += 1 << 32 * (random.Int64N(5) - 2)
	}
	return words
}

func TestBitmapKeep(t *testing.T) {
	trials(func(random *rand.Rand, n int) {
		b := Bitmap{Lo: int64(random.Uint64()), Cells: random.Uint64N(2 << random.IntN(14))}
		b.Words = make([]uint64, b.Cells/64+1)
		has := map[int64]bool{}
		for cell := range b.Cells {
			if random.IntN(2) == 0 {
				b.Words[cell/64] |= 1 << (cell % 64)
				has[b.Lo+int64(cell)] = true
			}
		}
		values, sel, want := near(random, n, b.Lo, b.Cells), positions(n), []int32{}
		for k, row := range sel {
			if has[values[k]] {
				want = append(want, row)
			}
		}
		if got := b.Keep(values, sel, sel); !slices.Equal(got, want) {
			t.Fatalf("%+v keeps %v of %v, want %v", b, got, values, want)
		}
	})
}

func TestTranslate(t *testing.T) {
	trials(func(random *rand.Rand, n int) {
		lowest := random.Int32N(4) - 1
		table := filled(1+random.IntN(2<<random.IntN(8)), func() int32 { return lowest + random.Int32N(9) })
		codes := filled(n, func() uint32 { return random.Uint32N(uint32(len(table))) })
		got, want, wantLeast := make([]int64, n), make([]int64, n), int32(1)
		for i, code := range codes {
			want[i], wantLeast = int64(table[code])-1, min(wantLeast, table[code])
		}
		if least := Translate(got, table, codes); least != wantLeast || !slices.Equal(got, want) {
			t.Fatalf("%v in %v: %v, at least %d", codes, table, got, least)
		}
	})
}

func TestLocate(t *testing.T) {
	trials(func(random *rand.Rand, n int) {
		a := Axis{Lo: random.Int64() / 2, Null: math.MinInt64, Width: random.Uint64N(99), Stride: 1 + random.Int32N(99)}
		words := near(random, n, a.Lo, a.Width)
		if random.IntN(2) == 0 && a.Width > 0 {
			words = filled(n, func() int64 { return a.Lo + random.Int64N(int64(a.Width)) })
		}
		for range n / 5 {
			words[random.IntN(n)] = a.Null
		}
		cells := filled(n, func() int32 { return random.Int32N(a.Stride) })
		before := slices.Clone(cells)
		all := a.Locate(cells, words)
		for i, word := range words {
			isWithin := word >= a.Lo && word < a.Lo+int64(a.Width)
			want := before[i] + int32(bit(isWithin))*int32(word-a.Lo+1)*a.Stride
			if hasCell := isWithin || word == a.Null; hasCell && cells[i] != want || !hasCell && cells[i] >= 0 {
				t.Fatalf("%+v puts %d at %d", a, word, cells[i])
			}
		}
		if all == slices.ContainsFunc(cells, func(cell int32) bool { return cell < 0 }) {
			t.Fatalf("%+v says %v of %v", a, all, cells)
		}
	})
}

func TestSumsAndCounts(t *testing.T) {
	trials(func(random *rand.Rand, n int) {
		count := 1 + random.IntN(FewGroups>>random.IntN(5))
		groups, values := filled(n, func() int32 { return random.Int32N(int32(count)) }), numbers(random, n)
		var got, want Totals
		fits := true
		for i, g := range groups {
			want.Sums[g] += values[i]
			want.Counts[g]++
			fits = fits && values[i] >= -1<<valueBits && values[i] < 1<<valueBits
		}
		if ok := got.Sum(count, groups, values); ok != fits || ok && got != want {
			t.Fatalf("%v by %v: %v, %v; want %v", values, groups, got, ok, want)
		}
		counts := make([]int64, count)
		Count(counts, groups)
		if !slices.Equal(counts, want.Counts[:count]) {
			t.Fatalf("%v are counted as %v", groups, counts)
		}
	})
}

func TestFlags(t *testing.T) {
	trials(func(random *rand.Rand, n int) {
		from, gap, next := random.IntN(99), int32(1)<<random.IntN(8), int32(0)
		sel := filled(n, func() int32 { next += 1 + random.Int32N(gap); return next })
		flags := Flags(filled((from+int(next))/8+1+random.IntN(40), func() byte { return byte(random.Uint32()) }))
		got, want, wantKept := make([]bool, n), make([]bool, n), []int32{}
		for k, i := range sel {
			row := from + int(i)
			want[k] = flags[row/8]&(1<<(row%8)) != 0
			if !want[k] {
				wantKept = append(wantKept, i)
			}
		}
		flags.Gather(got, from, sel)
		if kept := flags.Drop(from, sel); !slices.Equal(got, want) || !slices.Equal(kept, wantKept) {
			t.Fatalf("from %d on: %v and %v, want %v and %v", from, got, kept, want, wantKept)
		}
	})
}
