package parquetfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/types"
)

// file is one file of a Table.
type file struct {
	name   string
	info   fs.FileInfo
	handle *os.File // nil if it is opened for each read

	*footer
	fields  []*field // its columns
	leaves  []*field
	isFirns bool // Firn wrote it

	// By column of the table, one or neither of:
	sources []*field
	folders []*string // what a folder in its path says; nil for NULL
}

// typesKey names the metadata in which a file that Firn wrote has a JSON array of its columns' SQL types.
const typesKey = "firn.types"

// rootName is the name of the schema in a file that Firn wrote.
const rootName = "firn"

// plainType matches a column's type and nothing more, for it may become part of a statement.
var plainType = regexp.MustCompile(
	`(?i)^[a-z]+(\((\d+(,\d+)?|('([^'\\]|''|\\.)*',?)+)\))?( unsigned)?( zerofill)?( collate \w+)?$`)

var commonTypes sync.Map // by their text, those without a size

func parseType(text string) (types.Type, error) {
	if known, ok := commonTypes.Load(text); ok {
		return known.(types.Type), nil
	}
	t, err := schema.ParseType(text, "")
	if err == nil && !strings.Contains(text, "(") {
		commonTypes.Store(text, t)
	}
	return t, err
}

// guard, when deferred, turns into an error the panic that a damaged file causes by leading beyond some slice.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v", errDamaged, cause)
	}
}

// describe reads what an open file's footer says.
func (f *file) describe(handle *os.File) (err error) {
	defer guard(&err)
	if f.info, err = handle.Stat(); err != nil {
		return err
	}
	if f.footer, err = readFooter(handle, f.info.Size()); err != nil {
		return err
	}
	if len(f.Schema) < 2 {
		return errors.New("it has no columns")
	}
	p := schemaParser{rest: f.Schema}
	root, err := p.parse(nil, 0)
	if err != nil {
		return err
	}
	f.fields, f.leaves, f.Schema = root.children, p.leaves, nil
	// Another program that rewrites the file may keep its metadata, though it has moved or changed the columns.
	if root.name == rootName && strings.Contains(f.CreatedBy, "parquet-go") {
		f.applyDeclaredTypes()
	}
	return f.checkRowGroups()
}

func (f *file) checkRowGroups() error {
	for _, group := range f.RowGroups {
		if len(group.Columns) != len(f.leaves) || group.Rows < 0 {
			return errDamaged
		}
		for i, c := range group.Columns {
			if c.OtherFile != "" {
				return errors.New("its data is in other files")
			}
			if c.Chunk.Values < group.Rows || f.leaves[i].repetition == 0 && c.Chunk.Values != group.Rows {
				return errDamaged
			}
		}
	}
	return nil
}

// applyDeclaredTypes gives each column the type that Firn noted, if it is stored as that type is.
func (f *file) applyDeclaredTypes() {
	var declared []string
	for _, pair := range f.Metadata {
		if pair.Key == typesKey && json.Unmarshal([]byte(pair.Value), &declared) != nil {
			return
		}
	}
	if len(declared) != len(f.fields) {
		return
	}
	f.isFirns = true
	for i, column := range f.fields {
		if !column.isFlat() || !plainType.MatchString(declared[i]) {
			continue
		}
		t, err := parseType(declared[i])
		if err != nil {
			continue
		}
		if stored, err := parseType(layoutOf(t).readsAs); err == nil && stored == column.typ {
			column.sqlType, column.typ = declared[i], t
		}
	}
}

// typeOf returns the type of a column. That of a nested one is JSON.
func typeOf(column *field) (sqlType string, t types.Type) {
	if column.isFlat() {
		return column.sqlType, column.typ
	}
	return "JSON", types.Type{Kind: types.JSON}
}

func isSameFile(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
