package function

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/peterstace/simplefeatures/geom"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/geometry"
	"github.com/firndb/firn/internal/jsondoc"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

var geometryType = types.Type{Kind: types.Geometry}

// spatialCall is the arguments of a function of shapes for one row.
type spatialCall struct {
	name   string
	values []types.Value
	shapes []geometry.Shape // those of the arguments that are shapes, which come first
}

func (c *spatialCall) invalid() (types.Value, error) {
	return types.Value{}, sqlerr.ErrGISInvalidData.New("Invalid GIS data provided to function %s.", c.name)
}

func (c *spatialCall) wrongType() (types.Value, error) {
	return types.Value{}, sqlerr.ErrUnexpectedGeometryType.New(
		"A geometry of the unexpected type %s was given to %s.", geometry.TypeName(c.shapes[0].Geometry), c.name)
}

func (c *spatialCall) isOnGlobe() bool { return c.shapes[0].SRID == geometry.WGS84 }

// result returns g in the reference system of the first argument.
func (c *spatialCall) result(g geom.Geometry) (types.Value, error) {
	return types.StringValue(geometry.Shape{Geometry: g, SRID: c.shapes[0].SRID}.Encode()), nil
}

// made returns a new shape, given with its longitude first.
func (c *spatialCall) made(g geom.Geometry, srid int64) (types.Value, error) {
	err := geometry.CheckSRID(srid)
	if srid == geometry.WGS84 {
		err = geometry.CheckOnGlobe(g, c.name)
	}
	return types.StringValue(geometry.Shape{Geometry: g, SRID: uint32(srid)}.Encode()), err
}

// intOr returns argument i, which may have been left out.
func (c *spatialCall) intOr(i int, otherwise int64) int64 {
	if i < len(c.values) {
		return c.values[i].Int()
	}
	return otherwise
}

type spatialFunc func(*spatialCall) (types.Value, error)

// spatial builds a function whose result has the type t. It decodes the arguments that are a Shape.
func spatial(t types.Type, f spatialFunc) Implementation {
	return kernel(func(c *call) (*expr.Expr, error) {
		row := func(_ *expr.Env, v []types.Value) (types.Value, error) {
			call := spatialCall{name: c.name, values: v}
			for i := 0; i < len(v) && c.signature.Param(i) == Shape; i++ {
				shape, ok := geometry.Decode(v[i].Str())
				if !ok {
					return call.invalid()
				}
				call.shapes = append(call.shapes, shape)
				if first := call.shapes[0].SRID; shape.SRID != first {
					return types.Value{}, sqlerr.ErrGISDifferentSRIDs.New("Binary geometry function %s given two "+
						"geometries of different srids: %d and %d, which should have been identical.",
						c.name, first, shape.SRID)
				}
			}
			return f(&call)
		}
		e := expr.NewCall(&expr.Function{Name: c.name, Fails: true, Row: row}, t, c.args...)
		if t == types.Bool {
			e = expr.AsBoolean(e)
		}
		return e, nil
	})
}

// planar is spatial for a function that Firn computes only in the plane.
func planar(t types.Type, f spatialFunc) Implementation {
	return spatial(t, func(c *spatialCall) (types.Value, error) {
		if srid := c.shapes[0].SRID; srid != geometry.Plane && srid != geometry.WebMercator {
			return types.Value{}, sqlerr.Unsupported("%s in the reference system %d", strings.ToUpper(c.name), srid)
		}
		return f(c)
	})
}

func intValue(n int) (types.Value, error)       { return types.IntValue(int64(n)), nil }
func floatValue(f float64) (types.Value, error) { return types.FloatValue(f), nil }

// hasLatitudeFirst reads the options in argument i, and reports whether the axes are to be exchanged.
func (c *spatialCall) hasLatitudeFirst(i int, srid int64) (bool, error) {
	option := ""
	if i < len(c.values) {
		option = strings.ToLower(strings.Join(strings.Fields(c.values[i].Str()), ""))
	}
	switch option {
	case "", "axis-order=lat-long", "axis-order=srid-defined":
		return srid == geometry.WGS84, nil
	case "axis-order=long-lat":
		return false, nil
	}
	return false, sqlerr.ErrInvalidOptionKeyValuePair.New("The string '%.100s' is not a valid option in function %s.",
		option, c.name)
}

// shapeReader builds ST_GeomFromText or the like, which may want one type of shape.
func shapeReader(read func(string) (geom.Geometry, bool), only ...geom.GeometryType) Implementation {
	return spatial(geometryType, func(c *spatialCall) (types.Value, error) {
		g, ok := read(c.values[0].Str())
		srid := c.intOr(1, geometry.Plane)
		swaps, err := c.hasLatitudeFirst(2, srid)
		c.shapes = []geometry.Shape{{Geometry: g}}
		switch {
		case err != nil:
			return types.Value{}, err
		case !ok:
			return c.invalid()
		case only != nil && !slices.Contains(only, g.Type()):
			return c.wrongType()
		case swaps:
			g = geometry.Swapped(g)
		}
		return c.made(g, srid)
	})
}

func fromText(only ...geom.GeometryType) Implementation {
	return shapeReader(geometry.FromText, only...)
}
func fromWKB(only ...geom.GeometryType) Implementation { return shapeReader(geometry.FromWKB, only...) }

var (
	readsShape  = takes(Bytes).optional(Count, String)
	collections = []geom.GeometryType{
		geom.TypeGeometryCollection, geom.TypeMultiPoint, geom.TypeMultiLineString, geom.TypeMultiPolygon,
	}
)

func shapeWriter(t types.Type, write func(geom.Geometry) []byte) Implementation {
	return spatial(t, func(c *spatialCall) (types.Value, error) {
		g := c.shapes[0].Geometry
		swaps, err := c.hasLatitudeFirst(1, int64(c.shapes[0].SRID))
		if swaps {
			g = geometry.Swapped(g)
		}
		return types.StringValue(string(write(g))), err
	})
}

var (
	asWKB = shapeWriter(types.LongBlob, geom.Geometry.AsBinary)
	asWKT = shapeWriter(types.LongText, func(g geom.Geometry) []byte {
		return geometry.AppendText(nil, g, func(dst []byte, f float64) []byte {
			return types.AppendFloat(dst, f, false)
		})
	})
)

func pointAt(p geom.XY) geom.Geometry { return p.AsPoint().AsGeometry() }

var newPoint = spatial(geometryType, func(c *spatialCall) (types.Value, error) {
	return c.made(pointAt(geom.XY{X: c.values[0].Float(), Y: c.values[1].Float()}), geometry.Plane)
})

func lineThrough(corners []geom.XY) geom.LineString {
	var numbers []float64
	for _, p := range corners {
		numbers = append(numbers, p.X, p.Y)
	}
	return geom.NewLineString(geom.NewSequence(numbers, geom.DimXY))
}

// composed builds LINESTRING, POLYGON or the like, which make a shape of parts of one type.
func composed[Part any, Whole interface{ AsGeometry() geom.Geometry }](
	as func(geom.Geometry) (Part, bool), compose func([]Part) Whole,
) Implementation {
	return spatial(geometryType, func(c *spatialCall) (types.Value, error) {
		parts := make([]Part, len(c.shapes))
		for i, shape := range c.shapes {
			var ok bool
			if parts[i], ok = as(shape.Geometry); !ok {
				return types.Value{}, sqlerr.ErrWrongArguments.New("Incorrect arguments to %s", c.name)
			}
		}
		g := compose(parts).AsGeometry()
		if !geometry.IsWellFormed(g) {
			return c.invalid()
		}
		return c.made(g, geometry.Plane)
	})
}

var (
	newMultiPoint   = composed(geom.Geometry.AsPoint, geom.NewMultiPoint)
	newPolygon      = composed(geom.Geometry.AsLineString, geom.NewPolygon)
	newMultiLine    = composed(geom.Geometry.AsLineString, geom.NewMultiLineString)
	newMultiPolygon = composed(geom.Geometry.AsPolygon, geom.NewMultiPolygon)
	newCollection   = composed(func(g geom.Geometry) (geom.Geometry, bool) { return g, true },
		geom.NewGeometryCollection)
	newLine = composed(geom.Geometry.AsPoint, func(points []geom.Point) geom.LineString {
		return lineThrough(geometry.Corners(geom.NewMultiPoint(points).AsGeometry()))
	})
)

// asGeoJSON is ST_AsGeoJSON(shape, decimals, options).
var asGeoJSON = spatial(jsonType, func(c *spatialCall) (types.Value, error) {
	const withBox, withShortName, withLongName = 1, 2, 4
	shape := c.shapes[0]
	decimals := c.intOr(1, math.MaxInt32)
	options := c.intOr(2, 0)
	if decimals < 0 || decimals > math.MaxInt32 || options < 0 || options > withBox|withShortName|withLongName {
		return types.Value{}, sqlerr.ErrWrongValueForFunction.New("Incorrect option value for function %s", c.name)
	}
	numbers := func(points ...geom.XY) string {
		var all []string
		for _, p := range points {
			for _, f := range [...]float64{p.X, p.Y} {
				all = append(all, types.JSONOf(types.Double, types.FloatValue(roundFloat(f, decimals, expr.Nearest))))
			}
		}
		return jsondoc.Array(all)
	}
	var members func(g geom.Geometry) []jsondoc.Member
	members = func(g geom.Geometry) []jsondoc.Member {
		all := []jsondoc.Member{{Key: "type", Value: jsondoc.Quote(g.Type().String())}}
		if lo, hi, ok := g.Envelope().MinMaxXYs(); ok && options&withBox != 0 {
			all = append(all, jsondoc.Member{Key: "bbox", Value: numbers(lo, hi)})
		}
		if !g.IsGeometryCollection() {
			return append(all, jsondoc.Member{Key: "coordinates", Value: geoJSONCoordinates(g, numbers)})
		}
		parts, _ := geometry.Parts(g)
		objects := make([]string, len(parts))
		for i, part := range parts {
			objects[i] = jsondoc.Object(members(part))
		}
		return append(all, jsondoc.Member{Key: "geometries", Value: jsondoc.Array(objects)})
	}
	all := members(shape.Geometry)
	if options >= withShortName {
		prefix := "EPSG:"
		if shape.SRID == geometry.Plane {
			prefix = "MySQL:"
		}
		if options&withLongName != 0 {
			prefix = "urn:ogc:def:crs:" + prefix + ":"
		}
		all = append(all, jsondoc.Member{
			Key: "crs", Value: fmt.Sprintf(`{"type": "name", "properties": {"name": "%s%d"}}`, prefix, shape.SRID),
		})
	}
	return types.StringValue(jsondoc.Object(all)), nil
})

func geoJSONCoordinates(g geom.Geometry, numbers func(...geom.XY) string) string {
	parts, _ := geometry.Parts(g)
	switch {
	case g.IsPoint():
		return numbers(geometry.Corners(g)...)
	case g.IsLineString():
		for _, p := range geometry.Corners(g) {
			parts = append(parts, pointAt(p))
		}
	case g.IsPolygon():
		for _, ring := range g.MustAsPolygon().DumpRings() {
			parts = append(parts, ring.AsGeometry())
		}
	}
	lists := make([]string, len(parts))
	for i, part := range parts {
		lists[i] = geoJSONCoordinates(part, numbers)
	}
	return jsondoc.Array(lists)
}

// fromGeoJSON is ST_GeomFromGeoJSON(document, options, srid).
var fromGeoJSON = spatial(geometryType, func(c *spatialCall) (types.Value, error) {
	doc := c.values[0].Str()
	if _, named := jsondoc.Lookup(doc, "crs"); named && len(c.values) < 3 {
		return types.Value{}, sqlerr.Unsupported("a crs member in GeoJSON: give the SRID as the third argument")
	}
	g, found, err := readGeoJSON(doc)
	const refusesHeights = 1
	if c.intOr(1, refusesHeights) != refusesHeights {
		g = g.Force2D()
	}
	if err != nil || !geometry.IsWellFormed(g) {
		return types.Value{}, sqlerr.ErrInvalidGeoJSON.New("Invalid GeoJSON data provided to function %s", c.name)
	}
	if !found {
		return types.Value{}, nil
	}
	return c.made(g, c.intOr(2, geometry.WGS84))
})

func readGeoJSON(doc string) (g geom.Geometry, found bool, err error) {
	kind, _ := jsondoc.Lookup(doc, "type")
	if inner, ok := jsondoc.Lookup(doc, "geometry"); ok && kind == `"Feature"` {
		if inner == "null" {
			return g, false, nil
		}
		doc = inner
	}
	features, ok := jsondoc.Lookup(doc, "features")
	if !ok || kind != `"FeatureCollection"` {
		g, err = geom.UnmarshalGeoJSON([]byte(doc), geom.NoValidate{})
		return g, true, err
	}
	var parts []geom.Geometry
	for _, feature := range jsondoc.Elements(features) {
		if g, found, err = readGeoJSON(feature); err != nil {
			return g, false, err
		}
		if found {
			parts = append(parts, g)
		}
	}
	return geom.NewGeometryCollection(parts).AsGeometry(), true, nil
}

// geohash is ST_GeoHash(longitude, latitude, length) or ST_GeoHash(point, length).
func geohash(c *call) (*expr.Expr, error) {
	c.signature = takes(Double, Double, Count)
	if len(c.given) == 2 {
		c.signature = takes(Shape, Count)
	}
	return c.build(spatial(types.VarcharOf(100, types.Default), func(c *spatialCall) (types.Value, error) {
		p := geom.XY{X: c.values[0].Float(), Y: c.values[1].Float()}
		length := c.values[len(c.values)-1].Int()
		if c.shapes != nil && !c.shapes[0].IsPoint() {
			return c.invalid()
		}
		if c.shapes != nil {
			p = geometry.Corners(c.shapes[0].Geometry)[0]
		}
		if math.Abs(p.X) > 180 || math.Abs(p.Y) > 90 || length < 1 || length > 100 {
			return types.Value{}, sqlerr.ErrOutOfRange.New("A value is out of range in '%s'", c.name)
		}
		return types.StringValue(geometry.Geohash(p, int(length))), nil
	}).kernel)
}

func ofGeohash(t types.Type, f func(*spatialCall, geom.XY) (types.Value, error)) Implementation {
	return spatial(t, func(c *spatialCall) (types.Value, error) {
		p, ok := geometry.FromGeohash(c.values[0].Str())
		if !ok {
			return types.Value{}, sqlerr.ErrWrongValueForFunction.New(
				"Incorrect geohash value: '%.128s' for function %s", c.values[0].Str(), c.name)
		}
		return f(c, p)
	})
}

var (
	geohashLatitude = ofGeohash(types.Double, func(_ *spatialCall, p geom.XY) (types.Value, error) {
		return floatValue(p.Y)
	})
	geohashLongitude = ofGeohash(types.Double, func(_ *spatialCall, p geom.XY) (types.Value, error) {
		return floatValue(p.X)
	})
	geohashPoint = ofGeohash(geometryType, func(c *spatialCall, p geom.XY) (types.Value, error) {
		return c.made(pointAt(p), c.values[1].Int())
	})
)
