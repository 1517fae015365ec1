// Package textfile turns the bytes of a file into text, for imports, LOAD DATA and scripts alike.
package textfile

import (
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Encoding returns the encoding that browsers know by a name. The empty name is UTF-8.
func Encoding(name string) (encoding.Encoding, error) {
	e, err := htmlindex.Get(name)
	switch {
	case name == "" || e == unicode.UTF8:
		return UTF8, nil
	case err != nil || e == encoding.Replacement:
		return nil, fmt.Errorf("the encoding %q is not known", name)
	}
	return e, nil
}

// UTF8 leaves bytes that are no UTF-8 as they are, so that whoever reads them can say where they stand.
var UTF8 = encoding.Nop

// Decode returns source as UTF-8. A byte-order mark decides the encoding, and is dropped; without one it is e.
func Decode(source io.Reader, e encoding.Encoding) io.Reader {
	return transform.NewReader(source, unicode.BOMOverride(e.NewDecoder()))
}
