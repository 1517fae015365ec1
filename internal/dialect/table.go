package dialect

import (
	"cmp"
	"strings"

	"github.com/firndb/firn/internal/sqlerr"
)

// CreateTable is CREATE TABLE. At most one of Like, Clone and Source is set.
type CreateTable struct {
	Ignore bool // the rows of Source that repeat a key are left out
	command
	Table                             Name
	OrReplace, Temporary, IfNotExists bool
	Parts
	Options     TableOptions
	Like, Clone *Name
	AsOf        *Expr // of Clone
	Source      *Query
}

// Parts is what a table is made of. Keys and checks that were written within a column are listed on their own.
type Parts struct {
	Columns     []*Column
	Indexes     []*Index
	ForeignKeys []*ForeignKey
	Checks      []*Check
}

// TableOptions holds the options that mean something in Firn. The others are read and dropped.
type TableOptions struct {
	Charset       Charset
	Convert       bool // CONVERT TO: Charset is for the columns too
	Comment       *string
	AutoIncrement *uint64
	ClusterBy     *ClusterKey
	Rename        *Name
	Partitioning  *Partitioning
	Unpartitioned bool              // REMOVE PARTITIONING
	Ordered       bool              // ORDER BY, which changes nothing here
	Others        map[string]string // such as ENGINE and ROW_FORMAT, by their names in lower case
}

// Index is a key. Kind is "primary", "unique", "fulltext", "spatial" or "index".
type Index struct {
	Invisible   bool
	Kind, Name  string
	IfNotExists bool
	Keys        []IndexKey
	Comment     string
	Parser      string // of a fulltext one: "ngram", or empty for words
}

// IndexKey is a column or an expression in an index.
type IndexKey struct {
	Column     string
	Prefix     int
	Expr       *Expr
	Descending bool
}

// ForeignKey is a FOREIGN KEY. The actions are in upper case, and empty where none was given.
type ForeignKey struct {
	Name, Index        string
	Columns            []string
	Parent             Name
	ParentColumns      []string
	OnDelete, OnUpdate string
	Inline             bool // it is REFERENCES in a column's definition
}

// Check is a CHECK constraint.
type Check struct {
	Name        string
	Expr        *Expr
	NotEnforced bool
	Column      string // in whose definition it stands, if any
}

func (p *parser) createTable(orReplace, temporary bool) Command {
	c := &CreateTable{OrReplace: orReplace, Temporary: temporary, IfNotExists: p.accept("if", "not", "exists")}
	c.Table = p.objectName()
	switch {
	case p.accept("clone"):
		c.Clone, c.AsOf = new(p.objectName()), p.asOf()
		return c
	case p.accept("like"):
		c.Like = new(p.objectName())
		return c
	case p.accept("(", "like"):
		c.Like = new(p.objectName())
		p.expect(")")
		return c
	case p.lookingAt("(") && !p.lookingAtQuery():
		p.parts(&c.Parts)
	}
	p.tableOptions(&c.Options)
	c.Ignore = p.accept("ignore")
	if p.lookingAt("replace") {
		p.unsupported("CREATE TABLE … REPLACE SELECT")
	}
	if p.accept("as") || !p.atEnd() {
		if !p.lookingAtQuery() {
			p.fail()
		}
		c.Source = p.queryOf(p.until())
	} else if len(c.Columns) == 0 {
		p.failWith(sqlerr.ErrTableMustHaveColumns.New("A table must have at least 1 column"))
	}
	return c
}

func (p *parser) parts(parts *Parts) {
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		if !p.constraint(parts) {
			p.columnDefinition(parts)
		}
	}
	p.expect(")")
}

// constraint reads a key or a check, if one comes next.
func (p *parser) constraint(parts *Parts) bool {
	name, named := p.constraintName()
	switch {
	case p.accept("check"):
		parts.Checks = append(parts.Checks, p.check(name))
	case p.accept("foreign", "key"):
		key := &ForeignKey{Name: name}
		if !p.lookingAt("(") {
			key.Index = p.name()
		}
		key.Columns = parenList(p, p.name)
		p.expect("references")
		p.references(key)
		parts.ForeignKeys = append(parts.ForeignKeys, key)
	case p.peek().isAny("primary", "unique", "fulltext", "spatial", "key", "index"):
		index := p.indexHead(name)
		p.indexBody(index)
		parts.Indexes = append(parts.Indexes, index)
	case named:
		p.fail()
	default:
		return false
	}
	return true
}

func (p *parser) constraintName() (name string, ok bool) {
	ok = p.accept("constraint")
	if ok && !p.peek().isAny("primary", "unique", "foreign", "check") {
		name = p.name()
	}
	return name, ok
}

func (p *parser) check(name string) *Check {
	c := &Check{Name: name, Expr: p.parenExpr(), NotEnforced: p.accept("not", "enforced")}
	p.accept("enforced")
	return c
}

func (p *parser) references(key *ForeignKey) {
	key.Parent = p.objectName()
	if p.lookingAt("(") {
		key.ParentColumns = parenList(p, p.name)
	}
	if p.accept("match") {
		p.expectAny("simple", "full", "partial")
	}
	for p.lookingAt("on", "delete") || p.lookingAt("on", "update") {
		p.next()
		field := &key.OnUpdate
		if p.next().is("delete") {
			field = &key.OnDelete
		}
		action := p.expectAny("restrict", "cascade", "set", "no")
		if action == "set" {
			action += " " + p.expectAny("null", "default")
		} else if action == "no" {
			action += " " + p.expectAny("action")
		}
		*field = strings.ToUpper(action)
	}
}

func (p *parser) indexHead(name string) *Index {
	index := &Index{Kind: p.acceptAny("primary", "unique", "fulltext", "spatial"), Name: name}
	p.acceptAny("key", "index")
	if index.Kind == "" {
		index.Kind = "index"
	}
	index.IfNotExists = p.accept("if", "not", "exists")
	if !p.peek().isAny("(", "using", "on") {
		index.Name = p.name()
	}
	if p.accept("using") {
		p.expectAny(indexMethods...)
	}
	return index
}

var indexMethods = []string{"btree", "hash", "rtree"}

func (p *parser) indexBody(index *Index) {
	if p.lookingAt("(", ")") {
		p.fail()
	}
	index.Keys = parenList(p, func() (key IndexKey) {
		if p.lookingAt("(") {
			key.Expr = p.parenExpr()
		} else {
			key.Column = p.name()
			if p.accept("(") {
				key.Prefix = int(min(p.number(), 1<<30))
				if key.Prefix == 0 {
					p.failWith(sqlerr.ErrKeyPartZero.New("Key part '%s' length cannot be 0", key.Column))
				}
				p.expect(")")
			}
		}
		key.Descending = p.acceptAny("asc", "desc") == "desc"
		return key
	})
	for {
		switch {
		case p.accept("comment"):
			index.Comment = p.string()
		case index.Kind == "fulltext" && p.accept("with", "parser"):
			name := p.name()
			index.Parser = strings.ToLower(name)
			if index.Parser != "ngram" {
				p.failWith(sqlerr.ErrFunctionNotDefined.New("Function '%s' is not defined", name))
			}
		case p.accept("using"):
			p.expectAny(indexMethods...)
		case p.accept("key_block_size"):
			p.accept("=")
			p.word()
		case p.accept("invisible"):
			index.Invisible = true
		case !p.accept("visible"):
			return
		}
	}
}

func (p *parser) createIndex() Command {
	index := p.indexHead("")
	if index.Name == "" {
		p.tolerate(p.peek())
	}
	p.expect("on")
	c := &AlterTable{Table: p.objectName(), Changes: []Alteration{&Parts{Indexes: []*Index{index}}}}
	p.indexBody(index)
	p.tableOptions(&c.Options)
	return c
}

var otherOptions = []string{
	"engine", "row_format", "algorithm", "lock", "avg_row_length", "checksum", "compression", "delay_key_write",
	"encryption", "key_block_size", "max_rows", "min_rows", "pack_keys", "stats_auto_recalc", "stats_persistent",
	"stats_sample_pages", "tablespace", "insert_method", "autoextend_size", "engine_attribute", "secondary_engine",
}

func (p *parser) tableOptions(o *TableOptions) {
	for p.tableOption(o) {
		p.accept(",")
	}
}

func (p *parser) tableOption(o *TableOptions) bool {
	switch {
	case p.accept("default"):
		if !p.charset(&o.Charset) {
			p.fail()
		}
	case p.charset(&o.Charset):
	case p.accept("comment"):
		p.accept("=")
		o.Comment = new(p.string())
	case p.accept("auto_increment"):
		p.accept("=")
		if whole, _, isFraction := strings.Cut(p.peek().text, "."); isFraction && p.peek().kind == tNumber {
			p.tokens[p.at].text = cmp.Or(whole, "0")
		}
		o.AutoIncrement = new(p.number())
	case p.accept("cluster", "by"):
		o.ClusterBy = p.clusterKey()
	case p.accept("partition", "by"):
		o.Partitioning = p.partitioning()
	case p.accept("remove", "partitioning"):
		o.Unpartitioned = true
	case p.peek().isAny(otherOptions...):
		name := strings.ToLower(p.next().text)
		p.accept("=")
		if o.Others == nil {
			o.Others = map[string]string{}
		}
		o.Others[name] = strings.Trim(p.peek().text, "'\"`")
		p.word()
	default:
		return false
	}
	return true
}
