// Package vfs is the file system as storage sees it. All of a database's I/O goes through it, so that tests can
// crash or fail any single operation.
package vfs

import (
	"errors"
	"io"
	"path/filepath"
	"runtime"
	"syscall"
)

// ErrLocked means that someone else holds a lock that conflicts with the one asked for.
var ErrLocked = errors.New("locked by another process")

// FS is a file system. A new, renamed or removed name survives power loss only after SyncDir.
type FS interface {
	// Create makes an empty file that only its owner may use, replacing any of that name.
	Create(name string) (File, error)
	Open(name string, writable bool) (File, error)
	Remove(name string) error
	// Rename replaces to atomically.
	Rename(from, to string) error
	// MakeDir makes a folder and its parents, durably, if they are missing.
	MakeDir(dir string) error
	List(dir string) ([]string, error)
	SyncDir(dir string) error
	// Lock takes an advisory lock without waiting. An exclusive lock creates the file; a shared one writes nothing.
	Lock(name string, shared bool) (io.Closer, error)
}

// File is an open file, safe for concurrent use. What is written survives power loss only after Sync.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Truncate(size int64) error
	Sync() error
}

// ReadFile returns the whole content of a file.
func ReadFile(fs FS, name string) (data []byte, err error) {
	f, err := fs.Open(name, false)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	data = make([]byte, size)
	n, err := f.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// WriteFile creates a file and syncs its content, though not its name.
func WriteFile(fs FS, name string, data []byte) error {
	f, err := fs.Create(name)
	if err != nil {
		return err
	}
	if _, err = f.WriteAt(data, 0); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// TempSuffix ends the name of a file that Publish has not finished.
const TempSuffix = ".tmp"

// Publish writes a file so that a crash leaves all of it or none. After an error it may or may not exist.
func Publish(fs FS, name string, data []byte) error {
	err := WriteFile(fs, name+TempSuffix, data)
	if err == nil {
		err = fs.Rename(name+TempSuffix, name)
	}
	if err != nil {
		_ = fs.Remove(name + TempSuffix) // if it stays, it is only litter
		return err
	}
	return fs.SyncDir(filepath.Dir(name))
}

// Size returns the length of a file.
func Size(fs FS, name string) (size int64, err error) {
	f, err := fs.Open(name, false)
	if err != nil {
		return 0, err
	}
	size, err = f.Size()
	return size, errors.Join(err, f.Close())
}

// IsFull reports whether an error says that the disk or the user's quota is full.
func IsFull(err error) bool {
	const windowsDiskFull = syscall.Errno(112)
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		runtime.GOOS == "windows" && errors.Is(err, windowsDiskFull)
}
