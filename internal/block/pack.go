package block

import (
	"errors"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/internal/wire"
)

const packMagic = "FIRNPACK"

// Pack is a file of blocks, end to end after a header. It is opened when first read.
type Pack struct {
	Number uint64

	fs     vfs.FS
	path   string
	cache  *Cache
	size   atomic.Int64
	cached bool // some of its blocks may be; under cache.mu

	mu     sync.RWMutex // held shared while file is in use
	file   vfs.File
	closed error // why it is not to be read again
}

// OpenPack returns a pack that exists already. It does no I/O.
func OpenPack(files vfs.FS, path string, number uint64, size int64, cache *Cache) *Pack {
	p := &Pack{Number: number, fs: files, path: path, cache: cache}
	p.size.Store(size)
	return p
}

// Create makes the file of a new pack, for Append.
func (p *Pack) Create() error {
	f, err := p.fs.Create(p.path)
	if err != nil {
		return err
	}
	p.mu.Lock()
	p.file = f
	p.mu.Unlock()
	var w wire.Writer
	w.Header(packMagic, p.Number)
	return p.Append(w.Buf)
}

// Size returns the length of the file.
func (p *Pack) Size() int64 { return p.size.Load() }

// ExtendTo notes that the file is at least that long.
func (p *Pack) ExtendTo(size int64) {
	if size > p.size.Load() {
		p.size.Store(size)
	}
}

// Append adds to a pack that was just created. One goroutine at a time may call it.
func (p *Pack) Append(data []byte) error {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.file == nil {
		return fs.ErrClosed
	}
	_, err := p.file.WriteAt(data, p.size.Load())
	if err == nil {
		p.size.Add(int64(len(data)))
	}
	return err
}

// Finish makes what was appended durable, and lets go of the file until it is read.
func (p *Pack) Finish() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	f := p.file
	if f == nil {
		return fs.ErrClosed
	}
	p.file = nil
	return errors.Join(f.Sync(), f.Close())
}

func (p *Pack) read(dst []byte, offset int64) error {
	p.mu.RLock()
	for p.file == nil {
		p.mu.RUnlock()
		if err := p.open(); err != nil {
			return err
		}
		p.cache.noteOpen(p)
		p.mu.RLock()
	}
	defer p.mu.RUnlock()
	return p.readAt(p.file, dst, offset)
}

func (p *Pack) readAt(f vfs.File, data []byte, offset int64) error {
	switch n, err := f.ReadAt(data, offset); {
	case n == len(data):
		return nil
	case errors.Is(err, io.EOF):
		return wire.Damaged(p.path, offset+int64(n), "the file ends too soon")
	default:
		return wire.Unreadable(p.path, err)
	}
}

func (p *Pack) open() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed != nil {
		return p.closed
	}
	if p.file != nil {
		return nil
	}
	f, err := p.fs.Open(p.path, false)
	if err != nil {
		return wire.Unreadable(p.path, err)
	}
	header := make([]byte, wire.HeaderSize)
	if err = p.readAt(f, header, 0); err == nil {
		err = wire.CheckHeader(p.path, header, packMagic, p.Number)
	}
	if err != nil {
		return errors.Join(err, f.Close())
	}
	p.file = f
	return nil
}

// Evict gives up the descriptor and the cached blocks of a pack that is unlikely to be read again.
func (p *Pack) Evict() error {
	p.cache.forget(p)
	return p.closeFile()
}

// Close gives up the descriptor and the cached blocks for good: later reads fail with the reason given.
func (p *Pack) Close(reason error) error {
	p.mu.Lock()
	p.closed = reason
	p.mu.Unlock()
	return p.Evict()
}

func (p *Pack) closeFile() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	f := p.file
	if f == nil {
		return nil
	}
	p.file = nil
	return f.Close()
}

// Remove closes the pack and deletes its file.
func (p *Pack) Remove() error {
	_ = p.Close(wire.Unreadable(p.path, fs.ErrNotExist)) // nothing that the file held matters any more
	if err := p.fs.Remove(p.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
