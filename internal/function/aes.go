package function

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"fmt"
	"strconv"
	"strings"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

// blockMode returns the cipher that block_encryption_mode asks for, given a key and perhaps an initialization vector.
func blockMode(env *expr.Env, name string, args []types.Value) (cipher.BlockMode, error) {
	setting, err := env.Ctx.GetSessionVariable(env.Ctx, "block_encryption_mode")
	if err != nil {
		return nil, err
	}
	size, chaining, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(fmt.Sprint(setting)), "aes-"), "-")
	bits, _ := strconv.Atoi(size)
	knownSize := bits == 128 || bits == 192 || bits == 256
	knownChaining := chaining == "ecb" || chaining == "cbc"
	derivesKey := len(args) > 2
	if !knownSize || !knownChaining || derivesKey {
		return nil, sqlerr.ErrNotSupported.New(
			"Firn does not support %s with key derivation, or in modes other than ECB and CBC (the mode is %v)", name,
			setting)
	}
	key := make([]byte, bits/8)
	for i, b := range []byte(args[0].Str()) {
		key[i%len(key)] ^= b
	}
	block, err := aes.NewCipher(key)
	switch {
	case chaining == "ecb":
		return codebook{block, name == "aes_decrypt"}, err
	case len(args) < 2:
		return nil, wrongCount(name)
	case len(args[1].Str()) < aes.BlockSize:
		return nil, sqlerr.ErrAESInvalidIV.New(
			"The initialization vector supplied to %s is too short. Must be at least %d bytes long", name,
			aes.BlockSize)
	case name == "aes_decrypt":
		return cipher.NewCBCDecrypter(block, []byte(args[1].Str()[:aes.BlockSize])), err
	}
	return cipher.NewCBCEncrypter(block, []byte(args[1].Str()[:aes.BlockSize])), err
}

// codebook is ECB, which is MySQL's default and which Go's library leaves out.
type codebook struct {
	cipher.Block
	decrypts bool
}

func (c codebook) CryptBlocks(dst, src []byte) {
	for i := 0; i < len(src); i += aes.BlockSize {
		if c.decrypts {
			c.Decrypt(dst[i:], src[i:])
		} else {
			c.Encrypt(dst[i:], src[i:])
		}
	}
}

func encrypt(mode cipher.BlockMode, data []byte) types.Value {
	padding := aes.BlockSize - len(data)%aes.BlockSize
	data = append(data, bytes.Repeat([]byte{byte(padding)}, padding)...)
	mode.CryptBlocks(data, data)
	return types.StringValue(string(data))
}

// decrypt gives NULL where the padding shows that the key or the data is wrong.
func decrypt(mode cipher.BlockMode, data []byte) types.Value {
	if len(data) == 0 || len(data)%aes.BlockSize != 0 {
		return types.Value{}
	}
	mode.CryptBlocks(data, data)
	last := data[len(data)-1:]
	plain, padded := bytes.CutSuffix(data, bytes.Repeat(last, int(last[0])))
	if !padded || last[0] == 0 || last[0] > aes.BlockSize {
		return types.Value{}
	}
	return types.StringValue(string(plain))
}

// aesFunction builds AES_ENCRYPT or AES_DECRYPT.
func aesFunction(crypt func(cipher.BlockMode, []byte) types.Value) builder {
	return func(c *call) (*expr.Expr, error) {
		row := func(env *expr.Env, v []types.Value) (types.Value, error) {
			mode, err := blockMode(env, c.name, v[1:])
			if err != nil {
				return types.Value{}, err
			}
			return crypt(mode, []byte(v[0].Str())), nil
		}
		t := types.VarcharOf(4*c.args[0].Type.TextLength()+aes.BlockSize, types.Binary)
		fn := &expr.Function{Name: c.name, Volatility: expr.Stable, Fails: true, Row: row}
		return expr.NewCall(fn, t, c.args...), nil
	}
}
