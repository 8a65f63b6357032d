// Package creator is the role that makes and manages links, through the API and
// the web UI. This package only wires up those below it, which hold the rules.
//
// Every error from those packages is either a *link.Error, which is meant for the
// caller, or a fault that the transport logs.
package creator

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"billet/creator/abuse"
	"billet/creator/admission"
	"billet/creator/api"
	"billet/creator/audit"
	"billet/creator/auth"
	"billet/creator/blockfeeds"
	"billet/creator/bulk"
	"billet/creator/conversions"
	"billet/creator/events"
	"billet/creator/links"
	"billet/creator/reports"
	"billet/creator/search"
	"billet/creator/shares"
	"billet/creator/site"
	"billet/creator/sso"
	"billet/creator/upgrade"
	"billet/creator/watch"
	"billet/creator/web"
	"billet/internal/clickid"
	"billet/internal/clicks"
	"billet/internal/clientip"
	"billet/internal/follow"
	"billet/internal/jobs"
	"billet/internal/link"
	"billet/internal/origins"
	"billet/internal/outbound"
	"billet/internal/password"
	"billet/internal/store"
)

// Creator is a creator's parts, wired together.
type Creator struct {
	Authenticator *auth.Authenticator
	Sessions      *auth.Sessions
	Tokens        *auth.Tokens
	RateLimiter   *auth.RateLimiter
	Site          *site.View
	Domains       *site.Domains
	Blocks        *site.Blocks
	BlockFeeds    *blockfeeds.Feeds
	Owners        *site.Owners
	Watcher       *watch.Watcher
	Clicks        *clicks.Reader
	Index         *search.Index
	Reporter      *reports.Reporter
	Conversions   *conversions.Recorder
	Maker         *links.Maker
	Editor        *links.Editor
	Importer      *bulk.Importer
	Exporter      *bulk.Exporter
	Updater       *bulk.Updater
	SiteHistory   *site.History
	Abuse         *abuse.Reports
	SSO           *sso.Provider // nil if it is off
	Feed          *events.Feed
	Shares        *shares.Shares
	Webhooks      *events.Webhooks

	people *auth.People
	// All transports share these budgets of memory.
	answers *admission.Answers
	bodies  *admission.Bodies

	stopBackground context.CancelFunc
	background     sync.WaitGroup
}

// New builds a Creator and starts its background work. Tickets may be nil if keys are hashes.
func New(ctx context.Context, cfg Config, base link.Base, s store.Store, tickets links.Tickets, log *slog.Logger, reg prometheus.Registerer) (*Creator, error) {
	keySecret, err := loadSecret(ctx, s, store.Secrets, links.KeySecret)
	if err != nil {
		return nil, err
	}
	sessionSecret, err := loadSecret(ctx, s, store.Secrets, "passes")
	if err != nil {
		return nil, err
	}
	clickSecret, err := loadSecret(ctx, s, store.ClickSecrets, clickid.SecretName)
	if err != nil {
		return nil, err
	}
	webhookNetworks, webhooksErr := cfg.webhookNetworks()
	fetchNetworks, fetchErr := cfg.fetchNetworks()
	groups, groupsErr := cfg.SSO.Groups()
	if err := cmp.Or(webhooksErr, fetchErr, groupsErr); err != nil {
		return nil, err
	}
	owners := auth.OwnerDirectory{Store: s, Groups: groups}
	if err := owners.WarnOfLookAlikes(ctx, log); err != nil {
		return nil, err
	}
	view, err := followSite(ctx, cfg, base, s, log, reg)
	if err != nil {
		return nil, err
	}
	queue := admission.NewQueue(cmp.Or(cfg.Workers, s.Writers()), cfg.Queue, reg)
	transfers, expensive := admission.NewTransfers(), admission.NewExpensive(reg)
	auditLog := audit.New(s, log, reg)

	c := &Creator{Site: view, answers: admission.NewAnswers(expensive), bodies: admission.NewBodies()}
	c.people = auth.NewPeople(s, groups, cfg.SSO.PauseTokensAfter)
	c.Authenticator = auth.NewAuthenticator(s, cfg.adminToken(), c.people, log)
	c.Sessions = auth.NewSessions(c.Authenticator, sessionSecret, s)
	c.SSO = sso.New(cfg.SSO, c.Sessions, log, reg)
	c.RateLimiter = auth.NewRateLimiter(auth.Rates{Creates: cfg.RateLimit, PublicCreates: cfg.PublicRateLimit, Edits: cfg.EditRateLimit, Reads: cfg.ReadRateLimit})
	c.Tokens = &auth.Tokens{Store: s, Owners: owners, Authenticator: c.Authenticator, Sessions: c.Sessions, RateLimiter: c.RateLimiter, Queue: queue, Audit: auditLog}
	c.Domains = &site.Domains{Store: s, Links: s, Owners: owners, View: view, Queue: queue, Audit: auditLog}
	c.Blocks = &site.Blocks{Store: s, View: view, Queue: queue, Audit: auditLog}
	c.Owners = &site.Owners{Store: s, Directory: owners, View: view, Queue: queue, Audit: auditLog}
	// The agent names this Billet, so that a site's operator knows whom to ask.
	fetcher := outbound.New(fetchNetworks, "Billet (link checker; +"+base.ShortURL(link.Ref{})+")")
	c.BlockFeeds = blockfeeds.New(s, view, queue, auditLog, fetcher, log, reg)
	c.SiteHistory = &site.History{Store: s}
	c.Clicks = clicks.NewReader(s)
	c.Index = search.NewIndex(s, view, reg)
	c.Reporter = &reports.Reporter{Store: s, Clicks: c.Clicks, Index: c.Index, Site: view}
	c.Conversions = conversions.NewRecorder(s, clickid.NewSealer(clickSecret), queue, c.RateLimiter, reg)
	shared := &links.Services{
		Hasher: password.NewHasher(), Agents: clicks.NewAgents(), Fetches: links.NewFetches(),
		Store: s, Site: view, Owners: owners, Index: c.Index, Clicks: c.Clicks, Queue: queue, Audit: auditLog, RateLimiter: c.RateLimiter,
	}
	c.Editor = &links.Editor{Services: shared}
	c.Watcher = watch.New(s, c.Editor, fetcher, log, reg)
	c.Maker = &links.Maker{
		Services: shared, Retention: cfg.Retention, Public: cfg.Public,
		Keys: links.NewKeyGenerator(cfg.Keys, keySecret, tickets, s, log, reg),
	}
	c.Importer = &bulk.Importer{Store: s, Maker: c.Maker, Editor: c.Editor, Site: view, Queue: queue, Transfers: transfers, Audit: auditLog}
	c.Exporter = &bulk.Exporter{Store: s, Base: base, Index: c.Index, Clicks: c.Clicks, Transfers: transfers, Expensive: expensive}
	c.Updater = &bulk.Updater{Index: c.Index, Editor: c.Editor, Queue: queue, Transfers: transfers, Expensive: expensive}
	c.Abuse = &abuse.Reports{
		Open: cfg.Public, Store: s, Editor: c.Editor, Blocks: c.Blocks,
		Queue: queue, RateLimiter: c.RateLimiter, Audit: auditLog, Count: abuse.NewCount(s, reg),
	}
	c.Shares = &shares.Shares{
		Store: s, Editor: c.Editor, Reporter: c.Reporter, Sessions: c.Sessions, RateLimiter: c.RateLimiter,
		Queue: queue, Audit: auditLog, Views: shares.NewViews(reg), LookUps: semaphore.NewWeighted(shares.MaxLookUps), UIRoot: cfg.SSO.UIRoot(),
	}
	c.Feed = events.NewFeed(s, base, expensive)
	c.Webhooks = &events.Webhooks{
		Dispatcher: events.NewDispatcher(s, base, webhookNetworks, auditLog, log, reg),
		Sessions:   c.Sessions, RateLimiter: c.RateLimiter, Queue: queue, Tests: admission.NewWebhookTests(), Audit: auditLog,
	}

	ctx, c.stopBackground = context.WithCancel(context.WithoutCancel(ctx))
	summing := jobs.NewRunner(s, "sum_clicks", reg)
	c.background.Go(func() { clicks.KeepSumming(ctx, s, summing, log) })
	c.background.Go(func() { clicks.KeepMendingImports(ctx, s, log) })
	c.background.Go(func() { upgrade.CatchUp(ctx, s, log) })
	c.background.Go(func() { c.Webhooks.Dispatcher.Run(ctx) })
	c.background.Go(func() { c.BlockFeeds.Run(ctx) })
	c.background.Go(func() { c.Watcher.Run(ctx) })
	return c, nil
}

// Handlers builds Billet's own two transports: the JSON API and the web UI.
func (c *Creator) Handlers(proxies clientip.Proxies, allowed origins.List, reg prometheus.Registerer) (apiHandler, webHandler http.Handler) {
	apiHandler, reference := api.Handler(api.Services{
		Authenticator: c.Authenticator, Tokens: c.Tokens, Site: c.Site, Domains: c.Domains, Blocks: c.Blocks,
		BlockFeeds: c.BlockFeeds, Owners: c.Owners, Watcher: c.Watcher,
		Index: c.Index, Maker: c.Maker, Editor: c.Editor, Importer: c.Importer, Exporter: c.Exporter,
		Reporter: c.Reporter, Feed: c.Feed, Webhooks: c.Webhooks, RateLimiter: c.RateLimiter, Answers: c.answers, Bodies: c.bodies,
		Conversions: c.Conversions,
		Updater:     c.Updater, SiteHistory: c.SiteHistory, Abuse: c.Abuse, Shares: c.Shares,
	}, proxies, allowed, reg)
	webHandler = web.Handler(web.Services{
		Authenticator: c.Authenticator, Sessions: c.Sessions, Tokens: c.Tokens, Site: c.Site, Domains: c.Domains, Blocks: c.Blocks,
		BlockFeeds: c.BlockFeeds, Owners: c.Owners, Watcher: c.Watcher,
		Index: c.Index, Maker: c.Maker, Editor: c.Editor, Importer: c.Importer, Exporter: c.Exporter,
		Reporter: c.Reporter, Feed: c.Feed, Webhooks: c.Webhooks, RateLimiter: c.RateLimiter, Answers: c.answers,
		Updater: c.Updater, SiteHistory: c.SiteHistory, Abuse: c.Abuse, SSO: c.SSO, Shares: c.Shares,
	}, reference, proxies)
	return apiHandler, webHandler
}

// Ready fails while the store does not answer.
func (c *Creator) Ready() error {
	if c.Site.Follower.StoreIsAway() {
		return errors.New("the store does not answer")
	}
	return nil
}

// Close stops the background work. The listener must have stopped.
func (c *Creator) Close() error {
	c.stopBackground()
	c.background.Wait()
	c.Authenticator.Close()
	c.Sessions.Close()
	c.people.Close()
	c.RateLimiter.Close()
	return c.Site.Follower.Close()
}

// followSite loads the domains and blocks, and starts following their changes.
func followSite(ctx context.Context, cfg Config, base link.Base, s store.Reader, log *slog.Logger, reg prometheus.Registerer) (*site.View, error) {
	schemes, err := cfg.schemes()
	if err != nil {
		return nil, err
	}
	follower, err := follow.Start(ctx, s, nil, log, prometheus.WrapRegistererWith(prometheus.Labels{"follower": "creator"}, reg))
	if err != nil {
		return nil, err
	}
	view := &site.View{Base: base, Schemes: schemes, Follower: follower, Redirector: cfg.RedirectorLimits, NotFoundURL: cfg.NotFoundURL}
	if domain, added := view.Snapshot().Domain(base.Host()); added && !domain.Removed {
		// Redirectors would look for the default domain's links among that domain's.
		return nil, errors.Join(link.Misconfigured("%s was added as a domain, so it cannot be the host of --base-url until that domain is removed", base.Host()), follower.Close())
	}
	return view, nil
}

// loadSecret returns the random value that all creators share for a purpose. The first one to start makes it.
func loadSecret(ctx context.Context, s store.Records, set store.Set[store.Secret], purpose string) (value [32]byte, err error) {
	secret, err := set.Get(ctx, s, purpose)
	if errors.Is(err, store.ErrNotFound) {
		_, _ = rand.Read(value[:]) // never fails
		secret, err = set.Add(ctx, s, store.Secret{Purpose: purpose, Value: value[:]})
	}
	copy(value[:], secret.Value)
	return value, err
}
