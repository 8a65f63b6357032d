package links

import (
	"context"

	"billet/creator/search"
	"billet/internal/link"
)

// A row without a key finds its link by the reuse claim, as long as the row stays exactly as it was. This file
// finds the link of a row that has been corrected: by the row's external id, or else by its target.

// TargetName is the same for the rows without a key that could mean the same link. It also names
// a claim, which leads to the first link that they made, even once that is deleted or leads elsewhere.
func (i *Import) TargetName() link.Digest {
	return link.DigestOf("imported target", i.Link.Owner, i.Link.Domain, i.Link.URL, i.Link.ExternalID)
}

// plainName names the reuse claim of a row that has this target and nothing else.
func (i *Import) plainName() link.Digest {
	plain := Request{Domain: i.Link.Domain, Settings: link.Settings{URL: i.Link.URL, Status: link.DefaultStatus}}
	return reuseClaimName(i.Link.Owner, plain.digest())
}

func (i *Import) claimTarget(ctx context.Context, l link.Link) error {
	if i.Name() == i.plainName() {
		return nil // the reuse claim serves, and a plain list of URLs is spared a transaction for each
	}
	return i.creation.addLinkClaim(ctx, i.TargetName(), l)
}

// ClaimRow makes l the link that this row finds from now on.
func (i *Import) ClaimRow(ctx context.Context, l link.Link) error {
	return i.creation.addLinkClaim(ctx, i.Name(), l)
}

// Candidates returns the owner's links that a corrected row could mean. It leaves out those whose keys were chosen, and
// those with another external id. Only if there are no others does it return one that was deleted, or given another target.
func (i *Import) Candidates(ctx context.Context) (found []link.Link, err error) {
	const maxLooked = 50
	c, wanted := &i.creation, i.Link
	filter, claims := search.Filter{Owner: wanted.Owner, URL: wanted.URL}, []link.Digest{i.TargetName(), i.plainName()}
	if wanted.ExternalID != "" {
		filter, claims = search.Filter{Owner: wanted.Owner, ExternalID: wanted.ExternalID}, claims[:1]
	}
	page, err := c.Index.List(ctx, c.caller, filter, "", maxLooked)
	for _, l := range page.Links {
		isSameTarget := l.Generated() && l.URL == wanted.URL && l.ExternalID == ""
		if l.Domain == wanted.Domain && (wanted.ExternalID != "" || isSameTarget) {
			found = append(found, l.Link)
		}
	}
	for n := 0; n < len(claims) && err == nil && found == nil; n++ {
		found, err = i.linkOfClaim(ctx, claims[n])
	}
	return found, err
}

// linkOfClaim returns one link, or none.
func (i *Import) linkOfClaim(ctx context.Context, name link.Digest) ([]link.Link, error) {
	_, l, err := i.creation.readLinkClaim(ctx, name)
	if err != nil || !l.Exists() {
		return nil, err
	}
	return []link.Link{l}, nil
}
