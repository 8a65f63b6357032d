package web

import (
	"net/http"
	"net/url"
)

type missedView struct {
	frame
	AdminTabs []choice
	Domains   []choice // empty if there is only the default one
	Keys      []shownMissedKey
}

type shownMissedKey struct {
	ShortURL string
	Visits   int64
	Make     string // the address of the form that makes its link
}

func (rq request) missedKeysPage() error {
	chosen := rq.r.Form.Get("domain")
	keys, err := rq.Reporter.MissedKeys(rq.ctx, rq.caller, chosen, 0)
	if err != nil {
		return err
	}
	view := missedView{frame: rq.frame("Missed keys", "Admin"), AdminTabs: rq.adminTabs("missed")}
	for _, k := range keys {
		form := url.Values{"key": {k.Key}}
		if k.Domain != "" {
			form.Set("domain", k.Domain)
		}
		view.Keys = append(view.Keys, shownMissedKey{rq.Site.Base.ShortURL(k.Ref), k.Visits, Prefix + "?" + form.Encode()})
	}
	domains, err := rq.Domains.List(rq.ctx, rq.caller)
	if err != nil {
		return err
	}
	if len(domains) > 0 {
		hosts := []string{rq.Site.Base.Host()}
		for _, d := range domains {
			hosts = append(hosts, d.Host)
		}
		view.Domains = []choice{{"All domains", adminPath("missed"), chosen == ""}}
		for _, host := range hosts {
			view.Domains = append(view.Domains, choice{host, withQuery(adminPath("missed"), "domain", host), chosen == host})
		}
	}
	rq.render(http.StatusOK, "missed", view)
	return nil
}
