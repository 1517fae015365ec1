package sweep

// FaultOf returns the name under which docs/compatibility.md lists a wrong answer of MySQL's, or "".
func FaultOf(s Statement, mysql Outcome) string {
	return ""
}
