// Package trust owns how Billet verifies its databases over TLS.
package trust

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"

	"billet/internal/link"
)

// Config believes the authorities in a PEM file that flag named, or the
// system's if there is none. Nothing turns verification off.
func Config(flag, path string) (*tls.Config, error) {
	cfg := &tls.Config{MinVersion: tls.VersionTLS12}
	if path == "" {
		return cfg, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, link.Misconfigured("%s: %v", flag, err)
	}
	if cfg.RootCAs = x509.NewCertPool(); !cfg.RootCAs.AppendCertsFromPEM(pem) {
		return nil, link.Misconfigured("%s: %s holds no PEM certificate", flag, path)
	}
	return cfg, nil
}

// Refusal returns why a server's certificate was not believed, or nil if err is something else.
func Refusal(err error) error {
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return e.Err
	}
	return nil
}
