package lake

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// manifestName begins with a dot, so that other engines pass it over, and no table's folder can have it.
const manifestName = ".firn-export.json"

// manifest says which partitions each file of an export holds.
type manifest struct {
	Tables map[string]*folder // by the folder's name
	// NextFile is above the number of any file that an earlier export has had.
	NextFile int
}

type folder struct{ Files []file }

type file struct {
	Name       string
	Bytes      int64
	Partitions []string // their fingerprints
}

// readManifest returns an empty manifest for an empty folder. It refuses one that holds anything that no export wrote,
// other than the work folder.
func readManifest(dir, work string) (m manifest, _ error) {
	text, err := os.ReadFile(filepath.Join(dir, manifestName))
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return m, fmt.Errorf("the earlier export in %s cannot be read: %w", dir, err)
	}
	return m, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		switch {
		case filepath.Join(dir, path) == work:
			return fs.SkipDir
		case err != nil || path == "." || path == manifestName || m.has(path):
			return err
		}
		return fmt.Errorf("%s is not empty: it holds %s, which is no part of an export", dir, path)
	})
}

func (m *manifest) has(path string) bool {
	table, name, isFile := strings.Cut(path, "/")
	f := m.Tables[table]
	return f != nil && (!isFile || slices.ContainsFunc(f.Files, func(f file) bool { return f.Name == name }))
}

func (m *manifest) write(dir string) error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return create(filepath.Join(dir, manifestName), func(f *os.File) error {
		_, err := f.Write(text)
		return err
	})
}

// create makes a new file, which is on the disk once it returns.
func create(path string, write func(*os.File) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err := write(f); err != nil {
		return errors.Join(err, f.Close())
	}
	return errors.Join(f.Sync(), f.Close())
}
