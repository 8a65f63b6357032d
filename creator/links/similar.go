package links

import (
	"cmp"
	"context"
	"slices"
	"time"

	"billet/creator/auth"
	"billet/creator/search"
	"billet/creator/site"
	"billet/internal/link"
)

// FindSimilarOrCreate is Create with the wider reuse of other shorteners. It returns the owner's
// newest link to the target that has the key, tags, times and limit that req names, whatever its
// title. So it also finds a link that was imported, edited or made without reuse.
func (m *Maker) FindSimilarOrCreate(ctx context.Context, caller auth.Principal, req Request) (Result, error) {
	if err := caller.RequireWriter(); err != nil {
		return Result{}, err
	}
	c, err := m.newCreation(ctx, caller, req)
	if err != nil {
		return Result{}, err
	}
	var result Result
	err = m.Queue.Write(ctx, caller, func(ctx context.Context) error {
		if err := c.checkAllowedNow(); err != nil {
			return err
		}
		const mostCandidates = 100
		sameTarget := search.Filter{Owner: c.owner, URL: c.req.URL, Domain: cmp.Or(c.req.Domain, site.DefaultDomain)}
		candidates, err := m.Index.List(ctx, caller, sameTarget, "", mostCandidates)
		if err != nil {
			return err
		}
		for _, candidate := range candidates.Links {
			if c.isSimilar(candidate.Link) {
				result, err = c.finish(ctx, existing(candidate.Link), nil)
				return err
			}
		}
		result, err = c.run(ctx, link.Digest{})
		return err
	})
	return result, err
}

func (c *creation) isSimilar(l link.Link) bool {
	wanted, state := c.req, l.State(time.Now())
	lacksTag := func(tag string) bool { return !l.HasTag(tag) }
	return l.URL == wanted.URL && l.Split == nil && l.Placeholders == wanted.Placeholders &&
		(state == link.Active || state == link.Scheduled && !wanted.StartsAt.IsZero()) &&
		// Nobody may be handed a link that keeps visitors out in a way that was not asked for.
		l.PasswordHash == wanted.PasswordHash && l.MaxVisits == wanted.MaxVisits && l.ExpiresAt.Equal(wanted.ExpiresAt) &&
		(wanted.Key == "" || l.Key == wanted.Key) &&
		(wanted.StartsAt.IsZero() || l.StartsAt.Equal(wanted.StartsAt)) &&
		!slices.ContainsFunc(wanted.Tags, lacksTag)
}
