package partitions_test

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/firndb/firn/partitions"
)

func Example() {
	schema := sql.Schema{{Name: "id", Type: types.Int64}, {Name: "city", Type: types.Text}}
	rows := []sql.Row{
		{1, "Oslo"}, {2, "Bern"},
		{3, "Lima"}, {4, "Oslo"},
		{5, "Bern"}, {6, "Lima"},
	}
	set, err := partitions.FromRows(schema, rows, 2)
	if err != nil {
		fmt.Println(err)
		return
	}
	for i := range set.Len() {
		fmt.Printf("%d: %+v\n", i, set.ZoneMaps(i))
	}

	id := expression.NewGetField(0, types.Int64, "id", false)
	city := expression.NewGetField(1, types.Text, "city", false)
	early := expression.NewLessThan(id, expression.NewLiteral(int64(5), types.Int64))
	inLima := expression.NewEquals(city, expression.NewLiteral("Lima", types.Text))

	// The zone map of id excludes partition 2. Lima lies between partition 0's bounds, but its bitmaps do not list it.
	fmt.Println("id < 5:", set.Survivors(early))
	fmt.Println("city = 'Lima':", set.Survivors(inLima))
	for _, i := range set.Survivors(early, inLima) {
		fmt.Println(set.ReadRows(i))
	}
	// Output:
	// 0: [{Column:id Min:1 Max:2 Nulls:0} {Column:city Min:Bern Max:Oslo Nulls:0}]
	// 1: [{Column:id Min:3 Max:4 Nulls:0} {Column:city Min:Lima Max:Oslo Nulls:0}]
	// 2: [{Column:id Min:5 Max:6 Nulls:0} {Column:city Min:Bern Max:Lima Nulls:0}]
	// id < 5: [0 1]
	// city = 'Lima': [1 2]
	// [[3 Lima] [4 Oslo]] <nil>
}
