package app

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"billet/creator/links"
	"billet/internal/checkup"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/storetest"
	"billet/ticket"
)

func TestTheDoctorNamesAProcessWhoseClockIsOffAndOneThatIsGone(t *testing.T) {
	ahead := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(selfReport{Role: "redirector", Time: time.Now().Add(time.Hour), NotReady: "starting"})
	}))
	defer ahead.Close()
	stranger := httptest.NewServer(http.NotFoundHandler())
	defer stranger.Close()
	gone := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer gone.Close()
	c := Doctor{Ops: []string{stranger.URL, gone.URL}}
	c.Process.OpsListen = ahead.URL
	found := fmt.Sprint(c.Examine(t.Context()))
	for _, want := range []string{
		"{wrong clocks billet redirector at " + ahead.URL, "is not ready (starting)", "{wrong process " + gone.URL, "{unchecked process " + stranger.URL, "{unchecked settings",
	} {
		if !strings.Contains(found, want) {
			t.Errorf("%s lacks %q", found, want)
		}
	}
}

func TestTheDoctorLeavesBehindACheckThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan examination)
		defer close(release)
		found := examineAll(t.Context(), []part{
			{checkup.Schema, func(context.Context) examination { return <-release }},
			{checkup.Disk, func(context.Context) examination { return finds(checkup.Disk.Is(checkup.OK, "roomy")) }},
		}).findings
		if len(found) != 2 || found[0].Verdict != checkup.Wrong || found[1].Text != "roomy" {
			t.Errorf("got %v", found)
		}
	})
}

func TestACounterIsBehindOnlyIfAKeyAheadOfItWasGenerated(t *testing.T) {
	s, scrambler := storetest.SQLite(t), link.Scrambler{7}
	if _, err := store.Secrets.Add(t.Context(), s, store.Secret{Purpose: links.KeySecret, Value: scrambler[:]}); err != nil {
		t.Fatal(err)
	}
	for number, isCustom := range map[uint64]bool{105: false, 106: true} {
		l := storetest.NewLink()
		l.Ref, l.Custom = link.Ref{Key: scrambler.Key(number)}, isCustom
		if _, err := storetest.Put(t.Context(), s, l); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		next, pace uint64
		isBehind   bool
	}{{101, 0, true}, {107, 0, false}, {102, 0, false}, {101, 8, false}} {
		next := c.next
		found, err := countersBehind(t.Context(), s, links.Scrambled, func(context.Context) ([]ticket.CounterState, error) {
			next += c.pace
			return []ticket.CounterState{{Next: next - c.pace}}, nil
		})
		if err != nil || (len(found) > 0) != c.isBehind {
			t.Errorf("%+v: got %v, %v", c, found, err)
		}
	}
}
