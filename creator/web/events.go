package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"billet/client"
	"billet/creator/events"
	"billet/internal/account"
	"billet/internal/eventlog"
	"billet/internal/link"
)

const (
	eventsPath   = Prefix + "events"
	eventsOnPage = 50
)

type eventsView struct {
	frame
	Form     form
	Types    []choice // the boxes to tick
	Made     bool     // the page follows the adding of a webhook
	Secret   string   // of that webhook, the first time
	Test     *client.Delivery
	Webhooks []shownWebhook
	Spans    []choice
	Events   []shownEvent
	Later    string // the address of the next events; empty for none
}

type shownWebhook struct {
	events.Webhook
	Path, Wanted, Behind, Delivered, Failed, OffSince string
}

type shownEvent struct {
	client.Event
	When, Page string
}

func (rq request) webhookFields() []field {
	fields := []field{{Name: "url", Label: "Receiver's URL", Hint: "Such as https://example.com/billet-events"}}
	if rq.caller.IsAdmin() {
		fields = append(fields, field{Name: "owner", Label: "Owner", Hint: "Empty for the whole site's events"})
	}
	return fields
}

func (rq request) eventsPage() error {
	view := eventsView{Form: form{fields: rq.webhookFields(), values: rq.r.PostForm}, Made: rq.r.URL.Query().Has("made")}
	if view.Made {
		view.Secret = rq.takeSecret(webhookCookie)
	}
	return rq.showEvents(view)
}

func (rq request) toEventsPage() error { return rq.goTo(eventsPath) }

func (rq request) showEvents(view eventsView) error {
	view.frame = rq.frame("Events", "Events")
	for _, name := range eventlog.Types() {
		view.Types = append(view.Types, choice{Label: name, Current: !view.Form.values.Has("url") || slices.Contains(view.Form.values["types"], name)})
	}
	hooks, err := rq.Webhooks.List(rq.ctx, rq.caller, "")
	for _, hook := range hooks {
		view.Webhooks = append(view.Webhooks, rq.showWebhook(hook))
	}
	// A new secret must be shown, even if nothing else can.
	if err := cmp.Or(err, rq.addEvents(&view)); err != nil && view.Secret == "" {
		return err
	}
	rq.render(rq.statusOf(view.Form.refusal), "events", view)
	return nil
}

func (rq request) showWebhook(hook events.Webhook) shownWebhook {
	shown := shownWebhook{Webhook: hook, Path: Prefix + "webhooks/" + hook.ID, Wanted: strings.ReplaceAll(strings.Join(hook.Types, ", "), "link.", "")}
	if hook.Lag() > 0 {
		shown.Behind = roughly(hook.Lag())
	}
	if !hook.LastDeliveredAt.IsZero() {
		shown.Delivered = rq.dateAndTime(hook.LastDeliveredAt)
	}
	if !hook.IsOn() {
		shown.OffSince = rq.dateAndTime(hook.DisabledAt)
	}
	if hook.LastError != "" {
		shown.Failed = rq.dateAndTime(hook.LastErrorAt)
	}
	return shown
}

// addEvents lists them oldest first, which is the only way that the log can be read.
func (rq request) addEvents(view *eventsView) error {
	query := rq.r.URL.Query()
	chosen := cmp.Or(query.Get("last"), "1h")
	since := time.Now().Add(-time.Hour)
	for _, s := range []struct {
		name, label string
		length      time.Duration
	}{{"1m", "Minute", time.Minute}, {"1h", "Hour", time.Hour}, {"24h", "Day", 24 * time.Hour}, {"7d", "Week", 7 * 24 * time.Hour}} {
		view.Spans = append(view.Spans, choice{s.label, withQuery(eventsPath, "last", s.name) + "#log", s.name == chosen})
		if s.name == chosen {
			since = time.Now().Add(-s.length)
		}
	}
	page, err := rq.Feed.Read(rq.ctx, rq.caller, events.Query{Cursor: query.Get("cursor"), Since: since, Limit: eventsOnPage})
	for _, event := range page.Events {
		ref := link.Ref{Domain: event.Data.Link.Domain, Key: event.Data.Link.Key}
		view.Events = append(view.Events, shownEvent{event, event.Timestamp.In(rq.zone).Format("2 Jan 15:04:05"), linkPath(ref, "")})
	}
	if page.HasMore {
		view.Later = withQuery(eventsPath, "last", chosen, "cursor", page.NextCursor) + "#log"
	}
	return err
}

func (rq request) addWebhook() error {
	typed := rq.r.PostForm
	var hook account.Webhook
	// To the API, no type means all. Here it means that every box was unticked.
	var err error = link.Refuse(link.Invalid, "", "tick one kind of event or more")
	if typed.Has("types") {
		hook, err = rq.Webhooks.Add(rq.ctx, rq.caller, events.Request{URL: typed.Get("url"), Types: typed["types"], Owner: typed.Get("owner"), IdempotencyKey: rq.idempotencyKey()})
	}
	if err != nil {
		return rq.showEvents(eventsView{Form: rq.failedForm(rq.webhookFields(), err)})
	}
	return rq.goToSecret(webhookCookie, hook.Secret, eventsPath)
}

func (rq request) testWebhook() error {
	delivery, err := rq.Webhooks.Test(rq.ctx, rq.caller, rq.r.PathValue("id"))
	if err != nil {
		return err
	}
	if delivery.Delivered {
		return rq.goToWith(noticeTestDelivered, eventsPath)
	}
	return rq.showEvents(eventsView{Form: form{fields: rq.webhookFields()}, Test: &delivery})
}

func (rq request) enableWebhook() error {
	if err := rq.Webhooks.Enable(rq.ctx, rq.caller, rq.r.PathValue("id")); err != nil {
		return err
	}
	return rq.goToWith(noticeWebhookEnabled, eventsPath)
}

func (rq request) removeWebhookPage() error {
	hooks, err := rq.Webhooks.List(rq.ctx, rq.caller, "")
	if err != nil {
		return err
	}
	i := slices.IndexFunc(hooks, func(hook events.Webhook) bool { return hook.ID == rq.r.PathValue("id") })
	if i < 0 {
		return errNoPage()
	}
	rq.render(http.StatusOK, "message", message{
		frame: rq.frame("Remove this webhook?", "Events"), Subject: hooks[i].URL, Confirm: "Remove", Back: eventsPath,
		Text: "It gets no more events, not even those that it has yet to accept.",
	})
	return nil
}

func (rq request) removeWebhook() error {
	return rq.afterRemoving(noticeRemoved, rq.Webhooks.Remove(rq.ctx, rq.caller, rq.r.PathValue("id")), eventsPath)
}
