package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/sqlerr"
)

func (p *parser) command() Command {
	first := p.peek()
	if first.kind != tWord && !first.is("(") {
		p.fail()
		return nil
	}
	switch verb := strings.ToLower(first.text); verb {
	case "select", "(", "table", "values":
		if verb == "values" && !p.ahead(1).is("row") {
			p.fail()
		}
		return p.selectCommand()
	case "with":
		return p.withCommand()
	case "insert", "replace":
		return p.insert()
	case "update":
		return p.update(nil)
	case "delete":
		return p.delete(nil)
	case "explain", "describe", "desc":
		return p.explain()
	case "show":
		return p.show()
	default:
		p.next()
		return p.afterVerb(verb)
	}
}

func (p *parser) afterVerb(verb string) Command {
	switch verb {
	case "create":
		return p.create()
	case "alter":
		return p.alter()
	case "drop":
		return p.drop()
	case "rename":
		return p.renameTables()
	case "truncate":
		p.accept("table")
		return &Truncate{Table: p.objectName()}
	case "undrop":
		p.expect("table")
		return &Undrop{Table: p.objectName()}
	case "load":
		return p.loadData()
	case "set":
		return p.set()
	case "do":
		return &Do{Values: list(p, func() *Expr { return p.expr() })}
	case "use":
		return &Use{Database: p.name()}
	case "begin", "start", "commit", "rollback", "savepoint", "release":
		return p.transaction(verb)
	case "prepare":
		name := p.name()
		p.expect("from")
		if p.peek().kind == tParam {
			p.fail()
		}
		return &Prepare{Name: strings.ToLower(name), Text: p.expr()}
	case "deallocate":
		p.expect("prepare")
		return &Prepare{Name: strings.ToLower(p.name())}
	case "execute":
		c := &Execute{Name: strings.ToLower(p.name())}
		if p.accept("using") {
			c.Args = list(p, func() *Expr { return p.expr() })
		}
		return c
	case "call":
		c := &Call{Name: p.objectName()}
		if p.lookingAt("(") {
			c.Args = parenList(p, func() *Expr { return p.expr() })
		}
		return c
	case "signal", "resignal":
		return p.signal(verb == "resignal")
	case "get":
		return p.getDiagnostics()
	case "check", "optimize", "analyze", "repair":
		p.acceptAny("no_write_to_binlog", "local")
		p.expectAny("table", "tables")
		c := &Maintain{Verb: verb, Tables: list(p, p.objectName)}
		p.until()
		return c
	case "purge":
		if p.accept("history") {
			return &PurgeHistory{}
		}
		p.unsupported("PURGE of anything but HISTORY")
	case "lock":
		p.expectAny("table", "tables")
		c := &LockTables{}
		c.Tables = list(p, func() Name {
			name := p.objectName()
			p.until("read", "write", ",")
			c.Write = append(c.Write, p.expectAny("read", "write") == "write")
			p.accept("local")
			return name
		})
		return c
	case "unlock":
		p.expectAny("table", "tables")
		return &LockTables{}
	case "flush":
		p.until("with", "for")
		if !p.atEnd() {
			p.unsupported("FLUSH with a lock: use driver.Backup")
		}
		return &Do{}
	case "checksum":
		p.expectAny("table", "tables")
		return &Checksum{Tables: list(p, p.objectName), Quick: p.acceptAny("quick", "extended") == "quick"}
	case "kill":
		return &Kill{OnlyQuery: p.acceptAny("query", "connection") == "query", ID: p.expr()}
	case "grant", "revoke", "xa", "handler", "change", "reset", "binlog", "install":
		p.unsupported(strings.ToUpper(verb))
	}
	p.at--
	p.fail()
	return nil
}

func (p *parser) transaction(verb string) Command {
	switch verb {
	case "begin":
		p.accept("work")
		return &Begin{}
	case "start":
		p.expect("transaction")
		c := &Begin{}
		for more := !p.atEnd(); more; more = p.accept(",") {
			switch {
			case p.accept("read", "only"):
				c.ReadOnly = true
			case p.accept("read", "write"):
				c.ReadWrite = true
			default:
				p.expect("with", "consistent", "snapshot")
				c.Snapshot = true
			}
		}
		return c
	case "release":
		p.expect("savepoint")
		fallthrough
	case "savepoint":
		return &Savepoint{Verb: verb, Name: p.name()}
	}
	p.accept("work")
	if verb == "rollback" && p.accept("to") {
		p.accept("savepoint")
		return &Savepoint{Verb: verb, Name: p.name()}
	}
	c := &End{Commit: verb == "commit", Chain: p.accept("and", "chain")}
	p.accept("and", "no", "chain")
	p.accept("no", "release")
	return c
}

func (p *parser) explain() Command {
	p.next()
	c := &Explain{Analyze: p.accept("analyze")}
	if p.accept("format", "=") {
		p.word()
	}
	if c.Analyze || p.peek().isAny("select", "with", "(", "table", "insert", "replace", "update", "delete") {
		if p.peek().isAny("explain", "describe", "desc") {
			p.fail()
		}
		c.Command = p.command()
		return c
	}
	show := &Show{Kind: "columns", Of: p.objectName()}
	if !p.atEnd() {
		show.Like = new(p.word())
	}
	return show
}

var showSynonyms = map[string]string{
	"schemas": "databases", "fields": "columns", "indexes": "index", "keys": "index", "schema": "database",
}

func (p *parser) show() Command {
	p.next()
	canonical := func(words ...string) string {
		word := p.acceptAny(words...)
		return cmp.Or(showSynonyms[word], word)
	}
	if p.accept("create") {
		if kind := canonical("database", "schema", "table", "view", "trigger", "procedure", "function"); kind != "" {
			return &ShowCreate{Kind: kind, IfNotExists: p.accept("if", "not", "exists"), Name: p.objectName()}
		}
	}
	if p.accept("extended") && p.peek().isAny("columns", "fields", "full", "index", "indexes", "keys") {
		p.unsupported("SHOW EXTENDED, which lists the storage engine's own columns")
	}
	c := &Show{Full: p.accept("full"), Global: p.acceptAny("global", "session", "local") == "global"}
	c.Kind = canonical("databases", "schemas", "tables", "columns", "fields", "index", "indexes", "keys", "triggers",
		"variables", "warnings", "errors",
		"collation", "charset", "engines", "events", "plugins", "status", "processlist")
	switch {
	case c.Kind == "columns" || c.Kind == "index":
		p.expectAny("from", "in")
		c.Of = p.objectName()
	case c.Kind != "":
	case p.peek().isAny("table", "procedure", "function") && p.ahead(1).is("status"):
		c.Kind = strings.ToLower(p.next().text + " " + p.next().text)
	case p.accept("character", "set"):
		c.Kind = "charset"
	case p.accept("storage", "engines"):
		c.Kind = "engines"
	case p.atEnd():
		p.fail()
	default:
		p.unsupported("this SHOW: " + p.peek().text)
	}
	if p.acceptAny("from", "in") != "" {
		c.Of.Database = p.name()
	}
	if p.accept("like") {
		c.Like = new(p.string())
	} else if p.accept("where") {
		c.Where = p.expr()
	} else if p.accept("limit") {
		c.Limit = list(p, p.number)
	}
	return c
}

func inserted(text string) []token { return []token{{text: text, kind: tInserted}} }

// constant returns an expression that is a string.
func constant(s string) *Expr {
	text := QuoteString(s)
	return &Expr{query: Query{src: text, tokens: []token{{text: text, kind: tString}}, scalar: true}}
}

func (p *parser) set() Command {
	c := &Set{}
	scope := Bare
	for more := true; more; more = p.accept(",") {
		if !p.ahead(1).isAny("=", ":=") {
			switch p.acceptAny("global", "persist", "persist_only", "session", "local") {
			case "global":
				scope = Global
			case "session", "local":
				scope = Session
			case "persist", "persist_only":
				p.unsupported("SET PERSIST")
			}
		}
		switch {
		case !p.ahead(1).isAny("=", ":=") && p.accept("transaction"):
			p.setTransaction(c, scope)
		case !p.ahead(1).isAny("=", ":=") && p.accept("names"):
			p.setNames(c, "character_set_client", "character_set_results", "character_set_connection")
		case !p.ahead(1).isAny("=", ":=") && (p.accept("charset") || p.accept("character", "set")):
			p.setNames(c, "character_set_client", "character_set_results")
		default:
			v := p.variable()
			if v.Scope == Bare {
				v.Scope = scope
			}
			p.expectAny("=", ":=")
			value := p.until(",")
			if len(value) == 1 && value[0].isAny("on", "binary", "all") {
				c.add(v, constant(value[0].text))
			} else {
				c.add(v, p.exprOf(value))
			}
		}
	}
	return c
}

func (c *Set) add(v Variable, value *Expr) {
	c.Targets = append(c.Targets, v)
	c.Values = append(c.Values, value)
}

// setTransaction sets @@name where no scope is given, which MySQL applies to the next transaction only.
func (p *parser) setTransaction(c *Set, scope Scope) {
	if scope == Bare {
		scope = System
	}
	for more := true; more; more = p.accept(",") {
		if p.accept("read") {
			on := map[string]string{"only": "ON", "write": "OFF"}[p.expectAny("only", "write")]
			c.add(Variable{scope, "transaction_read_only"}, constant(on))
			continue
		}
		p.expect("isolation", "level")
		level := p.expectAny("serializable", "repeatable", "read")
		if level != "serializable" {
			level += "-" + p.expectAny("read", "committed", "uncommitted")
		}
		c.add(Variable{scope, "transaction_isolation"}, constant(strings.ToUpper(level)))
	}
}

func (p *parser) setNames(c *Set, variables ...string) {
	charset := "utf8mb4"
	if !p.accept("default") {
		charset = p.word()
	}
	for _, name := range variables {
		c.add(Variable{Session, name}, constant(charset))
	}
	if p.accept("collate") && !p.accept("default") {
		c.add(Variable{Session, "collation_connection"}, constant(p.word()))
	}
}

func (p *parser) variable() Variable {
	if p.peek().kind == tVariable {
		return variableOf(p.next().text)
	}
	if t := p.peek(); p.ahead(1).is(".") && strings.EqualFold(unquoteName(t.text), "new") {
		p.at += 2
		return Variable{NewRow, strings.ToLower(p.name())}
	}
	if p.depth > 0 && p.lookingAt("old", ".") {
		p.failWith(sqlerr.ErrTriggerCannotChangeRow.New("Updating of OLD row is not allowed in trigger"))
	}
	return Variable{Bare, strings.ToLower(p.name())}
}

func variableOf(text string) Variable {
	text = strings.ToLower(text)
	name, system := strings.CutPrefix(text, "@@")
	if !system {
		return Variable{User, unquoteVariable(text[1:])}
	}
	scope, rest, ok := strings.Cut(name, ".")
	if ok && scope == "global" {
		return Variable{Global, unquoteVariable(rest)}
	}
	if ok && slices.Contains([]string{"session", "local"}, scope) {
		return Variable{Session, unquoteVariable(rest)}
	}
	return Variable{System, unquoteVariable(name)}
}

func unquoteVariable(name string) string {
	if len(name) < 2 || name[0] != name[len(name)-1] {
		return name
	}
	return unquoteName(name)
}
