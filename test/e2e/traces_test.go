package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/client"
	"billet/internal/tracing"
	"billet/test/testbed"
	"billet/test/testbed/collector"
	"billet/test/testbed/receiver"
)

const callersSpan = "00f067aa0ba902b7"

// startWithEnv starts a process that no other test uses.
func (f fixture) startWithEnv(env []string, role string, flags ...string) *testbed.Billet {
	f.Helper()
	p := f.newProcess(role, flags...)
	p.Env = append(p.Env, env...)
	f.check(p.Start())
	return p
}

func singleWithEnv(t *testing.T, env ...string) fixture {
	f, token := withoutSystem(t), rand.Text()
	p := f.startWithEnv(env, "serve", "--admin-token", token, "--webhook-allow", "127.0.0.1")
	f.System = &testbed.System{Token: token, Creators: []*testbed.Billet{p}, Redirectors: []*testbed.Billet{p}}
	return f
}

// inNewTrace returns a client whose calls are part of one trace, with that trace's id as their request id too.
func (u user) inNewTrace() (_ *client.Client, trace string) {
	trace = fmt.Sprintf("%x", rand.Text()[:16])
	c, err := client.New(u.api, u.token, client.WithHeaders(func(_ context.Context, h http.Header) {
		h.Set("traceparent", "00-"+trace+"-"+callersSpan+"-01")
		h.Set("X-Request-Id", trace)
	}))
	u.check(err)
	return c, trace
}

// awaitSpans waits for a span at each path, which is the names from the top down, joined by " > ". With a trace's id, it looks only at that trace.
func (f fixture) awaitSpans(c *collector.Collector, trace string, paths ...string) map[string]collector.Span {
	f.Helper()
	var byPath map[string]collector.Span
	f.eventually(time.Minute, func() error {
		spans, _ := c.Received()
		byID := map[string]collector.Span{}
		for _, s := range spans {
			byID[s.ID] = s
		}
		byPath = map[string]collector.Span{}
		var found []string
		for _, s := range spans {
			path := s.Name
			for above := byID[s.Parent]; above.ID != ""; above = byID[above.Parent] {
				path = above.Name + " > " + path
			}
			if trace == "" || s.Trace == trace {
				byPath[path], found = s, append(found, path)
			}
		}
		if i := slices.IndexFunc(paths, func(path string) bool { return !slices.Contains(found, path) }); i >= 0 {
			return fmt.Errorf("no span %q among\n%s", paths[i], strings.Join(slices.Compact(slices.Sorted(slices.Values(found))), "\n"))
		}
		return nil
	})
	return byPath
}

func TestTracesShowEachKindOfWorkAndNoSecret(t *testing.T) {
	t.Parallel()
	c, hooks := collector.Start(), receiver.Start()
	t.Cleanup(c.Close)
	t.Cleanup(hooks.Close)
	// The second header is malformed, and the SDK's complaint would quote it.
	f := singleWithEnv(t, append(c.Env(), "OTEL_SERVICE_NAME=links", "OTEL_EXPORTER_OTLP_HEADERS=a=b,secret-of-the-collector")...)
	u := f.member()
	hook, err := u.CreateWebhook(t.Context(), client.WebhookRequest{URL: hooks.URL + "/secret-of-the-hook"})
	f.check(errors.Join(err, hooks.Trust(hook.Secret)))

	traced, trace := u.inNewTrace()
	l, err := traced.Create(t.Context(), client.CreateRequest{URL: "https://example.com/secret-path", Password: "secret-password"})
	f.check(err)
	top := f.awaitSpans(c, trace, "create-link > wait in the write queue", "create-link > SQLite commit")["create-link"]
	if a := top.Attributes; top.Parent != callersSpan || a["billet.request_id"] != trace || a["billet.owner"] != u.owner || a["service.name"] != "links" || a["http.response.status_code"] != "201" {
		t.Errorf("got %+v", top)
	}
	metrics, err := f.send("GET", f.Creators[0].Ops+"/metrics", "", "Accept", "application/openmetrics-text")
	if err != nil || !strings.Contains(metrics.body, `# {trace_id="`+trace+`"}`) {
		t.Errorf("no histogram has the trace as an exemplar: %v", err)
	}

	_, err = u.Create(t.Context(), client.CreateRequest{URL: "javascript:secret-path"})
	if statusOf(err) != 422 {
		t.Errorf("got %v", err)
	}
	for range 20 {
		f.get(l.ShortURL)
	}
	f.get(f.Redirectors[0].Public + "/secret-key")
	rows := make([]client.CreateRequest, tracing.MaxSteps)
	for i := range rows {
		rows[i].URL = fmt.Sprint("https://example.com/", i)
	}
	traced, trace = u.inNewTrace()
	_, err = traced.CreateBatch(t.Context(), rows)
	f.check(err)
	f.awaitSpans(c, "", "webhook post", "uncached redirect")
	if top := f.awaitSpans(c, trace, "create-links")["create-links"]; top.Attributes["billet.spans_left_out"] == "" {
		t.Errorf("got %+v", top)
	}

	// A request's own span ends last, so those below it have come too.
	spans, raw := c.Received()
	inBatch, redirects := 0, 0
	for _, s := range spans {
		if s.Trace == trace {
			inBatch++
		}
		if s.Name == "uncached redirect" {
			redirects++
		}
	}
	if inBatch != 1+tracing.MaxSteps || redirects >= 20 {
		t.Errorf("a batch has %d spans, and 21 visits have %d", inBatch, redirects)
	}
	for _, secret := range []string{"secret-", u.token, f.Token} {
		if strings.Contains(raw, secret) || strings.Contains(f.Creators[0].Output(), secret) {
			t.Errorf("%q is in a span or the log:\n%s", secret, f.Creators[0].Output())
		}
	}
}

func TestOnAClusterATraceFollowsACreateIntoBothDatabases(t *testing.T) {
	t.Parallel()
	f, c := cluster(t), collector.Start()
	t.Cleanup(c.Close)
	system := *f.System
	secret := []string{"--ticket-secret", f.TicketSecret}
	tickets := f.startWithEnv(c.Env(), "ticket", slices.Concat(f.MySQLFlags("ticket"), secret)...)
	system.Creators = []*testbed.Billet{f.startWithEnv(c.Env(), "creator", slices.Concat(f.CassandraFlags("creator"), secret,
		[]string{"--ticket", tickets.Ticket, "--base-url", f.Redirectors[0].Public, "--admin-token", f.Token})...)}
	system.Redirectors = []*testbed.Billet{f.startWithEnv(c.Env(), "redirector", f.CassandraFlags("redirector")...)}
	f.System = &system

	// A creator's first lease is small, so one of these asks for the next.
	traced, trace := f.member().inNewTrace()
	for range 20 {
		l, err := traced.Create(t.Context(), client.CreateRequest{URL: "https://example.com/" + unique()})
		f.check(errors.Join(err, f.redirects(l)))
	}
	const lease = "create-link > ticket service > POST /v1/lease"
	spans := f.awaitSpans(c, trace, "create-link > wait in the write queue", "create-link > INSERT links", "create-link > BATCH", lease+" > MySQL")
	if a := spans["create-link > INSERT links"].Attributes; a["network.peer.address"] == "" || !strings.HasSuffix(a["db.query.text"], "IF NOT EXISTS") {
		t.Errorf("got %v", a)
	}
	if a := spans[lease].Attributes; a["service.name"] != "billet-ticket" || a["billet.request_id"] != trace {
		t.Errorf("got %v", a)
	}
	f.awaitSpans(c, "", "uncached redirect > SELECT links")
}

func TestACollectorThatNeverAnswersHoldsUpNoRequestAndNoStop(t *testing.T) {
	t.Parallel()
	asked, over := make(chan struct{}, 1), make(chan struct{})
	frozen := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		select {
		case asked <- struct{}{}:
		default:
		}
		<-over
	}))
	defer frozen.Close()
	defer close(over)
	// With these, the queue of spans is full from the first request on, and stays so.
	f := singleWithEnv(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+frozen.URL, "OTEL_BSP_MAX_QUEUE_SIZE=2", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=1",
		"OTEL_BSP_EXPORT_TIMEOUT=3600000", "OTEL_EXPORTER_OTLP_TIMEOUT=3600000")
	u := f.member()
	<-asked
	u.createMany(20)
	f.check(f.Creators[0].Stop())
}
