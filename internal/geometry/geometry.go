// Package geometry holds shapes as MySQL stores, reads and prints them. simplefeatures computes with them in the plane.
// On the globe only the lengths of lines and the distances of points are known, and the rest is refused.
package geometry

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/peterstace/simplefeatures/geom"

	"github.com/firndb/firn/internal/sqlerr"
)

// The spatial reference systems that Firn knows.
const (
	Plane       = 0
	WebMercator = 3857
	WGS84       = 4326
)

// Shape is a geometry in a reference system. On the globe, X is the longitude.
type Shape struct {
	geom.Geometry
	SRID uint32
}

// CheckSRID refuses a reference system that Firn does not know.
func CheckSRID(srid int64) error {
	const firstOfMySQL = 2000
	switch {
	case srid == Plane || srid == WebMercator || srid == WGS84:
		return nil
	case srid < 0 || srid > math.MaxUint32:
		return sqlerr.ErrOutOfRange.New("SRID value is out of range")
	case srid < firstOfMySQL:
		return sqlerr.ErrSRSNotFound.New("There's no spatial reference system with SRID %d.", srid)
	}
	return sqlerr.Unsupported("the spatial reference system %d", srid)
}

// Decode reads a stored geometry: an SRID and then WKB.
func Decode(data string) (Shape, bool) {
	if len(data) < 4 {
		return Shape{}, false
	}
	g, ok := FromWKB(data[4:])
	return Shape{g, binary.LittleEndian.Uint32([]byte(data[:4]))}, ok
}

// Encode is the inverse of Decode.
func (s Shape) Encode() string {
	return string(s.AppendWKB(binary.LittleEndian.AppendUint32(nil, s.SRID)))
}

// FromWKB reads well-known binary.
func FromWKB(data string) (geom.Geometry, bool) {
	rest, fits := skipWKB([]byte(data), 0)
	if !fits || len(rest) > 0 {
		return geom.Geometry{}, false
	}
	g, err := geom.UnmarshalWKB([]byte(data), geom.NoValidate{})
	return g, err == nil && IsWellFormed(g)
}

const maxDepth = 100

// skipWKB returns what follows a geometry. It makes sure that no count exceeds the data, which the reader would
// allocate for.
func skipWKB(data []byte, depth int) (rest []byte, ok bool) {
	const point, line, polygon, collection, pointBytes = 1, 2, 3, 7, 16
	if len(data) < 9 || data[0] > 1 || depth > maxDepth {
		return nil, false
	}
	order := [...]binary.ByteOrder{binary.BigEndian, binary.LittleEndian}[data[0]]
	skipLine := func(data []byte) ([]byte, bool) {
		if len(data) < 4 || uint64(order.Uint32(data))*pointBytes > uint64(len(data)-4) {
			return nil, false
		}
		return data[4+order.Uint32(data)*pointBytes:], true
	}
	kind, count, rest := order.Uint32(data[1:]), order.Uint32(data[5:]), data[9:]
	switch kind {
	case point:
		return data[min(5+pointBytes, len(data)):], len(data) >= 5+pointBytes
	case line:
		return skipLine(data[5:])
	}
	for ok = kind >= polygon && kind <= collection; ok && count > 0; count-- {
		if kind == polygon {
			rest, ok = skipLine(rest)
		} else {
			rest, ok = skipWKB(rest, depth+1)
		}
	}
	return rest, ok
}

// FromText reads well-known text.
func FromText(text string) (geom.Geometry, bool) {
	depth := 0
	for _, c := range []byte(text) {
		depth += strings.Count(string(c), "(") - strings.Count(string(c), ")")
		if depth > maxDepth {
			return geom.Geometry{}, false
		}
	}
	text = strings.ReplaceAll(strings.ToUpper(text), "GEOMCOLLECTION", "GEOMETRYCOLLECTION")
	text = strings.ReplaceAll(text, "GEOMETRYCOLLECTION()", "GEOMETRYCOLLECTION EMPTY")
	g, err := geom.UnmarshalWKT(text, geom.NoValidate{})
	return g, err == nil && IsWellFormed(g)
}

// Parts returns the members of a collection or a multi-shape, and false for any other.
func Parts(g geom.Geometry) (parts []geom.Geometry, isCollection bool) {
	if c, ok := g.AsGeometryCollection(); ok {
		for i := range c.NumGeometries() {
			parts = append(parts, c.GeometryN(i))
		}
		return parts, true
	}
	if g.IsMultiPoint() || g.IsMultiLineString() || g.IsMultiPolygon() {
		return g.Dump(), true
	}
	return nil, false
}

// IsWellFormed reports whether MySQL can hold g, which need not be valid.
func IsWellFormed(g geom.Geometry) bool {
	if g.CoordinatesType() != geom.DimXY || g.IsEmpty() && !g.IsGeometryCollection() {
		return false
	}
	parts, _ := Parts(g)
	for _, part := range parts {
		if !IsWellFormed(part) {
			return false
		}
	}
	if polygon, ok := g.AsPolygon(); ok {
		for _, ring := range polygon.DumpRings() {
			if ring.Coordinates().Length() < 4 || !ring.IsClosed() {
				return false
			}
		}
	}
	for _, xy := range Corners(g) {
		if sum := xy.X/2 + xy.Y/2; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return false
		}
	}
	return !g.IsLineString() || len(Corners(g)) >= 2
}

// Corners returns all points that define g.
func Corners(g geom.Geometry) []geom.XY {
	all := g.DumpCoordinates()
	corners := make([]geom.XY, all.Length())
	for i := range corners {
		corners[i] = all.GetXY(i)
	}
	return corners
}

// Swapped returns g with its axes exchanged.
func Swapped(g geom.Geometry) geom.Geometry {
	return g.TransformXY(func(p geom.XY) geom.XY { return geom.XY{X: p.Y, Y: p.X} })
}

// TypeName returns the word with which g's text begins.
func TypeName(g geom.Geometry) string { return strings.ToUpper(g.Type().String()) }

// AppendText appends g as well-known text, with numbers as appendNumber prints them.
func AppendText(dst []byte, g geom.Geometry, appendNumber func([]byte, float64) []byte) []byte {
	return appendBody(append(dst, TypeName(g)...), g, appendNumber)
}

func appendBody(dst []byte, g geom.Geometry, appendNumber func([]byte, float64) []byte) []byte {
	parts, _ := Parts(g)
	if polygon, ok := g.AsPolygon(); ok {
		for _, ring := range polygon.DumpRings() {
			parts = append(parts, ring.AsGeometry())
		}
	}
	if g.IsGeometryCollection() && parts == nil {
		return append(dst, " EMPTY"...)
	}
	dst = append(dst, '(')
	for _, part := range parts {
		if g.IsGeometryCollection() {
			dst = append(dst, TypeName(part)...)
		}
		dst = append(appendBody(dst, part, appendNumber), ',')
	}
	if parts == nil {
		for _, p := range Corners(g) {
			dst = append(appendNumber(append(appendNumber(dst, p.X), ' '), p.Y), ',')
		}
	}
	dst[len(dst)-1] = ')'
	return dst
}
