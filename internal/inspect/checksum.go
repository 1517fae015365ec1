package inspect

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/compile"
	"github.com/firndb/firn/internal/dialect"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
	"github.com/firndb/firn/internal/vector"
)

// Checksum runs CHECKSUM TABLE. As in MySQL, it adds up a CRC-32 of each row, so the order of the rows does not count.
// The numbers are not MySQL's, which depend on its format of a row.
func Checksum(r *compile.Run, c *dialect.Checksum) (*compile.Result, error) {
	var rows [][]types.Value
	for _, name := range c.Tables {
		name, err := r.Names().Qualify(name)
		if err != nil {
			return nil, err
		}
		sum, err := checksumOf(r, name, c.Quick)
		if sqlerr.ErrNoSuchTable.Is(err) || sqlerr.ErrUnknownDB.Is(err) || sqlerr.ErrWrongObject.Is(err) {
			r.Session.Warn(session.LevelError, err)
		} else if err != nil {
			return nil, err
		}
		rows = append(rows, []types.Value{text(name.Database + "." + name.Name), sum})
	}
	return compile.Tabulate(slices.Concat(Varchars("Table"), integers("Checksum")), rows), nil
}

func checksumOf(r *compile.Run, name dialect.Name, quick bool) (types.Value, error) {
	t, err := r.Names().Table(name)
	if err != nil || quick { // InnoDB keeps no running checksum either
		return null, err
	}
	var columns []string
	for _, c := range t.Columns {
		if !c.Hidden {
			columns = append(columns, dialect.QuoteName(c.Name))
		}
	}
	from := dialect.QuoteName(name.Database) + "." + dialect.QuoteName(name.Name)
	parsed, err := dialect.Parse(r.Ctx, "SELECT "+strings.Join(columns, ", ")+" FROM "+from, dialect.Mode{})
	if err != nil {
		return null, err
	}
	query, err := compile.NewQuery(r.Ctx, parsed.Command.(*dialect.Select).Query, nil)
	if err != nil {
		return null, err
	}
	var sum uint32
	_, err = r.Atomically(func(r *compile.Run) (*compile.Result, error) {
		stream, err := query.Read(r)
		if err != nil {
			return nil, err
		}
		defer stream.Close()
		var row []byte
		return nil, stream.Each(func(rows *vector.Batch) error {
			for i := range rows.Len {
				row = row[:0]
				for c, column := range stream.Columns() {
					row = appendField(row, column.Type, rows.Cols[c].Value(i))
				}
				sum += crc32.ChecksumIEEE(row)
			}
			return nil
		})
	})
	return integer(sum), err
}

// appendField spells a value so that neither its neighbours nor the session's time zone can change its meaning.
func appendField(row []byte, t types.Type, v types.Value) []byte {
	if v.IsNull() {
		return append(row, 0)
	}
	start := len(row)
	t.Zone = 0
	row = types.AppendText(row, t, v)
	return append(binary.BigEndian.AppendUint32(row, uint32(len(row)-start)), 1)
}
