package tools_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/firntest"
)

// output runs a program that is not written in Go, or skips the test if it is not installed.
func output(t *testing.T, input, program string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not installed", program)
	}
	var complaint strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stdin, command.Stderr = strings.NewReader(input), &complaint
	out, err := command.Output()
	if err != nil || complaint.Len() > 0 {
		t.Fatalf("%s: %v: %s%s", program, err, complaint.String(), out)
	}
	return string(out)
}

func TestPyMySQL(t *testing.T) {
	const script = `
import datetime, decimal, sys
try:
    import pymysql
except ImportError:
    print("missing", end="")
    sys.exit()
c = pymysql.connect(unix_socket=sys.argv[1], user="root", database="main")
k = c.cursor()
k.execute("CREATE TABLE t (d DECIMAL(4, 2), at DATETIME(6), b BLOB, s TEXT, span TIME, f DOUBLE)")
row = (decimal.Decimal("1.50"), datetime.datetime(2026, 1, 2, 3, 4, 5, 6), b"\0\xff", "жук🙂",
       datetime.timedelta(hours=-30), None)
k.execute("INSERT INTO t VALUES (%s, %s, %s, %s, %s, %s)", row)
c.commit()
k.execute("DELETE FROM t")
c.rollback()
k.execute("SELECT * FROM t")
print(k.fetchall() == (row,), end="")`
	got := output(t, script, "/usr/bin/python3", "-", firntest.Serve(t).Socket)
	if got == "missing" {
		t.Skip("PyMySQL is not installed")
	}
	equal(t, got, "True")
}

func TestPHP(t *testing.T) {
	const script = `<?php
$db = new PDO("mysql:unix_socket=$argv[1];dbname=main;charset=utf8mb4", "root", "",
	[PDO::ATTR_EMULATE_PREPARES => false]);
$db->exec("CREATE TABLE t (id SERIAL, n MEDIUMINT, s TEXT, day DATE, span TIME(1), f FLOAT)");
$db->prepare("INSERT INTO t VALUES (NULL, ?, ?, ?, ?, ?)")->execute([-5, "東京", "2026-01-02", "-30:00:00.5", 1.5]);
$found = $db->prepare("SELECT * FROM t WHERE id = ?");
$found->execute([$db->lastInsertId()]);
echo json_encode($found->fetch(PDO::FETCH_NUM), JSON_UNESCAPED_UNICODE);`
	equal(t, output(t, script, "php", "--", firntest.Serve(t).Socket), `[1,-5,"東京","2026-01-02","-30:00:00.5",1.5]`)
}

func TestSysbench(t *testing.T) {
	t.Setenv("LIBMYSQL_PLUGINS", "caching_sha2_password") // or else the threads of MariaDB's client race to load it
	s := firntest.Serve(t)
	for _, step := range []string{"prepare", "run"} {
		output(t, "", "sysbench", "oltp_read_write", "--mysql-socket="+s.Socket, "--mysql-user=root", "--mysql-db=main",
			"--table-size=2000", "--threads=4", "--events=200", "--time=0", step)
	}
	var rows int
	check(t, open(t, s).QueryRow("SELECT COUNT(*) FROM sbtest1").Scan(&rows))
	equal(t, rows, 2000)
}

// TestMysqldump dumps a database and loads it into another, and through a real MySQL if FIRN_MYSQL names its socket.
// That server's database shop is dropped.
func TestMysqldump(t *testing.T) {
	load := func(socket, script string) {
		output(t, "DROP DATABASE IF EXISTS shop;\n"+script, "mysql", "--no-defaults", "-uroot", "-S", socket)
	}
	dump := func(socket string, which ...string) string {
		return output(t, "", "mysqldump", append([]string{"--no-defaults", "-uroot", "-S", socket, "--routines",
			"--events", "--single-transaction", "--hex-blob", "--skip-comments", "--set-gtid-purged=OFF"}, which...)...)
	}
	script, err := os.ReadFile("../../driver/testdata/mysqldump.sql")
	check(t, err)
	first, second := firntest.Serve(t).Socket, firntest.Serve(t).Socket
	load(first, string(script))
	want := dump(first, "--databases", "shop")
	equal(t, strings.Count(want, "INSERT INTO `"), 3)
	load(second, dump(first, "--all-databases"))
	equal(t, dump(second, "--databases", "shop"), want)
	if config, err := mysql.ParseDSN(os.Getenv("FIRN_MYSQL")); err == nil && config.Net == "unix" {
		load(config.Addr, want)
		load(second, dump(config.Addr, "--databases", "shop"))
		equal(t, dump(second, "--databases", "shop"), want)
	}
}
