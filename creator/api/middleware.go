package api

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/creator/httpx"
	"billet/internal/requests"
	"billet/internal/tracing"
)

// call is what the middleware knows of one request. It travels in the context.
type call struct {
	caller auth.Principal
	// A caller without a token, who may only shorten, is known by address.
	anonymous bool
	visitor   netip.Addr
	// status is set by an operation that writes its own answer, which huma does not see.
	status int
}

type callKey struct{}

func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

// middleware runs before every operation. It finds out who calls before it reads
// a body, so that strangers cost nothing.
func (a *api) middleware(ctx huma.Context, next func(huma.Context)) {
	r, w := humago.Unwrap(ctx)
	op, start := ctx.Operation(), time.Now()
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")

	c, record := new(call), requests.Of(r.Context())
	record.SetOperation(op.OperationID)
	// This is deferred because an export that is broken off leaves by a panic.
	defer func() {
		a.requests.WithLabelValues(op.OperationID, strconv.Itoa(c.status)).Inc()
		tracing.Observe(r.Context(), a.latency.WithLabelValues(op.OperationID), time.Since(start).Seconds())
	}()

	err := a.identify(c, r, op)
	record.SetCaller(c.caller.ID, c.caller.Owner)
	if err == nil {
		err = checkURL(r.URL)
	}
	hasBody := op.RequestBody != nil && (op.RequestBody.Required || r.ContentLength != 0)
	if err == nil && hasBody && op.OperationID != importOperation {
		var release func()
		release, err = a.bufferBody(r, op.MaxBodyBytes)
		defer release()
	}
	if err == nil && op.Method == http.MethodGet {
		err = a.RateLimiter.ChargeRead(c.caller)
	}
	run := func(w http.ResponseWriter) {
		ctx := huma.WithValue(humago.NewContext(op, r, w), callKey{}, c)
		next(ctx)
		c.status = cmp.Or(c.status, ctx.Status())
	}
	switch {
	case err != nil:
	case op.Method == http.MethodGet && op.OperationID != exportOperation && op.OperationID != eventsOperation:
		err = httpx.Answer(a.Answers, admission.Read{Owner: c.caller.Owner, IsExpensive: isExpensive(op, r)}, w, r, run)
	default:
		run(w)
	}
	if err != nil {
		p := a.refuse(r.Context(), err)
		c.status = p.Status
		p.refuse(w, r)
	}
}

// isExpensive names the cheap reads, so that a new operation waits for a turn until someone has thought about it.
func isExpensive(op *huma.Operation, r *http.Request) bool {
	switch op.OperationID {
	case "list-links":
		return httpx.IsSearch(r.URL.Query())
	case "get-link", "link-destination", "link-history", "get-domain", "list-domains", "list-tokens", "list-webhooks":
		return false
	}
	return true
}

func (a *api) identify(c *call, r *http.Request, op *huma.Operation) (err error) {
	if r.Header["Authorization"] == nil && op.OperationID == createOperation && a.Maker.Public {
		// A page on a site that is not listed must not use up its visitors' allowance.
		if new(http.CrossOriginProtection).Check(r) == nil || a.origins.Allows(r.Header.Get("Origin")) {
			c.anonymous, c.visitor = true, a.proxies.VisitorOf(r)
			return nil
		}
	}
	c.caller, err = a.Authenticator.Authenticate(r.Context(), httpx.BearerToken(r))
	return err
}
