// Package certificates owns the certificates with which Billet's listeners speak
// HTTPS. They come from the operator's files (files.go), or from an authority
// such as Let's Encrypt, by the ACME protocol (acme.go, manager.go).
package certificates

import (
	"crypto/tls"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/checkup"
)

// serverConfig offers HTTP/1.1 alone. The redirector's server knows nothing else,
// and the API's limits count on a connection carrying one request at a time.
func serverConfig(certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)) *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}, GetCertificate: certificate}
}

// status sums up a process's certificates. Metrics name no host, since there may be thousands.
type status struct {
	firstExpiry time.Time // zero while there is no certificate
	missing     []string  // hosts
}

// checkExpiry gives the same week's notice as the alert does.
func checkExpiry(what string, expiry time.Time, remedy string) checkup.Finding {
	if time.Until(expiry) < 7*24*time.Hour {
		return checkup.Certificates.Is(checkup.Wrong, "%s is valid only until %s, so %s", what, expiry.Format(time.RFC3339), remedy)
	}
	return checkup.Certificates.Is(checkup.OK, "%s is valid until %s", what, expiry.Format(time.DateOnly))
}

// registerMetrics exports the status, and returns the counter of failures.
func registerMetrics(reg prometheus.Registerer, current func() status) prometheus.Counter {
	metrics := promauto.With(reg)
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "billet_certificate_expiry_timestamp_seconds", Help: "When the first of the certificates in use expires, in Unix time.",
	}, func() float64 {
		expiry := current().firstExpiry
		if expiry.IsZero() {
			return math.NaN()
		}
		return float64(expiry.Unix())
	})
	metrics.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "billet_certificates_missing", Help: "Hosts that are still waiting for a certificate.",
	}, func() float64 { return float64(len(current().missing)) })
	return metrics.NewCounter(prometheus.CounterOpts{
		Name: "billet_certificate_errors_total", Help: "Failed attempts to get or renew a certificate, or to read its files again.",
	})
}
