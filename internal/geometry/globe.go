package geometry

import (
	"math"
	"strings"

	"github.com/peterstace/simplefeatures/geom"

	"github.com/firndb/firn/internal/sqlerr"
)

// CheckOnGlobe refuses a longitude or a latitude that is none.
func CheckOnGlobe(g geom.Geometry, function string) error {
	for _, p := range Corners(g) {
		if math.Abs(p.X) > 180 {
			return sqlerr.ErrLongitudeOutOfRange.New(
				"Longitude %f is out of range in function %s. It must be within (-180.000000, 180.000000].", p.X,
				function)
		}
		if math.Abs(p.Y) > 90 {
			return sqlerr.ErrLatitudeOutOfRange.New(
				"Latitude %f is out of range in function %s. It must be within [-90.000000, 90.000000].", p.Y, function)
		}
	}
	return nil
}

// The ellipsoid of WGS 84, in metres.
const (
	equatorialRadius = 6378137.0
	flattening       = 1 / 298.257223563
	polarRadius      = equatorialRadius * (1 - flattening)

	// MeanRadius is that of the sphere which stands for it.
	MeanRadius = (2*equatorialRadius + polarRadius) / 3
)

const degree = math.Pi / 180

// wgsDegree is the unit of WGS 84, as its definition rounds it.
const wgsDegree = 0.017453292519943278

// Geodesic returns the metres between two points on the ellipsoid, by Andoyer's approximation, as MySQL does.
func Geodesic(a, b geom.XY) float64 {
	if a == b {
		return 0
	}
	sinA, cosA := math.Sincos(a.Y * wgsDegree)
	sinB, cosB := math.Sincos(b.Y * wgsDegree)
	cosine := min(max(sinA*sinB+cosA*cosB*math.Cos(b.X*wgsDegree-a.X*wgsDegree), -1), 1)
	angle := math.Acos(cosine)
	ratio := func(above, below float64) float64 {
		if below < 1e-15 {
			return 0
		}
		return above / below
	}
	near := ratio(angle+3*math.Sin(angle), 1-cosine) * (sinA - sinB) * (sinA - sinB)
	far := ratio(angle-3*math.Sin(angle), 1+cosine) * (sinA + sinB) * (sinA + sinB)
	return equatorialRadius * (angle - flattening/4*(near+far))
}

// Arc returns the angle between two points on a sphere, by the haversine formula.
func Arc(a, b geom.XY) float64 {
	haversine := func(angle float64) float64 { return math.Sin(angle/2) * math.Sin(angle/2) }
	h := haversine(b.Y*degree-a.Y*degree) + math.Cos(a.Y*degree)*math.Cos(b.Y*degree)*haversine(b.X*degree-a.X*degree)
	return 2 * math.Asin(math.Sqrt(min(h, 1)))
}

const geohashDigits = "0123456789bcdefghjkmnpqrstuvwxyz"

// cell is the bounds of a geohash: those of the longitude, and of the latitude.
type cell [2][2]float64

var world = cell{{-180, 180}, {-90, 90}}

// Geohash returns the name of the cell of a point, of at most length characters.
func Geohash(p geom.XY, length int) string {
	c, at, bit := world, [2]float64{p.X, p.Y}, 0
	middle := func(axis int) float64 { return (c[axis][0] + c[axis][1]) / 2 }
	var out []byte
	for range length {
		digit := 0
		for range 5 {
			axis := bit % 2
			bit++
			digit *= 2
			if at[axis] < middle(axis) {
				c[axis][1] = middle(axis)
			} else {
				c[axis][0] = middle(axis)
				digit++
			}
		}
		out = append(out, geohashDigits[digit])
		if at == [2]float64{middle(0), middle(1)} {
			break
		}
	}
	return string(out)
}

// FromGeohash returns the point with the fewest digits near the middle of a cell.
func FromGeohash(hash string) (geom.XY, bool) {
	c, bit := world, 0
	for _, letter := range strings.ToLower(hash) {
		digit := strings.IndexRune(geohashDigits, letter)
		if digit < 0 {
			return geom.XY{}, false
		}
		for shift := 4; shift >= 0; shift-- {
			bounds := &c[bit%2]
			bounds[1-digit>>shift&1] = (bounds[0] + bounds[1]) / 2
			bit++
		}
	}
	return geom.XY{X: shortestWithin(c[0]), Y: shortestWithin(c[1])}, hash != ""
}

func shortestWithin(bounds [2]float64) float64 {
	const mostDecimals = 15
	middle, decimals := (bounds[0]+bounds[1])/2, 0
	for width := bounds[1] - bounds[0]; width <= 0.1 && decimals <= mostDecimals; width *= 10 {
		decimals++
	}
	for ; decimals <= mostDecimals; decimals++ {
		rounded := math.RoundToEven(middle*math.Pow10(decimals)) / math.Pow10(decimals)
		if rounded >= bounds[0] && rounded <= bounds[1] {
			return rounded + 0 // never -0
		}
	}
	return middle
}
