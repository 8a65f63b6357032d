package creator

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"billet/internal/backoff"
	"billet/internal/feed"
	"billet/internal/link"
	"billet/internal/store"
)

// AddDomain gives a host keys of its own, or brings a removed one back with its
// links. It reports whether anything changed.
func (s *Service) AddDomain(ctx context.Context, caller link.Token, host string) (domain link.Domain, added bool, err error) {
	if err := MayAdminister(caller); err != nil {
		return domain, false, err
	}
	if host, err = link.CheckHost("host", host); err != nil {
		return domain, false, err
	}
	if host == s.base.Host() {
		return domain, false, link.Refuse(link.Invalid, "host", "%s is the base URL's host, which is the default domain", host)
	}
	err = s.write(ctx, caller, func(ctx context.Context) (err error) {
		if domain, err = absent(store.Domains.Get(ctx, s.store, host)); err != nil {
			return err
		}
		fresh := link.Domain{Host: host, CreatedBy: caller.ID, CreatedAt: link.Now()}
		switch domains, _ := s.rules().Counts(); {
		case domain.Removed:
			domain, added, err = fresh, true, store.Domains.Replace(ctx, s.store, fresh)
		case domain.Host != "":
		case domains >= link.MaxDomains:
			return link.Refuse(link.OverLimit, "host", "the limit of %d domains, removed ones included, is reached", link.MaxDomains)
		default:
			added = true
			domain, err = store.Domains.Add(ctx, s.store, fresh)
		}
		if err != nil {
			return err
		}
		if added {
			s.audit(ctx, caller, domainAdded, slog.String("host", host))
		}
		return s.announceRule(ctx, link.AboutDomain, host)
	})
	if err != nil {
		return domain, false, err
	}
	// A redirector that has not heard yet takes the host for the default domain.
	// A link made on it right after this call must redirect, so wait for them all.
	return domain, added, backoff.Sleep(ctx, feed.MaxLag)
}

// Domains lists the added domains by name. Anyone may, to choose one for a link.
func (s *Service) Domains(ctx context.Context) ([]link.Domain, error) {
	domains, err := store.Domains.All(ctx, s.store)
	domains = slices.DeleteFunc(domains, func(d link.Domain) bool { return d.Removed })
	slices.SortFunc(domains, func(a, b link.Domain) int { return cmp.Compare(a.Host, b.Host) })
	return domains, err
}

// DomainNames is the hosts of Domains, as this creator last heard of them.
func (s *Service) DomainNames() []string { return s.rules().Hosts() }

// RemoveDomain makes every short URL on a host answer 410. No link is lost.
func (s *Service) RemoveDomain(ctx context.Context, caller link.Token, host string) (err error) {
	if err := MayAdminister(caller); err != nil {
		return err
	}
	if host, err = link.CheckHost("host", host); err != nil {
		return err
	}
	return s.write(ctx, caller, func(ctx context.Context) error {
		domain, err := absent(store.Domains.Get(ctx, s.store, host))
		if err != nil {
			return err
		}
		if domain.Host == "" || domain.Removed {
			return cmp.Or(s.announceRule(ctx, link.AboutDomain, host), error(link.Refuse(link.NotFound, "", "there is no such domain")))
		}
		domain.Removed = true
		if err := store.Domains.Replace(ctx, s.store, domain); err != nil {
			return err
		}
		s.audit(ctx, caller, domainRemoved, slog.String("host", host))
		return s.announceRule(ctx, link.AboutDomain, host)
	})
}

// announceRule also has this creator hear the notice before it answers.
func (s *Service) announceRule(ctx context.Context, subject link.Subject, name string) error {
	if err := s.announce(ctx, subject, name, 0); err != nil {
		return err
	}
	s.feed.CatchUp(time.Now())
	return nil
}
