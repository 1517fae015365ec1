package firntest_test

import (
	"testing"

	"github.com/firndb/firn/firntest"
)

var shop = firntest.FromFiles("testdata/migrations/*.sql")

func TestCheckout(t *testing.T) {
	t.Parallel()
	db := shop.New(t) // a private copy, closed when the test ends
	if left := value(t, db, "DELETE FROM item WHERE name = 'axe'; SELECT name FROM item"); left != "rope" {
		t.Error(left)
	}
}
