package certificates

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/internal/backoff"
	"billet/internal/checkup"
	"billet/internal/link"
)

// rereadInterval is how often the files are read. Comparing their contents notices
// every way of renewing them: in place, by a rename, or by moving a symbolic link.
const rereadInterval = time.Second

// FileConfig names a certificate that the operator supplies.
type FileConfig struct {
	Cert string `name:"tls-cert" env:"BILLET_TLS_CERT" placeholder:"FILE" help:"Speak HTTPS, except on the ops listener, with the certificate and its chain in this PEM file. A renewed file is picked up."`
	Key  string `name:"tls-key" env:"BILLET_TLS_KEY" placeholder:"FILE" help:"The PEM file with that certificate's private key. It may be the same file."`
}

// IsSet reports whether either file was named.
func (c FileConfig) IsSet() bool { return c != FileConfig{} }

// Files serves the last good certificate that the files held.
type Files struct {
	config   FileConfig
	current  atomic.Pointer[tls.Certificate]
	log      *slog.Logger
	failures prometheus.Counter

	lastError atomic.Pointer[string] // nil while the files can be used
	loaded    pemPair                // belongs to Watch
}

// pemPair is the contents of the two files.
type pemPair struct{ cert, key []byte }

// OpenFiles reads the certificate. One that has expired is only warned of, so
// that a restart makes nothing worse.
func OpenFiles(cfg FileConfig, log *slog.Logger, reg prometheus.Registerer) (*Files, error) {
	if cfg.Cert == "" || cfg.Key == "" {
		return nil, link.Misconfigured("--tls-cert and --tls-key go together; if one file holds both, name it twice")
	}
	pair, err := cfg.read()
	if err != nil {
		return nil, err
	}
	certificate, err := cfg.parse(pair)
	if err != nil {
		return nil, err
	}
	if err := checkDates(certificate); err != nil {
		log.Warn("browsers will refuse the certificate", "error", err)
	}
	f := &Files{config: cfg, log: log, loaded: pair}
	f.current.Store(certificate)
	f.failures = registerMetrics(reg, func() status { return status{firstExpiry: f.current.Load().Leaf.NotAfter} })
	return f, nil
}

// TLSConfig is for a listener.
func (f *Files) TLSConfig() *tls.Config {
	return serverConfig(func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return f.current.Load(), nil })
}

// Watch picks up renewed files until ctx ends.
func (f *Files) Watch(ctx context.Context) {
	for backoff.Sleep(ctx, rereadInterval) == nil {
		err := f.reload()
		if err == nil {
			f.lastError.Store(nil)
			continue
		}
		f.failures.Inc()
		if before := f.lastError.Swap(new(err.Error())); before == nil || *before != err.Error() {
			f.log.Warn("cannot use the certificate's files, so the certificate in use stays", "error", err)
		}
	}
}

// Check judges the certificate in use. Unless host is empty, the certificate should be for it.
func (f *Files) Check(host string) checkup.Finding {
	certificate := f.current.Load()
	if failure := f.lastError.Load(); failure != nil {
		return checkup.Certificates.Is(checkup.Wrong, "the files have changed and cannot be used, so mend them before the next restart: %s", *failure)
	}
	if err := checkDates(certificate); err != nil {
		return checkup.Certificates.Is(checkup.Wrong, "%v, so renew %s", err, f.config.Cert)
	}
	found := checkExpiry(f.config.Cert, certificate.Leaf.NotAfter, "renew it")
	if found.Verdict == checkup.OK && host != "" && certificate.Leaf.VerifyHostname(host) != nil {
		return checkup.Certificates.Is(checkup.Warning, "%s is not for %s, the host of --base-url; replace it, unless only a proxy sees it", f.config.Cert, host)
	}
	return found
}

func (f *Files) reload() error {
	pair, err := f.config.read()
	if err != nil {
		return err
	}
	if bytes.Equal(pair.cert, f.loaded.cert) && bytes.Equal(pair.key, f.loaded.key) {
		return nil
	}
	certificate, err := f.config.parse(pair)
	if err != nil {
		return err
	}
	if err := checkDates(certificate); err != nil {
		return err
	}
	f.loaded = pair
	f.current.Store(certificate)
	f.log.Info("using the renewed certificate", "expires", certificate.Leaf.NotAfter)
	return nil
}

func (c FileConfig) read() (pair pemPair, err error) {
	if pair.cert, err = os.ReadFile(c.Cert); err != nil {
		return pair, link.Misconfigured("--tls-cert: %v", err)
	}
	if pair.key, err = os.ReadFile(c.Key); err != nil {
		return pair, link.Misconfigured("--tls-key: %v", err)
	}
	return pair, nil
}

func (c FileConfig) parse(pair pemPair) (*tls.Certificate, error) {
	// Package tls would take the first certificate of a half-written chain, which browsers cannot verify.
	if endsInsideBlock(pair.cert) {
		return nil, link.Misconfigured("--tls-cert: %s is cut short", c.Cert)
	}
	certificate, err := tls.X509KeyPair(pair.cert, pair.key)
	if err != nil {
		return nil, link.Misconfigured("--tls-cert %s and --tls-key %s are not a certificate and its key: %v", c.Cert, c.Key, err)
	}
	return &certificate, nil
}

func endsInsideBlock(text []byte) bool {
	for {
		block, rest := pem.Decode(text)
		if block == nil {
			return bytes.Contains(rest, []byte("-----BEGIN"))
		}
		text = rest
	}
}

func checkDates(certificate *tls.Certificate) error {
	from, until := certificate.Leaf.NotBefore, certificate.Leaf.NotAfter
	if now := time.Now(); now.Before(from) || now.After(until) {
		return fmt.Errorf("the certificate is valid only from %s to %s", from.Format(time.RFC3339), until.Format(time.RFC3339))
	}
	return nil
}
