package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"billet/client"
	"billet/creator"
	"billet/internal/link"
)

// LinkPath names a link. It is exported because huma reads only exported embedded structs.
type LinkPath struct {
	Key    string `path:"key"`
	Domain string `query:"domain" doc:"The link's domain, unless it is the default one."`
}

func (p LinkPath) ref() link.Ref { return link.Ref{Domain: p.Domain, Key: p.Key} }

// GuardHeaders are those of a change to a link.
type GuardHeaders struct {
	IfMatch        string `header:"If-Match" doc:"Make the change only if the link still has this ETag."`
	IdempotencyKey string `header:"Idempotency-Key" doc:"Lets a retry of the link's latest change succeed, where it would get 412 or 404."`
}

func (h GuardHeaders) guard() creator.Guard {
	g := creator.Guard{IdempotencyKey: h.IdempotencyKey}
	if h.IfMatch == "" || h.IfMatch == "*" {
		return g
	}
	g.Versions = []int64{}
	for tag := range strings.SplitSeq(h.IfMatch, ",") {
		// Proxies that compress make an ETag weak, and shells eat its quotes.
		if version, err := strconv.ParseInt(strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`), 10, 64); err == nil {
			g.Versions = append(g.Versions, version)
		}
	}
	return g
}

type createInput struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"For 24 hours, a repeat with this key returns the same link."`
	Body           client.CreateRequest
}

type createOutput struct {
	Status   int
	ETag     string `header:"ETag"`
	Location string `header:"Location"`
	Body     client.Link
}

type linkOutput struct {
	ETag string `header:"ETag"`
	Body client.Link
}

type listInput struct {
	Search string `query:"q" doc:"A key, a short or long URL, a target's host (with its subdomains), or words among the title's first eight."`
	Tag    string `query:"tag"`
	URL    string `query:"url" doc:"The short links of this long URL."`
	Owner  string `query:"owner" doc:"For admins, who otherwise see everyone's links."`
	Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" doc:"The default is 50."`
}

type listOutput struct{ Body client.Page }

type editInput struct {
	LinkPath
	GuardHeaders
	Body patch
}

type deleteInput struct {
	LinkPath
	GuardHeaders
}

// createLink is the one operation that --public opens to all.
const createLink = "create-link"

func (a *api) linkRoutes() {
	tags := []string{"Links"}
	route(a, huma.Operation{
		OperationID: createLink, Method: http.MethodPost, Path: "/links", Summary: "Make a link", Tags: tags,
		DefaultStatus: http.StatusCreated, Responses: a.existing(reflect.TypeFor[client.Link]()),
	}, a.create)
	route(a, huma.Operation{OperationID: "list-links", Method: http.MethodGet, Path: "/links", Summary: "List and search links, newest first", Tags: tags}, a.list)
	route(a, huma.Operation{OperationID: "get-link", Method: http.MethodGet, Path: "/links/{key}", Summary: "Read a link", Tags: tags}, a.get)
	route(a, huma.Operation{OperationID: "edit-link", Method: http.MethodPatch, Path: "/links/{key}", Summary: "Edit, disable or enable a link", Tags: tags}, a.edit)
	route(a, huma.Operation{OperationID: "delete-link", Method: http.MethodDelete, Path: "/links/{key}", Summary: "Delete a link", Tags: tags}, a.delete)
}

func (a *api) create(ctx context.Context, caller link.Token, in *createInput) (out *createOutput, err error) {
	var res creator.Result
	if visitor, anonymous := ctx.Value(visitorKey{}).(netip.Addr); anonymous {
		res, err = a.service.CreatePublic(ctx, visitor, requestOf(in.Body))
	} else {
		res, err = a.service.Create(ctx, caller, requestOf(in.Body), in.IdempotencyKey)
	}
	if err != nil {
		return nil, err
	}
	location := Prefix + "v1/links/" + url.PathEscape(res.Key)
	if res.Domain != "" {
		location += "?domain=" + url.QueryEscape(res.Domain)
	}
	return &createOutput{Status: createdOrOK(res.Created), ETag: etag(res.Link), Location: location, Body: a.wire(creator.Counted{Link: res.Link, Clicks: res.Clicks})}, nil
}

func (a *api) list(ctx context.Context, caller link.Token, in *listInput) (*listOutput, error) {
	page, err := a.service.List(ctx, caller, creator.Filter{Owner: in.Owner, Tag: in.Tag, URL: in.URL, Search: in.Search}, in.Cursor, in.Limit)
	return &listOutput{client.Page{Links: wireAll(page.Links, a.wire), NextCursor: page.Next}}, err
}

func (a *api) get(ctx context.Context, caller link.Token, in *LinkPath) (*linkOutput, error) {
	return a.linkOutput(a.service.Get(ctx, caller, in.ref()))
}

func (a *api) edit(ctx context.Context, caller link.Token, in *editInput) (*linkOutput, error) {
	p := in.Body
	return a.linkOutput(a.service.Edit(ctx, caller, in.ref(), creator.Patch{
		URL: p.URL, Title: p.Title, Tags: p.Tags, Status: p.RedirectStatus, ForwardQuery: p.ForwardQuery,
		StartsAt: p.StartsAt, ExpiresAt: p.ExpiresAt, Disabled: p.Disabled,
	}, in.guard()))
}

func (a *api) delete(ctx context.Context, caller link.Token, in *deleteInput) (*struct{}, error) {
	return nil, a.service.Delete(ctx, caller, in.ref(), in.guard())
}

func (a *api) linkOutput(l creator.Counted, err error) (*linkOutput, error) {
	if err != nil {
		return nil, err
	}
	return &linkOutput{ETag: etag(l.Link), Body: a.wire(l)}, nil
}

func etag(l link.Link) string { return fmt.Sprintf(`"%d"`, l.Version) }

func requestOf(r client.CreateRequest) creator.Request {
	return creator.Request{
		Domain: r.Domain, Key: r.Key, KeyLength: r.KeyLength, NoReuse: r.Reuse != nil && !*r.Reuse,
		Settings: link.Settings{
			URL: r.URL, Title: r.Title, Tags: r.Tags, Status: r.RedirectStatus, ForwardQuery: r.ForwardQuery,
			StartsAt: r.StartsAt, ExpiresAt: r.ExpiresAt,
		},
	}
}

func orNull(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

func (a *api) wire(l creator.Counted) client.Link {
	return client.Link{
		Key: l.Key, Domain: l.Domain, ShortURL: a.service.ShortURL(l.Ref), URL: l.URL, Title: l.Title,
		Tags: append([]string{}, l.Tags...), RedirectStatus: l.Status, ForwardQuery: l.ForwardQuery,
		StartsAt: orNull(l.StartsAt), ExpiresAt: orNull(l.ExpiresAt), Disabled: l.Disabled != link.Enabled,
		State: string(a.service.State(l.Link)), Clicks: l.Clicks, Owner: l.Owner, CreatedBy: l.CreatedBy,
		CreatedAt: l.CreatedAt, UpdatedAt: l.UpdatedAt, Version: l.Version,
	}
}

// wireAll never returns nil, which JSON would write as null.
func wireAll[Stored, Wire any](values []Stored, wire func(Stored) Wire) []Wire {
	out := make([]Wire, len(values))
	for i, v := range values {
		out[i] = wire(v)
	}
	return out
}

// patch reads null as a pointer to the zero value, which clears the field.
type patch client.Patch

func (p *patch) UnmarshalJSON(data []byte) error {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(data, &given); err != nil {
		return err
	}
	for name, value := range given {
		if string(value) != "null" {
			continue
		}
		for field, slot := range reflect.ValueOf(p).Elem().Fields() {
			if strings.EqualFold(field.Tag.Get("json"), name+",omitempty") {
				slot.Set(reflect.New(field.Type.Elem()))
				delete(given, name)
			}
		}
	}
	rest, err := json.Marshal(given)
	if err != nil {
		return err
	}
	return json.Unmarshal(rest, (*client.Patch)(p))
}
