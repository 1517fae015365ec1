package expr

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/types"
)

// mostShown is the number of arguments after which a list is cut short.
const mostShown = 16

func (e *Expr) String() string { return Format(e, nil) }

// Label returns a short name for a column that holds e.
func (e *Expr) Label() string {
	if e.Op == Column {
		return e.Name
	}
	text := e.String()
	if short := types.Prefix(text, 80); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// Format prints e for people. name, if set, says what to call a subquery.
func Format(e *Expr, name func(*Expr) string) string {
	p := printer{name: name}
	p.print(e)
	return p.String()
}

type printer struct {
	strings.Builder
	name func(*Expr) string
}

func (p *printer) print(e *Expr) {
	switch e.Op {
	case Const:
		p.WriteString(Quote(e.Type, e.Value))
	case Column, Outer:
		p.WriteString(e.Name)
	case Param:
		p.WriteString("?" + strconv.Itoa(int(e.ID)+1))
	case Subquery:
		if p.name == nil {
			p.call("Subquery", e.Args)
		} else {
			p.WriteString(p.name(e))
		}
	case Fail:
		p.WriteString("Error")
	case And:
		p.list(e.Args, " AND ", e)
	case Or:
		p.list(e.Args, " OR ", e)
	case Not:
		p.call("NOT ", e.Args)
	case IsNull:
		p.list(e.Args, "", e)
		p.WriteString(" IS NULL")
	case Compare:
		p.list(e.Args, " "+e.Cmp.String()+" ", e)
	case In:
		p.list(e.Args[:1], "", e)
		p.call(" IN ", e.Args[1:])
	case Case:
		p.printCase(e.Args)
	case Guard:
		p.print(e.Args[0])
	case Coalesce:
		p.call("COALESCE", e.Args)
	case Cast:
		if from := e.Args[0].Type; from.IsNumber() && e.Type.IsNumber() || from.Alike(e.Type) {
			p.print(e.Args[0])
			return
		}
		p.WriteString("CAST(")
		p.print(e.Args[0])
		name, _, _ := strings.Cut(e.Type.String(), " ")
		p.WriteString(" AS " + name + ")")
	case Call:
		if e.Fn.Infix {
			p.list(e.Args, " "+strings.ToUpper(e.Fn.Name)+" ", e)
		} else if name, _, _ := strings.Cut(e.Fn.Name, "("); name != "" {
			p.call(strings.ToUpper(name), e.Args)
		} else {
			p.call(e.Fn.Name, e.Args)
		}
	}
}

func (p *printer) printCase(args []*Expr) {
	p.WriteString("CASE")
	for ; len(args) > 1; args = args[2:] {
		p.WriteString(" WHEN ")
		p.list(args[:2], " THEN ", nil)
	}
	p.WriteString(" ELSE ")
	p.print(args[0])
	p.WriteString(" END")
}

func (p *printer) call(name string, args []*Expr) {
	p.WriteString(name + "(")
	p.list(args, ", ", nil)
	p.WriteString(")")
}

// binding returns how tightly e's operator binds.
func binding(e *Expr) int {
	switch {
	case e.Op == Or || e.Op == And:
		return 1
	case e.Op >= Not && e.Op <= In:
		return 2
	case e.Op == Call && e.Fn.Infix:
		return 3
	case e.Op == Cast:
		return binding(e.Args[0])
	}
	return 4
}

func (p *printer) list(args []*Expr, separator string, parent *Expr) {
	for i, arg := range args {
		if i > 0 {
			p.WriteString(separator)
		}
		if i == mostShown {
			p.WriteString(fmt.Sprint("… ", len(args)-i, " more"))
			return
		}
		if parent != nil && binding(arg) <= binding(parent) {
			p.call("", args[i:i+1])
		} else {
			p.print(arg)
		}
	}
}

// Quote prints a value as a literal, cut short if it is long.
func Quote(t types.Type, v types.Value) string {
	if t.Kind == types.Bit {
		t = types.BigUint
	} else if _, clock := types.SplitDatetime(v.Int()); t.Kind == types.Datetime && clock == 0 && !v.IsNull() {
		t, v = dateType, types.Cast(v, t, dateType)
	}
	text := types.ToText(t, v)
	if v.IsNull() || t.IsNumber() {
		return text
	}
	if short := types.Prefix(text, 64); len(short) < len(text) {
		text = short + "…"
	}
	quoted := strconv.Quote(text)
	return "'" + strings.NewReplacer(`\"`, `"`, "'", "''").Replace(quoted[1:len(quoted)-1]) + "'"
}
