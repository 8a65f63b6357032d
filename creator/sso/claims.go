package sso

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"

	"billet/creator/auth"
	"billet/internal/link"
)

// claims is what a provider says of a person.
type claims map[string]json.RawMessage

type person struct {
	name   string
	groups []string
}

// at returns the claim with a name, or else follows the name's dots into objects. It is nil for none.
func (c claims) at(name string) json.RawMessage {
	outer, inner, nested := strings.Cut(name, ".")
	var object claims
	if c[name] != nil || !nested || json.Unmarshal(c[outer], &object) != nil {
		return c[name]
	}
	return object.at(inner)
}

// text is empty unless the claim is a string.
func (c claims) text(name string) (text string) {
	_ = json.Unmarshal(c.at(name), &text)
	return text
}

func (c claims) person(token *oidc.IDToken, groupsClaim string) person {
	who := person{name: c.name(token)}
	// Some providers write a list of one as a string.
	if json.Unmarshal(c.at(groupsClaim), &who.groups) != nil && c.text(groupsClaim) != "" {
		who.groups = []string{c.text(groupsClaim)}
	}
	return who
}

// name is how histories will name the person: by their email address, unless the provider says that
// it has not checked that. It always has an @, so that nobody can choose a token's id as theirs.
func (c claims) name(token *oidc.IDToken) string {
	provider := "@" + link.Split(token.Issuer).Host
	candidates := []string{cmp.Or(c.text("preferred_username"), token.Subject) + provider}
	if unchecked := strings.Trim(string(c["email_verified"]), `"`) == "false"; !unchecked && strings.Contains(c.text("email"), "@") {
		candidates = []string{c.text("email"), candidates[0]}
	}
	for _, candidate := range candidates {
		if name, err := link.CheckName("name", candidate, auth.MaxOwnerLength); err == nil {
			return name
		}
	}
	return fmt.Sprintf("%x%.60s", link.DigestOf(token.Subject), provider)
}
