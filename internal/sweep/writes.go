package sweep

import (
	"fmt"
	"strconv"
	"strings"
)

var columnTypes = strings.Split(`TINYINT;TINYINT UNSIGNED;MEDIUMINT;INT;INT(4) ZEROFILL;BIGINT;BIGINT UNSIGNED;`+
	`DECIMAL(5,2);DECIMAL(65,30);DECIMAL(10,0) UNSIGNED;FLOAT;FLOAT(5,2);DOUBLE;DOUBLE UNSIGNED;BIT(1);BIT(12);`+
	`BIT(64);`+
	`CHAR(4);VARCHAR(4);VARCHAR(40);VARCHAR(10) CHARSET latin1;VARCHAR(10) CHARSET ascii;TINYTEXT;BINARY(4);`+
	`VARBINARY(40);DATE;DATETIME;DATETIME(3);TIMESTAMP NULL;TIME;TIME(2);YEAR;ENUM('x', 'abc', '12');`+
	`SET('a', 'b', 'c');JSON`, ";")

// edgeTexts lie at the limits of what some type can read or hold. Each is tried as a literal and as an argument.
var edgeTexts = strings.Split(`127|128|-129|255.5|-0.5|0.5|1e2|1e400|-1e-400|.5|5.|+5|- 5|0x10|1,5| |12 |1e|999.995|`+
	`18446744073709551616|-9223372036854775809|abcd |abcde|é€|🍣|a,b|B,A|a,z|X|2|4|69|70|1901|2156|00|0000|`+
	`2024-02-30|2023-02-29|2024-00-10|2024-13-01|0000-00-00|0000-00-00 00:00:00|0000-01-01|24-3-5|240305|20240305|`+
	`20240305101112|2024/03/05|2024-03-05T10:11:12|2024-03-05 10:11|2024-03-05 24:00:00|2024-03-05 10:11:12x|`+
	`2024-03-05 10:11:12+02:00|2024-03-05T10:11:12Z|2024-12-31 23:59:59.9996|9999-12-31 23:59:59.9|`+
	`1969-12-31 23:59:59|`+
	`2038-01-19 03:14:08|838:59:59|839:00:00|-838:59:59.5|10:60:00|10:11|1 10:11:12|101112|101112.555|10:11:12 PM|`+
	`null|true|"a"|[1, 2|{"b":1,"a":2,"b":3}|1.0|1E2|[1e999]`, "|")

var edgeNumbers = strings.Fields(`127 128 -129 255.5 255.5e0 254.5e0 -0.4 -0.5 -0.5e0 999.994 999.995 1e-50 3.5e38 1e300
	69 70 99 100 1901 2156 4095 4096 101 991231 1000000 240305101112 20240230 20240305101112.5 20240305.5 8385959
	8390000 106000 -101112 0.0 0e0 123456.789e0 0.00001234e0 1e15 9223372036854775808 1.8446744073709552e19`)

func sink(i int) string { return "sink" + strconv.Itoa(i) }

func sinkTables() []string {
	all := []string{"CREATE TABLE anything (c INT)"}
	for i, t := range columnTypes {
		all = append(all, fmt.Sprintf("CREATE TABLE %s (c %s)", sink(i), t))
	}
	return all
}

// writes stores each value in each type of column, strictly and with IGNORE.
func writes() (all []Statement) {
	var values []term
	for _, o := range operands {
		values = append(values, o.forms()[1:]...)
	}
	for _, text := range edgeTexts {
		values = append(values, term{sql: "'" + text + "'"}, term{"?", []any{text}})
	}
	for _, number := range edgeNumbers {
		values = append(values, term{sql: number})
	}
	for i, t := range columnTypes {
		add := func(template string, value term) {
			s := statement("writes", t, template, value)
			s.Check = "SELECT c FROM " + sink(i)
			all = append(all, s)
		}
		for _, verb := range []string{"INSERT INTO ", "INSERT IGNORE INTO "} {
			for _, value := range values {
				add(verb+sink(i)+" VALUES ($1)", value)
			}
			for _, o := range operands {
				add(verb+sink(i)+" SELECT $1 FROM v", o.asColumn())
			}
		}
	}
	return all
}
