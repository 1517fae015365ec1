package compile

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/catalog/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// jsonRows is JSON_TABLE, or a NESTED PATH in it: each match of path gives a row.
type jsonRows struct {
	path    jsondoc.Path
	columns []jsonColumn
	nested  []*jsonRows
}

type jsonColumn struct {
	plan.Column
	position         int
	path             jsondoc.Path
	ordinal          bool // FOR ORDINALITY
	options          sqlparser.JSONTableColOpts
	onEmpty, onError types.Value
}

var jsonType = types.Type{Kind: types.JSON}

func jsonTable(e *sqlparser.JSONTableExpr, collation *types.Collation) (*plan.Foreign, error) {
	table := &plan.Foreign{Name: "json_table"}
	root, err := newJSONRows(e.Spec, table, collation)
	table.Append = func(dst *vector.Batch, document types.Value, row []types.Value) error {
		if document.IsNull() {
			return nil
		}
		return root.expand(document.Str(), row, dst)
	}
	table.Read = func(_ *sql.Context, args []types.Value) (*vector.Batch, error) {
		rows := plan.BatchOf(table.Columns, nil)
		return rows, table.Append(rows, args[0], make([]types.Value, len(table.Columns)))
	}
	return table, err
}

func newJSONRows(
	spec *sqlparser.JSONTableSpec, table *plan.Foreign, collation *types.Collation,
) (r *jsonRows, err error) {
	r = &jsonRows{}
	if r.path, err = jsondoc.ParsePath(spec.Path); err != nil {
		return nil, err
	}
	for _, d := range spec.Columns {
		if d.Spec != nil {
			nested, err := newJSONRows(d.Spec, table, collation)
			r.nested = append(r.nested, nested)
			if err != nil {
				return nil, err
			}
			continue
		}
		c, err := newJSONColumn(d, collation)
		c.position = len(table.Columns)
		if err != nil {
			return nil, err
		}
		r.columns = append(r.columns, c)
		table.Columns = append(table.Columns, c.Column)
	}
	return r, nil
}

func newJSONColumn(d *sqlparser.JSONTableColDef, collation *types.Collation) (c jsonColumn, err error) {
	c = jsonColumn{
		Column: plan.Column{Name: d.Name.String(), Type: types.BigUint}, ordinal: d.Opts.Path == "", options: d.Opts,
	}
	if c.ordinal {
		return c, nil
	}
	declared, err := dialect.ParseType(sqlparser.String(&d.Type))
	if err != nil {
		return c, err
	}
	if c.Type, _, err = schema.TypeOf(declared, c.Name, collation); err != nil {
		return c, err
	}
	if c.onEmpty, err = c.defaultValue(d.Opts.ValOnEmpty); err != nil {
		return c, err
	}
	if c.onError, err = c.defaultValue(d.Opts.ValOnError); err != nil {
		return c, err
	}
	c.path, err = jsondoc.ParsePath(d.Opts.Path)
	return c, err
}

// defaultValue returns the value of a DEFAULT ... ON EMPTY or ON ERROR, or NULL if there is none.
func (c *jsonColumn) defaultValue(e sqlparser.Expr) (types.Value, error) {
	text, ok := e.(*sqlparser.SQLVal)
	if !ok {
		return types.Value{}, nil
	}
	document, fault := types.ParseText(string(text.Val), jsonType)
	if fault != types.OK {
		return types.Value{}, sqlerr.ErrInvalidJSONTextInParam.New(
			"Invalid JSON text in the default of JSON_TABLE column '%s'", c.Name)
	}
	v, ok := c.convert(document.Str())
	if !ok {
		return types.Value{}, sqlerr.ErrInvalidDefault.New("Invalid default value for '%s'", c.Name)
	}
	return v, nil
}

// expand adds the rows that a document gives. row holds the columns of the enclosing paths.
func (r *jsonRows) expand(document string, row []types.Value, out *vector.Batch) (err error) {
	var matches [8]string
	for i, match := range r.path.AppendFound(matches[:0], document) {
		for k := range r.columns {
			c := &r.columns[k]
			if row[c.position], err = c.value(match, i); err != nil {
				return err
			}
		}
		before := out.Len
		for _, nested := range r.nested {
			if err := nested.expand(match, row, out); err != nil {
				return err
			}
		}
		if out.Len == before {
			out.AppendRow(row)
		}
	}
	for k := range r.columns {
		row[r.columns[k].position] = types.Value{}
	}
	return nil
}

// value returns the column's value for the document at an index among the matches of its row's path.
func (c *jsonColumn) value(document string, index int) (types.Value, error) {
	if c.ordinal {
		return types.IntValue(int64(index + 1)), nil
	}
	var one [1]string
	found := c.path.AppendFound(one[:0], document)
	switch {
	case c.options.Exists:
		return types.Cast(types.BoolValue(len(found) > 0), types.Bool, c.Type), nil
	case len(found) == 0 && c.options.ErrorOnEmpty:
		return types.Value{}, sqlerr.ErrMissingJSONTableValue.New("Missing value for JSON_TABLE column '%s'", c.Name)
	case len(found) == 0:
		return c.onEmpty, nil
	case len(found) > 1:
		found[0] = jsondoc.Array(found)
	}
	if v, ok := c.convert(found[0]); ok {
		return v, nil
	}
	if c.options.ErrorOnError {
		return types.Value{}, sqlerr.ErrInvalidJSONValueForCast.New(
			"Invalid JSON value %.64s for JSON_TABLE column '%s'", found[0], c.Name)
	}
	return c.onError, nil
}

func (c *jsonColumn) convert(text string) (_ types.Value, ok bool) {
	switch {
	case text == "null":
		return types.Value{}, true
	case c.Type.Kind == types.JSON:
		return types.StringValue(types.PrintJSON(text)), true
	case jsondoc.IsArray(text) || jsondoc.IsObject(text):
		return types.Value{}, false
	case (text == "true" || text == "false") && c.Type.IsNumber():
		return types.Cast(types.BoolValue(text == "true"), types.Bool, c.Type), true
	default:
		text = jsondoc.Unquote(text)
	}
	v, fault := types.ParseText(text, c.Type)
	return v, fault == types.OK
}
