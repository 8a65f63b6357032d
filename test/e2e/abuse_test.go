package e2e

import (
	"errors"
	"fmt"
	"testing"

	"billet/client"
)

func TestEachDomainHasKeysOfItsOwn(t *testing.T) {
	everywhere(t, func(w world) {
		admin, u, key, host := w.admin(), w.member(), unique(), unique()+".example"
		home := u.create(client.CreateRequest{URL: "example.com/home", Key: key})
		only := u.shorten()
		w.check(w.visit(host, "/"+key, 302, home.URL))

		_, err := admin.AddDomain(w.Context(), " "+host+". ")
		w.check(err)
		away := u.via(1).create(client.CreateRequest{URL: "example.com/away", Key: key, Domain: host})
		w.check(errors.Join(w.leads(away), w.leads(home), w.visit("U"+host[1:]+".:443", "/"+key, 302, away.URL), w.visit(host, "/"+only.Key, 404, "")))
		if got := u.expect(200, "GET", "/links/"+key+"?domain="+host, ""); got.URL != away.URL || len(u.keys(client.Query{Search: key})) != 2 {
			w.Errorf("got %+v", got)
		}
		w.refusal(u.call("POST", "/links", `{"url":"`+away.ShortURL+`"}`), 422, "invalid", "already a short link")
		w.refusal(admin.call("POST", "/domains", `{"host":"127.0.0.1"}`), 422, "invalid", "base URL's host")
		w.refusal(admin.call("POST", "/domains", `{"host":"https://`+host+`"}`), 422, "invalid", "host name alone")

		w.check(admin.RemoveDomain(w.Context(), host))
		w.promised(func() error { return w.gone(away) })
		w.check(w.leads(home))
		w.refusal(u.call("POST", "/links", `{"url":"example.com","domain":"`+host+`"}`), 422, "invalid", "not one of")
		admin.expect(404, "DELETE", "/domains/"+host, "")
		admin.expect(201, "POST", "/domains", `{"host":"`+host+`"}`)
		w.check(w.leads(away))
	})
}

func TestABlockRefusesNewLinksAndStopsOldOnesUntilItIsLifted(t *testing.T) {
	everywhere(t, func(w world) {
		admin, u, host := w.admin(), w.member(), unique()+".example"
		bad := u.create(client.CreateRequest{URL: "https://www." + host + "/%70hish/login"})
		good := u.create(client.CreateRequest{URL: "https://" + host + "/blog"})
		w.check(errors.Join(w.leads(bad), w.leads(good)))

		body := `{"host":"` + host + `","path_prefix":"phish/","reason":"a private note"}`
		admin.expect(201, "POST", "/blocks", body)
		w.refusal(u.call("POST", "/links", `{"url":"`+bad.URL+`"}`), 422, "target_blocked", host+"/phish/ are blocked")
		w.promised(func() error {
			if _, err := u.via(1).Edit(w.Context(), bad.Ref(), client.Patch{URL: new(bad.URL)}); err != nil {
				return err
			}
			if _, err := u.via(1).Create(w.Context(), client.CreateRequest{URL: bad.URL}); statusOf(err) != 422 {
				return fmt.Errorf("the other creator: got %w, want 422", err)
			}
			return w.gone(bad)
		})
		w.check(w.leads(good))
		w.refusal(u.call("PATCH", "/links/"+good.Key, `{"url":"`+bad.URL+`"}`), 422, "target_blocked", "")
		if got := u.expect(200, "GET", "/links/"+bad.Key, ""); got.State != "blocked" || got.Version != 1 {
			w.Errorf("got %+v", got)
		}

		admin.via(1).expect(200, "POST", "/blocks", body)
		blocks, err := admin.Blocks(w.Context())
		w.check(err)
		for _, b := range blocks {
			if b.Host == host {
				w.check(admin.RemoveBlock(w.Context(), b.ID))
			}
		}
		w.promised(func() error { return w.leads(bad) })
	})
}

func TestOnlyAnAdminUndoesWhatAnAdminDisabled(t *testing.T) {
	everywhere(t, func(w world) {
		admin, u := w.admin(), w.member()
		l := u.create(client.CreateRequest{URL: "example.com/" + unique(), Reuse: new(false)})
		path, sameKey := "/links/"+l.Key, `{"url":"example.com/again","key":"`+l.Key+`"}`
		u.edit(l, client.Patch{Disabled: new(true)})
		u.edit(l, client.Patch{Disabled: new(false)})
		u.edit(l, client.Patch{Disabled: new(true)})
		admin.edit(l, client.Patch{Disabled: new(true)})

		refused := func(method, path, body string) {
			w.Helper()
			w.refusal(u.call(method, path, body), 403, "forbidden", "an admin disabled")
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
			w.check(w.gone(l))
		}
		w.check(w.leads(admin.expect(201, "POST", "/links", sameKey)))
	})
}
