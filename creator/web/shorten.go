package web

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"billet/creator/links"
	"billet/creator/search"
	"billet/internal/account"
	"billet/internal/link"
)

const (
	// signedInField marks a form that was shown to someone signed in. If the session
	// ends, the link must not be made for the public in place of their owner.
	signedInField = "signed_in"
	// The answers to this form's questions.
	replaceField, anotherField = "replace", "another"
)

type shortenView struct {
	frame
	Form         form
	Result       *shortenResult
	Recent       []shownLink
	TakesReports bool
}

// Options and Campaign are the fields of the form's two folded parts.
func (s shortenView) Options() fieldGroup {
	return slices.DeleteFunc(s.Form.Except("url"), isCampaignField)
}

func (s shortenView) Campaign() fieldGroup {
	return slices.DeleteFunc(s.Form.Except("url"), func(f field) bool { return !isCampaignField(f) })
}

func isCampaignField(f field) bool { return strings.HasPrefix(f.Name, "utm_") }

// shortenFields starts with the long URL, which is all that the public may give.
func (rq request) shortenFields() []field {
	fields := []field{{Name: "url"}}
	if !rq.caller.SignedIn() {
		return fields
	}
	fields = append(fields, field{Name: "key", Label: "Custom key", Hint: "The end of the short URL"})
	usable := slices.DeleteFunc(rq.domainOptions(""), func(o option) bool { return rq.Site.AllowOwner(rq.caller, rq.caller.Owner, o.Value) != nil })
	if onlyDefault := len(usable) == 1 && usable[0].Value == ""; len(usable) > 0 && !onlyDefault {
		fields = append(fields, field{Name: "domain", Label: "Domain", Options: usable})
	}
	if rq.caller.IsAdmin() {
		fields = append(fields, field{Name: "owner", Label: "Owner", Hint: "Empty for your own"})
	}
	for _, f := range settingFields(rq.zone) {
		if f.onCreate && f.Name != "url" {
			fields = append(fields, f.field)
		}
	}
	return append(fields,
		passwordField("Password", "Visitors must enter it"),
		field{Name: "utm_source", Label: "Source", Hint: "Such as newsletter"},
		field{Name: "utm_medium", Label: "Medium", Hint: "Such as email"},
		field{Name: "utm_campaign", Label: "Campaign", Hint: "Such as spring-sale"})
}

// domainOptions starts with the default domain, which gets the given value.
func (rq request) domainOptions(defaultValue string) []option {
	options := []option{{defaultValue, rq.Site.Base.Host()}}
	for _, host := range rq.Site.Snapshot().Hosts() {
		options = append(options, option{host, host})
	}
	return options
}

func (rq request) mayShorten() bool {
	return rq.caller.SignedIn() || rq.Maker.Public && !rq.r.PostForm.Has(signedInField)
}

func (rq request) shortenPage() (err error) {
	switch {
	case !rq.mayShorten():
		return rq.askToSignIn()
	case rq.caller.Role == account.Reader:
		return rq.goTo(Prefix + "links")
	}
	view := shortenView{Form: form{fields: rq.shortenFields(), values: rq.r.PostForm}}
	if view.Result, err = rq.resultInAddress(); err != nil {
		return err
	}
	return rq.showShorten(view)
}

func (rq request) shorten() error {
	if !rq.mayShorten() {
		return rq.askToSignIn()
	}
	made, err := rq.create()
	if err != nil {
		return rq.showShorten(shortenView{Form: rq.failedForm(rq.shortenFields(), err)})
	}
	return rq.sendResult(made)
}

func (rq request) create() (links.Result, error) {
	req, err := rq.typedRequest()
	if err != nil {
		return links.Result{}, err
	}
	if !rq.caller.SignedIn() {
		return rq.Maker.CreatePublic(rq.ctx, rq.proxies.VisitorOf(rq.r), req)
	}
	made, err := rq.Maker.Create(rq.ctx, rq.caller, req, rq.idempotencyKey())
	if refusal, ok := errors.AsType[*link.Error](err); ok && refusal.Cause == link.WouldReplace {
		return made, rq.askToReplace(link.Ref{Domain: req.Domain, Key: req.Key})
	}
	if err != nil {
		return made, err
	}
	return made, rq.askAboutEdits(req, made.Link)
}

func (rq request) typedRequest() (req links.Request, err error) {
	typed := rq.r.PostForm
	takeChosenURL(typed)
	if err := rq.askAboutSlip(typed); err != nil {
		return req, err
	}
	req = links.Request{
		Key: strings.TrimSpace(typed.Get("key")), Domain: typed.Get("domain"), NoReuse: typed.Has(anotherField), Password: typed.Get("password"),
		Owner:      strings.TrimSpace(typed.Get("owner")),
		MayReplace: func(id link.ID) bool { return idText(id) == typed.Get(replaceField) },
	}
	for _, f := range settingFields(rq.zone) {
		if !f.onCreate {
			continue
		}
		if err := rq.readSetting(f, &req.Settings); err != nil {
			return req, err
		}
	}
	if req.URL, err = rq.Site.Schemes.Target(req.URL); err != nil {
		return req, err
	}
	req.URL = link.Campaign{Source: typed.Get("utm_source"), Medium: typed.Get("utm_medium"), Name: typed.Get("utm_campaign")}.AddTo(req.URL)
	return req, nil
}

func idText(id link.ID) string { return hex.EncodeToString(id[:]) }

// askToReplace says what would be lost with the expired link that has the key.
func (rq request) askToReplace(ref link.Ref) error {
	old, err := rq.Editor.Get(rq.ctx, rq.caller, ref)
	if err != nil {
		return err
	}
	whose := "your link"
	if old.Owner != rq.caller.Owner {
		whose = old.Owner + "’s link"
	}
	ended := "expired on " + rq.date(old.ExpiresAt)
	if old.IsUsedUp() {
		ended = "has had all its visits"
	}
	return &question{
		code: link.KeyTaken, Title: "Replace the expired link with this key?",
		Text: fmt.Sprintf("%s is %s to %s, which %s. Replacing it sends everyone who still has its short URL to your new target. Its settings stay in the history, and the new link starts without its %s %s.",
			bare(rq.Site.Base.ShortURL(old.Ref)), whose, old.URL, ended, humanize.Comma(old.Clicks), english.PluralWord(int(old.Clicks), "click", "")),
		Answers: []answer{{Name: replaceField, Value: idText(old.ID), Label: "Replace it", Destroys: true}},
		Look:    choice{Label: "Open the old link", Href: linkPath(old.Ref, "")},
	}
}

// askAboutEdits returns a question if the link that an earlier, equal request made is no longer as typed.
func (rq request) askAboutEdits(req links.Request, found link.Link) error {
	wanted, err := req.Checked()
	if err != nil || found.UpdatedAt.Equal(found.CreatedAt) {
		return err
	}
	if wanted.ExpiresAt.IsZero() && rq.Maker.HasDefaultExpiry(found) {
		wanted.ExpiresAt = found.ExpiresAt
	}
	wanted.Tags, found.Tags = slices.Sorted(slices.Values(wanted.Tags)), slices.Sorted(slices.Values(found.Tags))
	q := &question{
		code: link.KeyTaken, Title: "You have this link, but it has been changed",
		Text: bare(rq.Site.Base.ShortURL(found.Ref)) + " was made from the same form, and now differs from what you typed. Nothing new was made.",
		Look: choice{Label: "Open that link", Href: linkPath(found.Ref, "")},
	}
	for _, f := range settingFields(rq.zone) {
		if typed, stored := f.show(wanted), f.show(found.Settings); typed != stored {
			q.Differences = append(q.Differences, differenceIn(f, typed, stored))
		}
	}
	if found.PasswordHash != "" && req.Password == "" {
		q.Differences = append(q.Differences, difference{Label: "Password", Stored: "Is required"})
	}
	if len(q.Differences) == 0 {
		return nil
	}
	if req.Key == "" {
		q.Answers = []answer{{Name: anotherField, Value: "true", Label: "Make a new link as typed"}}
	}
	return q
}

func (rq request) showShorten(s shortenView) error {
	s.frame, s.TakesReports = rq.frame("Shorten a link", "Shorten"), rq.Abuse.Open
	if rq.caller.SignedIn() && !s.Form.Failed() {
		// The form and its result matter more than this list.
		if page, err := rq.Index.List(rq.ctx, rq.caller, search.Filter{Owner: rq.caller.Owner}, "", 5); err == nil {
			s.Recent = slices.DeleteFunc(rq.showAll(page.Links), func(l shownLink) bool { return s.Result != nil && l.ID == s.Result.ID })
		}
	}
	rq.render(rq.statusOf(s.Form.refusal), "shorten", s)
	return nil
}
