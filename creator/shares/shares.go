// Package shares owns the reports that are shared at a secret address: making,
// listing and revoking them, and what their viewers may see.
package shares

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"billet/creator/admission"
	"billet/creator/audit"
	"billet/creator/auth"
	"billet/creator/links"
	"billet/creator/reports"
	"billet/creator/search"
	"billet/internal/account"
	"billet/internal/link"
	"billet/internal/store"
)

// Path starts the address of every shared report, on the listener of the web UI.
const Path = "/-/shared/"

const (
	defaultLife = 30 * 24 * time.Hour
	maxPerOwner = 1000
	// maxFilterBytes keeps the list of all shares small.
	maxFilterBytes = 2 << 10
	// A secret starts with its share's id, so one read finds the record. The rest has 190 random bits.
	idLength, secretLength = 12, 44
)

var (
	idShape     = regexp.MustCompile(fmt.Sprintf(`^sh_[0-9a-zA-Z]{%d}$`, idLength))
	secretShape = regexp.MustCompile(fmt.Sprintf(`^[0-9a-zA-Z]{%d}$`, secretLength))
)

func idOf(secret string) string { return "sh_" + secret[:idLength] }

func hashOf(secret string) []byte {
	hash := sha256.Sum256([]byte(secret))
	return hash[:]
}

// Shares lets members share their owner's reports, and anyone with the address read one.
type Shares struct {
	Store       store.Records
	Editor      *links.Editor
	Reporter    *reports.Reporter
	Sessions    *auth.Sessions
	RateLimiter *auth.RateLimiter
	Queue       *admission.Queue
	Audit       *audit.Log
	Views       *prometheus.CounterVec // from NewViews
	LookUps     *semaphore.Weighted    // of MaxLookUps
	// UIRoot is where browsers reach the web UI, or empty if the operator has not said.
	UIRoot string
}

// Request asks for the report of one link, or else of a filter.
type Request struct {
	Link      link.Ref
	Filter    map[string][]string // as search.ParseFilter reads it, with tz for its dates
	ExpiresAt time.Time           // zero for the default
	// IdempotencyKey, unless it is empty, makes a repeat give the same share. The secret is made from it, as a webhook's is.
	IdempotencyKey string
}

// Address is that of a shared report. The origin is the one at which the caller reached this creator.
func (s *Shares) Address(origin, secret string) string {
	return cmp.Or(s.UIRoot, origin) + Path + secret
}

// Add returns a new share, and the secret of its address, which is not stored.
func (s *Shares) Add(ctx context.Context, caller auth.Principal, req Request) (share account.Share, secret string, err error) {
	if err := caller.RequireWriter(); err != nil {
		return share, "", err
	}
	secret = link.RandomBase62(secretLength)
	if req.IdempotencyKey != "" {
		derived := s.Sessions.Derive(caller, "share "+req.IdempotencyKey)
		secret = derived[len(derived)-secretLength:]
	}
	share, err = Check(account.Share{
		ID: idOf(secret), Hash: hashOf(secret), Domain: req.Link.Domain, Key: req.Link.Key, Filter: req.Filter,
		CreatedBy: caller.ID, CreatedAt: link.Now(), ExpiresAt: cmp.Or(req.ExpiresAt, link.Now().Add(defaultLife)),
	})
	if err != nil {
		return share, "", err
	}
	if share.HasExpired() {
		return share, "", link.Refuse(link.Invalid, "expires_at", "must be in the future")
	}
	err = s.Queue.Write(ctx, caller, func(ctx context.Context) error {
		if err := cmp.Or(s.RateLimiter.ChargeEdit(caller), s.bind(ctx, caller, &share)); err != nil {
			return err
		}
		return s.add(ctx, caller, share)
	})
	return share, secret, err
}

// Check returns a share as it is stored. It may come from an export.
func Check(share account.Share) (_ account.Share, err error) {
	switch {
	case !idShape.MatchString(share.ID) || len(share.Hash) != sha256.Size:
		return share, link.Refuse(link.Invalid, "", "a share needs the id and the hash that an export gives it")
	case (share.Key == "") == (share.Filter == nil):
		return share, link.Refuse(link.Invalid, "", "give either key or filter")
	case share.Filter != nil && share.Domain != "":
		return share, link.Refuse(link.Invalid, "domain", "goes with key; a filter has a domain of its own")
	case share.Filter != nil:
		if _, err := filterOf(share); err != nil {
			return share, err
		}
	}
	share.ExpiresAt, err = link.CheckTime("expires_at", share.ExpiresAt)
	return share, cmp.Or(err, link.CheckLength("owner", share.Owner, auth.MaxOwnerLength), auth.CheckCreatedBy(share.CreatedBy))
}

// filterOf refuses what a script with an unset variable sends, which would share more than was meant.
func filterOf(share account.Share) (f search.Filter, err error) {
	for name, values := range share.Filter {
		if len(values) == 0 || slices.ContainsFunc(values, func(v string) bool { return strings.TrimSpace(v) == "" }) {
			return f, link.Refuse(link.Invalid, "filter."+name, "must not be empty")
		}
	}
	if encoded, _ := json.Marshal(share.Filter); len(encoded) > maxFilterBytes { // it has only strings
		return f, link.Refuse(link.OverLimit, "filter", "takes %d bytes; the limit is %d", len(encoded), maxFilterBytes)
	}
	zone, err := link.ParseZone(cmp.Or(share.Filter["tz"]...))
	if err != nil {
		return f, err
	}
	if f, err = search.ParseFilter(share.Filter, zone); err == nil && f.IsEmpty() {
		err = link.Refuse(link.Invalid, "filter", "must not be empty; to share all of an owner's clicks, name that owner")
	}
	return f, err
}

// bind ties a share to an owner, and to its link if it has one. It refuses what the caller may not see.
func (s *Shares) bind(ctx context.Context, caller auth.Principal, share *account.Share) error {
	if share.Key != "" {
		l, err := s.Editor.Find(ctx, caller, link.Ref{Domain: share.Domain, Key: share.Key})
		share.Owner, share.Domain, share.Key, share.LinkCreatedAt = l.Owner, l.Domain, l.Key, l.CreatedAt
		return err
	}
	filter, _ := filterOf(*share) // Check has read it
	selection, err := s.Reporter.Index.Select(ctx, caller, filter)
	if err == nil {
		share.Owner = selection.Query().Owner
	}
	return err
}

func (s *Shares) add(ctx context.Context, caller auth.Principal, share account.Share) error {
	all, listErr := store.Shares.All(ctx, s.Store)
	revoked, err := store.Shares.WasRemoved(ctx, s.Store, share)
	if err := cmp.Or(listErr, err); err != nil {
		return err
	}
	var expired []account.Share
	ownedAlready := 0
	for _, other := range all {
		switch {
		case other.ID == share.ID:
			return nil
		case other.HasExpired():
			expired = append(expired, other)
		case other.Owner == share.Owner:
			ownedAlready++
		}
	}
	switch {
	case revoked:
		return link.Refuse(link.NotFound, "", "the share that this request made has since been revoked")
	case ownedAlready >= maxPerOwner || len(all)-len(expired) >= account.MaxShares:
		return link.Refuse(link.OverLimit, "", "the limit of %d shared reports for an owner, or %d in all, is reached", maxPerOwner, account.MaxShares)
	}
	if err := s.RateLimiter.ChargeAddition(caller, "share"); err != nil {
		return err
	}
	// Each new share clears away a few that have expired, so that those cannot pile up.
	const clearedAtOnce = 4
	for _, old := range expired[:min(len(expired), clearedAtOnce)] {
		if _, err := store.Shares.DeleteIf(ctx, s.Store, old.ID, account.Share.HasExpired); err != nil {
			return err
		}
	}
	if _, err := store.Shares.Add(ctx, s.Store, share); err != nil {
		return err
	}
	s.Audit.Share(ctx, caller.Actor(), audit.ShareAdded, share)
	return nil
}

// List returns the caller's shares that have not expired, newest first. An admin who names no owner gets everyone's.
func (s *Shares) List(ctx context.Context, caller auth.Principal, owner string) ([]account.Share, error) {
	scope, err := caller.Scope(owner)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	all, err := store.Shares.All(ctx, s.Store)
	all = slices.DeleteFunc(all, func(share account.Share) bool { return share.HasExpired() || scope != "" && share.Owner != scope })
	slices.SortFunc(all, func(a, b account.Share) int { return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return all, err
}

// Revoke ends a share for good. Another owner's does not exist for the caller.
func (s *Shares) Revoke(ctx context.Context, caller auth.Principal, id string) error {
	if err := cmp.Or(caller.RequireWriter(), s.RateLimiter.ChargeEdit(caller)); err != nil {
		return err
	}
	return s.Queue.Write(ctx, caller, func(ctx context.Context) (err error) {
		var share account.Share
		if idShape.MatchString(id) {
			if share, err = store.ZeroIfNotFound(store.Shares.Get(ctx, s.Store, id)); err != nil {
				return err
			}
		}
		if share.ID == "" || !caller.IsAdmin() && share.Owner != caller.Owner {
			return link.Refuse(link.NotFound, "", "there is no such shared report")
		}
		if _, err := store.ZeroIfNotFound(store.Shares.Remove(ctx, s.Store, id)); err != nil {
			return err
		}
		s.Audit.Share(ctx, caller.Actor(), audit.ShareRevoked, share)
		return nil
	})
}
