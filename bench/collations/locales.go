package main

import (
	"fmt"
	"strings"
)

// locales returns a line for each locale: its name, a long number, and the names of the months and of the days.
func (r *recorder) locales() []byte {
	cells := []string{"@@lc_time_names", "FORMAT(1234567890.5, 1, @@lc_time_names)"}
	for _, specifier := range []string{"%M", "%b"} {
		for month := 1; month <= 12; month++ {
			cells = append(cells, fmt.Sprintf("DATE_FORMAT('2024-%d-01', '%s')", month, specifier))
		}
	}
	for _, specifier := range []string{"%W", "%a"} {
		for day := 1; day <= 7; day++ { // from Monday
			cells = append(cells, fmt.Sprintf("DATE_FORMAT('2024-01-%d', '%s')", day, specifier))
		}
	}
	var out []byte
	for number := 0; ; number++ {
		if _, err := r.db.Exec(fmt.Sprint("SET lc_time_names = ", number)); err != nil {
			return out
		}
		var line string
		must(0, r.db.QueryRow("SELECT CONCAT_WS('|', "+strings.Join(cells, ", ")+")").Scan(&line))
		out = fmt.Appendln(out, line)
	}
}
