package sso

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"billet/creator/auth"
	"billet/internal/link"
)

// identify trades the callback's code for an ID token, and checks that. It fails unless it has learnt
// the person's groups, since a sign-in that shows none ends their tokens.
func (p *Provider) identify(ctx context.Context, code string, secrets url.Values) (auth.Identity, error) {
	ctx = oidc.ClientContext(ctx, p.http)
	provider, err := p.discover()
	if err != nil {
		return auth.Identity{}, err
	}
	token, err := p.oauth(provider).Exchange(ctx, code, oauth2.VerifierOption(secrets.Get("verifier")))
	if answer, answered := errors.AsType[*oauth2.RetrieveError](err); answered {
		// The provider's own text may repeat the client's secret.
		return auth.Identity{}, p.refuse("the identity provider did not accept the sign-in; please try again", fmt.Errorf("%s: %.100s", answer.Response.Status, answer.ErrorCode))
	}
	if err != nil {
		return auth.Identity{}, p.notAnswering(err)
	}
	idToken, given, err := p.verify(ctx, provider, token, secrets.Get("nonce"))
	if err != nil {
		return auth.Identity{}, err
	}
	claim := p.groupsClaim()
	if given.hasTooManyGroups(claim) {
		return auth.Identity{}, p.refuse("you are in so many groups that the identity provider left them out. Its admin can have it send only the groups "+
			"that are assigned to Billet, or use app roles", fmt.Errorf("group overage: the ID token of %s has no claim %q, and points elsewhere for it", given.address(idToken), claim))
	}
	who := auth.Identity{ID: fmt.Sprintf("%x", link.DigestOf(idToken.Issuer, idToken.Subject)), TokensMadeAs: given.nameOnOldTokens(idToken)}

	// Some providers keep their ID tokens small, and give the rest when asked.
	lacksGroups := given.at(claim) == nil
	if (lacksGroups || given["email"] == nil) && provider.UserInfoEndpoint() != "" {
		info, err := userInfo(ctx, provider, token, idToken.Subject)
		if _, isOutage := errors.AsType[*url.Error](err); isOutage {
			return auth.Identity{}, p.notAnswering(err)
		}
		if err != nil && lacksGroups {
			return auth.Identity{}, p.refuse("the identity provider did not say which groups you are in; Billet's log has the reason", err)
		}
		given.complete(info)
	}
	if lacksGroups {
		who.TokensMadeAs = given.nameOnOldTokens(idToken)
	}
	who.Address, who.Groups = given.address(idToken), given.groups(claim)
	return who, nil
}

func (p *Provider) verify(ctx context.Context, provider *oidc.Provider, token *oauth2.Token, nonce string) (idToken *oidc.IDToken, given claims, err error) {
	raw, _ := token.Extra("id_token").(string) // if there is none, Verify says so
	idToken, err = provider.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	// go-oidc keeps only the text of an error in fetching the provider's keys.
	if err != nil && strings.Contains(err.Error(), "fetching keys") {
		return nil, nil, p.notAnswering(err)
	}
	if err == nil && idToken.Nonce != nonce {
		err = errors.New("the ID token has another sign-in's nonce")
	}
	if err == nil {
		err = idToken.Claims(&given)
	}
	if party := given.text("azp"); party != "" && party != p.ClientID {
		err = errors.New("the ID token was issued to another client")
	}
	if err != nil {
		return nil, nil, p.refuse("the identity provider's answer is not valid for this sign-in; Billet's log has the reason", err)
	}
	return idToken, given, nil
}

func userInfo(ctx context.Context, provider *oidc.Provider, token *oauth2.Token, subject string) (given claims, err error) {
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return nil, err
	}
	if info.Subject != subject {
		return nil, errors.New("the user info is another person's")
	}
	err = info.Claims(&given)
	return given, err
}

// outageTransport makes "not now" from the provider the same kind of error as no answer at all.
type outageTransport struct{}

func (outageTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if code := response.StatusCode; code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= http.StatusInternalServerError {
		return nil, errors.Join(fmt.Errorf("it answered %s", response.Status), response.Body.Close())
	}
	return response, nil
}
