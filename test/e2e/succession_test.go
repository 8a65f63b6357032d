package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"billet/client"
)

func TestAKeysHistoryGoesOnAndAHandOverReachesBothOwners(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		u, heir := f.member(), f.member()
		first := u.create(client.CreateRequest{Key: unique(), URL: "https://example.com/first"})
		f.check(u.Delete(t.Context(), first.Ref()))
		second := u.create(client.CreateRequest{Key: first.Key, URL: "https://example.com/second"})
		if back, err := u.Restore(t.Context(), second.Ref(), 1); err != nil || back.URL != first.URL || back.Version != 4 {
			f.Fatalf("got %+v, %v", back, err)
		}
		f.admin().edit(second, client.Patch{Owner: &heir.owner})
		for _, owner := range []user{u, heir} {
			f.eventually(time.Minute, func() error {
				page, err := owner.EventPage(t.Context(), client.EventQuery{Types: []string{client.LinkUpdated}})
				if last := len(page.Events) - 1; last < 0 || page.Events[last].Data.PreviousOwner != u.owner {
					return errors.Join(fmt.Errorf("%s has %+v", owner.owner, page.Events), err)
				}
				return nil
			})
		}
	})
}

func TestALeakedTokensDependentsEndOnEveryCreator(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		leaked := f.member()
		last := leaked
		for range 3 {
			made, err := last.CreateToken(t.Context(), client.TokenRequest{Role: "member"})
			f.check(err)
			last = f.as(leaked.owner, made.Token, len(f.Creators)-1)
		}
		last.shorten()
		if a := f.admin().call("DELETE", "/tokens/"+strings.Split(leaked.token, "_")[1], ""); a.status != 204 || a.header.Get("Billet-Tokens-Revoked") != "4" {
			f.Fatalf("got %d %v", a.status, a.header)
		}
		f.eventually(5*time.Second, func() error {
			if a := last.call("GET", "/links", ""); a.status != 401 {
				return fmt.Errorf("the last token gets %d", a.status)
			}
			return nil
		})
	})
}
