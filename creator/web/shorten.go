package web

import (
	"slices"
	"strings"

	"billet/creator"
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

func (v visit) shortenFields() []field {
	fields := []field{{Name: "url"}, {Name: "key", Label: "Custom key", Hint: "The end of the short URL"}}
	if domains := v.service.DomainNames(); len(domains) > 0 {
		options := []option{{"", link.Split(v.service.ShortURL(link.Ref{})).Host}}
		for _, host := range domains {
			options = append(options, option{host, host})
		}
		fields = append(fields, field{Name: "domain", Label: "Domain", Options: options})
	}
	return append(fields, field{Name: "title", Label: "Title"}, tagsField(), v.timeField("expires_at", "Expires"))
}

func (v visit) shortenPage() error {
	switch {
	case v.caller.ID == "" && !v.service.Public():
		return v.goTo(Prefix + "sign-in")
	case v.caller.Role == link.Reader:
		return v.goTo(Prefix + "links")
	}
	return v.showShorten(shortenView{Form: form{fields: v.shortenFields()}})
}

func (v visit) shorten() error {
	if v.caller.ID == "" && !v.service.Public() {
		return v.goTo(Prefix + "sign-in")
	}
	res, err := v.create()
	if err != nil {
		fields := v.shortenFields()
		if v.caller.ID == "" {
			fields = fields[:1]
		}
		return v.showShorten(shortenView{Form: v.typed(fields, err)})
	}
	// Reloading this page is safe, because the same request gives the same link.
	made := v.show(creator.Counted{Link: res.Link, Clicks: res.Clicks})
	code, err := qr.New(made.ShortURL)
	if err != nil {
		return err
	}
	return v.showShorten(shortenView{Form: form{fields: v.shortenFields()}, Made: &made, Reused: !res.Created && v.caller.ID != "", QR: code})
}

func (v visit) create() (creator.Result, error) {
	typed := v.r.PostForm
	expires, err := v.readTime("expires_at")
	if err != nil {
		return creator.Result{}, err
	}
	req := creator.Request{
		Key: strings.TrimSpace(typed.Get("key")), Domain: typed.Get("domain"),
		Settings: link.Settings{URL: typed.Get("url"), Title: strings.TrimSpace(typed.Get("title")), Tags: v.readTags(), ExpiresAt: expires},
	}
	if v.caller.ID == "" {
		return v.service.CreatePublic(v.ctx, v.proxies.VisitorOf(v.r), req)
	}
	return v.service.Create(v.ctx, v.caller, req, "")
}

func (v visit) showShorten(s shortenView) error {
	s.frame = v.frame("Shorten a link", "Shorten")
	if v.caller.ID != "" && !s.Form.Failed() {
		// The form and its result matter more than this list.
		if page, err := v.service.List(v.ctx, v.caller, creator.Filter{Owner: v.caller.Owner}, "", 5); err == nil {
			s.Recent = slices.DeleteFunc(v.showAll(page.Links), func(l shownLink) bool { return s.Made != nil && l.ID == s.Made.ID })
		}
	}
	v.render(v.statusOf(s.Form.refusal), "shorten", s)
	return nil
}
