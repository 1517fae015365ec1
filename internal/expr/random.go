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

// NewRandomInteger returns RANDOM(), which is any BIGINT.
func NewRandomInteger() *Expr { return NewCall(randomInteger, types.BigInt) }

// NewRandomFraction returns RAND(), which is at least 0 and less than 1.
func NewRandomFraction() *Expr { return NewCall(randomFraction, types.Double) }
