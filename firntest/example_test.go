package firntest_test

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"

	"github.com/firndb/firn/firntest"
)

// exampleT stands in for a test's *testing.T, which an example has not got.
type exampleT struct {
	testing.TB
	cleanups []func()
}

func (*exampleT) Helper()            {}
func (t *exampleT) Cleanup(f func()) { t.cleanups = append(t.cleanups, f) }

func (t *exampleT) end() {
	for _, f := range slices.Backward(t.cleanups) {
		f()
	}
}

// Each test gets a copy of the template, and sees none of another's changes.
func ExampleTemplate() {
	stock := firntest.FromFunc(func(db *sql.DB) error {
		_, err := db.Exec("CREATE TABLE stock (n INT); INSERT INTO stock VALUES (10)")
		return err
	})
	for range 2 {
		t := &exampleT{}
		db := stock.New(t)
		var left int
		err := db.QueryRow("UPDATE stock SET n = n - 1; SELECT n FROM stock").Scan(&left)
		fmt.Println(left, err)
		t.end()
	}
	// Output:
	// 9 <nil>
	// 9 <nil>
}
