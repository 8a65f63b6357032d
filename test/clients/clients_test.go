package clients

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"billet/client"
	"billet/test/testbed"
)

var bed *testbed.Bed

func TestMain(m *testing.M) { testbed.Main(m, &bed) }

func TestShlinksJavaScriptClient(t *testing.T) { run(t, "node", "--test", "shlink.test.js") }
func TestNpmsClientForBitly(t *testing.T)      { run(t, "node", "--test", "bitly.test.js") }
func TestPyPIsClientForYOURLS(t *testing.T)    { run(t, ".venv/bin/python", "yourls_test.py", "-v") }

// run gives a program a billet of its own, over HTTPS on loopback, with a member who has one visited link.
func run(t *testing.T, program string, args ...string) {
	if os.Getenv("BILLET_TEST_CLIENTS") == "" {
		t.Skip("needs Node and Python; make test-clients runs it")
	}
	t.Parallel()
	certificate, err := bed.Certificate()
	check(t, err)
	system, err := bed.Single(append(certificate.Flags(), "--compat", "shlink,yourls,bitly", "--click-flush", "1s")...)
	check(t, err)
	transport, err := testbed.Trusting(certificate.Authority)
	check(t, err)
	server := system.Creators[0].API
	clientFor := func(token string) *client.Client {
		c, err := client.New(server, token, client.WithHTTPClient(&http.Client{Transport: transport}))
		check(t, err)
		return c
	}
	member, err := clientFor(system.Token).CreateToken(t.Context(), client.TokenRequest{Owner: "shop", Role: "member"})
	check(t, err)
	shortURL := makeVisitedLink(t, clientFor(member.Token), transport)

	command := exec.CommandContext(t.Context(), program, args...)
	// The rest of the environment is left out, since it may name a proxy.
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "NODE_EXTRA_CA_CERTS=" + certificate.Authority, "REQUESTS_CA_BUNDLE=" + certificate.Authority,
		"BILLET_SERVER=" + server, "BILLET_TOKEN=" + member.Token, "BILLET_ADMIN_TOKEN=" + system.Token, "SHORT_URL=" + shortURL,
	}
	output, err := command.CombinedOutput()
	t.Logf("%s", output)
	check(t, err)
}

// makeVisitedLink returns the short URL of a link that two people and a bot have followed.
func makeVisitedLink(t *testing.T, member *client.Client, transport *http.Transport) string {
	const chrome = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"
	l, err := member.Create(t.Context(), client.CreateRequest{URL: "https://example.com/visited", Tags: []string{"visited"}})
	check(t, err)
	for _, agent := range []string{"Googlebot/2.1", chrome, chrome} {
		visit, err := http.NewRequestWithContext(t.Context(), http.MethodGet, l.ShortURL, nil)
		check(t, err)
		visit.Header.Set("User-Agent", agent)
		redirect, err := transport.RoundTrip(visit) // which does not follow it
		check(t, err)
		check(t, redirect.Body.Close())
	}
	check(t, testbed.Eventually(t.Context(), time.Minute, func() error {
		s, err := member.Stats(t.Context(), l.Ref(), client.StatsQuery{})
		if err == nil && (s.Clicks != 2 || s.BotClicks != 1) {
			return fmt.Errorf("there are %d clicks, and %d by bots", s.Clicks, s.BotClicks)
		}
		return err
	}))
	return l.ShortURL
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
