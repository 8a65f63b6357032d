package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
	"billet/test/testbed"
)

// restartCreators makes the creators drop the tickets that they hold.
func (f fixture) restartCreators() {
	f.Helper()
	for _, c := range f.Creators {
		c.Kill()
	}
	f.check(f.Start())
	f.transport.CloseIdleConnections()
}

func TestChaosCreatesRecoverFromCountersResetToZeroAndNoLinkChanges(t *testing.T) {
	testbed.NeedChaos(t)
	f := cluster(t)
	old := f.sharedLinks(2000)
	for _, m := range f.MySQL {
		f.check(m.Exec(testbed.Database, "TRUNCATE TABLE tickets"))
	}
	f.restartCreators()

	// No create fails or is retried; each has the creator's own 15 seconds.
	start := time.Now()
	made := f.member().createMany(200)
	raises, collisions := 0.0, 0.0
	for _, c := range f.Creators {
		raises += f.metric(c, "billet_ticket_raises_total")
		collisions += f.metric(c, "billet_key_collisions_total")
	}
	t.Logf("200 creates took %v, with %v collisions and %v raises", time.Since(start), collisions, raises)
	if raises == 0 || collisions >= float64(len(old))/2 {
		t.Errorf("%v raises and %v collisions: the creators tried the used keys one by one, and did not raise the counters past them", raises, collisions)
	}
	f.expectDistinctKeys(slices.Concat(old, made))
	f.viaNewRedirector().allRedirect(old)
}

func TestCreatesGoOnWithOneMySQLServerOrTicketServiceKilled(t *testing.T) {
	f := cluster(t)
	u := f.member()
	for i := range 2 {
		f.restartCreators()
		f.MySQL[i].Kill()
		f.Tickets[i].Kill()
		survivor := fmt.Sprintf(`billet_tickets_issued_total{server="%s"}`, []string{"even", "odd"}[i])
		before := f.metric(f.Tickets[1-i], survivor)
		u.createMany(100)
		if issued := f.metric(f.Tickets[1-i], survivor) - before; issued < 50 {
			t.Errorf("the surviving server issued only %v tickets", issued)
		}
	}
}

func TestRedirectsNeedCassandraAlone(t *testing.T) {
	f := cluster(t)
	links, u := f.sharedLinks(300), f.member()
	f.restartCreators()
	for i := range 2 {
		f.MySQL[i].Kill()
	}
	// Once the tickets that the creators hold are used, only creates that need one fail.
	f.eventually(time.Minute, func() error {
		a := u.call("POST", "/links", `{"url":"example.com","reuse":false}`)
		if a.status != http.StatusServiceUnavailable || a.header.Get("Retry-After") == "" || strings.Contains(a.body, "127.0.0.1") {
			return fmt.Errorf("got %+v", a)
		}
		return nil
	})
	u.create(client.CreateRequest{URL: "example.com", Key: unique()})

	for _, p := range slices.Concat(f.Tickets, f.Creators) {
		p.Kill()
	}
	f.viaNewRedirector().allRedirect(links)
}
