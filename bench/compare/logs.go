package main

import (
	"flag"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
)

var logRows = flag.Int("log-rows", 25_000_000, "the rows of the log workload")

// logTable is an application's log. A tenant is active for a few hours, and an incident lasts minutes. E-mail
// addresses, request ids and numbers are scattered. The phrases of incidents are made of words that occur everywhere.
const logTable = `CREATE TABLE logs AS WITH words AS (SELECT
	['quota', 'pool', 'disk', 'token', 'socket', 'buffer', 'session', 'index'] AS things,
	['exhausted', 'exceeded', 'expired', 'corrupt', 'refused', 'missing', 'locked', 'reset'] AS faults,
	['диск', 'буфер', 'сеанс', 'индекс'] AS ru_things, ['переполнен', 'повреждён', 'закрыт', 'потерян'] AS ru_faults),
	numbered AS (SELECT i, i * 1000 // $rows AS permille, (1 + hash(i, 1) % 8)::INT AS w FROM range($rows) t(i))
	SELECT i AS id, TIMESTAMP '2025-01-01' + to_seconds(i + (hash(i, 2) % 5)::BIGINT) AS ts,
	['debug', 'info', 'info', 'info', 'warning', 'error'][(1 + hash(i, 3) % 6)::INT] AS level,
	['Anna', 'boris', 'Chen', 'dalia'][(1 + hash(i, 4) % 4)::INT] || '.' || hash(i, 5) % ($rows // 2)
		|| '@Example.org' AS email,
	CASE WHEN permille % 25 = 7 AND hash(i, 6) % 500 = 0
			THEN things[(1 + permille // 25 % 8)::INT] || ' '
				|| faults[(1 + (permille // 25 + 1 + permille // 200) % 8)::INT]
		WHEN permille % 80 = 9 AND permille < 960 AND hash(i, 6) % 500 = 0
			THEN ru_things[(1 + permille // 80 % 4)::INT] || ' '
				|| ru_faults[(1 + (permille // 80 + 1 + permille // 320) % 4)::INT]
		WHEN hash(i, 7) % 5 = 0 THEN ru_things[1 + w % 4] || ' ' || ru_faults[1 + w % 4]
		ELSE things[w] || ' ' || faults[w] END
		|| ' after ' || hash(i, 8) % 2000 || ' ms, request ' || md5(i::VARCHAR) AS msg,
	(hash(i, 9) % 1000000000)::INT AS x, (hash(i, 10) % 1000000000)::INT AS y,
	json_merge_patch(json_object('tenant', 't' || (permille + hash(i, 11) % 5), 'seq', i,
		'user', json_object('id', hash(i, 12) % ($rows * 4), 'plan',
			['free', 'team', 'pro'][(1 + hash(i, 13) % 3)::INT]),
		'trace', lpad(hex(hash(i, 14)), 16, '0'), 'balance', (permille * 1000 + hash(i, 15) % 2000) / 4,
		'tags', [things[w]]), CASE WHEN permille % 100 = 33 AND hash(i, 16) % 5000 = 0
			THEN json_object('fault', 'E' || permille) ELSE '{}' END)::JSON AS doc
	FROM numbered, words`

func fillLogs(p pair) {
	p.duck.exec("%s", strings.ReplaceAll(logTable, "$rows", strconv.Itoa(*logRows)))
	p.duck.exec("CREATE TABLE accounts AS SELECT 't' || range AS tenant, 'owner-' || range // 2 AS owner " +
		"FROM range(1000)")
}

// logQuery has $ for its constant, which differs in each run. Its first column is the row's id, if it gives rows of
// the log.
type logQuery struct {
	name, sql, duck string
	constant        func(run int) string
}

func logQueries(p pair) []logQuery {
	const from = "SELECT id, level FROM logs WHERE "
	at := func(run int) int { return (2*run + 1) * 7 % 19 * (*logRows / 19) }
	of := func(value string) func(int) string {
		return func(run int) string {
			return p.duck.table(fmt.Sprint("SELECT ", value, " FROM logs WHERE id = ", at(run)))[0][0]
		}
	}
	number := func(first, step int) func(int) string {
		return func(run int) string { return strconv.Itoa(first + run*step) }
	}
	oneOf := func(texts ...string) func(int) string { return func(run int) string { return texts[run%len(texts)] } }
	phrases := oneOf("quota exceeded", "pool corrupt", "disk missing", "token locked", "socket refused index",
		"buffer locked", "quota expired")
	return []logQuery{
		{"JSON text", from + "doc->>'$.tenant' = '$' AND level = 'error' AND id % 100 = 0", "", of("doc->>'$.tenant'")},
		{"JSON number", from + "doc->'$.seq' = $", from + "(doc->'$.seq')::BIGINT = $", of("id")},
		{"JSON range", from + "CAST(doc->>'$.seq' AS SIGNED) BETWEEN $ AND $ + 100", "", of("id")},
		{"JSON, nested", from + "doc->>'$.user.id' = $", from + "(doc->>'$.user.id')::BIGINT = $",
			of("doc->>'$.user.id'")},
		{"JSON, mixed numbers", from + "doc->'$.balance' = $", from + "(doc->'$.balance')::DOUBLE = $",
			of("doc->>'$.balance'")},
		{"JSON_VALUE", from + "JSON_VALUE(doc, '$.trace') = '$'", from + "doc->>'$.trace' = '$'",
			of("doc->>'$.trace'")},
		{"JSON, a rare path", from + "doc->>'$.fault' = 'E$'", "", number(33, 100)},
		{"JSON Top-K", "SELECT id, level FROM logs ORDER BY CAST(doc->>'$.seq' AS SIGNED) DESC LIMIT $", "",
			number(3, 1)},
		{"JSON join", "SELECT id, level FROM logs JOIN accounts ON doc->>'$.tenant' = tenant COLLATE utf8mb4_bin " +
			"WHERE owner = 'owner-$' AND id % 100 = 0", "", number(17, 61)},
		{"JSON maximum",
			from + "CAST(doc->>'$.seq' AS SIGNED) = (SELECT MAX(CAST(doc->>'$.seq' AS SIGNED)) - $ FROM logs)",
			"", number(0, 1000)},
		{"LOWER", from + "LOWER(email) = '$'", "", of("lower(email)")},
		{"SUBSTRING", from + "SUBSTRING(msg, -32) = '$'", "", of("right(msg, 32)")},
		{"SUBSTRING_INDEX", from + "SUBSTRING_INDEX(email, '@', 1) IN ('$', 'nobody')",
			from + "split_part(email, '@', 1) IN ('$', 'nobody')", of("split_part(email, '@', 1)")},
		{"A sum", from + "x + y = $", "", of("x + y")},
		{"A product", from + "x * y > 999$000000000000", from + "x::BIGINT * y > 999$000000000000", number(300, 50)},
		{"An OR", from + "LOWER(email) = '$' OR id = 5", "", of("lower(email)")},
		{"A whole message", from + "msg = '$'", "", of("msg")},
		{"LIKE", from + "msg LIKE '%$%'", "", phrases},
		{"LIKE, Cyrillic", from + "msg LIKE '%$%'", "",
			oneOf("диск повреждён", "буфер закрыт", "сеанс потерян", "индекс переполнен", "диск закрыт",
				"буфер потерян")},
		{"LIKE, part of an id", from + "msg LIKE '%$%'", "", of("substring(right(msg, 32), 9, 12)")},
		{"INSTR", from + "INSTR(msg, '$') > 0", "", phrases},
		{"REGEXP", from + "msg REGEXP '$'", from + "regexp_matches(msg, '$')",
			oneOf("quota (exceeded|expired)", "^pool (corrupt|refused) after [0-9]+", "disk (missing|locked)",
				"token (locked|reset)", "socket (reset|exhausted)", "buffer (locked|exceeded)")},
		{"The latest with LIKE", from + "msg LIKE '%$%' ORDER BY ts DESC, id DESC LIMIT 10", "", phrases},
		{"Top-K of a product", "SELECT id, level FROM logs ORDER BY x * y DESC LIMIT $",
			"SELECT id, level FROM logs ORDER BY x::BIGINT * y DESC LIMIT $", number(3, 1)},
		{"Interleaved", "SELECT -1, SUM(x) FROM places WHERE y BETWEEN $ AND $ + 20000", "", of("y")},
	}
}

// with returns the query for each engine.
func (q logQuery) with(constant string) (firn, duck string) {
	fill := strings.NewReplacer("'$.", "'$.", "$", constant)
	toDuck := strings.NewReplacer("AS SIGNED", "AS BIGINT", " COLLATE utf8mb4_bin", "", "doc->>'$.tenant'",
		"(doc->>'$.tenant')", "doc->>'$.fault'", "(doc->>'$.fault')", "doc->>'$.trace'", "(doc->>'$.trace')")
	if q.duck == "" {
		q.duck = q.sql
	}
	return fill.Replace(q.sql), fill.Replace(toDuck.Replace(q.duck))
}

func timed(e engine, query string) (answer [][]string, spent time.Duration) {
	start := time.Now()
	answer = e.table(query)
	return answer, time.Since(start)
}

// matching counts the partitions of the log that have some rows, given the first id of each.
func matching(firstIDs []int, rows [][]string) int {
	var found []int
	for _, row := range rows {
		if id := must(strconv.Atoi(row[0])); id >= 0 {
			found = append(found, sort.SearchInts(firstIDs, id+1))
		}
	}
	slices.Sort(found)
	return len(slices.Compact(found))
}

// reopen makes Firn forget what it has learned.
func (p *pair) reopen() {
	p.firn.close()
	p.firn = connect("firn", firnDSN(p.dir, ""))
}

func (e engine) learn(on bool) {
	if on {
		e.exec("SET firn_disabled_rules = ''")
	} else {
		e.exec("SET firn_disabled_rules = 'learned_pruning'")
	}
}

func logWorkload(r *report) {
	p := openPair(fmt.Sprint("logs", *logRows), fillLogs, func(p pair) {
		p.copyTables()
		p.firn.exec("CREATE TABLE places CLUSTER BY INTERLEAVED (x, y) AS SELECT x, y FROM logs")
	})
	defer func() { p.close() }()
	p.duck.exec("CREATE TABLE IF NOT EXISTS places AS SELECT x, y FROM logs ORDER BY x, y; CHECKPOINT")
	var firstIDs []int
	for _, row := range p.firn.table("SELECT bounds->>'$.id.min' FROM table_partitions('logs')") {
		firstIDs = append(firstIDs, must(strconv.Atoi(row[0])))
	}
	slices.Sort(firstIDs)
	r.printf("| Query | Firn's first run, ms | Second | Later | DuckDB | Later ÷ DuckDB | Read in vain |")
	r.printf("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
	var first, second, later ratios
	var allInVain, allSpare int
	for _, q := range logQueries(p) {
		if !wanted(q.name) {
			continue
		}
		const runs = 5
		p.reopen()
		warm, _ := q.with(q.constant(runs))
		p.firn.learn(false)
		p.firn.read(warm, nil)
		p.firn.learn(true)
		var firn, duck []time.Duration
		inVain, spare, note := 0, 0, ""
		for run := range runs {
			ours, theirs := q.with(q.constant(run))
			answer, spent := timed(p.firn, ours)
			firn = append(firn, spent)
			read, total := p.firn.partitions()
			if run < 2 {
				continue
			}
			needed := matching(firstIDs, answer)
			inVain += max(read-needed, 0)
			spare += total - needed
			want, spent := timed(p.duck, theirs)
			duck = append(duck, spent)
			note += difference(answer, want)
		}
		r.wrong += min(len(note), 1)
		allInVain += inVain
		allSpare += spare
		slices.Sort(firn[2:])
		slices.Sort(duck)
		first.add(q.name, firn[0], duck[1])
		second.add(q.name, firn[1], duck[1])
		r.printf("| %s | %s | %s | %s | %s | %.3g | %.1f%% |%s", q.name, ms(firn[0]), ms(firn[1]), ms(firn[3]),
			ms(duck[1]), later.add(q.name, firn[3], duck[1]), 100*float64(inVain)/float64(spare), note)
	}
	r.printf("\nThe later runs. %v They read **%.2f%%** of the partitions that have no match.", later,
		100*float64(allInVain)/float64(allSpare))
	r.printf("\nThe first runs. %v\n\nThe second runs. %v", first, second)
	r.reached = later.brief()
	p.costOfLearning(r)
}

// costOfLearning times queries that cannot gain from it: they match everywhere, or no summary tells where they do not.
func (p *pair) costOfLearning(r *report) {
	const from, runs = "SELECT COUNT(*), SUM(x) FROM logs WHERE ", 7
	var cost ratios
	for name, filter := range map[string]string{
		"a common value":   "level = 'error' AND x % 100 = $",
		"a short range":    "ts BETWEEN '2025-01-02' AND '2025-01-05' AND x > $",
		"a common sum":     "x + y < 90000000$",
		"a common phrase":  "id < 4000000 AND msg LIKE '%after 1$ ms%'",
		"two rare columns": "x % 9000 = $ AND y % 9000 = $",
		"no constant":      "x + $ = y",
	} {
		if !wanted(name) {
			continue
		}
		p.reopen()
		var spent [2][]time.Duration
		for run := range 2*runs + 1 {
			p.firn.learn(run%2 == 1)
			_, each := timed(p.firn, from+strings.ReplaceAll(filter, "$", strconv.Itoa(run)))
			if run > 0 {
				spent[run%2] = append(spent[run%2], each)
			}
		}
		// The median leaves out the machine's noise, and would leave out the run that tries summaries too.
		typical := func(times []time.Duration) time.Duration { return slices.Sorted(slices.Values(times))[runs/2] }
		trial := max(spent[1][1]-typical(spent[1]), 0)
		ratio := cost.add(name, typical(spent[1])+trial/runs, typical(spent[0]))
		fmt.Printf("%s: %.2f, and the second run %.2f\n", name, ratio, float64(spent[1][1])/float64(typical(spent[0])))
	}
	if cost.count > 0 {
		r.printf("\nRuns that cannot gain, with learning over without. %v", cost)
	}
}
