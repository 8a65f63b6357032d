package creator

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"log/slog"
	"sync"
	"time"

	"billet/internal/backoff"
	"billet/internal/feed"
	"billet/internal/link"
	"billet/internal/store"
)

// room counts the members of each set that an import adds to, which is read whole once.
type room struct {
	mu   sync.Mutex
	used map[string]int
}

// addRecord writes a token, domain or block unless one has its name, and returns the one held.
func addRecord[T store.Record](ctx context.Context, im *importer, j *job, set store.Set[T], record T, limit int) (T, error) {
	held, err := set.Get(ctx, im.store, record.Name())
	if !errors.Is(err, store.ErrNotFound) {
		return held, err
	}
	im.room.mu.Lock()
	used, counted := im.room.used[string(set)]
	if err = nil; !counted {
		var all []string
		all, err = im.store.Records(ctx, string(set))
		used = len(all)
	}
	if err == nil {
		im.room.used[string(set)] = used + 1
	}
	im.room.mu.Unlock()
	switch {
	case err != nil:
		return record, err
	case used >= limit:
		return record, link.Refuse(link.OverLimit, "", "the limit of %d %ss is reached", limit, set)
	case im.options.DryRun:
		_, again := im.planned.add(j.name, link.Digest{})
		j.Created = !again
		return record, nil
	}
	j.Created = true
	return set.Add(ctx, im.store, record)
}

// wrote reports whether a job has really added its record.
func (im *importer) wrote(j *job, err error) bool {
	return err == nil && j.Created && !im.options.DryRun
}

// tell announces a domain or block even if it was there: an earlier import may have died before it did.
func (im *importer) tell(ctx context.Context, subject link.Subject, name string, err error) error {
	if err != nil || im.options.DryRun {
		return err
	}
	return im.announce(ctx, subject, name, 0)
}

func (im *importer) prepareToken(j *job) (err error) {
	token := *j.Token
	if token, err = checkToken(token); err != nil {
		return err
	}
	if err := link.CheckLength("created_by", token.CreatedBy, maxOwnerLength); err != nil {
		return err
	}
	if !tokenID.MatchString(token.ID) || len(token.Hash) != sha256.Size {
		return link.Refuse(link.Invalid, "", "a token needs the id and the hash that an export gives it")
	}
	j.name, j.work = link.DigestOf("token", token.ID), func(ctx context.Context) error {
		held, err := addRecord(ctx, im, j, store.Tokens, token, link.MaxTokens)
		if err == nil && !bytes.Equal(held.Hash, token.Hash) {
			return link.Refuse(link.KeyTaken, "id", "%s is another token's", token.ID)
		}
		if im.wrote(j, err) {
			im.auditToken(ctx, im.caller, token)
		}
		return err
	}
	return nil
}

func (im *importer) prepareDomain(j *job) (err error) {
	domain := *j.Domain
	domain.Host, err = link.CheckHost("host", domain.Host)
	if err = cmp.Or(err, link.CheckLength("created_by", domain.CreatedBy, maxOwnerLength)); err != nil {
		return err
	}
	if domain.Host == im.base.Host() {
		j.Warning = domain.Host + " is the base URL's host here, so its links join the default domain's"
		return nil
	}
	// Its links follow at once, and must know whether it was taken.
	j.name, j.alone = link.DigestOf("domain", domain.Host), true
	j.work = func(ctx context.Context) error {
		_, err := addRecord(ctx, im, j, store.Domains, domain, link.MaxDomains)
		if im.wrote(j, err) {
			im.audit(ctx, im.caller, domainAdded, slog.String("host", domain.Host))
		}
		if err = im.tell(ctx, link.AboutDomain, domain.Host, err); err == nil {
			im.domains[domain.Host] = true
		}
		return err
	}
	return nil
}

func (im *importer) prepareBlock(j *job) error {
	block, err := checkBlock(*j.Block)
	if err = cmp.Or(err, link.CheckLength("created_by", block.CreatedBy, maxOwnerLength)); err != nil {
		return err
	}
	j.name, j.work = link.DigestOf("block", block.Name()), func(ctx context.Context) error {
		_, err := addRecord(ctx, im, j, store.Blocks, block, link.MaxBlocks)
		if im.wrote(j, err) {
			im.auditBlock(ctx, im.caller, blockAdded, block)
		}
		return im.tell(ctx, link.AboutBlock, block.Name(), err)
	}
	return nil
}

// awaitDomains returns once every redirector knows the domains that were added, as AddDomain does.
func (im *importer) awaitDomains(ctx context.Context) error {
	if im.domainAdded.IsZero() || im.options.DryRun {
		return nil
	}
	return backoff.Sleep(ctx, time.Until(im.domainAdded.Add(feed.MaxLag)))
}
