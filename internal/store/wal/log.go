package wal

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/internal/wire"
)

// Log appends to one file. After its first failure it writes nothing more, because nobody can tell what a failed
// write or sync left on the disk.
type Log struct {
	Number uint64

	file      vfs.File
	sync      bool
	flushed   atomic.Int64
	allocated int64 // the size of the file; belongs to whoever is flushing

	mu       sync.Mutex
	done     sync.Cond // a flush has ended
	flushing bool
	queued   []byte // the records from end-len(queued) on
	spare    []byte
	end      int64
	synced   int64
	err      error
}

// Create makes an empty log, durably. Unless sync is set, Flush leaves its records with the operating system.
func Create(fs vfs.FS, path string, number, first uint64, sync bool) (*Log, error) {
	var w wire.Writer
	w.Header(magic, number)
	w.Fixed64(first)
	w.Fixed32(wire.Checksum(w.Buf[wire.HeaderSize:]))
	if err := vfs.Publish(fs, path, w.Buf); err != nil {
		return nil, err
	}
	return Resume(fs, path, number, Content{End: start}, sync)
}

// Resume opens a log to append after its content, cuts off whatever follows, and makes the rest durable.
func Resume(fs vfs.FS, path string, number uint64, content Content, sync bool) (*Log, error) {
	f, err := fs.Open(path, true)
	if err != nil {
		return nil, err
	}
	end := content.End
	size, err := f.Size()
	if err == nil && size > start {
		// After a sync has failed, the system may serve bytes that it no longer means to write.
		if _, err = f.WriteAt(content.unsure, end-int64(len(content.unsure))); err == nil {
			err = f.Truncate(end)
		}
		if err == nil {
			err = f.Sync()
		}
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	l := &Log{Number: number, file: f, sync: sync, allocated: end, end: end, synced: end}
	l.done.L = &l.mu
	l.flushed.Store(end)
	return l, nil
}

// Append queues a record of at most MaxRecord bytes, and returns the offset of its end.
func (l *Log) Append(record []byte) (end int64) {
	sum := wire.Checksum(record)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queued = append(appendFrame(l.queued, l.Number, l.end, frame{uint32(len(record)), l.synced, sum}), record...)
	l.end += frameSize + int64(len(record))
	return l.end
}

// End returns the offset after the last record appended.
func (l *Log) End() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.end
}

// Empty reports whether the log has no record.
func (l *Log) Empty() bool { return l.End() == start }

// Flushed returns the offset up to which Flush has succeeded.
func (l *Log) Flushed() int64 { return l.flushed.Load() }

// Err returns the failure that stopped the log.
func (l *Log) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// Flush returns once the records up to end are written. One caller writes for all who are waiting.
func (l *Log) Flush(end int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.flushed.Load() < end {
		switch {
		case l.err != nil:
			return l.err
		case l.flushing:
			l.done.Wait()
		default:
			l.flush(l.sync)
		}
	}
	return nil
}

// Sync makes every record durable, whatever the log's setting. No Append may run beside it.
func (l *Log) Sync() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.flushing {
		l.done.Wait()
	}
	if l.err == nil && l.synced < l.end {
		l.flush(true)
	}
	return l.err
}

// maxSpare is the largest buffer that is kept for reuse.
const maxSpare = 1 << 20

var errInterrupted = errors.New("a write to the log was interrupted")

// flush is called with mu held, and lets go of it meanwhile.
func (l *Log) flush(sync bool) {
	data, end := l.queued, l.end
	err := errInterrupted // if the write panics
	l.flushing = true
	l.queued, l.spare = l.spare, nil
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		l.flushing = false
		l.err = err
		if err == nil {
			l.flushed.Store(end)
			if sync {
				l.synced = end
			}
		}
		if cap(data) <= maxSpare {
			l.spare = data[:0]
		}
		l.done.Broadcast()
	}()
	offset := end - int64(len(data))
	if err = l.write(data, offset); err == nil && sync {
		err = l.file.Sync()
	}
	if err != nil && l.file.Truncate(offset) == nil {
		// These commits are about to be reported as failed, so they had better not turn up after a reopen.
		_ = l.file.Sync()
	}
}

// The bounds on how far ahead a file is filled with zeros.
const (
	minGrowth = 16 << 10
	maxGrowth = 256 << 10
)

func (l *Log) write(data []byte, offset int64) error {
	if end := offset + int64(len(data)); end > l.allocated {
		if l.sync && len(data) < maxGrowth/4 {
			// A sync that changes the file's size costs the file system a journal commit of its own.
			data = append(data, make([]byte, min(max(end, minGrowth), maxGrowth))...)
		}
		l.allocated = offset + int64(len(data))
	}
	_, err := l.file.WriteAt(data, offset)
	return err
}

// Close releases the file, and the zeros after its records. No flush may be under way.
func (l *Log) Close() error {
	if end := l.Flushed(); l.allocated > end {
		_ = l.file.Truncate(end) // readers ignore the zeros
	}
	return l.file.Close()
}
