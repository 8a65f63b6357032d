package links

import (
	"cmp"
	"context"

	"billet/creator/auth"
	"billet/internal/link"
	"billet/internal/store"
)

// Import is one link from a file, on its way into the store. Unlike a create, it
// keeps what the file says, such as the owner and the times, and it never writes
// over a row, not even a deleted link's. Its methods run on a worker of the queue.
type Import struct {
	// Link is what will be stored. Its Key is empty if one will be generated.
	Link link.Link
	// earlier has the versions before Link's own, if the file has its history.
	earlier  []link.Revision
	creation creation
}

// PrepareImport checks l's settings, domain and key. The caller has checked its URL and owner.
func (m *Maker) PrepareImport(caller auth.Principal, l link.Link) (*Import, error) {
	req, err := Request{Settings: l.Settings, Domain: l.Domain, Key: l.Key}.checked(m.Site)
	if err != nil {
		return nil, err
	}
	i := &Import{Link: l}
	i.creation = creation{Maker: m, req: req, caller: caller, owner: l.Owner, digest: req.digest(), imported: &i.Link}
	i.Link.Settings, i.Link.Ref = req.Settings, i.creation.refOf(req.Key)
	// Billet's own export has the digest of the request that first made the link.
	if l.RequestDigest == (link.Digest{}) {
		i.Link.RequestDigest = i.creation.digest
	}
	return i, nil
}

// SetHistory takes the link's versions from a file, oldest first. The link goes on from the last of them.
func (i *Import) SetHistory(revisions []link.Revision) {
	if last := len(revisions) - 1; last >= 0 {
		i.earlier, i.Link.Change = revisions[:last], revisions[last].Change
		i.Link.Change.BeganRow = true
	}
	for n, r := range revisions {
		if n > 0 && r.Action == link.ActionCreated {
			i.Link.Earlier.LastVersion = r.Version - 1
		}
	}
}

// Name is the same for two imports that would write the same row.
func (i *Import) Name() link.Digest {
	if i.Link.Key == "" {
		return i.creation.reuseClaimName()
	}
	return linkLockName(i.Link.Ref)
}

// Existing returns the link that Create would find, or the zero Link if Create
// would make one. It writes nothing.
func (i *Import) Existing(ctx context.Context) (link.Link, error) {
	c := &i.creation
	if i.Link.Key != "" {
		l, err := c.readLink(ctx, i.Link.Ref)
		if err != nil || l.Exists() {
			return l, err
		}
		return link.Link{}, cmp.Or(i.checkDomain(), i.checkLookAlikes(ctx), i.checkExternalID(ctx))
	}
	_, l, err := c.readLinkClaim(ctx, c.reuseClaimName())
	if err != nil {
		return link.Link{}, err
	}
	reusable, err := c.canReuse(l)
	if !reusable {
		return link.Link{}, cmp.Or(err, i.checkDomain(), i.checkExternalID(ctx))
	}
	return l, nil
}

// Create makes the link unless its key has a row, which it then returns whatever
// that is. A link without a key is made as a create would make it, so that a
// second import finds it. For one with a key, beforeWrite is told the new id.
func (i *Import) Create(ctx context.Context, newID func() link.ID, beforeWrite func(link.ID) error) (result Result, err error) {
	i.creation.newID = newID
	if i.Link.Key != "" {
		return i.createWithKey(ctx, beforeWrite)
	}
	if err := i.checkDomain(); err != nil {
		return result, err
	}
	if result, err = i.creation.reuseOrCreate(ctx); err == nil && result.Created {
		err = i.claimTarget(ctx, result.Link)
	}
	return result, err
}

func (i *Import) createWithKey(ctx context.Context, beforeWrite func(link.ID) error) (result Result, err error) {
	c := &i.creation
	isDone := func() (done bool, err error) {
		result.Link, err = c.readLink(ctx, i.Link.Ref)
		return result.Exists(), err
	}
	err = c.rowLocks.DoUnlessDone(ctx, i.Name(), isDone, func() (err error) {
		if err := cmp.Or(i.checkDomain(), i.checkLookAlikes(ctx), i.checkExternalID(ctx)); err != nil {
			return err
		}
		if err := c.chargeOnce(); err != nil {
			return err
		}
		l := c.newLink(i.Link.Key, c.newID())
		if err := beforeWrite(l.ID); err != nil {
			return err
		}
		if len(i.earlier) > 0 {
			if err := c.Store.AddRevisions(ctx, l, i.earlier); err != nil {
				return err
			}
		}
		result, err = c.writeLink(ctx, link.Link{}, l)
		return err
	})
	return result, err
}

// ClaimForReuse makes l the link that a repeat of its request finds, unless another already is.
func (i *Import) ClaimForReuse(ctx context.Context, l link.Link) error {
	return i.creation.claimForReuse(ctx, l)
}

// checkDomain spares an admin, whose file may have links from before their domain was kept for others.
func (i *Import) checkDomain() error {
	if i.creation.caller.IsAdmin() {
		return nil
	}
	return i.creation.Site.AllowOwner(i.creation.caller, i.Link.Owner, i.Link.Domain)
}

// checkLookAlikes protects only other owners' keys. In another shortener, one
// owner's aB1 and ab1 could be two links, and both must go on working.
func (i *Import) checkLookAlikes(ctx context.Context) error {
	if i.creation.caller.IsAdmin() {
		return nil
	}
	return i.creation.checkTakesNoVisitors(ctx, i.Link.Ref, i.creation.caller.MayRead)
}

// checkExternalID refuses a new link whose external id another has.
func (i *Import) checkExternalID(ctx context.Context) error {
	return i.creation.checkExternalIDFree(ctx, i.Link)
}

// AreReused reports for each link whether it is the one that a repeat of its request finds. An export records that.
func AreReused(ctx context.Context, s store.Claims, links []link.Link) ([]bool, error) {
	var names []link.Digest
	for _, l := range links {
		if l.Generated() {
			names = append(names, reuseClaimName(l.Owner, l.RequestDigest))
		}
	}
	claims, err := s.ClaimsNamed(ctx, names)
	claimed := map[link.ID]bool{}
	for _, claim := range claims {
		claimed[decodeLinkClaim(claim).linkID] = true
	}
	reused := make([]bool, len(links))
	for i, l := range links {
		reused[i] = claimed[l.ID]
	}
	return reused, err
}
