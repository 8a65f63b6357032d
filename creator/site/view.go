// Package site owns what is shared by all owners: the domains that links may be
// on, and the blocks that forbid targets.
package site

import (
	"context"
	"time"

	"billet/internal/feed"
	"billet/internal/link"
	"billet/internal/store"
)

// Store is what changing domains and blocks needs.
type Store interface {
	store.Records
	store.NoticeWriter
}

// View answers questions about addresses from this creator's own copy of the
// domains and blocks, without reading the store.
type View struct {
	Base     link.Base
	Schemes  link.Schemes
	Follower *feed.Follower
}

// Snapshot returns the domains and blocks as they are now.
func (v *View) Snapshot() *link.Site { return v.Follower.Site(time.Now()) }

// State is what a link does for a visitor now.
func (v *View) State(l link.Link) link.State { return v.Snapshot().State(l, time.Now()) }

// StoredDomain returns a host as links store it, which is empty for the default
// domain. It does not check that the domain was added.
func (v *View) StoredDomain(host string) (string, error) {
	if host == "" {
		return "", nil
	}
	host, err := link.CheckHost("domain", host)
	if host == v.Base.Host() {
		host = ""
	}
	return host, err
}

// AllowDomain refuses a stored domain on which no link may be made now.
func (v *View) AllowDomain(host string) error {
	if host == "" {
		return nil
	}
	domain, added := v.Snapshot().Domain(host)
	if !added || domain.Removed {
		return link.Refuse(link.Invalid, "domain", "%s is not one of this Billet's domains", host)
	}
	return nil
}

// AllowTarget refuses a result of Schemes.Target that is blocked, or that is one
// of our own short URLs and so could make a loop.
func (v *View) AllowTarget(target string) error {
	site := v.Snapshot()
	if _, ours := v.Base.LinkAt(target, site); ours {
		return link.Refuse(link.Invalid, "url", "is already a short link of this Billet")
	}
	if b, blocked := site.Block(target); blocked {
		return link.Refuse(link.TargetBlocked, "url", "links to %s%s are blocked", b.Host, b.PathPrefix)
	}
	return nil
}

// publish tells every process that a domain or block changed, and waits until
// this one has heard, so that the caller's next request sees the change.
//
// It is called even for a request that changed nothing. That request may be the
// retry of one whose creator died between its write and its notice.
func (v *View) publish(ctx context.Context, s store.NoticeWriter, subject link.Subject, name string) error {
	if err := s.PublishNotice(ctx, link.NewNotice(subject, name)); err != nil {
		return err
	}
	v.Follower.CatchUp(time.Now())
	return nil
}
