package web

import (
	"slices"
	"strings"

	"billet/creator/links"
	"billet/creator/search"
	"billet/internal/link"
	"billet/internal/qr"
)

type shortenView struct {
	frame
	Form   form
	Made   *shownLink
	Reused bool
	QR     qr.Code
	Recent []shownLink
}

// Expanded keeps what was typed, and its error, in sight.
func (s shortenView) Expanded() bool {
	return slices.ContainsFunc(s.Form.Except("url"), func(f field) bool { return f.Value != "" || f.Error != "" })
}

// shortenFields starts with the long URL, which is all that the public may give.
func (v visit) shortenFields() []field {
	fields := []field{{Name: "url"}, {Name: "key", Label: "Custom key", Hint: "The end of the short URL"}}
	if domains := v.Site.Snapshot().Hosts(); len(domains) > 0 {
		options := []option{{"", v.Site.Base.Host()}}
		for _, host := range domains {
			options = append(options, option{host, host})
		}
		fields = append(fields, field{Name: "domain", Label: "Domain", Options: options})
	}
	for _, f := range settingFields(v.zone) {
		if f.onCreate && f.Name != "url" {
			fields = append(fields, f.field)
		}
	}
	return fields
}

func (v visit) shortenPage() error {
	switch {
	case !v.caller.SignedIn() && !v.Maker.Public:
		return v.goTo(Prefix + "sign-in")
	case v.caller.Role == link.Reader:
		return v.goTo(Prefix + "links")
	}
	return v.showShorten(shortenView{Form: form{fields: v.shortenFields()}})
}

func (v visit) shorten() error {
	if !v.caller.SignedIn() && !v.Maker.Public {
		return v.goTo(Prefix + "sign-in")
	}
	res, err := v.create()
	if err != nil {
		fields := v.shortenFields()
		if !v.caller.SignedIn() {
			fields = fields[:1]
		}
		return v.showShorten(shortenView{Form: v.failedForm(fields, err)})
	}
	// Reloading this page is safe, because the same request gives the same link.
	made := v.show(res.Counted)
	code, err := qr.New(made.ShortURL)
	if err != nil {
		return err
	}
	return v.showShorten(shortenView{Form: form{fields: v.shortenFields()}, Made: &made, Reused: !res.Created && v.caller.SignedIn(), QR: code})
}

func (v visit) create() (links.Result, error) {
	typed := v.r.PostForm
	req := links.Request{Key: strings.TrimSpace(typed.Get("key")), Domain: typed.Get("domain")}
	for _, f := range settingFields(v.zone) {
		if !f.onCreate {
			continue
		}
		if err := f.read(typed.Get(f.Name), &req.Settings); err != nil {
			return links.Result{}, err
		}
	}
	if !v.caller.SignedIn() {
		return v.Maker.CreatePublic(v.ctx, v.proxies.VisitorOf(v.r), req)
	}
	return v.Maker.Create(v.ctx, v.caller, req, "")
}

func (v visit) showShorten(s shortenView) error {
	s.frame = v.frame("Shorten a link", "Shorten")
	if v.caller.SignedIn() && !s.Form.Failed() {
		// The form and its result matter more than this list.
		if page, err := v.Index.List(v.ctx, v.caller, search.Filter{Owner: v.caller.Owner}, "", 5); err == nil {
			s.Recent = slices.DeleteFunc(v.showAll(page.Links), func(l shownLink) bool { return s.Made != nil && l.ID == s.Made.ID })
		}
	}
	v.render(v.statusOf(s.Form.refusal), "shorten", s)
	return nil
}
