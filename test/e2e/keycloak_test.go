package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"billet/client"
	"billet/test/testbed"
)

// realm has one user in two mapped groups, and one in none. Its client insists on PKCE, and writes groups as paths.
const realm = `{
	"realm": "test", "enabled": true, "groups": [{"name": "marketing"}, {"name": "legal"}, {"name": "guests"}],
	"clients": [{
		"clientId": "billet", "secret": "the-clients-secret", "redirectUris": [%q], "attributes": {"pkce.code.challenge.method": "S256"},
		"protocolMappers": [{"name": "groups", "protocol": "openid-connect", "protocolMapper": "oidc-group-membership-mapper",
			"config": {"claim.name": "groups", "full.path": "true", "id.token.claim": "true"}}]
	}],
	"users": [
		{"username": "member", "email": "member@example.com", "emailVerified": true, "firstName": "A", "lastName": "Member", "enabled": true,
			"groups": ["marketing", "legal"], "credentials": [{"type": "password", "value": "a-password"}]},
		{"username": "guest", "email": "guest@example.com", "emailVerified": true, "firstName": "A", "lastName": "Guest", "enabled": true,
			"groups": ["guests"], "credentials": [{"type": "password", "value": "a-password"}]}
	]
}`

func (b browser) signInAtKeycloak(username string) {
	b.Helper()
	b.click("#sso")
	b.fill("username", username)
	b.fill("password", "a-password")
	b.click("#kc-login")
}

func TestAPersonSignsInThroughKeycloakOnEveryCreator(t *testing.T) {
	if os.Getenv(testbed.KeycloakVariable) == "" {
		t.Skip("needs Keycloak; make test-sso runs it")
	}
	t.Setenv(testbed.ServersVariable, "1")
	apiAddress := bed.Address()
	ui := "http://" + apiAddress
	keycloak, err := bed.Keycloak(fmt.Sprintf(realm, ui+"/-/oidc/callback"))
	withoutSystem(t).check(err)
	servers := cluster(t)
	flags := slices.Concat(servers.CassandraFlags("creator"), servers.MySQLFlags("ticket"), []string{
		"--oidc-issuer", keycloak.Issuer, "--oidc-client-id", "billet", "--oidc-client-secret", "the-clients-secret", "--ui-url", ui,
		"--oidc-map", "marketing=shop:member", "--oidc-map", "legal=law:reader",
	})
	f := privateSingle(t, append(slices.Clone(flags), "--api-listen", apiAddress)...)
	second := f.newProcess("serve", append(flags, "--admin-token", f.Token)...)
	f.check(second.Start())

	guest := f.browser()
	guest.open(ui)
	guest.signInAtKeycloak("guest")
	guest.expectText("[role=alert]", "is in no group")

	b := f.browser()
	b.open(ui + "/-/admin/tokens")
	b.signInAtKeycloak("member")
	b.expectText(".teams", "Signed in as member@example.com, member")
	b.fill("name", "Newsletter")
	b.doubleClick("#add button")
	script := f.as("shop", b.text("#secret"), 0)
	b.open(second.API)
	b.typeAndSubmit("example.com/by-a-person")
	made, err := script.List(f.Context(), client.Query{})
	if err != nil || len(made.Links) != 1 || made.Links[0].CreatedBy != "member@example.com" {
		t.Fatalf("got %+v, %v", made, err)
	}
	b.open(ui + "/-/links")
	b.do(chromedp.EmulateViewport(360, 640), chromedp.Click(chromedp.CSS("#open-menu")), chromedp.Click(chromedp.CSS("#who")))
	b.expectFits("switch")
	b.click("[name=owner][value=law]")
	b.reload()
	b.expectText(".teams", "member@example.com, reader")
	b.expectText("main", "No links yet")

	// With the provider gone, sessions, tokens and redirects go on, and a process starts.
	keycloak.Kill()
	f.check(second.Stop())
	f.check(second.Start())
	f.check(f.redirects(script.shorten()))
	guest.open(second.API + "/-/oidc/start")
	guest.expectText("[role=alert]", "cannot be reached")
	cookies, err := chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{})
	f.check(err)
	session := cookies.Cookies[slices.IndexFunc(cookies.Cookies, func(c *network.Cookie) bool { return c.Name == "billet_session" })]
	copyGets := func(status int) error {
		answer, err := f.send("GET", second.API+"/-/links", "", "Cookie", session.Name+"="+session.Value)
		if err == nil && answer.status != status {
			return fmt.Errorf("a copy of the cookie got %d, want %d", answer.status, status)
		}
		return err
	}
	f.check(copyGets(http.StatusOK))
	b.press("#open-menu")
	b.click(".who > button")
	f.check(within(5*time.Second, func() error { return copyGets(http.StatusSeeOther) }))
}
