package dialect

import (
	"slices"

	"github.com/firndb/firn/internal/sqlerr"
)

func (p *parser) queryOf(tokens []token) *Query {
	q := &Query{src: p.lexer.src, mode: p.lexer.mode, tokens: tokens}
	if len(tokens) == 0 {
		p.fail()
		return q
	}
	q.hints = p.hintsFrom(tokens[0])
	q.Timeout = timeoutOf(q.hints, q.mode)
	p.queries = append(p.queries, q)
	return q
}

func (p *parser) withCommand() Command {
	start := p.at
	with := p.until("select", "update", "delete")
	switch {
	case p.lookingAt("update"):
		return p.update(with)
	case p.lookingAt("delete"):
		return p.delete(with)
	}
	p.at = start
	return p.selectCommand()
}

func (p *parser) selectCommand() Command {
	c := &Select{}
	tokens := p.until("into")
	if p.accept("into") {
		switch p.acceptAny("outfile", "dumpfile") {
		case "outfile":
			c.Outfile = &Outfile{Path: p.string(), Format: p.fileFormat()}
		case "dumpfile":
			c.Outfile = &Outfile{Path: p.string(), Raw: true}
		default:
			c.Into = list(p, p.variable)
		}
		tokens = slices.Concat(tokens, p.until("into"))
		if p.lookingAt("into") {
			p.failWith(sqlerr.ErrMultipleInto.New("Multiple INTO clauses in one query block."))
		}
	}
	c.Query = p.queryOf(tokens)
	c.Locks = hasLockingClause(tokens)
	return c
}

func hasLockingClause(tokens []token) bool {
	for i := range tokens {
		rest := tokens[i:]
		if startsWith(rest, "for", "update") || startsWith(rest, "for", "share") || startsWith(rest, "lock", "in") {
			return true
		}
	}
	return false
}

func startsWith(tokens []token, words ...string) bool {
	for i, word := range words {
		if i >= len(tokens) || !tokens[i].is(word) {
			return false
		}
	}
	return true
}

// lookingAtQuery reports whether a query comes next, in any number of parentheses.
func (p *parser) lookingAtQuery() bool {
	n := 0
	for p.ahead(n).is("(") {
		n++
	}
	return p.ahead(n).isAny("select", "with", "table") || p.ahead(n).is("values") && p.ahead(n+1).is("row")
}

func (p *parser) insert() Command {
	c := &Insert{Replace: p.next().is("replace")}
	p.acceptAny("low_priority", "delayed", "high_priority")
	c.Ignore = !c.Replace && p.accept("ignore")
	p.accept("into")
	c.Table = p.objectName()
	if p.lookingAt("partition") {
		p.unsupported("naming a table's partitions")
	} else if p.lookingAt("(") && !p.lookingAtQuery() {
		c.Columns = parenList(p, func() string { _, column := p.column(); return column })
	}
	switch {
	case p.acceptAny("values", "value") != "":
		c.Rows = list(p, func() []*Expr {
			p.accept("row")
			return parenList(p, func() *Expr { return p.expr() })
		})
	case c.Columns == nil && p.accept("set"):
		c.Rows = make([][]*Expr, 1)
		for _, a := range p.assignments("on", "as") {
			c.Columns = append(c.Columns, a.Column)
			c.Rows[0] = append(c.Rows[0], a.Value)
		}
	case p.lookingAtQuery():
		start := p.at
		p.until("on")
		for p.lookingAt("on") && !p.lookingAt("on", "duplicate", "key") { // that of a join
			p.next()
			p.until("on")
		}
		c.Source = p.queryOf(p.tokens[start:p.at:p.at])
	default:
		p.fail()
	}
	if c.Source == nil && p.accept("as") {
		c.Alias = p.name()
		if p.lookingAt("(") {
			c.AliasColumns = parenList(p, p.name)
		}
	}
	if !c.Replace && p.accept("on", "duplicate", "key", "update") {
		c.OnDuplicate = p.assignments()
	}
	return c
}

func (p *parser) column() (table, column string) {
	column = p.name()
	for range 2 {
		if p.accept(".") {
			table, column = column, p.name()
		}
	}
	return table, column
}

func (p *parser) assignments(stops ...string) []Assignment {
	return list(p, func() (a Assignment) {
		a.Table, a.Column = p.column()
		p.expectAny("=", ":=")
		a.Value = p.expr(stops...)
		return a
	})
}

// rowsOf reads the rest of an UPDATE or DELETE, and returns the query that chooses its rows.
func (p *parser) rowsOf(with, tables []token) *Query {
	if len(tables) == 0 || !p.atEnd() && !p.peek().isAny("where", "order", "limit") {
		p.fail()
	}
	rest := p.until("union", "group", "having", "for", "into")
	if n := len(rest); n >= 4 && rest[n-4].is("limit") && rest[n-2].isAny(",", "offset") {
		p.tolerate(rest[n-2])
	}
	return p.queryOf(slices.Concat(with, inserted("SELECT 1 FROM"), tables, rest))
}

func (p *parser) update(with []token) Command {
	p.next()
	p.accept("low_priority")
	c := &Update{Ignore: p.accept("ignore")}
	tables := p.until("set")
	p.expect("set")
	c.Set = p.assignments("where", "order", "limit")
	c.Rows = p.rowsOf(with, tables)
	return c
}

func (p *parser) delete(with []token) Command {
	p.next()
	p.accept("low_priority")
	p.accept("quick")
	c := &Delete{Ignore: p.accept("ignore")}
	target := func() Name {
		name := Name{Name: p.name()}
		if !p.lookingAt(".", "*") && p.accept(".") {
			name = Name{name.Name, p.name()}
		}
		p.accept(".", "*")
		return name
	}
	if p.accept("from") {
		start := p.at
		p.until("using", "where")
		using := p.lookingAt("using") && !p.ahead(1).is("(")
		p.at = start
		if using {
			c.Targets = list(p, target)
			p.expect("using")
		} else if p.lookingAt("(") {
			p.fail()
		}
	} else {
		c.Targets = list(p, target)
		p.expect("from")
	}
	tables := p.until("where", "order", "limit")
	if c.Targets != nil {
		start := p.at
		p.until("order", "limit")
		if p.peek().isAny("order", "limit") {
			p.tolerate(p.peek())
		}
		p.at = start
	}
	c.Rows = p.rowsOf(with, tables)
	return c
}

func (p *parser) loadData() Command {
	p.expect("data")
	p.acceptAny("low_priority", "concurrent")
	c := &LoadData{Local: p.accept("local")}
	p.expect("infile")
	c.Path, c.Replace, c.Ignore = p.string(), p.accept("replace"), p.accept("ignore")
	p.expect("into", "table")
	c.Table, c.Format = p.objectName(), p.fileFormat()
	if p.accept("ignore") {
		c.SkipLines = p.number()
		p.expectAny("lines", "rows")
	}
	if p.lookingAt("(") {
		c.Fields = parenList(p, p.variable)
	}
	if p.accept("set") {
		c.Set = p.assignments()
	}
	return c
}

func (p *parser) fileFormat() FileFormat {
	f := FileFormat{FieldEnd: "\t", Escape: `\`, LineEnd: "\n"}
	if p.accept("character", "set") || p.accept("charset") {
		f.Charset = p.word()
	}
	for more := p.acceptAny("fields", "columns") != ""; more; {
		switch {
		case p.accept("terminated", "by"):
			f.FieldEnd = p.string()
		case p.accept("optionally", "enclosed", "by"):
			f.Quote = p.string()
			f.QuoteOptional = true
		case p.accept("enclosed", "by"):
			f.Quote = p.string()
		case p.accept("escaped", "by"):
			f.Escape = p.string()
		default:
			more = false
		}
	}
	for more := p.accept("lines"); more; {
		switch {
		case p.accept("starting", "by"):
			f.LineStart = p.string()
		case p.accept("terminated", "by"):
			f.LineEnd = p.string()
		default:
			more = false
		}
	}
	if len(f.Quote) > 1 || len(f.Escape) > 1 {
		p.failWith(sqlerr.ErrWrongFieldTerminators.New("ENCLOSED BY and ESCAPED BY take one character each"))
	} else if f.FieldEnd == "" || f.LineEnd == "" {
		p.unsupported("files of fixed-width fields")
	}
	return f
}
