// Package app owns building Billet's roles from their settings: the stores, the
// listeners, health, and the order in which all of it starts and stops.
package app

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/internal/backoff"
	"billet/internal/checkup"
	"billet/internal/link"
	"billet/internal/requests"
	"billet/internal/tracing"
)

const (
	// shutdownTimeout stays under the 30 seconds that Kubernetes allows by default.
	shutdownTimeout = 28 * time.Second
	// requestsTimeout is the part of it that requests under way may take. The
	// rest is for storing the last clicks.
	requestsTimeout = 18 * time.Second
)

// LogConfig says how to log.
type LogConfig struct {
	LogFormat string     `env:"BILLET_LOG_FORMAT" enum:"text,json" default:"text" help:"Log as text or json."`
	LogLevel  slog.Level `env:"BILLET_LOG_LEVEL" default:"info" help:"Log from debug, info, warn or error up."`
}

func (c LogConfig) logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(requests.WithIDs(slog.NewJSONHandler(w, options)))
	}
	return slog.New(requests.WithIDs(slog.NewTextHandler(w, options)))
}

// ProcessConfig is what every role has.
type ProcessConfig struct {
	OpsListen string        `env:"BILLET_OPS_LISTEN" default:"127.0.0.1:8082" help:"Where /metrics, /healthz, /readyz and pprof listen."`
	Drain     time.Duration `env:"BILLET_DRAIN" default:"0s" help:"How long to go on serving after a stop signal, with health checks failing, so that load balancers can leave."`
	LogConfig
}

// process is what is running, and what must be done to stop it.
type process struct {
	role    string
	log     *slog.Logger
	metrics *prometheus.Registry
	opsURL  string
	tls     *tls.Config // nil for plain HTTP

	// These are filled while starting, and only read once phase is serving.
	onReady      func()    // nil for none
	hosts        *ownHosts // nil in a role that knows no domains
	readyChecks  []func() error
	checks       []func() checkup.Finding // for billet doctor
	visitorsHost string                   // that of the base URL, in a role that answers visitors
	drains       []func()
	closers      []func(context.Context) error

	stoppedAt time.Time

	phase  atomic.Int32
	failed chan error
}

const (
	starting = iota
	serving
	stopping
)

// run calls start, serves until ctx ends or a listener fails, and then stops
// everything in the reverse of the order in which it started.
func run(ctx context.Context, cfg ProcessConfig, role string, stderr io.Writer, start func(*process) error) error {
	p := &process{role: role, log: cfg.logger(stderr).With("role", role), failed: make(chan error, 1)}
	p.metrics = p.newRegistry()
	traces, err := tracing.StartExporter(ctx, role, Build().Version, p.log, p.metrics)
	if err != nil {
		return err
	}
	if traces != nil {
		p.closeOnStop(traces)
	}
	// The ops listener comes first and goes last, so that waiting and stopping can be watched.
	ops, err := p.listen("--ops-listen", cfg.OpsListen, p.newHTTPServer(p.opsHandler(traces != nil)))
	if err == nil {
		p.opsURL = urlOf(ops)
		err = start(p)
	}
	if err == nil {
		p.phase.Store(serving)
		p.log.Info("ready", "version", Build().Version)
		if p.onReady != nil {
			p.onReady()
		}
		select {
		case <-ctx.Done():
		case err = <-p.failed:
		}
		p.phase.Store(stopping)
		p.log.Info("stopping")
		for _, drain := range p.drains {
			drain()
		}
		time.Sleep(cfg.Drain)
		p.stoppedAt = time.Now()
	} else if ctx.Err() != nil {
		err = nil // told to stop while waiting
	}

	deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	for _, closer := range slices.Backward(p.closers) {
		err = errors.Join(err, closer(deadline))
	}
	return err
}

// closeOnStop closes c when the process stops, after everything that was started later.
func (p *process) closeOnStop(c io.Closer) {
	p.closers = append(p.closers, func(context.Context) error { return c.Close() })
}

// retryUntilUp repeats open until it succeeds, unless it fails in a way that waiting cannot cure.
func retryUntilUp(ctx context.Context, log *slog.Logger, what string, open func() error) error {
	var lastWarned time.Time
	for {
		err := open()
		if setup, ok := errors.AsType[link.SetupError](err); ok {
			return setup
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		if time.Since(lastWarned) > 10*time.Second {
			lastWarned = time.Now()
			log.Warn("waiting for "+what, "error", err)
		}
		if err := backoff.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

// runUntilStop runs work in the background. Stopping the process ends its context, and waits for it.
func (p *process) runUntilStop(work func(context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	var worker sync.WaitGroup
	worker.Go(func() { work(ctx) })
	p.closers = append(p.closers, func(context.Context) error {
		stop()
		worker.Wait()
		return nil
	})
}
