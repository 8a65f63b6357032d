package main

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"billet/test/testbed"
)

var bed *testbed.Bed

func TestMain(m *testing.M) { testbed.Main(m, &bed) }

func TestTheShortFormLosesNothing(t *testing.T) {
	testbed.NeedServers(t)
	short := plan{links: 400, rate: 100, hold: 3 * time.Second, chosen: func(f fault) bool { return f.short }}
	if err := short.run(t.Context(), bed, t.Output()); err != nil {
		t.Fatal(err)
	}
}

func TestTheLedgerJudgesAnswers(t *testing.T) {
	l := newLedger()
	tell := func(key, target string, outcome error) {
		if sent, err := l.change(key, target, func() error { return outcome }); !sent || !errors.Is(err, outcome) {
			t.Fatalf("%s: sent %t, %v", key, sent, err)
		}
	}
	for _, key := range []string{"plain", "edited", "unsure", "deleted"} {
		l.created(key, "old")
	}
	tell("edited", "new", nil)
	tell("unsure", "new", errors.New("no answer"))
	tell("deleted", "", nil)

	old, fresh, gone := answer{http.StatusFound, "old"}, answer{http.StatusFound, "new"}, answer{status: http.StatusGone}
	for _, c := range []struct {
		key   string
		after time.Duration
		got   answer
		want  verdict
	}{
		{"plain", 0, old, right},
		{"plain", 0, answer{}, unavailable},
		{"plain", 0, answer{status: http.StatusServiceUnavailable}, unavailable},
		{"plain", 0, answer{status: http.StatusNotFound}, wrong},
		{"plain", 0, gone, wrong},
		{"plain", 0, fresh, wrong},
		{"edited", -time.Minute, old, right},
		{"edited", time.Minute, old, late},
		{"edited", time.Minute, fresh, right},
		{"unsure", time.Minute, old, right},
		{"unsure", time.Minute, fresh, right},
		{"deleted", time.Minute, gone, right},
		{"deleted", time.Minute, old, late},
		{"deleted", time.Minute, answer{status: http.StatusNotFound}, wrong},
	} {
		l.violations = nil
		if got := l.judge(c.key, time.Now().Add(c.after), c.got); got != c.want || (got == wrong) != (len(l.violations) == 1) {
			t.Errorf("%+v: got %v, with %q", c, got, l.violations)
		}
	}

	l.violations = nil
	l.created("plain", "another")
	l.settle("edited", old)
	l.settle("plain", answer{})
	l.settle("plain", old)
	if len(l.violations) != 3 {
		t.Errorf("a key given twice, a lost edit and no answer gave %q", l.violations)
	}
}
