// Package tlsconfig owns how Billet verifies its databases' certificates.
package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"

	"billet/internal/link"
)

// Load returns a TLS configuration that accepts the certificate authorities in a
// PEM file, or the system's if path is empty. Nothing turns verification off.
// Its errors start with setting, the name of whatever gave the path.
func Load(setting, path string) (*tls.Config, error) {
	cfg := &tls.Config{MinVersion: tls.VersionTLS12}
	if path == "" {
		return cfg, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, link.Misconfigured("%s: %v", setting, err)
	}
	cfg.RootCAs = x509.NewCertPool()
	if !cfg.RootCAs.AppendCertsFromPEM(pem) {
		return nil, link.Misconfigured("%s: %s holds no PEM certificate", setting, path)
	}
	return cfg, nil
}

// VerificationError returns why a server's certificate was rejected, or nil if
// err is about something else.
func VerificationError(err error) error {
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return e.Err
	}
	return nil
}
