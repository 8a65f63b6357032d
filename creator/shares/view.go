package shares

import (
	"context"
	"crypto/subtle"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/creator/reports"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/store"
)

// NewViews counts the requests for shared reports.
func NewViews(reg prometheus.Registerer) *prometheus.CounterVec {
	views := promauto.With(reg).NewCounterVec(prometheus.CounterOpts{
		Name: "billet_shared_report_requests_total", Help: "Requests for shared reports, by whether their address was valid or unknown.",
	}, []string{"address"})
	views.WithLabelValues("valid")
	views.WithLabelValues("unknown")
	return views
}

// errNoShare is the one answer to an address that never worked and to one that has ended.
func errNoShare() error {
	return link.Refuse(link.NotFound, "", "there is no shared report here. It may have expired, or been revoked")
}

// Open returns the share that has a secret, and counts a read against it as against a reader's token.
func (s *Shares) Open(ctx context.Context, secret string) (share account.Share, err error) {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	if secretShape.MatchString(secret) {
		if share, err = s.lookUp(ctx, idOf(secret)); err != nil {
			return account.Share{}, err
		}
	}
	if subtle.ConstantTimeCompare(share.Hash, hashOf(secret)) != 1 || share.HasExpired() {
		s.Views.WithLabelValues("unknown").Inc()
		return account.Share{}, errNoShare()
	}
	s.Views.WithLabelValues("valid").Inc()
	return share, s.RateLimiter.ChargeRead(readerOf(share))
}

// MaxLookUps is how many addresses are looked up at once. Anyone can send one, and must not keep the store busy.
const MaxLookUps = 8

func (s *Shares) lookUp(ctx context.Context, id string) (account.Share, error) {
	if err := s.LookUps.Acquire(ctx, 1); err != nil {
		return account.Share{}, err
	}
	defer s.LookUps.Release(1)
	return store.ZeroIfNotFound(store.Shares.Get(ctx, s.Store, id))
}

func readerOf(share account.Share) auth.Principal {
	return auth.Principal{ID: share.ID, Owner: share.Owner, Role: account.Reader}
}

// Shown is what a viewer may see.
type Shown struct {
	reports.Report
	// Of is the link of a link's share, unless its short URL is a secret.
	Of link.Ref
}

// Report is what an opened share shows of a period. That of a filter lists up to limit links, and that of a link none.
func (s *Shares) Report(ctx context.Context, share account.Share, period reports.Period, limit int) (shown Shown, err error) {
	if share.Key != "" {
		// A link that was deleted, replaced or handed over is no longer the one that was shared.
		l, err := s.Editor.Find(ctx, readerOf(share), link.Ref{Domain: share.Domain, Key: share.Key})
		if link.HasCode(err, link.NotFound) || err == nil && !l.CreatedAt.Equal(share.LinkCreatedAt) {
			err = errNoShare()
		}
		if err != nil {
			return shown, err
		}
		if !hasSecretKey(l) {
			shown.Of = l.Ref
		}
		shown.Report, err = s.Reporter.ForLink(ctx, l, period)
		s.hideTargets(&shown.Report, []link.Link{l})
		return shown, err
	}
	filter, err := filterOf(share)
	if err != nil {
		return shown, err
	}
	// Its maker was allowed this filter, and it is held to the owner that they could see.
	reader := readerOf(share)
	reader.Role, filter.Owner = account.Admin, share.Owner
	shown.Report, err = s.Reporter.ForLinks(ctx, reader, reports.Query{Filter: filter, Period: period, Limit: limit})
	// A link that nobody has followed may not have been handed out yet.
	shown.Unlist(func(l link.Counted) bool { return shown.IsIdle(l) || hasSecretKey(l.Link) })
	s.hideTargets(&shown.Report, link.LinksOf(shown.Links))
	return shown, err
}

// hasSecretKey is true of a link whose visits a viewer could spend, and so learn its target.
func hasSecretKey(l link.Link) bool { return l.MaxVisits > 0 && l.PasswordHash == "" }

// hasSecretTarget is true of a link that would not tell just any visitor where it leads.
func (s *Shares) hasSecretTarget(l link.Link) bool {
	return l.IsGuarded() || s.Editor.Site.State(l) != link.Active
}

// hideTargets leaves a report only the URLs to which its open links lead now. A destination does
// not say whose it is, or whether its link had a password then, so any other might be a secret.
func (s *Shares) hideTargets(report *reports.Report, links []link.Link) {
	isOpen := map[string]bool{}
	for _, l := range slices.DeleteFunc(links, s.hasSecretTarget) {
		for _, target := range l.Targets() {
			isOpen[target], isOpen[withoutQuery(target)] = true, true
		}
	}
	report.Destinations = slices.Clone(report.Destinations)
	for i, d := range report.Destinations {
		if !isOpen[d.URL] {
			report.Destinations[i].URL = ""
		}
	}
	if report.Before != nil {
		report.Before.Destinations = nil
	}
	for i, l := range report.Links {
		if s.hasSecretTarget(l.Link) {
			// The title goes too, since it is often the target's own.
			report.Links[i].Settings = link.Settings{}
		}
	}
}

func withoutQuery(url string) string {
	url, _, _ = strings.Cut(url, "#")
	url, _, _ = strings.Cut(url, "?")
	return url
}
