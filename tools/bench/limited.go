package main

import (
	"net/http"
	"time"

	"billet/internal/link"
)

// limitedLink measures one link with a limit, for a lone visitor and for a crowd.
func (b *bench) limitedLink() error {
	links := sampleLinks(2)
	links[0].MaxVisits = link.MaxVisitLimit
	set, err := b.storeInKeyspace("limited", links)
	if err != nil {
		return err
	}
	redirector, err := b.startRedirector(set.cfg)
	if err != nil {
		return err
	}
	defer redirector.Kill()

	transport := new(http.Transport)
	defer transport.CloseIdleConnections()
	var alone []func() (float64, error)
	var crowds []workload
	for _, l := range links {
		load, err := b.newLoad(visitorCount, []link.Link{l}, func() int { return 0 }, keptAlive)
		if err != nil {
			return err
		}
		crowds = append(crowds, load.on(redirector.Public))
		alone = append(alone, meanMillis(func(int) error { return b.visit(transport, http.MethodGet, redirector.Public, l) }))
	}
	err = b.recordRounds(result{name: "Visits to one link with a limit", unit: "/s", against: "a plain link"}, b.rounds, func(int) (pair, error) {
		return alternateRates(b.duration, time.Second, crowds[0], crowds[1])
	})
	if err != nil {
		return err
	}
	return b.compare(result{name: "A lone visit to a link with a limit", unit: "ms", against: "a plain link"}, b.rounds, alone[0], alone[1])
}
