package parquet_test

import (
	"database/sql"
	"fmt"
	"log"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/driver"
	"github.com/firndb/firn/parquet"
)

func ExampleFunction() {
	connector, err := driver.NewConnector(driver.Config{
		FileDir:        "testdata",
		TableFunctions: []backend.TableFunction{parquet.Function()},
	})
	if err != nil {
		log.Fatal(err)
	}
	db := sql.OpenDB(connector)
	var country string
	err = db.QueryRow("SELECT country FROM read_parquet('sales/**/*.parquet') WHERE year = ?", 2026).Scan(&country)
	fmt.Println(country, err, db.Close())
	// Output: SE <nil> <nil>
}
