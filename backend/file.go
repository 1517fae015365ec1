package backend

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/firndb/firn/internal/csv"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// fileRoot opens file_dir, and returns path relative to it. The root keeps links from leading out.
func (s *session) fileRoot(path string) (*os.Root, string, error) {
	dir := s.options.FileDir
	if dir == "" {
		return nil, "",
			sqlerr.ErrOptionPreventsStatement.New(
				"SQL may not reach files: set file_dir in the DSN to the folder that it may use")
	}
	name, err := path, error(nil)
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

func (s *session) openFile(path string) (*os.File, int64, error) {
	root, name, err := s.fileRoot(path)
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

// loadFile is LOAD_FILE.
func loadFile(x *execution, args []types.Value) (types.Value, error) {
	if args[0].IsNull() {
		return null, nil
	}
	f, size, err := x.openFile(args[0].Str())
	if errors.Is(err, fs.ErrNotExist) {
		return null, nil
	}
	if err != nil {
		return null, err
	}
	defer f.Close() //nolint:errcheck // it was only read
	if err := expr.CheckSize("load_file", float64(size)); err != nil {
		return null, err
	}
	data, err := io.ReadAll(io.LimitReader(f, size))
	return str(string(data)), err
}

func csvFormat(f dialect.FileFormat) csv.Format {
	return csv.Format{
		FieldEnd: f.FieldEnd, Quote: f.Quote, Escape: f.Escape, LineStart: f.LineStart, LineEnd: f.LineEnd,
	}
}

// writeFile is INTO OUTFILE and INTO DUMPFILE. It never overwrites a file, and leaves none behind if it fails.
func (x *execution) writeFile(c *dialect.Outfile, r *outcome) (*outcome, error) {
	if err := x.checkWritable(); err != nil {
		return nil, err
	}
	if charset := c.Format.Charset; charset != "" &&
		!containsName([]string{"utf8", "utf8mb3", "utf8mb4", "binary"}, charset) {
		return nil, unsupported("writing files in the character set %s", charset)
	}
	root, name, err := x.fileRoot(c.Path)
	if err != nil {
		return nil, err
	}
	defer root.Close() //nolint:errcheck // it is only a folder's handle
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil, sqlerr.ErrFileExists.New("File '%s' already exists", c.Path)
	}
	if err != nil {
		return nil, sqlerr.ErrCannotCreateFile.New("Can't create/write to file '%s': %w", c.Path, err)
	}
	out := bufio.NewWriterSize(f, 64<<10)
	written, err := writeRows(out, c, r)
	if err = cmp.Or(err, out.Flush(), f.Close()); err != nil {
		return nil, errors.Join(err, root.Remove(name))
	}
	return &outcome{affected: written}, nil
}

func writeRows(out *bufio.Writer, c *dialect.Outfile, r *outcome) (written int64, err error) {
	format := csvFormat(c.Format)
	fields := make([]csv.Field, len(r.columns))
	quoted := make([]bool, len(r.columns))
	for i, column := range r.columns {
		quoted[i] = !c.Format.QuoteOptional || !column.Type.IsNumber()
	}
	for {
		rows, err := r.Next()
		if rows == nil {
			return written, err
		}
		for k := range rows.Len {
			line := out.AvailableBuffer()
			for i, v := range rowOf(rows, k, r.columns) {
				fields[i] = csv.Field{Text: v.Text(), Null: v.Value.IsNull()}
				if c.Raw && !fields[i].Null {
					line = append(line, fields[i].Text...)
				}
			}
			written++
			if !c.Raw {
				line = format.AppendRecord(line, fields, quoted)
			} else if written > 1 {
				return 0, sqlerr.ErrTooManyRows.New("Result consisted of more than one row")
			}
			if _, err := out.Write(line); err != nil {
				return 0, sqlerr.ErrWriteFile.New("Error writing file '%s': %w", c.Path, err)
			}
		}
	}
}
