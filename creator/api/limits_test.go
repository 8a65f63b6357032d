package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"billet/client"
	"billet/creator"
	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/internal/account"
)

func TestReadsHaveARateLimitThatSparesAdmins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, func(c *creator.Config) { _ = c.ReadRateLimit.UnmarshalText([]byte("2/m")) })
		_, secret, err := s.Tokens.Create(t.Context(), creatortest.Admin(), auth.TokenRequest{Owner: "shop", Role: account.Member})
		s.Check(err)
		for _, want := range []int{http.StatusOK, http.StatusOK, http.StatusTooManyRequests} {
			if member, admin := s.send("GET", "/links", "", "Authorization", "Bearer "+secret), s.send("GET", "/links", ""); member.Code != want || admin.Code != http.StatusOK {
				t.Errorf("the member got %d, want %d; the admin got %d", member.Code, want, admin.Code)
			}
		}
	})
}

// stalledReader is a caller who takes no answer until the test ends.
type stalledReader struct {
	*httptest.ResponseRecorder
	offered chan<- int
	leave   <-chan struct{}
}

func (r stalledReader) Write(answer []byte) (int, error) {
	if r.Code != http.StatusOK {
		r.offered <- 0
		return r.ResponseRecorder.Write(answer)
	}
	r.offered <- len(answer)
	<-r.leave
	return len(answer), nil
}

func TestCallersWhoNeverReadHoldBoundedMemoryAndShutOutNoSmallAnswer(t *testing.T) {
	const budget, uncounted = 64 << 20, 64 << 10
	s := newServer(t)
	for i := range 100 {
		s.Create(creatortest.To(fmt.Sprint("example.com/", i, strings.Repeat("x", 8000))))
	}
	offered, leave := make(chan int), make(chan struct{})
	defer close(leave)
	held, callers := 0, 0
	for size := 1; size > 0; callers++ {
		r := httptest.NewRequestWithContext(t.Context(), "GET", "/api/v1/links?limit=100", nil)
		r.Header.Set("Authorization", "Bearer "+creatortest.AdminToken)
		go s.handler.ServeHTTP(stalledReader{httptest.NewRecorder(), offered, leave}, r)
		size = <-offered
		if held += size; held > budget+(callers+1)*uncounted {
			t.Fatalf("%d callers hold %d bytes", callers, held)
		}
	}
	if held < budget/2 {
		t.Errorf("a caller was refused with only %d bytes held", held)
	}
	if p := decode[client.Problem](s, s.send("GET", "/links?limit=100", ""), http.StatusServiceUnavailable); !strings.Contains(p.Detail, "large answers") {
		t.Errorf("got %+v", p)
	}
	if w := s.send("GET", "/links?limit=2", ""); w.Code != http.StatusOK {
		t.Errorf("a small list got %d", w.Code)
	}
}
