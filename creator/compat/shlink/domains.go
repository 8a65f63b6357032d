package shlink

import (
	"cmp"
	"context"
	"net/http"

	"billet/creator/compat/endpoint"
	"billet/creator/site"
	"billet/internal/link"
)

type domainList struct {
	Domains domains `json:"domains"`
}

type domains struct {
	Data []domain `json:"data"`
	// DefaultRedirects stays null. Billet's are the redirectors' flags, which a creator does not know.
	DefaultRedirects redirects `json:"defaultRedirects"`
}

type domain struct {
	Domain    string    `json:"domain"`
	IsDefault bool      `json:"isDefault"`
	Redirects redirects `json:"redirects"`
}

type redirects struct {
	BaseURL         *string `json:"baseUrlRedirect"`
	Regular404      *string `json:"regular404Redirect"`
	InvalidShortURL *string `json:"invalidShortUrlRedirect"`
}

// redirectsOf shows Billet's one page for unknown paths as both of Shlink's.
func redirectsOf(d link.Domain) redirects {
	return redirects{orNull(d.HomeURL), orNull(d.NotFoundURL), orNull(d.NotFoundURL)}
}

func (a *api) listDomains(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	base, err := a.Domains.Get(ctx, call.Caller, site.DefaultDomain)
	// Shlink's clients expect the default domain in the list, so one that is kept for others is there without its pages.
	if err != nil && !link.HasCode(err, link.NotFound) {
		return endpoint.Answer{}, err
	}
	added, err := a.Domains.List(ctx, call.Caller)
	list := []domain{{a.Site.Base.Host(), true, redirectsOf(base)}}
	for _, d := range added {
		list = append(list, domain{d.Host, false, redirectsOf(d)})
	}
	return endpoint.JSON(http.StatusOK, domainList{domains{Data: list}}), err
}

type domainBody struct {
	Domain          string                    `json:"domain"`
	BaseURL         endpoint.Optional[string] `json:"baseUrlRedirect"`
	Regular404      endpoint.Optional[string] `json:"regular404Redirect"`
	InvalidShortURL endpoint.Optional[string] `json:"invalidShortUrlRedirect"`
}

func (b domainBody) pages() (pages site.PagesPatch, err error) {
	if b.Domain == "" {
		return pages, link.Refuse(link.Invalid, "domain", "must be given")
	}
	regular, invalid := b.Regular404.Value, b.InvalidShortURL.Value
	if regular != "" && invalid != "" && regular != invalid {
		return pages, link.Refuse(link.Invalid, "regular404Redirect", "must be the same as invalidShortUrlRedirect, since Billet has one page for both")
	}
	if b.BaseURL.Given {
		pages.HomeURL = &b.BaseURL.Value
	}
	if b.Regular404.Given || b.InvalidShortURL.Given {
		pages.NotFoundURL = new(cmp.Or(invalid, regular))
	}
	return pages, nil
}

func (a *api) editDomain(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	body, err := endpoint.Decode[domainBody](call)
	if err != nil {
		return endpoint.Answer{}, err
	}
	pages, err := body.pages()
	if err != nil {
		return endpoint.Answer{}, err
	}
	edited, err := a.Domains.Edit(ctx, call.Caller, hostOf(body.Domain), pages)
	if link.HasCode(err, link.NotFound) {
		p := newProblem(http.StatusNotFound, "domain-not-found", "Domain not found", "there is no such domain; add it to Billet first")
		p.Authority = body.Domain
		return p.answer(), nil
	}
	return endpoint.JSON(http.StatusOK, redirectsOf(edited)), err
}
