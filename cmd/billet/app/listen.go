package app

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"billet/internal/link"
)

// server is net/http's or the redirector's.
type server interface {
	Serve(net.Listener) error
	Shutdown(context.Context) error
}

// newHTTPServer has the limits that keep slow and oversized requests from tying it up.
func (p *process) newHTTPServer(h http.Handler) *http.Server {
	return &http.Server{
		Handler:           h,
		ErrorLog:          log.New(&serverLog{log: p.log, sometimes: rate.Sometimes{First: 10, Interval: time.Minute}}, "", 0),
		MaxHeaderBytes:    32 << 10, // a percent-encoded target in a query
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       20 * time.Second,
		WriteTimeout:      90 * time.Second,
		IdleTimeout:       75 * time.Second,
	}
}

// serverLog takes net/http's complaints, which anyone can cause and which name the caller's address.
// It leaves out failed handshakes, which scanners cause all day.
type serverLog struct {
	log       *slog.Logger
	sometimes rate.Sometimes
}

var addressAndPort = regexp.MustCompile(`(\d+(\.\d+){3}|\[[0-9a-f:.]+(%[^\]]+)?\]):\d+`)

func (l *serverLog) Write(line []byte) (int, error) {
	if text := strings.TrimSpace(string(line)); !strings.HasPrefix(text, "http: TLS handshake error") {
		l.sometimes.Do(func() { l.log.Warn(addressAndPort.ReplaceAllString(text, "ADDRESS")) })
	}
	return len(line), nil
}

// bind opens a port. Connections to it wait until serve is called.
func (p *process) bind(flag, address string) (net.Listener, error) {
	// TCP keep-alive is off: every server here closes idle connections itself, and
	// turning it on would cost each new connection four system calls.
	config := net.ListenConfig{KeepAlive: -1}
	config.SetMultipathTCP(false)
	ln, err := config.Listen(context.Background(), "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, link.Misconfigured("%s is in use; choose another address with %s", address, flag)
	}
	if errors.Is(err, syscall.EACCES) {
		return nil, link.Misconfigured("this user is not permitted to listen on %s; ports below 1024 need root or CAP_NET_BIND_SERVICE, which the unit billet-serve has, or choose another address with %s", address, flag)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	p.closers = append(p.closers, func(context.Context) error {
		_ = ln.Close() // its server has closed it, unless starting failed first
		return nil
	})
	return ln, nil
}

func (p *process) serve(flag string, ln net.Listener, s server) {
	p.log.Info("listening", "listener", strings.TrimSuffix(strings.TrimPrefix(flag, "--"), "-listen"), "address", ln.Addr().String())
	go func() {
		if err := s.Serve(ln); err != nil && !errors.Is(err, http.ErrServerClosed) {
			select {
			case p.failed <- fmt.Errorf("%s: %w", flag, err):
			default:
			}
		}
	}()
	p.closers = append(p.closers, func(ctx context.Context) error {
		ctx, cancel := context.WithDeadline(ctx, p.stoppedAt.Add(requestsTimeout))
		defer cancel()
		if err := s.Shutdown(ctx); err != nil && !p.stoppedAt.IsZero() {
			p.log.Warn("gave up waiting for requests", "listener", flag, "error", err)
		}
		return nil
	})
}

func (p *process) listen(flag, address string, s server) (net.Addr, error) {
	ln, err := p.bind(flag, address)
	if err != nil {
		return nil, err
	}
	p.serve(flag, ln, s)
	return ln.Addr(), nil
}

// urlOf is how this machine reaches a listener.
func urlOf(addr net.Addr) string {
	host, port, _ := net.SplitHostPort(addr.String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// IsLoopback reports whether a host:port can be reached from this machine only.
func IsLoopback(address string) bool {
	host, _ := link.SplitHost(address)
	return host == "localhost" || net.ParseIP(strings.Trim(host, "[]")).IsLoopback()
}
