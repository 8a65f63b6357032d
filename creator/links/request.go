package links

import (
	"slices"
	"strconv"

	"billet/creator/site"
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
	Owner     string // empty for the caller's own
	Key       string // empty to have one generated
	KeyLength int    // of a random key; 0 for the creator's own style
	Password  string // in plain text, from which the creator makes Settings.PasswordHash
	NoReuse   bool   // make a new link even if the owner has one for the same request
	// MayReplace, unless it is nil, is asked before an expired or deleted link
	// gives way to a new one under Key. A no is refused with the cause link.WouldReplace.
	MayReplace func(link.Link) bool
}

// checked returns the request as it is stored, but for its URL, which the caller
// checks. It refuses only what would be wrong at any time, so that the retry of
// an accepted request is accepted too.
func (r Request) checked(view *site.View) (_ Request, err error) {
	if r.Settings, err = r.Checked(); err != nil {
		return r, err
	}
	if r.Domain, err = view.StoredDomain(r.Domain); err != nil {
		return r, err
	}
	// An external id names one link, so the same request cannot make a second.
	r.NoReuse = r.NoReuse && r.ExternalID == ""
	switch {
	case r.Key != "" && r.KeyLength != 0:
		err = link.Refuse(link.Invalid, "key_length", "asks for a random key, so it cannot go with key")
	case r.Key != "":
		r.Key, err = link.CheckKey(r.Key)
	case r.KeyLength != 0 && (r.KeyLength < minRandomKey || r.KeyLength > maxRandomKey):
		err = link.Refuse(link.Invalid, "key_length", "must be from %d to %d, not %d", minRandomKey, maxRandomKey, r.KeyLength)
	}
	return r, err
}

// digest is the same for requests that may share a link. Digests are stored, so
// that of a request without options must never change.
func (r Request) digest() link.Digest {
	window := r.Window()
	parts := []string{
		r.Domain, r.Key, strconv.Itoa(r.KeyLength), r.URL, r.Title, strconv.Itoa(r.Status), strconv.FormatBool(r.ForwardQuery),
		strconv.FormatInt(window.Starts, 10), strconv.FormatInt(window.Expires, 10),
	}
	parts = append(parts, slices.Sorted(slices.Values(r.Tags))...)
	digest := link.DigestOf(parts...)
	if options := link.EncodeOptions(r.Options); options != "" {
		return link.DigestOf(string(digest[:]), options)
	}
	return digest
}

// idempotencyDigest tells a retry from a different request with the same idempotency key. It is stored too.
func (r Request) idempotencyDigest() link.Digest {
	digest := r.digest()
	parts := []string{string(digest[:]), strconv.FormatBool(r.NoReuse)}
	if r.Owner != "" {
		parts = append(parts, r.Owner)
	}
	return link.DigestOf(parts...)
}
