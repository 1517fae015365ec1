package compile

import (
	"slices"
	"sync"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/fulltext"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/postings"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

var searchModes = map[dialect.SearchMode]fulltext.Mode{
	dialect.NaturalSearch:  fulltext.Natural,
	dialect.BooleanSearch:  fulltext.Boolean,
	dialect.ExpandedSearch: fulltext.Expanded,
}

// search is a MATCH of a program.
type search struct {
	table plan.Table
	index fulltext.Index // without its rows
	mode  fulltext.Mode
}

// match binds MATCH … AGAINST.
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
	index := &t.Indexes[at]
	s := &search{table: table, mode: searchModes[mode]}
	s.index.Columns = t.Positions(index.ColumnNames())
	s.index.Tokenizer = postings.NewTokenizer(index.TextParser(), t.Columns[columns[0]].Type.Collation)
	fn := expr.NewSearch("match " + index.Name + " " + string(mode))
	if b.program.searches == nil {
		b.program.searches = map[*expr.Function]*search{}
	}
	b.program.searches[fn] = s
	return expr.NewCall(fn, types.Double, id, text), nil
}

// searcher runs each search of a stream once, on the rows that the table's scan sees. It implements expr.Searcher.
type searcher struct {
	stream *Stream
	mu     sync.RWMutex
	ranks  map[searchKey]expr.Ranks
}

type searchKey struct {
	fn   *expr.Function
	text string
}

// Search implements expr.Searcher.
func (r *searcher) Search(fn *expr.Function, text string) (expr.Ranks, error) {
	key := searchKey{fn, text}
	r.mu.RLock()
	ranks := r.ranks[key]
	r.mu.RUnlock()
	if ranks != nil {
		return ranks, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if ranks := r.ranks[key]; ranks != nil {
		return ranks, nil
	}
	ranks, err := r.stream.program.searches[fn].run(r.stream, text)
	if err == nil {
		r.ranks[key] = ranks
	}
	return ranks, err
}

func (s *search) run(stream *Stream, text string) (expr.Ranks, error) {
	reader, err := stream.snapshot.OpenAsRead(s.table)
	if err != nil {
		return nil, err
	}
	index := s.index
	if index.Partitions, err = reader.Partitions(); err != nil {
		return nil, err
	}
	index.Rows = reader.Rows()
	return index.Search(stream.ctx, text, s.mode)
}
