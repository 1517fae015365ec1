package driver_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// This file checks histories of transactions that append to lists and read them, by the method of Kingsbury and
// Alvaro's Elle. Each element is appended once, so a list's final value gives the order of its versions, and a read
// tells which version it saw. The names of the anomalies are Adya's.

type isolation string

const (
	readCommitted  isolation = "READ-COMMITTED"
	repeatableRead isolation = "REPEATABLE-READ"
	serializable   isolation = "SERIALIZABLE"
)

type fate int

const (
	committed fate = iota
	aborted
	inDoubt // its commit ended with the context
)

// A listOp appends an element to a list or, if that is 0, reads the list. Only those that succeeded are recorded.
type listOp struct {
	key, element int
	saw          []int
	locking      bool
}

type listTx struct {
	fate fate
	ops  []listOp
}

// appended returns the elements that some operations added to one list.
func appended(ops []listOp, key int) (elements []int) {
	for _, op := range ops {
		if op.key == key && op.element != 0 {
			elements = append(elements, op.element)
		}
	}
	return elements
}

// A dependency says that one transaction must come before another.
type dependency struct {
	kind    string // ww, wr or rw
	to, key int
}

type historyChecker struct {
	level     isolation
	txs       []listTx
	final     map[int][]int
	writers   map[int]int // by element, for the transactions that committed
	graph     [][]dependency
	anomalies []string
}

// findAnomalies returns what InnoDB would not have allowed at a level.
func findAnomalies(level isolation, txs []listTx, final map[int][]int) []string {
	c := &historyChecker{level: level, txs: slices.Clone(txs), final: final, writers: map[int]int{}}
	c.graph = make([][]dependency, len(txs))
	for i := range txs {
		c.checkAppends(i)
	}
	for key, list := range final {
		c.checkList(key, list)
	}
	for i, tx := range txs {
		for at, op := range tx.ops {
			if op.element == 0 {
				c.checkRead(i, op, appended(tx.ops[:at], op.key))
			}
		}
	}
	for _, class := range [][2]string{{"G0", "ww"}, {"G1c", "ww wr"}, {"G2", "ww wr rw"}} {
		if cycle := c.findCycle(class[1]); cycle != "" {
			c.report("%s: %s", class[0], cycle)
			break
		}
	}
	return c.anomalies
}

func (c *historyChecker) report(format string, args ...any) {
	c.anomalies = append(c.anomalies, fmt.Sprintf(format, args...))
}

func (c *historyChecker) depend(kind string, from, to, key int) {
	if from != to {
		c.graph[from] = append(c.graph[from], dependency{kind, to, key})
	}
}

// checkAppends settles the fate of a transaction in doubt, and requires all of a committed one to be there.
func (c *historyChecker) checkAppends(i int) {
	tx := &c.txs[i]
	isThere := func(op listOp) bool { return slices.Contains(c.final[op.key], op.element) }
	if tx.fate == inDoubt && slices.ContainsFunc(tx.ops, isThere) {
		tx.fate = committed
	}
	for _, op := range tx.ops {
		if op.element == 0 || tx.fate != committed {
			continue
		}
		c.writers[op.element] = i
		if !isThere(op) {
			c.report("lost append: %d of T%d is not in list %d", op.element, i, op.key)
		}
	}
}

func (c *historyChecker) checkList(key int, list []int) {
	for at, element := range list {
		writer, known := c.writers[element]
		switch {
		case !known:
			c.report("G1a: list %d keeps %d, which nobody committed", key, element)
		case slices.Contains(list[:at], element):
			c.report("duplicate: list %d has %d twice", key, element)
		case at > 0:
			c.depend("ww", c.writers[list[at-1]], writer, key)
		}
	}
}

// checkRead checks a read by transaction i, which had by then appended own to that list.
func (c *historyChecker) checkRead(i int, op listOp, own []int) {
	n, list := len(op.saw)-len(own), c.final[op.key]
	if n < 0 || !slices.Equal(op.saw[n:], own) {
		c.report("own appends: T%d appended %v to list %d, and read %v", i, own, op.key, op.saw)
		return
	}
	others := op.saw[:n]
	isUncommitted := func(element int) bool {
		_, known := c.writers[element]
		return !known
	}
	if slices.ContainsFunc(others, isUncommitted) {
		c.report("G1a: T%d read %v from list %d, not all of which was committed", i, op.saw, op.key)
		return
	}
	if n > len(list) || !slices.Equal(others, list[:n]) {
		c.report("incompatible order: T%d read %v from list %d, which ends as %v", i, op.saw, op.key, list)
		return
	}
	if n > 0 {
		writer := c.writers[others[n-1]]
		if all := appended(c.txs[writer].ops, op.key); len(all) > 0 && all[len(all)-1] != others[n-1] {
			c.report("G1b: T%d read %v from list %d, in the middle of T%d", i, op.saw, op.key, writer)
		}
		c.depend("wr", writer, i, op.key)
	}
	if n < len(list) && c.txs[i].fate == committed && c.isOrdered(c.txs[i], op) {
		c.depend("rw", i, c.writers[list[n]], op.key)
	}
}

// isOrdered reports whether InnoDB puts a reader before whoever next changes what it read. It does so by a lock, or by
// giving one snapshot to a transaction that only reads. READ COMMITTED locks no row that is not there.
func (c *historyChecker) isOrdered(tx listTx, read listOp) bool {
	switch c.level {
	case readCommitted:
		return read.locking && len(read.saw) > 0
	case repeatableRead:
		takesLock := func(op listOp) bool { return op.locking || op.element != 0 }
		return read.locking || !slices.ContainsFunc(tx.ops, takesLock)
	default:
		return true
	}
}

// findCycle describes a cycle among the dependencies of some kinds, if there is one.
func (c *historyChecker) findCycle(kinds string) string {
	cleared := make([]bool, len(c.txs))
	var visit func(i int, path []int, labels []string) string
	visit = func(i int, path []int, labels []string) string {
		if at := slices.Index(path, i); at >= 0 {
			return fmt.Sprintf("%s T%d", strings.Join(labels[at:], " "), i)
		}
		for _, d := range c.graph[i] {
			if cleared[d.to] || !strings.Contains(kinds, d.kind) {
				continue
			}
			label := fmt.Sprintf("T%d%v -%s %d->", i, c.txs[i].ops, d.kind, d.key)
			if cycle := visit(d.to, append(path, i), append(labels, label)); cycle != "" {
				return cycle
			}
		}
		cleared[i] = true
		return ""
	}
	for i := range c.txs {
		if cycle := visit(i, nil, nil); cycle != "" {
			return cycle
		}
	}
	return ""
}

func TestPlantedAnomaliesAreFound(t *testing.T) {
	type lists = map[int][]int
	add := func(key, element int) listOp { return listOp{key: key, element: element} }
	read := func(key int, saw ...int) listOp { return listOp{key: key, saw: saw} }
	lock := func(key int, saw ...int) listOp { return listOp{key: key, saw: saw, locking: true} }
	tx := func(ops ...listOp) listTx { return listTx{committed, ops} }
	both := tx(add(1, 1), add(2, 2))
	levels := []isolation{readCommitted, repeatableRead, serializable}
	for _, planted := range []struct {
		want  string
		from  isolation // the weakest level that forbids it
		txs   []listTx
		final lists
	}{
		{"lost append", readCommitted, []listTx{both}, lists{1: {1}}},
		{"lost append", readCommitted, []listTx{{inDoubt, both.ops}}, lists{1: {1}}},
		{"duplicate", readCommitted, []listTx{tx(add(1, 1))}, lists{1: {1, 1}}},
		{"own appends", readCommitted, []listTx{tx(add(1, 1), read(1))}, lists{1: {1}}},
		{"incompatible order", readCommitted, []listTx{tx(add(1, 1)), tx(add(1, 2)), tx(read(1, 2))}, lists{1: {1, 2}}},
		{"G0", readCommitted, []listTx{both, tx(add(1, 3), add(2, 4))}, lists{1: {1, 3}, 2: {4, 2}}},
		{"G1a", readCommitted, []listTx{{aborted, both.ops}}, lists{1: {1}, 2: {2}}},
		{"G1a", readCommitted, []listTx{{inDoubt, both.ops}, tx(read(1, 1))}, nil},
		{"G1b", readCommitted, []listTx{tx(add(1, 1), add(1, 2)), tx(read(1, 1))}, lists{1: {1, 2}}},
		{"G1c", readCommitted, []listTx{tx(add(1, 1), read(2, 2)), tx(add(2, 2), read(1, 1))}, lists{1: {1}, 2: {2}}},
		{"G2", repeatableRead, []listTx{both, tx(read(1), read(2, 2))}, lists{1: {1}, 2: {2}}},
		{"G2", repeatableRead, []listTx{tx(lock(2), add(1, 1)), tx(lock(1), add(2, 2))}, lists{1: {1}, 2: {2}}},
		{"G2", serializable, []listTx{tx(read(2), add(1, 1)), tx(read(1), add(2, 2))}, lists{1: {1}, 2: {2}}},
	} {
		for strength, level := range levels {
			got := findAnomalies(level, planted.txs, planted.final)
			isForbidden := strength >= slices.Index(levels, planted.from)
			if isForbidden != (got != nil) || isForbidden && !strings.HasPrefix(got[0], planted.want) {
				t.Errorf("%s, which %s forbids, gives at %s: %q", planted.want, planted.from, level, got)
			}
		}
	}
}
