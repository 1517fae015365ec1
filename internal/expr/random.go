package expr

import (
	"math/rand/v2"
	"sync"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Random is the source of RAND() and RANDOM() for a connection whose seed is fixed.
type Random struct {
	mu     sync.Mutex
	source *rand.Rand
}

// NewRandom returns a source that repeats for a seed.
func NewRandom(seed uint64) *Random { return &Random{source: rand.New(rand.NewPCG(seed, 0))} }

// Uint64 returns the next number. A nil Random has no fixed seed.
func (r *Random) Uint64() uint64 {
	if r == nil {
		return rand.Uint64()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.source.Uint64()
}

// seededRand is RAND(seed), with MySQL's generator. A constant seed starts one sequence; any other starts one for each
// row.
func seededRand(args []*Expr) RowFunc {
	const modulus = 0x3FFFFFFF
	var a, b uint64
	started := false
	return total(func(v []types.Value) types.Value {
		if !started || args[0].Op != Const {
			seed := uint32(v[0].Int())
			a = uint64(seed*0x10001+55555555) % modulus
			b = uint64(seed*0x10000001) % modulus
			started = true
		}
		a = (3*a + b) % modulus
		b = (a + b + 33) % modulus
		return types.FloatValue(float64(a) / modulus)
	})
}

// randomKernel computes RANDOM() or RAND(), with a generator of its own that it seeds for each batch.
type randomKernel struct {
	seeds *Random
	form  vector.Form
	out   vector.Vector
}

func (k *randomKernel) Eval(b *vector.Batch, sel []int32) (*vector.Vector, error) {
	source := rand.NewPCG(k.seeds.Uint64(), 0)
	k.out.Reset(k.form, count(b, sel))
	if k.form == vector.Ints {
		for i := range k.out.Ints {
			k.out.Ints[i] = int64(source.Uint64())
		}
		return &k.out, nil
	}
	for i := range k.out.Floats {
		k.out.Floats[i] = fraction(source.Uint64())
	}
	return &k.out, nil
}

func fraction(bits uint64) float64 { return float64(bits>>11) / (1 << 53) }

var (
	randomInteger = &Function{Name: "random", Volatility: Volatile,
		Row: func(env *Env, _ []types.Value) (types.Value, error) {
			return types.IntValue(int64(env.Random.Uint64())), nil
		}}
	randomFraction = &Function{Name: "rand", Volatility: Volatile,
		Row: func(env *Env, _ []types.Value) (types.Value, error) {
			return types.FloatValue(fraction(env.Random.Uint64())), nil
		}}
)

func init() {
	define(0, 0, func([]*Expr) (*Expr, error) { return NewCall(randomInteger, types.BigInt), nil }, "random")
	define(0, 1, func(a []*Expr) (*Expr, error) {
		if len(a) == 0 {
			return NewCall(randomFraction, types.Double), nil
		}
		seeded := &Function{Name: "rand", Volatility: Volatile, SeesNulls: true, Serial: true, Prepare: seededRand}
		return NewCall(seeded, types.Double, asCount(a[0])), nil
	}, "rand")
}
