// Package fileset finds the files that a name, a folder or a pattern stands for.
package fileset

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Find returns, in order, the files of fsys that a pattern matches, in which ** stands for any folders. A file's name
// stands for that file, and a folder's for all within it that match inFolder.
//
// Beyond the pattern's fixed part, it passes over names that begin with a dot, and over what Spark leaves beside its
// data, such as _SUCCESS and _temporary: names that begin with an underscore, and have no extension and no =.
func Find(fsys fs.FS, pattern, inFolder string) ([]string, error) {
	base := path.Clean(pattern)
	switch info, err := fs.Stat(fsys, base); {
	case err == nil && !info.IsDir():
		return []string{base}, nil
	case err == nil:
		pattern = "**/" + inFolder
	case !strings.ContainsAny(pattern, "*?[{"):
		return nil, withoutPath(err)
	default:
		base, pattern = doublestar.SplitPattern(base)
	}
	within, err := fs.Sub(fsys, base)
	if err != nil {
		return nil, withoutPath(err)
	}
	names, err := doublestar.Glob(within, pattern,
		doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return hidden(name) > hidden(pattern) })
	if len(names) == 0 {
		return nil, errors.New("no file matches")
	}
	for i, name := range names {
		names[i] = path.Join(base, name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// hidden counts the parts of a path that are passed over unless a pattern spells them out.
func hidden(name string) (parts int) {
	for part := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_") && !strings.ContainsAny(part, "=.") {
			parts++
		}
	}
	return parts
}

func withoutPath(err error) error {
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		return named.Err
	}
	return err
}
