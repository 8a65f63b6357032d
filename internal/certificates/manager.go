package certificates

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/caddyserver/certmagic"
	"github.com/prometheus/client_golang/prometheus"

	"billet/internal/backoff"
	"billet/internal/checkup"
	"billet/internal/tlsconfig"
)

// handshakeWait is how long a visitor waits for a certificate that is on its way.
// The listeners give up on a handshake after 5 seconds.
const handshakeWait = 4 * time.Second

// Hosts is the names that may have a certificate. They change as domains are added and removed.
type Hosts interface {
	// All lists them, with the base URL's host first.
	All() []string
	Has(host string) bool
}

// Setup is what a Manager needs to know of the process around it.
type Setup struct {
	Hosts  Hosts
	Folder string // for the certificates, their keys, and the account with the authority
	// The authority's challenges come to these two listeners.
	Plain, Secure *net.TCPAddr
	// RenewalCheck is how often the certificates are looked over. The default is a minute.
	RenewalCheck time.Duration
}

// Manager gets, keeps and renews a certificate for each of the hosts.
type Manager struct {
	config   ACMEConfig
	hosts    Hosts
	cache    *certmagic.Cache
	magic    *certmagic.Config
	issuer   *certmagic.ACMEIssuer
	log      *slog.Logger
	failures prometheus.Counter

	orders *orderBook
	// No other host's order is placed until the base URL's host has a certificate, or has failed to get one.
	baseHost      string
	baseTried     chan struct{}
	noteBaseTried func()
}

// NewManager returns a Manager that asks the authority for nothing until Run. It must be closed.
func NewManager(cfg ACMEConfig, setup Setup, log *slog.Logger, reg prometheus.Registerer) (*Manager, error) {
	trust, err := tlsconfig.Load("--acme-ca", cfg.CA)
	if err != nil {
		return nil, err
	}
	m := &Manager{config: cfg, hosts: setup.Hosts, log: log, baseHost: setup.Hosts.All()[0], baseTried: make(chan struct{})}
	m.noteBaseTried = sync.OnceFunc(func() { close(m.baseTried) })
	libraryLog := zapLogger(log)
	m.cache = certmagic.NewCache(certmagic.CacheOptions{
		GetConfigForCert:   func(certmagic.Certificate) (*certmagic.Config, error) { return m.magic, nil },
		RenewCheckInterval: cmp.Or(setup.RenewalCheck, time.Minute),
		Logger:             libraryLog,
	})
	m.magic = certmagic.New(m.cache, certmagic.Config{
		Storage:           &certmagic.FileStorage{Path: setup.Folder},
		DefaultServerName: m.baseHost,
		OnEvent:           m.onEvent,
		ShouldEmitFunc:    func(event string) bool { return event != "tls_get_certificate" },
		Logger:            libraryLog,
	})
	m.issuer = certmagic.NewACMEIssuer(m.magic, certmagic.ACMEIssuer{
		CA: cfg.DirectoryURL(), Email: cfg.Email, Agreed: true, TrustedRoots: trust.RootCAs, Logger: libraryLog,
		// certmagic opens a listener of its own for a challenge, unless it finds the address
		// taken. So it is given ours. It takes only one host for both kinds of challenge.
		ListenHost: setup.Plain.IP.String(), AltHTTPPort: setup.Plain.Port, AltTLSALPNPort: setup.Secure.Port,
		DisableTLSALPNChallenge: !setup.Plain.IP.Equal(setup.Secure.IP),
	})
	m.magic.Issuers = []certmagic.Issuer{m.issuer}
	m.orders = openOrderBook(m.magic.Storage)
	m.failures = registerMetrics(reg, m.status)
	return m, nil
}

// Close stops the renewals.
func (m *Manager) Close() error {
	m.cache.Stop()
	return nil
}

// AnswerChallenges passes next whatever is not the authority's challenge.
func (m *Manager) AnswerChallenges(next http.Handler) http.Handler {
	return m.issuer.HTTPChallengeHandler(next)
}

// TLSConfig is for a listener. It answers the challenges that come in a handshake too.
func (m *Manager) TLSConfig() *tls.Config {
	cfg := serverConfig(m.certificateFor)
	cfg.NextProtos = append(cfg.NextProtos, m.magic.TLSConfig().NextProtos...)
	return cfg
}

// certificateFor never asks the authority, so no visitor can use up its rate limits.
func (m *Manager) certificateFor(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if hello.ServerName != "" && !m.hosts.Has(hello.ServerName) {
		return nil, fmt.Errorf("%q is not one of this server's hosts", hello.ServerName)
	}
	giveUp := time.Now().Add(handshakeWait)
	for {
		certificate, err := m.magic.GetCertificate(hello)
		if err == nil || time.Now().After(giveUp) {
			return certificate, err
		}
		if err := backoff.Sleep(hello.Context(), 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func (m *Manager) onEvent(ctx context.Context, event string, details map[string]any) error {
	host, _ := details["identifier"].(string)
	switch event {
	case "cert_obtaining":
		// A renewal may have been queued before its domain was removed.
		if !m.hosts.Has(host) {
			return fmt.Errorf("%s is no longer one of this server's hosts", host)
		}
		if err := m.awaitTurnToOrder(ctx, host); err != nil {
			return err
		}
		m.log.Info("asking for a certificate", "host", host, "authority", m.config.DirectoryURL())
	case "cert_obtained":
		m.log.Info("got a certificate", "host", host)
	case "cert_failed":
		if host == m.baseHost {
			m.noteBaseTried()
		}
		if ctx.Err() == nil {
			m.failures.Inc()
			m.log.Error("got no certificate, and will try again; the host's DNS must lead here, and port 80 or 443 must be open",
				"host", host, "error", details["error"])
		}
	}
	return nil
}

// Check says whether every host has a certificate that is renewed in time.
func (m *Manager) Check() checkup.Finding {
	const remedy = `see that DNS leads here and that port 80 or 443 is open; the log has the authority's reason at "got no certificate"`
	s := m.status()
	if len(s.missing) > 0 {
		return checkup.Certificates.Is(checkup.Wrong, "there is none yet for %s, so %s", strings.Join(s.missing, ", "), remedy)
	}
	return checkExpiry("the first to expire", s.firstExpiry, remedy)
}

func (m *Manager) status() (s status) {
	for _, host := range m.hosts.All() {
		held := m.cache.AllMatchingCertificates(host)
		if len(held) == 0 {
			s.missing = append(s.missing, host)
			continue
		}
		newest := slices.MaxFunc(held, func(a, b certmagic.Certificate) int { return a.Leaf.NotAfter.Compare(b.Leaf.NotAfter) })
		if s.firstExpiry.IsZero() || newest.Leaf.NotAfter.Before(s.firstExpiry) {
			s.firstExpiry = newest.Leaf.NotAfter
		}
	}
	return s
}
