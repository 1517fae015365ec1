package dml

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/bind"
	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/csv"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/textfile"
	"github.com/firndb/firn/internal/types"
)

// chunkBytes is how much of a file a worker parses at a time.
const chunkBytes = 256 << 10

// toVariable stands for the column of a field that is read into a user variable.
const toVariable = -1

// loadPlan is LOAD DATA.
type loadPlan struct {
	*insertPlan
	command *dialect.LoadData
	fields  []int // for each field its column, or toVariable
	set     *assignments
}

// Load compiles LOAD DATA.
func Load(c *compile.Context, command *dialect.LoadData, in *bind.Namespace) (compile.Action, error) {
	p, err := newLoadPlan(c, command, in)
	if err != nil {
		return nil, err
	}
	forClient := p
	if command.Local && !command.Ignore && !command.Replace { // as in MySQL, which cannot stop a client halfway
		ignoring := *command
		ignoring.Ignore = true
		if forClient, err = newLoadPlan(c, &ignoring, in); err != nil {
			return nil, err
		}
	}
	return func(r *compile.Run) (*compile.Result, error) {
		if err := r.Session.CheckWritable(); err != nil {
			return nil, err
		}
		f, isClients, err := r.Session.OpenToLoad(command.Path, command.Local)
		if err != nil {
			return nil, err
		}
		defer f.Close() //nolint:errcheck // it was only read
		if isClients {
			return forClient.run(r, f)
		}
		return p.run(r, f)
	}, nil
}

func newLoadPlan(c *compile.Context, command *dialect.LoadData, in *bind.Namespace) (*loadPlan, error) {
	var names []string
	for _, field := range command.Fields {
		if field.Scope != dialect.User {
			names = append(names, field.Name)
		}
	}
	insert, err := newInsertPlan(c, command.Table, names)
	if err != nil {
		return nil, err
	}
	p := &loadPlan{insertPlan: insert, command: command, fields: insert.columns}
	if len(command.Fields) > 0 {
		p.insertPlan = insert.insertInto(insert.columns[:len(names)])
		p.fields = make([]int, len(command.Fields))
		for i, field := range command.Fields {
			p.fields[i] = p.Column(field.Name)
			if field.Scope == dialect.User {
				p.fields[i] = toVariable
			}
		}
	}
	p.ignore, p.replace = command.Ignore, command.Replace
	p.set, err = compileAssignments(c, p.Target, command.Set, in.WithRow(p.row(p.alias())))
	if err != nil {
		return nil, err
	}
	for i, assigned := range p.set.assigned {
		p.given[i] = p.given[i] || assigned
	}
	return p, nil
}

func (p *loadPlan) run(r *compile.Run, f io.Reader) (*compile.Result, error) {
	w, err := openWriter(r, p.Target, p.ignore)
	if err != nil {
		return nil, err
	}
	text, err := decode(f, strings.ToLower(p.command.Format.Charset))
	if err != nil {
		return nil, p.fileError(err)
	}
	sink, err := p.newSink(w, w.stored.Load)
	if err != nil {
		return nil, err
	}
	defer sink.abort()
	r.Session.InsertIDSet = false
	file := &loadFileReader{
		plan:     p,
		splitter: csv.NewSplitter(text, compile.CSVFormat(p.command.Format), chunkBytes),
		skip:     p.command.SkipLines,
	}
	fieldsAreColumns := len(p.set.list) == 0 && !slices.Contains(p.fields, toVariable)
	if sink.columnar && fieldsAreColumns {
		err = p.loadColumns(sink, file)
	} else {
		err = p.loadRows(sink, file)
	}
	if err != nil {
		return nil, err
	}
	return sink.finish()
}

// encodings names the encoding of each character set that a file may have.
var encodings = map[string]string{
	"": "", "utf8": "", "utf8mb3": "", "utf8mb4": "", "ascii": "", "utf16": "utf-16be", "utf16le": "utf-16le",
	"latin1": "windows-1252", "latin2": "iso-8859-2", "cp1250": "windows-1250", "cp1251": "windows-1251",
}

func decode(f io.Reader, charset string) (io.Reader, error) {
	if charset == "binary" {
		return f, nil
	}
	name, ok := encodings[charset]
	e, err := textfile.Encoding(name)
	if !ok || err != nil {
		return nil, fmt.Errorf("files in the character set %s cannot be read: convert this one to UTF-8", charset)
	}
	return textfile.Decode(f, e), nil
}

func (p *loadPlan) fileError(err error) error {
	return sqlerr.ErrOnRead.New("Error reading file '%s': %w", p.command.Path, err)
}

// atLine adds to an error the line of r's last record.
func (p *loadPlan) atLine(r *csv.Reader, err error) error {
	if _, known := errors.AsType[*sqlerr.Error](err); !known && !errors.Is(err, csv.ErrOpenQuote) {
		return err
	}
	e := *session.AsSQLError(err)
	e.Message += fmt.Sprintf(" (line %d of '%s')", r.Line(), p.command.Path)
	if errors.Is(err, types.RejectedTextError("")) {
		e.Message += "; to load an empty field as NULL, read it into @v and SET the column to NULLIF(@v, '')"
	}
	return &e
}

// loadFileReader hands out a file's chunks, past the lines to ignore.
type loadFileReader struct {
	plan     *loadPlan
	splitter *csv.Splitter
	skip     uint64
}

// next returns a reader of the next chunk, or nil at the end.
func (f *loadFileReader) next() (*csv.Reader, error) {
	chunk, err := f.splitter.Next()
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		return nil, f.plan.fileError(err)
	}
	format := compile.CSVFormat(f.plan.command.Format)
	if chunk.Line == 1 && format.LineEnd == "\n" && hasOnlyCarriageReturns(chunk.Text) {
		return nil, f.plan.fileError(errors.New(`its lines end in carriage returns; add LINES TERMINATED BY '\r'`))
	}
	r := csv.NewReader(format, chunk)
	for ; f.skip > 0; f.skip-- {
		record, err := r.Next()
		if err != nil {
			return nil, f.plan.atLine(r, err)
		}
		if record == nil {
			break
		}
	}
	return r, nil
}

func hasOnlyCarriageReturns(text string) bool {
	return !strings.Contains(text, "\n") && strings.Count(text, "\r") > 1
}

func isBlank(record []csv.Field) bool {
	return len(record) == 1 && !record[0].Null && strings.Trim(record[0].Text, " ") == ""
}

// record returns r's next record that is not blank, or nil. A separator may follow the last field.
func (p *loadPlan) record(w *RowWriter, r *csv.Reader) ([]csv.Field, error) {
	want := len(p.fields)
	record, err := r.Next()
	for want > 1 && isBlank(record) {
		record, err = r.Next()
	}
	switch n := len(record); {
	case err != nil:
		return nil, p.atLine(r, err)
	case n == want || n == 0:
		return record, nil
	case n == want+1 && record[want] == csv.Field{}:
		return record[:want], nil
	case n > want:
		record = record[:want]
		err = sqlerr.ErrTooManyFields.New(
			"The row has %d fields, but there are only %d columns to load; check FIELDS TERMINATED BY and ENCLOSED BY",
			n, want)
	default:
		err = sqlerr.ErrTooFewFields.New(
			"The row doesn't contain data for all columns: it has %d of %d fields; check FIELDS TERMINATED BY", n, want)
	}
	return record, p.tolerate(w, r, err)
}

// tolerate returns the error of a record, or in a lenient mode makes it a warning.
func (p *loadPlan) tolerate(w *RowWriter, r *csv.Reader, err error) error {
	if w.strict {
		return p.atLine(r, err)
	}
	if w.run.Session.TakesWarnings() {
		w.run.Session.Warn(session.LevelWarning, p.atLine(r, err))
	}
	return nil
}

// loadRows reads the file on one goroutine, for a table or statement that needs each row in turn.
func (p *loadPlan) loadRows(k *sink, file *loadFileReader) error {
	given := make([]bool, len(p.given))
	for {
		r, err := file.next()
		err = cmp.Or(err, k.w.run.Ctx.Err())
		if r == nil || err != nil {
			return err
		}
		for {
			record, err := p.record(k.w, r)
			if err != nil {
				return err
			}
			if record == nil {
				break
			}
			k.w.Number++
			copy(given, p.given)
			if err := p.loadRow(k, record, given); err != nil {
				return p.atLine(r, err)
			}
		}
	}
}

func (p *loadPlan) loadRow(k *sink, record []csv.Field, given []bool) (err error) {
	for i := range k.row {
		k.row[i] = p.Columns[i].Default
	}
	for i, column := range p.fields {
		v := types.Typed{Type: types.LongText}
		if i < len(record) && !record[i].Null {
			v.Value = types.StringValue(strings.Clone(record[i].Text))
		}
		switch {
		case column == toVariable:
			err = k.w.run.Session.SetVariable(p.command.Fields[i], &v)
		case i >= len(record):
			given[column] = p.set.assigned[column]
		case p.Columns[column].Generated == nil:
			err = k.w.Set(k.row, column, v)
		}
		if err != nil {
			return err
		}
	}
	if err := p.set.apply(k.w, k.row); err != nil {
		return err
	}
	return k.addRow(given, nil)
}
