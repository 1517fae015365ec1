package server

import (
	"encoding/binary"
	"math"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/vector"
)

const (
	headerSize    = 4 // of a packet, which the library fills in
	maxKeptPacket = 64 << 10
)

var (
	appendInt    = mysql.AppendLengthEncodedInteger
	appendUint16 = binary.LittleEndian.AppendUint16
	appendUint32 = binary.LittleEndian.AppendUint32
	appendUint64 = binary.LittleEndian.AppendUint64
)

func appendString(dst []byte, s string) []byte { return append(appendInt(dst, uint64(len(s))), s...) }

// begin starts a packet, for send.
func (c *conn) begin(first ...byte) []byte {
	return append(append(c.out[:0], make([]byte, headerSize)...), first...)
}

// send buffers a packet. The next read flushes it.
func (c *conn) send(packet []byte) {
	if c.broken == nil {
		c.broken = c.wire.WritePacket(packet)
	}
	if cap(packet) <= maxKeptPacket {
		c.out = packet
	}
}

func (c *conn) sendError(err error) {
	e := session.AsSQLError(err)
	packet := appendUint16(c.begin(mysql.ERR_HEADER), uint16(e.Code))
	packet = append(append(packet, '#'), e.State...)
	c.send(append(packet, c.encoded(e.Message)...))
}

// encoded spells a message in the character set of results.
func (c *conn) encoded(text string) string {
	if set := c.state().Settings.ResultsCharset; set != nil {
		return set.Encode(text)
	}
	return text
}

// status returns the flags that end a reply. more says that another result follows.
func (c *conn) status(more bool) (flags uint16) {
	s := c.state()
	if s.InTransaction() {
		flags |= mysql.SERVER_STATUS_IN_TRANS
	}
	if s.Settings.Autocommit {
		flags |= mysql.SERVER_STATUS_AUTOCOMMIT
	}
	if s.Settings.Mode.NoBackslashEscapes {
		flags |= mysql.SERVER_STATUS_NO_BACKSLASH_ESCAPED
	}
	if more {
		flags |= mysql.SERVER_MORE_RESULTS_EXISTS
	}
	return flags
}

func (c *conn) warnings() uint16 { return uint16(min(c.state().WarningCount(), math.MaxUint16)) }

func (c *conn) sendOK(r *engine.Result, more bool) {
	packet := appendInt(appendInt(c.begin(mysql.OK_HEADER), uint64(r.Affected)), uint64(r.InsertID))
	c.send(appendUint16(appendUint16(packet, c.status(more)), c.warnings()))
}

func (c *conn) wantsEOF() bool { return !c.wire.HasCapability(mysql.CLIENT_DEPRECATE_EOF) }

func (c *conn) sendEndOfRows(more bool) {
	if c.wantsEOF() {
		c.send(appendUint16(appendUint16(c.begin(mysql.EOF_HEADER), c.warnings()), c.status(more)))
		return
	}
	c.send(appendUint16(appendUint16(c.begin(mysql.EOF_HEADER, 0, 0), c.status(more)), c.warnings()))
}

func (c *conn) sendColumns(columns []plan.Output) {
	for i := range columns {
		c.send(c.appendColumn(c.begin(), &columns[i]))
	}
	if len(columns) > 0 && c.wantsEOF() {
		c.sendEndOfRows(false)
	}
}

// rowFormat appends row i of a batch to a packet.
type rowFormat func(packet []byte, columns []plan.Output, rows *vector.Batch, i int) []byte

// sendResults sends a statement's results, of which a CALL has several, and closes them.
func (c *conn) sendResults(first *engine.Result, format rowFormat, more bool) error {
	defer func() {
		for r := first; r != nil; r = r.Following {
			r.Close()
		}
	}()
	for r := first; r != nil && c.broken == nil; r = r.Following {
		isFollowed := more || r.Following != nil
		if r.Columns == nil {
			c.sendOK(r, isFollowed)
			continue
		}
		if err := c.sendRows(r, format); err != nil {
			return err
		}
		c.sendEndOfRows(isFollowed)
	}
	return c.broken
}

// sendRows fetches the first rows before it sends the columns, so that most errors come in place of the result.
func (c *conn) sendRows(r *engine.Result, format rowFormat) error {
	rows, err := r.Next()
	if err != nil {
		return err
	}
	c.send(appendInt(c.begin(), uint64(len(r.Columns))))
	c.sendColumns(r.Columns)
	for rows != nil && c.broken == nil {
		for i := range rows.Len {
			c.send(format(c.begin(), r.Columns, rows, i))
		}
		rows, err = r.Next()
	}
	return err
}
