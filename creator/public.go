package creator

import (
	"context"
	"net/netip"

	"billet/internal/link"
)

// publicOwner owns the links of those who are not signed in.
const publicOwner = "public"

// Public reports whether anyone may shorten.
func (s *Service) Public() bool { return s.cfg.Public }

// CreatePublic is Create for a visitor who has no token, and may only name a
// target. The address is used for the rate limit, and is not stored or logged.
func (s *Service) CreatePublic(ctx context.Context, visitor netip.Addr, req Request) (Result, error) {
	if !s.cfg.Public {
		return Result{}, errNoToken()
	}
	if req.Key != "" {
		return Result{}, link.Refuse(link.Forbidden, "key", "a custom key needs a token")
	}
	if req.fingerprint() != (Request{Settings: link.Settings{URL: req.URL}}).fingerprint() {
		return Result{}, link.Refuse(link.Forbidden, "", "without a token, only url may be given")
	}
	// One IPv6 subscriber has a whole /64.
	network, _ := visitor.Prefix(min(64, visitor.BitLen())) // the zero Prefix, for all whose address is unknown
	if err := spend(s.callers.visitors, network.String(), s.cfg.PublicRateLimit, "your address"); err != nil {
		return Result{}, err
	}
	res, err := s.Create(ctx, link.Token{ID: publicOwner, Owner: publicOwner, Role: link.Member, RateLimit: &link.Rate{}}, req, "")
	// The link may be another visitor's too, and its clicks are not this one's to see.
	res.Clicks = 0
	return res, err
}
