package auth

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"billet/internal/account"
	"billet/internal/link"
)

// Grant lets a person work for an owner, in a role.
type Grant struct {
	Owner string
	Role  account.Role
}

// GroupMap says what the members of an identity provider's groups may do, in the operator's order.
type GroupMap []groupGrant

type groupGrant struct {
	group string // a groupID
	Grant
}

// groupID is what is stored of a group. Keycloak may write a group as a path, such as /marketing.
func groupID(name string) string {
	digest := link.DigestOf(strings.TrimPrefix(strings.TrimSpace(name), "/"))
	return base64.RawURLEncoding.EncodeToString(digest[:9])
}

// ParseGroupMap reads entries of the form GROUP=OWNER:ROLE. A group from LDAP has equals signs of its own.
func ParseGroupMap(entries []string) (GroupMap, error) {
	var groups GroupMap
	for _, entry := range entries {
		equals, colon := strings.LastIndex(entry, "="), strings.LastIndex(entry, ":")
		if equals < 1 || colon < equals {
			return nil, link.Refuse(link.Invalid, "", "%q is not GROUP=OWNER:ROLE", entry)
		}
		checked, err := checkToken(account.Token{Owner: entry[equals+1 : colon], Role: account.Role(strings.ToLower(strings.TrimSpace(entry[colon+1:])))})
		if err != nil {
			return nil, link.Refuse(link.Invalid, "", "%q: %v", entry, err)
		}
		groups = append(groups, groupGrant{groupID(entry[:equals]), Grant{checked.Owner, checked.Role}})
	}
	return groups, nil
}

// known returns the ids of those groups that are in the map.
func (m GroupMap) known(names []string) (ids []string) {
	for _, name := range names {
		if id := groupID(name); slices.ContainsFunc(m, func(g groupGrant) bool { return g.group == id }) {
			ids = append(ids, id)
		}
	}
	return ids
}

// grantsOf has each owner once, with the highest role that any of the groups gives there.
func (m GroupMap) grantsOf(ids []string) (grants []Grant) {
	for _, g := range m {
		if !slices.Contains(ids, g.group) {
			continue
		}
		i := slices.IndexFunc(grants, func(earlier Grant) bool { return earlier.Owner == g.Owner })
		if i < 0 {
			grants = append(grants, g.Grant)
		} else if compareRoles(g.Role, grants[i].Role) > 0 {
			grants[i].Role = g.Role
		}
	}
	return grants
}

// allows reports whether the groups give a token's rights.
func (m GroupMap) allows(ids []string, token account.Token) bool {
	return slices.ContainsFunc(m.grantsOf(ids), func(g Grant) bool {
		return g.Role == account.Admin || g.Owner == token.Owner && compareRoles(g.Role, token.Role) >= 0
	})
}

func compareRoles(a, b account.Role) int {
	lowestFirst := []account.Role{account.Reader, account.Member, account.Admin}
	return cmp.Compare(slices.Index(lowestFirst, a), slices.Index(lowestFirst, b))
}
