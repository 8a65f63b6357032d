package api

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"billet/client"
	"billet/creator/auth"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/store"
)

// HistoryPaging chooses a page. It is exported because huma reads only exported embedded structs.
type HistoryPaging struct {
	Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"100" doc:"The default is 50."`
}

type (
	historyInput struct {
		LinkPath
		HistoryPaging
	}
	restoreInput struct {
		LinkPath
		GuardHeaders
		Body *client.RestoreRequest
	}
	historyOutput     struct{ Body client.HistoryPage }
	siteHistoryOutput struct{ Body client.SiteHistoryPage }
)

func (a *api) historyRoutes() {
	tags := []string{"History"}
	route(a, huma.Operation{
		OperationID: "link-history", Method: http.MethodGet, Path: "/links/{key}/history", Summary: "List a link's changes, even a deleted link's", Tags: tags,
	}, a.history)
	route(a, huma.Operation{
		OperationID: "restore-link", Method: http.MethodPost, Path: "/links/{key}/restore", Summary: "Go back to a version, or undo a delete", Tags: tags,
	}, a.restore)
	route(a, huma.Operation{
		OperationID: "site-history", Method: http.MethodGet, Path: "/history", Summary: "List the changes to tokens, domains, blocks and webhooks (admins)", Tags: tags,
	}, a.siteHistory)
}

func (a *api) history(ctx context.Context, caller auth.Principal, in *historyInput) (*historyOutput, error) {
	from, err := strconv.ParseInt(in.Cursor, 10, 64)
	if in.Cursor != "" && (err != nil || from < 1) {
		return nil, link.Refuse(link.Invalid, "cursor", "is not the next_cursor of a page")
	}
	page, err := a.Editor.History(ctx, caller, in.ref(), from, in.Limit)
	out := client.HistoryPage{Changes: wireAll(page.Entries, wireChange)}
	if page.Next > 0 {
		out.NextCursor = strconv.FormatInt(page.Next, 10)
	}
	if page.Link.Deleted && links.CheckUndoable(page.Link) == nil {
		out.UndoableUntil = new(page.Link.UndoableUntil())
	}
	return &historyOutput{out}, err
}

func wireChange(e links.Entry) client.Change {
	change := client.Change{Version: e.Version, At: e.At, By: e.By, ByName: e.ByName, Action: string(e.Action), Changed: append([]string{}, e.Changed()...)}
	if e.Before != nil {
		change.Before = wireSnapshot(*e.Before)
	}
	if e.Action != link.ActionDeleted {
		change.After = wireSnapshot(e.Revision)
	}
	return change
}

func wireSnapshot(r link.Revision) *client.Snapshot {
	out := &client.Snapshot{Disabled: r.Disabled != link.Enabled, Owner: r.Owner, HasPassword: r.HasPassword}
	settings, _ := json.Marshal(r.Settings) // it has been stored as JSON
	_ = json.Unmarshal(settings, out)       // a test holds client.Snapshot to the same types
	out.Tags = append([]string{}, out.Tags...)
	return out
}

func (a *api) restore(ctx context.Context, caller auth.Principal, in *restoreInput) (*linkOutput, error) {
	var version int64
	if in.Body != nil {
		version = in.Body.Version
	}
	return a.linkOutput(a.Editor.Restore(ctx, caller, in.ref(), version, in.guard()))
}

func (a *api) siteHistory(ctx context.Context, caller auth.Principal, in *HistoryPaging) (*siteHistoryOutput, error) {
	changes, next, err := a.SiteHistory.Page(ctx, caller, in.Cursor, in.Limit)
	return &siteHistoryOutput{client.SiteHistoryPage{NextCursor: next, Changes: wireAll(changes, func(c store.SiteChange) client.SiteChange {
		return client.SiteChange{At: c.ID.Time(), By: c.By, ByName: c.ByName, Action: c.Action, Subject: c.Subject, Before: c.Before, After: c.After}
	})}}, err
}
