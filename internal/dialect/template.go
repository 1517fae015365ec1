package dialect

import (
	"bytes"
	"context"
	"slices"
)

// Template is a small statement with its constants taken out, so that statements which differ only in those share
// a plan. It keeps its memory from one statement to the next.
type Template struct {
	// Text has a ? for each constant taken out. Of an INSERT's rows it has only the first.
	Text []byte
	// Args has a value for each ? of Text, and then the same for each further row. The statement's own
	// parameters are among them.
	Args []Literal
	// Rows is how many times Text's parameters recur in Args.
	Rows int
	// Params is how many ? the statement itself has.
	Params int

	lexer  lexer
	copied int // how much of the source is in Text
}

// Read makes t the template of a statement, and reports whether that differs from the statement.
func (t *Template) Read(ctx context.Context, text string, mode Mode) (bool, error) {
	if len(text) > MaxStatementBytes {
		return false, errTooLong
	}
	*t = Template{Text: t.Text[:0], Args: t.Args[:0], Rows: 1, lexer: lexer{ctx: ctx, src: text, mode: mode}}
	var ok bool
	switch first := t.lexer.next(); {
	case first.isAny("insert", "replace"):
		ok = t.readInsert()
	case first.isAny("select", "update", "delete"):
		ok = t.readSimple(first)
	}
	t.Params = int(t.lexer.params)
	if ok = ok && (len(t.Args) > t.Params || t.Rows > 1); ok {
		t.Text = append(t.Text, text[t.copied:]...)
	}
	t.lexer = lexer{}
	if len(t.Args) > MaxValues {
		return false, limitError("values", MaxValues)
	}
	return ok, ctx.Err()
}

func (t *Template) take(value Literal, from, to int) {
	t.Text = append(append(t.Text, t.lexer.src[t.copied:from]...), '?')
	t.Args, t.copied = append(t.Args, value), to
}

// readSimple takes the constants that a statement on one table compares for equality, or assigns. Elsewhere a
// constant may name a column, be a position, or be worth planning for.
func (t *Template) readSimple(before token) bool {
	var assigning, filtering bool
	takesConstant := func(operator token) bool {
		return filtering && operator.is("=") || assigning && operator.isAny("=", "+", "-")
	}
	for this := t.lexer.next(); this.kind != tEnd; {
		after := t.lexer.next()
		switch {
		case this.kind == tBroken,
			this.kind == tWord && this.isAny("select", "join", "group", "having", "over", "into", "of"):
			return false
		case this.kind == tWord && this.isAny("set", "where", "order", "limit"):
			assigning = this.is("set") && !before.is("character")
			filtering = this.is("where")
		case this.kind == tParam, isWholeConstant(this, after) && takesConstant(before):
			value, _ := literalOf(this, t.lexer.mode)
			t.take(value, int(this.pos), this.end())
		}
		before, this = this, after
	}
	return true
}

// isWholeConstant reports whether t is a number or a string to which the next token adds nothing.
func isWholeConstant(t, next token) bool {
	switch t.kind {
	case tNumber:
		return !next.is("collate")
	case tString:
		return !next.is("collate") && next.kind != tString
	}
	return false
}

// beginsRows reports whether the token just read is the VALUES before the first row, and no column of that name.
func (t *Template) beginsRows(last token) bool {
	return last.isAny("values", "value") && t.lexer.byteAt(t.lexer.skipWhile(last.end(), isSpace)) == '('
}

func (t *Template) readInsert() bool {
	this := t.lexer.next()
	for ; !t.beginsRows(this); this = t.lexer.next() {
		if this.kind == tEnd || this.kind == tParam || this.isAny("select", "set", "table") {
			return false
		}
	}
	start := -1
	var shape []byte
	for {
		open := t.lexer.next()
		if start < 0 {
			t.Text = append(t.Text, t.lexer.src[:open.pos]...)
			start = len(t.Text)
		}
		rowStart := len(t.Text)
		t.copied = int(open.pos)
		if !open.is("(") || !t.readRow() {
			return false
		}
		switch {
		case shape == nil:
			shape = t.Text[start:]
		case !bytes.Equal(shape, t.Text[rowStart:]):
			return false
		default:
			t.Text = t.Text[:rowStart]
			t.Rows++
		}
		this = t.lexer.next()
		if !this.is(",") {
			break
		}
	}
	for ; this.kind != tEnd; this = t.lexer.next() {
		if this.kind == tParam {
			if t.Rows > 1 {
				return false
			}
			t.take(Literal{Kind: Param, Index: this.param}, int(this.pos), this.end())
		}
	}
	return len(t.Args) > 0
}

// readRow reads a row after its opening parenthesis. Cells that are not constants stay, as they were written.
func (t *Template) readRow() bool {
	t.Text = append(t.Text, '(')
	for {
		first := t.lexer.next()
		value, constant := literalOf(first, t.lexer.mode)
		last, this := first, t.lexer.next()
		if first.is("-") && this.kind == tNumber && int(this.pos) == first.end() {
			value = Literal{Kind: Number, Text: t.lexer.src[first.pos:this.end()]}
			constant = true
			last, this = this, t.lexer.next()
		}
		if constant && value.Kind != Hex && this.isAny(",", ")") {
			if len(t.Args) == cap(t.Args) {
				t.Args = slices.Grow(t.Args, min(len(t.Args), MaxValues+1-len(t.Args)))
			}
			t.Text = append(t.Text, '?')
			t.Args = append(t.Args, value)
			if len(t.Args) > MaxValues {
				return false
			}
		} else {
			depth := 0
			for {
				if last.is("(") {
					depth++
				} else if last.is(")") {
					depth--
				}
				if last.kind == tEnd || last.kind == tParam || depth < 0 {
					return false
				}
				if depth == 0 && this.isAny(",", ")") {
					break
				}
				last, this = this, t.lexer.next()
			}
			t.Text = append(t.Text, t.lexer.src[first.pos:last.end()]...)
		}
		t.Text = append(t.Text, this.text...)
		if this.is(")") {
			t.copied = this.end()
			return true
		}
	}
}
