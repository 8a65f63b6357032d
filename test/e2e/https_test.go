package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
	"billet/test/testbed"
)

// trusting returns a fixture that accepts the given authorities alone, and finds every host on loopback.
func (f fixture) trusting(authorities ...string) fixture {
	f.Helper()
	var err error
	f.transport, err = testbed.Trusting(authorities...)
	f.check(err)
	return f
}

func (f fixture) newCertificate() *testbed.Certificate {
	f.Helper()
	certificate, err := bed.Certificate()
	f.check(err)
	return certificate
}

// answers checks the status and the Location of a GET.
func (f fixture) answers(url string, status int, location string) error {
	got, err := testbed.Visit(f.Context(), f.transport, http.MethodGet, url)
	if want := (testbed.Answer{Status: status, Location: location}); err == nil && got != want {
		err = fmt.Errorf("%s: got %+v, want %+v", url, got, want)
	}
	return err
}

// followInvitation opens the address that serve printed, which must start with origin.
func (f fixture) followInvitation(serve *testbed.Billet, origin string) response {
	f.Helper()
	f.eventually(time.Minute, func() error { return serve.Said("Make a first link") })
	invitation := regexp.MustCompile(`Web UI +(\S+)`).FindStringSubmatch(serve.Output())[1]
	a, err := f.send(http.MethodGet, invitation, "")
	f.check(err)
	if !strings.HasPrefix(invitation, origin) || a.status >= 400 || a.header.Get("Set-Cookie") == "" {
		f.Fatalf("%s: got %d, %v", invitation, a.status, a.header)
	}
	return a
}

func TestOneCommandServesItsOwnHostsOverHTTPS(t *testing.T) {
	testbed.NeedServers(t)
	t.Parallel()
	f, data := withoutSystem(t), t.TempDir()
	httpPort, tlsPort := bed.Port(), bed.Port()
	secure := func(host string) string { return fmt.Sprintf("https://%s:%d", host, tlsPort) }
	plain := func(host string) string { return fmt.Sprintf("http://%s:%d", host, httpPort) }
	pebble, err := bed.Pebble(testbed.PebbleOptions{HTTPPort: httpPort, TLSPort: tlsPort})
	f.check(err)
	t.Cleanup(pebble.Kill)
	f = f.trusting(pebble.Root)

	// The bed would choose an --api-listen, which is to be left at its default.
	binary, err := bed.Binary()
	f.check(err)
	dir, err := bed.Folder("serve")
	f.check(err)
	ops := bed.Address()
	serve := &testbed.Billet{Ops: "http://" + ops, Process: bed.Process(dir, append([]string{
		binary, "serve", "--data", data, "--base-url", secure("sho.test"), "--ops-listen", ops, "--http-listen", fmt.Sprint("127.0.0.1:", httpPort),
	}, pebble.Flags()...)...)}
	serve.Env = []string{fmt.Sprint("BILLET_REDIRECT_LISTEN=127.0.0.1:", tlsPort), "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	t.Cleanup(serve.Kill)
	f.check(serve.Start())

	const target = "https://example.com/secure"
	short := strings.TrimSpace(f.mustRun("shorten", "--data", data, "--key", "first", target))
	f.eventually(time.Minute, func() error { return f.answers(short, 302, target) })
	if cookie := f.followInvitation(serve, secure("sho.test")).header.Get("Set-Cookie"); !strings.Contains(cookie, "; Secure") {
		t.Errorf("the session's cookie is %s", cookie)
	}
	f.check(f.answers(plain("sho.test")+"/a//b%2Fc?x=%zz", 308, secure("sho.test")+"/a//b%2Fc?x=%zz"))
	f.check(f.answers(plain("stranger.test")+"/first", 308, short))
	if f.answers(secure("stranger.test")+"/first", 302, target) == nil {
		t.Error("a host that was never added has a certificate")
	}

	token, err := os.ReadFile(filepath.Join(data, "admin-token"))
	f.check(err)
	serve.API = secure("sho.test")
	f.System = &testbed.System{Token: strings.TrimSpace(string(token)), Creators: []*testbed.Billet{serve}}
	admin := f.admin()
	_, err = admin.AddDomain(t.Context(), "added.test")
	f.check(err)
	added := admin.create(client.CreateRequest{URL: target, Domain: "added.test"})
	f.eventually(time.Minute, func() error { return f.answers(added.ShortURL, 302, target) })
	f.check(f.answers(plain("added.test")+"/"+added.Key, 308, added.ShortURL))
	if expiry := f.metric(serve, "billet_certificate_expiry_timestamp_seconds"); !(expiry > float64(time.Now().Unix())) || f.metric(serve, "billet_certificates_missing") != 0 {
		t.Errorf("the first expiry is %v, or a certificate counts as missing", expiry)
	}

	f.check(admin.RemoveDomain(t.Context(), "added.test"))
	f.withinTwoSeconds(func() error { return f.answers(plain("added.test")+"/first", 410, "") })
	if _, err := f.send(http.MethodGet, added.ShortURL, ""); err == nil {
		t.Error("a removed domain still has a certificate")
	}
	if issued := pebble.Issued(); issued != 2 {
		t.Errorf("%d certificates were issued for two hosts", issued)
	}

	// The certificate is kept, so a restart needs no authority.
	pebble.Kill()
	f.check(serve.Stop())
	f.check(serve.Start())
	f.eventually(time.Minute, func() error { return f.answers(short, 302, target) })
	if said := f.mustRun("backup", filepath.Join(t.TempDir(), "backup"), "--data", data); !strings.Contains(said, "certificates are left out") {
		t.Errorf("backup said %q", said)
	}
}

func TestServePicksUpARenewedCertificateFile(t *testing.T) {
	t.Parallel()
	f, data, plain := withoutSystem(t), t.TempDir(), bed.Address()
	old, renewed := f.newCertificate(), f.newCertificate()
	public := bed.Address()
	f = f.trusting(old.Authority).serveOn(data, append(old.Flags(), "--redirect-listen", public, "--base-url", "https://"+public, "--http-listen", plain)...)
	serve := f.Creators[0]
	l := f.admin().shorten()
	f.check(f.answers("http://"+plain+"/"+l.Key, 308, l.ShortURL))
	f.followInvitation(serve, "http://127.0.0.1:")
	if listed := f.mustRun("links", "list", "--data", data); !strings.Contains(listed, l.Key) {
		t.Errorf("the command line lists %q", listed)
	}

	whole, err := os.ReadFile(renewed.Bundle)
	f.check(err)
	f.check(os.WriteFile(old.Bundle, whole[:len(whole)-100], 0o600))
	f.eventually(time.Minute, func() error { return serve.Said("is cut short") })
	f.check(f.redirects(l))

	f.check(os.WriteFile(old.Bundle, whole, 0o600))
	f = f.trusting(renewed.Authority)
	f.eventually(time.Minute, func() error { return f.redirects(l) })
	f.admin().shorten()
	if strings.Contains(serve.Output(), "handshake") {
		t.Errorf("a visitor's failed handshake was logged:\n%s", serve.Output())
	}
}

func TestEveryRoleOfAClusterSpeaksHTTPSFromFiles(t *testing.T) {
	f := cluster(t)
	certificate, public, plain := f.newCertificate(), bed.Address(), bed.Address()
	base, secret := []string{"--base-url", "https://" + public}, []string{"--ticket-secret", f.TicketSecret}
	tickets := f.newProcess("ticket", slices.Concat(f.MySQLFlags("ticket"), secret, certificate.Flags())...)
	f.check(tickets.Start())
	creator := f.newProcess("creator", slices.Concat(f.CassandraFlags("creator"), base, secret, certificate.Flags(), []string{"--ticket", tickets.Ticket, "--admin-token", f.Token})...)
	creator.Env = append(creator.Env, "SSL_CERT_FILE="+certificate.Authority)
	f.check(creator.Start())
	redirector := f.startRedirector(slices.Concat(base, certificate.Flags(), []string{"--redirect-listen", public, "--http-listen", plain})...)

	f = f.trusting(certificate.Authority).viaRedirector(redirector)
	f.Creators = []*testbed.Billet{creator}
	l := f.admin().shorten()
	f.check(f.answers("http://"+plain+"/"+l.Key, 308, l.ShortURL))
	f.check(f.answers(l.ShortURL, 302, l.URL))
	f.check(f.answers(redirector.Ops+"/domains/allowed?domain=127.0.0.1", 200, ""))
}

func TestAProxyIsAllowedCertificatesOnlyForDomainsInUse(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		host := unique() + ".test"
		allAnswer := func(domain string, status int) error {
			for _, p := range slices.Concat(f.Creators, f.Redirectors) {
				if err := f.answers(p.Ops+"/domains/allowed?domain="+domain, status, ""); err != nil {
					return err
				}
			}
			return nil
		}
		f.check(allAnswer(host, 404))
		_, err := f.admin().AddDomain(f.Context(), host)
		f.check(err)
		for domain, status := range map[string]int{host: 200, strings.ToUpper(host) + ".": 200, "www." + host: 404, "": 404} {
			f.withinTwoSeconds(func() error { return allAnswer(domain, status) })
		}
		f.check(f.admin().RemoveDomain(f.Context(), host))
		f.withinTwoSeconds(func() error { return allAnswer(host, 404) })
	})
}

func TestAWrongSettingForHTTPSIsNamed(t *testing.T) {
	t.Parallel()
	f := withoutSystem(t)
	one, other := f.newCertificate(), f.newCertificate()
	// Nothing listens at this directory, so even a check that broke would reach no authority.
	acme := " --acme-email a@billet.test --acme-directory https://" + bed.Address()
	files, ops := " "+strings.Join(one.Flags(), " "), bed.Address()
	for flags, cause := range map[string]string{
		"--tls-cert " + one.Bundle:                                          "go together",
		"--tls-cert missing.pem --tls-key " + one.Bundle:                    "--tls-cert: open missing.pem",
		"--tls-cert " + one.Bundle + " --tls-key " + other.Bundle:           "does not match",
		"--base-url https://sho.test" + acme + files:                        "not both",
		"--base-url http://sho.test" + acme:                                 "starts with https://",
		"--base-url https://127.0.0.1" + acme:                               "it is an IP address",
		"--base-url https://localhost" + acme:                               "certificate for localhost",
		"--base-url https://sho.test --acme-ca missing.pem" + acme:          "--acme-ca: open missing.pem",
		"--base-url https://sho.test" + acme + " --acme-email nobody":       "must be an email address",
		"--base-url https://sho.test --http-listen " + ops + acme:           "in use; choose another address with --http-listen",
		"--base-url https://sho.test --http-listen " + bed.Address():        "needs a certificate",
		"--base-url http://sho.test --http-listen " + bed.Address() + files: "starts with https://",
	} {
		listeners := []string{"serve", "--data", t.TempDir(), "--ops-listen", ops, "--redirect-listen", bed.Address(), "--api-listen", bed.Address()}
		f.mustFail(cause, append(listeners, strings.Fields(flags)...)...)
	}
}
