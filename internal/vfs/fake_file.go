package vfs

import (
	"io"
	"io/fs"
	"slices"
)

// sector is the unit that a disk writes whole or not at all.
const sector = 512

type inode struct {
	data    []byte
	durable []byte
	edits   []edit // not yet synced, in order
}

// edit writes data at offset, or with no data sets the size to offset.
type edit struct {
	offset int
	data   []byte
}

func (e edit) apply(file []byte) []byte {
	end := e.offset + len(e.data)
	if end > len(file) {
		file = append(file, make([]byte, end-len(file))...)
	}
	if e.data == nil {
		return file[:end]
	}
	copy(file[e.offset:], e.data)
	return file
}

func (n *inode) edit(e edit) {
	n.data = e.apply(n.data)
	n.edits = append(n.edits, e)
}

func (n *inode) crash(survives func() bool) *inode {
	data := slices.Clone(n.durable)
	for _, e := range n.edits {
		if survives() {
			data = e.apply(data)
		}
	}
	return &inode{data: data, durable: slices.Clone(data)}
}

type fakeFile struct {
	fs       *Fake
	name     string
	node     *inode
	writable bool
	closed   bool
}

func (f *fakeFile) usable(kind string, writes bool) error {
	switch {
	case f.closed:
		return &fs.PathError{Op: kind, Path: f.name, Err: fs.ErrClosed}
	case writes && !f.writable:
		return &fs.PathError{Op: kind, Path: f.name, Err: fs.ErrPermission}
	}
	return nil
}

func (f *fakeFile) ReadAt(p []byte, offset int64) (int, error) {
	defer f.fs.mu.Unlock()
	if err := f.fs.enter("read", f.name); err != nil {
		return 0, err
	}
	if err := f.usable("read", false); err != nil {
		return 0, err
	}
	n := copy(p, f.node.data[min(int(offset), len(f.node.data)):])
	f.fs.read += int64(n)
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// WriteAt writes half of p if it is to fail, as a disk that fills up would.
func (f *fakeFile) WriteAt(p []byte, offset int64) (int, error) {
	defer f.fs.mu.Unlock()
	failure := f.fs.enter("write", f.name)
	if err := f.usable("write", true); err != nil {
		return 0, err
	}
	if failure != nil {
		p = p[:len(p)/2]
	}
	for at, rest := int(offset), slices.Clone(p); len(rest) > 0; {
		n := min(len(rest), sector-at%sector)
		f.node.edit(edit{at, rest[:n]})
		at, rest = at+n, rest[n:]
	}
	return len(p), failure
}

func (f *fakeFile) Truncate(size int64) error {
	defer f.fs.mu.Unlock()
	if err := f.fs.enter("truncate", f.name); err != nil {
		return err
	}
	if err := f.usable("truncate", true); err != nil {
		return err
	}
	f.node.edit(edit{offset: int(size)})
	return nil
}

// Sync forgets the pending writes if it fails, as Linux does: they stay readable, but no later Sync saves them.
func (f *fakeFile) Sync() error {
	defer f.fs.mu.Unlock()
	failure := f.fs.enter("sync", f.name)
	if err := f.usable("sync", true); err != nil {
		return err
	}
	if failure == nil {
		for _, e := range f.node.edits {
			f.node.durable = e.apply(f.node.durable)
		}
	}
	f.node.edits = nil
	return failure
}

func (f *fakeFile) Size() (int64, error) {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	return int64(len(f.node.data)), f.usable("stat", false)
}

func (f *fakeFile) Close() error {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if err := f.usable("close", false); err != nil {
		return err
	}
	f.closed = true
	f.fs.handles--
	return nil
}
