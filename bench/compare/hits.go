package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

// The kinds of thing that have a generator of their own.
const (
	kindOfPage = iota + 1
	kindOfPhrase
	kindOfUser
	kindOfHost
)

// page returns a page's address and title. Half of the addresses have a path in the title's script.
func page(id int) (url, title string) {
	r := seeded(kindOfPage, id)
	own, path := anyScript(r), latin
	if r.IntN(2) == 0 {
		path = own
	}
	host := latin.words(seeded(kindOfHost, skewed(r, 50_000)), 2, "")
	url = fmt.Sprintf("https://%s%s.example/%s/%d", [...]string{"", "www."}[len(host)%2], host,
		path.words(r, 2+r.IntN(5), "/"), id)
	return url, capitalized(own.words(r, 3+r.IntN(9), " "))
}

// hitsTable is a month of visits to web pages, in the shape of ClickBench's table.
func hitsTable() generated {
	rows, start := scaled(10_000_000), time.Date(2025, 7, 1, 0, 0, 0, 0, time.UTC)
	pick := func(r *rand.Rand, n int) int { // a long tail beside the few that are popular
		if r.IntN(4) == 0 {
			return r.IntN(n)
		}
		return skewed(r, n)
	}
	sometimes := func(r *rand.Rand, oneIn, value int) int {
		if r.IntN(oneIn) == 0 {
			return value
		}
		return 0
	}
	return generated{"hits", `watch_id BIGINT, user_id BIGINT, event_time DATETIME, event_date DATE, counter_id INT,
		client_ip INT, region_id INT, url TEXT, referer TEXT, title TEXT, phrase TEXT, search_engine SMALLINT,
		adv_engine SMALLINT, width SMALLINT, height SMALLINT, is_refresh SMALLINT, is_link SMALLINT, phone SMALLINT,
		phone_model TEXT, source SMALLINT, url_hash BIGINT`, rows, func(r *rand.Rand, i int) []any {
		user, pageID := seeded(kindOfUser, pick(r, rows/4)), pick(r, rows/2)
		url, title := page(pageID)
		var referer, phrase, model string
		if r.IntN(5) > 0 {
			referer, _ = page(pick(r, rows/2))
		}
		engine := sometimes(r, 7, 1+skewed(r, 90))
		if engine > 0 {
			own := seeded(kindOfPhrase, pick(r, rows/5))
			phrase = anyScript(own).words(own, 1+own.IntN(5), " ")
		}
		phone := sometimes(user, 12, 1+skewed(user, 40))
		if phone > 0 {
			model = latin.word(seeded(kindOfHost, skewed(user, 160)))
		}
		at := start.Add(time.Duration(i*30*86400/rows+r.IntN(600)) * time.Second)
		return []any{
			r.Int(), user.Int(), at, at.Format(time.DateOnly), skewed(r, 6000), int(user.Int32()), skewed(user, 9000),
			url, referer, title, phrase, engine, sometimes(r, 150, 1+skewed(r, 18)), 1024 + 16*skewed(user, 100),
			600 + 8*skewed(user, 100), sometimes(r, 10, 1), sometimes(r, 15, 1), phone, model, skewed(r, 10) - 1,
			seeded(kindOfPage, pageID).Int(),
		}
	}}
}

// numbered names queries by their position.
func numbered(queries []query) []query {
	for i := range queries {
		queries[i].name = fmt.Sprintf("H%d %s", i+1, queries[i].name)
	}
	return queries
}

func webHits(r *report) {
	p := openGenerated("hits", func(engine) {}, hitsTable())
	defer p.close()
	p.race(r, numbered(append(hitCounts(), hitTexts()...)))
}

// top is a query for the ten largest groups.
func top(name, keys, values, where string) query {
	return query{name: name,
		sql: fmt.Sprintf("SELECT %s, %s FROM hits %s GROUP BY %[1]s ORDER BY c DESC, %[1]s LIMIT 10",
			keys, values, where)}
}

func hitCounts() []query {
	const count, users = "COUNT(*) AS c", "COUNT(DISTINCT user_id) AS c"
	const wide, searched = count + ", SUM(is_refresh), AVG(width)", "WHERE phrase <> ''"
	const site = "WHERE counter_id = 2 AND event_date BETWEEN '2025-07-05' AND '2025-07-25' AND is_refresh = 0"
	sums := make([]string, 90)
	for i := range sums {
		sums[i] = fmt.Sprintf("SUM(width + %d)", i)
	}
	user := seeded(kindOfUser, 1000).Int()
	return []query{
		{name: "count", sql: "SELECT COUNT(*) FROM hits"},
		{name: "count some", sql: "SELECT COUNT(*) FROM hits WHERE adv_engine <> 0"},
		{name: "sums", sql: "SELECT SUM(adv_engine), COUNT(*), AVG(width) FROM hits"},
		{name: "mean user", sql: "SELECT AVG(user_id) FROM hits"},
		{name: "users", sql: "SELECT COUNT(DISTINCT user_id) FROM hits"},
		{name: "phrases", sql: "SELECT COUNT(DISTINCT phrase) FROM hits"},
		{name: "dates", sql: "SELECT MIN(event_date), MAX(event_date) FROM hits"},
		top("by advertiser", "adv_engine", count, "WHERE adv_engine <> 0"),
		top("users by region", "region_id", users, ""),
		top("mixed by region", "region_id", wide+", COUNT(DISTINCT user_id)", ""),
		top("users by model", "phone_model", users, "WHERE phone_model <> ''"),
		top("users by phone", "phone, phone_model", users, "WHERE phone_model <> ''"),
		top("by phrase", "phrase", count, searched),
		top("users by phrase", "phrase", users, searched),
		top("by engine and phrase", "search_engine, phrase", count, searched),
		top("by user", "user_id", count, ""),
		top("by user and phrase", "user_id, phrase", count, ""),
		{name: "any ten groups", sql: "SELECT user_id, phrase, COUNT(*) FROM hits GROUP BY user_id, phrase LIMIT 10",
			check: "SELECT COUNT(*) FROM (?) q"},
		{name: "by user and minute",
			sql: "SELECT user_id, EXTRACT(MINUTE FROM event_time) AS m, phrase, COUNT(*) AS c " +
				"FROM hits GROUP BY user_id, m, phrase ORDER BY c DESC, user_id, m, phrase LIMIT 10"},
		{name: "one user", sql: fmt.Sprint("SELECT user_id FROM hits WHERE user_id = ", user)},
		{name: "ninety sums", sql: "SELECT " + strings.Join(sums, ", ") + " FROM hits"},
		top("by engine and address", "search_engine, client_ip", wide, searched),
		top("by searched hit", "watch_id, client_ip", wide, searched),
		top("by hit", "watch_id, client_ip", wide, ""),
		{name: "by derived keys", sql: "SELECT client_ip, client_ip - 1, client_ip - 2, client_ip - 3, COUNT(*) AS c " +
			"FROM hits GROUP BY 1, 2, 3, 4 ORDER BY c DESC, client_ip LIMIT 10"},
		top("a site's pages", "url", count, site+" AND url <> ''"),
		top("a site's titles", "title", count, site+" AND title <> ''"),
		top("a site's links", "url", count, site+" AND is_link <> 0"),
		{name: "a site's sources", sql: "SELECT source, search_engine, adv_engine, CASE WHEN search_engine = 0 AND " +
			"adv_engine = 0 THEN referer ELSE '' END AS src, url, COUNT(*) AS c FROM hits " + site +
			" GROUP BY 1, 2, 3, 4, 5 ORDER BY c DESC, 1, 2, 3, 4, 5 LIMIT 10 OFFSET 1000"},
		top("a site's days", "url_hash, event_date", count, site+" AND source IN (-1, 6)"),
		top("a site's screens", "width, height", count, site),
		{name: "a site's minutes", sql: "SELECT DATE_TRUNC('minute', event_time) AS m, COUNT(*) FROM hits " + site +
			" GROUP BY m ORDER BY m LIMIT 10 OFFSET 100"},
	}
}

func hitTexts() []query {
	const count, searched = "COUNT(*) AS c", " FROM hits WHERE phrase <> '' "
	const host = "SELECT REGEXP_REPLACE(referer, '^https?://(?:www[.])?([^/]+)/.*$', '%s') AS k, AVG(%s(referer)), " +
		"COUNT(*) AS c, MIN(referer) FROM hits WHERE referer <> '' GROUP BY k ORDER BY c DESC, k LIMIT 25"
	const lengths = "SELECT counter_id, AVG(%s(url)) AS l, COUNT(*) AS c FROM hits WHERE url <> '' " +
		"GROUP BY counter_id ORDER BY c DESC, counter_id LIMIT 25"
	matching := func(name, column, pattern string) query {
		return query{
			name: name, sql: fmt.Sprintf("SELECT COUNT(*) FROM hits WHERE %s REGEXP '%s'", column, pattern),
			duck: fmt.Sprintf("SELECT COUNT(*) FROM hits WHERE regexp_matches(%s, '%s', 'i')", column, pattern),
		}
	}
	return []query{
		{name: "LIKE", sql: "SELECT COUNT(*) FROM hits WHERE url LIKE '%google%'"},
		top("LIKE, least address", "phrase", "MIN(url), "+count, "WHERE url LIKE '%goog%' AND phrase <> ''"),
		top("LIKE and NOT LIKE", "phrase", "MIN(url), MIN(title), COUNT(DISTINCT user_id), "+count,
			"WHERE title LIKE '% goog%' AND url NOT LIKE '%.goog%' AND phrase <> ''"),
		{name: "LIKE, whole rows",
			sql: "SELECT * FROM hits WHERE url LIKE '%google%' ORDER BY event_time, watch_id LIMIT 10"},
		{name: "first phrases", sql: "SELECT phrase" + searched + "ORDER BY event_time, watch_id LIMIT 10"},
		{name: "least phrases", sql: "SELECT phrase" + searched + "ORDER BY phrase LIMIT 10"},
		{name: "first and least", sql: "SELECT phrase" + searched + "ORDER BY event_time, phrase LIMIT 10"},
		{name: "lengths", sql: fmt.Sprintf(lengths, "LENGTH"), duck: fmt.Sprintf(lengths, "strlen")},
		{name: "hosts", sql: fmt.Sprintf(host, "$1", "LENGTH"), duck: fmt.Sprintf(host, `\1`, "strlen")},
		top("by address", "url", count, ""),
		top("by title", "title", count, ""),
		{name: "Cyrillic LIKE", sql: "SELECT COUNT(*) FROM hits WHERE phrase LIKE '%кила%'"},
		{name: "Cyrillic LIKE in titles", sql: "SELECT COUNT(*) FROM hits WHERE title LIKE '% кила%'"},
		{name: "LOWER", sql: "SELECT COUNT(*) FROM hits WHERE LOWER(title) LIKE '%кила%'"},
		{name: "Han LIKE", sql: "SELECT COUNT(*) FROM hits WHERE title LIKE '%天気%料理%'"},
		{name: "extremes of text", sql: "SELECT source, MIN(title), MAX(title), MAX(url) FROM hits GROUP BY source"},
		{name: "titles", sql: "SELECT COUNT(DISTINCT title) FROM hits"},
		{name: "characters", sql: "SELECT MAX(CHAR_LENGTH(title)), SUM(CHAR_LENGTH(phrase)) FROM hits",
			duck: "SELECT MAX(length(title)), SUM(length(phrase)) FROM hits"},
		{name: "SPLIT_PART", sql: "SELECT SPLIT_PART(url, '/', 3) AS k, COUNT(*) AS c FROM hits " +
			"GROUP BY k ORDER BY c DESC, k LIMIT 10"},
		{name: "prefix", sql: "SELECT COUNT(*) FROM hits WHERE url LIKE 'https://www.ma%'"},
		matching("REGEXP", "url", "/goog[a-z]+/[0-9]+$"),
		matching("Cyrillic REGEXP", "title", "кила(мо|ре) "),
	}
}

// loadHits times the load of the web hits from CSV into a new database.
func loadHits(r *report) {
	t := hitsTable()
	p := openGenerated("hits", func(engine) {}, t)
	p.close()
	t.write(p)
	dir := must(os.MkdirTemp(p.dir, "load"))
	defer func() { check(os.RemoveAll(dir)) }()
	cacheFile(t.file(p))
	start := timer()
	firn := connect("firn", dir+"/firn?file_dir="+p.dir)
	t.loadFirn(firn)
	firn.close()
	own := timer() - start
	cacheFile(t.file(p))
	start = timer()
	duck := connect("duckdb", dir+"/duck.db")
	t.loadDuck(p, duck)
	duck.close()
	peer := timer() - start
	r.reached = fmt.Sprintf("%.2f×", float64(own)/float64(peer))
	r.printf("Loading %d MB of CSV takes Firn %.1f s and DuckDB %.1f s. The ratio is **%s**.",
		must(os.Stat(t.file(p))).Size()>>20, own.Seconds(), peer.Seconds(), r.reached)
}

// cacheFile reads a file, so that the first engine to load it does not wait for the disk on behalf of the second.
func cacheFile(path string) {
	file := must(os.Open(path))
	must(io.Copy(io.Discard, file))
	check(file.Close())
}
