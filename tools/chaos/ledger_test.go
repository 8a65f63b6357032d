package main

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"billet/test/testbed"
)

func TestTheLedgerJudgesAnswers(t *testing.T) {
	l := newLedger()
	change := func(key, target string, outcome error) {
		if sent, err := l.change(key, target, func() error { return outcome }); !sent || !errors.Is(err, outcome) {
			t.Fatalf("%s: sent %t, %v", key, sent, err)
		}
	}
	for _, key := range []string{"plain", "edited", "unsure", "deleted"} {
		l.created(key, "old")
	}
	change("edited", "new", nil)
	change("unsure", "new", errors.New("no answer"))
	change("deleted", "", nil)

	old, fresh, gone := redirectTo("old"), redirectTo("new"), testbed.Answer{Status: http.StatusGone}
	for _, c := range []struct {
		key   string
		after time.Duration
		got   testbed.Answer
		want  verdict
	}{
		{"plain", 0, old, right},
		{"plain", 0, testbed.Answer{}, unavailable},
		{"plain", 0, testbed.Answer{Status: http.StatusServiceUnavailable}, unavailable},
		{"plain", 0, testbed.Answer{Status: http.StatusNotFound}, wrong},
		{"plain", 0, gone, wrong},
		{"plain", 0, fresh, wrong},
		{"edited", -time.Minute, old, right},
		{"edited", time.Minute, old, late},
		{"edited", time.Minute, fresh, right},
		{"unsure", time.Minute, old, right},
		{"unsure", time.Minute, fresh, right},
		{"deleted", time.Minute, gone, right},
		{"deleted", time.Minute, old, late},
		{"deleted", time.Minute, testbed.Answer{Status: http.StatusNotFound}, wrong},
	} {
		l.violations = nil
		if got := l.judge(c.key, time.Now().Add(c.after), c.got); got != c.want || (got == wrong) != (len(l.violations) == 1) {
			t.Errorf("%+v: got %v, with %q", c, got, l.violations)
		}
	}

	l.violations = nil
	l.created("plain", "another")
	l.judgeAtRest("edited", old)
	l.judgeAtRest("plain", testbed.Answer{})
	l.judgeAtRest("plain", old)
	if len(l.violations) != 3 {
		t.Errorf("a key given twice, a lost edit and no answer gave %q", l.violations)
	}
}
