package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/firndb/firn/internal/sqlerr"
)

// Money only moves between accounts. Events come and go in whole batches, whose amounts each add up to nothing.
const (
	accounts    = 20_000
	opening     = 100
	batchRows   = 5000
	keptBatches = 20
)

type bank struct {
	db        *sql.DB
	transfers atomic.Int64
	batches   int
}

// A job's workers each start a round once in a period. The pace leaves the cores mostly idle, so that it holds on a
// busy machine too: the history on disk is in proportion to it.
type job struct {
	name    string
	workers int
	period  time.Duration
	round   func() error
}

func (b *bank) jobs() []job {
	const ms = time.Millisecond
	return []job{
		{"transfers", 4, 10 * ms, b.transfer},
		{"batches of events", 1, 900 * ms, b.rotate},
		{"audits", 2, 700 * ms, func() error { return b.audit("accounts", "events") }},
		{"audits of the past", 1, 1900 * ms, b.auditPast},
		{"rounds of DDL", 1, 2300 * ms, b.alter},
		{"rounds of clones", 1, 1700 * ms, b.clone},
		{"cancellations", 1, 600 * ms, b.cancel},
		{"rounds of OPTIMIZE and CHECK", 1, 4700 * ms, b.optimize},
	}
}

func (b *bank) exec(statements ...string) error {
	for _, s := range statements {
		if _, err := b.db.Exec(s); err != nil {
			return fmt.Errorf("%s: %w", s, err)
		}
	}
	return nil
}

func (b *bank) expect(query, want string) error {
	var got string
	if err := b.db.QueryRow(query).Scan(&got); err != nil {
		return fmt.Errorf("%s: %w", query, err)
	}
	if got != want {
		return fmt.Errorf("%s gives %s, want %s", query, got, want)
	}
	return nil
}

func numbers(n int) string {
	return fmt.Sprintf("(SELECT seq8() n FROM TABLE(GENERATOR(ROWCOUNT => %d))) g", n)
}

func (b *bank) create() error {
	err := b.exec("CREATE TABLE accounts (id INT PRIMARY KEY, balance BIGINT, moves BIGINT, KEY (balance))",
		fmt.Sprintf("INSERT INTO accounts SELECT n, %d, 0 FROM %s", opening, numbers(accounts)),
		"CREATE TABLE events (id CHAR(32) PRIMARY KEY, batch INT, account INT, amount INT) CLUSTER BY (account)")
	time.Sleep(retention / 2) // so that there is a past
	return err
}

func (b *bank) transfer() error {
	tx, err := b.db.Begin()
	if err != nil {
		return err
	}
	amount := rand.IntN(50)
	for _, change := range []int{-amount, amount} {
		if err == nil {
			// A few accounts are busy.
			_, err = tx.Exec("UPDATE accounts SET balance = balance + ?, moves = moves + 1 WHERE id = ?", change,
				rand.IntN(accounts)>>rand.IntN(14))
		}
	}
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok && sqlerr.Code(e.Number) == sqlerr.ErrDeadlock {
		return tx.Rollback()
	}
	if err != nil || rand.IntN(20) == 0 {
		return errors.Join(err, tx.Rollback())
	}
	b.transfers.Add(1)
	return tx.Commit()
}

func (b *bank) rotate() error {
	b.batches++
	return b.exec(
		fmt.Sprintf("INSERT INTO events SELECT MD5(n + %d), %d, n * 7919 %% %d, n %% 5 - 2 FROM %s",
			b.batches*batchRows, b.batches, accounts, numbers(batchRows)),
		fmt.Sprintf("DELETE FROM events WHERE batch <= %d", b.batches-keptBatches))
}

func (b *bank) audit(accountsTable, eventsTable string) error {
	return errors.Join(
		b.expect("SELECT CONCAT(COUNT(*), ' ', SUM(balance), ' ', SUM(moves) % 2) FROM "+accountsTable,
			fmt.Sprint(accounts, accounts*opening, 0)),
		b.expect(fmt.Sprintf(`SELECT COUNT(*) FROM (SELECT batch FROM %s e JOIN %s a ON a.id = e.account
			GROUP BY batch HAVING COUNT(*) <> %d OR SUM(amount) <> 0) wrong`, eventsTable, accountsTable, batchRows),
			"0"))
}

func (b *bank) auditPast() error {
	const then = " AS OF NOW(6) - INTERVAL 2 SECOND"
	return errors.Join(b.audit("accounts"+then, "events"), b.audit("accounts", "events"+then))
}

func (b *bank) alter() error {
	return b.exec("ALTER TABLE accounts ADD note VARCHAR(9) DEFAULT 'new', ADD KEY by_moves (moves, note)",
		"ALTER TABLE accounts DROP KEY by_moves, DROP note",
		"CREATE TABLE summary AS SELECT account, COUNT(*) n FROM events GROUP BY account", "DROP TABLE summary")
}

func (b *bank) clone() error {
	err := b.exec("CREATE TABLE accounts2 CLONE accounts", "CREATE TABLE events2 CLONE events",
		"UPDATE accounts2 SET balance = balance + IF(id % 2, 1, -1) WHERE id < 2000", "DROP TABLE events2",
		"UNDROP TABLE events2")
	if err == nil {
		err = b.audit("accounts2", "events2")
	}
	return errors.Join(err, b.exec("DROP TABLE accounts2, events2"))
}

// cancel stops a statement that would run for minutes. Had the insert left a row, audits would find its batch.
func (b *bank) cancel() error {
	ctx, stop := context.WithTimeout(context.Background(), rand.N(40*time.Millisecond))
	defer stop()
	_, err := b.db.ExecContext(ctx, []string{
		"INSERT INTO events SELECT MD5(-n - 1), 1e9, 0, 1 FROM " + numbers(1e9),
		"SELECT COUNT(DISTINCT a.id + b.id + n) FROM accounts a, accounts b, " + numbers(100),
	}[rand.IntN(2)])
	if !errors.Is(err, context.DeadlineExceeded) {
		return errors.Join(errors.New("a statement did not end with its context"), err)
	}
	return nil
}

func (b *bank) maintain(command string) error {
	for _, table := range []string{"accounts", "events"} {
		var name, op, kind, text string
		if err := b.db.QueryRow(command+" TABLE "+table).Scan(&name, &op, &kind, &text); err != nil {
			return fmt.Errorf("%s: %w", command, err)
		}
		if text != "OK" {
			return fmt.Errorf("%s TABLE %s: %s", command, table, text)
		}
	}
	return nil
}

func (b *bank) optimize() error { return errors.Join(b.maintain("OPTIMIZE"), b.maintain("CHECK")) }

// checkTotals checks what can only be known once all jobs have ended.
func (b *bank) checkTotals() error {
	return errors.Join(b.audit("accounts", "events"), b.maintain("CHECK"),
		b.expect("SELECT SUM(moves) FROM accounts", fmt.Sprint(2*b.transfers.Load())),
		b.expect("SELECT COUNT(*) FROM events", fmt.Sprint(min(b.batches, keptBatches)*batchRows)))
}
