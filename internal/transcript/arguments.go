package transcript

import (
	"database/sql"
	"encoding/json"
	"math"
	"time"
)

type label string

var arguments = map[string]any{
	"1": 1, "2": 2, "3": int8(3), "minint": int64(math.MinInt64), "maxuint": uint64(math.MaxUint64), "uint": uint(7),
	"half": 0.5, "float32": float32(0.25), "true": true, "false": false,
	"nil": nil, "nilbytes": []byte(nil), "nilpointer": (*int)(nil), "pointer": new(42),
	"empty": "", "emptybytes": []byte{}, "a": "a", "B": "B", "label": label("b"), "12.50": "12.50", "digits": "2",
	"bytes": []byte{0, 0xFF, 'x'}, "textbytes": []byte("héllo"), "hostile": `'); DROP TABLE t; -- \ ? "`,
	"emoji":    "naïve 🙂",
	"json":     json.RawMessage(`{"b": [1, 9007199254740993], "a": null}`),
	"time":     time.Date(2024, 2, 29, 13, 4, 5, 678901500, time.UTC),
	"midnight": time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC),
	"tokyo":    time.Date(2024, 1, 1, 8, 0, 0, 0, time.FixedZone("", 9*3600)), "zerotime": time.Time{},
	"duration": 90 * time.Nanosecond, "valid": sql.NullString{String: "v", Valid: true}, "invalid": sql.NullInt64{},
	"named": sql.Named("n", 1), "struct": struct{}{}, "ints": []int{1},
}
