package parquetfile

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/partitions"
)

// column is a column of a Table.
type column struct {
	partitions.Column // its Type is empty until some file has given it one
	typ               types.Type
	notFinite, nanos  atomic.Int64 // see Table.Lost
}

// convert makes a leaf's entries those of its type, and reports whether some are NaN or infinite.
func (c *column) convert(leaf *field, v *values) bool {
	if leaf.convert == nil {
		return false
	}
	lost := int64(leaf.convert(v))
	if len(v.Floats) == 0 {
		c.nanos.Add(lost)
		return false
	}
	c.notFinite.Add(lost)
	return lost > 0
}

// findColumns matches the files' columns, and their folders' keys, by name. Letter case counts only to tell apart the
// columns of one file.
func (t *Table) findColumns(o Options) (err error) {
	positions, spellings := map[string]int{}, map[string]int{}
	find := func(name string, isTaken func(int) bool) int {
		if at, ok := spellings[name]; ok && !isTaken(at) {
			return at
		}
		for n, unique := 2, name; ; n, unique = n+1, fmt.Sprint(name, "_", n) {
			at, ok := positions[strings.ToLower(unique)]
			if !ok {
				at = len(t.columns)
				positions[strings.ToLower(unique)] = at
				t.columns = append(t.columns, &column{Column: partitions.Column{Name: unique}})
			}
			if !isTaken(at) {
				spellings[name] = at
				return at
			}
		}
	}
	for _, f := range t.files {
		for _, source := range f.fields {
			at := find(source.name, func(at int) bool { return at < len(f.sources) && f.sources[at] != nil })
			f.sources = resized(f.sources, len(t.columns))
			f.sources[at] = source
			if err := t.columns[at].admit(source, o); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
		}
	}
	for _, f := range t.files {
		for key, value := range folderKeys(f.name) {
			at := find(key, func(int) bool { return false })
			f.folders = resized(f.folders, len(t.columns))
			f.folders[at] = value
		}
	}
	for _, f := range t.files {
		f.sources, f.folders = resized(f.sources, len(t.columns)), resized(f.folders, len(t.columns))
	}
	for at, c := range t.columns {
		if c.Type == "" {
			c.Type = t.typeOfFolders(at)
		}
		if err := c.settle(o); err != nil {
			return err
		}
	}
	return nil
}

func resized[T any](s []T, n int) []T { return append(s, make([]T, n-len(s))...) }

// ErrMixed is the cause of the error for a column whose types in two files have no values in common.
var ErrMixed = errors.New("no type holds all values of a column")

// admit widens c so that it holds a file's column too.
func (c *column) admit(source *field, o Options) (err error) {
	sqlType, t := typeOf(source)
	switch {
	case source.isFlat() && source.isUntyped, c.Type == sqlType:
		return nil
	case c.Type == "":
		c.Type, c.typ = sqlType, t
		return nil
	}
	both, ok := wider(c.typ, t)
	switch {
	case ok && both == c.typ:
	case ok:
		c.Type, c.typ = Declare(both), both
	case o.Mixed || o.AsText != nil && o.AsText(c.Name):
		c.Type, c.typ = "LONGTEXT", types.LongText
	default:
		return fmt.Errorf("%w: %s is %s here, but %s in an earlier file", ErrMixed, c.Name, sqlType, c.Type)
	}
	return nil
}

// settle applies the options to a column whose type the files have given.
func (c *column) settle(o Options) (err error) {
	if c.typ, err = parseType(c.Type); err != nil {
		return err
	}
	if o.AsText != nil && o.AsText(c.Name) {
		c.Type = "LONGTEXT"
		if c.typ.HasDate() {
			c.Type = "VARCHAR(255)"
		}
	}
	if o.Collation != "" && c.Type == "LONGTEXT" {
		c.Type += " COLLATE " + o.Collation
	}
	c.typ, err = schema.ParseType(c.Type, c.Name)
	return err
}

// Declare returns a type as CREATE TABLE spells it.
func Declare(t types.Type) string {
	text := schema.Declare(t)
	if t.Collation != nil && t.Collation != types.Default && t.Collation != types.Binary {
		text += " COLLATE " + t.Collation.String()
	}
	return text
}

// wider returns a type that holds the values of two, and keeps their order.
func wider(a, b types.Type) (_ types.Type, ok bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	isExact := func(t types.Type) bool { return t.Kind == types.Int || t.Kind == types.Uint || t.Kind == types.Decimal }
	switch {
	case a.Kind == b.Kind && a.IsInteger():
		a.Bits = max(a.Bits, b.Bits)
		return a, true
	case a.Kind == types.Int && b.Kind == types.Uint && b.Bits < 64:
		return types.BigInt, true
	case isExact(a) && isExact(b):
		wholeA, fractionA := a.Digits()
		wholeB, fractionB := b.Digits()
		precision := max(wholeA, wholeB) + max(fractionA, fractionB)
		return types.DecimalOf(precision, max(fractionA, fractionB)), precision <= types.MaxPrecision
	case b.Class() == types.Float:
		return types.Double, a.Class() == types.Float || a.IsInteger() && a.Bits <= 32
	case a.Kind == b.Kind && a.IsTemporal(), a.Kind == types.Date && b.Kind == types.Datetime:
		b.Scale = max(a.Scale, b.Scale)
		return b, true
	case a.IsString() && b.IsString() && a.Collation == b.Collation:
		return types.TextOf(a.Collation), true
	}
	return a, a.Kind == b.Kind && a.Alike(b) && a.Length == b.Length
}

// adapt makes the entries of a file's column those of c.
func (c *column) adapt(v *values, source *field) {
	_, from := typeOf(source)
	switch {
	case len(v.Offsets) > 0, from.Alike(c.typ):
	case from.Kind == types.Date && c.typ.Kind == types.Datetime:
		for i, days := range v.Ints {
			v.Ints[i] = min(max(days, types.ZeroDate-1), types.MaxDate+1) * types.Day
		}
	default:
		spell(v, func(dst []byte, i int) []byte { return appendText(dst, v, i, from) })
	}
}

// folderKeys yields what the key=value folders of a path say. A value is nil for NULL.
func folderKeys(name string) func(yield func(string, *string) bool) {
	return func(yield func(string, *string) bool) {
		for folder := range strings.SplitSeq(path.Dir(filepath.ToSlash(name)), "/") {
			key, text, ok := strings.Cut(folder, "=")
			value := new(unescaped(text))
			if text == "__HIVE_DEFAULT_PARTITION__" || text == "NULL" {
				value = nil
			}
			if ok && key != "" && !yield(unescaped(key), value) {
				return
			}
		}
	}
}

func unescaped(s string) string {
	plain, _ := url.PathUnescape(s) // a stray % stands for itself
	return cmp.Or(plain, s)
}

// typeOfFolders returns the type that holds a key's values just as they are spelled.
func (t *Table) typeOfFolders(at int) string {
	var all []string
	for _, f := range t.files {
		if f.folders[at] != nil {
			all = append(all, *f.folders[at])
		}
	}
	isNoInteger := func(s string) bool {
		n, err := strconv.ParseInt(s, 10, 64)
		return err != nil || strconv.FormatInt(n, 10) != s
	}
	isNoDate := func(s string) bool {
		_, err := time.Parse(time.DateOnly, s)
		return err != nil
	}
	switch {
	case len(all) == 0:
	case !slices.ContainsFunc(all, isNoInteger):
		return "BIGINT"
	case !slices.ContainsFunc(all, isNoDate):
		return "DATE"
	}
	return "LONGTEXT"
}
