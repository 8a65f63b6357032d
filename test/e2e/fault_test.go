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

func (w world) allLead(links []client.Link) {
	w.Helper()
	w.inParallel(len(links), 16, func(i int) error { return w.leads(links[i]) })
}

// cold is the same world, visited through a new redirector that has nothing cached.
func (w world) cold() world {
	w.Helper()
	r := w.role("redirector", "--cassandra", w.Cassandra.Hosts())
	w.check(r.Start())
	return w.through(r)
}

// restartCreators makes them drop the tickets that they hold.
func (w world) restartCreators() {
	w.Helper()
	for _, c := range w.Creators {
		c.Kill()
	}
	w.check(w.Start())
}

func TestCreatesRecoverFromCountersResetToZeroAndNoLinkChanges(t *testing.T) {
	w := cluster(t)
	old := w.stock().links
	for _, m := range w.MySQL {
		w.check(m.Exec(testbed.Database, "TRUNCATE TABLE tickets"))
	}
	w.restartCreators()

	// No create fails or is retried; each has the creator's own 15 seconds.
	start := time.Now()
	fresh := w.member().many(200)
	raises, collisions := 0.0, 0.0
	for _, c := range w.Creators {
		raises += w.metric(c, "billet_ticket_raises_total")
		collisions += w.metric(c, "billet_key_collisions_total")
	}
	t.Logf("200 creates took %v, with %v collisions and %v raises", time.Since(start), collisions, raises)
	if raises == 0 || collisions >= float64(len(old))/2 {
		t.Errorf("%v raises and %v collisions: the counters were walked, not raised", raises, collisions)
	}
	w.distinct(slices.Concat(old, fresh))
	w.cold().allLead(old)
}

func TestCreatesGoOnWithOneMySQLServerOrTicketServiceKilled(t *testing.T) {
	w := cluster(t)
	u := w.member()
	for i := range 2 {
		w.restartCreators()
		w.MySQL[i].Kill()
		w.Tickets[i].Kill()
		survivor := fmt.Sprintf(`billet_tickets_issued_total{server="%s"}`, []string{"even", "odd"}[i])
		before := w.metric(w.Tickets[1-i], survivor)
		u.many(100)
		if issued := w.metric(w.Tickets[1-i], survivor) - before; issued < 50 {
			t.Errorf("the surviving server issued only %v tickets", issued)
		}
	}
}

func TestRedirectsNeedCassandraAlone(t *testing.T) {
	w := cluster(t)
	links, u := w.stock().links, w.member()
	w.restartCreators()
	for i := range 2 {
		w.MySQL[i].Kill()
	}
	// Once the tickets in hand are used, only creates that need one fail.
	w.eventually(time.Minute, func() error {
		a := u.call("POST", "/links", `{"url":"example.com","reuse":false}`)
		if a.status != http.StatusServiceUnavailable || a.header.Get("Retry-After") == "" || strings.Contains(a.body, "127.0.0.1") {
			return fmt.Errorf("got %+v", a)
		}
		return nil
	})
	u.create(client.CreateRequest{URL: "example.com", Key: unique()})

	for _, p := range slices.Concat(w.Tickets, w.Creators) {
		p.Kill()
	}
	w.cold().allLead(links)
}
