package session

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/firndb/firn/internal/sqlerr"
)

// FileRoot opens file_dir, and returns path relative to it. The root keeps links from leading out.
func (s *Session) FileRoot(path string) (*os.Root, string, error) {
	dir := s.Options.FileDir
	if dir == "" {
		return nil, "", sqlerr.ErrOptionPreventsStatement.New(
			"SQL may not reach files: set file_dir in the DSN to the folder that it may use")
	}
	name := path
	var err error
	if filepath.IsAbs(path) {
		name, err = filepath.Rel(dir, path)
	}
	if err != nil || !filepath.IsLocal(name) {
		return nil, "", sqlerr.ErrOptionPreventsStatement.New("The file '%s' is not within file_dir", path)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, "", sqlerr.ErrFileNotFound.New("Can't open file_dir: %w", err)
	}
	return root, name, nil
}

// OpenFile opens a regular file in file_dir for reading, and returns its size.
func (s *Session) OpenFile(path string) (*os.File, int64, error) {
	root, name, err := s.FileRoot(path)
	if err != nil {
		return nil, 0, err
	}
	defer root.Close() //nolint:errcheck // it is only a folder's handle
	info, err := root.Stat(name)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	}
	var f *os.File
	if err == nil {
		f, err = root.Open(name)
	}
	if err != nil {
		return nil, 0, sqlerr.ErrFileNotFound.New("File '%s' cannot be read: %w", path, err)
	}
	return f, info.Size(), nil
}
