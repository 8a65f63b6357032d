// Package creator owns every rule and permission about making and managing
// links. Its transports only translate.
package creator

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/clicks"
	"billet/internal/feed"
	"billet/internal/link"
	"billet/internal/store"
)

// Config is a creator's settings.
type Config struct {
	AdminToken      string    `env:"BILLET_ADMIN_TOKEN" secret:"" placeholder:"SECRET" help:"The first admin's token, 16 characters or more. serve makes one under --data."`
	Keys            KeyStyle  `env:"BILLET_KEYS" enum:"scrambled,sequential,hash" default:"scrambled" help:"How keys are made: scrambled, sequential or hash."`
	AllowSchemes    []string  `name:"allow-scheme" env:"BILLET_ALLOW_SCHEME" type:"lines" placeholder:"SCHEME" help:"A scheme that targets may have beside http and https. Repeatable."`
	Retention       link.Span `env:"BILLET_RETENTION" placeholder:"SPAN" help:"The life of new links that name no expiry, such as 90d or 5y."`
	RateLimit       link.Rate `env:"BILLET_RATE_LIMIT" default:"6000/m" help:"Links that a token may create on this creator, unless it has its own limit; 0 for none."`
	Public          bool      `env:"BILLET_PUBLIC" help:"Let anyone shorten without a token."`
	PublicRateLimit link.Rate `env:"BILLET_PUBLIC_RATE_LIMIT" default:"10/m" help:"Requests that one address, or IPv6 /64, may then make on this creator; 0 for no limit."`
	Workers         int       `name:"write-workers" env:"BILLET_WRITE_WORKERS" placeholder:"N" help:"Writes worked on at once (default: 64, or 2048 on SQLite, where they share commits)."`
	Queue           int       `name:"write-queue" env:"BILLET_WRITE_QUEUE" default:"1024" help:"Writes that may wait for a worker. Any more get 503."`
}

// Check finds what is wrong with the settings before anything is waited for.
func (c Config) Check() error {
	if n := len([]rune(c.AdminToken)); n > 0 && n < 16 {
		return link.Misconfigured("--admin-token must be 16 characters or more")
	}
	if c.Workers < 0 || c.Queue < 0 {
		return link.Misconfigured("--write-workers and --write-queue must not be negative")
	}
	if _, err := link.NewSchemes(c.AllowSchemes); err != nil {
		return link.Misconfigured("--allow-scheme %v", err)
	}
	return nil
}

// Tickets is where the numbers for keys come from.
type Tickets interface {
	// Next returns a number that should be new. If it is not, no harm is done.
	Next(ctx context.Context) (uint64, error)
	// Raise makes later numbers greater than floor.
	Raise(ctx context.Context, floor uint64) error
}

// Service does what callers ask, if they may. Each method's error is either a
// *link.Error, meant for the caller, or a fault to be logged.
type Service struct {
	cfg       Config
	base      link.Base
	schemes   link.Schemes
	store     store.Store
	feed      *feed.Follower
	clicks    *clicks.Reader
	keys      *keyMaker
	queue     *queue
	turns     turns
	callers   *callers
	transfers transfers
	passKey   [32]byte
	log       *slog.Logger
	changes   *prometheus.CounterVec

	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// New starts a Service. Tickets may be nil if keys are hashes.
func New(ctx context.Context, cfg Config, base link.Base, s store.Store, tickets Tickets, log *slog.Logger, reg prometheus.Registerer) (*Service, error) {
	cfg.Workers = cmp.Or(cfg.Workers, s.Writers())
	schemes, err := link.NewSchemes(cfg.AllowSchemes)
	if err != nil {
		return nil, err
	}
	scrambler, err := loadSecret(ctx, s, "keys")
	if err != nil {
		return nil, err
	}
	passKey, err := loadSecret(ctx, s, "passes")
	if err != nil {
		return nil, err
	}
	follower, err := feed.Start(ctx, s, nil, log, prometheus.WrapRegistererWith(prometheus.Labels{"follower": "creator"}, reg))
	if err != nil {
		return nil, err
	}
	if _, added := follower.Site(time.Now()).Domain(base.Host()); added {
		// Redirectors would look for the default domain's links among that domain's.
		return nil, errors.Join(link.Misconfigured("%s was added as a domain, so it cannot be the host of --base-url", base.Host()), follower.Close())
	}
	metrics := promauto.With(reg)
	changes := metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "billet_changes_total", Help: "Changes made through this creator.",
	}, []string{"action"})
	for _, action := range []action{linkCreated, linkEdited, linkDeleted} {
		changes.WithLabelValues(string(action))
	}
	service := &Service{
		cfg: cfg, base: base, schemes: schemes, store: s, feed: follower, log: log, changes: changes,
		keys:    newKeyMaker(cfg.Keys, scrambler, tickets, log, metrics),
		queue:   newQueue(cfg.Workers, cfg.Queue, metrics),
		callers: newCallers(), passKey: passKey,
		clicks: clicks.NewReader(s),
	}
	ctx, service.stop = context.WithCancel(context.WithoutCancel(ctx))
	service.stopped.Go(func() { clicks.KeepSumming(ctx, s, log) })
	return service, nil
}

// loadSecret returns the secret that the first creator made for a purpose.
func loadSecret(ctx context.Context, s store.Store, purpose string) (value [32]byte, err error) {
	secret, err := store.Secrets.Get(ctx, s, purpose)
	if errors.Is(err, store.ErrNotFound) {
		_, _ = rand.Read(value[:]) // never fails
		secret, err = store.Secrets.Add(ctx, s, store.Secret{Purpose: purpose, Value: value[:]})
	}
	copy(value[:], secret.Value)
	return value, err
}

// Close stops the background work. The listener must have stopped.
func (s *Service) Close() error {
	s.stop()
	s.stopped.Wait()
	s.callers.close()
	return s.feed.Close()
}

// Ready fails while the store does not answer.
func (s *Service) Ready() error {
	if s.feed.Failing() {
		return errors.New("the store does not answer")
	}
	return nil
}

// ShortURL is a link's address.
func (s *Service) ShortURL(ref link.Ref) string { return s.base.ShortURL(ref) }

// State is what a link does for a visitor now.
func (s *Service) State(l link.Link) link.State { return s.rules().State(l, time.Now()) }

func (s *Service) rules() *link.Site { return s.feed.Site(time.Now()) }

type action string

const (
	linkCreated   action = "link_created"
	linkEdited    action = "link_edited"
	linkDeleted   action = "link_deleted"
	tokenCreated  action = "token_created"
	tokenRevoked  action = "token_revoked"
	domainAdded   action = "domain_added"
	domainRemoved action = "domain_removed"
	blockAdded    action = "block_added"
	blockRemoved  action = "block_removed"
)

// audit logs a change with who made it.
func (s *Service) audit(ctx context.Context, caller link.Token, what action, details ...slog.Attr) {
	s.changes.WithLabelValues(string(what)).Inc()
	who := []slog.Attr{slog.String("action", string(what)), slog.String("by_token", caller.ID), slog.String("by_owner", caller.Owner)}
	s.log.LogAttrs(ctx, slog.LevelInfo, "change", append(who, details...)...)
}

// auditLink logs a target's host alone, because paths and queries can hold secrets.
func (s *Service) auditLink(ctx context.Context, caller link.Token, what action, l link.Link) {
	s.audit(ctx, caller, what, slog.String("link", l.String()), slog.Int64("version", l.Version), slog.String("owner", l.Owner),
		slog.String("target_host", link.Split(l.URL).Host), slog.Bool("disabled", l.Disabled != link.Enabled))
}

// announce must succeed before a change is acknowledged. It is also sent for a
// repeat, because the creator that made the change may have died before its own.
func (s *Service) announce(ctx context.Context, subject link.Subject, name string, version int64) error {
	return s.store.PublishNotice(ctx, link.Notice{ID: link.NewID(), Subject: subject, Name: name, Version: version})
}

// absent turns the store's "no such row" into the zero value.
func absent[T link.Link | link.Claim | link.Domain | link.Block | link.Token](value T, err error) (T, error) {
	if errors.Is(err, store.ErrNotFound) {
		var zero T
		return zero, nil
	}
	return value, err
}
