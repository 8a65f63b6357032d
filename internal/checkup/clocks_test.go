package checkup

import (
	"strings"
	"testing"
	"time"
)

func TestClocksAreWrongOnlyIfASlowAnswerCannotExplainIt(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		clocks  []Clock
		verdict Verdict
		text    string
	}{
		{nil, Unchecked, "no other machine"},
		{[]Clock{{"a", 1800 * ms, 1900 * ms}}, OK, ""},
		{[]Clock{{"a", -3100 * ms, -3000 * ms}}, Wrong, "this machine is 3s ahead of a"},
		{[]Clock{{"a", -1500 * ms, -1500 * ms}, {"b", 1500 * ms, 1500 * ms}}, Wrong, "b is 3s ahead of a"},
		{[]Clock{{"a", 0, 3000 * ms}}, Unchecked, "too slow"},
	} {
		if got := CompareClocks(c.clocks); got.Verdict != c.verdict || !strings.Contains(got.Text, c.text) {
			t.Errorf("%v: got %v", c.clocks, got)
		}
	}
}
