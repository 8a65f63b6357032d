package shlink

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"billet/creator/compat/endpoint"
	"billet/creator/links"
	"billet/internal/link"
)

// settingsBody has what both a create and an edit may name. Numbers may come as strings, as in Shlink.
type settingsBody struct {
	LongURL      *string                        `json:"longUrl"`
	Title        endpoint.Optional[string]      `json:"title"`
	Tags         endpoint.Optional[[]string]    `json:"tags"`
	ForwardQuery *bool                          `json:"forwardQuery"`
	ValidSince   endpoint.Optional[string]      `json:"validSince"`
	ValidUntil   endpoint.Optional[string]      `json:"validUntil"`
	MaxVisits    endpoint.Optional[json.Number] `json:"maxVisits"`
	// DeviceLongURLs was replaced by redirect rules in Shlink 4.
	DeviceLongURLs map[string]string `json:"deviceLongUrls"`
}

// patch returns the settings that the body names. A null clears one.
func (b settingsBody) patch() (p links.Patch, err error) {
	for _, target := range b.DeviceLongURLs {
		if target != "" {
			return p, link.Refuse(link.Invalid, "deviceLongUrls", "is not taken; set redirect rules instead")
		}
	}
	p.Values, p.CountsPastVisits = forwarding(b.ForwardQuery == nil || *b.ForwardQuery), true
	// Shlink drops blank tags and cuts a long title, and its clients count on both.
	p.Values.Tags = slices.DeleteFunc(b.Tags.Value, func(tag string) bool { return strings.TrimSpace(tag) == "" })
	p.Values.Title = fmt.Sprintf("%.*s", link.MaxTitleLength, b.Title.Value)
	if b.LongURL != nil {
		p.Values.URL = *b.LongURL
	}
	if p.Values.StartsAt, err = endpoint.ParseTime("validSince", b.ValidSince.Value); err != nil {
		return p, err
	}
	if p.Values.ExpiresAt, err = endpoint.ParseTime("validUntil", b.ValidUntil.Value); err != nil {
		return p, err
	}
	for field, given := range map[string]bool{
		"url": b.LongURL != nil, "title": b.Title.Given, "tags": b.Tags.Given,
		"forward_query": b.ForwardQuery != nil, "merge_query": b.ForwardQuery != nil,
		"starts_at": b.ValidSince.Given, "expires_at": b.ValidUntil.Given, "max_visits": b.MaxVisits.Given,
	} {
		if given {
			p.Fields = append(p.Fields, field)
		}
	}
	p.Values.MaxVisits, err = wholeNumber("maxVisits", b.MaxVisits.Value)
	return p, err
}

// forwarding is what forwardQuery means in Shlink, where a visitor's parameter replaces the target's.
func forwarding(isOn bool) link.Settings {
	return link.Settings{ForwardQuery: isOn, Options: link.Options{MergeQuery: isOn}}
}

func wholeNumber(field string, number json.Number) (int64, error) {
	if number == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(string(number), 10, 32)
	if err != nil {
		return 0, link.Refuse(link.Invalid, field, "must be a whole number of up to 9 digits, not %.30s", number)
	}
	return n, nil
}

// createBody has the rest of a create. It is decoded apart, so that an error names a field without Go's type.
type createBody struct {
	CustomSlug      string      `json:"customSlug"`
	PathPrefix      string      `json:"pathPrefix"`
	ShortCodeLength json.Number `json:"shortCodeLength"`
	Domain          string      `json:"domain"`
	FindIfExists    bool        `json:"findIfExists"`
}

func (b createBody) request(settings link.Settings) (links.Request, error) {
	const shortestInShlink, shortestRandomKey = 4, 10
	req := links.Request{Settings: settings, Domain: hostOf(b.Domain), NoReuse: !b.FindIfExists, MayReplace: endpoint.NeverReplace}
	length, err := wholeNumber("shortCodeLength", b.ShortCodeLength)
	slug := strings.Trim(b.CustomSlug, " /")
	switch {
	case err != nil:
	case slug != "":
		req.Key = strings.ReplaceAll(b.PathPrefix+slug, " ", "-")
	case b.PathPrefix != "":
		err = link.Refuse(link.Invalid, "pathPrefix", "needs a customSlug, since Billet's generated keys have no prefix")
	case length >= shortestRandomKey:
		req.KeyLength = int(length)
	case length != 0 && length < shortestInShlink:
		err = link.Refuse(link.Invalid, "shortCodeLength", "must be at least %d", shortestInShlink)
	}
	return req, err
}

func patchOf(call *endpoint.Call) (links.Patch, error) {
	body, err := endpoint.Decode[settingsBody](call)
	if err != nil {
		return links.Patch{}, err
	}
	return body.patch()
}

func (a *api) create(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	settings, err := patchOf(call)
	if err != nil {
		return endpoint.Answer{}, err
	}
	body, err := endpoint.Decode[createBody](call)
	if err != nil {
		return endpoint.Answer{}, err
	}
	req, err := body.request(settings.Values)
	if err != nil {
		return endpoint.Answer{}, err
	}
	var result links.Result
	if body.FindIfExists {
		result, err = a.Maker.FindSimilarOrCreate(ctx, call.Caller, req)
	} else {
		result, err = a.Maker.Create(ctx, call.Caller, req, "")
	}
	if link.HasCode(err, link.KeyTaken) {
		p := newProblem(http.StatusBadRequest, "non-unique-slug", "Invalid custom slug", fmt.Sprintf("the slug %q is already in use", req.Key))
		p.CustomSlug, p.Domain = req.Key, body.Domain
		return p.answer(), nil
	}
	if err != nil {
		return endpoint.Answer{}, err
	}
	return a.answerCreate(ctx, call, result)
}

// shorten makes a link from a query alone.
func (a *api) shorten(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	req := links.Request{Settings: forwarding(true), Domain: hostOf(call.Params.Get("domain")), NoReuse: true}
	req.URL = call.Params.Get("longUrl")
	result, err := a.Maker.Create(ctx, call.Caller, req, "")
	if err != nil {
		return endpoint.Answer{}, err
	}
	if wantsText(call) {
		return endpoint.NewAnswer(http.StatusOK, endpoint.PlainText, []byte(a.Site.Base.ShortURL(result.Ref))), nil
	}
	return a.answerCreate(ctx, call, result)
}

func wantsText(call *endpoint.Call) bool {
	if format := call.Params.Get("format"); format != "" {
		return strings.EqualFold(format, "txt")
	}
	return strings.HasPrefix(call.Request.Header.Get("Accept"), "text/plain")
}

func (a *api) answerCreate(ctx context.Context, call *endpoint.Call, result links.Result) (endpoint.Answer, error) {
	if result.Created {
		// It has no visits yet, and a read that failed would hide that it was made.
		return endpoint.JSON(http.StatusOK, a.wireShortURL(call, link.Counted{Link: result.Link})), nil
	}
	return a.answerLink(ctx, call, result.Link)
}

func (a *api) answerLink(ctx context.Context, call *endpoint.Call, l link.Link) (endpoint.Answer, error) {
	counted, err := a.Reporter.Count(ctx, l)
	return endpoint.JSON(http.StatusOK, a.wireShortURL(call, counted)), err
}

func refOf(call *endpoint.Call) link.Ref {
	return link.Ref{Domain: hostOf(call.Params.Get("domain")), Key: call.Subject}
}

func (a *api) get(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	l, err := a.Editor.Find(ctx, call.Caller, refOf(call))
	if err != nil {
		return endpoint.Answer{}, err
	}
	return a.answerLink(ctx, call, l)
}

func (a *api) edit(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	patch, err := patchOf(call)
	if err != nil {
		return endpoint.Answer{}, err
	}
	edited, err := a.Editor.Edit(ctx, call.Caller, refOf(call), patch, links.Precondition{})
	if err != nil {
		return endpoint.Answer{}, err
	}
	return a.answerLink(ctx, call, edited.Link)
}

func (a *api) delete(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	return endpoint.Answer{Status: http.StatusNoContent}, a.Editor.Delete(ctx, call.Caller, refOf(call), links.Precondition{})
}
