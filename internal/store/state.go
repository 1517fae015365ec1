package store

import (
	"sync/atomic"

	"github.com/firndb/firn/partitions"
)

// state is all databases at one moment. Once published it never changes.
type state struct {
	number      uint64 // orders all states
	seq         uint64 // counts the commits that the log records
	time        int64  // of the last of those
	obsoletions uint64 // counts the changes that may have made stored data obsolete
	format1     bool   // it was read from files of that format, and its versions are still to be upgraded

	catalog  *Catalog
	versions node
}

// version is a table's content in a state.
type version struct {
	table  *Table
	layout *layout
	recent writes // what has been written since the layout was made
	rows   int64

	set      atomic.Pointer[partitions.Set]
	adapted  atomic.Pointer[version] // these rows under a later definition
	upgraded atomic.Pointer[version] // these rows of format 1, as they are to be read
}

// node is a trie by table id, so that a commit copies a few nodes however many tables there are.
type node struct {
	leaves   [fanout]*version
	children [fanout]*node
}

const fanout = 8

func (st *state) version(id uint64) *version {
	for n := &st.versions; n != nil; n, id = n.children[id%fanout], id/fanout {
		if id < fanout {
			return n.leaves[id]
		}
	}
	return nil
}

// set changes a state that is still being made. A nil version removes the table.
func (st *state) set(id uint64, v *version) { st.versions.set(id, v) }

// set changes n, and copies the nodes below it that must change.
func (n *node) set(id uint64, v *version) {
	if id < fanout {
		n.leaves[id] = v
		return
	}
	child := new(node)
	if old := n.children[id%fanout]; old != nil {
		*child = *old
	}
	child.set(id/fanout, v)
	if v == nil && *child == (node{}) {
		child = nil
	}
	n.children[id%fanout] = child
}

// withLayout returns the version with the same rows in another layout.
func (v *version) withLayout(l *layout) *version {
	return &version{table: v.table, layout: l, recent: v.recent, rows: v.rows}
}
