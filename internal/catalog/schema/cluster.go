package schema

import (
	"strings"

	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/sqlerr"
)

func (t *Table) setClusterKey(d *dialect.ClusterKey) (err error) {
	t.ClusterBy, t.Interleaved = make([]Key, len(d.Parts)), d.Interleaved
	for i, part := range d.Parts {
		key := &t.ClusterBy[i]
		if part.Expr != nil {
			if key.Expr, err = newExpression(part.Expr, sqlerr.ErrFunctionalIndexFunction, "CLUSTER BY"); err != nil {
				return err
			}
			continue
		}
		at := t.Column(part.Column)
		if at < 0 {
			return sqlerr.ErrUnknownColumn.New("Unknown column '%s' in 'CLUSTER BY'", part.Column)
		}
		key.Column = t.Columns[at].Name
	}
	return nil
}

// ClusterKey returns the parts of the cluster key, with the names of columns as spell gives them.
func (t *Table) ClusterKey(spell func(name string) string) string {
	parts := make([]string, len(t.ClusterBy))
	for i, key := range t.ClusterBy {
		parts[i] = spell(key.Column)
		if key.Expr != nil {
			parts[i] = "(" + t.Shown(key.Expr) + ")"
		}
	}
	return strings.Join(parts, ", ")
}

func (t *Table) clusterClause() string {
	if len(t.ClusterBy) == 0 {
		return ""
	}
	return " CLUSTER BY " + when(t.Interleaved, "INTERLEAVED ") + "(" + t.ClusterKey(dialect.QuoteName) + ")"
}
