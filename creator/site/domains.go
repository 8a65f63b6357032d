package site

import (
	"cmp"
	"context"
	"slices"

	"billet/creator/admission"
	"billet/creator/audit"
	"billet/creator/auth"
	"billet/internal/backoff"
	"billet/internal/feed"
	"billet/internal/link"
	"billet/internal/store"
)

// Domains lets admins add and remove domains, and anyone list them.
type Domains struct {
	Store Store
	View  *View
	Queue *admission.Queue
	Audit *audit.Log
}

// Add gives a host keys of its own, or brings a removed one back with its
// links. It reports whether anything changed.
func (d *Domains) Add(ctx context.Context, caller auth.Principal, host string) (domain link.Domain, added bool, err error) {
	if err := caller.RequireAdmin(); err != nil {
		return domain, false, err
	}
	if host, err = link.CheckHost("host", host); err != nil {
		return domain, false, err
	}
	if host == d.View.Base.Host() {
		return domain, false, link.Refuse(link.Invalid, "host", "%s is the base URL's host, which is the default domain", host)
	}
	err = d.Queue.Write(ctx, caller, func(ctx context.Context) (err error) {
		domain, added, err = d.addUnlessPresent(ctx, link.Domain{Host: host, CreatedBy: caller.ID, CreatedAt: link.Now()})
		if err != nil {
			return err
		}
		if added {
			d.Audit.Domain(ctx, caller.Actor(), audit.DomainAdded, host)
		}
		return d.View.publish(ctx, d.Store, link.AboutDomain, host)
	})
	if err != nil {
		return domain, false, err
	}
	// A redirector that has not heard yet treats the host as the default domain.
	// A link made on it right after this call must redirect, so wait for them all.
	return domain, added, backoff.Sleep(ctx, feed.MaxLag)
}

func (d *Domains) addUnlessPresent(ctx context.Context, wanted link.Domain) (stored link.Domain, added bool, err error) {
	stored, err = store.ZeroIfNotFound(store.Domains.Get(ctx, d.Store, wanted.Host))
	switch {
	case err != nil:
		return stored, false, err
	case stored.Removed:
		return wanted, true, store.Domains.Replace(ctx, d.Store, wanted)
	case stored.Host != "":
		return stored, false, nil
	}
	if domains, _ := d.View.Snapshot().Counts(); domains >= link.MaxDomains {
		return stored, false, link.Refuse(link.OverLimit, "host", "the limit of %d domains, removed ones included, is reached", link.MaxDomains)
	}
	stored, err = store.Domains.Add(ctx, d.Store, wanted)
	return stored, true, err
}

// List returns the added domains by name. Anyone may ask, to choose one for a link.
func (d *Domains) List(ctx context.Context) ([]link.Domain, error) {
	domains, err := store.Domains.All(ctx, d.Store)
	domains = slices.DeleteFunc(domains, func(d link.Domain) bool { return d.Removed })
	slices.SortFunc(domains, func(a, b link.Domain) int { return cmp.Compare(a.Host, b.Host) })
	return domains, err
}

// Remove makes every short URL on a host answer that it is gone. No link is lost.
func (d *Domains) Remove(ctx context.Context, caller auth.Principal, host string) (err error) {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	if host, err = link.CheckHost("host", host); err != nil {
		return err
	}
	return d.Queue.Write(ctx, caller, func(ctx context.Context) error {
		domain, err := store.ZeroIfNotFound(store.Domains.Get(ctx, d.Store, host))
		if err != nil {
			return err
		}
		found := domain.Host != "" && !domain.Removed
		if found {
			domain.Removed = true
			if err := store.Domains.Replace(ctx, d.Store, domain); err != nil {
				return err
			}
			d.Audit.Domain(ctx, caller.Actor(), audit.DomainRemoved, host)
		}
		if err := d.View.publish(ctx, d.Store, link.AboutDomain, host); err != nil {
			return err
		}
		if !found {
			return link.Refuse(link.NotFound, "", "there is no such domain")
		}
		return nil
	})
}
