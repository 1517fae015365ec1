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
	targets, err := j.targets(s.names)
	if err = cmp.Or(err, j.checkTexts(s.names)); err != nil {
		return 0, j.files[0].named(err)
	}
	sqlTypes, warned := make([]string, len(targets)), len(j.warnings)
	for i, e := range s.evidence {
		if find(j.Texts, s.names[i]) >= 0 && len(j.existing) == 0 {
			e.possible = 0
		} else if odd := e.oddWord(); odd != nil && len(j.existing) == 0 {
			j.warn("%s: %.40q makes the column text. If it stands for no value, give it with --null.",
				odd.where, odd.text)
		}
		sqlTypes[i] = e.sqlType(j.allowed(e))
	}
	err = j.appendTo(targets, sqlTypes, func(a *engine.Appender, positions []int) (err error) {
		l.types = a.Types()
		for i, position := range positions {
			if err := l.prepare(i, position, targets[i]); err != nil {
				return err
			}
		}
		rows, err = l.run(a)
		return err
	})
	if err != nil {
		j.warnings = j.warnings[:warned]
	}
	return rows, err
}

// prepare makes the converter of one of the files' columns.
func (l *load) prepare(column, position int, target string) (err error) {
	c, e := &l.converters[column], l.inferred.evidence[column]
	c.position, c.target, c.seen = position, target, e
	if position < 0 {
		return nil
	}
	c.t = l.db.State().Settings.Shown(l.types[position])
	c.required = slices.ContainsFunc(l.existing, func(other database.Column) bool {
		return other.Name == target && other.Required
	})
	c.exact = len(l.existing) == 0 && !l.inferred.whole
	switch {
	case c.t.HasDate():
		c.reading, err = choose(e, l.dateOrder)
		c.rivals = asDate
	case c.t.IsNumber():
		c.reading, err = choose(e, l.decimalMark)
		c.rivals = asNumber
	}
	c.rivals &= l.allowed(e)
	c.rivals = cmp.Or(c.rivals&l.inferred.unrefuted(e), c.rivals) &^ c.reading
	if err != nil && !l.inferred.whole {
		return errRetry
	}
	return err
}

func (l *load) run(a *engine.Appender) (rows int64, err error) {
	m := l.meter("Loading")
	defer func() { _ = m.Finish() }() // a bar that cannot be drawn is no reason to stop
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
			l.warn("%s ends with %.80q, which looks like totals. It was stored as a row.", f.name, last)
		}
		if empty := f.pass.emptyRows.Load(); empty > 0 {
			l.warn("%s: left out %s.", f.name, database.Count(empty, "empty row"))
		}
		var inFile losses
		inFile.notFinite.Store(f.pass.notFinite.Load())
		l.report(f.name, &inFile)
	}
	for i := range l.converters {
		l.report("column "+l.converters[i].target, &l.converters[i].losses)
	}
	return rows, nil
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
			return errorAt(r.line(), "%w", cause)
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
			var targets []string
			for _, name := range names {
				i, ok := l.inferred.positions[name]
				if !ok {
					return errRetry
				}
				converters = append(converters, &l.converters[i])
				targets = append(targets, l.converters[i].target)
			}
			if err := checkDistinct(names, targets); err != nil {
				return errorAt(r.line(), "%w", err)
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
				return &lineError{r.line(), fmt.Sprintf("%d (%s)", i+1, r.names[i]), err}
			}
		}
		b.AppendRow(row)
		return nil
	})
}
