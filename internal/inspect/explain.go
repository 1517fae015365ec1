// Package inspect describes the database and its queries: information_schema, SHOW, EXPLAIN, and the table functions
// for profiles and partitions.
package inspect

import (
	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

var explainColumns = []plan.Column{{Name: "EXPLAIN", Type: types.LongText, NotNull: true}}

// Explain compiles EXPLAIN of a query, or of the one by which a statement that writes gets its rows.
func Explain(c *compile.Context, command *dialect.Explain, in *bind.Namespace) (compile.Action, error) {
	explained, err := c.Compile(command.Command, in)
	if err != nil {
		return nil, err
	}
	q := explained.Query
	if q == nil {
		return nil, sqlerr.Unsupported("EXPLAIN of a statement that has no query")
	}
	return func(r *compile.Run) (*compile.Result, error) {
		lines, err := explain(r, q, command.Analyze)
		rows := make([][]types.Value, len(lines))
		for i, line := range lines {
			rows[i] = []types.Value{text(line)}
		}
		return compile.Tabulate(explainColumns, rows), err
	}, nil
}

func explain(r *compile.Run, q *compile.Query, analyze bool) ([]string, error) {
	if analyze {
		profile, err := q.Measure(r)
		return plan.ExplainAnalyze(profile), err
	}
	p, err := q.Plan(&r.Context)
	if err != nil {
		return nil, err
	}
	return plan.Explain(p), nil
}
