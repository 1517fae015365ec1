// Command sweep puts the statements of internal/sweep to Firn and to a real MySQL, and reports where they differ.
//
//	go run -tags gms_pure_go ./sweep -mysql 'root@unix(/path/to.sock)/'
//
// It drops and creates the database firn_sweep on that server, which needs its time zone tables. It fails if a value
// differs, if under firn_mysql_only=1 Firn accepts what MySQL refuses, or if MySQL's
// help tables have a function that the sweep lacks.
package main

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	_ "github.com/firndb/firn/driver"
	"github.com/firndb/firn/internal/sweep"
)

var (
	server = flag.String("mysql", os.Getenv("FIRN_MYSQL"), "the DSN of a MySQL server, without a database")
	keys   = flag.String("firn", "", "further keys of Firn's DSN, such as partition_rows=1&threads=2")
	only   = flag.String("run", "", "a regular expression for the statements to try, each after the name of its family")
	cache  = flag.String("cache", "", "a file that keeps MySQL's answers from one run to the next")
	report = flag.String("report", "", "a file for each difference, one to a line")
	again  = flag.String("again", "", "an earlier report: only its statements are tried")
	record = flag.String("record", "", "a file for MySQL's answers to the seeded part: ../driver/testdata/sweep.txt")
)

var ctx = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func connect(driver, dsn string) *sql.Conn {
	c := must(must(sql.Open(driver, dsn)).Conn(ctx))
	first := []string{"DROP DATABASE IF EXISTS firn_sweep", "CREATE DATABASE firn_sweep", "USE firn_sweep"}
	for _, statement := range append(first, sweep.Setup()...) {
		if _, err := c.ExecContext(ctx, statement); err != nil {
			log.Fatalf("%s: %s: %v", driver, statement, err)
		}
	}
	return c
}

// notFunctions matches the topics of the help tables that are syntax, or only for the server's own use.
const notFunctions = `^(CREATE |DROP |ASSIGN|ASYMMETRIC_|CREATE_|CAN_ACCESS|GET_DD_|INTERNAL_|IS_VISIBLE_DD|` +
	`PS_|ROLES_|` +
	`WAIT_FOR|.*_POS_WAIT|.* DEFINITION|AND$|OR$|XOR$|EXISTS$|VALUES$|MATCH |MEMBER |SOUNDS |REGEXP$|DISTANCE$|[^A-Z])`

// missingFunctions returns those of MySQL's help tables that the sweep does not call.
func missingFunctions(mysql *sql.Conn) (missing []string) {
	rows := must(mysql.QueryContext(ctx, `SELECT t.name FROM mysql.help_topic t JOIN mysql.help_category c
		USING (help_category_id) WHERE c.name REGEXP 'Function|Operator|XML|GTID' AND t.name NOT REGEXP ?`,
		notFunctions))
	defer rows.Close()
	for rows.Next() {
		var topic string
		must(0, rows.Scan(&topic))
		if name := strings.Fields(strings.TrimSuffix(topic, "()"))[0]; name != "CASE" && !sweep.Mentions(name) {
			missing = append(missing, topic)
		}
	}
	return must(missing, rows.Err())
}

// statementsIn returns the statements of a report, or nil if there is none.
func statementsIn(report string) map[string]bool {
	if report == "" {
		return nil
	}
	all := map[string]bool{}
	for line := range strings.Lines(string(must(os.ReadFile(report)))) {
		all[strings.Split(line, "\t")[3]] = true
	}
	return all
}

func writeIfAsked(path string, data []byte) {
	if path != "" {
		must(0, os.WriteFile(path, data, 0o600))
	}
}

func main() {
	flag.Parse()
	chosen := regexp.MustCompile(*only)
	mysql := connect("mysql", *server)
	firn := connect("firn", ":memory:?parseTime=false&"+*keys)
	cached, _ := os.ReadFile(*cache) // without it, MySQL is asked
	answers := must(sweep.ParseAnswers(string(cached)))
	earlier := statementsIn(*again)
	counts, total := map[sweep.Verdict]int{}, 0
	faults := map[string]int{}
	var recorded, differences []byte
	for s := range sweep.All() {
		if !chosen.MatchString(s.Family+" "+s.SQL) || earlier != nil && !earlier[s.String()] {
			continue
		}
		want, known := answers[s.Key()]
		if !known {
			want = must(s.Run(ctx, mysql))
			cached = sweep.AppendAnswer(cached, s.Key(), want)
		}
		if s.IsSampled() {
			recorded = sweep.AppendAnswer(recorded, s.Key(), want)
		}
		got := must(s.Run(ctx, firn))
		verdict := sweep.Judge(s, got, want)
		counts[verdict]++
		if verdict == sweep.MySQLFault {
			faults[sweep.FaultOf(s, got, want)]++
		}
		total++
		if verdict != sweep.Same {
			differences = fmt.Appendf(differences, "%s\t%s\t%s\t%s\tFirn: %v\tMySQL: %v\n",
				verdict, s.Family, s.Subject, s, got, want)
		}
	}
	writeIfAsked(*cache, cached)
	writeIfAsked(*report, differences)
	writeIfAsked(*record, recorded)
	fmt.Printf("%7d statements\n", total)
	for _, verdict := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("%7d %s\n", counts[verdict], verdict)
	}
	for _, fault := range slices.Sorted(maps.Keys(faults)) {
		fmt.Printf("%15d %s\n", faults[fault], fault)
	}
	if missing := missingFunctions(mysql); missing != nil {
		log.Fatal("the sweep lacks ", missing)
	}
	if strings.Contains(*keys, "firn_mysql_only=1") && counts[sweep.FirnAccepts] > 0 {
		os.Exit(1)
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(counts)), sweep.Verdict.IsFailure) {
		os.Exit(1)
	}
}
