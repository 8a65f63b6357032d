package sso

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"

	"billet/creator/auth"
	"billet/internal/account"
	"billet/internal/link"
)

// claims is what a provider says of a person.
type claims map[string]json.RawMessage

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

// complete fills in what the ID token left to the user info.
func (c claims) complete(info claims) {
	// Whether an address was verified must come from the same place as the address.
	if c["email"] == nil && info["email"] != nil && info["email_verified"] != nil {
		delete(c, "email_verified")
	}
	for name, value := range info {
		if c[name] == nil {
			c[name] = value
		}
	}
}

// isUnverified is true only if the provider says so. Those that check every address say nothing.
func (c claims) isUnverified(claim string) bool {
	return strings.Trim(string(c[claim+"_verified"]), `"`) == "false"
}

// groups is empty for a claim such as email, if the provider has not verified it.
func (c claims) groups(claim string) (groups []string) {
	// Some providers make the address the user's name too.
	isAddress := c.text("email") != "" && strings.EqualFold(c.text(claim), c.text("email"))
	if c.isUnverified(claim) || isAddress && c.isUnverified("email") {
		return nil
	}
	// Some providers write a list of one as a string.
	if json.Unmarshal(c.at(claim), &groups) != nil && c.text(claim) != "" {
		return []string{c.text(claim)}
	}
	return groups
}

// hasTooManyGroups reports whether the provider names another place for the groups, as Entra ID does past 200 of them.
func (c claims) hasTooManyGroups(claim string) bool {
	return c.at(claim) == nil && (c.at("_claim_names."+claim) != nil || c["hasgroups"] != nil)
}

// address is how histories will name the person. It always has an @, so that nobody can choose a token's id as theirs.
func (c claims) address(token *oidc.IDToken) string {
	candidates := []string{c.text("email"), c.text("preferred_username"), c.text("upn")}
	userName := cmp.Or(c.text("preferred_username"), token.Subject)
	switch {
	case !c.isUnverified("email"):
		candidates = append(candidates, userName+providerOf(token))
	case account.IsPersonsName(userName):
		// Anyone could have chosen it, so it must not pass for the address itself.
		candidates = []string{userName + " (unverified)"}
	default:
		candidates = []string{userName + providerOf(token)}
	}
	return firstUsable(token, candidates...)
}

// nameOnOldTokens is what the person is called on their tokens in stored format 2, which have no other id of theirs.
func (c claims) nameOnOldTokens(token *oidc.IDToken) string {
	userName := cmp.Or(c.text("preferred_username"), token.Subject) + providerOf(token)
	if c.isUnverified("email") {
		return firstUsable(token, userName)
	}
	return firstUsable(token, c.text("email"), userName)
}

func providerOf(token *oidc.IDToken) string { return "@" + link.Split(token.Issuer).Host }

func firstUsable(token *oidc.IDToken, candidates ...string) string {
	for _, candidate := range candidates {
		if name, err := link.CheckName("name", candidate, auth.MaxOwnerLength); err == nil && account.IsPersonsName(name) {
			return name
		}
	}
	return fmt.Sprintf("%x%.60s", link.DigestOf(token.Subject), providerOf(token))
}
