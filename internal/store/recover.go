package store

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/firndb/firn/internal/store/wal"
	"github.com/firndb/firn/internal/wire"
)

// openFolder returns the latest state in the folder, which is empty if the folder was.
func (s *Store) openFolder(empty *state) (st *state, err error) {
	f := newFolder(s.opts.FS, s.opts.Dir, s.opts.CacheBytes)
	s.folder = f
	defer func() {
		if err != nil {
			err = errors.Join(err, s.maintenance.stop(), s.follower.close(), f.close())
		}
	}()
	if s.opts.ReadOnly {
		err = catchPanic(func() (err error) {
			st, err = s.follow()
			return err
		})
		return st, err
	}
	if err := f.fs.MakeDir(f.dir); err != nil {
		return nil, fmt.Errorf("cannot use %s as a database's folder: %w", f.dir, err)
	}
	// The first look leaves no lock file in a folder that is no database. Only the second, under the lock, is to be
	// relied on.
	if _, err := f.inspect(false); err != nil {
		return nil, err
	}
	if err := f.acquire(); err != nil {
		return nil, err
	}
	files, err := f.inspect(false)
	if err != nil {
		return nil, err
	}
	if len(files.numbers[manifestSuffix]) == 0 {
		return empty, s.create(empty, files)
	}
	err = catchPanic(func() (err error) {
		if st, err = s.recover(files); err == nil && st.format1 {
			st, err = s.migrate(st)
		}
		return err
	})
	return st, err
}

// inspect lists the folder, and refuses one that is neither a database nor fit to become one.
func (f *folder) inspect(readOnly bool) (listing, error) {
	files, err := f.list()
	switch {
	case err != nil:
		return files, fmt.Errorf("cannot use %s as a database's folder: %w", f.dir, err)
	case files.isUnfinishedBackup:
		return files, fmt.Errorf("%s holds a backup that was not finished, and cannot be opened: make it again", f.dir)
	case len(files.numbers[manifestSuffix]) > 0:
		return files, nil
	case len(files.foreign) > 0:
		return files, fmt.Errorf("%s is not a Firn database, and is not empty: it holds %s", f.dir, files.foreign[0])
	case readOnly:
		return files, fmt.Errorf("%s holds no Firn database, and readonly does not create one", f.dir)
	}
	return files, nil
}

func (s *Store) create(st *state, files listing) (err error) {
	f := s.folder
	// A crash during creation leaves at most an empty first log.
	logs := files.numbers[logSuffix]
	unfinished := len(files.numbers[packSuffix]) == 0 && (len(logs) == 0 || slices.Equal(logs, []uint64{1}))
	if unfinished && len(logs) > 0 {
		content, err := wal.Read(f.fs, f.path(1, logSuffix), 1)
		if err != nil {
			return err
		}
		unfinished = len(content.Records) == 0
	}
	if !unfinished {
		return fmt.Errorf("the database in %s is %w: it has no %s file", f.dir, wire.ErrDamaged, manifestSuffix)
	}
	if f.log, err = wal.Create(f.fs, f.path(1, logSuffix), 1, 1, !s.opts.NoSync); err != nil {
		return f.writeError(err)
	}
	size, err := f.writeManifest(1, st, 0, nil)
	if err != nil {
		return err
	}
	f.logNumber = 1
	f.advance(s, generation{1, commitPoint{st.seq, st.time}})
	s.setLogLimit(size)
	return nil
}

// recover loads the newest manifest and replays the logs after it. An older manifest is never a way around a damaged
// one, since the damage might then go unnoticed.
func (s *Store) recover(files listing) (*state, error) {
	f, number := s.folder, files.newestManifest()
	m, err := s.readManifest(number)
	if err != nil {
		return nil, err
	}
	s.lastTable.Store(m.lastTable)
	for _, p := range m.packs {
		f.pack(p.number, p.size).needed = p.needed
	}
	f.adopt(s, m.generations(number, files))
	s.setLogLimit(m.size)
	st, last, err := s.replayLogs(m.state, number, files.numbers[logSuffix])
	if err != nil {
		return nil, err
	}
	f.logNumber = last.number
	// If only the process died, what it last did to the folder is not durable yet, and is about to be built on.
	if err = f.fs.SyncDir(f.dir); err == nil {
		err = f.removeStrays(files)
	}
	if err == nil {
		f.log, err = wal.Resume(f.fs, f.path(f.logNumber, logSuffix), f.logNumber, last.Content, !s.opts.NoSync)
	}
	if err != nil {
		return nil, f.writeError(err)
	}
	return st, nil
}

// generations returns those of a manifest's history whose files are all there, and last its own.
func (m *manifest) generations(number uint64, files listing) (whole []generation) {
	for _, g := range m.older {
		whole = append(whole, g)
		hasManifest := slices.Contains(files.numbers[manifestSuffix], g.number)
		if !hasManifest || !slices.Contains(files.numbers[logSuffix], g.number) {
			whole = nil
		}
	}
	return append(whole, generation{number, commitPoint{m.state.seq, m.state.time}})
}

// numberedLog is what the log of a number holds.
type numberedLog struct {
	wal.Content
	number uint64
}

// replayLogs applies the logs from number on, and returns the last that counts. For a reader an empty one does not,
// since the writer may have failed to move on to it.
func (s *Store) replayLogs(st *state, number uint64, logs []uint64) (_ *state, last numberedLog, _ error) {
	f, next := s.folder, number
	later := slices.DeleteFunc(slices.Clone(logs), func(n uint64) bool { return n <= number })
	for _, n := range append([]uint64{number}, later...) {
		path := f.path(n, logSuffix)
		content, err := wal.Read(f.fs, path, n)
		if err != nil {
			return nil, last, err
		}
		if n != next {
			return nil, last, wire.Unreadable(f.path(next, logSuffix), fs.ErrNotExist)
		}
		next++
		if content.First != st.seq+1 {
			if n != number && len(content.Records) == 0 && n == logs[len(logs)-1] {
				break // a checkpoint made it, and failed before putting it to use
			}
			return nil, last, wire.Damaged(f.path(max(n-1, number), logSuffix), last.End,
				"commits are missing after this point")
		}
		for _, record := range content.Records {
			var d *decoder
			if st, d, err = s.replay(st, path, content.Version, record); err != nil {
				return nil, last, err
			}
			f.need(d.packs, n)
			raise(&s.lastTable, d.lastTable)
		}
		if n == number || len(content.Records) > 0 || !s.opts.ReadOnly {
			last = numberedLog{content, n}
		}
	}
	return st, last, nil
}

func commitPointOf(record wal.Record) commitPoint {
	r := wire.NewReader(wire.View(record.Data))
	return commitPoint{r.Uint(), r.Int()}
}

// replay returns the state after a record, and the decoder that read it.
func (s *Store) replay(st *state, path string, format int, record wal.Record) (*state, *decoder, error) {
	// The copy keeps a row that lives on from holding the whole log in memory.
	d := &decoder{Reader: wire.NewReader(string(record.Data)), folder: s.folder, format: format}
	next := *st
	next.seq, next.time = d.Uint(), d.Int()
	for d.Require(next.seq == st.seq+1) && d.Left() > 0 {
		o := d.op(&next)
		if d.Err() == nil {
			if err := o.apply(s, &next); err != nil {
				return nil, nil, fmt.Errorf("cannot replay file %s at offset %d: %w", path, record.Offset, err)
			}
		}
	}
	if d.Err() != nil {
		return nil, nil, wire.Damaged(path, record.Offset, d.Err().Error())
	}
	return &next, d, nil
}

// removeStrays removes what work that never finished has left behind.
func (f *folder) removeStrays(files listing) error {
	strays := files.unneeded
	for _, n := range files.numbers[packSuffix] {
		f.lastPack = max(f.lastPack, n)
		if f.packs[n] == nil {
			strays = append(strays, f.path(n, packSuffix))
		}
	}
	for _, n := range files.numbers[logSuffix] {
		if n > f.logNumber {
			strays = append(strays, f.path(n, logSuffix))
		}
	}
	for _, path := range strays {
		if err := f.fs.Remove(path); err != nil {
			return err
		}
	}
	return nil
}
