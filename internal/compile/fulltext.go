package compile

import (
	"context"
	"slices"
	"sync"

	"github.com/firndb/firn/internal/catalog/schema"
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

// match binds MATCH … AGAINST. The search runs once, on the statement's snapshot, when the first row asks for its rank.
func (b *binder) match(
	table plan.Table, columns []int, mode dialect.SearchMode, id, text *expr.Expr,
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
	s := &search{source: b.source, table: table, mode: searchModes[mode]}
	s.index.Columns = t.Positions(t.Indexes[at].ColumnNames())
	s.index.Collation = t.Columns[columns[0]].Type.Collation
	b.program.singleUse = true
	return expr.NewCall(&expr.Function{
		Name:       "match " + t.Indexes[at].Name + " " + string(mode),
		Volatility: expr.Stable,
		SeesNulls:  true,
		Fails:      true,
		Row:        s.rank,
	}, types.Double, id, text), nil
}

// search is one run of a full-text search.
type search struct {
	source plan.Source
	table  plan.Table
	index  fulltext.Index
	mode   fulltext.Mode

	once  sync.Once
	ranks map[int64]float32 // by row id
	err   error
}

func (s *search) rank(env *expr.Env, args []types.Value) (types.Value, error) {
	id, text := args[0], args[1]
	s.once.Do(func() { s.ranks, s.err = s.run(env.Ctx, text.Str()) })
	if id.IsNull() {
		return types.FloatValue(0), s.err
	}
	return types.FloatValue(float64(s.ranks[id.Int()])), s.err
}

func (s *search) run(ctx context.Context, text string) (map[int64]float32, error) {
	reader, err := s.source.Open(s.table)
	if err != nil {
		return nil, err
	}
	if s.index.Partitions, err = reader.Partitions(); err != nil {
		return nil, err
	}
	s.index.Rows = reader.Rows()
	return s.index.Search(ctx, text, s.mode)
}
