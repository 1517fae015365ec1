package session

import (
	"errors"
	"io"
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

// NoLocalFileError says that the client offers no file of the name, so that file_dir may be tried.
type NoLocalFileError struct{ Cause error }

func (e *NoLocalFileError) Error() string { return e.Cause.Error() }

// OpenToLoad opens the file of a LOAD DATA, and reports whether it comes from the client.
func (s *Session) OpenToLoad(path string, local bool) (_ io.ReadCloser, isClients bool, _ error) {
	if local && s.Options.OpenLocal != nil {
		f, err := s.Options.OpenLocal(path)
		if _, isMissing := errors.AsType[*NoLocalFileError](err); !isMissing {
			return f, true, err
		}
		if s.Options.FileDir == "" {
			return nil, false, sqlerr.ErrOptionPreventsStatement.New(
				"SQL may not reach files: %v, and file_dir is not set in the DSN", err)
		}
	}
	f, _, err := s.OpenFile(path)
	return f, false, err
}
