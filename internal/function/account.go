package function

import (
	"github.com/firndb/firn/internal/expr"
	"github.com/firndb/firn/internal/types"
)

// Firn has no accounts, so these functions give constants.

func sessionUser(*call) (*expr.Expr, error) {
	return expr.NewConst(types.StringValue("root@localhost"), types.VarcharOf(288, types.Default)), nil
}

// passwordStrength is VALIDATE_PASSWORD_STRENGTH in a MySQL without that component: 0 for any password.
func passwordStrength(c *call) (*expr.Expr, error) {
	return expr.NewCase(expr.NewIsNull(c.args[0]), expr.Null, expr.NewInt(0))
}
