// Package wal is the write-ahead log: a file of checksummed records, appended by many commits and synced for all of
// them at once.
package wal

import (
	"encoding/binary"
	"math"

	"github.com/firndb/firn/internal/vfs"
	"github.com/firndb/firn/internal/wire"
)

const (
	magic = "FIRNWLOG"
	// start is where the first record lies: after the header, the first sequence number and its checksum.
	start     = wire.HeaderSize + 12
	frameSize = 20
)

// MaxRecord is the length of the longest record.
const MaxRecord = math.MaxInt32

// frame precedes each record.
type frame struct {
	length uint32
	// synced is how much of the file was durable when the record was appended. It tells damage from a torn tail: a
	// fault before that offset cannot be the work of a crash.
	synced int64
	sum    uint32
}

// frameChecksum covers a frame and its offset, so that a record that holds a copy of a log is not mistaken for more
// records.
func frameChecksum(frame []byte, number uint64, offset int64) uint32 {
	return wire.Checksum(frame[:frameSize-4]) ^ uint32((number<<40^uint64(offset))*0x9E3779B97F4A7C15>>32)
}

func appendFrame(dst []byte, number uint64, offset int64, f frame) []byte {
	w := wire.Writer{Buf: dst}
	w.Fixed32(f.length)
	w.Fixed64(uint64(f.synced))
	w.Fixed32(f.sum)
	w.Fixed32(frameChecksum(w.Buf[len(dst):], number, offset))
	return w.Buf
}

func frameAt(data []byte, number uint64, offset int) (frame, bool) {
	if len(data)-offset < frameSize {
		return frame{}, false
	}
	return parseFrame(data[offset:], number, int64(offset))
}

func parseFrame(b []byte, number uint64, offset int64) (frame, bool) {
	le := binary.LittleEndian
	f := frame{le.Uint32(b), int64(le.Uint64(b[4:])), le.Uint32(b[12:])}
	isPlausible := f.synced >= start && f.synced <= offset
	return f, isPlausible && le.Uint32(b[16:]) == frameChecksum(b, number, offset)
}

// Record is one appended payload.
type Record struct {
	Offset int64
	Data   []byte
}

// Content is what a log file holds.
type Content struct {
	Version int    // of the format
	First   uint64 // the sequence number that the first record has, or will have
	Records []Record
	End     int64  // where the next record belongs
	unsure  []byte // the bytes before End that no record vouches for as durable
}

// Read returns the whole records of a log, without a tail that a crash tore.
func Read(fs vfs.FS, path string, number uint64) (Content, error) {
	data, err := vfs.ReadFile(fs, path)
	if err != nil {
		return Content{}, wire.Unreadable(path, err)
	}
	return Parse(data, path, number)
}

// ReadPrefix is Read for a log that is being written, of which only the bytes before end are settled.
func ReadPrefix(fs vfs.FS, path string, number uint64, end int64) (Content, error) {
	data, err := vfs.ReadFile(fs, path)
	if err != nil {
		return Content{}, wire.Unreadable(path, err)
	}
	return Parse(data[:min(end, int64(len(data)))], path, number)
}

// Parse is Read for bytes that are at hand.
func Parse(data []byte, path string, number uint64) (Content, error) {
	if err := wire.CheckHeader(path, data, magic, number); err != nil {
		return Content{}, err
	}
	r := wire.NewReader(wire.View(data[wire.HeaderSize:]))
	c := Content{Version: wire.VersionOf(data), First: r.Fixed64()}
	if sum := r.Fixed32(); r.Err() != nil || sum != wire.Checksum(data[wire.HeaderSize:start-4]) {
		return Content{}, wire.Damaged(path, wire.HeaderSize, "wrong header checksum")
	}
	offset, synced := start, start
	for {
		f, ok := frameAt(data, number, offset)
		if !ok || int64(f.length) > int64(len(data)-offset-frameSize) {
			break
		}
		payload := data[offset+frameSize:][:f.length]
		if wire.Checksum(payload) != f.sum {
			break
		}
		c.Records = append(c.Records, Record{int64(offset), payload})
		offset += frameSize + len(payload)
		synced = int(f.synced)
	}
	for later := offset + 1; later < len(data); later++ {
		if f, ok := frameAt(data, number, later); ok && f.synced > int64(offset) {
			return Content{}, wire.Damaged(path, int64(offset), "a record that was durable has a wrong checksum")
		}
	}
	c.End = int64(offset)
	c.unsure = data[synced:offset]
	return c, nil
}
