// Package sqlerr is the error that every layer returns when MySQL has a number for the fault.
package sqlerr

import (
	"errors"
	"fmt"
)

// Error is a fault with MySQL's number and SQLSTATE.
type Error struct {
	Number  uint16
	State   string
	Message string
	cause   error
}

// New returns the error of that number. A %w in format keeps the cause for errors.Is and errors.As.
func New(number uint16, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Number: number, State: State(number), Message: err.Error(), cause: errors.Unwrap(err)}
}

func (e *Error) Error() string {
	return fmt.Sprintf("Error %d (%s): %s", e.Number, e.State, e.Message)
}

func (e *Error) Unwrap() error { return e.cause }

// Number returns the MySQL number in err's chain, or 0.
func Number(err error) uint16 {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Number
	}
	return 0
}

// State returns the SQLSTATE that MySQL sends with an error number.
func State(number uint16) string {
	switch number {
	case 1261, 1262, 1265, 1642:
		return "01000"
	case 1329, 1643:
		return "02000"
	case 1053, 1153:
		return "08S01"
	case 1312, 1314, 1336, 1415, 1845, 1846:
		return "0A000"
	case 1645:
		return "0K000"
	case 1339:
		return "20000"
	case 1222, 1241, 1242:
		return "21000"
	case 1058, 1136:
		return "21S01"
	case 1406:
		return "22001"
	case 1264, 1416, 1690, 3706:
		return "22003"
	case 1138, 1263:
		return "22004"
	case 1292, 1367:
		return "22007"
	case 1441:
		return "22008"
	case 1365:
		return "22012"
	case 3156:
		return "22018"
	case 3037:
		return "22023"
	case 3140, 3141, 3144, 3146, 3157, 3158:
		return "22032"
	case 3616:
		return "22S02"
	case 3617:
		return "22S03"
	case 3665:
		return "22035"
	case 1022, 1048, 1052, 1062, 1169, 1216, 1217, 1451, 1452, 1586:
		return "23000"
	case 1325, 1326:
		return "24000"
	case 1568:
		return "25001"
	case 1792:
		return "25006"
	case 1303:
		return "2F003"
	case 1321:
		return "2F005"
	case 1046:
		return "3D000"
	case 1213:
		return "40001"
	case 1044, 1049, 1055, 1056, 1057, 1059, 1061, 1063, 1064, 1065, 1066, 1067, 1068, 1069, 1070, 1071, 1072, 1073,
		1074, 1075, 1083, 1084, 1090, 1091, 1101, 1102, 1103, 1104, 1106, 1107, 1110, 1112, 1113, 1115, 1118, 1140,
		1148, 1149, 1166, 1170, 1171, 1172, 1176, 1231, 1232, 1234, 1235, 1239, 1248, 1250, 1253, 1280, 1286, 1304, 1305,
		1308, 1309, 1310, 1313, 1318, 1319, 1320, 1324, 1327, 1330, 1331, 1332, 1333, 1337, 1338, 1407, 1413, 1414,
		1425, 1426, 1427, 1439, 1461, 1582, 1583, 1687, 1701, 3143, 3149, 3152, 3153, 3154, 3165:
		return "42000"
	case 1050:
		return "42S01"
	case 1051, 1109, 1146:
		return "42S02"
	case 1082:
		return "42S12"
	case 1060:
		return "42S21"
	case 1054, 1247:
		return "42S22"
	case 1317:
		return "70100"
	case 1037, 1038:
		return "HY001"
	case 3548:
		return "SR001"
	}
	return "HY000"
}
