package bind

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/function"
	"github.com/firndb/firn/internal/sqlerr"
	"github.com/firndb/firn/internal/types"
)

func (b *binder) cast(e *expr.Expr, to *ast.ConvertType) *expr.Expr {
	t := b.castType(to, e.Type.TextLength())
	switch {
	case t.Kind == types.Year && b.isArgument(e) && e.Type.IsString():
		e = expr.NewCast(e, types.BigInt)
	case t.Kind == types.Int || t.Kind == types.Uint || t.Kind == types.Year:
		e = b.inPlace(e, Place{Type: types.BigInt})
	case t.Kind == types.JSON:
		return function.ParseJSON(e)
	case t.IsString():
		return castText(e, t)
	case b.CutsFractions && t.IsTemporal() && t.Kind != types.Date:
		return function.CutFraction(e, t)
	}
	return expr.NewCast(e, t)
}

// castType returns the type that CAST names. length is that of a string for which it gives none.
func (b *binder) castType(to *ast.ConvertType, length int) (t types.Type) {
	switch name := strings.ToLower(to.Type); name {
	case "signed":
		t = types.BigInt
	case "unsigned":
		t = types.BigUint
	case "double", "real":
		t = types.Double
		if name == "real" && b.RealAsFloat {
			t.Kind = types.Float32
		}
	case "float":
		t.Kind = types.Float32
		if size(to.Length, 0) > 24 {
			t = types.Double
		}
	case "decimal":
		precision, scale := size(to.Length, 10), size(to.Scale, 0)
		if precision > types.MaxPrecision {
			fail(sqlerr.ErrTooBigPrecision, "Too-big precision %d specified for 'cast'. Maximum is %d.", precision,
				types.MaxPrecision)
		}
		if scale > types.MaxScale {
			fail(sqlerr.ErrTooBigScale, "Too big scale %d specified for column 'cast'. Maximum is %d.", scale,
				types.MaxScale)
		}
		if scale > precision {
			fail(sqlerr.ErrScaleAbovePrecision,
				"For float(M,D), double(M,D) or decimal(M,D), M must be >= D (column '').")
		}
		t = types.DecimalOf(precision, scale)
	case "date":
		t.Kind = types.Date
	case "year":
		t.Kind = types.Year
	case "datetime", "time":
		if size(to.Length, 0) > 6 {
			fail(sqlerr.ErrTooBigPrecision, "Too-big precision %d specified for 'cast'. Maximum is 6.",
				size(to.Length, 0))
		}
		t = types.Type{Kind: types.Datetime, Scale: uint8(size(to.Length, 0))}
		if name == "time" {
			t.Kind = types.Time
		}
	case "json":
		t.Kind = types.JSON
	case "binary":
		if to.Length == nil {
			return types.LongBlob
		}
		check(0, expr.CheckSize("cast_as_binary", float64(size(to.Length, 0))))
		return types.Type{Kind: types.Char, Length: uint32(size(to.Length, 0)), Collation: types.Binary}
	default:
		c := b.Collation
		if to.Charset != "" {
			c = b.charset(to.Charset)
		}
		return types.VarcharOf(size(to.Length, length), c)
	}
	return t
}

// castText casts to a string, whose collation then counts as a column's does.
func castText(e *expr.Expr, t types.Type) *expr.Expr {
	cast := expr.NewCast(function.InCharset(e, t.Collation), t)
	cast.Origin = expr.Implicit
	return cast
}

// charset returns a character set's default collation.
func (b *binder) charset(name string) *types.Collation {
	return check(types.DefaultCollationOf(name))
}

// collate binds COLLATE. In MySQL information_schema is in utf8mb3, so tools name its collations there.
func (b *binder) collate(e *expr.Expr, name string) *expr.Expr {
	id, err := sql.ParseCollation("", strings.ToLower(name), false)
	if err != nil {
		fail(sqlerr.ErrUnknownCollation, "Unknown collation: '%s'", name)
	}
	if !types.HasCollation(id) {
		unsupported("the collation " + name)
	}
	isLenient := !b.MySQLOnly || id.CharacterSet() == sql.CharacterSet_utf8mb3
	takesAnyCharset := e.Op == expr.Param || e.Op == expr.Column && b.infoSchemaColumns.Has(e) && isLenient
	if c := e.Type.Collation; c != nil && c.ID.CharacterSet() != id.CharacterSet() && !takesAnyCharset {
		fail(sqlerr.ErrCollationCharsetMismatch, "COLLATION '%s' is not valid for CHARACTER SET '%s'", name,
			c.ID.CharacterSet().Name())
	}
	return expr.NewCollate(e, types.CollationOf(id))
}

// introducedString binds _charset'text', whose bytes are in that character set.
func (b *binder) introducedString(charset string, e ast.Expr, s *scope) *expr.Expr {
	if c, ok := e.(*ast.CollateExpr); ok {
		return b.collate(b.introducedString(charset, c.Expr, s), c.Collation)
	}
	c, literal := b.charset(charset), b.scalar(e, s)
	if literal.Op != expr.Const || !literal.Type.IsString() {
		return expr.AsText(literal, c)
	}
	text := literal.Value.Str()
	if decoded, ok := c.Charset.Decode(text); ok && c != types.Binary {
		text = decoded
	}
	return expr.NewConst(types.StringValue(text), types.VarcharOf(len(text), c))
}
