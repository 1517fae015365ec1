package dialect

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestFeedWaitsForTheEndOfEachStatement(t *testing.T) {
	for _, c := range []struct {
		text string
		want []string // the line after which each statement comes, the line on which it begins, and its text
	}{
		{"SELECT 1; SELECT\n2;\n-- a;\nopen;\nopen",
			[]string{"1 1 SELECT 1", "2 1 SELECT\n2", "4 4 open", "end 5 open"}},
		{"SELECT ';\n'; /* a;\n*/\nDO 1;", []string{"2 1 SELECT ';\n'", "4 4 DO 1"}},
		{"DELIMITER $$\nDO 1;\nDO 2$$\nDELIMITER ;\nDO 3;", []string{"3 2 DO 1;\nDO 2", "5 5 DO 3"}},
		{"CREATE PROCEDURE p() BEGIN\nDO 1;\nEND\n;", []string{"4 1 CREATE PROCEDURE p() BEGIN\nDO 1;\nEND"}},
		{"/*!40101\nDO 1 */;", []string{"2 2 DO 1"}},
	} {
		var feed Feed
		var got []string
		drain := func(after string, ended bool) {
			for {
				statement, line := feed.Next(Mode{}, ended)
				if statement == "" {
					return
				}
				got = append(got, fmt.Sprint(after, " ", line, " ", statement))
			}
		}
		for i, line := range strings.Split(c.text, "\n") {
			feed.Add(line + "\n")
			drain(fmt.Sprint(i+1), false)
		}
		drain("end", true)
		if !slices.Equal(got, c.want) || feed.Pending() {
			t.Errorf("%q\n got %q\nwant %q", c.text, got, c.want)
		}
	}
}
