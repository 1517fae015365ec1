package function

import (
	"encoding/binary"
	"math"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// location is a point on the globe, in radians.
type location struct {
	srid                uint32
	longitude, latitude float64
}

// locationOf reads a geometry, which is an SRID and then little-endian WKB.
func locationOf(v types.Value) (location, error) {
	const pointSize, pointShape = 25, 1
	data := []byte(v.Str())
	if len(data) != pointSize || data[5] != pointShape {
		return location{}, sqlerr.ErrNotSupported.New(
			"Firn does not support ST_DISTANCE_SPHERE of anything but two points")
	}
	x := math.Float64frombits(binary.LittleEndian.Uint64(data[9:]))
	y := math.Float64frombits(binary.LittleEndian.Uint64(data[17:]))
	if x <= -180 || x > 180 {
		return location{}, sqlerr.ErrLongitudeOutOfRange.New(
			"Longitude %f is out of range in function st_distance_sphere. It must "+
				"be within (-180.000000, 180.000000].", x)
	}
	if math.Abs(y) > 90 {
		return location{}, sqlerr.ErrLatitudeOutOfRange.New(
			"Latitude %f is out of range in function st_distance_sphere. It must "+
				"be within [-90.000000, 90.000000].", y)
	}
	return location{binary.LittleEndian.Uint32(data), x * math.Pi / 180, y * math.Pi / 180}, nil
}

// distanceOnSphere uses the haversine formula. Without a radius it takes the Earth's in metres, as MySQL has it.
func distanceOnSphere(_ *expr.Env, v []types.Value) (types.Value, error) {
	a, err := locationOf(v[0])
	if err != nil {
		return types.Value{}, err
	}
	b, err := locationOf(v[1])
	radius := 6370986.0
	switch {
	case err != nil:
		return types.Value{}, err
	case a.srid != b.srid:
		return types.Value{}, sqlerr.ErrGISDifferentSRIDs.New(
			"Binary geometry function st_distance_sphere given two geometries of "+
				"different srids: %d and %d, which should have been identical.", a.srid, b.srid)
	case len(v) > 2 && v[2].Float() <= 0:
		return types.Value{}, sqlerr.ErrNonpositiveRadius.New(
			"Invalid radius provided to function st_distance_sphere: Radius must be greater than zero.")
	case len(v) > 2:
		radius = v[2].Float()
	case a.srid != 0:
		radius = 6371008.7714150598 // the mean of WGS 84
	}
	haversine := func(angle float64) float64 { return math.Pow(math.Sin(angle/2), 2) }
	h := haversine(b.latitude-a.latitude) + math.Cos(a.latitude)*math.Cos(b.latitude)*haversine(b.longitude-a.longitude)
	return types.FloatValue(2 * radius * math.Asin(math.Sqrt(min(h, 1)))), nil
}

func distanceSphere(c *call) (*expr.Expr, error) {
	return expr.NewCall(&expr.Function{Name: c.name, Fails: true, Row: distanceOnSphere}, types.Double, c.args...), nil
}
