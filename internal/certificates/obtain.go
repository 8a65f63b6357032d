package certificates

import (
	"context"
	"crypto/tls"
	"errors"
	"time"

	"github.com/caddyserver/certmagic"

	"billet/internal/backoff"
)

const (
	// hostsInterval is how often the hosts are compared with those that are looked after.
	hostsInterval = time.Second
	// retryInterval follows a failure that certmagic does not retry by itself, such as a full disk.
	retryInterval = 10 * time.Minute
)

// Run gets a certificate for each host as it appears, and drops that of each
// that goes. It returns once ctx has ended and no request to the authority is left.
func (m *Manager) Run(ctx context.Context) {
	stops := map[string]func(){} // by host
	for {
		for _, host := range m.hosts.All() {
			if stops[host] == nil {
				stops[host] = m.startObtaining(ctx, host)
			}
		}
		if backoff.Sleep(ctx, hostsInterval) != nil {
			break
		}
		for host, stop := range stops {
			if !m.hosts.Has(host) {
				stop()
				delete(stops, host)
				// Its files stay, so adding the domain again costs no new certificate.
				m.cache.RemoveManaged([]certmagic.SubjectIssuer{{Subject: host}})
			}
		}
	}
	for _, stop := range stops {
		stop()
	}
}

// startObtaining works on one host in the background, so that one whose DNS is wrong holds up no other.
func (m *Manager) startObtaining(ctx context.Context, host string) (stop func()) {
	if err := m.config.checkHost(host); err != nil {
		m.log.Warn("this domain can have no certificate", "host", host, "reason", err)
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			err := m.obtain(ctx, host)
			if host == m.baseHost {
				m.noteBaseTried()
			}
			if err == nil || ctx.Err() != nil {
				return
			}
			m.failures.Inc()
			m.log.Error("cannot bring a certificate up to date, and will try again", "host", host, "error", err)
			if backoff.Sleep(ctx, retryInterval) != nil {
				return
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

// obtain puts a host's certificate in the cache, which renews it from then on.
func (m *Manager) obtain(ctx context.Context, host string) error {
	if err := m.discardIfDamaged(ctx, host); err != nil {
		return err
	}
	// Despite its name this waits. It does nothing if the folder has the certificate, and
	// otherwise keeps trying, each time after awaitTurnToOrder.
	if err := m.magic.ObtainCertAsync(ctx, host); err != nil {
		return err
	}
	return m.magic.ManageSync(ctx, []string{host})
}

// discardIfDamaged removes a certificate that does not go with its key, as after a
// power cut between the writing of the two. certmagic would never replace it.
func (m *Manager) discardIfDamaged(ctx context.Context, host string) error {
	folder, authority := m.magic.Storage, m.issuer.IssuerKey()
	cert, certErr := folder.Load(ctx, certmagic.StorageKeys.SiteCert(authority, host))
	key, keyErr := folder.Load(ctx, certmagic.StorageKeys.SitePrivateKey(authority, host))
	if bothWereRead := errors.Join(certErr, keyErr) == nil; !bothWereRead {
		return nil
	}
	if _, err := tls.X509KeyPair(cert, key); err != nil {
		m.log.Warn("the stored certificate is damaged, and will be replaced", "host", host, "error", err)
		return folder.Delete(ctx, certmagic.StorageKeys.CertsSitePrefix(authority, host))
	}
	return nil
}
