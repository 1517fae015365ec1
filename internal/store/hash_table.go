package store

// hashTable is a hash table of positions in some list. It holds no pointers and only half of each hash, so a probe
// mostly reads one cache line, and whoever probes confirms the match in the list.
type hashTable struct {
	cells []uint64 // the high half of a hash, and a position plus one; or 0
	used  int
}

// find returns the cell for a hash, and its position; or the free cell where that would go, and -1.
func (s *hashTable) find(hash uint64, confirm func(position int32) bool) (cell int, position int32) {
	mask := len(s.cells) - 1
	for cell = int(hash>>32) & mask; mask > 0 && s.cells[cell] != 0; cell = (cell + 1) & mask {
		if c := s.cells[cell]; c>>32 == hash>>32 && confirm(int32(c)-1) {
			return cell, int32(c) - 1
		}
	}
	return cell, -1
}

// put makes a position the one for its hash, and returns the one that it replaces, or -1.
func (s *hashTable) put(hash uint64, position int32, confirm func(position int32) bool) int32 {
	if 2*s.used >= len(s.cells) {
		s.grow()
	}
	cell, replaced := s.find(hash, confirm)
	s.cells[cell] = hash>>32<<32 | uint64(position+1)
	if replaced < 0 {
		s.used++
	}
	return replaced
}

func (s *hashTable) grow() {
	old := s.cells
	s.cells = make([]uint64, max(2*len(old), 64))
	for _, c := range old {
		if c != 0 {
			s.insert(c)
		}
	}
}

func (s *hashTable) insert(c uint64) {
	cell, _ := s.find(c, func(int32) bool { return false })
	s.cells[cell] = c
}

// undo reverses the put of a position.
func (s *hashTable) undo(hash uint64, position, replaced int32) {
	cell, _ := s.find(hash, func(p int32) bool { return p == position })
	if replaced >= 0 {
		s.cells[cell] = hash>>32<<32 | uint64(replaced+1)
		return
	}
	s.cells[cell] = 0
	s.used--
	// Probes for the cells that follow may have passed through this one.
	for mask := len(s.cells) - 1; s.cells[(cell+1)&mask] != 0; {
		cell = (cell + 1) & mask
		c := s.cells[cell]
		s.cells[cell] = 0
		s.insert(c)
	}
}
