package api

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"billet/client"
	"billet/creator/httpx"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/requests"
)

const problemType = "application/problem+json"

// problem is a client.Problem that huma knows how to send.
type problem struct{ client.Problem }

// newProblem also records the refusal, for the log.
func newProblem(ctx context.Context, status int, e *link.Error) *problem {
	return &problem{wireProblem(ctx, status, requests.Of(ctx).Refuse(e))}
}

func wireProblem(ctx context.Context, status int, e *link.Error) client.Problem {
	return client.Problem{
		Status: status, Title: http.StatusText(status), Code: string(e.Code), Field: e.Field,
		Detail: e.Error(), RetryAfter: int(e.RetryAfter / time.Second), RequestID: requests.Of(ctx).ID,
	}
}

// wording names the headers and flags that the API's callers know.
func wording() httpx.Wording {
	return httpx.Wording{
		Fields: map[string]string{links.FieldIdempotencyKey: "Idempotency-Key", links.FieldExpectedVersion: "If-Match"},
		Advice: map[link.Cause]string{
			link.NoToken:              ", as Authorization: Bearer TOKEN",
			link.OlderRow:             " with --force",
			link.AmbiguousYear:        " with --date-order ymd, dmy or mdy",
			link.AmbiguousDayAndMonth: " with --date-order dmy or mdy",
			link.RelativeTarget:       " with --site",
			link.SheetUnclear:         " with --sheet",
			link.DateOrderGuessed:     " (--date-order sets this)",
		},
	}
}

// refuse is the answer to an error.
func (a *api) refuse(ctx context.Context, err error) *problem {
	refusal := a.wording.Refuse(ctx, err)
	return &problem{wireProblem(ctx, httpx.StatusOf(refusal.Code), refusal)}
}

func (p *problem) GetStatus() int            { return p.Status }
func (p *problem) ContentType(string) string { return problemType }

func (p *problem) GetHeaders() http.Header {
	h := http.Header{}
	if p.RetryAfter > 0 {
		h.Set("Retry-After", strconv.Itoa(p.RetryAfter))
	}
	if p.Status == http.StatusUnauthorized {
		h.Set("WWW-Authenticate", "Bearer")
	}
	return h
}

func (p *problem) write(w http.ResponseWriter) {
	for name, values := range p.GetHeaders() {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // fails only if the caller has left
}

// refuse answers a request whose body may be unread.
func (p *problem) refuse(w http.ResponseWriter, r *http.Request) {
	httpx.SkipBody(w, r)
	p.write(w)
}

// fromHuma gives huma's own refusals the shape of ours.
func fromHuma(ctx huma.Context, _ string, body any) (any, error) {
	model, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	if len(model.Errors) == 0 {
		return newProblem(ctx.Context(), model.Status, link.Refuse(link.Invalid, "", "%s", model.Detail)), nil
	}
	return newProblem(ctx.Context(), model.Status, refusalOfFindings(model.Errors...)), nil
}

var (
	missingProperty = regexp.MustCompile(`^expected required property (\w+)`)
	locationKind    = regexp.MustCompile(`^(body|query|path|header)\.?`)
)

// refusalOfFindings words one of huma's validation errors. An unknown name is put first, because a
// misspelt field also shows as a missing one.
func refusalOfFindings(details ...*huma.ErrorDetail) *link.Error {
	fieldOf := func(d *huma.ErrorDetail) string { return locationKind.ReplaceAllString(d.Location, "") }
	for _, d := range details {
		if d.Message == "unexpected property" || strings.HasPrefix(d.Message, "unknown query parameter") {
			return link.Refuse(link.Invalid, fieldOf(d), "is not something that this route takes")
		}
	}
	if m := missingProperty.FindStringSubmatch(details[0].Message); m != nil {
		return link.Refuse(link.Invalid, strings.TrimPrefix(fieldOf(details[0])+"."+m[1], "."), "is required")
	}
	// Only the times of an edit have a choice of schemas.
	if details[0].Message == validation.MsgExpectedMatchAtLeastOneSchema {
		return link.Refuse(link.Invalid, fieldOf(details[0]), "must be an RFC 3339 time such as 2030-12-31T18:00:00Z, or now")
	}
	return link.Refuse(link.Invalid, fieldOf(details[0]), "%s", details[0].Message)
}
