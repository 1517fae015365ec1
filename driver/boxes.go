package driver

import (
	"database/sql/driver"

	"github.com/firndb/firn/internal/types"
)

// A text or a time in an interface takes an allocation, which is most of the cost of handing it to database/sql. So
// after this many rows, a result uses its values' interfaces again.
const rowsBeforeBoxes = 2048

// maxBoxedText is the length of the longest text that has a box.
const maxBoxedText = 127

// textBoxes has a buffer for one column's short texts, and an interface for each length of it.
type textBoxes struct {
	buffer   [maxBoxedText]byte
	byLength [maxBoxedText + 1]driver.Value
}

// box returns a value's text, which is valid until the next call.
func (b *textBoxes) box(t *types.Type, v types.Value) driver.Value {
	text := types.AppendText(b.buffer[:0], *t, v)
	n := len(text)
	if n == 0 || &text[0] != &b.buffer[0] {
		return text[:n:n]
	}
	if b.byLength[n] == nil {
		b.byLength[n] = text[:n:n]
	}
	return b.byLength[n]
}

// dateBoxes caches the time.Time of some eleven years of days.
type dateBoxes [4096]struct {
	days  int64
	value driver.Value
}

func (r *rows) date(days int64) driver.Value {
	if r.count < rowsBeforeBoxes {
		return r.time(days * types.Day)
	}
	if r.dates == nil {
		r.dates = new(dateBoxes)
	}
	box := &r.dates[uint64(days)%uint64(len(r.dates))]
	if box.value == nil || box.days != days {
		box.days, box.value = days, r.time(days*types.Day)
	}
	return box.value
}

func (r *rows) textOf(column int, t *types.Type, v types.Value) driver.Value {
	if r.count < rowsBeforeBoxes || len(v.Str()) > maxBoxedText {
		start := len(r.text)
		r.text = types.AppendText(r.text, *t, v)
		return r.text[start:len(r.text):len(r.text)]
	}
	if r.texts == nil {
		r.texts = make([]textBoxes, len(r.result.Columns))
	}
	return r.texts[column].box(t, v)
}

func (r *rows) dropBoxes() { r.count, r.texts, r.dates = 0, nil, nil }
