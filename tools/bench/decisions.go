package main

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"billet/internal/link"
	"billet/internal/store/cassandra"
)

// decisions compares links that have rules or a limit with plain ones.
func (b *bench) decisions() error {
	plainCfg, plain, err := b.sharedLinks(uncachedLinks)
	if err != nil {
		return err
	}
	// A plain link must not pay for the options that it lacks.
	const allowance = 0.03
	if err := b.releasedCached("a plain link", allowance, plainCfg, plain, "--no-clicks"); err != nil {
		return err
	}
	if err := b.fiveRules(plainCfg, plain); err != nil {
		return err
	}
	return b.limitedLink(plain[0])
}

// storeWithOptions stores a copy of each link in a keyspace of its own.
func (b *bench) storeWithOptions(keyspace string, links []link.Link, options func(link.Link) link.Options) (cassandra.Config, error) {
	cfg, err := b.keyspace(keyspace)
	if err != nil {
		return cfg, err
	}
	store, err := b.openStore(cfg)
	if err != nil {
		return cfg, err
	}
	err = b.inParallel(len(links), func(i int) error {
		l := links[i]
		l.Options = options(l)
		_, err := store.Commit(b.ctx, link.Link{}, l)
		return err
	})
	return cfg, errors.Join(err, store.Close())
}

// fiveRules has the two that can match come last, so that every visitor is tried against at least four.
func (b *bench) fiveRules(plainCfg cassandra.Config, links []link.Link) error {
	rulesCfg, err := b.storeWithOptions("rules", links, func(l link.Link) link.Options {
		return link.Options{Rules: []link.Rule{
			{If: link.Condition{Countries: []string{"DE", "AT", "CH"}}, URL: l.URL + "&edition=de"},
			{If: link.Condition{Languages: []string{"fr", "es"}}, URL: l.URL + "&edition=fr"},
			{If: link.Condition{Query: map[string]string{"beta": "1"}, After: link.Now()}, URL: l.URL + "&edition=beta"},
			{If: link.Condition{Systems: []string{"ios"}}, URL: l.URL + "&edition=ios"},
			{If: link.Condition{Systems: []string{"android"}, Devices: []string{"mobile"}}, URL: l.URL + "&edition=android"},
		}}
	})
	if err != nil {
		return err
	}
	load, err := b.newPinnedLoad(links, zipf(len(links)), keptAlive)
	if err != nil {
		return err
	}
	var sides []*loadedServer
	for _, cfg := range []cassandra.Config{rulesCfg, plainCfg} {
		redirector, err := b.warmRedirector(b.Binary, cfg, links, "--no-clicks", "--trusted-proxy", "127.0.0.1", "--country-header", "CF-IPCountry")
		if err != nil {
			return err
		}
		defer redirector.Kill()
		sides = append(sides, underLoad(redirector, load))
	}
	r := result{name: "CPU a redirect with five rules", against: "a plain link", target: 1.15}
	return b.withCassandraPinned(func() error { return b.compareCPU(r, b.rounds, b.releasedDuration(), sides[0], sides[1]) })
}

// placeholders fills one from the query and one from the path. A path could be a longer key, which
// the redirector looks for once a second, so its cost depends on how often the same path comes.
func (b *bench) placeholders() error {
	plainCfg, links, err := b.sharedLinks(uncachedLinks)
	if err != nil {
		return err
	}
	templates := slices.Clone(links)
	for i := range templates {
		templates[i].URL += "&item={path}{query.item}"
	}
	cfg, err := b.storeWithOptions("placeholders", templates, func(link.Link) link.Options { return link.Options{Placeholders: true} })
	if err != nil {
		return err
	}
	plain, err := b.warmRedirector(b.Binary, plainCfg, links, "--no-clicks")
	if err != nil {
		return err
	}
	defer plain.Kill()
	filling, err := b.warmRedirector(b.Binary, cfg, visitedWith(links, "?item=ABC-123"), "--no-clicks")
	if err != nil {
		return err
	}
	defer filling.Kill()
	const hotLinks = 20
	for _, c := range []struct {
		name, visit string
		links       []link.Link
	}{{"the query", "?item=ABC-123", links}, {"the path, 20 hot paths", "/ABC-123", links[:hotLinks]}, {"the path, the Zipf mix", "/ABC-123", links}} {
		filledLoad, filledErr := b.newPinnedLoad(visitedWith(c.links, c.visit), zipf(len(c.links)), keptAlive)
		plainLoad, plainErr := b.newPinnedLoad(c.links, zipf(len(c.links)), keptAlive)
		if err := errors.Join(filledErr, plainErr); err != nil {
			return err
		}
		r := result{name: "CPU a redirect with a placeholder from " + c.name, against: "a plain link", target: 1.15}
		err := b.withCassandraPinned(func() error {
			return b.compareCPU(r, b.rounds, b.releasedDuration(), underLoad(filling, filledLoad), underLoad(plain, plainLoad))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// visitedWith returns what is asked of the links with placeholders, and where that must lead.
func visitedWith(links []link.Link, visit string) []link.Link {
	visits := slices.Clone(links)
	for i := range visits {
		visits[i].Key += visit
		visits[i].URL += "&item=ABC-123"
	}
	return visits
}

// limitedLink measures one link with a limit, for a lone visitor and for a crowd.
func (b *bench) limitedLink(limited link.Link) error {
	plain := limited
	plain.Key, plain.ID = "plain", link.NewID()
	cfg, err := b.storeWithOptions("limited", []link.Link{limited, plain}, func(l link.Link) link.Options {
		if l.ID == plain.ID {
			return link.Options{}
		}
		return link.Options{MaxVisits: link.MaxVisitLimit}
	})
	if err != nil {
		return err
	}
	redirector, err := b.prepareRedirector(b.Binary, cfg)
	if err != nil {
		return err
	}
	defer redirector.Kill()
	if err := redirector.Start(); err != nil {
		return err
	}

	transport := new(http.Transport)
	defer transport.CloseIdleConnections()
	var alone []func() (float64, error)
	var crowds []workload
	for _, l := range []link.Link{limited, plain} {
		load, err := b.newLoad(1000, []link.Link{l}, func() int { return 0 }, keptAlive)
		if err != nil {
			return err
		}
		crowds = append(crowds, load.on(redirector.Public))
		alone = append(alone, meanMillis(func(int) error { return b.visit(transport, http.MethodGet, redirector.Public, l) }))
	}
	err = b.recordRounds(result{name: "Visits to one link with a limit", unit: "/s", against: "a plain link"}, b.rounds, func(int) (pair, error) {
		return alternateRates(b.releasedDuration(), time.Second, crowds[0], crowds[1])
	})
	if err != nil {
		return err
	}
	return b.compare(result{name: "A lone visit to a link with a limit", unit: "ms", against: "a plain link"}, b.rounds, alone[0], alone[1])
}
