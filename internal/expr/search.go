package expr

import (
	"github.com/firndb/firn/internal/types"
)

// Ranks is the relevance of the rows that a full-text search has found, by row id. That of any other row is 0.
type Ranks = map[int64]float32

// Searcher runs the full-text searches of a statement.
type Searcher interface {
	Search(fn *Function, text string) (Ranks, error)
}

// NewSearch returns the function of a MATCH, which takes a row's id and the text to search for.
func NewSearch(name string) *Function {
	fn := &Function{Name: name, Volatility: Stable, SeesNulls: true, Fails: true, Searches: true}
	fn.Row = func(env *Env, args []types.Value) (types.Value, error) {
		id, text := args[0], args[1]
		ranks, err := env.Searcher.Search(fn, text.Str())
		if id.IsNull() {
			return types.FloatValue(0), err
		}
		return types.FloatValue(float64(ranks[id.Int()])), err
	}
	return fn
}

// maxFoundRows is the most rows of a search that are listed to prune by. More are in nearly every partition.
const maxFoundRows = 1 << 14

// RestrictToFound returns the row ids outside of which a comparison of a search's relevance with a constant is false.
// The comparison must still be made.
func RestrictToFound(cond *Expr, env *Env) (Restriction, bool) {
	if cond.Op != Compare || cond.Args[0].Op != Call || cond.Args[1].Op != Const {
		return Restriction{}, false
	}
	call, bound := cond.Args[0], cond.Args[1].Value
	if !call.Fn.Searches || call.Args[0].Op != Column || call.Args[1].Op != Const {
		return Restriction{}, false
	}
	if holdsForOthers := comparisonDomain(call.Type, cond.Cmp, bound,
		true).Contains(types.FloatValue(0)); holdsForOthers {
		return Restriction{}, false
	}
	ranks, err := env.Searcher.Search(call.Fn, call.Args[1].Value.Str())
	if err != nil || len(ranks) > maxFoundRows { // a row that reaches the call will meet the error
		return Restriction{}, false
	}
	ids := make([]types.Range, 0, len(ranks))
	for id := range ranks {
		ids = append(ids, types.Point(types.IntValue(id)))
	}
	return Restriction{call.Args[0], types.NewDomain(call.Args[0].Type, false, ids...)}, true
}
