package compile

import (
	"bufio"
	"cmp"
	"errors"
	"io/fs"
	"os"

	"github.com/firndb/firn/internal/catalog"
	"github.com/firndb/firn/internal/csv"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

// CSVFormat returns the format that FIELDS and LINES describe.
func CSVFormat(f dialect.FileFormat) csv.Format {
	return csv.Format{
		FieldEnd: f.FieldEnd, Quote: f.Quote, Escape: f.Escape, LineStart: f.LineStart, LineEnd: f.LineEnd,
	}
}

var unconvertedCharsets = []string{"", "utf8", "utf8mb3", "utf8mb4", "binary"}

// writeFile is INTO OUTFILE and INTO DUMPFILE. It never overwrites a file, and leaves none behind if it fails.
func writeFile(r *Run, c *dialect.Outfile, rows *Result) (*Result, error) {
	if err := r.Session.CheckWritable(); err != nil {
		return nil, err
	}
	if !catalog.ContainsName(unconvertedCharsets, c.Format.Charset) {
		return nil, sqlerr.Unsupported("writing files in the character set %s", c.Format.Charset)
	}
	root, name, err := r.Session.FileRoot(c.Path)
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
	written, err := writeRows(out, c, rows)
	if err = cmp.Or(err, out.Flush(), f.Close()); err != nil {
		return nil, errors.Join(err, root.Remove(name))
	}
	return &Result{Affected: written}, nil
}

func writeRows(out *bufio.Writer, c *dialect.Outfile, result *Result) (written int64, err error) {
	format := CSVFormat(c.Format)
	fields := make([]csv.Field, len(result.Columns))
	quoted := make([]bool, len(result.Columns))
	for i, column := range result.Columns {
		quoted[i] = !c.Format.QuoteOptional || !column.Type.IsNumber()
	}
	for {
		rows, err := result.Next()
		if rows == nil {
			return written, err
		}
		for k := range rows.Len {
			if c.Raw && written > 0 {
				return 0, errSeveralRows
			}
			line := out.AvailableBuffer()
			for i, v := range RowOf(rows, k, result.Columns) {
				fields[i] = csv.Field{Text: v.Text(), Null: v.Value.IsNull()}
				if c.Raw && !fields[i].Null {
					line = append(line, fields[i].Text...)
				}
			}
			if !c.Raw {
				line = format.AppendRecord(line, fields, quoted)
			}
			if _, err := out.Write(line); err != nil {
				return 0, sqlerr.ErrWriteFile.New("Error writing file '%s': %w", c.Path, err)
			}
			written++
		}
	}
}
