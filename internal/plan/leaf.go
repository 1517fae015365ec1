package plan

import (
	"slices"

	"github.com/firndb/firn/internal/expr"
)

// Scan reads a stored table. The executor runs a Filter and a JoinFilter above it as part of the scan.
type Scan struct {
	node
	Table     Table
	Alias     string
	Cols      []*expr.Expr
	Positions []int // of Cols in the table, or RowID; those of Paths follow the table's own
	Paths     []PathColumn
	Lock      Lock

	// What the rules allow:
	Prunes  bool      // skip partitions that the filters exclude
	Learns  bool      // also by what earlier runs have found out
	Seeks   bool      // use an index where the filters leave few keys
	Follows []string  // the indexes that may give the order of its Bound
	Unites  []string  // the indexes in which it may seek the branches of an OR
	Limited bool      // a LIMIT will stop it early, so read partitions that match whole first
	Bound   *TopBound // skip rows that cannot enter a Top-K
	// hash the rows by each Left, if it runs often; its filter equates that with Right, an outer value
	Lookups []JoinKey
}

// PathColumn is a column that a scan extracts from a JSON column.
type PathColumn struct {
	Column *expr.Expr
	Value  *expr.Expr // an expression of the JSON column alone
	Source int        // that column's position
}

// AddPath gives the scan a column with the values of an extraction from one of its columns.
func (n *Scan) AddPath(column, value *expr.Expr) {
	source := n.Position(value.SoleColumn())
	n.Cols = append(slices.Clip(n.Cols), column)
	n.Positions = append(slices.Clip(n.Positions), len(n.Table.Columns())+len(n.Paths))
	n.Paths = append(n.Paths, PathColumn{column, value, source})
}

// TopBound ties a scan to the Top-K above it, whose first key follows Column. Without a Column, only learned bounds of
// the key can serve.
type TopBound struct {
	Sort       *Sort
	Key        *expr.Expr // the first key, as a monotonic function of Column
	Column     *expr.Expr
	Descending bool // the best rows have Column's greatest values
	Direct     bool // no operator drops rows on the way to the sort, but the scan's own filter
	Grouped    bool // rows are grouped by Key on the way, so only its different values count

	// If an index may give the order:
	Columns  []*expr.Expr // the leading sort keys that are columns of the scan
	Order    ColumnOrder  // the same, by position
	Adjacent bool         // the sort gets just the scan's rows, so the scan may apply the OFFSET
}

func (n *Scan) Makes() []**expr.Expr { return refsOf(n.Cols) }

func (n *Scan) clone() Node {
	c := *n
	c.Cols, c.Positions = slices.Clone(n.Cols), slices.Clone(n.Positions)
	return &c
}

// Position returns a column's position in the table.
func (n *Scan) Position(column *expr.Expr) int { return n.Positions[expr.Position(n.Cols, column.ID)] }

// StoredPosition is Position, but for a path it is RowID.
func (n *Scan) StoredPosition(column *expr.Expr) int {
	if position := n.Position(column); position < len(n.Table.Columns()) {
		return position
	}
	return RowID
}

// Has reports whether e is a column of the table that the scan reads.
func (n *Scan) Has(e *expr.Expr) bool {
	return e.Op == expr.Column && expr.Position(n.Cols, e.ID) >= 0 && n.StoredPosition(e) != RowID
}

// Values is rows that are written out. Their expressions read no column.
type Values struct {
	node
	Cols []*expr.Expr
	Rows [][]*expr.Expr
}

// OneRow returns the input of a SELECT without FROM.
func OneRow() *Values { return &Values{Rows: [][]*expr.Expr{nil}} }

// IsEmpty reports whether n is known to have no rows.
func IsEmpty(n Node) bool {
	v, ok := n.(*Values)
	return ok && len(v.Rows) == 0
}

func (n *Values) Exprs() []**expr.Expr { return refsOf(n.Rows...) }
func (n *Values) Makes() []**expr.Expr { return refsOf(n.Cols) }
func (n *Values) clone() Node          { return &Values{Cols: slices.Clone(n.Cols), Rows: cloneRows(n.Rows)} }

// Generator makes Count rows, and numbers them from 0 in Col.
type Generator struct {
	node
	Count, Col *expr.Expr
}

func (n *Generator) Exprs() []**expr.Expr { return refs(nil, &n.Count) }
func (n *Generator) Makes() []**expr.Expr { return refs(nil, &n.Col) }
func (n *Generator) clone() Node          { return &Generator{Count: n.Count, Col: n.Col} }

// Reference reads a CTE that is computed once.
type Reference struct {
	node
	CTE      *CTE
	Cols, Of []*expr.Expr // Cols[i] is the CTE's column Of[i]
}

func (n *Reference) Makes() []**expr.Expr { return refsOf(n.Cols) }

func (n *Reference) clone() Node {
	return &Reference{CTE: n.CTE, Cols: slices.Clone(n.Cols), Of: slices.Clone(n.Of)}
}

// WorkScan reads the rows that the last round of the enclosing Recursive of that Work added.
type WorkScan struct {
	node
	Work *Work
	Cols []*expr.Expr
}

// Work identifies a recursive CTE.
type Work struct{ Name string }

func (n *WorkScan) Makes() []**expr.Expr { return refsOf(n.Cols) }
func (n *WorkScan) clone() Node          { return &WorkScan{Work: n.Work, Cols: slices.Clone(n.Cols)} }
