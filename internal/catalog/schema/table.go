// Package schema is a table's definition as MySQL sees it: how DDL builds and changes one, how it is checked,
// stored beside the table and printed. It reads no rows and evaluates nothing itself.
package schema

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/postings"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// Table is a definition. One that Of returned is shared and never changes; Draft gives one to edit.
//
// What the store has no field for is kept there as JSON, so the names of those fields are part of the file format.
type Table struct {
	Stored    *store.Table `json:"-"` // of a draft, the table that it began as, if any
	Database  string       `json:"-"`
	Name      string       `json:"-"`
	Temporary bool         `json:"-"`
	ClusterBy []Key        `json:"-"` // each has a Column: for an expression, a hidden one
	// Interleaved says that the cluster key's parts count alike.
	Interleaved bool `json:"-"`

	Columns      []Column
	Indexes      []Index      `json:",omitempty"`
	ForeignKeys  []ForeignKey `json:",omitempty"`
	Checks       []Check      `json:",omitempty"`
	Triggers     []Routine    `json:",omitempty"` // in the order in which they fire
	Collation    string
	Comment      string            `json:",omitempty"`
	Options      map[string]string `json:",omitempty"` // such as row_format
	Partitioning *Partitioning     `json:",omitempty"`
	Created      time.Time

	positions map[string]int // of a wide table that is no draft: by a column's name in lower case
}

// Column is a column. Virtual columns are stored like any other.
type Column struct {
	store.Column `json:"-"`
	Origin       int         `json:"-"` // in a draft, the column's position in Stored, or -1
	Default      types.Value `json:"-"` // a constant default, or NULL

	Declared      string      // as information_schema's COLUMN_TYPE
	DefaultText   *[]byte     `json:",omitempty"`
	DefaultExpr   *Expression `json:",omitempty"`
	DefaultNow    bool        `json:",omitempty"`
	UpdateNow     bool        `json:",omitempty"`
	Generated     *Expression `json:",omitempty"`
	Unsigned      bool        `json:",omitempty"` // of a DECIMAL, FLOAT or DOUBLE
	Digits        []int       `json:",omitempty"` // the M and D of FLOAT(M,D) or DOUBLE(M,D)
	NamesCharset  bool        `json:",omitempty"` // its definition gave a character set or collation
	Virtual       bool        `json:",omitempty"`
	NoDefault     bool        `json:",omitempty"` // after DROP DEFAULT: not even NULL
	Invisible     bool        `json:",omitempty"`
	Hidden        bool        `json:",omitempty"` // it holds a key's expression, and is never shown
	AutoIncrement bool        `json:",omitempty"`
	SRID          *uint32     `json:",omitempty"`
	Comment       string      `json:",omitempty"`
}

// Expression is SQL that is evaluated for a row.
type Expression struct {
	Text    string
	Mode    dialect.Mode `json:",omitzero"`
	Columns []string     `json:",omitempty"` // that it reads
}

// Index is a key. Kind is as in dialect.Index.
type Index struct {
	Name, Kind string
	Keys       []Key
	Comment    string `json:",omitempty"`
	Parser     string `json:",omitempty"`
	Invisible  bool   `json:",omitempty"` // it is reported so, and no hint may name it
	Implicit   bool   `json:",omitempty"` // made for a foreign key, and dropped when another index can serve it

	ID       uint32 `json:"-"`
	Position int    `json:"-"` // among the store's indexes, if IsStored
}

// Key is a part of an index. One that is an expression has a Column too if the index is unique: a hidden one.
type Key struct {
	Column     string      `json:",omitempty"`
	Prefix     int         `json:",omitempty"`
	Expr       *Expression `json:",omitempty"`
	Descending bool        `json:",omitempty"`
}

// ForeignKey is a reference to a parent, whose Database is empty if it is the child's.
type ForeignKey struct {
	Name               string
	Columns            []string
	Parent             dialect.Name
	ParentColumns      []string
	OnDelete, OnUpdate string `json:",omitempty"`
}

// Check is a CHECK constraint.
type Check struct {
	Name        string
	Expr        Expression
	NotEnforced bool `json:",omitempty"`
}

// Routine is a trigger, a procedure, a function or a view: its CREATE statement, and how to read it.
type Routine struct {
	Name, Text string
	SQLMode    string
	Created    time.Time

	// Of a view:
	Expanded string `json:",omitempty"` // its query, with the columns that each * stood for
	Database string `json:",omitempty"` // of its bare names, if that is not its own
	// Sees has the columns that each table had when it was made, by the table's name in lower case.
	Sees map[string][]string `json:",omitempty"`
}

// Of returns the definition of a stored table.
func Of(stored *store.Table) (*Table, error) {
	if t, ok := stored.Cache.Load().(*Table); ok {
		return t, nil
	}
	def := stored.Definition()
	t := &Table{Stored: stored, Database: def.Database, Name: def.Name, Temporary: def.Temporary}
	if err := json.Unmarshal(def.Meta, t); err != nil || len(t.Columns) != len(def.Columns) {
		return nil, sqlerr.ErrBadDefinition.New("The definition of table '%s.%s' cannot be read: %v", def.Database,
			def.Name, err)
	}
	for _, position := range def.ClusterBy {
		key := Key{Column: def.Columns[position].Name}
		if t.Columns[position].Hidden {
			key.Expr = t.Columns[position].Generated
		}
		t.ClusterBy = append(t.ClusterBy, key)
	}
	t.Interleaved = def.Interleaved
	return t.Adopt(stored), nil
}

// Adopt makes a draft the definition of the table that was just stored from it, which spares Of the reading.
func (t *Table) Adopt(stored *store.Table) *Table {
	t.Stored = stored
	for i := range t.Columns {
		c := &t.Columns[i]
		c.Column, c.Origin = stored.Column(i), i
		if c.DefaultText != nil {
			c.Default, _ = types.ParseText(string(*c.DefaultText), c.Type) // it was converted once before
		}
	}
	for i := range t.Indexes {
		index := &t.Indexes[i]
		index.Position, index.ID = stored.FindIndex(index.Name)
	}
	if len(t.Columns) > fewColumns {
		t.positions = make(map[string]int, len(t.Columns))
		for i := range t.Columns {
			t.positions[strings.ToLower(t.Columns[i].Name)] = i
		}
	}
	stored.Cache.Store(t)
	return t
}

// Draft returns a copy to edit.
func (t *Table) Draft() *Table {
	d := *t
	d.positions = nil
	d.Columns = slices.Clone(t.Columns)
	d.Indexes = slices.Clone(t.Indexes)
	d.ForeignKeys = slices.Clone(t.ForeignKeys)
	d.Checks = slices.Clone(t.Checks)
	d.Triggers = slices.Clone(t.Triggers)
	d.ClusterBy = slices.Clone(t.ClusterBy)
	for i := range d.Indexes {
		d.Indexes[i].Keys = slices.Clone(d.Indexes[i].Keys)
	}
	for i := range d.ForeignKeys {
		key := &d.ForeignKeys[i]
		key.Columns, key.ParentColumns = slices.Clone(key.Columns), slices.Clone(key.ParentColumns)
	}
	return &d
}

// Definition returns t in the store's terms.
func (t *Table) Definition() (store.Definition, error) {
	meta, err := json.Marshal(t)
	def := store.Definition{
		Database: t.Database, Name: t.Name, Temporary: t.Temporary, Interleaved: t.Interleaved, Meta: meta,
		Columns: make([]store.Column, 0, len(t.Columns)), Indexes: make([]store.Index, 0, len(t.Indexes)),
	}
	for _, key := range t.ClusterBy {
		def.ClusterBy = append(def.ClusterBy, t.Column(key.Column))
	}
	for _, c := range t.Columns {
		c.Searched = 0
		def.Columns = append(def.Columns, c.Column)
	}
	for _, index := range t.Indexes {
		for k := 0; index.Kind == "fulltext" && k < len(index.Keys); k++ {
			c := &def.Columns[t.Column(index.Keys[k].Column)]
			c.Searched = c.Searched.With(index.TextParser())
		}
		if !index.IsStored() {
			continue
		}
		stored := store.Index{
			ID: index.ID, Name: index.Name, Unique: index.IsUnique(), Primary: index.Kind == "primary",
		}
		for _, key := range index.Keys {
			stored.Columns = append(stored.Columns, t.Column(key.Column))
			stored.Prefixes = append(stored.Prefixes, key.Prefix)
		}
		def.Indexes = append(def.Indexes, stored)
	}
	return def, err
}

// fewColumns is the most that are searched one by one.
const fewColumns = 32

// Column returns the position of a column, or -1.
func (t *Table) Column(name string) int {
	if t.positions != nil {
		if i, ok := t.positions[strings.ToLower(name)]; ok {
			return i
		}
	}
	for i := range t.Columns {
		if strings.EqualFold(t.Columns[i].Name, name) {
			return i
		}
	}
	return -1
}

// Positions is Column for several names.
func (t *Table) Positions(names []string) (positions []int) {
	for _, name := range names {
		positions = append(positions, t.Column(name))
	}
	return positions
}

// Types returns the type of each column.
func (t *Table) Types() []types.Type {
	all := make([]types.Type, len(t.Columns))
	for i := range t.Columns {
		all[i] = t.Columns[i].Type
	}
	return all
}

// AutoIncrement returns the position of the AUTO_INCREMENT column, or -1.
func (t *Table) AutoIncrement() int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.AutoIncrement })
}

// IndexOn returns an index that begins with these whole columns, or nil.
func (t *Table) IndexOn(columns []string) *Index {
	for i := range t.Indexes {
		if t.Indexes[i].beginsWith(columns) {
			return &t.Indexes[i]
		}
	}
	return nil
}

// ParentOf returns the full name of the table to which a key of t refers.
func (t *Table) ParentOf(key *ForeignKey) dialect.Name {
	if key.Parent.Database == "" {
		return dialect.Name{Database: t.Database, Name: key.Parent.Name}
	}
	return key.Parent
}

// FullName returns the table's name with its database.
func (t *Table) FullName() dialect.Name { return dialect.Name{Database: t.Database, Name: t.Name} }

// Trigger returns the position of a trigger, or -1.
func (t *Table) Trigger(name string) int {
	return slices.IndexFunc(t.Triggers, func(r Routine) bool { return strings.EqualFold(r.Name, name) })
}

// Is reports whether a full name is t's.
func (t *Table) Is(name dialect.Name) bool {
	return strings.EqualFold(t.Name, name.Name) && strings.EqualFold(t.Database, name.Database)
}

// IsUnique reports whether the index is a primary or unique key.
func (index *Index) IsUnique() bool { return index.Kind == "primary" || index.Kind == "unique" }

// IsStored reports whether the index has a structure. The others are only remembered.
func (index *Index) IsStored() bool {
	return index.Kind != "fulltext" && index.Kind != "spatial" && !slices.ContainsFunc(index.Keys, func(k Key) bool {
		return k.Column == ""
	})
}

func (index *Index) beginsWith(columns []string) bool {
	return index.IsStored() && len(index.Keys) >= len(columns) &&
		slices.EqualFunc(index.Keys[:len(columns)], columns, func(k Key, name string) bool {
			return k.Prefix == 0 && strings.EqualFold(k.Column, name)
		})
}

func containsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// PrimaryKey returns the positions of the primary key's columns, or nil if there is none.
func (t *Table) PrimaryKey() []int {
	if len(t.Indexes) == 0 || t.Indexes[0].Kind != "primary" {
		return nil
	}
	return t.Positions(t.Indexes[0].ColumnNames())
}

// TextParser returns how a full-text index cuts its text.
func (index *Index) TextParser() postings.Parser {
	if index.Parser == "ngram" {
		return postings.Ngram
	}
	return postings.Words
}

// Redefine returns the definition that a stored table would be given today.
func Redefine(stored *store.Table) (store.Definition, error) {
	t, err := Of(stored)
	if err != nil {
		return store.Definition{}, err
	}
	return t.Definition()
}

// HasVisibleIndex reports whether a hint may name an index.
func (t *Table) HasVisibleIndex(name string) bool {
	return slices.ContainsFunc(t.Indexes, func(index Index) bool {
		return !index.Invisible && strings.EqualFold(index.Name, name)
	})
}
