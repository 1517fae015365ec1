package dialect

import (
	"strings"

	"github.com/firndb/firn/internal/sqlerr"
)

// CreateRoutine is CREATE of a "procedure", "function" or "trigger". Names within it are in lower case.
type CreateRoutine struct {
	command
	Kind                   string
	Name                   Name
	IfNotExists            bool
	Params                 []Parameter
	Returns                DataType
	Comment                string
	Definer                Account
	ParamsText             string // with its parentheses
	Deterministic, Invoker bool
	DataAccess             string // in upper case
	Body                   Command
	Text                   string // the whole statement, which ends with BodyText
	BodyText               string

	// Of a trigger:
	Table            Name
	Timing, Event    string // "before" or "after"; "insert", "update" or "delete"
	Order, Neighbour string // "follows" or "precedes", and which trigger
}

// Parameter is a routine's parameter.
type Parameter struct {
	Name    string
	In, Out bool
	Type    DataType
}

// Block is BEGIN ... END.
type Block struct {
	command
	Label string
	Body  []Command
}

// Branch is IF or CASE. It runs the body of the first true condition; a nil condition is ELSE.
type Branch struct {
	command
	Conditions []*Expr
	Bodies     [][]Command
	IsCase     bool
}

// Loop is LOOP, WHILE or REPEAT.
type Loop struct {
	command
	Label        string
	While, Until *Expr
	Body         []Command
}

// Jump is LEAVE or ITERATE.
type Jump struct {
	command
	Label   string
	Iterate bool
}

// Return is RETURN.
type Return struct {
	command
	Value *Expr
}

// DeclareVariables is DECLARE of variables.
type DeclareVariables struct {
	command
	Names   []string
	Type    DataType
	Default *Expr
}

// Condition is an error's Number, a State or its two-letter class, "sqlexception", or a declared Name.
type Condition struct {
	Number      sqlerr.Code
	State, Name string
}

// DeclareCondition names a condition.
type DeclareCondition struct {
	command
	Name      string
	Condition Condition
}

// DeclareHandler is DECLARE ... HANDLER.
type DeclareHandler struct {
	command
	Exit       bool
	Conditions []Condition
	Body       Command
}

// Cursor is what a routine does with a cursor: "declare", "open", "fetch" or "close".
type Cursor struct {
	command
	Verb, Name string
	Query      *Query
	Into       []Variable
}

// Signal is SIGNAL or RESIGNAL.
type Signal struct {
	command
	Again           bool
	Condition       Condition
	Message, Number *Expr
}

// GetDiagnostics is GET DIAGNOSTICS. Items are in lower case.
type GetDiagnostics struct {
	command
	Targets []Variable
	Items   []string
}

func (p *parser) lowerName() string { return strings.ToLower(p.name()) }

func (p *parser) routine(start int, definer Account) Command {
	if p.depth > 0 {
		p.failWith(sqlerr.ErrSPNoRecursiveCreate.New("Can't create a routine from within another stored routine"))
	}
	c := &CreateRoutine{
		Kind:        strings.ToLower(p.next().text),
		IfNotExists: p.accept("if", "not", "exists"),
		Name:        p.objectName(),
		Definer:     definer,
	}
	if c.Kind == "trigger" {
		c.Timing, c.Event = p.expectAny("before", "after"), p.expectAny("insert", "update", "delete")
		p.expect("on")
		c.Table = p.objectName()
		p.expect("for", "each", "row")
		c.Order = p.acceptAny("follows", "precedes")
		if c.Order != "" {
			c.Neighbour = p.word()
		}
	} else {
		open := p.at
		c.Params = parenList(p, func() Parameter {
			way := p.acceptAny("in", "out", "inout")
			return Parameter{
				Name: p.lowerName(), In: way != "out", Out: strings.HasSuffix(way, "out"), Type: p.dataType(),
			}
		})
		c.ParamsText = p.textSince(open)
		if c.Kind == "function" {
			p.expect("returns")
			c.Returns = p.dataType()
		}
		p.characteristics(c)
	}
	body := p.at
	c.Body = p.routineCommand()
	c.Text, c.BodyText = p.textSince(start), p.textSince(body)
	return c
}

func (p *parser) characteristics(c *CreateRoutine) {
	for c.DataAccess = "CONTAINS SQL"; ; {
		switch start := p.at; {
		case p.accept("comment"):
			c.Comment = p.string()
		case p.accept("sql", "security"):
			c.Invoker = p.expectAny("definer", "invoker") == "invoker"
		case p.accept("deterministic"):
			c.Deterministic = true
		case p.accept("no", "sql"), p.accept("contains", "sql"), p.accept("reads", "sql", "data"),
			p.accept("modifies", "sql", "data"):
			c.DataAccess = strings.ToUpper(strings.Join(strings.Fields(p.textSince(start)), " "))
		case p.accept("language", "sql"), p.accept("not", "deterministic"):
		default:
			return
		}
	}
}

// body reads statements up to the word that ends or divides what encloses them.
func (p *parser) body() (body []Command) {
	for p.err == nil && !p.peek().isAny("end", "else", "elseif", "when", "until") {
		body = append(body, p.routineCommand())
		p.expect(";")
	}
	return body
}

func (p *parser) routineCommand() Command {
	p.depth++
	if p.depth > MaxNesting {
		p.failWith(limitError("levels of nesting", MaxNesting))
	}
	defer func() { p.depth-- }()
	label := ""
	if p.ahead(1).is(":") {
		label = p.lowerName()
		p.next()
	}
	if p.peek().isAny("begin", "loop", "while", "repeat") {
		c := p.labelled(label)
		if label != "" && p.peek().isName() && p.lowerName() != label {
			p.failWith(sqlerr.ErrSPLabelMismatch.New("End-label without match for '%s'", label))
		}
		return c
	}
	switch verb := p.acceptAny("if", "case", "leave", "iterate", "return", "declare", "open", "close", "fetch"); verb {
	case "if", "case":
		return p.branch(verb)
	case "leave", "iterate":
		return &Jump{Label: p.lowerName(), Iterate: verb == "iterate"}
	case "return":
		return &Return{Value: p.expr()}
	case "declare":
		return p.declare()
	case "open", "close":
		return &Cursor{Verb: verb, Name: p.lowerName()}
	case "fetch":
		_ = p.accept("next", "from") || p.accept("from")
		name := p.lowerName()
		p.expect("into")
		return &Cursor{Verb: verb, Name: name, Into: list(p, p.variable)}
	}
	return p.command()
}

func (p *parser) labelled(label string) Command {
	verb := strings.ToLower(p.next().text)
	if verb == "begin" {
		c := &Block{Label: label, Body: p.body()}
		p.expect("end")
		return c
	}
	c := &Loop{Label: label}
	if verb == "while" {
		c.While = p.expr("do")
		p.expect("do")
	}
	c.Body = p.body()
	if verb == "repeat" {
		p.expect("until")
		c.Until = p.expr("end")
	}
	p.expect("end", verb)
	return c
}

func (p *parser) branch(verb string) Command {
	c := &Branch{IsCase: verb == "case"}
	var subject []token
	next := "elseif"
	if c.IsCase {
		subject, next = p.until("when"), "when"
		p.expect("when")
	}
	for more := true; more; more = p.accept(next) {
		condition := p.until("then")
		if len(subject) > 0 {
			parts := append(append(inserted("("), subject...), inserted(") = (")...)
			condition = append(append(parts, condition...), inserted(")")...)
		}
		c.Conditions = append(c.Conditions, p.exprOf(condition))
		p.expect("then")
		c.Bodies = append(c.Bodies, p.body())
	}
	if p.accept("else") {
		c.Conditions, c.Bodies = append(c.Conditions, nil), append(c.Bodies, p.body())
	}
	p.expect("end", verb)
	return c
}

func (p *parser) declare() Command {
	if p.ahead(1).is("handler") {
		c := &DeclareHandler{Exit: p.expectAny("continue", "exit") == "exit"}
		p.expect("handler", "for")
		c.Conditions, c.Body = list(p, p.condition), p.routineCommand()
		return c
	}
	names := list(p, p.lowerName)
	switch {
	case len(names) == 1 && p.accept("condition", "for"):
		return &DeclareCondition{Name: names[0], Condition: p.condition()}
	case len(names) == 1 && p.accept("cursor", "for"):
		return &Cursor{Verb: "declare", Name: names[0], Query: p.queryOf(p.until())}
	}
	c := &DeclareVariables{Names: names, Type: p.dataType()}
	if p.accept("default") {
		c.Default = p.expr()
	}
	return c
}

func (p *parser) condition() Condition {
	switch {
	case p.accept("sqlstate"):
		p.accept("value")
		state := p.string()
		if len(state) != 5 || strings.HasPrefix(state, "00") {
			p.failWith(sqlerr.ErrSPBadSQLState.New("Bad SQLSTATE: '%s'", state))
		}
		return Condition{State: state}
	case p.accept("not", "found"):
		return Condition{State: "02"}
	case p.accept("sqlwarning"):
		return Condition{State: "01"}
	case p.accept("sqlexception"):
		return Condition{State: "sqlexception"}
	case p.peek().kind == tNumber:
		return Condition{Number: sqlerr.Code(p.number())}
	}
	return Condition{Name: p.lowerName()}
}

func (p *parser) signal(again bool) Command {
	c := &Signal{Again: again}
	if !again || !p.atEnd() && !p.lookingAt("set") {
		c.Condition = p.condition()
	}
	for more := p.accept("set"); more; more = p.accept(",") {
		item := p.lowerName()
		p.expect("=")
		switch value := p.expr(); item {
		case "message_text":
			c.Message = value
		case "mysql_errno":
			c.Number = value
		}
	}
	return c
}

func (p *parser) getDiagnostics() Command {
	p.acceptAny("current", "stacked")
	p.expect("diagnostics")
	if p.accept("condition") {
		p.next()
	}
	c := &GetDiagnostics{}
	for more := true; more; more = p.accept(",") {
		c.Targets = append(c.Targets, p.variable())
		p.expect("=")
		c.Items = append(c.Items,
			p.expectAny("number", "row_count", "mysql_errno", "message_text", "returned_sqlstate"))
	}
	return c
}
