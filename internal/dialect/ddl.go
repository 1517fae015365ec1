package dialect

import "strings"

// CreateDatabase is CREATE DATABASE, or ALTER DATABASE if Alter. Clone names the database to copy, if any.
type CreateDatabase struct {
	command
	Name               string
	Alter, IfNotExists bool
	Charset            Charset
	Clone              string
	AsOf               *Expr
}

// Charset is a CHARACTER SET and a COLLATE clause; either may be empty.
type Charset struct{ Name, Collation string }

// CreateView is CREATE VIEW, or ALTER VIEW if Alter.
type CreateView struct {
	command
	Name                          Name
	OrReplace, IfNotExists, Alter bool
	Columns                       []string
	Query                         *Query
	Algorithm                     string // "MERGE", "TEMPTABLE" or "UNDEFINED"
	Definer                       Account
	Invoker                       bool   // SQL SECURITY INVOKER
	Check                         string // WITH CHECK OPTION: "LOCAL", "CASCADED" or empty
}

// Drop is DROP of a "database", "table", "view", "trigger", "procedure" or "function".
type Drop struct {
	command
	Kind                string
	Names               []Name
	IfExists, Temporary bool
}

// RenameTables is RENAME TABLE.
type RenameTables struct {
	command
	Pairs [][2]Name
}

// Truncate is TRUNCATE TABLE.
type Truncate struct {
	command
	Table Name
}

// Undrop is UNDROP TABLE.
type Undrop struct {
	command
	Table Name
}

// Account is a user and a host. Firn has no accounts, and only remembers those that define routines.
type Account struct{ User, Host string }

func (p *parser) definer() Account {
	if !p.accept("definer", "=") || p.accept("current_user") {
		p.accept("(", ")")
		return Account{"root", "localhost"}
	}
	a := Account{p.word(), "%"}
	if p.peek().kind == tVariable {
		a.Host = unquoteVariable(p.next().text[1:])
	}
	return a
}

// viewOptions reads what may come between CREATE and VIEW.
func (p *parser) viewOptions() *CreateView {
	c := &CreateView{Algorithm: "UNDEFINED"}
	if p.accept("algorithm", "=") {
		c.Algorithm = strings.ToUpper(p.expectAny("merge", "temptable", "undefined"))
	}
	c.Definer = p.definer()
	c.Invoker = p.accept("sql", "security") && p.expectAny("definer", "invoker") == "invoker"
	return c
}

func (p *parser) create() Command {
	start := p.at - 1
	orReplace := p.accept("or", "replace")
	view := p.viewOptions()
	temporary := p.accept("temporary")
	switch {
	case p.accept("table"):
		return p.createTable(orReplace, temporary)
	case temporary:
	case p.accept("view"):
		view.OrReplace = orReplace
		return p.view(view)
	case p.lookingAt("spatial", "reference"):
		p.unsupported("CREATE SPATIAL REFERENCE SYSTEM")
	case orReplace:
	case p.acceptAny("database", "schema") != "":
		return p.database(&CreateDatabase{IfNotExists: p.accept("if", "not", "exists"), Name: p.name()})
	case p.peek().isAny("index", "unique", "fulltext", "spatial"):
		return p.createIndex()
	case p.peek().isAny("trigger", "procedure", "function"):
		return p.routine(start, view.Definer)
	case p.peek().isAny("user", "role", "event", "server", "tablespace", "vector"):
		p.unsupported("CREATE " + strings.ToUpper(p.peek().text))
	}
	p.fail()
	return nil
}

func (p *parser) alter() Command {
	view := p.viewOptions()
	switch {
	case p.accept("table"):
		return p.alterTable()
	case p.accept("view"):
		view.Alter = true
		return p.view(view)
	case p.acceptAny("database", "schema") != "":
		c := &CreateDatabase{Alter: true}
		if !p.peek().isAny("default", "character", "charset", "collate") {
			c.Name = p.name()
		}
		return p.database(c)
	case p.peek().isAny("procedure", "function"):
		c := &AlterRoutine{Kind: strings.ToLower(p.next().text), Name: p.objectName()}
		start := p.at
		p.characteristics(&CreateRoutine{})
		if p.at > start {
			c.Characteristics = p.textSince(start)
		}
		return c
	case p.peek().isAny("user", "event"):
		p.unsupported("ALTER " + strings.ToUpper(p.peek().text))
	}
	p.fail()
	return nil
}

func (p *parser) database(c *CreateDatabase) Command {
	if !c.Alter && p.accept("clone") {
		c.Clone, c.AsOf = p.name(), p.asOf()
	}
	for !p.atEnd() {
		p.accept("default")
		if !p.charset(&c.Charset) {
			p.expect("encryption")
			p.accept("=")
			p.word()
		}
	}
	return c
}

func (p *parser) asOf() *Expr {
	if p.accept("as", "of") {
		return p.expr()
	}
	return nil
}

// charset reads a CHARACTER SET or COLLATE clause into c, if one comes next.
func (p *parser) charset(c *Charset) bool {
	field := &c.Name
	if p.accept("collate") {
		field = &c.Collation
	} else if !p.accept("character", "set") && !p.accept("char", "set") && !p.accept("charset") {
		return false
	}
	p.accept("=")
	if !p.accept("default") {
		*field = strings.ToLower(p.word())
	}
	return true
}

func (p *parser) view(c *CreateView) Command {
	c.IfNotExists, c.Name = p.accept("if", "not", "exists"), p.objectName()
	if p.lookingAt("(") {
		c.Columns = parenList(p, p.name)
	}
	p.expect("as")
	if !p.lookingAtQuery() {
		p.fail()
	}
	tokens := p.until()
	if n := len(tokens) - 2; n > 2 && startsWith(tokens[n:], "check", "option") {
		c.Check = "CASCADED"
		if tokens[n-1].is("local") {
			c.Check = "LOCAL"
		}
		tokens = tokens[:n-1]
		if tokens[n-2].is("with") {
			tokens = tokens[:n-2]
		}
	}
	c.Query = p.queryOf(tokens)
	return c
}

func (p *parser) drop() Command {
	c := &Drop{Temporary: p.accept("temporary")}
	c.Kind = p.expectAny("table", "tables", "view", "database", "schema", "trigger", "procedure", "function", "index",
		"prepare", "user", "role", "event")
	switch c.Kind {
	case "tables":
		c.Kind = "table"
	case "schema":
		c.Kind = "database"
	case "prepare":
		return &Prepare{Name: strings.ToLower(p.name())}
	case "user", "role":
		p.unsupported("DROP " + strings.ToUpper(c.Kind))
	case "index":
		change := &DropPart{Kind: "index", IfExists: p.accept("if", "exists"), Name: p.name()}
		p.expect("on")
		alter := &AlterTable{Table: p.objectName(), Changes: []Alteration{change}}
		p.tableOptions(&alter.Options)
		return alter
	}
	c.IfExists, c.Names = p.accept("if", "exists"), list(p, p.objectName)
	p.acceptAny("restrict", "cascade")
	return c
}

func (p *parser) renameTables() Command {
	p.expectAny("table", "tables")
	return &RenameTables{Pairs: list(p, func() [2]Name {
		from := p.objectName()
		p.expect("to")
		return [2]Name{from, p.objectName()}
	})}
}

// AlterRoutine is ALTER of a "procedure" or "function".
type AlterRoutine struct {
	command
	Kind            string
	Name            Name
	Characteristics string // as they were written
}
