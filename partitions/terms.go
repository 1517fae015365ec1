package partitions

import (
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/postings"
	"github.com/firndb/firn/internal/vector"
	"github.com/firndb/firn/internal/wire"
)

// terms is a column's part of a full-text index: the rows of each term, and a Bloom filter that spares most searches
// for a rare term even a look at those. It is made with the partition, and so is merged when partitions are.
type terms struct{ postings, filter *block.Block }

func buildTerms(f *Field, parser postings.Parser, v *vector.Vector) terms {
	lists, keys := postings.NewTokenizer(parser, f.Type.Collation).Build(v)
	filter := newBloom(len(keys))
	for _, key := range keys {
		filter.add(xxhash.Sum64String(key))
	}
	var w wire.Writer
	w.Len(len(filter))
	wire.PutArray(&w, filter)
	return terms{lists, block.New(w.Buf)}
}

func (c *column) addTerms(f *Field, v *vector.Vector) {
	for parser := range postings.Parsers {
		if f.Searched.Has(parser) && c.terms[parser].postings == nil {
			c.terms[parser] = buildTerms(f, parser, v)
		}
	}
}

// lacks reports whether no term has a key. It does not read the filter for the sake of a few searches.
func (t *terms) lacks(key string) bool {
	if !t.filter.IsWorthLoading() {
		return false
	}
	filter, err := block.Load(t.filter, parseBloom)
	return err == nil && !filter.mayHave(xxhash.Sum64String(key))
}

func parseBloom(r *wire.Reader) bloom {
	b := wire.Array[uint64](r, r.UpTo(math.MaxInt32))
	r.Require(len(b) > 0 && len(b)%bloomWords == 0)
	return b
}

type termsKey struct {
	column uint32
	parser postings.Parser
}

// termsOf makes those that p was written without, and keeps them in memory.
func (p *Partition) termsOf(fields []Field, position int, parser postings.Parser) (*terms, error) {
	f := &fields[position]
	if p.source == nil {
		if c := p.find(f, position); c != nil && c.terms[parser].postings != nil {
			return &c.terms[parser], nil
		}
	}
	key := termsKey{f.ID, parser}
	if t, ok := p.madeTerms.Load(key); ok {
		return t.(*terms), nil
	}
	v, err := p.valuesOf(fields, position)
	if err != nil {
		return nil, err
	}
	t := buildTerms(f, parser, v)
	p.madeTerms.Store(key, &t)
	return &t, nil
}

func (p *Partition) valuesOf(fields []Field, position int) (*vector.Vector, error) {
	if p.source != nil {
		return p.source(position), nil
	}
	return p.Decode(fields, position)
}

// Search visits the rows of partition i that have a term in a column, or any term that begins so. Deleted rows count.
//
// For the engine.
func (s *Set) Search(i, col int, parser postings.Parser, key string, prefix bool, visit postings.Visit) error {
	p := s.Partition(i)
	t, err := p.termsOf(s.fields, col, parser)
	if err != nil || !prefix && t.lacks(key) {
		return err
	}
	return postings.Lookup(t.postings, p.rows, key, prefix, visit)
}

// LacksTerms reports whether p was written before one of the fields' full-text indexes was there.
//
// For the engine.
func (p *Partition) LacksTerms(fields []Field) bool {
	for i := range fields {
		if p.lacksTermsOf(&fields[i], i) {
			return true
		}
	}
	return false
}

func (p *Partition) lacksTermsOf(f *Field, position int) bool {
	for parser := range postings.Parsers {
		if !f.Searched.Has(parser) {
			continue
		}
		if c := p.find(f, position); c == nil || c.terms[parser].postings == nil {
			return true
		}
	}
	return false
}

// WithTerms returns p with the terms that it lacks, and their new blocks.
//
// For the engine.
func (p *Partition) WithTerms(fields []Field) (_ *Partition, added []*block.Block, err error) {
	r := p.Revise(fields)
	for i := range fields {
		f := &fields[i]
		if !p.lacksTermsOf(f, i) {
			continue
		}
		v, err := p.Decode(fields, i)
		if err != nil {
			return nil, nil, err
		}
		old := p.find(f, i)
		if old == nil {
			r.Replace(i, v)
			continue
		}
		c := *old
		c.addTerms(f, v)
		shared := slices.Collect(old.blocks)
		isShared := func(b *block.Block) bool { return slices.Contains(shared, b) }
		r.blocks = append(r.blocks, slices.DeleteFunc(slices.Collect(c.blocks), isShared)...)
		r.put(c)
	}
	return r.to, r.blocks, nil
}
