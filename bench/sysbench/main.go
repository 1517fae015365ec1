// Command sysbench times sysbench's oltp_read_write on a Firn server and on a real MySQL, over sockets and in turn.
// Both sync each commit. It drops and creates MySQL's database sbtest.
package main

import (
	"cmp"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"slices"
	"strconv"

	_ "github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/backend"
	"github.com/firndb/firn/server"
)

var (
	mysqlSocket = flag.String("mysql", "", "the socket of a MySQL that takes root without a password")
	rows        = flag.Int("rows", 100_000, "rows in the table")
	events      = flag.Int("events", 3000, "transactions in a round")
	rounds      = flag.Int("rounds", 5, "rounds, of which the median counts")
	profile     = flag.String("cpuprofile", "", "a file for Firn's profile")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	dir, err := os.MkdirTemp("", "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	provider, err := backend.Open(backend.Options{Dir: filepath.Join(dir, "db")})
	if err != nil {
		return err
	}
	s := server.New(provider, server.Options{})
	defer func() { err = errors.Join(err, s.Close(), provider.Close()) }()
	sockets := [2]string{filepath.Join(dir, "s"), *mysqlSocket}
	if err := s.ListenSocket(sockets[0]); err != nil {
		return err
	}
	if err := errors.Join(prepare(sockets[0]), prepare(sockets[1])); err != nil {
		return err
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err = cmp.Or(err, pprof.StartCPUProfile(file)); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	fmt.Println("| Connections | Firn | MySQL | Ratio |\n| --- | --- | --- | --- |")
	for _, threads := range []int{1, 8} {
		ms, err := compare(sockets, threads)
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %.2f ms | %.2f ms | %.2f× |\n", threads, ms[0], ms[1], ms[0]/ms[1])
	}
	return nil
}

func prepare(socket string) error {
	db, err := sql.Open("mysql", "root@unix("+socket+")/?multiStatements=true")
	if err != nil {
		return err
	}
	var flushes int
	err = db.QueryRow("SELECT @@innodb_flush_log_at_trx_commit").Scan(&flushes)
	if err == nil && flushes != 1 {
		err = errors.New("MySQL does not sync each commit")
	}
	if err == nil {
		_, err = db.Exec("DROP DATABASE IF EXISTS sbtest; CREATE DATABASE sbtest")
	}
	if err == nil {
		_, err = sysbench(socket, "prepare")
	}
	return errors.Join(err, db.Close())
}

var totalTime = regexp.MustCompile(`total time:\s+([\d.]+)s`)

// compare returns the median milliseconds for a transaction on each server.
func compare(sockets [2]string, threads int) (ms [2]float64, err error) {
	var seconds [2][]float64
	for range *rounds {
		for i, socket := range sockets {
			report, err := sysbench(socket, "--threads="+strconv.Itoa(threads), "--events="+strconv.Itoa(*events),
				"run")
			if err != nil {
				return ms, err
			}
			took, err := strconv.ParseFloat(totalTime.FindStringSubmatch(report)[1], 64)
			if err != nil {
				return ms, err
			}
			seconds[i] = append(seconds[i], took)
		}
	}
	for i := range ms {
		slices.Sort(seconds[i])
		ms[i] = 1000 * seconds[i][*rounds/2] / float64(*events)
	}
	return ms, nil
}

func sysbench(socket string, args ...string) (string, error) {
	common := []string{"oltp_read_write", "--mysql-socket=" + socket, "--mysql-user=root", "--time=0",
		"--table-size=" + strconv.Itoa(*rows)}
	command := exec.Command("sysbench", append(common, args...)...)
	command.Env = append(os.Environ(), "LIBMYSQL_PLUGINS=caching_sha2_password") // its threads would race to load that
	report, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("sysbench: %w: %s", err, report)
	}
	return string(report), nil
}
