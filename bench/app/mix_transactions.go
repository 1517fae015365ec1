package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
)

// transaction is one of the mix, whose number decides what it does.
type transaction struct {
	*session
	Dataset
	random              *rand.Rand
	now                 int
	warehouse, district int
}

// sqliteWriter queues SQLite's writers, as a careful application does. Its own busy handler would have them sleep.
var sqliteWriter sync.Mutex

func runTransaction(s *session, d Dataset, number int) {
	r := randomFor(forCall, number)
	t := transaction{s, d, r, 1 + number, r.IntN(warehouses), r.IntN(districts)}
	write, end := s.either("BEGIN", "BEGIN IMMEDIATE"), "COMMIT"
	kind := r.IntN(100)
	if s.engine == sqlite && kind < 92 {
		sqliteWriter.Lock()
		defer sqliteWriter.Unlock()
	}
	switch {
	case kind < 45:
		s.exec(write)
		if !t.newOrder() {
			end = "ROLLBACK"
		}
	case kind < 88:
		s.exec(write)
		t.payment()
	case kind < 92:
		s.exec(write)
		t.delivery()
	case kind < 96:
		s.exec("BEGIN")
		t.orderStatus()
	default:
		s.exec("BEGIN")
		t.stockLevel()
	}
	s.exec(end)
}

// skewed is TPC-C's non-uniform choice among n things.
func (t transaction) skewed(mask, n int) int { return (t.random.IntN(mask+1) | t.random.IntN(n)) % n }

// elsewhere returns another warehouse in some of a hundred cases.
func (t transaction) elsewhere(percent int) int {
	if t.random.IntN(100) >= percent {
		return t.warehouse
	}
	return (t.warehouse + 1 + t.random.IntN(warehouses-1)) % warehouses
}

// forUpdate makes a locking read. SQLite's writer has the whole database already.
func (t transaction) forUpdate(query string) string { return t.either(query+" FOR UPDATE", query) }

// customer chooses one by number, or else the middle one of those with some name.
func (t transaction) customer(warehouse int) int64 {
	if t.random.IntN(100) < 40 {
		return int64(t.skewed(1023, t.customers()))
	}
	var found []int64
	t.query(func(row []any) { found = append(found, row[0].(int64)) },
		"SELECT c_id FROM customer WHERE c_w_id = ? AND c_d_id = ? AND c_last = ? ORDER BY c_first",
		warehouse, t.district, t.lastName(t.skewed(255, 1000)))
	if len(found) == 0 {
		return 0
	}
	return found[len(found)/2]
}

const (
	ofCustomer = " WHERE c_w_id = ? AND c_d_id = ? AND c_id = ?"
	ofDistrict = " WHERE d_w_id = ? AND d_id = ?"
	ofOrder    = " WHERE o_w_id = ? AND o_d_id = ? AND o_id = ?"
	ofLines    = " WHERE ol_w_id = ? AND ol_d_id = ? AND ol_o_id = ?"
	ofStock    = " WHERE s_w_id = ? AND s_i_id = ?"
)

// newOrder reports whether all its products exist. One order in a hundred names one that does not.
func (t transaction) newOrder() bool {
	type line struct{ item, supplier, quantity int }
	w := t.warehouse
	d := t.district
	customer := t.skewed(1023, t.customers())
	lines := make([]line, 5+t.random.IntN(11))
	for i := range lines {
		lines[i] = line{t.skewed(8191, t.Rows), t.elsewhere(1), 1 + t.random.IntN(10)}
	}
	if t.random.IntN(100) == 0 {
		lines[0].item = t.Rows
	}
	// Locks that are taken in one order cannot deadlock.
	slices.SortFunc(lines, func(a, b line) int { return cmp.Or(a.item-b.item, a.supplier-b.supplier) })

	t.query(nil, "SELECT c_discount, c_last, c_credit, w_tax FROM customer JOIN warehouse ON w_id = c_w_id"+ofCustomer,
		w, d, customer)
	order := t.number(t.forUpdate("SELECT d_next_o_id, d_tax FROM district"+ofDistrict), w, d)
	t.exec("UPDATE district SET d_next_o_id = d_next_o_id + 1"+ofDistrict, w, d)
	t.exec("INSERT INTO orders VALUES (?, ?, ?, ?, ?, NULL, ?)", w, d, order, customer, t.now, len(lines))
	t.exec("INSERT INTO new_order VALUES (?, ?, ?)", w, d, order)
	readStock := t.forUpdate(fmt.Sprintf("SELECT s_quantity, s_dist_%d, s_data FROM stock", d) + ofStock)
	for i, l := range lines {
		price := t.number("SELECT i_price, i_name, i_data FROM item WHERE i_id = ?", l.item)
		if price == 0 {
			return false
		}
		var left int
		var info any
		t.query(func(row []any) { left, info = int(row[0].(int64))-l.quantity, row[1] }, readStock, l.supplier, l.item)
		if left < 10 {
			left += 91
		}
		t.exec("UPDATE stock SET s_quantity = ?, s_ytd = s_ytd + ?, s_order_cnt = s_order_cnt + 1, "+
			"s_remote_cnt = s_remote_cnt + ?"+ofStock, left, l.quantity, l.supplier != w, l.supplier, l.item)
		t.exec("INSERT INTO order_line VALUES (?, ?, ?, ?, ?, ?, NULL, ?, ?, ?)",
			w, d, order, i, l.item, l.supplier, l.quantity, int(price)*l.quantity, info)
	}
	return true
}

func (t transaction) payment() {
	w := t.warehouse
	d := t.district
	home := t.elsewhere(15)
	amount := 100 + t.random.IntN(500_000)
	t.exec("UPDATE warehouse SET w_ytd = w_ytd + ? WHERE w_id = ?", amount, w)
	t.query(nil, "SELECT w_name, w_address FROM warehouse WHERE w_id = ?", w)
	t.exec("UPDATE district SET d_ytd = d_ytd + ?"+ofDistrict, amount, w, d)
	t.query(nil, "SELECT d_name, d_address FROM district"+ofDistrict, w, d)
	customer := t.customer(home)
	var badCredit bool
	t.query(func(row []any) { badCredit = fmt.Sprintf("%s", row[0]) == "BC" },
		t.forUpdate("SELECT c_credit, c_first, c_last, c_address, c_discount, c_balance FROM customer"+ofCustomer),
		home, d, customer)
	t.exec("UPDATE customer SET c_balance = c_balance - ?, c_ytd_payment = c_ytd_payment + ?, "+
		"c_payment_cnt = c_payment_cnt + 1"+ofCustomer, amount, amount, home, d, customer)
	if badCredit {
		t.exec("UPDATE customer SET c_data = SUBSTR(CONCAT(?, c_data), 1, 500)"+ofCustomer,
			fmt.Sprintln(customer, d, w, amount), home, d, customer)
	}
	t.exec("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, 'a payment')", home, d, customer, w, d, t.now, amount)
}

func (t transaction) delivery() {
	w, carrier := t.warehouse, 1+t.random.IntN(10)
	oldest := t.forUpdate("SELECT no_o_id FROM new_order WHERE no_w_id = ? AND no_d_id = ? ORDER BY no_o_id LIMIT 1")
	for d := range districts {
		order := t.number(oldest, w, d)
		if order == 0 {
			continue
		}
		t.exec("DELETE FROM new_order WHERE no_w_id = ? AND no_d_id = ? AND no_o_id = ?", w, d, order)
		t.exec("UPDATE orders SET o_carrier_id = ?"+ofOrder, carrier, w, d, order)
		customer := t.number("SELECT o_c_id FROM orders"+ofOrder, w, d, order)
		t.exec("UPDATE order_line SET ol_delivery_d = ?"+ofLines, t.now, w, d, order)
		total := t.number("SELECT "+t.sum("ol_amount")+" FROM order_line"+ofLines, w, d, order)
		t.exec("UPDATE customer SET c_balance = c_balance + ?, c_delivery_cnt = c_delivery_cnt + 1"+ofCustomer,
			total, w, d, customer)
	}
}

func (t transaction) orderStatus() {
	w, d := t.warehouse, t.district
	customer := t.customer(w)
	t.query(nil, "SELECT c_balance, c_first, c_last FROM customer"+ofCustomer, w, d, customer)
	order := t.number(`SELECT o_id, o_entry_d, o_carrier_id FROM orders WHERE o_w_id = ? AND o_d_id = ? AND o_c_id = ?
		ORDER BY o_id DESC LIMIT 1`, w, d, customer)
	t.query(nil, "SELECT ol_i_id, ol_supply_w_id, ol_quantity, ol_amount, ol_delivery_d FROM order_line"+ofLines+
		" ORDER BY ol_number", w, d, order)
}

func (t transaction) stockLevel() {
	w, d := t.warehouse, t.district
	next := t.number("SELECT d_next_o_id FROM district"+ofDistrict, w, d)
	t.query(nil, `SELECT COUNT(DISTINCT s_i_id) FROM order_line JOIN stock ON s_i_id = ol_i_id
		WHERE ol_w_id = ? AND ol_d_id = ? AND ol_o_id >= ? AND ol_o_id < ? AND s_w_id = ? AND s_quantity < ?`,
		w, d, next-20, next, w, 10+t.random.IntN(11))
}
