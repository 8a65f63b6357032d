package deploy_test

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
	"billet/test/testbed"
)

func addressesOf(processes []*testbed.Billet, listener func(*testbed.Billet) string) string {
	var addresses []string
	for _, p := range processes {
		addresses = append(addresses, strings.TrimPrefix(listener(p), "http://"))
	}
	return strings.Join(addresses, " ")
}

// caddy prepares a real Caddy with the shipped file, in front of the cluster. It gets its certificates from Pebble.
func (s fixture) caddy() (caddy *testbed.Process, httpsPort int, visitors http.RoundTripper) {
	program, findErr := bed.Conda("caddy=2.11", "caddy")
	dir, dirErr := bed.Folder("caddy")
	httpPort, httpsPort := bed.Port(), bed.Port()
	pebble, err := bed.Pebble(testbed.PebbleOptions{HTTPPort: httpPort, TLSPort: httpsPort})
	check(s.T, errors.Join(findErr, dirErr, err))
	s.Cleanup(pebble.Kill)

	// The file is as shipped, but for what keeps Caddy on loopback, off the standard ports, and with the test's authority.
	// HTTP/3 is off, because the bed reserves a port by holding it for UDP.
	local := fmt.Sprintf("{\n\tadmin off\n\tservers {\n\t\tprotocols h1 h2\n\t}\n\tdefault_bind 127.0.0.1\n\thttp_port %d\n\thttps_port %d\n\tacme_ca_root %s\n\temail", httpPort, httpsPort, pebble.DirectoryCA)
	shipped := readFile(s.T, "caddy/Caddyfile")
	check(s.T, os.WriteFile(filepath.Join(dir, "Caddyfile"), []byte(strings.Replace(shipped, "{\n\temail", local, 1)), 0o600))
	caddy = bed.Process(dir, program, "run", "--config", "Caddyfile")
	caddy.Env = []string{
		"XDG_DATA_HOME=" + dir, "XDG_CONFIG_HOME=" + dir, "ACME_EMAIL=admin@billet.test", "ACME_DIRECTORY=" + pebble.Directory,
		"API_HOST=admin.billet.test", fmt.Sprint("ASK_PORT=", bed.Port()),
		"REDIRECTORS=" + addressesOf(s.Redirectors, func(p *testbed.Billet) string { return p.Public }),
		"REDIRECTORS_OPS=" + addressesOf(s.Redirectors, func(p *testbed.Billet) string { return p.Ops }),
		"CREATORS_OPS=" + addressesOf(s.Creators, func(p *testbed.Billet) string { return p.Ops }),
		"CREATORS=" + addressesOf(s.Creators[:1], func(p *testbed.Billet) string { return p.API }),
		"CREATOR_OPS_PORT=" + s.Creators[0].Ops[strings.LastIndex(s.Creators[0].Ops, ":")+1:],
	}
	s.Cleanup(caddy.Kill)
	visitors, err = testbed.Trusting(pebble.Root)
	check(s.T, err)
	return caddy, httpsPort, visitors
}

func TestACaddyThatRestartsWhileCassandraIsAwayStillServesVisitors(t *testing.T) {
	s := secureCluster(t)
	const host, target = "go.caddy.test", "https://example.com/behind-caddy"
	_, err := s.AddDomain(t.Context(), host)
	check(t, err)
	l := s.create(client.CreateRequest{URL: target, Domain: host})
	caddy, port, visitors := s.caddy()
	check(t, caddy.Launch())
	// Several visits in a row reach both redirectors, which then have the link cached.
	isServed := func() (err error) {
		for range 20 {
			err = cmp.Or(err, redirects(t.Context(), visitors, fmt.Sprintf("https://%s:%d/%s", host, port, l.Key), target))
		}
		return err
	}
	check(t, caddy.Await(time.Minute, isServed))
	check(t, caddy.Await(time.Minute, func() error {
		api, err := client.New(fmt.Sprintf("https://admin.billet.test:%d", port), s.Token, client.WithHTTPClient(&http.Client{Transport: visitors}), client.WithRetryFor(0))
		if err == nil {
			_, err = api.Domain(t.Context(), host)
		}
		return err
	}))
	if _, err := testbed.Visit(t.Context(), visitors, http.MethodGet, fmt.Sprintf("https://stranger.test:%d/", port)); err == nil {
		t.Error("a host that was never added got a certificate")
	}

	node := s.Cassandra.Nodes[0]
	node.Freeze()
	defer node.Thaw()
	for _, creator := range s.Creators {
		eventually(t, func() error {
			if _, err := creator.Get("/readyz"); err == nil {
				return errors.New("a creator is still ready")
			}
			return nil
		})
	}
	// A later variable wins. A ticket service stands for a redirector that does not know the host.
	env := caddy.Env
	for _, changed := range []string{
		"CREATORS_OPS=" + bed.Address(), "REDIRECTORS_OPS=" + addressesOf(s.Tickets, func(p *testbed.Billet) string { return p.Ops }),
	} {
		caddy.Kill()
		caddy.Env = append(slices.Clip(env), changed)
		check(t, caddy.Launch())
		check(t, caddy.Await(time.Minute, isServed))
	}
}
