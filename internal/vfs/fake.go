package vfs

import (
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
)

// Op describes an operation that a Fake is about to do.
type Op struct {
	Kind string // create, open, remove, rename, mkdir, list, syncdir, lock, read, write, truncate or sync
	Name string
}

// Mutates reports whether the operation can change what a crash leaves behind.
func (o Op) Mutates() bool { return o.Kind != "read" && o.Kind != "open" && o.Kind != "list" }

// Fake is a file system in memory that knows which of its contents would survive power loss.
type Fake struct {
	mu      sync.Mutex
	hook    func(Op) error
	names   map[string]*inode
	durable map[string]*inode
	renames []naming // not yet synced, in order
	locks   map[string]int
	handles int
	read    int64
}

// naming is one atomic change of names: a creation has no from, and a removal no to.
type naming struct {
	from, to string
	node     *inode
}

func (n naming) apply(names map[string]*inode) {
	delete(names, n.from)
	if n.to != "" {
		names[n.to] = n.node
	}
}

// NewFake returns an empty file system.
func NewFake() *Fake {
	return &Fake{names: map[string]*inode{}, durable: map[string]*inode{}, locks: map[string]int{}}
}

// SetHook has hook called before each operation. An error that it returns fails the operation.
func (f *Fake) SetHook(hook func(Op) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hook = hook
}

// Crash returns what power loss might leave: each unsynced sector and name survives with the chance keep, whatever
// became of those before it. With keep at 1 it is what the death of the process leaves. f itself is unchanged.
func (f *Fake) Crash(rng *rand.Rand, keep float64) *Fake {
	f.mu.Lock()
	defer f.mu.Unlock()
	survives := func() bool { return rng.Float64() < keep }
	names := maps.Clone(f.durable)
	for _, n := range f.renames {
		if survives() {
			n.apply(names)
		}
	}
	after := NewFake()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		node := names[name].crash(survives)
		after.names[name], after.durable[name] = node, node
	}
	return after
}

// Handles returns the number of files and locks that are open.
func (f *Fake) Handles() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.handles
}

// Bytes returns the size of all files.
func (f *Fake) Bytes() (n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, node := range f.names {
		n += len(node.data)
	}
	return n
}

// enter consults the hook and then locks f, whether or not the operation is to fail.
func (f *Fake) enter(kind, name string) error {
	f.mu.Lock()
	hook := f.hook
	if hook == nil {
		return nil
	}
	f.mu.Unlock()
	defer f.mu.Lock()
	if err := hook(Op{kind, name}); err != nil {
		return &fs.PathError{Op: kind, Path: name, Err: err}
	}
	return nil
}

// find calls enter, and then returns a file that must exist.
func (f *Fake) find(kind, name string) (*inode, error) {
	if err := f.enter(kind, name); err != nil {
		return nil, err
	}
	if node := f.names[name]; node != nil {
		return node, nil
	}
	return nil, &fs.PathError{Op: kind, Path: name, Err: fs.ErrNotExist}
}

func (f *Fake) name(n naming) {
	n.apply(f.names)
	f.renames = append(f.renames, n)
}

// Create implements FS.
func (f *Fake) Create(name string) (File, error) {
	defer f.mu.Unlock()
	if err := f.enter("create", name); err != nil {
		return nil, err
	}
	node := &inode{}
	f.name(naming{to: name, node: node})
	f.handles++
	return &fakeFile{fs: f, name: name, node: node, writable: true}, nil
}

// Open implements FS.
func (f *Fake) Open(name string, writable bool) (File, error) {
	defer f.mu.Unlock()
	node, err := f.find("open", name)
	if err != nil {
		return nil, err
	}
	f.handles++
	return &fakeFile{fs: f, name: name, node: node, writable: writable}, nil
}

// Remove implements FS.
func (f *Fake) Remove(name string) error {
	defer f.mu.Unlock()
	_, err := f.find("remove", name)
	if err == nil {
		f.name(naming{from: name})
	}
	return err
}

// Rename implements FS.
func (f *Fake) Rename(from, to string) error {
	defer f.mu.Unlock()
	node, err := f.find("rename", from)
	if err == nil {
		f.name(naming{from, to, node})
	}
	return err
}

// MakeDir implements FS. In a Fake every folder exists.
func (f *Fake) MakeDir(dir string) error {
	defer f.mu.Unlock()
	return f.enter("mkdir", dir)
}

// List implements FS.
func (f *Fake) List(dir string) (names []string, err error) {
	defer f.mu.Unlock()
	if err := f.enter("list", dir); err != nil {
		return nil, err
	}
	for name := range f.names {
		if filepath.Dir(name) == filepath.Clean(dir) {
			names = append(names, filepath.Base(name))
		}
	}
	slices.Sort(names)
	return names, nil
}

// SyncDir implements FS.
func (f *Fake) SyncDir(dir string) error {
	defer f.mu.Unlock()
	if err := f.enter("syncdir", dir); err != nil {
		return err
	}
	f.renames = slices.DeleteFunc(f.renames, func(n naming) bool {
		here := filepath.Dir(max(n.from, n.to)) == filepath.Clean(dir)
		if here {
			n.apply(f.durable)
		}
		return here
	})
	return nil
}

// Lock implements FS.
func (f *Fake) Lock(name string, shared bool) (io.Closer, error) {
	defer f.mu.Unlock()
	if err := f.enter("lock", name); err != nil {
		return nil, err
	}
	if f.names[name] == nil {
		if shared {
			return nil, &fs.PathError{Op: "lock", Path: name, Err: fs.ErrNotExist}
		}
		f.name(naming{to: name, node: &inode{}})
	}
	weight := -1
	if shared {
		weight = 1
	}
	if held := f.locks[name]; held < 0 || held > 0 && !shared {
		return nil, ErrLocked
	}
	f.locks[name] += weight
	f.handles++
	return fakeLock{f, name, weight}, nil
}

type fakeLock struct {
	fs     *Fake
	name   string
	weight int
}

func (l fakeLock) Close() error {
	l.fs.mu.Lock()
	defer l.fs.mu.Unlock()
	l.fs.locks[l.name] -= l.weight
	l.fs.handles--
	return nil
}

// BytesRead returns how much has been read from all files so far.
func (f *Fake) BytesRead() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.read
}
