package driver_test

import (
	dbsql "database/sql"
	"fmt"
	"log"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/firndb/firn/driver"
)

// colours is both a database and its one table.
type colours []string

func (colours) Name() string                                 { return "colours" }
func (colours) String() string                               { return "colours" }
func (colours) Key() []byte                                  { return nil }
func (colours) Collation() sql.CollationID                   { return sql.Collation_Default }
func (colours) GetTableNames(*sql.Context) ([]string, error) { return []string{"colours"}, nil }

func (c colours) GetTableInsensitive(_ *sql.Context, name string) (sql.Table, bool, error) {
	return c, strings.EqualFold(name, "colours"), nil
}

func (colours) Schema(*sql.Context) sql.Schema {
	return sql.Schema{{Name: "id", Type: types.Int64}, {Name: "name", Type: types.Text}}
}

func (c colours) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(c), nil
}

func (c colours) PartitionRows(*sql.Context, sql.Partition) (sql.RowIter, error) {
	var rows []sql.Row
	for id, name := range c {
		rows = append(rows, sql.Row{int64(id), name})
	}
	return sql.RowsToRowIter(rows...), nil
}

// shout is a function of one argument.
type shout struct{ sql.Expression }

func (shout) Type(*sql.Context) sql.Type { return types.LongText }

func (s shout) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	v, err := s.Expression.Eval(ctx, row)
	return fmt.Sprint(v, "!"), err
}

// A program's own table and function, in a query with one of Firn's tables.
func ExampleConfig_extensions() {
	mine := colours{"red", "green"}
	fn := sql.Function1{Name: "shout", Fn: func(_ *sql.Context, e sql.Expression) sql.Expression { return shout{e} }}
	connector, err := driver.NewConnector(driver.Config{
		Databases: []sql.Database{mine},
		Functions: []sql.Function{fn},
	})
	if err != nil {
		log.Fatal(err)
	}
	db := dbsql.OpenDB(connector)
	var colour string
	err = db.QueryRow(`CREATE TABLE cars (colour INT); INSERT INTO cars VALUES (1);
		SELECT shout(name) FROM cars JOIN colours.colours ON id = colour`).Scan(&colour)
	fmt.Println(colour, err, db.Close())
	// Output: green! <nil> <nil>
}
