package expr

import "github.com/firndb/firn/internal/vector"

// memo remembers a function's results for the numbers or dates that it has met, which in most columns repeat.
// It computes only for values that a row has, so it raises no error that the rows would not.
type memo struct {
	slots   []memoSlot
	results vector.Vector // only ever appended to, as dictionaries share its strings
	dict    *vector.Dict
	bytes   int
	null    int32 // the place of NULL's result, plus one

	rows, misses int
	useless      bool

	missing, fresh vector.Vector
	places         []int32
}

type memoSlot struct {
	key   int64
	place int32 // among the results, plus one
}

const (
	memoSlots = 1 << 13
	// MemoRows is the least batch for which a memo is made.
	MemoRows = 256
	// memoBytes is the most that its results may take.
	memoBytes = 2 << 20
)

// mostlyMisses reports whether the memo has seen enough rows to tell that their values hardly repeat.
func (m *memo) mostlyMisses() bool { return m.rows > 4*memoSlots && 2*m.misses > m.rows }

func (m *memo) forget() {
	clear(m.slots)
	m.results = vector.Vector{}
	m.dict = nil
	m.bytes = 0
	m.null = 0
}

// find sets the place of each row's result, and lists the values that have none yet.
func (m *memo) find(arg *vector.Vector, period int64) {
	next := int32(m.results.Len())
	m.missing.Reset(vector.Ints, 0)
	m.places = vector.Resize(m.places, len(arg.Ints))
	slots, newNull := (*[memoSlots]memoSlot)(m.slots), -1
	for i, n := range arg.Ints {
		key, place := n, &m.null
		if period > 1 {
			key = (n - n>>63&(period-1)) / period
		}
		if !arg.IsNull(i) {
			slot := &slots[(key+key>>13+key>>26)&(memoSlots-1)]
			place = &slot.place
			if slot.key != key {
				*slot = memoSlot{key: key}
			}
		} else if m.null == 0 {
			newNull = len(m.missing.Ints)
		}
		if *place == 0 {
			next++
			*place = next
			m.missing.Ints = append(m.missing.Ints, n)
		}
		m.places[i] = *place - 1
	}
	if newNull >= 0 {
		m.missing.SetNull(newNull)
	}
	m.rows += len(arg.Ints)
	m.misses += len(m.missing.Ints)
}

// byValue looks the results up in the memo. It reports false if the rows must be computed one by one.
func (k *callKernel) byValue(arg *vector.Vector) (bool, error) {
	if arg.Form != vector.Ints || k.fn.Serial || k.fn.Stateful {
		return false, nil
	}
	m := k.memo
	switch {
	case m == nil && len(arg.Ints) < MemoRows:
		return false, nil
	case m == nil:
		m = &memo{slots: make([]memoSlot, memoSlots)}
		k.memo = m
	case m.useless || m.mostlyMisses():
		*m = memo{useless: true}
		return false, nil
	case m.results.Len() > 2*memoSlots:
		m.forget()
	}
	m.find(arg, k.fn.Period)
	if len(m.missing.Ints) > 0 {
		k.vectors[k.varying[0]] = &m.missing
		if err := k.byRow(&m.fresh, len(m.missing.Ints)); err != nil {
			m.forget()
			return true, err
		}
		m.results.AppendVector(&m.fresh, nil)
		m.bytes += m.fresh.Size()
		m.dict = &vector.Dict{Strs: m.results.Strs}
	}
	if m.bytes > memoBytes { // long texts must meet byRow's limit on what a batch grows to
		k.vectors[k.varying[0]] = arg
		*m = memo{useless: true}
		return false, nil
	}
	k.setOut(&m.results, m.dict, m.places)
	return true, nil
}
