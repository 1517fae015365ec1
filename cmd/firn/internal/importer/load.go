package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/internal/csv"
	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// load is one try at loading text files.
type load struct {
	*job
	inferred   *inference
	converters []converter // for each column of the files
	types      []types.Type
	spare      sync.Pool // of batches
}

// importText infers the columns from the start of each file, or from all rows, and loads the files.
func (j *job) importText(all bool) (rows int64, err error) {
	s, err := j.infer(all)
	if err != nil {
		return 0, err
	}
	l := &load{job: j, inferred: s, converters: make([]converter, len(s.names))}
	targets, err := j.targets(columnNames(s.names), j.files[0])
	if err != nil {
		return 0, err
	}
	for _, name := range j.Texts {
		if find(s.names, name) < 0 {
			return 0, fmt.Errorf("--text: the files have no column %q", name)
		}
	}
	var definitions []string
	for i, name := range targets {
		if find(j.Texts, s.names[i]) >= 0 {
			s.evidence[i].possible = 0
		}
		marks, _ := j.reading(s, i, asNumber) // any ambiguity comes up again in prepare
		definitions = append(definitions, database.Name(name)+" "+s.evidence[i].sqlType(marks))
	}
	err = j.withTable(definitions, func() error {
		return j.db.Beside(j.ctx, func(db *database.Database) error {
			wanted := slices.DeleteFunc(slices.Clone(targets), func(name string) bool { return name == "" })
			a, err := db.Append(j.ctx, db.Database()+"."+j.Table, wanted)
			if err != nil {
				return err
			}
			defer a.Abort()
			l.types = a.Types()
			if err = l.prepare(targets); err == nil {
				rows, err = l.run(a)
			}
			return err
		})
	})
	return rows, err
}

// prepare makes the converters.
func (l *load) prepare(targets []string) error {
	position := 0
	for i, name := range targets {
		c, e := &l.converters[i], l.inferred.evidence[i]
		*c = converter{position: -1, seen: e}
		if name == "" {
			continue
		}
		c.position = position
		c.t = l.types[position]
		position++
		c.required = slices.ContainsFunc(l.existing, func(other database.Column) bool {
			return other.Name == name && other.Required
		})
		c.exact = len(l.existing) == 0 && !l.inferred.whole
		alternatives := asNumber
		if c.t.HasDate() {
			alternatives = asDate
		} else if !c.t.IsNumber() {
			continue
		}
		reading, err := l.reading(l.inferred, i, alternatives)
		if err != nil && !l.inferred.whole {
			return errRetry
		}
		if err != nil {
			return err
		}
		c.dayFirst = reading == dayFirst
		c.mark = '.'
		if reading == withComma {
			c.mark = ','
		}
		if !l.inferred.whole && e.ambiguity == nil && e.favoured&alternatives == 0 {
			c.untriedBy = alternatives
		}
	}
	return nil
}

func (l *load) run(a *engine.Appender) (rows int64, err error) {
	m := l.meter("Loading")
	defer func() { _ = m.Finish() }() // a bar that cannot be drawn is no reason to stop
	var totals []string
	for _, f := range l.files {
		var last string
		err := eachChunk(l.job, f, m, func(chunk csv.Chunk) (*vector.Batch, error) { return l.convert(f, chunk) },
			func(chunk csv.Chunk, b *vector.Batch) (bool, error) {
				defer l.spare.Put(b)
				if err := a.AddColumns(b); err != nil {
					return false, l.locate(f, chunk, a.Rows()-rows, err)
				}
				rows += int64(b.Len)
				last = chunk.Text
				return true, nil
			})
		if err != nil {
			return 0, err
		}
		last = strings.TrimRight(last, ",;|\t\r\n ")
		last = last[strings.LastIndexAny(last, "\r\n")+1:]
		if totalsRow.MatchString(last) {
			totals = append(totals,
				fmt.Sprintf("%s ends with %.80q, which looks like totals. It was stored as a row.", f.name, last))
		}
	}
	if err = a.Commit(); err == nil && l.Warn != nil {
		for _, warning := range totals {
			l.Warn(warning)
		}
	}
	return rows, err
}

var totalsRow = regexp.MustCompile(`(?i)^[,;|\t" ]*(grand )?(totals?|totale|sum|summe|gesamt):?[" ]*[,;|\t]`)

// locate adds to an error the line of a chunk's row, counted from 1.
func (l *load) locate(f *file, chunk csv.Chunk, row int64, cause error) error {
	if l.ctx.Err() != nil || row <= 0 {
		return cause
	}
	return cmp.Or(f.rows(chunk, func(r *record) error {
		row--
		if row == 0 {
			return f.errorAt(r.line(), cause)
		}
		return nil
	}), cause)
}

func (l *load) convert(f *file, chunk csv.Chunk) (*vector.Batch, error) {
	b, _ := l.spare.Get().(*vector.Batch)
	if b == nil {
		b = vector.NewBatch(l.types)
	}
	b.Clear()
	row := make([]types.Value, len(l.types))
	var names []string
	var converters []*converter
	return b, f.rows(chunk, func(r *record) error {
		if names == nil || f.format == jsonFormat && !slices.Equal(names, r.names) {
			names = append(names[:0], r.names...)
			converters = converters[:0]
			for _, name := range names {
				i, ok := l.inferred.positions[name]
				if !ok {
					return errRetry
				}
				converters = append(converters, &l.converters[i])
			}
		}
		clear(row)
		for i, from := range r.cells {
			c := converters[i]
			if c.position < 0 {
				continue
			}
			var err error
			if !l.isNull(from) {
				row[c.position], err = c.value(from)
			}
			if err != nil && !l.inferred.whole {
				return errRetry
			}
			if err == nil && c.required && row[c.position].IsNull() {
				err = errors.New("the column needs a value")
			}
			if err != nil {
				return f.errorAtColumn(r.line(), "%d (%s): %w", i+1, r.names[i], err)
			}
		}
		b.AppendRow(row)
		return nil
	})
}
