package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"billet/client"
)

const (
	visitLimit = 10
	// racingVisitors come at the same moment, through the load balancer, so that both redirectors compete.
	racingVisitors = 4
)

// limitedLinks is the part of the ledger for links with a limit on visits. Visitors go to one until it is used up.
type limitedLinks struct {
	mu       sync.Mutex
	all      []*limitedLink
	needsNew bool
}

type limitedLink struct {
	client.Link
	admitted int64
}

// visitLimited sends a few visitors to the newest limited link, and first makes one if need be.
func (t *traffic) visitLimited() {
	l := t.currentLimited()
	if l == nil {
		return
	}
	var visitors sync.WaitGroup
	for range racingVisitors {
		visitors.Go(func() {
			got := visit(t.ctx, t.public, l.Key)
			t.limited.mu.Lock()
			defer t.limited.mu.Unlock()
			switch {
			case got == redirectTo(l.URL):
				l.admitted++
			case got.Status == http.StatusGone:
				t.limited.needsNew = t.limited.needsNew || l == t.limited.all[len(t.limited.all)-1]
			case got.Status != 0 && got.Status < http.StatusInternalServerError:
				t.ledger.addViolation(fmt.Sprintf("the limited link %s answered %d %q", l.Key, got.Status, got.Location))
			}
		})
	}
	visitors.Wait()
}

func (t *traffic) currentLimited() *limitedLink {
	t.limited.mu.Lock()
	defer t.limited.mu.Unlock()
	if t.limited.needsNew {
		t.limited.needsNew = false
		t.limited.mu.Unlock()
		made, err := t.api.Create(t.ctx, client.CreateRequest{URL: t.newTarget(), MaxVisits: visitLimit})
		t.limited.mu.Lock()
		if t.limited.needsNew = err != nil; err == nil {
			t.limited.all = append(t.limited.all, &limitedLink{Link: made})
		}
	}
	if t.limited.all == nil {
		return nil
	}
	return t.limited.all[len(t.limited.all)-1]
}

// auditLimited fails if a link admitted more visitors than it has counted, and so more than its limit.
func (t *traffic) auditLimited(out io.Writer) error {
	var admitted, spent int64
	for _, l := range t.limited.all {
		stored, err := t.api.Get(t.ctx, l.Ref())
		if err != nil {
			return err
		}
		counted := visitLimit - *stored.VisitsLeft
		if l.admitted > counted {
			return fmt.Errorf("%s has a limit of %d, counted %d visits, and admitted %d", l.Key, visitLimit, counted, l.admitted)
		}
		admitted, spent = admitted+l.admitted, spent+counted
	}
	if admitted == 0 {
		return errors.New("no link with a limit admitted anyone")
	}
	fmt.Fprintf(out, "%d links with a limit of %d admitted %d visitors, and none too many. %d more visits were spent on visitors who got an error.\n",
		len(t.limited.all), visitLimit, admitted, spent-admitted)
	return nil
}
