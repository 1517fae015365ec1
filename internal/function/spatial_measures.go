package function

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/peterstace/simplefeatures/geom"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/geometry"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// This file has the functions that look into shapes, measure them and relate them.

// axis says which coordinate of a point is meant.
type axis uint8

const (
	firstAxis axis = iota
	secondAxis
	longitudeAxis
	latitudeAxis
)

// coordinate builds ST_X or the like, which get a point's coordinate, or with a second argument set it.
func coordinate(which axis) Implementation {
	f := func(c *spatialCall) (types.Value, error) {
		if !c.shapes[0].IsPoint() {
			return c.wrongType()
		}
		if which >= longitudeAxis && !c.isOnGlobe() {
			return types.Value{}, sqlerr.ErrSRSNotGeographic.New(
				"Function %s is only defined for geographic spatial reference systems.", c.name)
		}
		p := geometry.Corners(c.shapes[0].Geometry)[0]
		chosen := &p.X
		if which == latitudeAxis || which < longitudeAxis && (which == firstAxis) == c.isOnGlobe() {
			chosen = &p.Y
		}
		if len(c.values) == 1 {
			return floatValue(*chosen)
		}
		*chosen = c.values[1].Float()
		return c.made(pointAt(p), int64(c.shapes[0].SRID))
	}
	return getterOrSetter(types.Double, f)
}

func getterOrSetter(t types.Type, f spatialFunc) Implementation {
	return kernel(func(c *call) (*expr.Expr, error) {
		if len(c.args) > 1 {
			return spatial(geometryType, f).kernel(c)
		}
		return spatial(t, f).kernel(c)
	})
}

var srid = getterOrSetter(types.BigInt, func(c *spatialCall) (types.Value, error) {
	if len(c.values) > 1 {
		return c.made(c.shapes[0].Geometry, c.values[1].Int())
	}
	return intValue(int(c.shapes[0].SRID))
})

// partsFunc lists some parts of a shape. It reports false for a shape that has no such parts.
type partsFunc func(geom.Geometry) ([]geom.Geometry, bool)

func pointsOfLine(g geom.Geometry) (points []geom.Geometry, ok bool) {
	for _, p := range geometry.Corners(g) {
		points = append(points, pointAt(p))
	}
	return points, g.IsLineString()
}

func ringsOf(g geom.Geometry) (rings []geom.Geometry, ok bool) {
	polygon, ok := g.AsPolygon()
	for _, ring := range polygon.DumpRings() {
		rings = append(rings, ring.AsGeometry())
	}
	return rings, ok
}

func holesOf(g geom.Geometry) ([]geom.Geometry, bool) {
	rings, ok := ringsOf(g)
	return rings[min(1, len(rings)):], ok
}

func countOf(list partsFunc) Implementation {
	return spatial(types.BigInt, func(c *spatialCall) (types.Value, error) {
		if parts, ok := list(c.shapes[0].Geometry); ok {
			return intValue(len(parts))
		}
		return types.Value{}, nil
	})
}

// The parts that a function without a number picks.
const firstPart, lastPart = 1, -1

func partOf(list partsFunc, usual int64) Implementation {
	return spatial(geometryType, func(c *spatialCall) (types.Value, error) {
		parts, ok := list(c.shapes[0].Geometry)
		n := c.intOr(1, usual)
		if usual == lastPart {
			n = int64(len(parts))
		}
		if !ok || n < 1 || n > int64(len(parts)) {
			return types.Value{}, nil
		}
		return c.result(parts[n-1])
	})
}

var (
	shapeTypeName = spatial(types.VarcharOf(20, types.Default), func(c *spatialCall) (types.Value, error) {
		return types.StringValue(strings.Replace(geometry.TypeName(c.shapes[0].Geometry), "GEOMETRY", "GEOM", 1)), nil
	})
	dimension = spatial(types.BigInt, func(c *spatialCall) (types.Value, error) {
		if c.shapes[0].IsEmpty() {
			return types.Value{}, nil
		}
		return intValue(c.shapes[0].Dimension())
	})
	isEmptyShape = spatial(types.Bool, func(c *spatialCall) (types.Value, error) {
		return types.BoolValue(c.shapes[0].IsEmpty()), nil
	})
	isClosed = planar(types.Bool, func(c *spatialCall) (types.Value, error) {
		g := c.shapes[0]
		if !g.IsLineString() && !g.IsMultiLineString() {
			return types.Value{}, nil
		}
		isOpen := func(line geom.Geometry) bool { return !line.MustAsLineString().IsClosed() }
		return types.BoolValue(!slices.ContainsFunc(g.Dump(), isOpen)), nil
	})
	isValidShape = planar(types.Bool, func(c *spatialCall) (types.Value, error) {
		return types.BoolValue(c.shapes[0].Validate() == nil), nil
	})
	validated = planar(geometryType, func(c *spatialCall) (types.Value, error) {
		return stringIf(c.values[0].Str(), c.shapes[0].Validate() == nil), nil
	})
	isSimple = planar(types.Bool, func(c *spatialCall) (types.Value, error) {
		simple, known := c.shapes[0].IsSimple()
		if !known {
			return types.Value{}, sqlerr.Unsupported("ST_ISSIMPLE of a collection")
		}
		return types.BoolValue(simple), nil
	})
	swapXY = spatial(geometryType, func(c *spatialCall) (types.Value, error) {
		return c.result(geometry.Swapped(c.shapes[0].Geometry))
	})
	area = planar(types.Double, func(c *spatialCall) (types.Value, error) {
		if !c.shapes[0].IsPolygon() && !c.shapes[0].IsMultiPolygon() {
			return c.wrongType()
		}
		return floatValue(c.shapes[0].Area())
	})
	centroid = planar(geometryType, func(c *spatialCall) (types.Value, error) {
		if c.shapes[0].IsEmpty() {
			return types.Value{}, nil
		}
		return c.result(c.shapes[0].Centroid().AsGeometry())
	})
)

// boxOf returns the least upright rectangle around g, which may be a line or a point.
func boxOf(g geom.Geometry) geom.Geometry {
	lo, hi, ok := g.Envelope().MinMaxXYs()
	switch {
	case !ok:
		return geom.GeometryCollection{}.AsGeometry()
	case lo == hi:
		return pointAt(lo)
	case lo.X == hi.X || lo.Y == hi.Y:
		return lineThrough([]geom.XY{lo, hi}).AsGeometry()
	}
	ring := lineThrough([]geom.XY{lo, {X: hi.X, Y: lo.Y}, hi, {X: lo.X, Y: hi.Y}, lo})
	return geom.NewPolygon([]geom.LineString{ring}).AsGeometry()
}

var envelope = planar(geometryType, func(c *spatialCall) (types.Value, error) {
	return c.result(boxOf(c.shapes[0].Geometry))
})

var makeEnvelope = planar(geometryType, func(c *spatialCall) (types.Value, error) {
	if !c.shapes[0].IsPoint() || !c.shapes[1].IsPoint() {
		return types.Value{}, sqlerr.ErrWrongArguments.New("Incorrect arguments to %s", c.name)
	}
	corners := []geom.Geometry{c.shapes[0].Geometry, c.shapes[1].Geometry}
	return c.result(boxOf(geom.NewGeometryCollection(corners).AsGeometry()))
})

// convexHull goes round against the clock from the least corner, as MySQL's does.
var convexHull = planar(geometryType, func(c *spatialCall) (types.Value, error) {
	hull := c.shapes[0].ConvexHull().ForceCCW()
	corners := geometry.Corners(hull)
	byPlace := func(a, b geom.XY) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) }
	switch {
	case hull.IsEmpty():
		return types.Value{}, nil
	case hull.IsLineString():
		slices.SortFunc(corners, byPlace)
		hull = lineThrough(corners).AsGeometry()
	case hull.IsPolygon():
		least := slices.Index(corners, slices.MinFunc(corners, byPlace))
		ring := lineThrough(slices.Concat(corners[least:], corners[1:least+1]))
		hull = geom.NewPolygon([]geom.LineString{ring}).AsGeometry()
	}
	return c.result(hull)
})

var errUnit = sqlerr.Unsupported("a unit of length")

var lineLength = spatial(types.Double, func(c *spatialCall) (types.Value, error) {
	g := c.shapes[0]
	switch {
	case len(c.values) > 1:
		return types.Value{}, errUnit
	case !g.IsLineString() && !g.IsMultiLineString():
		return types.Value{}, nil
	case !c.isOnGlobe():
		return floatValue(g.Length())
	}
	sum := 0.0
	for _, line := range g.Dump() {
		corners := geometry.Corners(line)
		for i, p := range corners[1:] {
			sum += geometry.Geodesic(corners[i], p)
		}
	}
	return floatValue(sum)
})

// nearest returns the least distance between the points of two shapes, which must have nothing but points.
func (c *spatialCall) nearest(between func(a, b geom.XY) float64) (types.Value, error) {
	a, b := c.shapes[0], c.shapes[1]
	if a.Dimension() > 0 || b.Dimension() > 0 || a.IsGeometryCollection() || b.IsGeometryCollection() {
		return types.Value{}, sqlerr.Unsupported("%s of anything but points on the globe", strings.ToUpper(c.name))
	}
	if a.IsEmpty() || b.IsEmpty() {
		return types.Value{}, nil
	}
	least, others := math.Inf(1), geometry.Corners(b.Geometry)
	for _, p := range geometry.Corners(a.Geometry) {
		for _, q := range others {
			least = min(least, between(p, q))
		}
	}
	return types.FloatValue(least), cmp.Or(geometry.CheckOnGlobe(a.Geometry, c.name),
		geometry.CheckOnGlobe(b.Geometry, c.name))
}

var distance = spatial(types.Double, func(c *spatialCall) (types.Value, error) {
	if len(c.values) > 2 {
		return types.Value{}, errUnit
	}
	if c.isOnGlobe() {
		return c.nearest(geometry.Geodesic)
	}
	if d, ok := geom.Distance(c.shapes[0].Geometry, c.shapes[1].Geometry); ok {
		return floatValue(d)
	}
	return types.Value{}, nil
})

var distanceSphere = spatial(types.Double, func(c *spatialCall) (types.Value, error) {
	radius := 6370986.0 // MySQL's, for shapes without a reference system
	switch {
	case len(c.values) > 2 && c.values[2].Float() <= 0:
		return types.Value{}, sqlerr.ErrNonpositiveRadius.New(
			"Invalid radius provided to function st_distance_sphere: Radius must be greater than zero.")
	case len(c.values) > 2:
		radius = c.values[2].Float()
	case c.isOnGlobe():
		radius = geometry.MeanRadius
	}
	return c.nearest(func(a, b geom.XY) float64 { return radius * geometry.Arc(a, b) })
})

type relation func(a, b geom.Geometry) (bool, error)

// related builds a test of two shapes. It is NULL for an empty one, and where defined says so of their dimensions.
func related(holds relation, defined func(a, b int) bool) Implementation {
	return planar(types.Bool, func(c *spatialCall) (types.Value, error) {
		a, b := c.shapes[0].Geometry, c.shapes[1].Geometry
		if a.IsEmpty() || b.IsEmpty() {
			if strings.HasSuffix(c.name, "equals") {
				return types.BoolValue(a.IsEmpty() == b.IsEmpty()), nil
			}
			return types.Value{}, nil
		}
		if c.name == "st_touches" && (a.IsGeometryCollection() || b.IsGeometryCollection()) {
			return types.Value{}, sqlerr.Unsupported("ST_TOUCHES of a collection")
		}
		if defined != nil && !defined(a.Dimension(), b.Dimension()) {
			return types.Value{}, nil
		}
		result, err := holds(a, b)
		if err != nil {
			return c.invalid()
		}
		return types.BoolValue(result), nil
	})
}

func intersects(a, b geom.Geometry) (bool, error) { return geom.Intersects(a, b), nil }
func disjoint(a, b geom.Geometry) (bool, error)   { return !geom.Intersects(a, b), nil }

func canCross(a, b int) bool   { return a < 2 && b > 0 }
func canOverlap(a, b int) bool { return a == b }
func canTouch(a, b int) bool   { return a > 0 || b > 0 }

// boxesRelated builds MBRContains or the like.
func boxesRelated(holds relation) Implementation {
	return related(func(a, b geom.Geometry) (bool, error) { return holds(boxOf(a), boxOf(b)) }, nil)
}
