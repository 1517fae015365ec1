package exec

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// spool keeps rows in order: in memory while the limit allows, and else all of them in a file.
type spool struct {
	f       *frame
	types   []types.Type
	counter *counter
	loads   bool // its rows will be loaded and indexed, which takes more memory than keeping them

	mu      sync.Mutex
	chunks  []chunk
	rows    int64
	weight  int64
	account account
	file    *spillFile
	onDisk  atomic.Bool // file is set
}

// chunk is at most vector.BatchRows rows of a spool.
type chunk struct {
	batch *vector.Batch // nil if they are in the file
	extent
	rows, morsel int
	weight       int64
}

func (f *frame) newSpool(columns []types.Type, c *counter) *spool {
	s := &spool{f: f, types: columns, counter: c, account: account{memory: f.Memory}}
	f.hold(s)
	return s
}

func (s *spool) close() {
	s.account.close()
	if s.file != nil {
		s.file.close()
	}
	s.chunks, s.file = nil, nil
}

// collect returns a spool of an input's values, for the operator that c counts for, and frees what the input held.
func (f *frame) collect(input plan.Node, values []*expr.Expr, c *counter, loads bool) (*spool, error) {
	s := f.newSpool(expr.Types(values), c)
	s.loads = loads
	defer f.release(f.mark())
	src, err := f.openValues(c, input, values)
	if err != nil {
		return nil, err
	}
	return s, s.fill(src)
}

// fill appends all of src.
func (s *spool) fill(src source) error {
	before := len(s.chunks)
	_, err := drain(s.f, src, drainPlan{workers: s.f.workersFor(src), counter: s.counter}, s.writer)
	if err != nil {
		return err
	}
	s.sortChunks(before)
	return nil
}

// sortChunks puts the chunks from one on, which several workers have added, in the order of their morsels.
func (s *spool) sortChunks(from int) {
	slices.SortStableFunc(s.chunks[from:], func(a, b chunk) int { return cmp.Compare(a.morsel, b.morsel) })
}

// spoolWriter adds rows to a spool for one worker, and puts small batches together.
type spoolWriter struct {
	*spool
	pending *vector.Batch
	buffer  []byte
}

func (s *spool) writer() *spoolWriter { return &spoolWriter{spool: s} }

func (w *spoolWriter) add(b *vector.Batch, morsel int) error { return w.addRows(b, nil, morsel) }

// addRows adds b's rows at the positions sel, or all if it is nil.
func (w *spoolWriter) addRows(b *vector.Batch, sel []int32, morsel int) error {
	n := b.Len
	if sel != nil {
		n = len(sel)
	}
	if w.pending == nil {
		w.pending = vector.NewBatch(w.types)
	}
	if w.pending.Len+n > vector.BatchRows {
		if err := w.endMorsel(morsel); err != nil {
			return err
		}
	}
	if w.pending.Len == 0 && sel == nil && n > vector.BatchRows/2 {
		return w.store(b, morsel)
	}
	w.pending.AppendBatch(b, sel)
	return nil
}

func (w *spoolWriter) endMorsel(morsel int) error {
	if w.pending == nil || w.pending.Len == 0 {
		return nil
	}
	defer w.pending.Clear()
	return w.store(w.pending, morsel)
}

func (w *spoolWriter) store(b *vector.Batch, morsel int) (err error) {
	c := chunk{rows: b.Len, morsel: morsel, weight: w.weigh(b)}
	if !w.onDisk.Load() && w.account.tryGrow(c.weight) {
		c.batch = b.Clone()
	}
	if c.batch == nil {
		if err := w.write(b, &c); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if c.batch != nil && w.file != nil { // another worker has evicted the rows meanwhile
		if c.extent, err = w.file.write(b, &w.buffer); err != nil {
			return err
		}
		c.batch = nil
	}
	w.counter.spilled.Add(c.length)
	w.chunks = append(w.chunks, c)
	w.rows += int64(c.rows)
	w.weight += c.weight
	return nil
}

// write puts a chunk's rows in the file. Workers do so side by side.
func (w *spoolWriter) write(b *vector.Batch, c *chunk) (err error) {
	w.mu.Lock()
	if w.file == nil {
		err = w.evict(&w.buffer)
	}
	w.mu.Unlock()
	if err == nil {
		c.extent, err = w.file.write(b, &w.buffer)
	}
	return err
}

// weigh estimates the memory that b's rows will take, with the dictionaries that they keep alive.
func (s *spool) weigh(b *vector.Batch) int64 {
	if s.account.memory == nil {
		return 0
	}
	size := b.Size()
	for _, v := range b.Cols {
		if v.Form == vector.Codes {
			size += b.Len * (16 + len(v.Str(0))) * min(len(v.Dict.Strs), morselRows) / morselRows
		}
	}
	if s.loads {
		size += size/2 + 32*b.Len
	}
	return int64(size + 200*len(b.Cols))
}

// evict moves the rows to a file, where later ones follow. The caller holds mu, or is the only user.
func (s *spool) evict(buffer *[]byte) (err error) {
	if s.file, err = s.f.newSpillFile(); err != nil {
		return err
	}
	s.onDisk.Store(true)
	for i := range s.chunks {
		c := &s.chunks[i]
		if c.extent, err = s.file.write(c.batch, buffer); err != nil {
			return err
		}
		c.batch = nil
		s.counter.spilled.Add(c.length)
	}
	s.account.close()
	return nil
}

// spooled returns an empty spool that keeps its rows in a file from the start.
func (f *frame) spooled(columns []types.Type, c *counter) (*spool, error) {
	s := f.newSpool(columns, c)
	s.loads = true
	return s, s.evict(nil)
}

// fits reports whether the rows may be loaded, and if so takes the memory for that.
func (s *spool) fits() bool { return s.file == nil || s.account.tryGrow(s.weight) }

// load returns some of the chunks as one batch. Chunks in memory are used up.
func (s *spool) load(chunks []chunk) (*vector.Batch, error) {
	if len(chunks) == 1 && chunks[0].batch != nil {
		return chunks[0].batch, nil
	}
	all := vector.NewBatch(s.types)
	for _, c := range chunks {
		all.Len += c.rows
	}
	if s.file == nil {
		return all, s.f.inParallel(len(all.Cols), all.Len*len(all.Cols), func(column int) {
			s.shareDictionary(chunks, column, all.Len)
			for _, c := range chunks {
				s.f.checkCancelNow()
				all.Cols[column].AppendVector(c.batch.Cols[column], nil)
				all.Cols[column].Reserve(all.Len + 1) // a join may add a row of NULLs
				*c.batch.Cols[column] = vector.Vector{}
			}
		})
	}
	var buffer []byte
	part := emptyBatch(len(s.types))
	for _, c := range chunks {
		if err := cmp.Or(s.f.interrupted(), s.file.read(part, c.extent, c.rows, &buffer)); err != nil {
			return nil, err
		}
		for column, v := range all.Cols {
			v.AppendVector(part.Cols[column], nil)
			v.Reserve(all.Len + 1)
		}
	}
	return all, nil
}

// maxSharedEntries is the most dictionary entries that are worth uniting.
const maxSharedEntries = 1 << 16

// shareDictionary recodes a column of chunks in memory by one dictionary, if theirs are small beside the rows. What
// follows then works once for each entry.
func (s *spool) shareDictionary(chunks []chunk, column, rows int) {
	if slices.ContainsFunc(chunks, func(c chunk) bool { return c.batch.Cols[column].Form != vector.Codes }) {
		return
	}
	recodings, entries := map[*vector.Dict][]uint32{}, 0
	for _, c := range chunks {
		if d := c.batch.Cols[column].Dict; recodings[d] == nil {
			recodings[d], entries = []uint32{}, entries+len(d.Strs)
		}
	}
	if len(recodings) < 2 || entries > min(rows/2, maxSharedEntries) {
		return
	}
	shared, codes := &vector.Dict{}, map[string]uint32{}
	for _, c := range chunks {
		s.f.checkCancelNow()
		v := c.batch.Cols[column]
		recoding := recodings[v.Dict]
		for _, entry := range v.Dict.Strs[len(recoding):] {
			code, known := codes[entry]
			if !known {
				code = uint32(len(shared.Strs))
				shared.Strs = append(shared.Strs, entry)
				codes[entry] = code
			}
			recoding = append(recoding, code)
		}
		for i, code := range v.Codes {
			v.Codes[i] = recoding[code]
		}
		recodings[v.Dict], v.Dict = recoding, shared
	}
}

// source reads some of the columns. Any number of sources may read a spool at once.
func (s *spool) source(columns []int) source {
	size := morselBatches(s.rows)
	return source{morsels: (len(s.chunks) + size - 1) / size, rows: s.rows, reader: func(*worker) reader {
		return &spoolReader{spool: s, size: size, columns: columns}
	}}
}

func (s *spool) all() source { return s.source(firstPositions(len(s.types))) }

type spoolReader struct {
	spool   *spool
	size    int // chunks in a morsel
	columns []int
	left    []chunk
	buffer  []byte
	read    *vector.Batch
	out     vector.Batch
}

func (r *spoolReader) start(morsel int) error {
	r.left = r.spool.chunks[morsel*r.size:]
	r.left = r.left[:min(len(r.left), r.size)]
	return nil
}

func (r *spoolReader) next() (*vector.Batch, error) {
	if len(r.left) == 0 {
		return nil, nil
	}
	c := r.left[0]
	r.left = r.left[1:]
	if c.batch == nil {
		if r.read == nil {
			r.read = emptyBatch(len(r.spool.types))
		}
		if err := r.spool.file.read(r.read, c.extent, c.rows, &r.buffer); err != nil {
			return nil, err
		}
		c.batch = r.read
	}
	r.out.Cols, r.out.Len = pick(r.out.Cols, c.batch.Cols, r.columns), c.rows
	return &r.out, nil
}

// reset empties s for new rows.
func (s *spool) reset() {
	s.close()
	s.rows, s.weight = 0, 0
	s.onDisk.Store(false)
}
