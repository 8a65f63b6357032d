package creator

import (
	"slices"
	"strconv"
	"time"

	"billet/internal/link"
)

// The bounds of a random key's length.
const (
	minRandomKey = 10
	maxRandomKey = 32
)

// Request asks for a link.
type Request struct {
	link.Settings
	Domain    string // empty for the default
	Key       string // empty to have one made
	KeyLength int    // of a random key; 0 for the creator's own style
	NoReuse   bool
}

// Result is the link that answers a Request.
type Result struct {
	link.Link
	Created bool // by this very call
	Clicks  int64
}

// draft is a Request that has been checked.
type draft struct {
	Request
	caller   link.Token
	owner    string      // the caller's, unless an admin imports for another
	imported *link.Link  // what an import makes, but for its key and id; else nil
	digest   link.Digest // the same for requests that may share a link
	charged  bool        // against the caller's rate limit
}

// draft checks what does not depend on the moment, so that a request that was
// once accepted can be replayed.
func (s *Service) draft(caller link.Token, req Request) (*draft, error) {
	var err error
	if req.URL, err = s.schemes.Target(req.URL); err != nil {
		return nil, err
	}
	return s.draftOfTarget(caller, req)
}

// draftOfTarget is draft for a request whose URL has been checked.
func (s *Service) draftOfTarget(caller link.Token, req Request) (*draft, error) {
	var err error
	if req.Settings, err = req.Checked(); err != nil {
		return nil, err
	}
	if req.Domain, err = s.domain(req.Domain); err != nil {
		return nil, err
	}
	switch {
	case req.Key != "" && req.KeyLength != 0:
		return nil, link.Refuse(link.Invalid, "key_length", "asks for a random key, so it cannot go with key")
	case req.Key != "":
		if req.Key, err = link.CheckKey(req.Key); err != nil {
			return nil, err
		}
	case req.KeyLength != 0 && (req.KeyLength < minRandomKey || req.KeyLength > maxRandomKey):
		return nil, link.Refuse(link.Invalid, "key_length", "must be from %d to %d, not %d", minRandomKey, maxRandomKey, req.KeyLength)
	}
	return &draft{Request: req, caller: caller, owner: caller.Owner, digest: req.digest()}, nil
}

// digest is stored, so what goes into it is fixed.
func (r Request) digest() link.Digest {
	w := r.Window()
	return link.DigestOf(append([]string{
		r.Domain, r.Key, strconv.Itoa(r.KeyLength), r.URL, r.Title, strconv.Itoa(r.Status), strconv.FormatBool(r.ForwardQuery),
		strconv.FormatInt(w.Starts, 10), strconv.FormatInt(w.Expires, 10),
	}, slices.Sorted(slices.Values(r.Tags))...)...)
}

// fingerprint tells one body from another under an Idempotency-Key.
func (r Request) fingerprint() link.Digest {
	digest := r.digest()
	return link.DigestOf(string(digest[:]), strconv.FormatBool(r.NoReuse))
}

// domain gives a host as it is stored, whether or not it was added.
func (s *Service) domain(host string) (string, error) {
	if host == "" {
		return "", nil
	}
	host, err := link.CheckHost("domain", host)
	if host == s.base.Host() {
		host = ""
	}
	return host, err
}

// admit checks what does depend on the moment.
func (s *Service) admit(d *draft) error {
	if domain, added := s.rules().Domain(d.Domain); d.Domain != "" && (!added || domain.Removed) {
		return link.Refuse(link.Invalid, "domain", "%s is not one of this Billet's domains", d.Domain)
	}
	if d.Window().State(time.Now()) == link.Expired {
		return link.Refuse(link.Invalid, "expires_at", "lies in the past")
	}
	return s.admitTarget(d.URL)
}

func (s *Service) admitTarget(target string) error {
	rules := s.rules()
	if _, ours := s.base.LinkAt(target, rules); ours {
		return link.Refuse(link.Invalid, "url", "is already a short link of this Billet")
	}
	if b, blocked := rules.Block(target); blocked {
		return link.Refuse(link.TargetBlocked, "url", "links to %s%s are blocked", b.Host, b.PathPrefix)
	}
	return nil
}

// answeredBy reports whether l was made for the same request, and still does what it asked.
func (d *draft) answeredBy(l link.Link) bool {
	state := l.State(time.Now())
	// An imported link may be expired or disabled from the first.
	return l.RequestDigest == d.digest && l.Owner == d.owner && l.URL == d.URL &&
		(state == link.Active || state == link.Scheduled && l.StartsAt.Equal(d.StartsAt) || d.imported != nil && state == d.imported.State(time.Now()))
}

// lockedOutBy reports whether d asks again for l, which an admin disabled.
func (d *draft) lockedOutBy(l link.Link) bool { return l.URL == d.URL && !mayAlter(d.caller, l) }

// newLink is the first version of the link that d asks for.
func (s *Service) newLink(d *draft, key string, id link.ID) link.Link {
	if d.imported != nil {
		l := *d.imported
		l.Ref, l.ID, l.Version, l.WriteID = link.Ref{Domain: d.Domain, Key: key}, id, 1, link.NewID()
		return l
	}
	now := link.Now()
	l := link.Link{
		Ref: link.Ref{Domain: d.Domain, Key: key}, Settings: d.Settings,
		ID: id, Version: 1, WriteID: link.NewID(), RequestDigest: d.digest, Custom: d.Key != "",
		Owner: d.owner, CreatedBy: d.caller.ID, CreatedAt: now, UpdatedAt: now,
	}
	if l.ExpiresAt.IsZero() && !s.cfg.Retention.IsZero() {
		// A link that starts later still gets its whole life, as far as RFC 3339 can write.
		life := s.cfg.Retention.After(link.FromMillis(max(now.UnixMilli(), l.Window().Starts)))
		if life.Year() <= 9999 {
			l.ExpiresAt = life
		}
	}
	return l
}
