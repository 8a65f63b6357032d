package certificates

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"billet/internal/checkup"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func selfSigned(t *testing.T, expiry time.Time) pemPair {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	template := &x509.Certificate{NotBefore: time.Now().Add(-48 * time.Hour), NotAfter: expiry}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	check(t, errors.Join(certErr, keyErr))
	return pemPair{pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})}
}

func TestOnlyAWholeAndValidPairReplacesTheCertificate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		cfg := FileConfig{Cert: filepath.Join(dir, "cert.pem"), Key: filepath.Join(dir, "key.pem")}
		write := func(pair pemPair) {
			check(t, errors.Join(os.WriteFile(cfg.Cert, pair.cert, 0o600), os.WriteFile(cfg.Key, pair.key, 0o600)))
		}
		tomorrow, nextMonth := time.Now().Add(24*time.Hour), time.Now().Add(30*24*time.Hour)
		old, renewed := selfSigned(t, tomorrow), selfSigned(t, nextMonth)
		write(old)
		var logged bytes.Buffer
		files, err := OpenFiles(cfg, slog.New(slog.NewTextHandler(&logged, nil)), prometheus.NewRegistry())
		check(t, err)
		expectFinding(t, files.Check(""), checkup.Wrong, "so renew it")
		servedAfterReloading := func() time.Time {
			watchFor(t, files, 3*rereadInterval)
			served, err := files.TLSConfig().GetCertificate(nil)
			check(t, err)
			return served.Leaf.NotAfter
		}

		for cause, bad := range map[string]pemPair{
			"does not match": {renewed.cert, old.key},
			"cut short":      {slices.Concat(renewed.cert, old.cert[:100]), renewed.key},
			"PEM data":       {nil, renewed.key},
			"valid only":     selfSigned(t, time.Now().Add(-time.Hour)),
		} {
			failures := testutil.ToFloat64(files.failures)
			write(bad)
			if !servedAfterReloading().Equal(tomorrow) || testutil.ToFloat64(files.failures) == failures || strings.Count(logged.String(), cause) != 1 {
				t.Errorf("%s: the old certificate should stay, with failures counted and one logged:\n%s", cause, &logged)
			}
			expectFinding(t, files.Check(""), checkup.Wrong, cause)
		}
		write(renewed)
		if expiry := servedAfterReloading(); !expiry.Equal(nextMonth) {
			t.Errorf("the certificate in use expires at %s", expiry)
		}
		expectFinding(t, files.Check(""), checkup.OK, nextMonth.UTC().Format(time.DateOnly))
		expectFinding(t, files.Check("sho.rt"), checkup.Warning, "is not for sho.rt")
		time.Sleep(31 * 24 * time.Hour)
		expectFinding(t, files.Check(""), checkup.Wrong, "valid only from")
	})
}

func expectFinding(t *testing.T, got checkup.Finding, verdict checkup.Verdict, text string) {
	t.Helper()
	if got.Verdict != verdict || !strings.Contains(got.Text, text) {
		t.Errorf("got %v, want %s with %q", got, verdict, text)
	}
}

func watchFor(t *testing.T, files *Files, d time.Duration) {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	files.Watch(ctx)
}
