package site

import (
	"context"
	"fmt"
	"strings"
	"time"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/internal/link"
	"billet/internal/store"
)

// Warnings has a phrase for each of a domain's owners that has no token, no link and no entry in --oidc-map.
// Such a name is allowed, since the team may come later, but is more often a slip that locks a team out.
// The phrases tell which owners exist, so they are for admins only.
func (d *Domains) Warnings(ctx context.Context, domain link.Domain) (warnings []string, err error) {
	if len(domain.Owners) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, admission.LongReadTimeout)
	defer cancel()
	inUse, err := d.Owners.InUse(ctx)
	if err != nil {
		return nil, err
	}
	for _, owner := range domain.Owners {
		warning, err := d.warningOn(ctx, owner, inUse)
		if err != nil {
			return nil, err
		}
		if warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings, nil
}

func (d *Domains) warningOn(ctx context.Context, owner string, inUse auth.Owners) (string, error) {
	if inUse.Has(owner) {
		return "", nil
	}
	if hasLinks, err := d.hasLinks(ctx, owner); err != nil || hasLinks {
		return "", err
	}
	warning := fmt.Sprintf("the owner %q has no token, no link and no --oidc-map entry", owner)
	other, isAlike := inUse.LookAlike(owner)
	// Owners who have only links cannot be listed, so the likeliest spelling is tried.
	if lower := strings.ToLower(owner); !isAlike && lower != owner {
		hasLinks, err := d.hasLinks(ctx, lower)
		if err != nil {
			return "", err
		}
		other, isAlike = lower, hasLinks
	}
	switch {
	case isAlike:
		warning += fmt.Sprintf("; it differs only by case from %q", other)
	case strings.Contains(owner, ","):
		warning += "; it looks like several names with commas between them, and each owner must be given by itself"
	}
	return warning, nil
}

func (d *Domains) hasLinks(ctx context.Context, owner string) (bool, error) {
	q := store.Query{Owner: owner, WithDeleted: true, Site: d.View.Snapshot(), Now: time.Now()}
	found, err := d.Links.FindLinks(ctx, q, store.Paging{Limit: 1, MayStop: true})
	return len(found.Links) > 0, err
}
