package types

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math"
	"strings"
)

// JSONTag says what a scalar in a document was made from, where its text does not tell. It follows the scalar as white
// space, which a document has nowhere else: a tab, and a carriage return for each tag before it in this list. Printing
// leaves it out. Documents are stored so: add new tags at the end.
type JSONTag uint8

// The tags.
const (
	Untagged JSONTag = iota
	DecimalTag
	UnsignedTag
	DateTag
	TimeTag
	DatetimeTag
	BitTag
	BlobTag
	SignedTag // for a positive integer of over 32 bits, which is otherwise unsigned
	TimestampTag
)

// String returns what JSON_TYPE calls a value with the tag.
func (t JSONTag) String() string {
	return [...]string{
		"", "DECIMAL", "UNSIGNED INTEGER", "DATE", "TIME", "DATETIME", "BIT", "BLOB", "INTEGER", "TIMESTAMP",
	}[t]
}

func (t JSONTag) after(scalar string) string { return scalar + "\t" + strings.Repeat("\r", int(t)-1) }

// GreatestJSON sorts after all other documents: as a BLOB, whose text begins with "base64".
var GreatestJSON = BlobTag.after(`"~"`)

// compared returns the tag whose values compare with t's.
func (t JSONTag) compared() JSONTag {
	switch t {
	case SignedTag:
		return Untagged
	case TimestampTag:
		return DatetimeTag
	}
	return t
}

// CutJSONTag returns a document without its tag, and the tag. An array or an object has none.
func CutJSONTag(doc string) (string, JSONTag) {
	if doc == "" || doc[len(doc)-1] > '\r' {
		return doc, Untagged
	}
	at := strings.LastIndexByte(doc, '\t')
	return doc[:at], JSONTag(len(doc) - at)
}

var withoutTags = strings.NewReplacer("\t", "", "\r", "")

// PrintJSON returns a document as MySQL prints it.
func PrintJSON(doc string) string {
	if strings.IndexByte(doc, '\t') < 0 {
		return doc
	}
	return withoutTags.Replace(doc)
}

// JSONOf returns v as a JSON value. A string becomes a JSON string: it is not parsed.
func JSONOf(t Type, v Value) string {
	t = t.Plain()
	opaque := func(fieldType int) string {
		return fmt.Sprintf(`"base64:type%d:%s"`, fieldType, base64.StdEncoding.EncodeToString([]byte(ToText(t, v))))
	}
	const varcharField, bitField, blobField, stringField = 15, 16, 252, 254
	switch {
	case v.IsNull():
		return "null"
	case t.Kind == JSON:
		return v.s
	case t.Class() == Float:
		return string(appendJSON(nil, v.Float()))
	case t.Kind == Int && v.n > math.MaxUint32:
		return SignedTag.after(ToText(t, v))
	case t.Kind == Int:
		return ToText(t, v)
	case t.Kind == Decimal:
		return DecimalTag.after(ToText(t, v))
	case t.Kind == Bit:
		return BitTag.after(opaque(bitField))
	case t.IsInteger():
		return UnsignedTag.after(string(AppendDecimal(nil, v, 0)))
	case t.Collation == Binary && t.Kind == Char:
		return BlobTag.after(opaque(stringField))
	case t.Collation == Binary && t.Kind == Text && t.Length <= math.MaxUint16:
		return BlobTag.after(opaque(blobField))
	case t.Collation == Binary:
		return BlobTag.after(opaque(varcharField))
	case t.IsTemporal():
		t.Scale = 6
		return cmp.Or(map[Kind]JSONTag{Date: DateTag, Time: TimeTag, Timestamp: TimestampTag}[t.Kind],
			DatetimeTag).after(`"` + ToText(t, v) +
			`"`)
	}
	return string(AppendJSONString(nil, ToText(t, v)))
}

// FromJSON returns the SQL value that a document stands for: a number, a date or time, or else a string.
func FromJSON(doc string) Typed {
	doc, tag := CutJSONTag(doc)
	tag = tag.compared()
	switch {
	case doc == "true" || doc == "false":
		return BoolValue(doc == "true").As(BigInt)
	case tag >= DateTag && tag <= DatetimeTag:
		t := [...]Type{{Kind: Date}, {Kind: Time, Scale: 6}, Datetime6}[tag-DateTag]
		v, _ := ParseText(doc[1:len(doc)-1], t)
		return v.As(t)
	case doc[0] == '"':
		return StringValue(UnquoteJSON(doc)).As(LongText)
	case doc[0] != '-' && !isDigit(doc[0]):
		return StringValue(PrintJSON(doc)).As(LongText)
	case tag != DecimalTag && strings.ContainsAny(doc, ".e"):
		f, _ := ParseFloat(doc)
		return FloatValue(f).As(Double)
	}
	v, t, _ := ParseDecimal(doc)
	switch {
	case tag == DecimalTag:
		return v.As(t)
	case v.IsWide() || tag == UnsignedTag:
		return v.As(BigUint)
	}
	return v.As(BigInt)
}
