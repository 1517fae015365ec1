package backend

import (
	"slices"
	"sync"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/fulltext"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

var searchModes = map[dialect.SearchMode]fulltext.Mode{
	dialect.NaturalSearch:  fulltext.Natural,
	dialect.BooleanSearch:  fulltext.Boolean,
	dialect.ExpandedSearch: fulltext.Expanded,
}

func hasMatch(tree sqlparser.SQLNode) bool { return has[*dialect.MatchExpr](tree) }

// match binds MATCH … AGAINST. The search runs once, on the statement's snapshot, when the first row asks for its rank.
func (b *binder) match(
	table plan.Table, columns []int, mode dialect.SearchMode, id, search *expr.Expr,
) (*expr.Expr, error) {
	t, err := schema.Of(table.(*store.Table))
	if err != nil {
		return nil, err
	}
	sorted := func(positions []int) []int { return slices.Sorted(slices.Values(positions)) }
	at := slices.IndexFunc(t.Indexes, func(index schema.Index) bool {
		return index.Kind == "fulltext" && slices.Equal(sorted(t.Positions(index.ColumnNames())), sorted(columns))
	})
	if at < 0 {
		return nil, sqlerr.ErrFTMatchingKeyNotFound.New("Can't find FULLTEXT index matching the column list")
	}
	index := fulltext.Index{
		Columns: t.Positions(t.Indexes[at].ColumnNames()), Collation: t.Columns[columns[0]].Type.Collation,
	}
	source := b.source
	var once sync.Once
	var ranks map[int64]float32
	var failure error
	b.program.once = true
	return expr.NewCall(&expr.Function{Name: "match " + t.Indexes[at].Name + " " + string(mode),
		Volatility: expr.Stable, SeesNulls: true, Fails: true,
		Row: func(env *expr.Env, args []types.Value) (types.Value, error) {
			once.Do(func() {
				var reader plan.Reader
				if reader, failure = source.Open(table); failure != nil {
					return
				}
				if index.Partitions, failure = reader.Partitions(); failure == nil {
					index.Rows = reader.Rows()
					ranks, failure = index.Search(env.Ctx, args[1].Str(), searchModes[mode])
				}
			})
			if args[0].IsNull() {
				return types.FloatValue(0), failure
			}
			return types.FloatValue(float64(ranks[args[0].Int()])), failure
		}}, types.Double, id, search), nil
}
