package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var (
	historySeed   = flag.Uint64("history-seed", 1, "the seed of the transactions in TestHistories")
	historyLength = flag.Int("history-length", 1500, "how many transactions TestHistories runs at each level")
)

// TestHistories has more workers than connections append to a few lists and read them, while contexts end at random.
// The seed fixes each transaction's statements, and the scheduler their interleaving.
func TestHistories(t *testing.T) {
	for _, level := range []isolation{readCommitted, repeatableRead, serializable} {
		t.Run(string(level), func(t *testing.T) {
			db := open(t, t.TempDir()+"?sync=off&partition_rows=16&transaction_isolation='"+string(level)+"'")
			db.SetMaxOpenConns(4)
			run(t, db, "CREATE TABLE list (id INT PRIMARY KEY, indexed INT, plain INT, items TEXT, KEY (indexed))")
			txs := make([]listTx, *historyLength)
			var started atomic.Int64
			together(t, 6, func(int) error {
				for i := int(started.Add(1)) - 1; i < len(txs); i = int(started.Add(1)) - 1 {
					client := listClient{r: rand.New(rand.NewPCG(*historySeed, uint64(i))), index: i}
					if err := client.transact(t.Context(), db); !isExpected(err) {
						return fmt.Errorf("T%d: %w", i, err)
					}
					txs[i] = client.listTx
				}
				return nil
			})
			final, err := readLists(t.Context(), db, "TRUE")
			check(t, err)
			anomalies := findAnomalies(level, txs, final)
			for _, anomaly := range anomalies[:min(len(anomalies), 5)] {
				t.Error(anomaly)
			}
			fates := map[fate]int{}
			for _, tx := range txs {
				fates[tx.fate]++
			}
			t.Logf("%d committed, %d aborted, %d in doubt", fates[committed], fates[aborted], fates[inDoubt])
			if fates[committed] < len(txs)/10 {
				t.Error("too few transactions committed for the history to show anything")
			}
		})
	}
}

func isInterrupted(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) || errors.Is(err, sql.ErrTxDone)
}

func isExpected(err error) bool {
	return err == nil || isInterrupted(err) || number(err) == 1213 || number(err) == 1062
}

// A listClient runs one transaction and records it.
type listClient struct {
	listTx
	r        *rand.Rand
	index    int
	elements int
}

// sometimesShort returns a context that, one time in ten, ends at about the time that some statements take.
func (c *listClient) sometimesShort(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.r.IntN(10) > 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Microsecond<<c.r.IntN(13))
}

func (c *listClient) transact(ctx context.Context, db *sql.DB) error {
	ctx, cancel := c.sometimesShort(ctx)
	defer cancel()
	c.fate = aborted
	if c.r.IntN(5) == 0 {
		return c.appendOnPool(ctx, db)
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	onlyReads := c.r.IntN(4) == 0
	for n := 1 + c.r.IntN(4); n > 0 && err == nil; n-- {
		runtime.Gosched()
		err = c.operate(ctx, tx, onlyReads)
	}
	if err != nil || c.r.IntN(10) == 0 {
		if undoErr := tx.Rollback(); !isExpected(undoErr) {
			return undoErr
		}
		return err
	}
	return c.end(tx.Commit())
}

func (c *listClient) end(err error) error {
	if err == nil {
		c.fate = committed
	} else if isInterrupted(err) {
		c.fate = inDoubt
	}
	return err
}

// appendOnPool appends under autocommit, or in a script that has its own transaction.
func (c *listClient) appendOnPool(ctx context.Context, db *sql.DB) error {
	c.ops = []listOp{c.newAppend()}
	text := upsert(c.ops[0])
	if c.r.IntN(2) == 0 {
		c.ops = append(c.ops, c.newAppend())
		text = "BEGIN; " + text + "; " + upsert(c.ops[1]) + "; COMMIT"
	}
	_, err := db.ExecContext(ctx, text)
	return c.end(err)
}

// operate runs one operation. If only its own context ends, it has done nothing, and the transaction goes on.
func (c *listClient) operate(ctx context.Context, tx *sql.Tx, onlyReads bool) (err error) {
	own, cancel := c.sometimesShort(ctx)
	defer cancel()
	switch {
	case onlyReads:
		err = c.read(own, tx, "")
	case c.r.IntN(2) == 0:
		err = c.read(own, tx, []string{"", "", " FOR UPDATE", " FOR SHARE"}[c.r.IntN(4)])
	default:
		err = c.append(own, tx)
	}
	if isInterrupted(err) {
		return ctx.Err()
	}
	return err
}

// key picks one of a few lists. They change as the history goes on, so that some have no row yet.
func (c *listClient) key() int { return c.index/8 + c.r.IntN(4) }

func (c *listClient) column() string { return []string{"id", "id", "indexed", "plain"}[c.r.IntN(4)] }

func (c *listClient) newAppend() listOp {
	c.elements++
	return listOp{key: c.key(), element: 10*c.index + c.elements}
}

func insertion(op listOp) string {
	return fmt.Sprintf("INSERT INTO list VALUES (%d, %[1]d, %[1]d, '%d')", op.key, op.element)
}

func upsert(op listOp) string {
	return fmt.Sprintf("%s ON DUPLICATE KEY UPDATE items = CONCAT(items, ' %d')", insertion(op), op.element)
}

func (c *listClient) append(ctx context.Context, tx *sql.Tx) error {
	op := c.newAppend()
	update := fmt.Sprintf("UPDATE list SET items = CONCAT(items, ' %d') WHERE %s = %d", op.element, c.column(), op.key)
	for _, text := range [][]string{{upsert(op)}, {update, insertion(op)}}[c.r.IntN(2)] {
		result, err := tx.ExecContext(ctx, text)
		if err != nil {
			return err
		}
		if n, err := result.RowsAffected(); n > 0 || err != nil {
			c.ops = append(c.ops, op)
			return err
		}
	}
	return fmt.Errorf("appending %d changed no row", op.element)
}

func (c *listClient) read(ctx context.Context, tx *sql.Tx, lock string) error {
	from, column := c.key(), c.column()
	to, condition := from, fmt.Sprintf("%s = %d", column, from)
	if c.r.IntN(3) == 0 {
		to += 1 + c.r.IntN(2)
		condition = fmt.Sprintf("%s BETWEEN %d AND %d", column, from, to)
	}
	lists, err := readLists(ctx, tx, condition+lock)
	for key := from; key <= to && err == nil; key++ {
		c.ops = append(c.ops, listOp{key: key, saw: lists[key], locking: lock != ""})
	}
	return err
}

func readLists(ctx context.Context, db runner, condition string) (map[int][]int, error) {
	rows, err := db.QueryContext(ctx, "SELECT id, items FROM list WHERE "+condition)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	lists := map[int][]int{}
	for rows.Next() {
		var key int
		var items string
		if err := rows.Scan(&key, &items); err != nil {
			return nil, err
		}
		if lists[key] != nil {
			return nil, fmt.Errorf("two rows have the primary key %d", key)
		}
		for item := range strings.FieldsSeq(items) {
			element, err := strconv.Atoi(item)
			if err != nil {
				return nil, err
			}
			lists[key] = append(lists[key], element)
		}
	}
	return lists, rows.Err()
}
