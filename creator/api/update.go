package api

import (
	"bufio"
	"bytes"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"billet/client"
	"billet/creator/auth"
	"billet/creator/bulk"
	"billet/creator/httpx"
	"billet/creator/links"
	"billet/internal/link"
)

type updateInput struct{ Body updateBody }

// updateBody is the JSON of an update, validated as a client.UpdateRequest.
type updateBody struct {
	Filter     map[string]oneOrMore `json:"filter"`
	Set        patchBody            `json:"set"`
	Replace    *links.Replacement   `json:"replace"`
	AddTags    []string             `json:"add_tags"`
	RemoveTags []string             `json:"remove_tags"`
	Delete     bool                 `json:"delete"`
	DryRun     bool                 `json:"dry_run"`
	Expect     *int64               `json:"expect"`
}

// Schema lets tag be one string too, as it is in a list's query.
func (updateBody) Schema(r huma.Registry) *huma.Schema {
	patchBody{}.Schema(r) // so that set takes what an edit takes
	request := r.Schema(reflect.TypeFor[client.UpdateRequest](), true, "")
	filter := r.SchemaFromRef(r.Schema(reflect.TypeFor[client.Filter](), true, "").Ref)
	if list := filter.Properties["tag"]; list.OneOf == nil {
		filter.Properties["tag"] = &huma.Schema{Description: list.Description, OneOf: []*huma.Schema{{Type: huma.TypeString}, list}}
		filter.Properties["tag"].PrecomputeMessages()
	}
	return request
}

// oneOrMore is a string, a list of them, or true or false.
type oneOrMore []string

func (values *oneOrMore) UnmarshalJSON(data []byte) error {
	var one string
	if text := string(data); text == "true" || text == "false" {
		*values = oneOrMore{text}
		return nil
	}
	if json.Unmarshal(data, &one) == nil {
		*values = oneOrMore{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(values))
}

func (b updateBody) update() (update bulk.Update, err error) {
	given := map[string][]string{}
	for name, values := range b.Filter {
		// A script with an unset variable would otherwise change more links than it meant to.
		if len(values) == 0 || slices.ContainsFunc(values, func(v string) bool { return strings.TrimSpace(v) == "" }) {
			return update, link.Refuse(link.Invalid, "filter."+name, "must not be empty")
		}
		given[strings.ToLower(name)] = values
	}
	update.BulkEdit = links.BulkEdit{Patch: b.Set.patch, Replace: b.Replace, Delete: b.Delete, DryRun: b.DryRun}
	update.AddTags, update.RemoveTags, update.Expect = b.AddTags, b.RemoveTags, b.Expect
	update.Filter, err = parseFilter(given)
	return update, err
}

func (a *api) updateRoute() {
	route(a, huma.Operation{
		OperationID: "update-links", Method: http.MethodPost, Path: "/links:update", Summary: "Change all the links that match a filter", Tags: []string{"Links"},
		Responses: map[string]*huma.Response{"200": {
			Description: "One event a line, sent while the work goes on.",
			Content:     map[string]*huma.MediaType{httpx.JSONLinesType: {Schema: a.schemaOf(reflect.TypeFor[client.UpdateEvent]())}},
		}},
	}, streamed(a.update))
}

func (a *api) update(ctx huma.Context, caller auth.Principal, in *updateInput) *problem {
	update, err := in.Body.update()
	if err != nil {
		return a.refuse(ctx.Context(), err)
	}
	r, w := humago.Unwrap(ctx)
	stream := httpx.NewStream(w, r.Body, http.Header{"Content-Type": {httpx.JSONLinesType}})
	out := bufio.NewWriter(stream)
	events := json.NewEncoder(out)
	events.SetEscapeHTML(false)
	sendSummary := func(kind string, sum bulk.UpdateSummary, stopped *client.Problem) error {
		counts := &client.UpdateSummary{Matched: sum.Matched, Changed: sum.Changed, Failed: sum.Failed, Warnings: sum.Warnings, DryRun: update.DryRun, Error: stopped}
		if err := events.Encode(client.UpdateEvent{Type: kind, UpdateSummary: counts}); err != nil {
			return err
		}
		return out.Flush()
	}
	sum, err := a.Updater.Update(r.Context(), caller, update, bulk.UpdateWatcher{
		Progress: func(sum bulk.UpdateSummary) error { return sendSummary("progress", sum, nil) },
		Link: func(l bulk.UpdatedLink) error {
			for _, event := range a.eventsOf(l) {
				if err := events.Encode(event); err != nil {
					return err
				}
			}
			return nil
		},
	})
	var stopped *client.Problem
	if err != nil {
		p := a.refuse(ctx.Context(), err)
		if !stream.Begun() && sum.Matched == 0 {
			return p
		}
		stopped = &p.Problem
	}
	_ = sendSummary("summary", sum, stopped) // fails only if the caller has left
	return nil
}

// eventsOf returns the lines about one link. One that was simply changed gets none.
func (a *api) eventsOf(l bulk.UpdatedLink) (events []client.UpdateEvent) {
	add := func(event client.UpdateEvent) {
		event.Key, event.Domain, event.ShortURL = l.Key, l.Domain, a.Site.Base.ShortURL(l.Ref)
		events = append(events, event)
	}
	if l.Refusal != nil {
		add(client.UpdateEvent{Type: "failure", Code: string(l.Refusal.Code), Detail: a.wording.Apply(l.Refusal).Error()})
	}
	if l.Preview != nil {
		changed := l.Preview.Changed()
		if l.Preview.Action == link.ActionDeleted {
			changed = []string{"deleted"}
		}
		add(client.UpdateEvent{Type: "link", Before: wireFields(*l.Preview.Before, changed), After: wireFields(l.Preview.Revision, changed)})
	}
	if l.Warning != "" {
		add(client.UpdateEvent{Type: "warning", Detail: l.Warning})
	}
	return events
}

// wireFields picks the named fields from a snapshot, which never has a password's hash.
func wireFields(r link.Revision, names []string) *client.FieldValues {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(wireSnapshot(r)) // its settings have been checked
	all := client.FieldValues{"deleted": strconv.AppendBool(nil, r.Action == link.ActionDeleted)}
	_ = json.Unmarshal(encoded.Bytes(), &all)
	picked := client.FieldValues{}
	for _, name := range names {
		if name == "password" {
			name = "has_password"
		}
		picked[name] = all[name]
	}
	return &picked
}
