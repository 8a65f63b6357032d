package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store/cassandra"
	"billet/internal/testbed"
)

const (
	redirectLinks = 100_000
	targetPrefix  = "https://www.example.com/articles/"

	// The server has one core to itself, and wrk and Cassandra share another.
	serverCore, loadCore = "0", "1"
)

// contender is a server under wrk.
type contender struct {
	*testbed.Process
	url string
}

// redirects compares the CPU that a redirector and nginx spend on a request.
func (b *bench) redirects() error {
	if runtime.NumCPU() < 2 {
		return errors.New("two cores are needed")
	}
	links := sampleLinks(redirectLinks)
	cfg, err := b.keyspace("redirects")
	if err != nil {
		return err
	}
	b.say("Storing %d links", len(links))
	if err := b.seed(cfg, links); err != nil {
		return err
	}
	nginx, err := b.nginx(links)
	if err != nil {
		return err
	}
	defer nginx.Kill()
	redirector, err := b.warmRedirector(cfg, links, "--no-clicks")
	if err != nil {
		return err
	}
	defer redirector.Kill()
	if err := b.visitAll(nginx.url, links); err != nil {
		return fmt.Errorf("nginx: %w", err)
	}
	unpin, err := b.pinCassandra()
	if err != nil {
		return err
	}

	ours := contender{redirector.Process, redirector.Public}
	for _, c := range []struct {
		name      string
		keepAlive bool
		target    float64
	}{{"kept-alive", true, 1.15}, {"new-connection", false, 1.3}} {
		load, err := b.newLoad(links, c.keepAlive)
		if err != nil {
			return err
		}
		err = b.compare(row{name: "CPU a redirect, --no-clicks, " + c.name, unit: "µs", against: "nginx", target: c.target}, b.rounds,
			func() (float64, error) { return load.cpuPerRequest(ours, b.duration) },
			func() (float64, error) { return load.cpuPerRequest(nginx, b.duration) })
		if err := errors.Join(err, b.profile(c.name, redirector, load)); err != nil {
			return err
		}
	}
	redirector.Kill()
	if err := unpin(); err != nil {
		return err
	}
	return b.withClicks(cfg, links, nginx)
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

// each runs n jobs, 64 at a time, until one fails.
func (b *bench) each(n int, job func(i int) error) error {
	group, ctx := errgroup.WithContext(b.ctx)
	group.SetLimit(64)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return job(i) })
	}
	return errors.Join(group.Wait(), b.ctx.Err())
}

func (b *bench) seed(cfg cassandra.Config, links []link.Link) error {
	s, err := b.open(cfg)
	if err != nil {
		return err
	}
	return errors.Join(b.each(len(links), func(i int) error {
		_, err := s.PutLink(b.ctx, links[i])
		return err
	}), s.Close())
}

func (b *bench) warmRedirector(cfg cassandra.Config, links []link.Link, flags ...string) (*testbed.Billet, error) {
	r, err := b.Billet("redirector", append(flags, "--cassandra", cfg.Hosts, "--keyspace", cfg.Keyspace)...)
	if err != nil {
		return nil, err
	}
	r.Pin(serverCore)
	if err := r.Start(); err != nil {
		return nil, err
	}
	b.say("Warming the cache")
	return r, b.visitAll(r.Public, links)
}

// visitAll checks that a server sends every key to its own target.
func (b *bench) visitAll(server string, links []link.Link) error {
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	defer transport.CloseIdleConnections()
	return b.each(len(links), func(i int) error {
		req, err := http.NewRequestWithContext(b.ctx, http.MethodHead, server+"/"+links[i].Key, nil)
		if err != nil {
			return err
		}
		resp, err := transport.RoundTrip(req)
		if err != nil {
			return err
		}
		if got := resp.Header.Get("Location"); resp.StatusCode != http.StatusFound || got != links[i].URL {
			err = fmt.Errorf("%s gave %s %q", req.URL, resp.Status, got)
		}
		return errors.Join(err, resp.Body.Close())
	})
}

// pinCassandra keeps the node's housekeeping off the server's core.
func (b *bench) pinCassandra() (undo func() error, err error) {
	node, err := b.node()
	if err != nil {
		return nil, err
	}
	pin := func(cores string) error {
		_, err := b.Output("taskset", "--all-tasks", "--cpu-list", "--pid", cores, fmt.Sprint(node.Nodes[0].PID()))
		return err
	}
	return func() error { return pin(fmt.Sprint("0-", runtime.NumCPU()-1)) }, pin(loadCore)
}

func (b *bench) profile(name string, r *testbed.Billet, l load) error {
	if b.profiles == "" {
		return nil
	}
	var group errgroup.Group
	group.Go(func() error {
		profile, err := r.Get("/debug/pprof/profile?seconds=10")
		return errors.Join(err, os.WriteFile(filepath.Join(b.profiles, name+".pprof"), []byte(profile), 0o644))
	})
	_, err := l.run(r.Public, 10*time.Second)
	return errors.Join(err, group.Wait())
}
