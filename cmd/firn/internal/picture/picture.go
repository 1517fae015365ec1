// Package picture draws a query's profile as a page that needs no other file.
package picture

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"strings"
	"time"

	"github.com/firndb/firn/cmd/firn/internal/database"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/types"
)

//go:embed page.html
var source string

var page = template.Must(
	template.New("page").Funcs(template.FuncMap{"count": database.Count, "number": database.Number}).Parse(source))

type fate struct {
	letter       plan.Fate
	Class, Label string
}

var fates = []fate{
	{plan.Read, "read", "read"},
	{plan.FromMetadata, "metadata", "answered from metadata"},
	{plan.ByFilter, "filter", "skipped by the filter"},
	{plan.ByLearning, "learned", "skipped by what earlier runs learned"},
	{plan.ByJoin, "join", "skipped by a join's keys"},
	{plan.ByTopK, "topk", "skipped by Top-K"},
	{plan.NotNeeded, "idle", "not needed"},
}

// partitionRun is some neighbouring partitions with one fate.
type partitionRun struct {
	fate
	First, Count int64
}

// Last returns the number of its last partition, from 1.
func (s partitionRun) Last() int64 { return s.First + s.Count - 1 }

type operator struct {
	plan.Measured
	Inputs []*operator
	Time   string
	Share  float64   // percent of all operators' time
	Clause *operator // of a WithReference
	Strip  []partitionRun
	Totals []partitionRun
}

type content struct {
	Query, Time string
	Read, Total int64
	Steps       []*operator
}

// Draw runs a query and writes its page.
func Draw(ctx context.Context, db *database.Database, query string, w io.Writer) error {
	start := time.Now()
	result, err := db.Run(ctx, query, nil)
	for ; err == nil && result != nil; result = result.Following {
		err = database.Each(result, func([]types.Value) error { return nil })
	}
	if err != nil {
		return err
	}
	c := content{Query: query, Time: milliseconds(int64(time.Since(start))), Steps: steps(db.Profile())}
	if len(c.Steps) == 0 {
		return errors.New("the statement has no plan to draw: give a query")
	}
	c.Read, c.Total = db.PartitionsRead()
	return page.Execute(w, c)
}

func milliseconds(ns int64) string { return fmt.Sprintf("%.2f ms", float64(ns)/1e6) }

func steps(profile []plan.Measured) (roots []*operator) {
	all, total := make([]*operator, len(profile)), int64(1)
	clauses := map[int]*operator{}
	for i, m := range profile {
		all[i] = &operator{Measured: m, Time: milliseconds(m.TimeNS)}
		total += m.TimeNS
		all[i].Strip, all[i].Totals = strip(m.PartitionMap)
		if m.ParentID < 0 {
			roots = append(roots, all[i])
		} else {
			all[m.ParentID].Inputs = append(all[m.ParentID].Inputs, all[i])
		}
		if m.Operator == "WithClause" {
			clauses[m.Clause] = all[i]
		}
	}
	for _, o := range all {
		o.Share = 100 * float64(o.TimeNS) / float64(total)
		if o.Operator == "WithReference" {
			o.Clause = clauses[o.Measured.Clause]
		}
	}
	return roots
}

func strip(letters string) (stretches, totals []partitionRun) {
	byLetter := map[plan.Fate]fate{}
	for _, f := range fates {
		byLetter[f.letter] = f
		if strings.IndexByte(letters, f.letter) >= 0 {
			totals = append(totals, partitionRun{fate: f, Count: int64(strings.Count(letters, string(f.letter)))})
		}
	}
	for rest := letters; rest != ""; {
		first := int64(len(letters) - len(rest) + 1)
		after := strings.TrimLeft(rest, rest[:1])
		stretches = append(stretches, partitionRun{byLetter[rest[0]], first, int64(len(rest) - len(after))})
		rest = after
	}
	return stretches, totals
}
