package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"billet/client"
	"billet/creator/auth"
	"billet/creator/links"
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

func (h GuardHeaders) guard() links.Precondition {
	pre := links.Precondition{IdempotencyKey: h.IdempotencyKey}
	if h.IfMatch == "" || h.IfMatch == "*" {
		return pre
	}
	pre.Versions = []int64{}
	for tag := range strings.SplitSeq(h.IfMatch, ",") {
		// Proxies that compress make an ETag weak, and shells eat its quotes.
		if version, err := strconv.ParseInt(strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`), 10, 64); err == nil {
			pre.Versions = append(pre.Versions, version)
		}
	}
	return pre
}

type createInput struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"For 24 hours, a repeat with this key returns the same link."`
	Body           createBody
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

type editInput struct {
	LinkPath
	GuardHeaders
	Body patchBody
}

type deleteInput struct {
	LinkPath
	GuardHeaders
}

// createOperation is the one operation that a public Billet opens to callers without a token.
const createOperation = "create-link"

func (a *api) linkRoutes() {
	tags := []string{"Links"}
	route(a, huma.Operation{
		OperationID: createOperation, Method: http.MethodPost, Path: "/links", Summary: "Make a link", Tags: tags,
		DefaultStatus: http.StatusCreated, Responses: a.alreadyThere(reflect.TypeFor[client.Link]()),
	}, a.create)
	route(a, huma.Operation{OperationID: "get-link", Method: http.MethodGet, Path: "/links/{key}", Summary: "Read a link", Tags: tags}, a.get)
	route(a, huma.Operation{OperationID: "edit-link", Method: http.MethodPatch, Path: "/links/{key}", Summary: "Edit, disable or enable a link", Tags: tags}, a.edit)
	route(a, huma.Operation{OperationID: "delete-link", Method: http.MethodDelete, Path: "/links/{key}", Summary: "Delete a link", Tags: tags}, a.delete)
}

func (a *api) create(ctx context.Context, caller auth.Principal, in *createInput) (out *createOutput, err error) {
	var result links.Result
	if c := callOf(ctx); c.anonymous {
		result, err = a.Maker.CreatePublic(ctx, c.visitor, in.Body.request())
	} else {
		result, err = a.Maker.Create(ctx, caller, in.Body.request(), in.IdempotencyKey)
	}
	if err != nil {
		return nil, err
	}
	location := Prefix + "v1/links/" + url.PathEscape(result.Key)
	if result.Domain != "" {
		location += "?domain=" + url.QueryEscape(result.Domain)
	}
	return &createOutput{Status: createdOrOK(result.Created), ETag: etag(result.Link), Location: location, Body: a.wireLink(result.Counted)}, nil
}

func (a *api) get(ctx context.Context, caller auth.Principal, in *LinkPath) (*linkOutput, error) {
	return a.linkOutput(a.Editor.Get(ctx, caller, in.ref()))
}

func (a *api) edit(ctx context.Context, caller auth.Principal, in *editInput) (*linkOutput, error) {
	l, err := a.Editor.Edit(ctx, caller, in.ref(), in.Body.patch, in.guard())
	out, err := a.linkOutput(l, err)
	if warning := in.Body.patch.Warning(l.Link); err == nil && warning != "" {
		out.Body.Warnings = append(out.Body.Warnings, warning)
	}
	return out, err
}

func (a *api) delete(ctx context.Context, caller auth.Principal, in *deleteInput) (*struct{}, error) {
	return nil, a.Editor.Delete(ctx, caller, in.ref(), in.guard())
}

func (a *api) linkOutput(l link.Counted, err error) (*linkOutput, error) {
	if err != nil {
		return nil, err
	}
	return &linkOutput{ETag: etag(l.Link), Body: a.wireLink(l)}, nil
}

func etag(l link.Link) string { return fmt.Sprintf(`"%d"`, l.Version) }
