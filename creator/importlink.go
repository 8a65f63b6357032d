package creator

import (
	"cmp"
	"context"
	"encoding/binary"
	"strings"
	"sync"
	"time"

	"billet/internal/clicks"
	"billet/internal/link"
)

// prepare checks a record, and gives its job the work that needs the store.
func (im *importer) prepare(j *job) error {
	switch {
	case j.Err != nil, j.Note != "":
		return nil
	case j.Link != nil:
		return im.prepareLink(j)
	case im.caller.Role != link.Admin:
		return link.Refuse(link.Forbidden, "", "only an admin may import tokens, domains and blocks")
	case j.Token != nil:
		return im.prepareToken(j)
	case j.Domain != nil:
		return im.prepareDomain(j)
	}
	return im.prepareBlock(j)
}

func (im *importer) prepareLink(j *job) (err error) {
	in := j.Link
	// An admin's backup comes back as it was, with whatever has been blocked or removed since.
	restoring := in.Native && im.caller.Role == link.Admin
	req := Request{Settings: in.Settings, Key: in.Key}
	if j.host, req.Domain, err = im.domainFor(in.Domain, restoring); err != nil {
		return err
	}
	owner, err := ownerFor(im.caller, cmp.Or(im.options.Owner, in.Owner, im.caller.Owner))
	if err != nil {
		return err
	}
	if purged := in.Deleted && in.URL == ""; !purged {
		if req.URL, err = im.schemes.Target(req.URL); err == nil && !restoring {
			err = im.admitTarget(req.URL)
		}
		if err != nil {
			return err
		}
	}
	d, err := im.draftOfTarget(im.caller, req)
	if err != nil {
		return err
	}
	d.owner, d.imported = owner, &in.Link
	if err := im.fill(d, restoring); err != nil {
		return err
	}
	if j.Ref = (link.Ref{Domain: d.Domain, Key: d.Key}); d.Key == "" {
		j.name, j.work = reuseName(owner, d.digest), func(ctx context.Context) error { return im.placeKeyless(ctx, j, d) }
	} else {
		j.name, j.work = linkTurn(j.Ref), func(ctx context.Context) error { return im.placeKeyed(ctx, j, d) }
	}
	return nil
}

// domainFor keeps a link on its host if that is a domain here, and otherwise gives it the default one.
func (im *importer) domainFor(written string, restoring bool) (host, domain string, err error) {
	if written == "" {
		return "", "", nil
	}
	if host, err = link.CheckHost("domain", written); err != nil {
		return "", "", err
	}
	if held, added := im.rules().Domain(host); im.domains[host] || added && (restoring || !held.Removed) {
		domain = host
	}
	return host, domain, nil
}

// fill completes the link that d is to make, all but its key and id.
func (im *importer) fill(d *draft, restoring bool) (err error) {
	l, now := d.imported, link.Now()
	if l.CreatedAt, err = link.CheckTime("created_at", cmp.Or(l.CreatedAt, now)); err != nil {
		return err
	}
	// A time that was saved without its zone can seem up to 14 hours ahead.
	if l.CreatedAt.After(now.Add(24 * time.Hour)) {
		return link.Refuse(link.Invalid, "created_at", "%s lies in the future", l.CreatedAt.Format(time.DateOnly))
	}
	if l.UpdatedAt, err = link.CheckTime("updated_at", cmp.Or(l.UpdatedAt, l.CreatedAt)); err != nil {
		return err
	}
	if l.CreatedAt.After(now) || im.crowds.full(l.CreatedAt) {
		l.ListedAt = now
	}
	if !restoring || l.CreatedBy == "" {
		l.CreatedBy = im.caller.ID
	}
	if l.Disabled == link.DisabledByAdmin && im.caller.Role != link.Admin {
		l.Disabled = link.DisabledByOwner
	}
	l.Settings, l.Owner, l.RequestDigest = d.Settings, d.owner, cmp.Or(l.RequestDigest, d.digest)
	return link.CheckLength("created_by", l.CreatedBy, maxOwnerLength)
}

// crowds counts an import's links by the minute of their creation, which names
// their partition of the index. A file may give millions the same one. Minutes
// share counters, so a count can only be too high.
type crowds [1 << 16]uint32

func (c *crowds) full(created time.Time) bool {
	const perMinute = 60_000 // what the index is sized for
	// The prime keeps dates without times from all falling on a few counters.
	count := &c[created.Unix()/60%65521]
	*count = min(*count+1, perMinute+1)
	return *count > perMinute
}

// placeKeyless makes a link as a create would, so that a repeat finds it.
func (im *importer) placeKeyless(ctx context.Context, j *job, d *draft) (err error) {
	var res Result
	if !im.options.DryRun {
		res, err = im.reuse(ctx, d)
	} else if _, res.Link, err = im.claimed(ctx, d); d.lockedOutBy(res.Link) {
		return errLockedByAdmin()
	} else if !d.answeredBy(res.Link) {
		_, again := im.planned.add(j.name, link.Digest{})
		res = Result{Link: link.Link{Ref: j.Ref}, Created: !again}
	}
	j.Ref, j.Created = res.Ref, res.Created
	return err
}

// placeKeyed never writes over a row, not even a deleted link's.
func (im *importer) placeKeyed(ctx context.Context, j *job, d *draft) error {
	l := im.newLink(d, d.Key, link.NewID())
	res := Result{}
	look := func() (done bool, err error) {
		res.Link, err = absent(im.store.Link(ctx, l.Ref))
		return res.Version > 0, err
	}
	err := im.turns.unless(ctx, j.name, look, func() (err error) {
		if err = im.checkOthersLowerCase(ctx, l.Ref); err != nil {
			return err
		}
		if im.options.DryRun {
			mine := link.DigestOf(l.Owner, l.URL)
			if first, again := im.planned.add(j.name, mine); !again || first == short(mine) {
				res = Result{Link: l, Created: !again}
			}
			return nil
		}
		if err = im.charge(d); err != nil {
			return err
		}
		// The clicks go first, under a new id. So a link that is there has them
		// all, and those of a try that was cut short are never seen.
		if err = clicks.Restore(ctx, im.store, l.ID, j.Link.History); err == nil {
			res, err = im.put(ctx, d, l)
		}
		if res.Created && im.caller.Role == link.Admin { // a member's word would change the site's totals
			im.boards.Add(l, j.Link.History)
		}
		return err
	})
	switch j.Created = res.Created; {
	case err != nil:
		return err
	case res.Owner != l.Owner || res.URL != l.URL && res.RequestDigest != l.RequestDigest:
		return link.Refuse(link.KeyTaken, "key", "%q is taken by another link, which is left as it is", l.Key)
	case res.Deleted && !l.Deleted:
		j.Warning = "this link was deleted here, and stays so"
	}
	if j.Link.Reused && !im.options.DryRun {
		return im.claimFor(ctx, res.Link)
	}
	return nil
}

// checkOthersLowerCase is checkLowerCase for keys that were in use elsewhere,
// where an owner's aB1 and ab1 could be two links.
func (im *importer) checkOthersLowerCase(ctx context.Context, ref link.Ref) error {
	if im.caller.Role == link.Admin {
		return nil
	}
	return im.checkLowerCase(ctx, ref, func(held link.Link) bool { return mayRead(im.caller, held) })
}

// plannedLinks is what a dry run would have written so far, by which it finds a
// key that the file has twice. It forgets nothing, and learns no more when full.
type plannedLinks struct {
	mu    sync.Mutex
	links map[uint64]uint64
}

func short(d link.Digest) uint64 { return binary.BigEndian.Uint64(d[:]) }

func (p *plannedLinks) add(name, content link.Digest) (first uint64, again bool) {
	const maxPlanned = 1_000_000 // some 35 MB
	p.mu.Lock()
	defer p.mu.Unlock()
	if first, again = p.links[short(name)]; !again && len(p.links) < maxPlanned {
		if p.links == nil {
			p.links = map[uint64]uint64{}
		}
		p.links[short(name)] = short(content)
	}
	return first, again
}

// ownerFor checks that a caller may make links for an owner.
func ownerFor(caller link.Token, owner string) (string, error) {
	if owner = strings.TrimSpace(owner); owner != caller.Owner && caller.Role != link.Admin {
		return "", link.Refuse(link.Forbidden, "owner", "only an admin may import for another owner; to take the links as your own, set the owner to %q", caller.Owner)
	}
	return link.CheckName("owner", owner, maxOwnerLength)
}
