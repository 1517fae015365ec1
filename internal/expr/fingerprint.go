package expr

import (
	"encoding/binary"
	"math"

	"github.com/firndb/firn/internal/types"
)

// maxFingerprint is the length beyond which an expression has none.
const maxFingerprint = 64 << 10

// ColumnFingerprint appends what identifies the values of a column, or reports that nothing does.
type ColumnFingerprint func(dst []byte, column *Expr) ([]byte, bool)

// AppendFingerprint appends bytes that two folded expressions share only if they give the same values, in any
// statement that was bound under the same settings. It returns false if e's value depends on more than its columns.
func (e *Expr) AppendFingerprint(dst []byte, column ColumnFingerprint) (_ []byte, ok bool) {
	dst = AppendTypeFingerprint(append(dst, byte(e.Op), byte(e.Cmp), byte(e.style), byte(bit(e.checked))), e.Type)
	switch e.Op {
	case Param, Outer, Subquery, Fail:
		return dst, false
	case Column:
		return column(dst, e)
	case Const:
		return AppendValueFingerprint(dst, e.Value), len(dst) < maxFingerprint
	case Call:
		if fn := e.Fn; fn.Volatility != Immutable || fn.External || fn.Serial || fn.Stateful {
			return dst, false
		}
		dst = appendText(dst, e.Fn.Name)
	}
	dst = binary.AppendUvarint(dst, uint64(len(e.Args)))
	for _, arg := range e.Args {
		if dst, ok = arg.AppendFingerprint(dst, column); !ok {
			return dst, false
		}
	}
	return dst, true
}

func appendText(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// AppendTypeFingerprint appends bytes that differ for all types.
func AppendTypeFingerprint(dst []byte, t types.Type) []byte {
	dst = append(dst, byte(t.Kind), t.Bits, t.Precision, t.Scale, t.Hidden, t.Width, t.Decimals)
	var collation uint64
	if t.Collation != nil {
		collation = uint64(t.Collation.ID)
	}
	var labels []string
	if t.Labels != nil {
		labels = t.Labels.Names
	}
	for _, n := range [...]uint64{uint64(t.Zone), uint64(t.Length), collation, uint64(len(labels))} {
		dst = binary.AppendUvarint(dst, n)
	}
	for _, label := range labels {
		dst = appendText(dst, label)
	}
	return dst
}

// AppendValueFingerprint appends bytes that differ for all values of a type, even for those that compare equal.
func AppendValueFingerprint(dst []byte, v types.Value) []byte {
	switch {
	case v.IsNull():
		return append(dst, 0)
	case v.Class() == types.Bytes:
		return appendText(append(dst, 1), v.Str())
	case v.Class() == types.Float:
		return binary.AppendUvarint(append(dst, 2), math.Float64bits(v.Float()))
	}
	return types.AppendKey(append(dst, 3), types.BigInt, v)
}
