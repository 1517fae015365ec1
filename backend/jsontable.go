package backend

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/backend/internal/schema"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// jsonRows is JSON_TABLE, or a NESTED PATH in it: each match of path gives a row.
type jsonRows struct {
	path    jsonPath
	columns []jsonColumn
	nested  []*jsonRows
}

type jsonColumn struct {
	plan.Column
	position         int
	path             jsonPath
	ordinal          bool
	options          sqlparser.JSONTableColOpts
	onEmpty, onError types.Value
}

var jsonType = types.Type{Kind: types.JSON}

func (b *binder) jsonTable(e *sqlparser.JSONTableExpr) (*plan.Foreign, error) {
	table := &plan.Foreign{Name: "json_table"}
	root, err := b.jsonRows(e.Spec, table)
	table.Read = func(_ *sql.Context, args []types.Value) (*vector.Batch, error) {
		rows := batchOf(table.Columns, nil)
		if args[0].IsNull() {
			return rows, nil
		}
		document, fault := types.ParseText(args[0].Str(), jsonType)
		if fault != types.OK {
			return nil, sqlerr.New(3141, "Invalid JSON text in argument 1 to function json_table")
		}
		return rows, root.expand(json.RawMessage(document.Str()), make([]types.Value, len(table.Columns)), rows)
	}
	return table, err
}

func (b *binder) jsonRows(spec *sqlparser.JSONTableSpec, table *plan.Foreign) (r *jsonRows, err error) {
	r = &jsonRows{}
	if r.path, err = parseJSONPath(spec.Path); err != nil {
		return nil, err
	}
	for _, d := range spec.Columns {
		if d.Spec != nil {
			nested, err := b.jsonRows(d.Spec, table)
			if r.nested = append(r.nested, nested); err != nil {
				return nil, err
			}
			continue
		}
		c, err := b.jsonColumn(d)
		if c.position = len(table.Columns); err != nil {
			return nil, err
		}
		r.columns, table.Columns = append(r.columns, c), append(table.Columns, c.Column)
	}
	return r, nil
}

func (b *binder) jsonColumn(d *sqlparser.JSONTableColDef) (c jsonColumn, err error) {
	c = jsonColumn{Column: plan.Column{Name: d.Name.String(), Type: types.BigUint}, ordinal: d.Opts.Path == "", options: d.Opts}
	if c.ordinal {
		return c, nil
	}
	declared, err := dialect.ParseType(sqlparser.String(&d.Type))
	if err != nil {
		return c, err
	} else if c.Type, _, err = schema.TypeOf(declared, c.Name, b.x.settings.collation); err != nil {
		return c, err
	}
	for to, e := range map[*types.Value]sqlparser.Expr{&c.onEmpty: d.Opts.ValOnEmpty, &c.onError: d.Opts.ValOnError} {
		if text, ok := e.(*sqlparser.SQLVal); ok {
			if *to, ok = c.convert(text.Val); !ok {
				return c, sqlerr.New(1067, "Invalid default value for '%s'", c.Name)
			}
		}
	}
	c.path, err = parseJSONPath(d.Opts.Path)
	return c, err
}

// expand adds the rows that a document gives. row holds the columns of the enclosing paths.
func (r *jsonRows) expand(document json.RawMessage, row []types.Value, out *vector.Batch) (err error) {
	for i, match := range r.path.find(document) {
		for _, c := range r.columns {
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
	for _, c := range r.columns {
		row[c.position] = null
	}
	return nil
}

func (c *jsonColumn) value(document json.RawMessage, index int) (types.Value, error) {
	if c.ordinal {
		return num(index + 1), nil
	}
	found := c.path.find(document)
	switch {
	case c.options.Exists:
		return types.Cast(types.BoolValue(len(found) > 0), types.Bool, c.Type), nil
	case len(found) == 0 && c.options.ErrorOnEmpty:
		return null, sqlerr.New(3665, "Missing value for JSON_TABLE column '%s'", c.Name)
	case len(found) == 0:
		return c.onEmpty, nil
	case len(found) > 1:
		all, err := json.Marshal(found)
		if found[0] = all; err != nil {
			return null, err
		}
	}
	if v, ok := c.convert(found[0]); ok {
		return v, nil
	} else if c.options.ErrorOnError {
		return null, sqlerr.New(3156, "Invalid JSON value %.64s for JSON_TABLE column '%s'", found[0], c.Name)
	}
	return c.onError, nil
}

func (c *jsonColumn) convert(value json.RawMessage) (_ types.Value, ok bool) {
	text := string(value)
	switch {
	case text == "null":
		return null, true
	case c.Type.Kind == types.JSON:
	case strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{"):
		return null, false
	case (text == "true" || text == "false") && c.Type.IsNumber():
		text = either(text == "true", "1", "0").Str()
	default:
		_ = json.Unmarshal(value, &text) // what is no string stays as it is spelled
	}
	v, fault := types.ParseText(text, c.Type)
	return v, fault == types.OK
}

// jsonPath is the legs of a path after its $.
type jsonPath []jsonLeg

type jsonLeg struct {
	member, all bool
	key         string
	from, to    int // of an array; negative ones count from its end
}

func parseJSONPath(text string) (path jsonPath, err error) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "$")
	for ok && rest != "" {
		leg := jsonLeg{member: rest[0] == '.', to: -1}
		switch {
		case strings.HasPrefix(rest, `."`):
			quoted, err := strconv.QuotedPrefix(rest[1:])
			ok, rest = err == nil && json.Unmarshal([]byte(quoted), &leg.key) == nil, rest[1+len(quoted):]
		case leg.member:
			end := strings.IndexAny(rest[1:]+".", ".[") + 1
			leg.key, leg.all, ok, rest = rest[1:end], rest[1:end] == "*", end > 1, rest[end:]
		case rest[0] == '[':
			var inside string
			if inside, rest, ok = strings.Cut(rest[1:], "]"); ok {
				ok = leg.readRange(strings.ReplaceAll(inside, " ", ""))
			}
		default:
			ok = false
		}
		path = append(path, leg)
	}
	if !ok {
		return nil, sqlerr.New(3143, "Invalid JSON path expression '%s'", text)
	}
	return path, nil
}

func (l *jsonLeg) readRange(text string) bool {
	position := func(text string, into *int) bool {
		n, err := strconv.Atoi(strings.TrimPrefix(text, "last"))
		if *into = n; strings.HasPrefix(text, "last") {
			*into--
			return n <= 0 && (err == nil || text == "last")
		}
		return err == nil && n >= 0
	}
	from, to, isRange := strings.Cut(text, "to")
	if l.all = text == "*"; !isRange {
		to = from
	}
	return l.all || position(from, &l.from) && position(to, &l.to)
}

func (p jsonPath) find(document json.RawMessage) []json.RawMessage {
	found := []json.RawMessage{document}
	for _, leg := range p {
		var next []json.RawMessage
		for _, value := range found {
			next = append(next, leg.follow(value)...)
		}
		found = next
	}
	return found
}

func (l *jsonLeg) follow(value json.RawMessage) (found []json.RawMessage) {
	if l.member {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(value, &members) // what is no object has no members
		for _, key := range types.SortJSONKeys(slices.Collect(maps.Keys(members))) {
			if l.all || key == l.key {
				found = append(found, members[key])
			}
		}
		return found
	}
	if json.Unmarshal(value, &found) != nil && !l.all {
		found = []json.RawMessage{value}
	}
	from, to := l.from, l.to
	if from < 0 {
		from += len(found)
	}
	if to < 0 {
		to += len(found)
	}
	from, to = max(from, 0), min(to, len(found)-1)
	if from > to {
		return nil
	}
	return found[from : to+1]
}
