package e2e

import (
	"errors"
	"fmt"
	"testing"

	"billet/client"
)

func TestEachDomainHasKeysOfItsOwn(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		admin, u, key, host := f.admin(), f.member(), unique(), unique()+".example"
		home := u.create(client.CreateRequest{URL: "example.com/home", Key: key})
		only := u.shorten()
		f.check(f.visit(host, "/"+key, 302, home.URL))

		_, err := admin.AddDomain(f.Context(), " "+host+". ")
		f.check(err)
		away := u.viaCreator(1).create(client.CreateRequest{URL: "example.com/away", Key: key, Domain: host})
		f.check(errors.Join(f.redirects(away), f.redirects(home), f.visit("U"+host[1:]+".:443", "/"+key, 302, away.URL), f.visit(host, "/"+only.Key, 404, "")))
		if got := u.expect(200, "GET", "/links/"+key+"?domain="+host, ""); got.URL != away.URL || len(u.listKeys(client.Query{Search: key})) != 2 {
			f.Errorf("got %+v", got)
		}
		f.expectProblem(u.call("POST", "/links", `{"url":"`+away.ShortURL+`"}`), 422, "invalid", "already a short link")
		f.expectProblem(admin.call("POST", "/domains", `{"host":"127.0.0.1"}`), 422, "invalid", "base URL's host")
		f.expectProblem(admin.call("POST", "/domains", `{"host":"https://`+host+`"}`), 422, "invalid", "host name alone")

		f.check(admin.RemoveDomain(f.Context(), host))
		f.withinTwoSeconds(func() error { return f.isGone(away) })
		f.check(f.redirects(home))
		f.expectProblem(u.call("POST", "/links", `{"url":"example.com","domain":"`+host+`"}`), 422, "invalid", "not one of")
		admin.expect(404, "DELETE", "/domains/"+host, "")
		admin.expect(201, "POST", "/domains", `{"host":"`+host+`"}`)
		f.check(f.redirects(away))
	})
}

func TestABlockRefusesNewLinksAndStopsOldOnesUntilItIsLifted(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		admin, u, host := f.admin(), f.member(), unique()+".example"
		bad := u.create(client.CreateRequest{URL: "https://www." + host + "/%70hish/login"})
		good := u.create(client.CreateRequest{URL: "https://" + host + "/blog"})
		f.check(errors.Join(f.redirects(bad), f.redirects(good)))

		body := `{"host":"` + host + `","path_prefix":"phish/","reason":"a private note"}`
		admin.expect(201, "POST", "/blocks", body)
		f.expectProblem(u.call("POST", "/links", `{"url":"`+bad.URL+`"}`), 422, "target_blocked", host+"/phish/ are blocked")
		f.withinTwoSeconds(func() error {
			if _, err := u.viaCreator(1).Edit(f.Context(), bad.Ref(), client.Patch{URL: new(bad.URL)}); err != nil {
				return err
			}
			if _, err := u.viaCreator(1).Create(f.Context(), client.CreateRequest{URL: bad.URL}); statusOf(err) != 422 {
				return fmt.Errorf("the other creator: got %w, want 422", err)
			}
			return f.isGone(bad)
		})
		f.check(f.redirects(good))
		f.expectProblem(u.call("PATCH", "/links/"+good.Key, `{"url":"`+bad.URL+`"}`), 422, "target_blocked", "")
		if got := u.expect(200, "GET", "/links/"+bad.Key, ""); got.State != "blocked" || got.Version != 1 {
			f.Errorf("got %+v", got)
		}

		admin.viaCreator(1).expect(200, "POST", "/blocks", body)
		blocks, err := admin.Blocks(f.Context())
		f.check(err)
		for _, b := range blocks {
			if b.Host == host {
				f.check(admin.RemoveBlock(f.Context(), b.ID))
			}
		}
		f.withinTwoSeconds(func() error { return f.redirects(bad) })
	})
}

func TestOnlyAnAdminUndoesWhatAnAdminDisabled(t *testing.T) {
	t.Parallel()
	onEachSystem(t, func(f fixture) {
		admin, u := f.admin(), f.member()
		l := u.create(client.CreateRequest{URL: "example.com/" + unique(), Reuse: new(false)})
		path, sameKey := "/links/"+l.Key, `{"url":"example.com/again","key":"`+l.Key+`"}`
		u.edit(l, client.Patch{Disabled: new(true)})
		u.edit(l, client.Patch{Disabled: new(false)})
		u.edit(l, client.Patch{Disabled: new(true)})
		admin.edit(l, client.Patch{Disabled: new(true)})

		refused := func(method, path, body string) {
			f.Helper()
			f.expectProblem(u.call(method, path, body), 403, "forbidden", "an admin disabled")
		}
		refused("PATCH", path, `{"disabled":false}`)
		refused("PATCH", path, `{"disabled":true}`)
		refused("PATCH", path, `{"url":"example.org"}`)
		for _, deleted := range []bool{false, true} {
			if deleted {
				u.expect(204, "DELETE", path, "")
			}
			refused("POST", "/links", `{"url":"`+l.URL+`"}`)
			refused("POST", "/links", `{"url":"`+l.URL+`","reuse":false}`)
			refused("POST", "/links", sameKey)
			f.check(f.isGone(l))
		}
		f.check(f.redirects(admin.expect(201, "POST", "/links", sameKey)))
	})
}
