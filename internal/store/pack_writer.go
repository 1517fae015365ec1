package store

import (
	"iter"
	"sync"

	"github.com/firndb/firn/internal/block"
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
	block *block.Block
	at    block.Address // without its pack and offset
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
func (w *packWriter) put(b *block.Block) error {
	if w == nil || b.Address().Pack != nil {
		return nil
	}
	data, err := b.Stored()
	if err != nil {
		return err
	}
	return w.write(b, data)
}

func (w *packWriter) putAll(blocks iter.Seq[*block.Block]) error {
	for b := range blocks {
		if err := w.put(b); err != nil {
			return err
		}
	}
	return nil
}

func (w *packWriter) has(b *block.Block) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, ok := w.copies[b]
	return ok
}

func (w *packWriter) write(b *block.Block, stored block.Stored) error {
	q := queuedBlock{b, stored.Address()}
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, again := w.copies[b]; again || w.err != nil {
		return w.err
	}
	if w.copies != nil {
		w.copies[b] = block.Address{}
	}
	w.buf = append(w.buf, stored.Data...)
	w.queued = append(w.queued, q)
	if len(w.buf) >= writeBytes {
		w.fail(w.flush())
	}
	return w.err
}

func (w *packWriter) fail(err error) {
	if w.err == nil && err != nil {
		w.err = w.folder.writeError(err)
	}
}

func (w *packWriter) flush() error {
	if len(w.queued) == 0 {
		return nil
	}
	if w.open == nil {
		if err := w.startPack(); err != nil {
			return err
		}
	}
	p := w.open
	offset := p.Size()
	if err := p.Append(w.buf); err != nil {
		return err
	}
	for _, q := range w.queued {
		at := q.at
		at.Pack, at.Offset = p.Pack, offset
		offset += int64(at.Length)
		if w.copies != nil {
			w.copies[q.block] = at
		} else {
			q.block.Move(at)
		}
	}
	w.buf, w.queued = w.buf[:0], nil
	if p.Size() >= packBytes {
		return w.endPack()
	}
	return nil
}

func (w *packWriter) endPack() error {
	p := w.open
	if p == nil {
		return nil
	}
	w.open = nil
	return p.Finish()
}

func (w *packWriter) startPack() error {
	f := w.folder
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return errClosed
	}
	f.lastPack++
	p := &pack{Pack: block.OpenPack(f.fs, f.path(f.lastPack, packSuffix), f.lastPack, 0, f.cache), writing: true}
	f.packs[p.Number] = p
	w.packs = append(w.packs, p)
	w.open = p
	return p.Create()
}

// finish makes all that was put durable.
func (w *packWriter) finish() error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.fail(w.flush())
	}
	if w.err == nil {
		w.fail(w.endPack())
	}
	w.buf = nil
	if len(w.packs) > 0 && w.err == nil {
		w.fail(w.folder.fs.SyncDir(w.folder.dir))
	}
	return w.err
}

// finishIfStarted is finish, except that blocks too few to have been written yet stay in memory.
func (w *packWriter) finishIfStarted() error {
	if w == nil || len(w.packs) == 0 && w.err == nil {
		return nil
	}
	return w.finish()
}

// keep hands the packs over to the folder, as ones that the latest state may use. History keeps them only
// once a record or a manifest refers to them.
func (w *packWriter) keep() {
	if w == nil {
		return
	}
	w.folder.mu.Lock()
	defer w.folder.mu.Unlock()
	for _, p := range w.packs {
		p.writing = false
		p.used = w.folder.logNumber
		if w.copies != nil { // the blocks of a past state may have moved here
			p.needed = max(p.needed, p.used)
		}
	}
	w.packs = nil
}

// discard removes the packs, unless they were kept. Any that cannot be removed are left to maintenance.
func (w *packWriter) discard() {
	if w == nil {
		return
	}
	f := w.folder
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range w.packs {
		// Once the folder is closed, another process may have given the name to a file of its own.
		p.writing = false
		if !f.closed && p.Remove() == nil {
			delete(f.packs, p.Number)
		}
	}
	w.packs = nil
}

// relocate finishes a copier, and moves each block to its copy.
func (w *packWriter) relocate() error {
	defer w.discard()
	if err := w.finish(); err != nil {
		return err
	}
	w.keep()
	for b, at := range w.copies {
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
