// Package audit owns the record of who changed what: a log line and a counter for each change.
package audit

import (
	"context"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/link"
)

// Action is a kind of change. Operators see the values in logs and metrics.
type Action string

// The actions.
const (
	LinkCreated    Action = "link_created"
	LinkEdited     Action = "link_edited"
	LinkDeleted    Action = "link_deleted"
	TokenCreated   Action = "token_created"
	TokenRevoked   Action = "token_revoked"
	DomainAdded    Action = "domain_added"
	DomainEdited   Action = "domain_edited"
	DomainRemoved  Action = "domain_removed"
	BlockAdded     Action = "block_added"
	BlockRemoved   Action = "block_removed"
	WebhookAdded   Action = "webhook_added"
	WebhookRemoved Action = "webhook_removed"
)

// Actor is who made a change.
type Actor struct {
	TokenID, Owner string
}

// Log records changes.
type Log struct {
	log     *slog.Logger
	changes *prometheus.CounterVec
}

// New returns a Log that writes to log.
func New(log *slog.Logger, reg prometheus.Registerer) *Log {
	changes := promauto.With(reg).NewCounterVec(prometheus.CounterOpts{
		Name: "billet_changes_total", Help: "Changes made through this creator.",
	}, []string{"action"})
	// Prometheus sees no increase in a series' first sample, so these start at zero.
	for _, action := range []Action{LinkCreated, LinkEdited, LinkDeleted} {
		changes.WithLabelValues(string(action))
	}
	return &Log{log: log, changes: changes}
}

// Link records a change to a link. Of the target it logs only the host, because
// paths and queries can hold secrets. Behind a password, so can the host.
func (a *Log) Link(ctx context.Context, by Actor, action Action, l link.Link) {
	if l.PasswordHash != "" {
		l.URL = ""
	}
	a.record(ctx, by, action, slog.String("link", l.String()), slog.Int64("version", l.Version), slog.String("owner", l.Owner),
		slog.String("target_host", link.Split(l.URL).Host), slog.Bool("disabled", l.Disabled != link.Enabled))
}

// Token records that a token was created or revoked.
func (a *Log) Token(ctx context.Context, by Actor, action Action, t link.Token) {
	details := []slog.Attr{slog.String("token", t.ID), slog.String("owner", t.Owner)}
	if action == TokenCreated {
		details = append(details, slog.String("token_role", string(t.Role)))
	}
	a.record(ctx, by, action, details...)
}

// Domain records that a domain was added or removed.
func (a *Log) Domain(ctx context.Context, by Actor, action Action, host string) {
	a.record(ctx, by, action, slog.String("host", host))
}

// Block records that a block was added or removed.
func (a *Log) Block(ctx context.Context, by Actor, action Action, b link.Block) {
	a.record(ctx, by, action, slog.String("block", b.Name()), slog.String("host", b.Host),
		slog.String("path_prefix", b.PathPrefix), slog.String("reason", b.Reason))
}

// Webhook records that a webhook was added or removed. Its path may hold a secret.
func (a *Log) Webhook(ctx context.Context, by Actor, action Action, w link.Webhook) {
	a.record(ctx, by, action, slog.String("webhook", w.ID), slog.String("owner", w.Owner), slog.String("host", link.Split(w.URL).Host))
}

func (a *Log) record(ctx context.Context, by Actor, action Action, details ...slog.Attr) {
	a.changes.WithLabelValues(string(action)).Inc()
	who := []slog.Attr{slog.String("action", string(action)), slog.String("by_token", by.TokenID), slog.String("by_owner", by.Owner)}
	a.log.LogAttrs(ctx, slog.LevelInfo, "change", append(who, details...)...)
}
