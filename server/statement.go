package server

import (
	"context"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/firndb/firn/internal/engine"
	"github.com/firndb/firn/internal/plan"
	"github.com/firndb/firn/internal/session"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/store"
	"github.com/firndb/firn/internal/types"
)

// The limits are MySQL's, though it counts the statements of all connections together.
const (
	maxStatements = 16382
	maxParams     = 1<<16 - 1
	maxDescribed  = 256
)

// statement is a prepared statement.
type statement struct {
	prepared *engine.Prepared
	declared []byte         // two bytes for the type of each argument, as the client last sent them
	long     map[int][]byte // the arguments that came in pieces, by position
	size     int            // of long
	fault    error          // of a piece, for the next execution to report
}

// description has the columns of a statement's result. Some connectors prepare a statement again for each run.
type description struct {
	catalog  *store.Catalog
	settings session.PlanKey
	columns  []plan.Output
}

var anyParam = plan.Output{Name: "?", Type: types.VarcharOf(16383, types.Default)}

func (c *conn) prepare(text string) error {
	if len(c.statements) >= maxStatements {
		return sqlerr.ErrTooManyPrepared.New(
			"Can't create more than max_prepared_stmt_count statements (current value: %d)", maxStatements)
	}
	prepared, err := c.session.Prepare(context.Background(), text)
	if err != nil {
		return err
	}
	if prepared.Params() > maxParams {
		prepared.Close()
		return sqlerr.ErrTooManyPlaceholders.New("Prepared statement contains too many placeholders")
	}
	c.lastStatement++
	c.statements[c.lastStatement] = &statement{prepared: prepared}
	columns := c.describe(text)
	packet := appendUint32(c.begin(mysql.OK_HEADER), c.lastStatement)
	packet = appendUint16(appendUint16(packet, uint16(len(columns))), uint16(prepared.Params()))
	c.send(append(packet, 0, 0, 0))
	c.sendColumns(slices.Repeat([]plan.Output{anyParam}, prepared.Params()))
	c.sendColumns(columns)
	return nil
}

// describe returns no columns if only the arguments can tell. Each result has its own anyway.
func (c *conn) describe(text string) []plan.Output {
	s := c.state()
	now := description{catalog: s.Instance.Store.Catalog(), settings: s.Settings.PlanKey}
	if known := c.described[text]; known.catalog == now.catalog && known.settings == now.settings {
		return known.columns
	}
	now.columns, _ = c.session.Columns(context.Background(), text, nil)
	if len(c.described) >= maxDescribed {
		clear(c.described)
	}
	if len(text) <= maxKeptPacket {
		c.described[text] = now
	}
	return now.columns
}

// statementIn returns the statement whose number begins the body of a command.
func (c *conn) statementIn(body *fieldReader, command string) (*statement, error) {
	id := uint32(body.uint(4))
	if st := c.statements[id]; st != nil {
		return st, nil
	}
	return nil, sqlerr.ErrUnknownStmtHandler.New("Unknown prepared statement handler (%d) given to %s", id, command)
}

// execute opens no cursor, even if the client asks for one. Clients see that from the reply, and read all the rows.
func (c *conn) execute(body *fieldReader) error {
	st, err := c.statementIn(body, "mysqld_stmt_execute")
	if err != nil {
		return err
	}
	defer st.dropLongData()
	body.bytes(5) // the kind of cursor, and a count that is always 1
	args, err := st.readArguments(body)
	if err != nil {
		return err
	}
	result, err := st.prepared.Run(context.Background(), args)
	if err != nil {
		return err
	}
	return c.sendResults(result, binaryRows, false)
}

// addLongData has no reply.
func (c *conn) addLongData(body *fieldReader) {
	st, err := c.statementIn(body, "mysqld_stmt_send_long_data")
	if err != nil {
		return
	}
	param := int(body.uint(2))
	st.size += len(body.rest)
	switch {
	case body.isShort || param >= st.prepared.Params():
		st.fault = sqlerr.ErrWrongArguments.New("Incorrect arguments to mysqld_stmt_send_long_data")
	case st.size > c.wire.MaxAllowedPacket:
		st.fault = sqlerr.ErrNetPacketTooLarge.New("The arguments are longer than 'max_allowed_packet' bytes")
	default:
		if st.long == nil {
			st.long = map[int][]byte{}
		}
		st.long[param] = append(st.long[param], body.rest...)
	}
}

func (st *statement) dropLongData() { st.long, st.size, st.fault = nil, 0, nil }

func (c *conn) resetStatement(body *fieldReader) error {
	st, err := c.statementIn(body, "mysqld_stmt_reset")
	if err != nil {
		return err
	}
	st.dropLongData()
	c.sendOK(&engine.Result{}, false)
	return nil
}

// closeStatement has no reply.
func (c *conn) closeStatement(body *fieldReader) {
	id := uint32(body.uint(4))
	if st := c.statements[id]; st != nil {
		st.prepared.Close()
		delete(c.statements, id)
	}
}
