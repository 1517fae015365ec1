package dml

import (
	"cmp"

	"github.com/firndb/firn/internal/types"
)

// autoIncrement hands out one statement's AUTO_INCREMENT values.
type autoIncrement struct {
	next, left  uint64 // the first of the reserved values, and how many they are
	step        uint64 // auto_increment_increment
	rows        int64  // how many the statement has, if that is known: they get consecutive values
	generated   bool   // the row in hand has taken next
	first, last uint64 // the first value made for a stored row, and the last value of any
}

// fill returns the value for a row that was given v. A new value stays reserved until a row is stored with it.
func (a *autoIncrement) fill(w *RowWriter, v types.Value) types.Value {
	a.generated = v.IsNull() || v == types.IntValue(0) && !w.run.Settings.Mode.NoAutoValueOnZero
	if !a.generated {
		a.observe(w, v)
		return v
	}
	if a.left == 0 {
		a.reserve(w, uint64(max(a.rows-w.Number+1, 1)))
	}
	// At the type's end MySQL repeats the last value, which the key then refuses.
	_, most := w.Columns[w.auto].Type.Bounds()
	return types.UintValue(min(a.next, most.Uint()))
}

// reserve takes n values from the table's counter, each auto_increment_offset past a multiple of the step.
func (a *autoIncrement) reserve(w *RowWriter, n uint64) {
	step, offset := w.run.Settings.AutoStep, w.run.Settings.AutoOffset
	if offset > step {
		offset = 1
	}
	start := w.run.Store.NextAutoIncrement(w.Stored, n*step)
	a.next = start + (offset+step-start%step)%step
	a.left = n
	a.step = step
}

// observe moves the counter and the reserved values past a value that a row was given.
func (a *autoIncrement) observe(w *RowWriter, v types.Value) {
	if v.IsNull() || v.Wide().Negative() {
		return
	}
	w.run.Store.ObserveAutoIncrement(w.Stored, v.Uint())
	if a.left > 0 && v.Uint() >= a.next {
		passed := min((v.Uint()-a.next)/a.step+1, a.left)
		a.next, a.left = a.next+passed*a.step, a.left-passed
	}
}

// used records that a row was stored with v.
func (a *autoIncrement) used(v types.Value) {
	a.last = v.Uint()
	if a.generated {
		a.first = cmp.Or(a.first, a.last)
		a.next += a.step
		a.left--
		a.generated = false
	}
}
