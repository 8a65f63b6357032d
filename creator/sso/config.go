package sso

import (
	"net/url"
	"strings"

	"billet/creator/auth"
	"billet/internal/link"
	"billet/internal/units"
)

// Config is the settings of single sign-on, which is off without an Issuer.
type Config struct {
	Issuer           string     `name:"oidc-issuer" env:"BILLET_OIDC_ISSUER" placeholder:"URL" help:"The OpenID Connect provider through which people sign in to the web UI."`
	ClientID         string     `name:"oidc-client-id" env:"BILLET_OIDC_CLIENT_ID" placeholder:"ID" help:"Billet's client id there."`
	ClientSecret     string     `name:"oidc-client-secret" env:"BILLET_OIDC_CLIENT_SECRET" secret:"" type:"line" placeholder:"SECRET" help:"Its secret, unless it is a public client."`
	Map              []string   `name:"oidc-map" env:"BILLET_OIDC_MAP" type:"lines" sep:"none" placeholder:"GROUP=OWNER:ROLE" help:"Lets a group's members work for an owner, as admin, member or reader. Repeatable. Anyone in no such group is refused."`
	GroupsClaim      string     `name:"oidc-groups-claim" env:"BILLET_OIDC_GROUPS_CLAIM" default:"groups" placeholder:"NAME" help:"The claim that lists a person's groups. Dots lead into an object, as in realm_access.roles."`
	Scopes           []string   `name:"oidc-scope" env:"BILLET_OIDC_SCOPE" type:"lines" placeholder:"SCOPE" help:"A scope to ask for beside openid. Repeatable (default: email, profile, and groups if the provider lists it)."`
	PauseTokensAfter units.Span `name:"oidc-pause-tokens-after" env:"BILLET_OIDC_PAUSE_TOKENS_AFTER" default:"30d" placeholder:"SPAN" help:"How long a person's tokens work after their last sign-in; 0 for ever."`
	UIURL            string     `name:"ui-url" env:"BILLET_UI_URL" placeholder:"URL" help:"Where browsers reach the API's listener, such as https://billet.example.com. The provider sends people back to its /-/oidc/callback."`
}

// IsOn reports whether single sign-on was asked for.
func (c Config) IsOn() bool { return c.Issuer != "" }

// UIRoot is UIURL without a slash at its end, and without the web UI's own /-/, which people may copy along.
func (c Config) UIRoot() string {
	return strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(c.UIURL), "/"), "/-")
}

// Check finds what is wrong with the settings, without asking the provider.
func (c Config) Check() error {
	switch {
	case c.UIURL != "" && !isWebAddress(c.UIRoot()):
		return link.Misconfigured("--ui-url must look like https://billet.example.com, not %q", c.UIURL)
	case !c.IsOn() && (c.ClientID != "" || len(c.Map) > 0):
		return link.Misconfigured("--oidc-client-id and --oidc-map need --oidc-issuer")
	case !c.IsOn():
		return nil
	case !isWebAddress(c.Issuer):
		return link.Misconfigured("--oidc-issuer must look like https://login.example.com, not %q", c.Issuer)
	case strings.Contains(c.Issuer, "/.well-known/"):
		return link.Misconfigured("--oidc-issuer must end before /.well-known/")
	case c.ClientID == "":
		return link.Misconfigured("--oidc-issuer needs --oidc-client-id")
	case c.UIURL == "":
		return link.Misconfigured("--oidc-issuer needs --ui-url, to which the provider sends people back")
	case len(c.Map) == 0:
		return link.Misconfigured("--oidc-issuer needs at least one --oidc-map, or nobody could sign in")
	}
	_, err := c.Groups()
	return err
}

// Groups reads Map.
func (c Config) Groups() (auth.GroupMap, error) {
	groups, err := auth.ParseGroupMap(c.Map)
	if err != nil {
		return nil, link.Misconfigured("--oidc-map %v", err)
	}
	return groups, nil
}

func isWebAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && !strings.ContainsAny(text, "?#")
}
