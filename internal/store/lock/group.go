package lock

// group stands for the locks that one owner has on up to 64 neighbouring keys, and that nobody else has asked for.
// A statement that changes millions of rows then needs a bit for each.
type group struct {
	owner             *Owner
	shared, exclusive uint64
}

func (g group) mode(bit uint64) (m Mode) {
	if g.shared&bit != 0 {
		m |= Shared
	}
	if g.exclusive&bit != 0 {
		m |= Exclusive
	}
	return m
}

// with returns g with just those rights on one key.
func (g group) with(bit uint64, m Mode) group {
	g.shared &^= bit
	g.exclusive &^= bit
	if m&Shared != 0 {
		g.shared |= bit
	}
	if m&Exclusive != 0 {
		g.exclusive |= bit
	}
	return g
}

const groupKeys = 64

func (n Name) group() (name Name, bit uint64) {
	return Name{n.Table, n.Space, n.Key / groupKeys}, 1 << (n.Key % groupKeys)
}

// group returns the group of a name and the table that holds it, or nothing.
func (m *Manager) group(name Name) (group, *table[group]) {
	if g := m.groups.get(name); g.owner != nil {
		return g, &m.groups
	}
	for _, o := range m.large {
		if g := o.more.get(name); g.owner != nil {
			return g, o.more
		}
	}
	return group{}, nil
}

// acquireInGroup is Acquire for a name that has no lock of its own, as long as it needs none. If another owner has the
// name in a group, it moves to a lock that can be waited for.
func (m *Manager) acquireInGroup(o *Owner, name Name, mode Mode) (granted bool, had Mode) {
	groupName, bit := name.group()
	g, in := m.group(groupName)
	had = g.mode(bit)
	isIntention := mode&^(Shared|Exclusive) != 0
	switch {
	case had != 0 && (g.owner != o || isIntention):
		in.replace(groupName, g.with(bit, 0))
		m.newLock(name).grant(claim{g.owner, had})
		return false, 0
	case isIntention || g.owner != nil && g.owner != o:
		return false, 0
	case g.owner == o:
		in.replace(groupName, g.with(bit, had|mode))
	case len(o.groups) < fewLocks:
		if o.groups == nil {
			o.groups = o.firstGroups[:0]
		}
		o.groups = append(o.groups, groupName)
		m.groups.add(groupName, group{owner: o}.with(bit, mode))
	default:
		if o.more == nil {
			o.more = new(table[group])
			m.large = append(m.large, o)
		}
		o.more.add(groupName, group{owner: o}.with(bit, mode))
	}
	return true, had
}
