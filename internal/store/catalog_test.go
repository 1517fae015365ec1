package store

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vfs"
)

func describe(c *Catalog) (s string) {
	for _, d := range c.Databases() {
		s += fmt.Sprintf("%s %q %q\n", d.Name, d.Meta, d.Objects("view"))
		for _, t := range d.Tables() {
			s += fmt.Sprintf("%d %+v\n", t.ID(), t.Definition())
		}
	}
	return s
}

func labelled(kind types.Kind, names ...string) types.Type {
	return types.Type{Kind: kind, Collation: types.Default, Labels: &types.Labels{Names: names}}
}

func TestTheCatalogAndEveryClassOfValueSurviveTheLogAndTheManifest(t *testing.T) {
	fake := vfs.NewFake()
	s := open(t, Options{Dir: "db", FS: fake, PartitionRows: 2})
	d := definition("Mixed")
	d.Meta = []byte("meta")
	d.ClusterBy = []int{colAmount}
	d.Indexes[byName].Prefixes = []int{5}
	rows := []row{plain(1, 0), plain(2, 0), plain(3, 0)}
	for typ, v := range map[types.Type]types.Value{
		types.BigUint:                    types.UintValue(1 << 63),
		types.DecimalOf(65, 30):          types.WideValue(types.WidePow10(60)),
		types.Double:                     types.FloatValue(-0.5),
		types.LongBlob:                   text("\x00\xff"),
		{Kind: types.JSON}:               text(`{"a": 1}`),
		{Kind: types.Datetime, Scale: 6}: num(-1),
		labelled(types.Enum, "x", "y"):   num(2),
		types.VarcharOf(9, types.CollationOf(sql.Collation_latin1_swedish_ci)): text(""),
	} {
		d.Columns = append(d.Columns, Column{Name: typ.String(), Type: typ, Nullable: true, Fill: v})
		rows = []row{append(rows[0], v), append(rows[1], null), append(rows[2], v)}
	}
	ok(t, insert(s, create(t, s, d), rows...))
	ok(t, change(s, func(c *Change) error {
		return errors.Join(
			c.PutObject(testDatabase, Object{"view", "kept", []byte("1")}), c.PutObject(testDatabase,
				Object{"view", "gone", nil}),
			c.PutObject(testDatabase, Object{"trigger", "kept", nil}), c.DropObject(testDatabase, "view", "GONE"),
			c.CloneDatabase(c.Catalog(), testDatabase, "Copy"), c.CloneDatabase(c.Catalog(), testDatabase, "gone"),
			c.AlterDatabase("copy", []byte("altered")), c.DropDatabase("GONE"))
	}))
	want, crashed := describe(s.Catalog()), copyOf(fake)
	if c := s.Catalog(); len(c.Databases()) != 2 || len(c.Database("copy").Objects("view")) != 1 {
		t.Fatal(want)
	}
	ok(t, s.Close())
	for _, files := range []vfs.FS{crashed, fake} {
		s := open(t, Options{Dir: "db", FS: files})
		if got := describe(s.Catalog()); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
		wantRows(t, must(latest(s, s.Catalog().Database("COPY").Table("mixed"))), rows...)
	}
}

func TestAChangeThatFailsLeavesNoStep(t *testing.T) {
	s, table := filled(t)
	before := s.Catalog()
	wantNumber(t, change(s, func(c *Change) error {
		ok(t, errors.Join(c.CreateDatabase("new", nil), c.SetAutoIncrement(table, 99)))
		_, err := c.CreateTable(definition("T"))
		return err
	}), 1050)
	if s.Catalog() != before || s.AutoIncrement(table) != 1 {
		t.Errorf("the next value is %d, in\n%s", s.AutoIncrement(table), describe(s.Catalog()))
	}
	first := s.Change(background, 0)
	second := s.Change(background, 0)
	must(first.CreateTable(definition("same")))
	must(second.CreateTable(definition("same")))
	ok(t, first.Commit())
	wantNumber(t, second.Commit(), 1050)
}

func TestTheLoserOfARaceSeesTheWinner(t *testing.T) {
	fake := vfs.NewFake()
	s := open(t, Options{Dir: "db", FS: fake})
	winner := s.Change(background, 0)
	loser := s.Change(background, 0)
	must(winner.CreateTable(definition("same")))
	must(loser.CreateTable(definition("same")))
	syncing := make(chan struct{})
	fake.SetHook(func(op vfs.Op) error {
		if op.Kind == "sync" {
			fake.SetHook(nil)
			close(syncing)
			time.Sleep(5 * time.Millisecond)
		}
		return nil
	})
	ok(t, together(2, func(i int) error {
		if i == 0 {
			return winner.Commit()
		}
		<-syncing
		if err := loser.Commit(); err == nil || tableOf(s, "same") == nil {
			return fmt.Errorf("the loser got %w, and sees %v", err, s.Catalog().Database(testDatabase).Tables())
		}
		return nil
	}))
}

func TestWhichChangesOfTypeRewriteNothing(t *testing.T) {
	integer := func(kind types.Kind, bits uint8) types.Type { return types.Type{Kind: kind, Bits: bits} }
	for _, c := range []struct {
		from, to types.Type
		same     bool
	}{
		{integer(types.Int, 32), types.BigInt, true},
		{types.BigInt, integer(types.Int, 32), false},
		{integer(types.Uint, 32), types.BigInt, true},
		{types.BigUint, types.BigInt, false},
		{integer(types.Int, 8), types.BigUint, false},
		{types.DecimalOf(5, 2), types.DecimalOf(9, 2), true},
		{types.DecimalOf(5, 2), types.DecimalOf(9, 3), false},
		{types.VarcharOf(5, types.Default), types.VarcharOf(9, types.Default), true},
		{types.VarcharOf(5, types.Default), types.VarcharOf(9, types.Binary), false},
		{types.Type{Kind: types.Float32}, types.Double, true},
		{types.Double, types.Type{Kind: types.Float32}, false},
		{labelled(types.Enum, "a"), labelled(types.Enum, "a", "b"), true},
		{labelled(types.Enum, "a"), labelled(types.Enum, "b", "a"), false},
	} {
		if SameStorage(c.from, c.to) != c.same {
			t.Errorf("%s to %s: want %v", c.from, c.to, c.same)
		}
	}
}
