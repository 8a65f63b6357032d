package web

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"billet/creator/site"
	"billet/internal/link"
)

type domainView struct {
	frame
	Host, Path string
	Form       form
}

func domainFields() []field {
	return []field{
		{Name: "home_url", Label: "Home page", Hint: "For visitors who name no key"},
		{Name: "not_found_url", Label: "Not-found page", Hint: "For visitors who name an unknown key"},
		{Name: "apple_app_site_association", Label: "apple-app-site-association", Type: longTextControl, Hint: "Paste the file by which iPhones know to open your app"},
		{Name: "assetlinks", Label: "assetlinks.json", Type: longTextControl, Hint: "Paste the file by which Android phones do"},
		{Name: "owners", Label: "Kept for", Type: longTextControl, Hint: "The owners who may make links here, one on each line; empty for everyone"},
	}
}

func domainPath(name string) string { return Prefix + "admin/domains/" + url.PathEscape(name) }

// domainValues has a fingerprint of each value too, so that a save changes only what the person did.
func domainValues(d link.Domain) url.Values {
	values := url.Values{}
	for name, value := range map[string]string{
		"home_url": d.HomeURL, "not_found_url": d.NotFoundURL, "owners": strings.Join(d.Owners, "\n"),
		"apple_app_site_association": indented(d.AppleAppSiteAssociation), "assetlinks": indented(d.AssetLinks),
	} {
		values.Set(name, value)
		values.Set(shownField(name), textFingerprint(value))
	}
	return values
}

func indented(file link.JSONText) string {
	var text bytes.Buffer
	_ = json.Indent(&text, []byte(file), "", "  ") // fails only for no file, and writes nothing then
	return text.String()
}

// textFingerprint ignores the carriage returns that a browser adds.
func textFingerprint(text string) string {
	digest := link.DigestOf(strings.ReplaceAll(text, "\r", ""))
	return hex.EncodeToString(digest[:8])
}

func (rq request) domainPage() error {
	return rq.showDomain(form{fields: domainFields(), values: rq.r.PostForm})
}

func (rq request) showDomain(f form) error {
	if err := rq.caller.RequireAdmin(); err != nil {
		return err
	}
	name := rq.r.PathValue("host")
	domain, err := rq.Domains.Get(rq.ctx, rq.caller, name)
	if err != nil {
		return err
	}
	if len(f.values) == 0 {
		f.values = domainValues(domain)
	}
	host := cmp.Or(domain.Host, rq.Site.Base.Host())
	rq.render(rq.statusOf(f.refusal), "domain", domainView{frame: rq.frame(host, "Admin"), Host: host, Path: domainPath(name), Form: f})
	return nil
}

func (rq request) editDomain() error {
	typed := rq.r.PostForm
	changed := func(name string) *string {
		if !typed.Has(name) || textFingerprint(typed.Get(name)) == typed.Get(shownField(name)) {
			return nil
		}
		return new(typed.Get(name))
	}
	patch := site.PagesPatch{
		HomeURL: changed("home_url"), NotFoundURL: changed("not_found_url"),
		AppleAppSiteAssociation: (*link.JSONText)(changed("apple_app_site_association")), AssetLinks: (*link.JSONText)(changed("assetlinks")),
	}
	if lines := changed("owners"); lines != nil {
		patch.Owners = new(slices.DeleteFunc(strings.Split(*lines, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" }))
	}
	if _, err := rq.Domains.Edit(rq.ctx, rq.caller, rq.r.PathValue("host"), patch); err != nil {
		return rq.showDomain(rq.failedForm(domainFields(), err))
	}
	return rq.goToWith(noticeSaved, domainPath(rq.r.PathValue("host")))
}
