package dialect

import (
	"regexp"
	"strings"
)

// Partitioning is a table's PARTITION BY. Micro-partitions do the job of storing, so all that is left of it is which
// rows it admits, and what it says of itself.
type Partitioning struct {
	Text       string   // as written, from PARTITION BY on
	Method     string   // such as RANGE or LIST COLUMNS
	Expression string   `json:",omitempty"`
	Names      []string `json:",omitempty"` // of the partitions that it lists
	Bounds     []string `json:",omitempty"` // their values
}

// Admits returns a condition that is false for a row that fits no partition, or "" if all do.
func (p *Partitioning) Admits() string {
	if len(p.Bounds) == 0 {
		return ""
	}
	value := "(" + p.Expression + ")"
	if strings.HasPrefix(p.Method, "LIST") {
		all := strings.Join(p.Bounds, ", ")
		if nullWord.MatchString(all) && !strings.Contains(p.Expression, ",") {
			return value + " IS NULL OR (" + value + " IN (" + all + ")) IS TRUE"
		}
		return "(" + value + " IN (" + all + ")) IS TRUE"
	}
	last := p.Bounds[len(p.Bounds)-1]
	if strings.Contains(strings.ToUpper(last), "MAXVALUE") {
		return ""
	}
	return value + " < (" + last + ")"
}

var nullWord = regexp.MustCompile(`(?i)(^|,)\s*NULL\s*(,|$)`)

// partitioning reads what follows PARTITION BY.
func (p *parser) partitioning() *Partitioning {
	start := p.at - 2
	tokens := p.until("as", "select")
	out := &Partitioning{Text: p.textSince(start)}
	// inside returns what the parenthesis at i holds, and where it ends.
	inside := func(i int) (text string, end int) {
		depth := 0
		for end = i; end < len(tokens); end++ {
			if tokens[end].is("(") {
				depth++
			} else if tokens[end].is(")") {
				depth--
			}
			if depth == 0 {
				break
			}
		}
		if end <= i+1 || end == len(tokens) {
			return "", end
		}
		return p.lexer.src[tokens[i+1].pos:tokens[end-1].end()], end
	}
	i := 0
	for ; i < len(tokens) && !tokens[i].is("("); i++ {
		if tokens[i].isAny("linear", "range", "list", "hash", "key", "columns") {
			out.Method = strings.TrimSpace(out.Method + " " + strings.ToUpper(tokens[i].text))
		}
	}
	for out.Expression, i = inside(i); i+2 < len(tokens); i++ {
		bound := "MAXVALUE"
		switch rest := tokens[i:]; {
		case rest[0].is("partition"):
			out.Names = append(out.Names, unquoteName(rest[1].text))
			continue
		case startsWith(rest, "values", "in", "("):
			bound, i = inside(i + 2)
		case startsWith(rest, "less", "than", "("):
			bound, i = inside(i + 2)
		case !startsWith(rest, "less", "than", "maxvalue"):
			continue
		}
		out.Bounds = append(out.Bounds, bound)
	}
	return out
}
