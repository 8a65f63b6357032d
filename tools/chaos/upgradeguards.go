package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"billet/client"
	"billet/internal/backoff"
	"billet/test/testbed"
)

// checkGuardsHold runs while the first creator and the second redirector are released, and the
// other two are today's. The released ones must never send a visitor past a password or a limit.
func (u *upgrade) checkGuardsHold() error {
	c := u.cluster
	releasedRedirector, todaysRedirector := c.Redirectors[1], c.Redirectors[0]
	today, err := client.New(c.Creators[1].API, c.Token)
	if err != nil {
		return err
	}
	member, err := today.CreateToken(u.ctx, client.TokenRequest{Owner: "guards", Role: "member"})
	if err != nil {
		return err
	}
	owner, ownerErr := client.New(c.Creators[1].API, member.Token)
	releasedOwner, releasedOwnerErr := client.New(c.Creators[0].API, member.Token)
	releasedAdmin, releasedAdminErr := client.New(c.Creators[0].API, c.Token)
	if err := errors.Join(ownerErr, releasedOwnerErr, releasedAdminErr); err != nil {
		return err
	}

	const target = "https://example.com/guarded/"
	withPassword, passwordErr := owner.Create(u.ctx, client.CreateRequest{Key: "password", URL: target + "1", Password: "open sesame"})
	withLimit, limitErr := owner.Create(u.ctx, client.CreateRequest{Key: "limit", URL: target + "2", MaxVisits: 2})
	// This one is guarded only once the released redirector has it in its cache.
	later, laterErr := releasedOwner.Create(u.ctx, client.CreateRequest{Key: "later", URL: target + "3"})
	if err := errors.Join(passwordErr, limitErr, laterErr, redirects(u.ctx, releasedRedirector, later)); err != nil {
		return err
	}
	if _, err := owner.Edit(u.ctx, later.Ref(), client.Patch{Password: new("open sesame")}); err != nil {
		return err
	}

	guarded := []client.Link{withPassword, withLimit, later}
	for _, l := range guarded {
		_, ownersEdit := releasedOwner.Edit(u.ctx, l.Ref(), client.Patch{URL: &l.URL, Disabled: new(false)})
		_, adminsEdit := releasedAdmin.Edit(u.ctx, l.Ref(), client.Patch{URL: &l.URL, Disabled: new(false)})
		_, ownersCreate := releasedOwner.Create(u.ctx, client.CreateRequest{Key: l.Key, URL: l.URL})
		if ownersEdit == nil || adminsEdit == nil || ownersCreate == nil {
			return fmt.Errorf("the released creator changed %s: %v, %v, %v", l.Key, ownersEdit, adminsEdit, ownersCreate) //nolint:errorlint // one is nil
		}
	}
	if err := backoff.Sleep(u.ctx, changeDeadline); err != nil {
		return err
	}
	for _, l := range guarded {
		err = errors.Join(err, u.expectStatus(releasedRedirector, l.Key, http.StatusGone), u.expectStatus(releasedRedirector, l.Key+"+", http.StatusGone))
	}
	return errors.Join(err,
		u.expectStatus(todaysRedirector, withPassword.Key, http.StatusUnauthorized), u.expectStatus(todaysRedirector, later.Key, http.StatusUnauthorized),
		redirects(u.ctx, todaysRedirector, withLimit), redirects(u.ctx, todaysRedirector, withLimit), u.expectStatus(todaysRedirector, withLimit.Key, http.StatusGone))
}

func (u *upgrade) expectStatus(redirector *testbed.Billet, path string, want int) error {
	if got := visit(u.ctx, redirector.Public, path); got.Status != want {
		return fmt.Errorf("on %s, %s answers %d %q and not %d", redirector.Name, path, got.Status, got.Location, want)
	}
	return nil
}

// makeKeyWithCapitals returns a step in which the released creator makes such a link.
func (u *upgrade) makeKeyWithCapitals(key string) func() error {
	return func() error {
		released, err := client.New(u.cluster.Creators[0].API, u.cluster.Token)
		if err != nil {
			return err
		}
		l, err := released.Create(u.ctx, client.CreateRequest{Key: key, URL: "https://example.com/poster/" + key})
		l.Key = strings.ToLower(key)
		u.typedInLowerCase = append(u.typedInLowerCase, l)
		return err
	}
}

// checkKeysIgnoreCase asks the first redirector, which is the first to be upgraded.
func (u *upgrade) checkKeysIgnoreCase() (err error) {
	for _, l := range u.typedInLowerCase {
		err = errors.Join(err, redirects(u.ctx, u.cluster.Redirectors[0], l))
	}
	return err
}
