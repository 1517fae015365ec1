package store

import (
	"iter"
	"sync"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/wire"
)

// packWriter writes blocks to new packs, which are its own until keep or discard. It is safe for concurrent use.
// For a store in memory it is nil, and does nothing.
type packWriter struct {
	folder *folder
	// copies, if set, receives the new addresses, and the blocks stay where they are. Otherwise each moves as soon as
	// it is written, which is only right for blocks that no state refers to yet.
	copies map[*block.Block]block.Address

	mu     sync.Mutex
	packs  []*pack
	open   *pack // the last of them, until it is finished
	buf    []byte
	queued []queuedBlock // the blocks in buf
	err    error
}

type queuedBlock struct {
	block  *block.Block
	length int
	sum    uint32
}

const (
	// writeBytes is how much is gathered for one write. Less than this is not worth a file of its own.
	writeBytes = 1 << 20
	// packBytes is the size at which a pack is ended.
	packBytes = 128 << 20
)

func (s *Store) newPackWriter(t *Table) *packWriter {
	if s.folder == nil || t.temporary {
		return nil
	}
	return &packWriter{folder: s.folder}
}

func (f *folder) newCopier() *packWriter {
	return &packWriter{folder: f, copies: map[*block.Block]block.Address{}}
}

// put writes a block, unless it is in a pack already.
func (f *packWriter) put(b *block.Block) error {
	if f == nil || b.Address().Pack != nil {
		return nil
	}
	data, err := b.Stored()
	if err != nil {
		return err
	}
	return f.write(b, data)
}

func (f *packWriter) putAll(blocks iter.Seq[*block.Block]) error {
	for b := range blocks {
		if err := f.put(b); err != nil {
			return err
		}
	}
	return nil
}

func (f *packWriter) has(b *block.Block) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, ok := f.copies[b]
	return ok
}

func (f *packWriter) write(b *block.Block, data []byte) error {
	q := queuedBlock{b, len(data), wire.Checksum(data)}
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, again := f.copies[b]; again || f.err != nil {
		return f.err
	}
	if f.copies != nil {
		f.copies[b] = block.Address{}
	}
	f.buf = append(f.buf, data...)
	f.queued = append(f.queued, q)
	if len(f.buf) >= writeBytes {
		f.fail(f.flush())
	}
	return f.err
}

func (f *packWriter) fail(err error) {
	if f.err == nil && err != nil {
		f.err = writeError(err)
	}
}

func (f *packWriter) flush() error {
	if len(f.queued) == 0 {
		return nil
	}
	if f.open == nil {
		if err := f.startPack(); err != nil {
			return err
		}
	}
	p := f.open
	offset := p.Size()
	if err := p.Append(f.buf); err != nil {
		return err
	}
	for _, q := range f.queued {
		at := block.Address{Pack: p.Pack, Offset: offset, Length: q.length, Sum: q.sum}
		offset += int64(q.length)
		if f.copies != nil {
			f.copies[q.block] = at
		} else {
			q.block.Move(at)
		}
	}
	f.buf, f.queued = f.buf[:0], nil
	if p.Size() >= packBytes {
		return f.endPack()
	}
	return nil
}

func (f *packWriter) endPack() error {
	p := f.open
	if p == nil {
		return nil
	}
	f.open = nil
	return p.Finish()
}

func (f *packWriter) startPack() error {
	d := f.folder
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return errClosed
	}
	d.lastPack++
	p := &pack{Pack: block.OpenPack(d.fs, d.path(d.lastPack, packSuffix), d.lastPack, 0, d.cache), writing: true}
	d.packs[p.Number] = p
	f.packs = append(f.packs, p)
	f.open = p
	return p.Create()
}

// finish makes all that was put durable.
func (f *packWriter) finish() error {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil {
		f.fail(f.flush())
	}
	if f.err == nil {
		f.fail(f.endPack())
	}
	f.buf = nil
	if len(f.packs) > 0 && f.err == nil {
		f.fail(f.folder.fs.SyncDir(f.folder.dir))
	}
	return f.err
}

// finishIfStarted is finish, except that blocks too few to have been written yet stay in memory.
func (f *packWriter) finishIfStarted() error {
	if f == nil || len(f.packs) == 0 && f.err == nil {
		return nil
	}
	return f.finish()
}

// keep hands the packs over to the folder, as ones that the current log may refer to.
func (f *packWriter) keep() {
	if f == nil {
		return
	}
	f.folder.mu.Lock()
	defer f.folder.mu.Unlock()
	for _, p := range f.packs {
		p.writing = false
		p.needed = max(p.needed, f.folder.logNumber)
	}
	f.packs = nil
}

// discard removes the packs, unless they were kept. Any that cannot be removed are left to maintenance.
func (f *packWriter) discard() {
	if f == nil {
		return
	}
	d := f.folder
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range f.packs {
		// Once the folder is closed, another process may have given the name to a file of its own.
		p.writing = false
		if !d.closed && p.Remove() == nil {
			delete(d.packs, p.Number)
		}
	}
	f.packs = nil
}

// relocate finishes a copier, and moves each block to its copy.
func (f *packWriter) relocate() error {
	defer f.discard()
	if err := f.finish(); err != nil {
		return err
	}
	f.keep()
	for b, at := range f.copies {
		b.Move(at)
	}
	return nil
}

// saveBlocks puts on disk those of some blocks that are still in memory.
func (s *Store) saveBlocks(blocks iter.Seq[*block.Block]) error {
	if s.folder == nil {
		return nil
	}
	f := s.folder.newCopier()
	defer f.discard()
	if err := f.putAll(blocks); err != nil {
		return err
	}
	return f.relocate()
}

// blocks yields all blocks of a layout.
func (l *layout) blocks(yield func(*block.Block) bool) {
	for _, p := range l.parts.items {
		for b := range p.Blocks {
			if !yield(b) {
				return
			}
		}
	}
	for _, runs := range l.allRuns() {
		for _, run := range runs {
			for b := range run.Blocks {
				if !yield(b) {
					return
				}
			}
		}
	}
}

// blocks yields all blocks of the tables in a state's catalog. One that clones share may come several times.
func (st *state) blocks(yield func(*block.Block) bool) {
	for t := range st.catalog.tables {
		for b := range st.version(t.id).layout.blocks {
			if !yield(b) {
				return
			}
		}
	}
}
