package plan

import (
	"fmt"
	"strings"

	"github.com/firndb/firn/internal/expr"
)

// namer says what to call a subquery.
type namer func(*expr.Expr) string

func (name namer) list(list []*expr.Expr) string {
	parts := make([]string, len(list))
	for i, e := range list {
		parts[i] = expr.Format(e, name)
	}
	return strings.Join(parts, ", ")
}

func (name namer) all(conds []*expr.Expr) string { return expr.Format(expr.NewAnd(conds...), name) }

func (o Order) describe(name namer) string {
	parts := make([]string, len(o.Keys))
	for i, key := range o.Keys {
		parts[i] = expr.Format(key, name)
		if o.Descending[i] {
			parts[i] += " DESC"
		}
	}
	return strings.Join(parts, ", ")
}

func (c Call) String() string { return c.describe(nil) }

func (c Call) describe(name namer) string {
	args := name.list(c.Args)
	if c.Distinct {
		args = "DISTINCT " + args
	} else if c.Func == Count && args == "" {
		args = "*"
	}
	if c.Func.IsPercentile() {
		args += ") WITHIN GROUP (ORDER BY " + c.Order.describe(name)
	}
	return strings.ToUpper(FuncNames[c.Func]) + "(" + args + ")"
}

func (name namer) calls(calls []Call) string {
	parts := make([]string, len(calls))
	for i, c := range calls {
		parts[i] = c.describe(name)
	}
	return strings.Join(parts, ", ")
}

func (name namer) limit(count, offset *expr.Expr) string {
	if offset == nil {
		return "LIMIT " + expr.Format(count, name)
	}
	return "LIMIT " + expr.Format(count, name) + " OFFSET " + expr.Format(offset, name)
}

// clause returns text after a heading, or nothing if there is no text.
func clause(heading, text string) string {
	if text == "" {
		return ""
	}
	return heading + text
}

// describe returns an operator's name and what it does.
func describe(n Node, name namer) (operator, detail string) {
	switch n := n.(type) {
	case *Scan:
		detail = n.Table.Name()
		if function, _, _ := strings.Cut(detail, "("); !strings.EqualFold(n.Alias, detail) && n.Alias != function {
			detail += " AS " + n.Alias
		}
		return "TableScan", detail + " (" + name.list(n.Cols) + ")"
	case *Values:
		return "ValuesClause", fmt.Sprintf("%d rows", len(n.Rows))
	case *Generator:
		return "Generator", expr.Format(n.Count, name) + " rows"
	case *ForeignScan:
		detail = n.Table.Name
		if n.Table.Stream != nil {
			detail += " (" + name.list(n.Cols) + ")"
		}
		if len(n.Offered) > 0 {
			detail += "; is offered " + name.all(n.Offered)
		}
		return "ExternalScan", detail
	case *Reference:
		return "WithReference", n.CTE.Name
	case *WorkScan:
		return "RecursiveReference", n.Work.Name
	case *Filter:
		return "Filter", name.all(n.Conds)
	case *JoinFilter:
		parts := make([]string, len(n.Filters))
		for i, f := range n.Filters {
			build, _ := f.Join.Key(f.Key)
			parts[i] = expr.Format(f.Value, name) + " among the keys " + expr.Format(build, name)
		}
		return "JoinFilter", strings.Join(parts, ", ")
	case *Project:
		return "Projection", name.list(n.Values)
	case *Sort:
		if n.Spare > 0 {
			return "SortWithLimit", n.Order.describe(name) + " " + name.limit(n.Count, nil) + " or more"
		}
		if n.Count != nil {
			return "SortWithLimit", n.Order.describe(name) + " " + name.limit(n.Count, n.Offset)
		}
		return "Sort", n.Order.describe(name)
	case *Limit:
		return "Limit", strings.TrimPrefix(name.limit(n.Count, n.Offset), "LIMIT ")
	case *Union:
		return "UnionAll", ""
	case *Recursive:
		return "RecursiveUnion", n.Work.Name
	case *Join:
		conds := n.Conds
		if n.Test != nil {
			conds = append(conds[:len(conds):len(conds)], n.Test)
		}
		side := "right"
		if n.BuildLeft {
			side = "left"
		}
		detail = n.Kind.String()
		if len(conds) > 0 {
			detail += " ON " + name.all(conds)
		}
		detail += "; builds the " + side + " side"
		if n.Branched {
			detail += "; hashes each branch"
		} else if n.Ranged {
			detail += "; searches ranges"
		}
		return "Join", detail
	case *Lateral:
		return "Join", "lateral ON " + name.all(n.Conds)
	case *Aggregate:
		return "Aggregate", strings.TrimSpace(name.calls(n.Calls) + clause(" GROUP BY ", name.list(n.Keys)))
	case *Window:
		over := clause("PARTITION BY ", name.list(n.Partition)) + clause(" ORDER BY ", n.Order.describe(name))
		detail = name.calls(n.Calls) + " OVER (" + strings.TrimSpace(over) + ")"
		if n.Keeps > 0 {
			detail += fmt.Sprintf("; keeps the first %d of each", n.Keeps)
		}
		return "WindowFunction", detail
	}
	return fmt.Sprintf("%T", n), ""
}
