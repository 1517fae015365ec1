package function

import (
	"sync/atomic"
	"time"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

func random(*call) (*expr.Expr, error) { return expr.NewRandomInteger(), nil }

func rand(c *call) (*expr.Expr, error) {
	if len(c.args) == 0 {
		return expr.NewRandomFraction(), nil
	}
	seeded := &expr.Function{
		Name: c.name, Volatility: expr.Volatile, SeesNulls: true, Serial: true, Prepare: seededRand,
	}
	return expr.NewCall(seeded, types.Double, c.args...), nil
}

// seededRand is RAND(seed), with MySQL's generator. A constant seed starts one sequence; any other starts one for each
// row.
func seededRand(args []*expr.Expr) expr.RowFunc {
	const modulus = 0x3FFFFFFF
	var a, b uint64
	started := false
	return expr.Infallible(func(v []types.Value) types.Value {
		if !started || args[0].Op != expr.Const {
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

// UUID_SHORT counts for the whole process, so that two databases in it never give the same number.
var (
	processStart = uint64(time.Now().Unix())
	shortUUIDs   atomic.Uint64
)

// uuidShort is not borrowed, because go-mysql-server's takes server_id from variables that the host may change.
func uuidShort(c *call) (*expr.Expr, error) {
	const serverID = 1
	e := scalar(c.name, types.BigUint, func([]types.Value) types.Value {
		return types.UintValue(serverID<<56 + processStart<<24 + shortUUIDs.Add(1))
	})
	e.Fn.Volatility = expr.Volatile
	return e, nil
}
