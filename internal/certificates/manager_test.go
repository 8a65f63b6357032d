package certificates

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"billet/internal/checkup"
	"billet/test/testbed"
)

var bed *testbed.Bed

func TestMain(m *testing.M) { testbed.Main(m, &bed) }

type fixedHosts []string

func (h fixedHosts) All() []string        { return h }
func (h fixedHosts) Has(host string) bool { return slices.Contains(h, host) }

// site is one host with its two ports, its folder and its authority.
type site struct {
	*testing.T
	host          string // each test has its own, because certmagic keeps challenges in a global map
	plain, secure *net.TCPAddr
	folder        string
	pebble        *testbed.Pebble
}

// newSite lets Pebble reach only the ports that are open, as a firewall would.
func newSite(t *testing.T, host string, open []int, validity time.Duration) site {
	testbed.NeedServers(t)
	t.Parallel()
	loopback := net.IPv4(127, 0, 0, 1)
	s := site{T: t, host: host, folder: t.TempDir(), plain: &net.TCPAddr{IP: loopback, Port: bed.Port()}, secure: &net.TCPAddr{IP: loopback, Port: bed.Port()}}
	options := testbed.PebbleOptions{HTTPPort: bed.Port(), TLSPort: bed.Port(), Validity: validity}
	if slices.Contains(open, 80) {
		options.HTTPPort = s.plain.Port
	}
	if slices.Contains(open, 443) {
		options.TLSPort = s.secure.Port
	}
	var err error
	s.pebble, err = bed.Pebble(options)
	check(t, err)
	t.Cleanup(s.pebble.Kill)
	return s
}

// start runs a Manager behind both ports.
func (s site) start() (m *Manager, stop func()) {
	cfg := ACMEConfig{Email: "admin@billet.test", Directory: s.pebble.Directory, CA: s.pebble.DirectoryCA}
	setup := Setup{Hosts: fixedHosts{s.host}, Folder: s.folder, Plain: s.plain, Secure: s.secure, RenewalCheck: 100 * time.Millisecond}
	m, err := NewManager(cfg, setup, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	check(s.T, err)
	plain, plainErr := net.ListenTCP("tcp", s.plain)
	secure, secureErr := tls.Listen("tcp", s.secure.String(), m.TLSConfig())
	check(s.T, errors.Join(plainErr, secureErr))
	server := &http.Server{Handler: m.AnswerChallenges(http.NotFoundHandler()), ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelWarn)}
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = server.Serve(plain) })
	running.Go(func() { _ = server.Serve(secure) })
	running.Go(func() { m.Run(ctx) })
	stop = sync.OnceFunc(func() {
		cancel()
		check(s.T, errors.Join(server.Close(), m.Close()))
		running.Wait()
	})
	s.Cleanup(stop)
	return m, stop
}

// awaitCertificate waits until a visitor is shown a valid one, with another serial number than the given one.
func (s site) awaitCertificate(otherThan string) (serial string) {
	s.Helper()
	transport, err := testbed.Trusting(s.pebble.Root)
	check(s.T, err)
	check(s.T, testbed.Eventually(s.Context(), time.Minute, func() error {
		resp, err := (&http.Client{Transport: transport}).Get(fmt.Sprintf("https://%s:%d", s.host, s.secure.Port))
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if serial = resp.TLS.PeerCertificates[0].SerialNumber.String(); serial == otherThan {
			return errors.New("the certificate is still the same")
		}
		return nil
	}))
	return serial
}

func TestACertificateIsRenewedWhileItIsServed(t *testing.T) {
	s := newSite(t, "renewed.test", []int{80, 443}, 5*time.Second)
	s.start()
	first := s.awaitCertificate("")
	s.awaitCertificate(first)
}

func TestEitherPortIsEnoughForAChallenge(t *testing.T) {
	for _, port := range []int{80, 443} {
		t.Run(fmt.Sprint(port), func(t *testing.T) {
			s := newSite(t, fmt.Sprintf("port%d.test", port), []int{port}, 0)
			m, _ := s.start()
			s.awaitCertificate("")
			if found := m.Check(); !strings.HasPrefix(found.Text, "the first to expire is valid") {
				t.Errorf("the check found %v", found)
			}
		})
	}
}

func TestAHostThatCannotBeReachedIsCountedAsMissing(t *testing.T) {
	s := newSite(t, "closed.test", nil, 0)
	m, _ := s.start()
	check(t, testbed.Eventually(t.Context(), time.Minute, func() error {
		if testutil.ToFloat64(m.failures) == 0 {
			return errors.New("no failure was counted")
		}
		return nil
	}))
	if got := m.status(); len(got.missing) != 1 || !got.firstExpiry.IsZero() {
		t.Errorf("got %+v", got)
	}
	expectFinding(t, m.Check(), checkup.Wrong, "none yet for closed.test")
}

func TestADamagedCertificateIsReplaced(t *testing.T) {
	s := newSite(t, "damaged.test", []int{80, 443}, 0)
	_, stop := s.start()
	first := s.awaitCertificate("")
	stop()
	keys, err := filepath.Glob(filepath.Join(s.folder, "certificates", "*", s.host, "*.key"))
	if len(keys) != 1 {
		t.Fatalf("found the keys %v (%v)", keys, err)
	}
	check(t, os.WriteFile(keys[0], nil, 0o600))
	s.start()
	s.awaitCertificate(first)
}
