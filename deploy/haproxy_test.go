package deploy_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"billet/client"
	"billet/internal/tlsconfig"
)

func TestHAProxyHidesAKilledProcess(t *testing.T) {
	s := enter(t)
	s.Redirectors[0].Kill()
	s.Creators[0].Kill()
	for i := range 10 {
		l := s.create(client.CreateRequest{URL: fmt.Sprintf("https://example.com/%d/%s", i, strings.Repeat("x", 8100))})
		check(t, leads(t.Context(), http.DefaultTransport, l.ShortURL, l.URL))
	}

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
	s := enter(t)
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
	s := enter(t)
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
	check(t, leads(t.Context(), secure, "https://"+public+"/"+l.Key, l.URL))
}
