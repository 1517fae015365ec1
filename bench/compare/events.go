package main

// eventTable is a year of events, about one every 1.26 seconds. One in 200 arrives up to two hours late. A device
// is in use for about a day, and a session for a few minutes.
const eventTable = `CREATE TABLE events AS SELECT
	i AS id,
	TIMESTAMP '2025-01-01' + to_seconds(
		(i * 126 // 100 - CASE WHEN hash(i, 1) % 200 = 0 THEN hash(i, 2) % 7200 ELSE hash(i, 2) % 5 END)::BIGINT) AS ts,
	(i // 350 + hash(i, 3) % 200)::INT AS device,
	's-' || lpad((i // 20 + hash(i, 4) % 10)::VARCHAR, 8, '0') AS session,
	md5(i::VARCHAR)::UUID::VARCHAR AS request,
	CASE WHEN hash(i // 3000, 5) % 4000 = 0 AND hash(i, 6) % 50 = 0 THEN 'fatal'
		ELSE ['debug', 'info', 'info', 'info', 'warning', 'error'][(1 + hash(i, 7) % 6)::INT] END AS level,
	CASE WHEN i BETWEEN 9000000 AND 9020000 AND hash(i, 8) % 9 = 0 THEN 'admin'
		ELSE ['web', 'api', 'mail', 'search', 'billing'][(1 + hash(i, 8) % 5)::INT] END AS service,
	CASE WHEN hash(i, 8) % 5 = 2 AND i NOT BETWEEN 20000000 AND 20030000 THEN 'eu'
		ELSE ['eu', 'us', 'asia'][(1 + hash(i, 9) % 3)::INT] END AS region,
	'/v1/items/' || (hash(i, 10) % 5000)::VARCHAR AS path,
	CASE WHEN hash(i, 11) % 4000000 = 0 THEN 60000 + hash(i, 12) % 60000 ELSE hash(i, 12) % 2000 END::INT AS millis,
	((hash(i, 13) % 100000) / 100)::DECIMAL(10, 2) AS amount
	FROM range(25000000) t(i)`

func eventLog(r *report) {
	p := openPair("events", func(p pair) {
		p.duck.exec("%s", eventTable)
		p.duck.exec(
			"CREATE TABLE devices AS SELECT range::INT AS device, 'owner-' || (range // 2) AS owner FROM range(72000)")
		p.duck.exec("CREATE TABLE incidents AS SELECT id AS event, session, device, 'open' AS state FROM events " +
			"WHERE id IN (1234567, 17654321)")
	}, pair.copyTables)
	defer p.close()
	const day = "ts >= '2025-06-10' AND ts < '2025-06-11'"
	request := p.duck.table("SELECT request FROM events WHERE id = 13572468")[0][0]
	p.race(r, []query{
		{name: "An hour",
			sql: "SELECT level, COUNT(*) FROM events " +
				"WHERE ts BETWEEN '2025-03-05 10:00:00' AND '2025-03-05 11:00:00' GROUP BY level"},
		{name: "DATE()", sql: "SELECT service, SUM(amount) FROM events WHERE DATE(ts) = '2025-08-17' GROUP BY service"},
		{name: "YEAR()", sql: "SELECT COUNT(*) FROM events WHERE YEAR(ts) = 2024"},
		{name: "DATE_FORMAT",
			sql:  "SELECT AVG(millis) FROM events WHERE DATE_FORMAT(ts, '%Y-%m-%d %H') = '2025-10-02 14'",
			duck: "SELECT AVG(millis) FROM events WHERE strftime(ts, '%Y-%m-%d %H') = '2025-10-02 14'"},
		{name: "Date arithmetic",
			sql: "SELECT MAX(millis) FROM events WHERE ts + INTERVAL 30 DAY < '2025-01-31 06:00:00'"},
		{name: "Arithmetic", sql: "SELECT SUM(millis) FROM events WHERE id * 2 + 1 BETWEEN 30000000 AND 30020000"},
		{name: "CASE",
			sql: "SELECT COUNT(*) FROM events WHERE CASE WHEN level = 'error' THEN id ELSE 0 END > 24980000"},
		{name: "OR", sql: "SELECT COUNT(*), SUM(millis) FROM events WHERE device = 500 OR session = 's-01000000'"},
		{name: "Tuples", sql: "SELECT id FROM events WHERE (device, level) IN ((40000, 'error'), (40001, 'debug'))"},
		{name: "LIKE prefix", sql: "SELECT COUNT(DISTINCT device) FROM events WHERE session LIKE 's-007771%'"},
		{name: "UUID", sql: "SELECT * FROM events WHERE request = '" + request + "'"},
		{name: "Rare value", sql: "SELECT id, path FROM events WHERE level = 'fatal'"},
		{name: "Rare pair", sql: "SELECT COUNT(*) FROM events WHERE service = 'mail' AND region = 'asia'"},
		{name: "Rare service", sql: "SELECT region, COUNT(*) FROM events WHERE service = 'admin' GROUP BY region"},
		{name: "Totals", sql: "SELECT COUNT(*), MIN(ts), MAX(ts), SUM(amount) FROM events"},
		{name: "Totals since", sql: "SELECT COUNT(*), SUM(amount), MAX(millis) FROM events WHERE ts >= '2025-07-01'"},
		{name: "Last hour",
			sql: "SELECT COUNT(*) FROM events WHERE ts > (SELECT MAX(ts) FROM events) - INTERVAL 1 HOUR"},
		{name: "Latest", sql: "SELECT * FROM events ORDER BY ts DESC, id DESC LIMIT 50"},
		{name: "Latest errors",
			sql: "SELECT id, path FROM events WHERE level = 'error' AND service = 'api' " +
				"ORDER BY ts DESC, id LIMIT 20 OFFSET 20"},
		{name: "Slowest", sql: "SELECT id, millis FROM events ORDER BY millis DESC, id LIMIT 2"},
		{name: "Last days", sql: "SELECT DATE(ts) AS day, COUNT(*) FROM events GROUP BY day ORDER BY day DESC LIMIT 1"},
		{name: "ROW_NUMBER",
			sql: "SELECT id FROM (SELECT id, ROW_NUMBER() OVER (ORDER BY session DESC, id) AS n FROM events) e " +
				"WHERE n <= 10"},
		{name: "Join on a device",
			sql: "SELECT COUNT(*), SUM(amount) FROM events JOIN devices USING (device) WHERE owner = 'owner-12345'"},
		{name: "Join on two keys",
			sql: "SELECT e.id FROM events e JOIN incidents i ON e.session = i.session AND e.device = i.device"},
		{name: "Join with a group",
			sql: "SELECT * FROM (SELECT session, SUM(millis) AS total FROM events GROUP BY session) s " +
				"JOIN incidents USING (session)"},
		{name: "Shared CTE", sql: "WITH d AS (SELECT device, SUM(amount) AS total FROM events WHERE " + day +
			" GROUP BY device) SELECT device FROM d WHERE total = (SELECT MAX(total) FROM d)"},
	})
}
