package store

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/firndb/firn/internal/block"
	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/internal/wire"
)

const manifestMagic = "FIRNMANI"

// manifest is a checkpoint: a state, and what history needs of the folder besides.
type manifest struct {
	state     *state
	lastTable uint64
	older     []generation
	packs     []packEntry
	size      int
}

type packEntry struct {
	number, needed uint64
	size           int64
}

// writeManifest publishes the manifest of a state whose blocks are durable: where they are, or else at copies.
func (f *folder) writeManifest(
	number uint64, st *state, lastTable uint64, copies map[*block.Block]block.Address,
) (size int, err error) {
	e := &encoder{copies: copies}
	e.Header(manifestMagic, number)
	e.Uint(st.seq)
	e.Int(st.time)
	e.Uint(lastTable)
	e.catalog(st)
	if e.err != nil {
		return 0, e.err
	}
	f.need(e.packs, number)
	f.marshalHistory(e)
	e.Fixed32(wire.Checksum(e.Buf))
	if err := vfs.Publish(f.fs, f.path(number, manifestSuffix), e.Buf); err != nil {
		return 0, f.writeError(err)
	}
	return len(e.Buf), nil
}

func (e *encoder) catalog(st *state) {
	e.Len(len(st.catalog.databases))
	for _, d := range st.catalog.databases {
		e.String(d.Name)
		e.Bytes(d.Meta)
		e.Len(len(d.objects))
		for _, o := range d.objects {
			e.object(o)
		}
		tables := d.Tables()
		e.Len(len(tables))
		for _, t := range tables {
			e.table(t)
			e.version(st.version(t.id))
		}
	}
	e.Len(len(st.catalog.dropped.items))
	for _, d := range st.catalog.dropped.items {
		e.String(d.database)
		e.String(d.name)
		e.Uint(d.id)
		e.Uint(d.seq)
		e.Int(d.time)
	}
}

func (f *folder) marshalHistory(e *encoder) {
	f.mu.Lock()
	defer f.mu.Unlock()
	e.Len(len(f.generations))
	for _, g := range f.generations {
		e.Uint(g.number)
		e.Uint(g.seq)
		e.Int(g.time)
	}
	numbers := slices.DeleteFunc(slices.Sorted(maps.Keys(f.packs)), func(n uint64) bool {
		return f.packs[n].needed == 0
	})
	e.Len(len(numbers))
	for _, n := range numbers {
		e.Uint(n)
		e.Uint(f.packs[n].needed)
		e.Int(f.packs[n].Size())
	}
}

func (s *Store) readManifest(number uint64) (*manifest, error) {
	f := s.folder
	data, err := vfs.ReadFile(f.fs, f.path(number, manifestSuffix))
	if err != nil {
		return nil, wire.Unreadable(f.path(number, manifestSuffix), err)
	}
	return f.parseManifest(number, data)
}

func (f *folder) parseManifest(number uint64, data []byte) (*manifest, error) {
	path := f.path(number, manifestSuffix)
	if err := wire.CheckHeader(path, data, manifestMagic, number); err != nil {
		return nil, err
	}
	end := len(data) - 4
	if end < wire.HeaderSize || binary.LittleEndian.Uint32(data[end:]) != wire.Checksum(data[:end]) {
		return nil, wire.Damaged(path, wire.HeaderSize, "wrong checksum")
	}
	d := &decoder{Reader: wire.NewReader(wire.View(data[wire.HeaderSize:end])), folder: f, format: wire.VersionOf(data)}
	m := &manifest{state: &state{seq: d.Uint(), time: d.Int()}, lastTable: d.Uint(), size: len(data)}
	m.state.format1 = d.format == 1
	d.catalog(m.state)
	for range d.Count() {
		m.older = append(m.older, generation{d.Uint(), commitPoint{d.Uint(), d.Int()}})
	}
	for range d.Count() {
		m.packs = append(m.packs, packEntry{d.Uint(), d.Uint(), d.Int()})
	}
	if err := d.Finish(); err != nil {
		return nil, wire.Damaged(path, wire.HeaderSize, err.Error())
	}
	return m, nil
}

func (d *decoder) catalog(st *state) {
	c := new(Catalog)
	for n := d.Count(); n > 0 && d.Err() == nil; n-- {
		db := &Database{Name: d.name(), Meta: d.Bytes()}
		db.key = keyOf(db.Name)
		c.databases = append(c.databases, db)
		for range d.Count() {
			db.objects = append(db.objects, d.object())
		}
		var tables []*Table
		for range d.Count() {
			t := d.table()
			if t == nil || !d.Require(st.version(t.id) == nil) {
				return
			}
			tables = append(tables, t)
			st.set(t.id, d.version(t))
		}
		db.tables = newTableList(tables)
	}
	for range d.Count() {
		c.dropped.add(droppedTable{d.name(), d.name(), d.Uint(), d.Uint(), d.Int()})
	}
	st.catalog = c
}
