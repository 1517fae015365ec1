package function

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"crypto/md5" //nolint:gosec // SQL has a function for it
	cryptorand "crypto/rand"
	"crypto/sha1" //nolint:gosec // likewise
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"math/bits"
	"slices"
	"strings"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// This file has the functions of the bytes of a string.

// bytesFunction builds a function that makes text, or else a binary string, of at most size(n) bytes from n bytes.
func bytesFunction(givesText bool, size func(n int) int, f lossyFunc) Implementation {
	return kernel(func(c *call) (*expr.Expr, error) {
		t, most := c.args[0].Type, c.args[0].Type.TextLength()
		if t.IsString() {
			most = c.given[0].Type.TextLength() * maxBytesOf(c.given[0])
		}
		t = types.VarcharOf(size(most), types.Binary)
		if givesText {
			t.Collation = c.literals
		}
		return lossy(c.name, t, func(v []types.Value) (types.Value, error) {
			if err := expr.CheckSize(c.name, float64(size(len(v[0].Str())))); err != nil {
				return types.Value{}, err
			}
			return f(v)
		}, c.args...), nil
	})
}

func maxBytesOf(e *expr.Expr) int {
	if e.Type.Collation == nil {
		return 1
	}
	return int(e.Type.Collation.ID.CharacterSet().MaxLength())
}

func fixedSize(n int) func(int) int { return func(int) int { return n } }

func hexValue(data []byte) (types.Value, error) {
	return types.StringValue(hex.EncodeToString(data)), nil
}

func wrongValue(function string, v types.Value) (types.Value, error) {
	return types.Value{}, expr.Warn(sqlerr.ErrWrongValueForFunction,
		"Incorrect string value: '%.128s' for function %s", v.Str(), function)
}

var (
	md5Sum = bytesFunction(true, fixedSize(2*md5.Size), func(v []types.Value) (types.Value, error) {
		sum := md5.Sum([]byte(v[0].Str())) //nolint:gosec // it was asked for
		return hexValue(sum[:])
	})
	sha1Sum = bytesFunction(true, fixedSize(2*sha1.Size), func(v []types.Value) (types.Value, error) {
		sum := sha1.Sum([]byte(v[0].Str())) //nolint:gosec // it was asked for
		return hexValue(sum[:])
	})
	sha2Hashes = map[int64]func() hash.Hash{
		0: sha256.New, 224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New,
	}
	hexOfBytes = bytesFunction(true, func(n int) int { return 2 * n }, func(v []types.Value) (types.Value, error) {
		return types.StringValue(fmt.Sprintf("%X", v[0].Str())), nil
	})
	unhex = bytesFunction(false, func(n int) int { return (n + 1) / 2 }, func(v []types.Value) (types.Value, error) {
		data, err := hex.DecodeString("0"[:len(v[0].Str())%2] + v[0].Str())
		if err != nil {
			return wrongValue("unhex", v[0])
		}
		return types.StringValue(string(data)), nil
	})
	toBase64 = bytesFunction(true, base64Size, func(v []types.Value) (types.Value, error) {
		text := []byte(base64.StdEncoding.EncodeToString([]byte(v[0].Str())))
		return types.StringValue(string(bytes.Join(slices.Collect(slices.Chunk(text, base64Line)), []byte{'\n'}))), nil
	})
)

const base64Line = 76

func base64Size(n int) int {
	letters := base64.StdEncoding.EncodedLen(n)
	return letters + max(letters-1, 0)/base64Line
}

func sha2Sum(c *call) (*expr.Expr, error) {
	size := sha512.Size
	if bits := c.args[1]; bits.Op == expr.Const && sha2Hashes[bits.Value.Int()] != nil {
		size = sha2Hashes[bits.Value.Int()]().Size()
	}
	return bytesFunction(true, fixedSize(2*size), func(v []types.Value) (types.Value, error) {
		start := sha2Hashes[v[1].Int()]
		if start == nil {
			return types.Value{}, nil
		}
		h := start()
		_, _ = io.WriteString(h, v[0].Str()) // it cannot fail
		return hexValue(h.Sum(nil))
	}).kernel(c)
}

func hexadecimal(c *call) (*expr.Expr, error) {
	x := c.args[0]
	if !x.Type.IsNumber() {
		return hexOfBytes.kernel(c)
	}
	return scalar("hex_of_number", types.VarcharOf(16, c.literals), func(v []types.Value) types.Value {
		return types.StringValue(fmt.Sprintf("%X", v[0].Uint()))
	}, expr.AsBits(x)), nil
}

func bitLength(c *call) (*expr.Expr, error) {
	return exact(c.name, types.BigInt, func(v []types.Value) (int64, bool) {
		return 8 * int64(len(v[0].Str())), true
	}, c.args...), nil
}

func firstByte(c *call) (*expr.Expr, error) {
	return exact(c.name, types.BigInt, func(v []types.Value) (int64, bool) {
		return int64((v[0].Str()[:min(len(v[0].Str()), 1)] + "\x00")[0]), true
	}, c.args...), nil
}

// firstCode is ORD: the bytes of the first character, as one number.
func firstCode(c *call) (*expr.Expr, error) {
	collation, _ := c.args[0].Collation()
	a := alphabet{collation: collation}
	return exact(c.name, types.BigInt, func(v []types.Value) (n int64, ok bool) {
		s := v[0].Str()
		for _, b := range []byte(collation.Charset.Encode(s[:a.offset(s, 1)])) {
			n = n<<8 | int64(b)
		}
		return n, true
	}, c.args...), nil
}

// fromCodes is CHAR.
func fromCodes(c *call) (*expr.Expr, error) {
	e := scalar(c.name, types.VarcharOf(4*len(c.args), types.Binary), func(v []types.Value) types.Value {
		var out []byte
		for _, code := range v {
			n := uint32(code.Uint())
			if !code.IsNull() {
				out = append(out, binary.BigEndian.AppendUint32(nil, n)[min(bits.LeadingZeros32(n)/8, 3):]...)
			}
		}
		return types.StringValue(string(out))
	}, c.args...)
	e.Fn.SeesNulls = true
	return e, nil
}

// A compressed string is its length in four bytes, and then zlib's stream.
const compressedHeader = 4

var compress = bytesFunction(false, func(n int) int { return n + n/100 + 32 },
	func(v []types.Value) (types.Value, error) {
		if v[0].Str() == "" {
			return v[0], nil
		}
		out := bytes.NewBuffer(binary.LittleEndian.AppendUint32(nil, uint32(len(v[0].Str()))))
		w := zlib.NewWriter(out)
		_, err := io.WriteString(w, v[0].Str())
		err = cmp.Or(err, w.Close())
		if bytes.HasSuffix(out.Bytes(), []byte{' '}) { // a CHAR column would lose it
			out.WriteByte('.')
		}
		return types.StringValue(out.String()), err
	})

var errCompressed = expr.Warn(sqlerr.ErrZlibData, "ZLIB: Input data corrupted")

func declaredLength(data string) int64 {
	return int64(binary.LittleEndian.Uint32([]byte(data[:compressedHeader])) & 0x3FFFFFFF)
}

func uncompress(c *call) (*expr.Expr, error) {
	return lossy(c.name, types.LongBlob, func(v []types.Value) (types.Value, error) {
		data := v[0].Str()
		switch {
		case data == "":
			return v[0], nil
		case len(data) <= compressedHeader:
			return types.Value{}, errCompressed
		case declaredLength(data) > expr.MaxValueBytes:
			return types.Value{}, expr.Warn(sqlerr.ErrTooBigForUncompress,
				"Uncompressed data size too large; the maximum size is %d", expr.MaxValueBytes)
		}
		r, err := zlib.NewReader(strings.NewReader(data[compressedHeader:]))
		if err != nil {
			return types.Value{}, errCompressed
		}
		plain, err := io.ReadAll(io.LimitReader(r, declaredLength(data)+1))
		if err != nil || int64(len(plain)) > declaredLength(data) {
			return types.Value{}, errCompressed
		}
		return types.StringValue(string(plain)), nil
	}, c.args...), nil
}

func uncompressedLength(c *call) (*expr.Expr, error) {
	return lossy(c.name, types.BigInt, func(v []types.Value) (types.Value, error) {
		switch data := v[0].Str(); {
		case data == "":
			return types.IntValue(0), nil
		case len(data) <= compressedHeader:
			return types.IntValue(0), errCompressed
		default:
			return types.IntValue(declaredLength(data)), nil
		}
	}, c.args...), nil
}

func randomBytes(c *call) (*expr.Expr, error) {
	const most = 1024
	fn := &expr.Function{Name: c.name, Volatility: expr.Volatile, Fails: true}
	fn.Row = func(_ *expr.Env, v []types.Value) (types.Value, error) {
		if v[0].Int() < 1 || v[0].Int() > most {
			return types.Value{}, sqlerr.ErrOutOfRange.New("length value is out of range in 'random_bytes'")
		}
		data := make([]byte, v[0].Int())
		_, err := cryptorand.Read(data)
		return types.StringValue(string(data)), err
	}
	return expr.NewCall(fn, types.VarcharOf(most, types.Binary), c.args...), nil
}
