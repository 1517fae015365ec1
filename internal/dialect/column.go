package dialect

import "strings"

// Column is a column's definition.
type Column struct {
	Name              string
	Type              DataType
	NotNull, Null     bool // as written
	Primary           bool // PRIMARY KEY stands in the definition
	AutoIncrement     bool
	Default, OnUpdate *Expr // a default keeps its parentheses
	Generated         *Expr
	Stored, Invisible bool
	Comment           string

	// In ALTER TABLE:
	Replaces string // the column that MODIFY or CHANGE redefines
	First    bool
	After    string
}

// DataType is a type as it was written, but for Name, which is MySQL's own for it, in lower case.
type DataType struct {
	Name               string
	Size               []int // the numbers in parentheses
	Labels             []string
	Unsigned, Zerofill bool
	Charset            Charset
	Binary             bool // the binary collation of the character set
	SRID               *uint32
}

var typeSynonyms = map[string]string{
	"integer": "int", "int1": "tinyint", "int2": "smallint", "int3": "mediumint", "int4": "int", "int8": "bigint",
	"middleint": "mediumint", "dec": "decimal", "numeric": "decimal", "fixed": "decimal", "real": "double",
	"float4": "float", "float8": "double", "character": "char", "nchar": "char", "nvarchar": "varchar",
	"geomcollection": "geometrycollection", "long": "mediumtext",
}

var typeNames = strings.Fields(`tinyint smallint mediumint int bigint decimal float double bit bool boolean serial
	date datetime timestamp time year char varchar binary varbinary tinytext text mediumtext longtext tinyblob blob
	mediumblob longblob enum set json vector geometry point linestring polygon multipoint multilinestring multipolygon
	geometrycollection`)

func (p *parser) typeName() string {
	if p.accept("long", "varbinary") {
		return "mediumblob"
	}
	name, ok := typeSynonyms[strings.ToLower(p.peek().text)]
	if ok {
		p.next()
	} else {
		name = p.expectAny(typeNames...)
	}
	switch {
	case name == "double":
		p.accept("precision")
	case name == "mediumtext":
		p.accept("varchar")
	case name == "char" && p.acceptAny("varying", "varchar") != "":
		return "varchar"
	}
	return name
}

// ParseType reads text that begins with a type.
func ParseType(text string) (DataType, error) {
	p := newParser(text, Mode{})
	t := p.dataType()
	return t, p.err
}

func (p *parser) dataType() DataType {
	var t DataType
	if p.accept("national") || p.peek().isAny("nchar", "nvarchar") {
		t.Charset.Name = "utf8mb3"
	}
	t.Name = p.typeName()
	switch {
	case t.Name == "bool" || t.Name == "boolean":
		return DataType{Name: "tinyint", Size: []int{1}}
	case t.Name == "enum" || t.Name == "set":
		t.Labels = parenList(p, p.string)
		if t.Labels == nil {
			p.fail()
		}
	case p.lookingAt("(") || t.Name == "varchar" || t.Name == "varbinary":
		t.Size = parenList(p, func() int { return int(min(p.number(), 1<<32)) })
		if t.Size == nil || len(t.Size) > 2 {
			p.fail()
		}
	}
	for {
		switch p.acceptAny("unsigned", "signed", "zerofill", "binary", "ascii", "unicode", "byte") {
		case "byte":
			t.Charset.Name = "binary"
		case "unsigned":
			t.Unsigned = true
		case "zerofill":
			t.Unsigned, t.Zerofill = true, true
		case "binary":
			t.Binary = true
		case "ascii":
			t.Charset.Name = "latin1"
		case "unicode":
			t.Charset.Name = "ucs2"
		case "":
			if !p.charset(&t.Charset) {
				return t
			}
		}
	}
}

// columnDefinition reads a column, and adds it to parts with its keys and checks.
func (p *parser) columnDefinition(parts *Parts) *Column {
	c := &Column{Name: p.name(), Type: p.dataType()}
	parts.Columns = append(parts.Columns, c)
	key := func(kind string) {
		parts.Indexes = append(parts.Indexes, &Index{Kind: kind, Keys: []IndexKey{{Column: c.Name}}})
	}
	serial := c.Type.Name == "serial"
	if serial {
		c.Type = DataType{Name: "bigint", Unsigned: true}
	}
	hasAttribute := false // other than COLLATE, which alone may come before a generated column's expression
	for {
		if hasAttribute && p.peek().isAny("generated", "as") {
			p.tolerate(p.peek())
		}
		hasAttribute = hasAttribute || !p.lookingAt("collate")
		switch {
		case serial || p.accept("serial", "default", "value"):
			c.NotNull, c.AutoIncrement, serial = true, true, false
			key("unique")
		case p.accept("not", "null"):
			c.NotNull, c.Null = true, false
		case p.accept("null"):
			c.NotNull, c.Null = false, true
		case p.accept("default"):
			c.Default = p.defaultValue()
		case p.accept("on", "update"):
			c.OnUpdate = p.defaultValue()
		case p.accept("auto_increment"):
			c.AutoIncrement = true
		case p.accept("unique"):
			p.accept("key")
			key("unique")
		case p.accept("primary", "key"), p.accept("key"):
			c.Primary = true
			key("primary")
		case p.accept("comment"):
			c.Comment = p.string()
		case p.accept("generated", "always", "as"), p.accept("as"):
			c.Generated, c.Stored = p.parenExpr(), p.acceptAny("virtual", "stored") == "stored"
		case p.accept("srid"):
			c.Type.SRID = new(uint32(p.number()))
		case p.peek().isAny("constraint", "check"):
			name, _ := p.constraintName()
			p.expect("check")
			check := p.check(name)
			check.Column = c.Name
			parts.Checks = append(parts.Checks, check)
		case p.accept("references"):
			key := &ForeignKey{Columns: []string{c.Name}, Inline: true}
			p.references(key)
			parts.ForeignKeys = append(parts.ForeignKeys, key)
		case p.acceptAny("column_format", "storage") != "":
			p.word()
		case p.accept("invisible"):
			c.Invisible = true
		case !p.accept("visible") && (!p.lookingAt("collate") || !p.charset(&c.Type.Charset)):
			return c
		}
	}
}

// defaultValue reads a constant, the current time, or an expression in parentheses.
func (p *parser) defaultValue() *Expr {
	start := p.at
	switch t := p.peek(); {
	case t.isAny("current_timestamp", "now", "localtime", "localtimestamp"):
		p.next()
		if p.lookingAt("(") {
			parenList(p, p.number)
		}
	case p.accept("("):
		if p.lookingAt("select") {
			p.fail()
		}
		p.until()
		p.expect(")")
	case t.kind == tString, t.kind == tWord && !t.isKeywordConstant() && p.ahead(1).kind == tString:
		p.next()
		for p.peek().kind == tString {
			p.next()
		}
	default:
		if p.acceptAny("-", "+") == "" && t.kind == tWord && t.text[0] == '_' {
			p.next()
		}
		t = p.peek()
		if !t.isNumeric() && !t.isKeywordConstant() {
			p.fail()
		}
		p.next()
	}
	return p.exprOf(p.tokens[start:p.at:p.at])
}
