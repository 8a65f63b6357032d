package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"billet/client"
	"billet/creator/events"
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

func (v visit) webhookFields() []field {
	fields := []field{{Name: "url", Label: "Receiver's URL", Hint: "Such as https://example.com/billet-events"}}
	if v.caller.IsAdmin() {
		fields = append(fields, field{Name: "owner", Label: "Owner", Hint: "Empty for the whole site's events"})
	}
	return fields
}

func (v visit) eventsPage() error {
	view := eventsView{Form: form{fields: v.webhookFields(), values: v.r.PostForm}, Made: v.r.URL.Query().Has("made")}
	if view.Made {
		view.Secret = v.takeSecret(webhookCookie)
	}
	return v.showEvents(view)
}

func (v visit) toEventsPage() error { return v.goTo(eventsPath) }

func (v visit) showEvents(view eventsView) error {
	view.frame = v.frame("Events", "Events")
	for _, name := range eventlog.Types() {
		view.Types = append(view.Types, choice{Label: name, Current: !view.Form.values.Has("url") || slices.Contains(view.Form.values["types"], name)})
	}
	hooks, err := v.Webhooks.List(v.ctx, v.caller, "")
	for _, hook := range hooks {
		view.Webhooks = append(view.Webhooks, v.showWebhook(hook))
	}
	// A new secret must be shown, even if nothing else can.
	if err := cmp.Or(err, v.addEvents(&view)); err != nil && view.Secret == "" {
		return err
	}
	v.render(v.statusOf(view.Form.refusal), "events", view)
	return nil
}

func (v visit) showWebhook(hook events.Webhook) shownWebhook {
	shown := shownWebhook{Webhook: hook, Path: Prefix + "webhooks/" + hook.ID, Wanted: strings.ReplaceAll(strings.Join(hook.Types, ", "), "link.", "")}
	if hook.Lag() > 0 {
		shown.Behind = roughly(hook.Lag())
	}
	if !hook.LastDeliveredAt.IsZero() {
		shown.Delivered = v.dateAndTime(hook.LastDeliveredAt)
	}
	if !hook.IsOn() {
		shown.OffSince = v.dateAndTime(hook.DisabledAt)
	}
	if hook.LastError != "" {
		shown.Failed = v.dateAndTime(hook.LastErrorAt)
	}
	return shown
}

// addEvents lists them oldest first, which is the only way that the log can be read.
func (v visit) addEvents(view *eventsView) error {
	query := v.r.URL.Query()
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
	page, err := v.Feed.Read(v.ctx, v.caller, events.Query{Cursor: query.Get("cursor"), Since: since, Limit: eventsOnPage})
	for _, event := range page.Events {
		ref := link.Ref{Domain: event.Data.Link.Domain, Key: event.Data.Link.Key}
		view.Events = append(view.Events, shownEvent{event, event.Timestamp.In(v.zone).Format("2 Jan 15:04:05"), linkPath(ref, "")})
	}
	if page.HasMore {
		view.Later = withQuery(eventsPath, "last", chosen, "cursor", page.NextCursor) + "#log"
	}
	return err
}

func (v visit) addWebhook() error {
	typed := v.r.PostForm
	var hook link.Webhook
	// To the API, no type means all. Here it means that every box was unticked.
	var err error = link.Refuse(link.Invalid, "", "tick one kind of event or more")
	if typed.Has("types") {
		hook, err = v.Webhooks.Add(v.ctx, v.caller, events.Request{URL: typed.Get("url"), Types: typed["types"], Owner: typed.Get("owner"), IdempotencyKey: v.idempotencyKey()})
	}
	if err != nil {
		return v.showEvents(eventsView{Form: v.failedForm(v.webhookFields(), err)})
	}
	return v.goToSecret(webhookCookie, hook.Secret, eventsPath)
}

func (v visit) testWebhook() error {
	delivery, err := v.Webhooks.Test(v.ctx, v.caller, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	if delivery.Delivered {
		return v.goToWith(noticeTestDelivered, eventsPath)
	}
	return v.showEvents(eventsView{Form: form{fields: v.webhookFields()}, Test: &delivery})
}

func (v visit) enableWebhook() error {
	if err := v.Webhooks.Enable(v.ctx, v.caller, v.r.PathValue("id")); err != nil {
		return err
	}
	return v.goToWith(noticeWebhookEnabled, eventsPath)
}

func (v visit) removeWebhookPage() error {
	hooks, err := v.Webhooks.List(v.ctx, v.caller, "")
	if err != nil {
		return err
	}
	i := slices.IndexFunc(hooks, func(hook events.Webhook) bool { return hook.ID == v.r.PathValue("id") })
	if i < 0 {
		return errNoPage()
	}
	v.render(http.StatusOK, "message", message{
		frame: v.frame("Remove this webhook?", "Events"), Subject: hooks[i].URL, Confirm: "Remove", Back: eventsPath,
		Text: "It gets no more events, not even those that it has yet to accept.",
	})
	return nil
}

func (v visit) removeWebhook() error {
	return v.afterRemoving(noticeRemoved, v.Webhooks.Remove(v.ctx, v.caller, v.r.PathValue("id")), eventsPath)
}
