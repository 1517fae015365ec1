package lake

import (
	"io"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/parquetfile"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// WriteResult writes a result's rows as one file, and closes it.
func WriteResult(w io.Writer, result *engine.Result) error {
	defer result.Close()
	columns := make([]parquetfile.Output, len(result.Columns))
	part := &vector.Batch{}
	for i, c := range result.Columns {
		columns[i] = parquetfile.Output{Name: c.Name, Type: c.Type, Declared: declaredAtOrigin(c)}
		part.Cols = append(part.Cols, new(vector.Vector))
	}
	out := parquetfile.NewWriter(w, columns)
	for {
		rows, err := result.Next()
		if err != nil {
			return err
		}
		if rows == nil {
			return out.Close()
		}
		for from := 0; from < rows.Len; from += part.Len {
			part.View(rows, from, min(rows.Len, from+parquetfile.GroupRows-out.OpenRows()))
			if err = out.Write(part); err == nil && out.OpenRows() == parquetfile.GroupRows {
				err = out.EndGroup()
			}
			if err != nil {
				return err
			}
		}
	}
}

// declaredAtOrigin returns the type of the stored column that a result's column is a copy of, or "".
func declaredAtOrigin(c plan.Output) string {
	stored, ok := c.Origin.Table.(*store.Table)
	if !ok {
		return ""
	}
	t, err := schema.Of(stored)
	if err != nil || t.Columns[c.Origin.Position].Type != c.Type.Bare() {
		return ""
	}
	return declared(&t.Columns[c.Origin.Position])
}

func declared(c *schema.Column) string {
	if collation := c.Type.Collation; collation != nil && collation != types.Default && collation != types.Binary {
		return c.Declared + " COLLATE " + collation.String()
	}
	return c.Declared
}
