package auth

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"regexp"
	"strings"

	"billet/internal/account"
	"billet/internal/link"
)

// This file says what a token may be, and who may make or revoke which.

const (
	maxTokenName = 100
	// maxTokensOfOwner keeps one team from using up account.MaxTokens. It does not bind admins.
	maxTokensOfOwner = 100
)

var tokenIDShape = regexp.MustCompile(`^[0-9a-zA-Z]{10}$`)

// mayManage reports whether p may see and revoke a token.
func (p Principal) mayManage(t account.Token) bool {
	return p.IsAdmin() || t.Owner == p.Owner && compareRoles(t.Role, p.Role) <= 0
}

// withinRightsOf refuses a member's new token if it could do more than its maker, and fills in what it inherits.
func withinRightsOf(maker Principal, t account.Token) (account.Token, error) {
	if maker.IsAdmin() {
		return t, nil
	}
	t.Owner = cmp.Or(strings.TrimSpace(t.Owner), maker.Owner)
	switch {
	case t.Owner != maker.Owner:
		return t, link.Refuse(link.Forbidden, "owner", "only an admin may make a token for another owner")
	case compareRoles(t.Role, maker.Role) > 0:
		return t, link.Refuse(link.Forbidden, "role", "only an admin may make an admin's token")
	case t.RateLimit != nil:
		return t, link.Refuse(link.Forbidden, "rate_limit", "only an admin may choose one; your tokens share yours")
	case !maker.token.ExpiresAt.IsZero() && t.ExpiresAt.After(maker.token.ExpiresAt):
		return t, link.Refuse(link.Forbidden, "expires_at", "must not be later than the expiry of your own token")
	}
	// Otherwise each new token would add to the maker's allowance.
	t.RateLimit, t.SharesLimitOf = maker.RateLimit, maker.allowance()
	t.Person = cmp.Or(maker.session.person, maker.token.Person)
	t.UpgradedAt = maker.token.UpgradedAt
	t.ExpiresAt = cmp.Or(t.ExpiresAt, maker.token.ExpiresAt)
	return t, nil
}

// checkToken returns a token as it is stored.
func checkToken(t account.Token) (_ account.Token, err error) {
	if t.Owner, err = CheckOwner(t.Owner); err != nil {
		return t, err
	}
	if t.Role != account.Admin && t.Role != account.Member && t.Role != account.Reader {
		return t, link.Refuse(link.Invalid, "role", "must be admin, member or reader")
	}
	if t.Role == account.Admin && t.RateLimit != nil && t.RateLimit.Count > 0 {
		return t, link.Refuse(link.Invalid, "rate_limit", "admins have no rate limit")
	}
	if t.Label = strings.TrimSpace(t.Label); t.Label != "" {
		if _, err := link.CheckName("name", t.Label, maxTokenName); err != nil {
			return t, err
		}
	}
	t.ExpiresAt, err = link.CheckTime("expires_at", t.ExpiresAt)
	return t, err
}

// CheckExportedToken returns a token from an export as it is stored.
func CheckExportedToken(t account.Token) (account.Token, error) {
	t, err := checkToken(t)
	if err := cmp.Or(err, CheckCreatedBy(t.CreatedBy), CheckCreatedBy(t.SharesLimitOf), CheckCreatedBy(t.Person)); err != nil {
		return t, err
	}
	if !tokenIDShape.MatchString(t.ID) || len(t.Hash) != sha256.Size {
		return t, link.Refuse(link.Invalid, "", "a token needs the id and the hash that an export gives it")
	}
	return withUpgradeTime(t, link.Now()), nil
}

// CheckExportedPerson returns a person from an export as they are stored. None of their sessions comes back.
func CheckExportedPerson(p account.Person) (account.Person, error) {
	p.SessionSeries = rand.Text()
	if p.ID == "" || !account.IsPersonsName(p.Address) {
		return p, link.Refuse(link.Invalid, "", "a person needs the id and the address that an export gives them")
	}
	return p, cmp.Or(link.CheckLength("id", p.ID, MaxOwnerLength), link.CheckLength("address", p.Address, MaxOwnerLength))
}

// CheckCreatedBy refuses a maker's id, as a file gives it, that is too long to store.
func CheckCreatedBy(id string) error { return link.CheckLength("created_by", id, MaxOwnerLength) }
