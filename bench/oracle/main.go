// Command oracle gives generated queries to Firn and to a real MySQL, and reports where their answers differ.
//
//	go run -tags gms_pure_go ./oracle -mysql 'root@unix(/path/to.sock)/' -queries 100000
//
// It drops and creates the database firn_oracle on that server.
package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	driver "github.com/go-sql-driver/mysql"

	_ "github.com/firndb/firn/driver"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/sqlgen"
)

var (
	server  = flag.String("mysql", os.Getenv("FIRN_MYSQL"), "the DSN of a MySQL server")
	queries = flag.Int("queries", 100_000, "how many queries to try")
	first   = flag.Uint64("seed", 0, "the first seed; each makes a database and 200 queries")
	verbose = flag.Bool("v", false,
		"also show the differences that are explained, and the statements that made the data")
)

const perSeed = 200

var ctx = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// plainPlans are settings under which MySQL rewrites a query less. None may change a right answer.
var plainPlans = []string{
	"derived_merge=off,derived_condition_pushdown=off",
	"hash_set_operations=off",
	"semijoin=off,materialization=off",
	"semijoin=off,materialization=off,derived_merge=off,derived_condition_pushdown=off",
	"semijoin=off,materialization=on,subquery_materialization_cost_based=off," +
		"derived_merge=off,derived_condition_pushdown=off",
	"block_nested_loop=off,index_condition_pushdown=off,skip_scan=off,index_merge=off,use_index_extensions=off," +
		"semijoin=off,materialization=off,derived_merge=off,derived_condition_pushdown=off",
}

// The verdicts that are not among listed.
const (
	agrees      = "agree"
	contradicts = "agree with MySQL under a plainer plan or spelling"
	differs     = "DIFFER"
)

// listed holds the differences of docs/compatibility.md that generated queries meet. Each pattern is matched against
// MySQL's error, or if there is none, the query.
var listed = map[string]*regexp.Regexp{
	"MySQL fails on an INTERSECT or EXCEPT that is read twice": regexp.MustCompile(`^Error 1030 .* error 124`),
	"a literal that is no date is compared with one":           regexp.MustCompile(`^Error 1525`),
	"MySQL takes YEAR() as unsigned":                           regexp.MustCompile(`^Error 1690 .*UNSIGNED.*year\(`),
	"MySQL overflows on a constant that no row has": regexp.MustCompile(
		`^Error 1690 .* in '\(\d+ . -?\(?\d+\)?\)'$`),
	"MySQL errs in a RANGE frame over one row": regexp.MustCompile(
		`RANGE BETWEEN (\d+ PRECEDING AND \d+ PRECEDING|\d+ FOLLOWING AND \d+ FOLLOWING)\)` +
			` AS v\d+ FROM \(SELECT .* LIMIT 1\)`),
}

// tally counts queries by verdict.
type tally map[string]int

func main() {
	flag.Parse()
	if *server == "" {
		log.Fatal("-mysql names no server")
	}
	mysql := must(must(sql.Open("mysql", *server)).Conn(ctx))
	t := tally{}
	for seed := range uint64((*queries + perSeed - 1) / perSeed) {
		t.try(mysql, *first+seed)
	}
	for _, verdict := range slices.Sorted(maps.Keys(t)) {
		fmt.Printf("%d: %s\n", t[verdict], verdict)
	}
	if t[differs] > 0 {
		os.Exit(1)
	}
}

func (t tally) try(mysql *sql.Conn, seed uint64) {
	db := must(sql.Open("firn",
		fmt.Sprintf(":memory:?parseTime=false&partition_rows=%d", []int{4, 65536, 1, 16}[seed%4])))
	firn := must(db.Conn(ctx))
	defer func() { must(0, errors.Join(firn.Close(), db.Close())) }()
	for _, s := range []string{"DROP DATABASE IF EXISTS firn_oracle", "CREATE DATABASE firn_oracle", "USE firn_oracle",
		"SET NAMES utf8mb4 COLLATE utf8mb4_0900_ai_ci"} {
		must(mysql.ExecContext(ctx, s))
	}
	g := sqlgen.New(seed)
	var history []string
	write := func(statements ...string) {
		for _, s := range statements {
			_, err := mysql.ExecContext(ctx, s)
			if _, own := firn.ExecContext(ctx, s); (err == nil) != (own == nil) {
				log.Fatalf("seed %d: %s\nMySQL: %v\nFirn: %v", seed, s, err, own)
			}
			history = append(history, s)
		}
	}
	write(g.Setup()...)
	for i := range perSeed {
		if i%10 == 9 {
			write(g.Write())
		}
		q := g.Query()
		want, refusal := q.Answer(ctx, mysql)
		got, err := q.Answer(ctx, firn)
		verdict := differs
		switch {
		case sameError(err, refusal) && (err != nil || slices.Equal(got, want)):
			t[agrees]++
			continue
		case refusal == nil && errors.Is(err, &driver.MySQLError{Number: uint16(sqlerr.ErrWrongValue)}):
			verdict = listedAs(q, err)
		case err != nil:
		case refusal == nil && agreesUnderPlainPlan(mysql, q, got):
			verdict = contradicts
		default:
			verdict = cmp.Or(listedAs(q, refusal), differs)
		}
		t[verdict]++
		if verdict == differs || *verbose {
			fmt.Printf("seed %d, query %d: %s\n%s;\n Firn only: %.300q %v\nMySQL only: %.300q %v\n",
				seed, i, verdict, q.SQL,
				strings.Join(without(got, want), " "), err, strings.Join(without(want, got), " "), refusal)
		}
		if *verbose {
			fmt.Printf("after: %s;\n", strings.Join(history, "; "))
		}
	}
}

func sameError(a, b error) bool {
	x, isMySQL := errors.AsType[*driver.MySQLError](a)
	return a == nil && b == nil || isMySQL && errors.Is(b, x)
}

func listedAs(q sqlgen.Query, refusal error) string {
	for name, pattern := range listed {
		if refusal != nil && pattern.MatchString(refusal.Error()) || refusal == nil && pattern.MatchString(q.SQL) {
			return name
		}
	}
	return ""
}

func agreesUnderPlainPlan(mysql *sql.Conn, q sqlgen.Query, got []string) bool {
	defer func() { must(mysql.ExecContext(ctx, "SET optimizer_switch = 'default'")) }()
	return slices.ContainsFunc(plainPlans, func(switches string) bool {
		must(mysql.ExecContext(ctx, "SET optimizer_switch = 'default,"+switches+"'"))
		return slices.ContainsFunc(q.Spellings(), func(q sqlgen.Query) bool {
			want, err := q.Answer(ctx, mysql)
			return err == nil && slices.Equal(got, want)
		})
	})
}

// without returns the lines of a that b does not have as often.
func without(a, b []string) (rest []string) {
	counts := map[string]int{}
	for _, line := range b {
		counts[line]++
	}
	for _, line := range a {
		counts[line]--
		if counts[line] < 0 {
			rest = append(rest, line)
		}
	}
	return rest
}
