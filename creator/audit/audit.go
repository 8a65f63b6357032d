// Package audit owns the record of who changed what: a log line and a counter for each change.
// A link's own history belongs to package links.
package audit

import (
	"context"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/internal/link"
	"billet/internal/requests"
	"billet/internal/store"
)

// Action is a kind of change. Operators see the values in logs and metrics.
type Action string

// The actions.
const (
	LinkCreated     Action = "link_created"
	LinkEdited      Action = "link_edited"
	LinkDeleted     Action = "link_deleted"
	LinkRestored    Action = "link_restored"
	TokenCreated    Action = "token_created"
	TokenRevoked    Action = "token_revoked"
	PersonSignedOut Action = "person_signed_out"
	DomainAdded     Action = "domain_added"
	DomainEdited    Action = "domain_edited"
	DomainRemoved   Action = "domain_removed"
	BlockAdded      Action = "block_added"
	BlockRemoved    Action = "block_removed"
	WebhookAdded    Action = "webhook_added"
	WebhookRemoved  Action = "webhook_removed"
	WebhookDisabled Action = "webhook_disabled"
	WebhookEnabled  Action = "webhook_enabled"
	ReportResolved  Action = "abuse_report_resolved"
)

// Actor is who made a change.
type Actor struct {
	ID    string // a token's, or a person
	Name  string // of the token
	Owner string
}

// Log records changes.
type Log struct {
	store   store.SiteHistory
	log     *slog.Logger
	changes *prometheus.CounterVec
}

// New returns a Log that writes to s and to log.
func New(s store.SiteHistory, log *slog.Logger, reg prometheus.Registerer) *Log {
	changes := promauto.With(reg).NewCounterVec(prometheus.CounterOpts{
		Name: "billet_changes_total", Help: "Changes made through this creator.",
	}, []string{"action"})
	// Prometheus sees no increase in a series' first sample, so these start at zero.
	for _, action := range []Action{LinkCreated, LinkEdited, LinkDeleted} {
		changes.WithLabelValues(string(action))
	}
	return &Log{store: s, log: log, changes: changes}
}

// Link records a change to a link. Of the target it logs only the host, because
// paths and queries can hold secrets. Behind a password, so can the host.
func (a *Log) Link(ctx context.Context, by Actor, action Action, l link.Link) {
	// A request for many links has one line for them all.
	if requests.Of(ctx).CountChange(string(action)) {
		a.changes.WithLabelValues(string(action)).Inc()
		return
	}
	if l.PasswordHash != "" {
		l.URL = ""
	}
	a.record(ctx, by, action, slog.String("link", l.String()), slog.Int64("version", l.Version), slog.String("owner", l.Owner),
		slog.String("target_host", link.Split(l.URL).Host), slog.Bool("disabled", l.Disabled != link.Enabled))
}

func (a *Log) record(ctx context.Context, by Actor, action Action, details ...slog.Attr) {
	a.changes.WithLabelValues(string(action)).Inc()
	who := []slog.Attr{slog.String("action", string(action)), slog.String("by_token", by.ID), slog.String("by_owner", by.Owner)}
	a.log.LogAttrs(ctx, slog.LevelInfo, "change", append(who, details...)...)
}
