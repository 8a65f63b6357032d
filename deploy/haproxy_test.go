package deploy_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"billet/client"
	"billet/internal/tlsconfig"
	"billet/test/testbed"
)

// createAndVisit makes a link through HAProxy and follows it. Neither step is
// retried, so a failure that HAProxy lets through is seen.
func (s fixture) createAndVisit() error {
	api, err := client.New(s.Balancer.API, s.Token, client.WithRetryFor(0))
	if err != nil {
		return err
	}
	// The target is nearly the longest allowed, to show that HAProxy's buffers hold it.
	l, err := api.Create(s.Context(), client.CreateRequest{URL: "https://example.com/" + rand.Text() + strings.Repeat("x", 8100)})
	if err != nil {
		return err
	}
	return s.visit(l)
}

// visit uses a new connection, because Go repeats a GET that fails on a used one.
func (s fixture) visit(l client.Link) error {
	return redirects(s.Context(), &http.Transport{DisableKeepAlives: true}, l.ShortURL, l.URL)
}

// untilHAProxyRetries repeats a fault until HAProxy has had to retry a request to
// the backend. On a slow machine its health check can find the dead process
// before any request does, and such a round proves nothing.
func (s fixture) untilHAProxyRetries(backend string, fault func()) {
	s.Helper()
	retries := func() float64 {
		sameServer, sameErr := s.Balancer.Metric(`haproxy_backend_retry_warnings_total{proxy="` + backend + `"}`)
		otherServer, otherErr := s.Balancer.Metric(`haproxy_backend_redispatch_warnings_total{proxy="` + backend + `"}`)
		check(s.T, errors.Join(sameErr, otherErr))
		return sameServer + otherServer
	}
	before := retries()
	for range 5 {
		check(s.T, s.Start())
		fault()
		if retries() > before {
			return
		}
	}
	s.Fatalf("HAProxy never retried a request to the %s", backend)
}

func TestHAProxyHidesAKilledRedirector(t *testing.T) {
	s := secureCluster(t)
	l := s.create(client.CreateRequest{URL: "https://example.com/killed"})
	s.untilHAProxyRetries("redirectors", func() {
		s.Redirectors[0].Kill()
		for range 10 {
			check(t, s.visit(l))
		}
	})
}

func TestHAProxyHidesAKilledCreator(t *testing.T) {
	s := secureCluster(t)
	s.untilHAProxyRetries("creators", func() {
		s.Creators[0].Kill()
		for range 10 {
			check(t, s.createAndVisit())
		}
	})
}

func TestNoRequestFailsWhileEachRoleRestarts(t *testing.T) {
	s := secureCluster(t)
	restarted := make(chan error, 1)
	go func() {
		var err error
		for _, p := range []*testbed.Billet{s.Tickets[0], s.Creators[0], s.Redirectors[0]} {
			err = errors.Join(err, p.Stop(), s.Start())
		}
		restarted <- err
	}()
	for {
		if err := s.createAndVisit(); err != nil {
			t.Error(err)
		}
		select {
		case err := <-restarted:
			check(t, err)
			return
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func TestWithNoCreatorHAProxyAnswersAsTheAPIWould(t *testing.T) {
	s := secureCluster(t)
	s.Creators[0].Kill()
	s.Creators[1].Kill()
	impatient, err := client.New(s.Balancer.API, s.Token, client.WithRetryFor(0))
	check(t, err)
	eventually(t, func() error {
		_, err := impatient.Domains(t.Context())
		if p, ok := errors.AsType[*client.Problem](err); !ok || p.Code != "unavailable" || p.Detail != "no creator is ready" || p.RetryAfter != 2 {
			return errors.Join(errors.New("with no creator, the answer is not the problem that HAProxy is given"), err)
		}
		return nil
	})
}

func TestAnImportAnswersThroughHAProxyWhileItsFileArrives(t *testing.T) {
	s := secureCluster(t)
	file, send := io.Pipe()
	answered := make(chan struct{}, 1)
	go func() {
		// More than an import reads ahead.
		fmt.Fprintln(send, "url,key\n"+strings.Repeat("javascript:x,k\n", 3000))
		select {
		case <-answered:
		case <-t.Context().Done():
		}
		fmt.Fprintln(send, "https://example.com/duplex,duplex")
		_ = send.Close() // a pipe's Close cannot fail
	}()
	sum, err := s.Import(t.Context(), file, client.ImportOptions{}, func(e client.ImportEvent) error {
		if e.Type == "failure" && len(answered) == 0 {
			answered <- struct{}{}
		}
		return nil
	})
	if err != nil || sum.Created != 1 || sum.Failed != 3000 {
		t.Errorf("got %+v, %v", sum, err)
	}
}

func TestHAProxyEndsTLS(t *testing.T) {
	s := secureCluster(t)
	h, err := bed.HAProxy()
	check(t, err)
	defer h.Kill()
	public := bed.Address()
	h.Env = append(h.Env, "TLS_PEM="+s.Certificate.Bundle, "PUBLIC_TLS_BIND="+public)
	h.Balance(s.System)
	check(t, h.Start())

	cfg, err := tlsconfig.Load("", s.Certificate.Authority)
	check(t, err)
	secure := &http.Transport{TLSClientConfig: cfg, ForceAttemptHTTP2: true}
	c, err := client.New(strings.Replace(h.API, "http:", "https:", 1), s.Token, client.WithHTTPClient(&http.Client{Transport: secure}))
	check(t, err)
	l, err := c.Create(t.Context(), client.CreateRequest{URL: "https://example.com/tls"})
	check(t, err)
	check(t, redirects(t.Context(), secure, "https://"+public+"/"+l.Key, l.URL))
}

func TestHAProxyListensOnBothKindsOfAddress(t *testing.T) {
	for line := range strings.Lines(readFile(t, "haproxy/haproxy.cfg")) {
		isForUsers := strings.Contains(line, `bind "${PUBLIC_`) || strings.Contains(line, `bind "${API_`)
		if isForUsers && (!strings.Contains(line, "-:::") || !strings.Contains(line, " v4v6")) {
			t.Errorf("this takes only IPv4: %s", line)
		}
	}
}
