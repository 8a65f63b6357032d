package creator

import (
	"strings"

	"billet/internal/link"
)

// mayRead is false for another owner's link, which then does not exist for the caller.
func mayRead(caller link.Token, l link.Link) bool {
	return caller.Role == link.Admin || caller.Owner == l.Owner
}

// scopeOf says whose links a caller gets who asks for an owner's, or for nobody's
// in particular. The empty scope is the whole site.
func scopeOf(caller link.Token, owner string) (string, error) {
	switch owner = strings.TrimSpace(owner); {
	case caller.Role == link.Admin:
		return owner, link.CheckLength("owner", owner, maxOwnerLength)
	case owner != "" && owner != caller.Owner:
		return "", link.Refuse(link.Forbidden, "owner", "only an admin may see another owner's links")
	}
	return caller.Owner, nil
}

// MayWrite refuses readers.
func MayWrite(caller link.Token) error {
	if caller.Role != link.Admin && caller.Role != link.Member {
		return link.Refuse(link.Forbidden, "", "this token may only read")
	}
	return nil
}

// mayAlter is false for an owner whose link an admin disabled.
func mayAlter(caller link.Token, l link.Link) bool {
	return caller.Role == link.Admin || l.Disabled != link.DisabledByAdmin
}

func errLockedByAdmin() error {
	return link.Refuse(link.Forbidden, "", "an admin disabled this link, so only an admin may enable, edit or make it again")
}

// MayEdit tells a transport whether to offer the caller an edit of l.
func MayEdit(caller link.Token, l link.Link) bool {
	return mayRead(caller, l) && MayWrite(caller) == nil && mayAlter(caller, l)
}

// MayAdminister refuses everyone but admins.
func MayAdminister(caller link.Token) error {
	if caller.Role != link.Admin {
		return link.Refuse(link.Forbidden, "", "only an admin may do this")
	}
	return nil
}
