package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/firndb/firn/internal/store/wal"
	"github.com/firndb/firn/internal/vfs"
)

// Backup writes the latest commit, without history, to a folder that is new or empty. Commits go on meanwhile. The
// folder does not open as a database until the backup is complete.
func (s *Store) Backup(ctx context.Context, dir string) error {
	return catchPanic(func() error { return s.backup(ctx, dir) })
}

func (s *Store) backup(ctx context.Context, dir string) (err error) {
	if s.closed.Load() {
		return errClosed
	}
	if err := s.Refresh(); err != nil {
		return err
	}
	f := newFolder(s.opts.FS, dir, 0)
	defer func() { err = errors.Join(err, f.close()) }()
	if err := f.claimEmpty(); err != nil {
		return err
	}
	if err := s.copyTo(ctx, f); err != nil {
		return err
	}
	if err := cmp.Or(f.fs.Remove(filepath.Join(dir, unfinishedName)), f.fs.SyncDir(dir)); err != nil {
		return f.writeError(err)
	}
	return nil
}

func (s *Store) copyTo(ctx context.Context, f *folder) (err error) {
	defer s.pin().release()
	st := *s.visible.Load()
	st.catalog = &Catalog{databases: st.catalog.databases}
	st.seq = 0
	st.time = max(st.time, s.now())

	copier := f.newCopier()
	defer copier.discard()
	for b := range st.blocks {
		if copier.has(b) {
			continue
		}
		data, err := b.Stored()
		if err == nil {
			err = cmp.Or(copier.write(b, data), ctx.Err())
		}
		if err != nil {
			return err
		}
	}
	if err := cmp.Or(copier.finish(), ctx.Err()); err != nil {
		return err
	}
	const number = 1
	if f.log, err = wal.Create(f.fs, f.path(number, logSuffix), number, 1, true); err != nil {
		err = f.writeError(err)
	} else if _, err = f.writeManifest(number, &st, st.catalog.lastTable(), copier.copies); err == nil {
		copier.keep()
		return nil
	}
	for _, suffix := range []string{manifestSuffix, logSuffix} {
		_ = f.fs.Remove(f.path(number, suffix)) // it may never have been made
	}
	return err
}

// claimEmpty locks a folder in which there is nothing yet. Before all else it leaves a mark there, without which a
// backup that was cut short would open as a new database.
func (f *folder) claimEmpty() error {
	if err := f.fs.MakeDir(f.dir); err != nil {
		return fmt.Errorf("cannot use %s for a backup: %w", f.dir, err)
	}
	empty := func() error {
		files, err := f.list()
		if err != nil {
			return fmt.Errorf("cannot use %s for a backup: %w", f.dir, err)
		}
		if len(files.numbers) > 0 || len(files.foreign) > 0 {
			return fmt.Errorf("cannot use %s for a backup: it is not empty", f.dir)
		}
		return nil
	}
	if err := empty(); err != nil {
		return err
	}
	if err := cmp.Or(vfs.WriteFile(f.fs, filepath.Join(f.dir, unfinishedName), nil), f.fs.SyncDir(f.dir)); err != nil {
		return f.writeError(err)
	}
	if err := f.acquire(); err != nil {
		return err
	}
	return empty()
}
