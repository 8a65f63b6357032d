// Package abuse owns visitors' reports of harmful links, and what admins do about them.
//
// All reports about one short URL are one record, which is deleted once an admin has dealt with it.
// It keeps where the link led, so that its owner gains nothing by editing it or making it again.
// Nothing is kept of who reported.
package abuse

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"billet/creator/admission"
	"billet/creator/audit"
	"billet/creator/auth"
	"billet/creator/links"
	"billet/creator/site"
	"billet/internal/link"
	"billet/internal/store"
)

const (
	// MaxReason is in characters.
	MaxReason = 500
	// keptReasons is how many different reasons are kept for a link. Later reports are only counted.
	keptReasons = 5
	// keptHosts bounds the size of a report. The link and its history have any others.
	keptHosts = 20
)

// Store is what reports need.
type Store interface {
	store.Records
	store.LinkReader
	store.History
}

// Reports takes reports from visitors, and shows them to admins.
type Reports struct {
	// Open lets visitors report. Admins can deal with earlier reports either way.
	Open        bool
	Store       Store
	Editor      *links.Editor
	Blocks      *site.Blocks
	Queue       *admission.Queue
	RateLimiter *auth.RateLimiter
	Audit       *audit.Log
	Count       *Count
}

// Add records a visitor's report. The address is used for the rate limit, and is not stored or logged.
// A repeat with the same idempotencyKey, unless that is empty, is not counted again.
func (r *Reports) Add(ctx context.Context, visitor netip.Addr, shortURL, reason, idempotencyKey string) error {
	if !r.Open {
		return link.Refuse(link.NotFound, "", "this site takes no reports")
	}
	reason = strings.TrimSpace(strings.ReplaceAll(reason, "\r\n", "\n"))
	if err := cmp.Or(link.CheckLength("reason", reason, MaxReason), r.RateLimiter.ChargeReport(visitor)); err != nil {
		return err
	}
	id := link.NewID()
	if idempotencyKey != "" {
		id = link.ID(link.DigestOf(idempotencyKey))
	}
	return r.Queue.Write(ctx, auth.Public(), func(ctx context.Context) error {
		l, err := r.Editor.LinkAt(ctx, shortURL)
		if err != nil || l.Deleted && links.CheckUndoable(l) != nil {
			return err // a link that cannot be brought back needs no admin
		}
		return r.record(ctx, l, id, reason)
	})
}

func (r *Reports) record(ctx context.Context, l link.Link, id link.ID, reason string) error {
	empty := store.AbuseReport{Domain: l.Domain, Key: l.Key, URL: l.URL, FirstAt: link.Now()}
	withThisOne := func(report store.AbuseReport) (store.AbuseReport, error) {
		if slices.Contains(report.LastIDs, id) {
			return report, nil
		}
		const keptIDs = 8
		report.Count, report.LastAt = report.Count+1, link.Later(link.Now(), report.LastAt.Add(time.Millisecond))
		report.LastIDs = append(report.LastIDs[max(0, len(report.LastIDs)-keptIDs):], id)
		report.ReportedHosts = withHostsOf(l.Targets(), report.ReportedHosts)
		report.ReportedHosts = report.ReportedHosts[:min(len(report.ReportedHosts), keptHosts)]
		if reason != "" && len(report.Reasons) < keptReasons && !slices.Contains(report.Reasons, reason) {
			report.Reasons = append(report.Reasons, reason)
		}
		return report, nil
	}
	for {
		if _, err := store.AbuseReports.Update(ctx, r.Store, empty.Name(), withThisOne); !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if r.Count.get() >= store.MaxAbuseReports {
			return &link.Error{Code: link.Overloaded, RetryAfter: time.Hour, Message: "too many reports are waiting for an admin, so this one was not taken"}
		}
		first, _ := withThisOne(empty)
		if _, err := store.AbuseReports.Add(ctx, r.Store, first); err != nil {
			return err
		}
		r.Count.forget()
	}
}

// List returns the reports that are waiting, the most repeated first.
func (r *Reports) List(ctx context.Context, caller auth.Principal) ([]Reported, error) {
	if err := caller.RequireAdmin(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	reports, err := store.AbuseReports.All(ctx, r.Store)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(reports, func(a, b store.AbuseReport) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), a.FirstAt.Compare(b.FirstAt))
	})
	return r.withLinks(ctx, reports)
}
