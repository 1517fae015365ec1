package main

import (
	"fmt"
	"strings"
)

// The mix has the tables, transactions and proportions of TPC-C, with money in cents and no waits for a terminal.
// A dataset's Rows is its number of products, and the other tables are in proportion.
const (
	warehouses  = 4
	districts   = 10 // of a warehouse
	loadedLines = 10 // of each order that is loaded
)

// customers is the number of a district's customers, and of the orders that it is loaded with.
func (d Dataset) customers() int { return max(d.Rows*3/100, 30) }

// delivered is the number of those orders that have been delivered.
func (d Dataset) delivered() int { return d.customers() * 7 / 10 }

func (d Dataset) lastName(n int) string {
	syllables := [...]string{"BAR", "OUGHT", "ABLE", "PRI", "PRES", "ESE", "ANTI", "CALLY", "ATION", "EING"}
	n %= min(d.customers()/3, 1000)
	return syllables[n/100] + syllables[n/10%10] + syllables[n%10]
}

var mixTables = []string{
	`warehouse (w_id INT NOT NULL, w_name VARCHAR(10), w_address VARCHAR(70), w_tax INT, w_ytd BIGINT,
		PRIMARY KEY (w_id))`,
	`district (d_w_id INT NOT NULL, d_id INT NOT NULL, d_name VARCHAR(10), d_address VARCHAR(70), d_tax INT,
		d_ytd BIGINT, d_next_o_id INT, PRIMARY KEY (d_w_id, d_id))`,
	`customer (c_w_id INT NOT NULL, c_d_id INT NOT NULL, c_id INT NOT NULL, c_first VARCHAR(16), c_last VARCHAR(16),
		c_address VARCHAR(90), c_credit CHAR(2), c_discount INT, c_balance BIGINT, c_ytd_payment BIGINT,
		c_payment_cnt INT, c_delivery_cnt INT, c_data VARCHAR(500), PRIMARY KEY (c_w_id, c_d_id, c_id))`,
	`orders (o_w_id INT NOT NULL, o_d_id INT NOT NULL, o_id INT NOT NULL, o_c_id INT, o_entry_d BIGINT,
		o_carrier_id INT, o_ol_cnt INT, PRIMARY KEY (o_w_id, o_d_id, o_id))`,
	`new_order (no_w_id INT NOT NULL, no_d_id INT NOT NULL, no_o_id INT NOT NULL,
		PRIMARY KEY (no_w_id, no_d_id, no_o_id))`,
	`order_line (ol_w_id INT NOT NULL, ol_d_id INT NOT NULL, ol_o_id INT NOT NULL, ol_number INT NOT NULL,
		ol_i_id INT, ol_supply_w_id INT, ol_delivery_d BIGINT, ol_quantity INT, ol_amount INT, ol_dist_info CHAR(24),
		PRIMARY KEY (ol_w_id, ol_d_id, ol_o_id, ol_number))`,
	`item (i_id INT NOT NULL, i_name VARCHAR(24), i_price INT, i_data VARCHAR(50), PRIMARY KEY (i_id))`,
	`stock (s_w_id INT NOT NULL, s_i_id INT NOT NULL, s_quantity INT, s_ytd INT, s_order_cnt INT, s_remote_cnt INT,
		s_data VARCHAR(50), s_dist_0 CHAR(24), s_dist_1 CHAR(24), s_dist_2 CHAR(24), s_dist_3 CHAR(24),
		s_dist_4 CHAR(24), s_dist_5 CHAR(24), s_dist_6 CHAR(24), s_dist_7 CHAR(24), s_dist_8 CHAR(24),
		s_dist_9 CHAR(24), PRIMARY KEY (s_w_id, s_i_id))`,
}

func loadWarehouses(s *session, d Dataset) {
	for _, table := range mixTables {
		s.script(s.either("CREATE TABLE "+table, "CREATE TABLE "+table+" WITHOUT ROWID"))
	}
	s.script(`CREATE TABLE history (h_c_w_id INT, h_c_d_id INT, h_c_id INT, h_w_id INT, h_d_id INT, h_date BIGINT,
			h_amount INT, h_data VARCHAR(24));
		CREATE INDEX by_name ON customer (c_w_id, c_d_id, c_last, c_first);
		CREATE INDEX by_customer ON orders (o_w_id, o_d_id, o_c_id, o_id)`)
	const paid = 1000 // by each customer so far
	r, customers := randomFor(forRow, 0), d.customers()
	text := func(size int) string { return prose(r.Int(), size) }
	// perDistrict fills a table that has count rows for each district, and whose first columns name that.
	perDistrict := func(table string, count int, rest func(w, district, n int) []any) {
		s.fill(table, warehouses*districts*count, func(i int) []any {
			w, district := i/count/districts, i/count%districts
			return append([]any{w, district}, rest(w, district, i%count)...)
		})
	}
	ifDelivered := func(order int, value any) any {
		if order < d.delivered() {
			return value
		}
		return nil
	}
	s.fill("item", d.Rows, func(n int) []any { return []any{n, text(20), 100 + r.IntN(9900), text(38)} })
	s.fill("warehouse", warehouses, func(n int) []any {
		return []any{n, text(8), text(60), r.IntN(2000), districts * customers * paid}
	})
	s.fill("stock", warehouses*d.Rows, func(n int) []any {
		row := []any{n / d.Rows, n % d.Rows, 10 + r.IntN(91), 0, 0, 0, text(38)}
		for range districts {
			row = append(row, text(24))
		}
		return row
	})
	perDistrict("district", 1, func(_, _, _ int) []any {
		return []any{text(8), text(60), r.IntN(2000), customers * paid, customers}
	})
	perDistrict("customer", customers, func(_, _, n int) []any {
		credit := [...]string{"BC", "GC"}[min(r.IntN(10), 1)]
		first := fmt.Sprintf("%08x%d", r.Uint32(), n)
		return []any{n, first, d.lastName(n), text(80), credit, r.IntN(5000), -paid, paid, 1, 0, text(400)}
	})
	perDistrict("history", customers, func(w, district, n int) []any {
		return []any{n, w, district, 0, paid, text(18)}
	})
	perDistrict("orders", customers, func(_, _, n int) []any {
		return []any{n, n * 7919 % customers, 0, ifDelivered(n, 1+r.IntN(10)), loadedLines}
	})
	perDistrict("new_order", customers-d.delivered(), func(_, _, n int) []any { return []any{d.delivered() + n} })
	perDistrict("order_line", customers*loadedLines, func(w, _, n int) []any {
		order, amount := n/loadedLines, 0
		if order >= d.delivered() {
			amount = 1 + r.IntN(999_999)
		}
		return []any{order, n % loadedLines, r.IntN(d.Rows), w, ifDelivered(order, 0), 5, amount, text(24)}
	})
}

// consistency has TPC-C's conditions, as queries for the rows that break them.
var consistency = []string{
	`warehouse WHERE w_ytd <> (SELECT SUM(d_ytd) FROM district WHERE d_w_id = w_id)`,
	`district WHERE d_next_o_id - 1 <> (SELECT MAX(o_id) FROM orders WHERE o_w_id = d_w_id AND o_d_id = d_id)`,
	`district WHERE d_next_o_id - 1 <> (SELECT MAX(no_o_id) FROM new_order WHERE no_w_id = d_w_id AND no_d_id = d_id)`,
	`(SELECT MAX(no_o_id) - MIN(no_o_id) + 1 - COUNT(*) AS gaps FROM new_order GROUP BY no_w_id, no_d_id) n
		WHERE gaps <> 0`,
	`(SELECT o_w_id, o_d_id, SUM(o_ol_cnt) AS n FROM orders GROUP BY o_w_id, o_d_id) o
		WHERE n <> (SELECT COUNT(*) FROM order_line WHERE ol_w_id = o_w_id AND ol_d_id = o_d_id)`,
	`orders LEFT JOIN new_order ON no_w_id = o_w_id AND no_d_id = o_d_id AND no_o_id = o_id
		WHERE (o_carrier_id IS NULL) = (no_o_id IS NULL)`,
	`order_line JOIN orders ON ol_w_id = o_w_id AND ol_d_id = o_d_id AND ol_o_id = o_id
		WHERE (ol_delivery_d IS NULL) <> (o_carrier_id IS NULL)`,
	`warehouse WHERE w_ytd <> (SELECT SUM(h_amount) FROM history WHERE h_w_id = w_id)`,
	`district WHERE d_ytd <> (SELECT SUM(h_amount) FROM history WHERE h_w_id = d_w_id AND h_d_id = d_id)`,
	`(SELECT SUM(c_balance + c_ytd_payment) AS owed FROM customer) c
		WHERE owed <> (SELECT SUM(ol_amount) FROM order_line WHERE ol_delivery_d IS NOT NULL)`,
}

// auditMix checks the conditions. Its answer has the totals that do not depend on the order of the transactions.
func (w *worker) auditMix(Job) (o Outcome, err error) {
	s := w.connect(1)
	for _, condition := range consistency {
		if broken := s.number("SELECT COUNT(*) FROM " + condition); broken > 0 {
			return o, fmt.Errorf("%d rows in %s", broken, strings.Join(strings.Fields(condition), " "))
		}
	}
	s.query(nil, "SELECT d_ytd, d_next_o_id FROM district ORDER BY d_w_id, d_id")
	s.query(nil, "SELECT "+s.sum("s_ytd")+", "+s.sum("s_order_cnt")+", "+s.sum("s_remote_cnt")+" FROM stock")
	s.query(nil, "SELECT COUNT(*), "+s.sum("ol_amount")+" FROM order_line")
	o.Answer, err = s.finish()
	return o, err
}
