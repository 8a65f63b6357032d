package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"billet/client"
)

// response is an HTTP response with its body read.
type response struct {
	status int
	header http.Header
	body   string
}

// send makes one request. It follows no redirect, and so never leaves the
// servers under test. Headers are given as name, value, name, value.
func (f fixture) send(method, url, body string, headers ...string) (response, error) {
	req, err := http.NewRequestWithContext(f.Context(), method, url, strings.NewReader(body))
	if err != nil {
		return response{}, err
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	// An http.Client would fail on a Location that url.Parse refuses, so this uses the transport alone.
	resp, err := f.transport.RoundTrip(req)
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return response{resp.StatusCode, resp.Header, string(text)}, err
}

// visit checks what every redirector answers for a path on a host. Billet
// counts these visits as a bot's, not as clicks.
func (f fixture) visit(host, path string, status int, location string) error {
	for _, r := range f.Redirectors {
		a, err := f.send(http.MethodGet, r.Public+path, "", "Host", host)
		if err != nil {
			return err
		}
		if a.status != status || a.header.Get("Location") != location {
			return fmt.Errorf("%s%s on %s: got %d %q, want %d %q", host, path, r.Name, a.status, a.header.Get("Location"), status, location)
		}
	}
	return nil
}

// redirects checks that every redirector sends a link's visitors to its target.
func (f fixture) redirects(l client.Link) error {
	return f.visit(l.Domain, "/"+url.PathEscape(l.Key), l.RedirectStatus, l.URL)
}

// isGone checks that every redirector answers 410 for a link.
func (f fixture) isGone(l client.Link) error {
	return f.visit(l.Domain, "/"+url.PathEscape(l.Key), http.StatusGone, "")
}

func (f fixture) allRedirect(links []client.Link) {
	f.Helper()
	f.inParallel(len(links), 16, func(i int) error { return f.redirects(links[i]) })
}

// get asks for a page as a browser does, whatever the answer.
func (f fixture) get(url string, headers ...string) response {
	f.Helper()
	a, err := f.send(http.MethodGet, url, "", append([]string{"User-Agent", chrome}, headers...)...)
	f.check(err)
	return a
}
