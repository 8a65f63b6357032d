package sso_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"billet/creator"
	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/creator/sso"
	"billet/internal/account"
	"billet/internal/link"
)

// changedUser is Ada, of the group marketing, with some claims changed. A null removes one.
type changedUser struct{ idToken, userInfo string }

func (changedUser) ID() string { return "17" }

func (u changedUser) Userinfo([]string) ([]byte, error) {
	return []byte(`{"sub":"17"` + u.userInfo + `}`), nil
}

func (u changedUser) Claims(_ []string, base *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	claims := jwt.MapClaims{"email": "ada@corp.test", "preferred_username": "admin", "groups": []string{"marketing"}}
	encoded, err := json.Marshal(base)
	for _, object := range []string{string(encoded), "{" + u.idToken + "}"} {
		if err == nil {
			err = json.Unmarshal([]byte(object), &claims)
		}
	}
	for name, value := range claims {
		if value == nil {
			delete(claims, name)
		}
	}
	return claims, err
}

// rig is a creator, and a mock provider that is not running yet.
type rig struct {
	creatortest.Harness
	provider *mockoidc.MockOIDC
	address  string
}

func newRig(t *testing.T, groupsClaim string) rig {
	provider, err := mockoidc.NewServer(nil)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || listener.Close() != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	return rig{creatortest.New(t, func(c *creator.Config) {
		c.SSO = sso.Config{
			Issuer: "http://" + address + mockoidc.IssuerBase, ClientID: provider.ClientID, ClientSecret: provider.ClientSecret,
			Map: []string{"marketing=shop:member", "ada@corp.test=shop:member"}, GroupsClaim: groupsClaim, UIURL: "https://billet.test/-/",
		}
	}), provider, address}
}

func (r rig) started() rig {
	listener, err := net.Listen("tcp", r.address)
	r.Check(err)
	r.Check(r.provider.Start(listener, nil))
	r.Cleanup(func() { r.Check(r.provider.Server.Close()) })
	return r
}

// visitProvider begins a sign-in, and returns the query with which the provider sends the browser back.
func (r rig) visitProvider(user changedUser) (sso.Attempt, url.Values) {
	r.Helper()
	attempt, err := r.SSO.Begin("/-/links")
	r.Check(err)
	r.provider.QueueUser(user)
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	answer, err := browser.Get(attempt.URL)
	r.Check(err)
	defer answer.Body.Close()
	back, err := answer.Location()
	r.Check(err)
	if !strings.HasPrefix(back.String(), "https://billet.test/-/oidc/callback?") || !strings.Contains(attempt.URL, "code_challenge_method=S256") {
		r.Fatalf("%s led to %s", attempt.URL, back)
	}
	return attempt, back.Query()
}

// signIn returns who is then signed in, or the refusal's code.
func (r rig) signIn(sealed string, callback url.Values) string {
	session, next, err := r.SSO.Finish(r.Context(), sealed, callback)
	if err != nil {
		refusal, _ := link.Refusal(err)
		return string(refusal.Code)
	}
	who, err := r.Sessions.Verify(r.Context(), session)
	r.Check(err)
	return fmt.Sprint(who.ID, " ", who.Owner, " ", who.Role, " ", next)
}

const ada = "ada@corp.test shop member /-/links"

func TestOnlyAValidIDTokenWithAMappedGroupSignsIn(t *testing.T) {
	r := newRig(t, "groups").started()
	for _, test := range []struct {
		name string
		user changedUser
		want string
	}{
		{"as it should be", changedUser{}, ada},
		{"one group as a string", changedUser{idToken: `"groups":"/marketing"`}, ada},
		{"groups only when asked", changedUser{`"groups":null`, `,"groups":["marketing"]`}, ada},
		{"an address that nobody checked", changedUser{idToken: `"email_verified":false`}, "admin@127.0.0.1 shop member /-/links"},
		{"an address as the user's name", changedUser{idToken: `"email":null,"preferred_username":"ann@contoso.com"`}, "ann@contoso.com shop member /-/links"},
		{"the same, unchecked", changedUser{idToken: `"email_verified":false,"preferred_username":"ada@corp.test"`}, "ada@corp.test (unverified) shop member /-/links"},
		{"an address only when asked", changedUser{`"email":null,"preferred_username":null`, `,"email":"ada@corp.test"`}, ada},
		{"wrong issuer", changedUser{idToken: `"iss":"https://other.test"`}, "unauthorized"},
		{"wrong audience", changedUser{idToken: `"aud":"another-client"`}, "unauthorized"},
		{"issued to another client", changedUser{idToken: `"azp":"another-client"`}, "unauthorized"},
		{"wrong nonce", changedUser{idToken: `"nonce":"replayed"`}, "unauthorized"},
		{"no nonce", changedUser{idToken: `"nonce":null`}, "unauthorized"},
		{"expired", changedUser{idToken: fmt.Sprint(`"exp":`, time.Now().Add(-time.Minute).Unix())}, "unauthorized"},
		{"no mapped group", changedUser{idToken: `"groups":["guests"]`}, "forbidden"},
		{"no groups", changedUser{idToken: `"groups":null`}, "forbidden"},
		{"another person's groups", changedUser{`"groups":null`, `,"groups":["marketing"],"sub":"18"`}, "unauthorized"},
	} {
		attempt, callback := r.visitProvider(test.user)
		if got := r.signIn(attempt.Sealed, callback); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestGroupsCanLieInsideAnotherClaim(t *testing.T) {
	r := newRig(t, "realm_access.roles").started()
	attempt, callback := r.visitProvider(changedUser{idToken: `"groups":null,"realm_access":{"roles":["marketing"]}`})
	if got := r.signIn(attempt.Sealed, callback); got != ada {
		t.Error(got)
	}
}

func TestAnAddressGivesARoleOnlyIfItIsNotKnownToBeUnverified(t *testing.T) {
	for _, claim := range []string{"email", "preferred_username"} {
		r := newRig(t, claim).started()
		for verified, want := range map[string]string{`true`: ada, `null`: ada, `false`: "forbidden", `"false"`: "forbidden"} {
			attempt, callback := r.visitProvider(changedUser{idToken: `"preferred_username":"ada@corp.test","email_verified":` + verified})
			if got := r.signIn(attempt.Sealed, callback); got != want {
				t.Errorf("%s, verified %s: got %q", claim, verified, got)
			}
		}
	}
}

func TestASignInThatDoesNotShowTheGroupsSaysWhyAndEndsNoToken(t *testing.T) {
	r := newRig(t, "groups")
	var failingPath string
	var status int
	r.Check(r.provider.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if req.URL.Path == failingPath {
				w.WriteHeader(status)
				return
			}
			next.ServeHTTP(w, req)
		})
	}))
	r.started()
	finish := func(user changedUser) (string, error) {
		attempt, callback := r.visitProvider(user)
		session, _, err := r.SSO.Finish(t.Context(), attempt.Sealed, callback)
		return session, err
	}
	askedFor := changedUser{`"groups":null`, `,"groups":["marketing"]`}
	expectOutage := func(path string) {
		failingPath = path
		for _, status = range []int{http.StatusServiceUnavailable, http.StatusTooManyRequests} {
			_, err := finish(askedFor)
			r.Refused(link.Unavailable, err)
		}
		failingPath = ""
	}
	expectOutage(mockoidc.JWKSEndpoint) // before the keys are cached

	session, err := finish(askedFor)
	r.Check(err)
	who, err := r.Sessions.Verify(t.Context(), session)
	r.Check(err)
	_, secret, err := r.Tokens.Create(t.Context(), who, auth.TokenRequest{Role: account.Member})
	r.Check(err)

	expectOutage(mockoidc.TokenEndpoint)
	expectOutage(mockoidc.UserinfoEndpoint)
	failingPath, status = mockoidc.UserinfoEndpoint, http.StatusForbidden
	_, err = finish(askedFor)
	r.Refused(link.Unauthorized, err)
	_, err = finish(changedUser{idToken: `"groups":null,"_claim_names":{"groups":"src1"},"_claim_sources":{"src1":{"endpoint":"https://graph.test/groups"}}`})
	if refusal := r.Refused(link.Unauthorized, err); !strings.Contains(refusal.Message, "so many groups") {
		t.Error(refusal.Message)
	}
	_, err = r.Authenticator.Authenticate(t.Context(), secret)
	r.Check(err)
}

func TestACallbackWorksOnlyOnceAndOnlyForItsOwnAttempt(t *testing.T) {
	r := newRig(t, "").started()
	mine, myCallback := r.visitProvider(changedUser{})
	_, theirCallback := r.visitProvider(changedUser{})
	for name, got := range map[string]string{
		"wrong state":                r.signIn(mine.Sealed, theirCallback),
		"no cookie":                  r.signIn("", myCallback),
		"another attempt's code":     r.signIn(mine.Sealed, url.Values{"state": {mine.State}, "code": theirCallback["code"]}),
		"the provider's own refusal": r.signIn(mine.Sealed, url.Values{"state": {mine.State}, "error": {"access_denied"}}),
	} {
		if got != "unauthorized" {
			t.Errorf("%s: got %q", name, got)
		}
	}
	if first, second := r.signIn(mine.Sealed, myCallback), r.signIn(mine.Sealed, myCallback); first != ada || second != "unauthorized" {
		t.Errorf("got %q and then %q", first, second)
	}
}

func TestACreatorWorksWhileTheProviderIsAwayAndFindsItLater(t *testing.T) {
	r := newRig(t, "")
	_, err := r.SSO.Begin("")
	r.Refused(link.Unavailable, err)
	_, err = r.Authenticator.Authenticate(t.Context(), creatortest.AdminToken)
	r.Check(err)

	attempt, callback := r.started().visitProvider(changedUser{})
	r.Check(r.provider.Server.Close())
	if got := r.signIn(attempt.Sealed, callback); got != "unavailable" {
		t.Error(got)
	}
}

func TestWrongSettingsAreNamedAtTheStart(t *testing.T) {
	for says, change := range map[string]func(*sso.Config){
		"<nil>":                       func(*sso.Config) {},
		"need --oidc-issuer":          func(c *sso.Config) { c.Issuer = "" },
		"before /.well-known/":        func(c *sso.Config) { c.Issuer += "/.well-known/openid-configuration" },
		"needs --oidc-client-id":      func(c *sso.Config) { c.ClientID = "" },
		"needs --ui-url":              func(c *sso.Config) { c.UIURL = "" },
		"--ui-url must look like":     func(c *sso.Config) { c.UIURL = "billet.test" },
		"nobody could sign in":        func(c *sso.Config) { c.Map = nil },
		"is not GROUP=OWNER:ROLE":     func(c *sso.Config) { c.Map = []string{"ads=shop"} },
		"must be admin, member or re": func(c *sso.Config) { c.Map = []string{"ads=shop:boss"} },
	} {
		cfg := sso.Config{Issuer: "https://login.test", ClientID: "billet", UIURL: "https://billet.test", Map: []string{"ads=shop:member"}}
		change(&cfg)
		if err := cfg.Check(); !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
