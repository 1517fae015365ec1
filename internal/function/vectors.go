package function

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

const maxDimensions = 16383

func notAVector(text string) (types.Value, error) {
	return types.Value{}, sqlerr.ErrDataInconvertibleToVector.New(
		"Data cannot be converted to a valid vector: '%.100s'", text)
}

// parseVector reads a list such as [1, 2.5].
func parseVector(text string) (types.Value, error) {
	list, opened := strings.CutPrefix(strings.TrimSpace(text), "[")
	list, closed := strings.CutSuffix(list, "]")
	var data []byte
	for item := range strings.SplitSeq(list, ",") {
		f, fault := types.ParseFloat(item)
		if fault != types.OK || math.Abs(f) > math.MaxFloat32 || len(data) == 4*maxDimensions {
			return notAVector(text)
		}
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(f)))
	}
	if !opened || !closed {
		return notAVector(text)
	}
	return types.StringValue(string(data)), nil
}

func entriesOf(data string) (entries []float64) {
	for word := range slices.Chunk([]byte(data), 4) {
		entries = append(entries, float64(math.Float32frombits(binary.LittleEndian.Uint32(word))))
	}
	return entries
}

func stringToVector(c *call) (*expr.Expr, error) {
	if t := c.given[0].Type; t.Kind != types.Null &&
		(!t.IsString() && t.Kind != types.JSON || t.Collation == types.Binary) {
		return nil, sqlerr.ErrWrongArguments.New("Incorrect arguments to %s", c.name)
	}
	fn := &expr.Function{Name: "to_vector", Fails: true}
	fn.Row = func(_ *expr.Env, v []types.Value) (types.Value, error) { return parseVector(v[0].Str()) }
	return expr.NewCall(fn, types.Type{Kind: types.Vector, Length: maxDimensions}, c.args...), nil
}

// ofVectors builds a function of the entries of one or two vectors. Beside another, one may be given as text.
func ofVectors(t types.Type, f func(a, b []float64, rest []types.Value) (types.Value, error)) Implementation {
	return kernel(func(c *call) (*expr.Expr, error) {
		count := min(len(c.args), 2)
		for i, arg := range c.given[:count] {
			isText := arg.Type.Kind == types.JSON || arg.Type.IsString() && arg.Type.Collation != types.Binary
			switch {
			case isText && count == 2:
				c.args[i], _ = stringToVector(&call{given: c.given[i : i+1], args: []*expr.Expr{c.args[i]}})
			case arg.Type.Kind != types.Null && arg.Type.Kind != types.Vector && arg.Type.Collation != types.Binary:
				return nil, sqlerr.ErrWrongArguments.New("Incorrect arguments to %s", c.name)
			}
		}
		row := func(_ *expr.Env, v []types.Value) (types.Value, error) {
			a, b := v[0].Str(), v[count-1].Str()
			if len(a)%4 != 0 || a == "" || len(a) > 4*maxDimensions {
				return notAVector(a)
			}
			if len(a) != len(b) {
				return types.Value{}, sqlerr.ErrWrongArguments.New("The vectors of %s differ in length", c.name)
			}
			return f(entriesOf(a), entriesOf(b), v[count:])
		}
		return expr.NewCall(&expr.Function{Name: c.name, Fails: true, Row: row}, t, c.args...), nil
	})
}

var (
	vectorDimensions = ofVectors(types.BigInt, func(a, _ []float64, _ []types.Value) (types.Value, error) {
		return intValue(len(a))
	})
	vectorToString = ofVectors(types.LongText, func(a, _ []float64, _ []types.Value) (types.Value, error) {
		items := make([]string, len(a))
		for i, f := range a {
			items[i] = strconv.FormatFloat(f, 'e', 5, 32)
		}
		return types.StringValue("[" + strings.Join(items, ",") + "]"), nil
	})
)

// vectorDistance builds a distance by a metric, which a third argument may name.
func vectorDistance(usual string) Implementation {
	return ofVectors(types.Double, func(a, b []float64, rest []types.Value) (types.Value, error) {
		var squares, dot, normA, normB float64
		for i, x := range a {
			squares += (x - b[i]) * (x - b[i])
			dot += x * b[i]
			normA += x * x
			normB += b[i] * b[i]
		}
		metric := usual
		if len(rest) > 0 {
			metric = strings.ToLower(rest[0].Str())
		}
		result, known := map[string]float64{
			"l2_squared": squares, "euclidean": math.Sqrt(squares), "dot": dot,
			"cosine": 1 - dot/math.Sqrt(normA*normB),
		}[metric]
		switch {
		case !known:
			return types.Value{}, sqlerr.ErrWrongArguments.New("The metric of a distance is COSINE, DOT or EUCLIDEAN")
		case math.IsNaN(result) || math.IsInf(result, 0):
			return types.Value{}, nil
		}
		return floatValue(result)
	})
}
