package driver_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql/expression/function"
)

// oddValues are NULL, empty, negative and huge values, and a few sound ones that let a function get as far as them.
var oddValues = []string{
	"NULL", "''", "-1", "-9223372036854775808", "18446744073709551615", "9223372036854775807", "-1e300",
	strings.Repeat("9", 65),
	"'x'", "'9999-12-31 23:59:59'", "'[1]'", "'$[0]'", "POINT(1, 2)",
}

// functionNames returns go-mysql-server's functions, and every word that Firn's binders and kernels quote. No list
// has to be kept up, since the words that name no function are told by their error.
func functionNames(t *testing.T) (names []string) {
	for _, f := range function.BuiltIns {
		names = append(names, f.FunctionName())
	}
	quoted := regexp.MustCompile(`"([a-z][a-z0-9_]*)"`)
	for _, dir := range []string{"backend", "internal/bind", "internal/dialect", "internal/expr", "internal/plan"} {
		files, err := filepath.Glob(filepath.Join("..", dir, "*.go"))
		check(t, err)
		for _, file := range files {
			text, err := os.ReadFile(file)
			check(t, err)
			for _, match := range quoted.FindAllStringSubmatch(string(text), -1) {
				names = append(names, match[1])
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// callsOf returns the ways to call a function, with # for each argument.
func callsOf(name string) (calls []string) {
	for n := range 7 {
		call := name + "(" + strings.TrimSuffix(strings.Repeat("#, ", n), ", ") + ")"
		calls = append(calls, call, call+" OVER ()")
	}
	return calls
}

// callsWithKeywords returns the calls that have a syntax of their own.
func callsWithKeywords() []string {
	calls := []string{
		"TRIM(LEADING # FROM #)", "TRIM(TRAILING # FROM #)", "TRIM(BOTH # FROM #)", "SUBSTRING(# FROM # FOR #)",
		"POSITION(# IN #)",
		"CHAR(# USING utf8mb4)", "CONVERT(# USING latin1)", "GROUP_CONCAT(DISTINCT # ORDER BY # SEPARATOR '')",
		"# MEMBER OF (#)",
		"GET_FORMAT(DATE, #)", "JSON_VALUE(#, '$' RETURNING SIGNED)", "- #", "~ #",
	}
	for _, operator := range strings.Fields("+ - * / DIV % << >> & | ^ XOR < LIKE REGEXP") {
		calls = append(calls, "# "+operator+" #")
	}
	for _, to := range strings.Fields(
		"SIGNED UNSIGNED FLOAT DOUBLE DECIMAL(65,30) DATE DATETIME(6) TIME YEAR JSON BINARY(3) CHAR(3)") {
		calls = append(calls, "CAST(# AS "+to+")")
	}
	for i, unit := range strings.Fields(
		`MICROSECOND SECOND MINUTE HOUR DAY WEEK MONTH QUARTER YEAR SECOND_MICROSECOND MINUTE_MICROSECOND
		MINUTE_SECOND HOUR_MICROSECOND HOUR_SECOND HOUR_MINUTE DAY_MICROSECOND DAY_SECOND DAY_MINUTE DAY_HOUR
		YEAR_MONTH`) {
		calls = append(calls, "DATE_ADD(#, INTERVAL # "+unit+")", "DATE_SUB(#, INTERVAL # "+unit+")",
			"EXTRACT("+unit+" FROM #)")
		if i < 9 {
			calls = append(calls, "TIMESTAMPADD("+unit+", #, #)", "TIMESTAMPDIFF("+unit+", #, #)")
		}
	}
	return calls
}

// oddLists returns lists of n positions in oddValues: all that there are of up to two, and a fixed draw of longer ones.
func oddLists(n int) [][]int {
	const drawn = 100
	lists, random := [][]int{nil}, rand.New(rand.NewPCG(1, 2))
	for length := 1; length <= n; length++ {
		var longer [][]int
		for _, list := range lists {
			for value := range oddValues {
				longer = append(longer, append(slices.Clip(list), value))
			}
		}
		lists = longer
		if length > 2 {
			random.Shuffle(len(lists), func(i, j int) { lists[i], lists[j] = lists[j], lists[i] })
			lists = lists[:drawn]
		}
	}
	return lists
}

// The values come as constants, which are folded, and as columns, which meet the kernels.
func TestFunctionsSurviveAnyArguments(t *testing.T) {
	inChild(t, func() {
		c := connect(t, open(t, ""))
		columns := make([]string, len(oddValues))
		for i, v := range oddValues {
			columns[i] = fmt.Sprint(v, " c", i)
		}
		run(t, c, "CREATE TABLE odd AS SELECT "+strings.Join(columns, ","))
		try := func(call string, argument func(position int) string) uint16 {
			for position := 0; strings.Contains(call, "#"); position++ {
				call = strings.Replace(call, "#", argument(position), 1)
			}
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond) // SLEEP takes its time
			defer cancel()
			_, err := c.ExecContext(ctx, "SELECT "+call+" FROM odd")
			if err != nil && ctx.Err() == nil && (number(err) == 0 || strings.Contains(err.Error(), "nternal error")) {
				t.Errorf("%s: %v", call, err)
			}
			return number(err)
		}
		calls, functions := callsWithKeywords(), 0
		for _, name := range functionNames(t) {
			known := slices.DeleteFunc(callsOf(name), func(call string) bool {
				return slices.Contains([]uint16{1064, 1305, 1582}, try(call, func(int) string { return "1" }))
			})
			calls = append(calls, known...)
			functions += min(len(known), 1)
		}
		t.Log(functions, "functions in", len(calls), "forms")
		if functions < len(function.BuiltIns) {
			t.Errorf("only %d functions were found", functions)
		}
		for _, call := range calls {
			for i, list := range oddLists(strings.Count(call, "#")) {
				if len(list) < 3 || i%2 == 0 {
					try(call, func(position int) string { return oddValues[list[position]] })
				}
				if len(list) < 3 || i%2 == 1 {
					try(call, func(position int) string { return "c" + strconv.Itoa(list[position]) })
				}
			}
		}
	})
}
