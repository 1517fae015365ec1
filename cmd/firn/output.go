package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

var compressors = map[string]func(io.Writer) (io.WriteCloser, error){
	".gz":  func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	".zst": func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) },
}

func extension(name string) string { return strings.ToLower(filepath.Ext(name)) }

// writeTo gives write the file of that name, or standard output if it is empty or "-". A file takes its name only
// once it is whole, so a failure leaves an earlier one as it was. A name that ends in .gz or .zst compresses.
func (c console) writeTo(name string, write func(io.Writer) error) error {
	if name == "" || name == "-" {
		return write(c.out)
	}
	if compress := compressors[extension(name)]; compress != nil {
		plain := write
		write = func(w io.Writer) error {
			compressed, err := compress(w)
			if err != nil {
				return err
			}
			return errors.Join(plain(compressed), compressed.Close())
		}
	}
	if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() { // a pipe, device or link stays what it is
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_TRUNC, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	file, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name)+"-")
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
