package outside

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/partitions"
)

// squares is a columnar table of the numbers from 0, in partitions of 100.
type squares struct {
	partitions int
	reads      *atomic.Int64
	spoil      func(*partitions.Values)
}

func (squares) Columns() []partitions.Column {
	return []partitions.Column{{Name: "n", Type: "SMALLINT"}, {Name: "square", Type: "VARCHAR(9)"}}
}

func (s squares) Len() int                    { return s.partitions }
func (squares) Rows(int) int                  { return 100 }
func (squares) Describe(partition int) string { return fmt.Sprint("hundred ", partition) }

func (squares) Statistics(partition, column int) partitions.Statistics {
	if first := int64(partition) * 100; column == 0 {
		return partitions.Statistics{Min: first, Max: first + 99, Exact: true, NullsKnown: true}
	}
	return partitions.Statistics{}
}

func (s squares) Read(partition, column int, dst *partitions.Values) error {
	s.reads.Add(1)
	for n := int64(partition) * 100; dst.Entries() < 100; n++ {
		if column == 0 {
			dst.Ints = append(dst.Ints, n)
		} else {
			dst.AppendText(fmt.Sprint(n * n))
		}
	}
	s.spoil(dst)
	return nil
}

func openSquares(t *testing.T, spoil func(*partitions.Values)) (*sql.DB, *atomic.Int64) {
	reads := new(atomic.Int64)
	open := func(_ context.Context, call backend.Call) (partitions.Table, error) {
		return squares{int(call.Args[0].(int64)), reads, spoil}, nil
	}
	connector, err := driver.NewConnector(driver.Config{
		TableFunctions: []backend.TableFunction{{Name: "squares", Open: open}},
	})
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	t.Cleanup(func() { _ = db.Close() })
	return db, reads
}

func TestAProgramsColumnarTableIsPruned(t *testing.T) {
	db, reads := openSquares(t, func(*partitions.Values) {})
	var square string
	err := db.QueryRow("SELECT square FROM squares(?) WHERE n = (SELECT MAX(n) FROM squares(3))", 50).Scan(&square)
	if err != nil || square != "89401" || reads.Load() != 2 {
		t.Errorf("got %q, %v after %d reads", square, err, reads.Load())
	}
}

func TestWhatAColumnarTableGivesIsChecked(t *testing.T) {
	for want, spoil := range map[string]func(*partitions.Values){
		"hundred 0, column n: it does not have 100 rows": func(v *partitions.Values) { v.Ints = v.Ints[1:] },
		"outside the range of SMALLINT":                  func(v *partitions.Values) { v.Ints[7] = 1 << 20 },
		"wrong kind": func(v *partitions.Values) {
			*v = partitions.Values{Floats: make([]float64, 100)}
		},
		"it has the code 100": func(v *partitions.Values) {
			v.Codes = append(make([]uint32, 99), 100)
		},
		"'squares' panicked": func(*partitions.Values) { panic("no more") },
	} {
		db, _ := openSquares(t, spoil)
		var sum int
		err := db.QueryRow("SELECT SUM(n) FROM squares(1)").Scan(&sum)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
