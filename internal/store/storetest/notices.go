package storetest

import (
	"testing"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

func testNotices(t *testing.T, s store.Store) {
	from := link.Now()
	var want []link.Notice
	for i, subject := range []link.Subject{link.AboutLink, link.AboutDomain, link.AboutBlock} {
		n := link.Notice{ID: link.NewID(), Subject: subject, Name: "go.example/é", Version: int64(i)}
		must(t, s.PublishNotice(t.Context(), n))
		want = append(want, n)
	}
	got, err := s.Notices(t.Context(), from, from.Add(3*time.Minute), 10)
	if err != nil || len(got) != len(want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
	for i := range want {
		want[i].At = got[i].At // the store sets it
		if got[i].At.After(time.Now()) {
			t.Errorf("notice %d is from the future, %v", i, got[i].At)
		}
	}
	wantResult(t, want)(got, nil)
	wantResult(t, want[:2])(s.Notices(t.Context(), from, time.Now(), 2))
	wantResult[[]link.Notice](t, nil)(s.Notices(t.Context(), want[2].At.Add(time.Millisecond), from.Add(time.Minute), 10))
}
