package testbed

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// CertificateName is in every Certificate, beside the address 127.0.0.1.
const CertificateName = "billet.test"

// Certificate is a server's TLS certificate, signed by an authority made for it. Its fields name PEM files.
type Certificate struct {
	Authority string
	Bundle    string // the key, then the certificate
}

// Certificate makes a new authority, and a certificate signed by it.
func (b *Bed) Certificate() (*Certificate, error) {
	dir, err := b.Folder("certificate")
	if err != nil {
		return nil, err
	}
	root := &x509.Certificate{Subject: pkix.Name{CommonName: filepath.Base(dir)}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	rootKey, rootPEM, err := sign(root, root, nil)
	if err != nil {
		return nil, err
	}
	key, leafPEM, err := sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: CertificateName}, DNSNames: []string{CertificateName}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}, root, rootKey)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	c := &Certificate{Authority: filepath.Join(dir, "authority.pem"), Bundle: filepath.Join(dir, "bundle.pem")}
	return c, errors.Join(err, os.WriteFile(c.Authority, rootPEM, 0o600),
		os.WriteFile(c.Bundle, slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), leafPEM), 0o600))
}

// Flags has a billet speak HTTPS with the certificate.
func (c *Certificate) Flags() []string {
	return []string{"--tls-cert", c.Bundle, "--tls-key", c.Bundle}
}

// Trusting returns a transport that accepts only the authorities in the given PEM files.
// It finds every host on loopback, and makes a new connection for each request.
func Trusting(authorities ...string) (*http.Transport, error) {
	roots := x509.NewCertPool()
	for _, path := range authorities {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if !roots.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s holds no certificate", path)
		}
	}
	dialLoopback := func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
	}
	return &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DialContext: dialLoopback, DisableKeepAlives: true}, nil
}

// sign returns a new key and a certificate for subject. With no issuerKey, the certificate is self-signed.
func sign(subject, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey) (*ecdsa.PrivateKey, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	if issuerKey == nil {
		issuerKey = key
	}
	subject.NotBefore, subject.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(0, 0, 30)
	der, err := x509.CreateCertificate(rand.Reader, subject, issuer, key.Public(), issuerKey)
	return key, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), err
}
