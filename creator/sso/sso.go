// Package sso owns signing people in through an OpenID Connect provider: the code
// flow, with PKCE, state and nonce. The session that follows belongs to package auth.
//
// Nothing is stored during a sign-in. The browser carries its secrets in a sealed
// cookie, so the creator that finishes it need not be the one that began it.
package sso

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"billet/creator/auth"
	"billet/internal/link"
)

const (
	// CallbackPath is where the provider sends people back to, below Config.UIRoot.
	CallbackPath = "/-/oidc/callback"
	// AttemptLife is how long a person may take at the provider.
	AttemptLife = 15 * time.Minute

	attemptPurpose  = "single sign-on"
	providerTimeout = 10 * time.Second
)

// Provider signs people in. It first calls the identity provider when somebody tries, so Billet starts without it.
type Provider struct {
	Config
	sessions *auth.Sessions
	http     *http.Client
	log      *slog.Logger
	signIns  *prometheus.CounterVec

	discovering singleflight.Group
	discovered  atomic.Pointer[oidc.Provider]
}

// The values of the metric's label.
const (
	signedIn    = "signed_in"
	refused     = "refused"
	unavailable = "provider_unavailable"
)

// New returns nil if single sign-on is off.
func New(cfg Config, sessions *auth.Sessions, log *slog.Logger, reg prometheus.Registerer) *Provider {
	signIns := promauto.With(reg).NewCounterVec(prometheus.CounterOpts{
		Name: "billet_single_sign_ons_total", Help: "Attempts at single sign-on, by their result.",
	}, []string{"result"})
	for _, result := range []string{signedIn, refused, unavailable} {
		signIns.WithLabelValues(result)
	}
	if !cfg.IsOn() {
		return nil
	}
	return &Provider{Config: cfg, sessions: sessions, http: &http.Client{Timeout: providerTimeout, Transport: outageTransport{}}, log: log, signIns: signIns}
}

// Attempt is a sign-in that has begun.
type Attempt struct {
	URL    string // at the provider, where the browser goes now
	State  string // comes back in the callback's query
	Sealed string // for the browser to keep, and to show to Finish
}

// Begin starts a sign-in. Finish gives next back.
func (p *Provider) Begin(next string) (Attempt, error) {
	provider, err := p.discover()
	if err != nil {
		return Attempt{}, err
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	secrets := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "next": {next}}
	return Attempt{
		URL:   p.oauth(provider).AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)),
		State: state, Sealed: p.sessions.Seal(attemptPurpose, secrets, time.Now().Add(AttemptLife)),
	}, nil
}

// Finish takes the query of the provider's callback, and returns the credential of the person's session.
func (p *Provider) Finish(ctx context.Context, sealed string, callback url.Values) (credential, next string, err error) {
	secrets, _ := p.sessions.Unseal(attemptPurpose, sealed)
	if secrets == nil || secrets.Get("state") != callback.Get("state") {
		return "", "", p.refuse("this sign-in was not begun in this browser, or took too long; please try again", nil)
	}
	next = secrets.Get("next")
	if code := callback.Get("error"); code != "" {
		reason := fmt.Errorf("%.100s: %.300s", code, callback.Get("error_description"))
		if code == "temporarily_unavailable" || code == "server_error" {
			return "", next, p.notAnswering(reason)
		}
		return "", next, p.refuse(fmt.Sprintf("the identity provider did not sign you in (%.100s)", code), reason)
	}
	who, err := p.identify(ctx, callback.Get("code"), secrets)
	if err != nil {
		return "", next, err
	}
	credential, err = p.sessions.StartForPerson(ctx, who)
	switch {
	case link.HasCode(err, link.Forbidden):
		p.signIns.WithLabelValues(refused).Inc()
		p.log.WarnContext(ctx, "single sign-on refused: no group is in --oidc-map", "person", who.Address, "claim", p.groupsClaim(), "groups", who.Groups[:min(len(who.Groups), 50)])
	case err == nil:
		p.signIns.WithLabelValues(signedIn).Inc()
		p.log.InfoContext(ctx, "signed in", "person", who.Address)
	}
	return credential, next, err
}

func (p *Provider) groupsClaim() string { return cmp.Or(p.GroupsClaim, "groups") }

// discover reads the provider's description once it can, with one request for all who wait.
func (p *Provider) discover() (*oidc.Provider, error) {
	if provider := p.discovered.Load(); provider != nil {
		return provider, nil
	}
	_, err, _ := p.discovering.Do("", func() (any, error) {
		provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), p.http), p.Issuer)
		if err == nil {
			p.discovered.Store(provider)
		}
		return nil, err
	})
	if err != nil {
		return nil, p.notAnswering(err)
	}
	return p.discovered.Load(), nil
}

func (p *Provider) oauth(provider *oidc.Provider) *oauth2.Config {
	return &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: p.UIRoot() + CallbackPath, Scopes: p.scopes(provider),
	}
}

// scopes asks for groups only where that scope exists, since Keycloak refuses one that it does not know.
func (p *Provider) scopes(provider *oidc.Provider) []string {
	if len(p.Scopes) > 0 {
		return append([]string{oidc.ScopeOpenID}, slices.DeleteFunc(slices.Clone(p.Scopes), func(s string) bool { return s == oidc.ScopeOpenID })...)
	}
	scopes := []string{oidc.ScopeOpenID, "email", "profile"}
	var description struct {
		Scopes []string `json:"scopes_supported"`
	}
	if provider.Claims(&description) == nil && slices.Contains(description.Scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	return scopes
}

// refuse takes a reason, or nil, which is for the operator and not for the person.
func (p *Provider) refuse(message string, reason error) error {
	p.signIns.WithLabelValues(refused).Inc()
	refusal := link.Refuse(link.Unauthorized, "", "%s", message)
	refusal.Reason = reason
	return refusal
}

func (p *Provider) notAnswering(reason error) error {
	p.signIns.WithLabelValues(unavailable).Inc()
	return &link.Error{
		Code: link.Unavailable, RetryAfter: 10 * time.Second, Message: "the identity provider cannot be reached just now; a token still signs you in",
		Reason: fmt.Errorf("the identity provider %s cannot be used: %w", p.Issuer, reason),
	}
}
