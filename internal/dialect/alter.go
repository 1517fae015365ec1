package dialect

import "strings"

// AlterTable is ALTER TABLE, CREATE INDEX or DROP INDEX.
type AlterTable struct {
	command
	Table   Name
	Changes []Alteration
	Options TableOptions
}

// Alteration is a *Parts to add, or a *DropPart, *RenamePart, *SetDefault, *SetVisible or *EnforceCheck.
type Alteration interface{ isAlteration() }

// DropPart drops a "column", "index", "foreign" key, "check" or any "constraint".
type DropPart struct {
	Kind, Name string
	IfExists   bool
}

// RenamePart renames a "column" or an "index".
type RenamePart struct{ Kind, From, To string }

// SetDefault sets a column's default, or drops it if Value is nil.
type SetDefault struct {
	Column string
	Value  *Expr
}

// SetVisible says whether * shows a column, or whether an index is visible.
type SetVisible struct {
	Index  string
	Column string
	On     bool
}

// EnforceCheck turns a check on or off.
type EnforceCheck struct {
	Name string
	On   bool
}

func (*Parts) isAlteration()        {}
func (*DropPart) isAlteration()     {}
func (*RenamePart) isAlteration()   {}
func (*SetDefault) isAlteration()   {}
func (*SetVisible) isAlteration()   {}
func (*EnforceCheck) isAlteration() {}

func (p *parser) alterTable() Command {
	c := &AlterTable{Table: p.objectName()}
	for more := !p.atEnd(); more; more = p.accept(",") {
		if p.tableOption(&c.Options) {
			for p.tableOption(&c.Options) {
				continue
			}
		} else if change := p.alteration(&c.Options); change != nil {
			c.Changes = append(c.Changes, change)
		}
	}
	return c
}

// alteration reads one clause of ALTER TABLE. It returns nil for one that sets options, or means nothing here.
func (p *parser) alteration(o *TableOptions) Alteration {
	if p.ahead(1).is("partition") {
		p.unsupported("naming a table's partitions")
	} else if p.accept("order", "by") { // InnoDB ignores it too
		o.Ordered = true
		p.until()
		return nil
	}
	parts := &Parts{}
	switch verb := p.expectAny("add", "modify", "change", "drop", "rename", "alter", "convert", "disable", "enable",
		"force"); verb {
	case "add":
		if p.constraint(parts) {
			return parts
		}
		p.accept("column")
		if p.lookingAt("(") {
			p.parts(parts)
		} else {
			p.position(p.columnDefinition(parts))
		}
		return parts
	case "modify", "change":
		p.accept("column")
		old := unquoteName(p.peek().text)
		if verb == "change" {
			p.name()
		}
		column := p.columnDefinition(parts)
		column.Replaces = old
		p.position(column)
		return parts
	case "drop":
		return p.dropPart(o)
	case "rename":
		kind := p.acceptAny("column", "index", "key")
		if kind == "" {
			p.acceptAny("to", "as")
			o.Rename = new(p.objectName())
			return nil
		}
		from := p.name()
		p.expect("to")
		return &RenamePart{Kind: strings.Replace(kind, "key", "index", 1), From: from, To: p.name()}
	case "alter":
		return p.alterPart()
	case "convert":
		p.expect("to")
		for p.charset(&o.Charset) {
			o.Convert = true
		}
	case "disable", "enable":
		p.expect("keys")
	}
	return nil
}

func (p *parser) position(c *Column) {
	c.First = p.accept("first")
	if p.accept("after") {
		c.After = p.name()
	}
}

func (p *parser) dropPart(o *TableOptions) Alteration {
	kind := "column"
	switch {
	case p.accept("primary", "key"):
		return &DropPart{Kind: "index", Name: "PRIMARY"}
	case p.accept("clustering", "key"):
		o.ClusterBy = new(ClusterKey)
		return nil
	case p.accept("foreign", "key"):
		kind = "foreign"
	case p.acceptAny("index", "key") != "":
		kind = "index"
	case p.peek().isAny("check", "constraint", "column"):
		kind = strings.ToLower(p.next().text)
	}
	change := &DropPart{Kind: kind, IfExists: p.accept("if", "exists"), Name: p.name()}
	p.acceptAny("restrict", "cascade")
	return change
}

func (p *parser) alterPart() Alteration {
	kind := p.acceptAny("check", "constraint", "index", "column")
	name := p.name()
	switch {
	case kind == "index":
		return &SetVisible{Index: name, On: p.expectAny("visible", "invisible") == "visible"}
	case kind == "check" || kind == "constraint":
		on := !p.accept("not")
		p.expect("enforced")
		return &EnforceCheck{Name: name, On: on}
	case p.accept("set", "visible"):
		return &SetVisible{Column: name, On: true}
	case p.accept("set", "invisible"):
		return &SetVisible{Column: name}
	case p.accept("drop", "default"):
		return &SetDefault{Column: name}
	}
	p.expect("set", "default")
	return &SetDefault{Column: name, Value: p.defaultValue()}
}
