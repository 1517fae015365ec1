package driver_test

import "testing"

// The clocks of Berlin went back at 01:00 UTC on that day. MySQL 9.6 itself moves most of these values by an hour.
func TestTimestampsSurviveTheRepeatedHour(t *testing.T) {
	c := connect(t, open(t, ":memory:?parseTime=false"))
	run(t, c, `CREATE TABLE e (id INT PRIMARY KEY, ts TIMESTAMP NULL, n INT);
		INSERT INTO e VALUES (1, '2025-10-26 00:45:00', 0), (2, '2025-10-26 01:15:00', 0);
		SET time_zone = 'Europe/Berlin', timestamp = 1761441300`)
	expect(t, c, "1,1761439500 2,1761441300", "SELECT id, UNIX_TIMESTAMP(ts) FROM e ORDER BY ts")
	expect(t, c, "1761441300", "SELECT UNIX_TIMESTAMP()")
	run(t, c, `CREATE TABLE copied LIKE e; INSERT INTO copied SELECT * FROM e;
		CREATE TABLE made AS SELECT * FROM e;
		CREATE TABLE stamped (ts TIMESTAMP DEFAULT CURRENT_TIMESTAMP, now TIMESTAMP NULL);
		INSERT INTO stamped (now) VALUES (NOW());
		UPDATE e SET n = n + 1;
		ALTER TABLE e MODIFY ts TIMESTAMP(3) NULL, MODIFY n BIGINT NOT NULL;
		SET time_zone = '+00:00'`)
	expect(t, c, "01:15:00.000,01:15:00,01:15:00,01:15:00,01:15:00",
		`SELECT TIME(e.ts), TIME(copied.ts), TIME(made.ts), TIME(s.ts), TIME(s.now)
		FROM e JOIN copied USING (id) JOIN made USING (id), stamped s WHERE id = 2`)
}

func TestLatin1DumpLoads(t *testing.T) {
	c := connect(t, open(t, ""))
	run(t, c, "/*!40101 SET NAMES latin1 */;\nCREATE TABLE t (s VARCHAR(20)) DEFAULT CHARSET=latin1;\n"+
		"INSERT INTO t VALUES ('caf\xe9 noir');")
	expect(t, c, "636166E9206E6F6972,caf\xe9 noir", "SELECT HEX(s), s FROM t")
	run(t, c, "SET NAMES utf8mb4")
	expect(t, c, "café noir", "SELECT s FROM t")
}
