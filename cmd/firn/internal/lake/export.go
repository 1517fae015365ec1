// Package lake writes a query's result as a Parquet file, and a database as folders of them.
//
// A database's export is built beside its folder, with links to the files that have not changed, and the two folders
// are then exchanged in one step. No file's name is ever used for other rows, so a reader that has listed the old
// folder finds either what it listed or no file.
package lake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/vfs"
)

// Counts says how many files an export wrote, and how many it kept of the one before.
type Counts struct{ Written, Kept int64 }

// export is one run.
type export struct {
	Counts
	ctx      context.Context
	snapshot *store.Snapshot

	oldDir, newDir string
	old, new       manifest
}

// Export writes one snapshot of the current database's tables, each as a folder of files. dir is new, empty or an
// earlier export. A failure leaves it as it was.
func Export(ctx context.Context, s *session.Session, dir string) (_ Counts, err error) {
	defer sqlerr.Guard(&err)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return Counts{}, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return Counts{}, err
	}
	work, err := newWorkFolder(dir)
	if err != nil {
		return Counts{}, err
	}
	defer func() { err = errors.Join(err, work.remove()) }()
	e := &export{ctx: ctx, oldDir: dir, newDir: filepath.Join(work.path, "export")}
	if e.old, err = readManifest(dir, work.path); err != nil {
		return Counts{}, err
	}
	if err := e.build(s); err != nil {
		return Counts{}, err
	}
	// Whatever has been put there meanwhile would be lost.
	if _, err := readManifest(dir, work.path); err != nil {
		return Counts{}, err
	}
	return e.Counts, e.publish(work.isInside)
}

func (e *export) build(s *session.Session) error {
	if err := os.Mkdir(e.newDir, 0o777); err != nil {
		return err
	}
	e.snapshot = s.Tx().Read(e.ctx)
	defer e.snapshot.Close()
	e.new = manifest{Tables: map[string]*folder{}, NextFile: e.old.NextFile}
	for _, stored := range s.Instance.Store.Catalog().Database(s.Settings.Database).Tables() {
		t, err := schema.Of(stored)
		if err == nil {
			err = e.exportTable(t)
		}
		if err != nil {
			return fmt.Errorf("table %s: %w", stored.Name(), err)
		}
	}
	if err := e.new.write(e.newDir); err != nil {
		return err
	}
	return syncFolder(e.newDir)
}

func syncFolder(dir string) error { return vfs.OS{}.SyncDir(dir) }

// publish puts the new export in place of the old.
func (e *export) publish(isInside bool) error {
	if isInside {
		return e.moveUp()
	}
	info, err := os.Stat(e.oldDir)
	if err != nil {
		return err
	}
	if err := os.Chmod(e.newDir, info.Mode()); err != nil {
		return err
	}
	if err := exchange(e.newDir, e.oldDir); err != nil {
		return fmt.Errorf("%s cannot be replaced; export into a folder within it: %w", e.oldDir, err)
	}
	return syncFolder(filepath.Dir(e.oldDir))
}

// moveUp publishes a first export table by table, and its manifest last.
func (e *export) moveUp() error {
	for name := range e.new.Tables {
		if err := os.Rename(filepath.Join(e.newDir, name), filepath.Join(e.oldDir, name)); err != nil {
			return err
		}
	}
	if err := os.Rename(filepath.Join(e.newDir, manifestName), filepath.Join(e.oldDir, manifestName)); err != nil {
		return err
	}
	return syncFolder(e.oldDir)
}

// exchangeInSteps is exchange where the system has no such call. For a moment there is no folder at b.
func exchangeInSteps(a, b string) error {
	aside := a + ".old"
	if err := os.Rename(b, aside); err != nil {
		return err
	}
	if err := os.Rename(a, b); err != nil {
		return errors.Join(err, os.Rename(aside, b))
	}
	return nil
}

// folderName escapes as a URL does, and the dots too, so that no name leads out of the folder.
func folderName(table string) string {
	return strings.NewReplacer(".", "%2E", "+", "%20").Replace(url.QueryEscape(table))
}

// workFolder is where an export is built. Its lock keeps out other exports to the same place.
type workFolder struct {
	path     string
	isInside bool // within the export's folder, and not beside it
	lock     *flock.Flock
}

// newWorkFolder makes the work folder for dir, or takes over what an export that was killed has left. For a first
// export into a folder that cannot be replaced, such as a mount point, it is inside.
func newWorkFolder(dir string) (*workFolder, error) {
	name := "." + filepath.Base(dir) + ".firn-export"
	w := &workFolder{path: filepath.Join(filepath.Dir(dir), name)}
	_, err := os.Stat(filepath.Join(dir, manifestName))
	isFirst := err != nil
	if err = makeFolder(w.path); isFirst && (err != nil || !canReplace(dir, w.path)) {
		_ = os.Remove(w.path) // if it was made
		w.path, w.isInside = filepath.Join(dir, name), true
		err = makeFolder(w.path)
	}
	if err != nil {
		return nil, err
	}
	w.lock = flock.New(filepath.Join(w.path, "lock"))
	switch locked, err := w.lock.TryLock(); {
	case err != nil:
		return nil, err
	case !locked:
		return nil, fmt.Errorf("another export to %s is running", dir)
	}
	if err := w.clear(); err != nil {
		return nil, errors.Join(err, w.lock.Unlock())
	}
	return w, nil
}

func makeFolder(path string) error {
	if err := os.Mkdir(path, 0o777); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// canReplace reports whether a folder is on the same file system as another, and is not the working directory.
func canReplace(dir, other string) bool {
	info, err := os.Stat(dir)
	current, _ := os.Stat(".")
	if err != nil || os.SameFile(info, current) {
		return false
	}
	probe, moved := filepath.Join(other, "probe"), filepath.Join(dir, ".probe")
	if makeFolder(probe) != nil {
		return false
	}
	defer func() { _, _ = os.Remove(probe), os.Remove(moved) }() // one of them is there
	return os.Rename(probe, moved) == nil
}

func (w *workFolder) clear() error {
	return errors.Join(os.RemoveAll(filepath.Join(w.path, "export")), os.RemoveAll(filepath.Join(w.path, "export.old")))
}

func (w *workFolder) remove() error {
	err := errors.Join(w.clear(), w.lock.Unlock())
	_, _ = os.Remove(w.lock.Path()), os.Remove(w.path) // unless the next export has begun
	return err
}
