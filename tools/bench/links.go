package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"billet/internal/clickid"
	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/cassandra"
	"billet/test/testbed"
)

const (
	manyLinks, fewLinks = 100_000, 20_000
	targetPrefix        = "https://www.example.com/articles/"
)

// linkSet is the links in a keyspace, as visitors ask for them.
type linkSet struct {
	cfg   cassandra.Config
	links []link.Link
}

// storeInKeyspace stores links in a new keyspace.
func (b *bench) storeInKeyspace(name string, links []link.Link) (linkSet, error) {
	cfg, err := b.keyspace(name)
	if err != nil {
		return linkSet{}, err
	}
	s, err := b.openStore(cfg)
	if err != nil {
		return linkSet{}, err
	}
	return linkSet{cfg, links}, errors.Join(b.storeLinks(s, links), s.Close())
}

// storeLinks also does what a store's first creator would, so that redirectors can sign click ids.
// A link's key may end in the channel by which it is visited, which is not stored.
func (b *bench) storeLinks(s store.Store, links []link.Link) error {
	b.logf("Storing %d links", len(links))
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // never fails
	if _, err := store.ClickSecrets.Add(b.ctx, s, store.Secret{Purpose: clickid.SecretName, Value: secret}); err != nil {
		return err
	}
	return b.inParallel(len(links), func(i int) error {
		l := links[i]
		l.Key = strings.TrimSuffix(l.Key, link.WithChannel("", channel))
		_, err := s.Commit(b.ctx, link.Link{}, l)
		return err
	})
}

// mixedLinks are those of a site that uses Billet's features. One in five has a feature, and each has the same share.
func mixedLinks(n int) []link.Link {
	features := []func(*link.Link){withFiveRules, withSplit, withCard, withClickID, withChannel}
	links := sampleLinks(n)
	for i := range n / 5 {
		features[i%len(features)](&links[5*i+2])
	}
	return links
}

// sampleLinks have the keys of a real Billet, and targets of about 100 bytes.
func sampleLinks(n int) []link.Link {
	links := make([]link.Link, 0, n)
	// The keys of an nginx map may not differ by case alone.
	taken := map[string]bool{}
	for ticket := uint64(1); len(links) < n; ticket++ {
		key := link.Scrambler{}.Key(ticket)
		if taken[strings.ToLower(key)] {
			continue
		}
		taken[strings.ToLower(key)] = true
		target := fmt.Sprintf("%s%d/a-headline-of-ordinary-length?utm_source=newsletter&utm_medium=email", targetPrefix, ticket)
		links = append(links, link.Link{
			Ref: link.Ref{Key: key}, Settings: link.Settings{URL: target, Status: link.DefaultStatus},
			ID: link.NewID(), Version: 1, Owner: fmt.Sprint("owner", ticket%10), CreatedAt: link.Now(), UpdatedAt: link.Now(),
		})
	}
	return links
}

func (b *bench) startAndVisitAll(redirector *testbed.Billet, links []link.Link) error {
	if err := redirector.Start(); err != nil {
		return err
	}
	return b.visitAll(redirector.Public, links)
}

// visitAll checks that a server sends every key to its own target. It uses HEAD, which counts no click.
func (b *bench) visitAll(server string, links []link.Link) error {
	transport := &http.Transport{MaxIdleConnsPerHost: connections}
	defer transport.CloseIdleConnections()
	return b.inParallel(len(links), func(i int) error { return b.visit(transport, http.MethodHead, server, links[i]) })
}

func (b *bench) visit(transport http.RoundTripper, method, server string, l link.Link) error {
	got, err := testbed.Visit(b.ctx, transport, method, server+"/"+l.Key)
	if err == nil && (got.Status != http.StatusFound || !leadsTo(l, got.Location)) {
		err = fmt.Errorf("%s/%s gave %d %q", server, l.Key, got.Status, got.Location)
	}
	return err
}

// leadsTo reports whether a link may send a visitor who meets no rule to that location.
func leadsTo(l link.Link, location string) bool {
	switch {
	case len(l.Split) > 0:
		return slices.ContainsFunc(l.Split, func(v link.Variant) bool { return v.URL == location })
	case l.TrackConversions:
		return strings.HasPrefix(location, l.URL+"&"+clickid.Parameter+"=")
	}
	return location == strings.Replace(l.URL, placeholders, item, 1)
}
