package shlink

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"billet/creator/bulk"
	"billet/creator/compat/endpoint"
	"billet/creator/links"
	"billet/creator/search"
	"billet/internal/folding"
	"billet/internal/link"
)

// Billet has no list of tags to change. Renaming or deleting one is an edit of each link that has it.

const renameTagOperation, deleteTagsOperation = "rename-tag", "delete-tags"

type renaming struct {
	OldName string `json:"oldName"`
	NewName string `json:"newName"`
}

func (a *api) renameTag(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	body, err := endpoint.Decode[renaming](call)
	oldName, oldErr := link.CheckName("oldName", body.OldName, link.MaxTagLength)
	newName, newErr := link.CheckName("newName", body.NewName, link.MaxTagLength)
	if err := cmp.Or(err, oldErr, newErr, call.Caller.RequireWriter()); err != nil {
		return endpoint.Answer{}, err
	}
	oldInUse, oldErr := a.isInUse(ctx, call, oldName)
	newInUse, newErr := a.isInUse(ctx, call, newName)
	switch {
	case oldErr != nil || newErr != nil:
		return endpoint.Answer{}, cmp.Or(oldErr, newErr)
	case !oldInUse:
		p := newProblem(http.StatusNotFound, "tag-not-found", "Tag not found", fmt.Sprintf("no link has the tag %q", oldName))
		p.Tag = oldName
		return p.answer(), nil
	case newInUse && !folding.Same(oldName, newName):
		p := newProblem(http.StatusConflict, "tag-conflict", "Tag conflict", fmt.Sprintf("there is already a tag %q", newName))
		p.OldName, p.NewName = oldName, newName
		return p.answer(), nil
	}
	return endpoint.Answer{Status: http.StatusNoContent}, a.replaceTag(ctx, call, oldName, newName)
}

func (a *api) isInUse(ctx context.Context, call *endpoint.Call, tag string) (bool, error) {
	page, err := a.Index.List(ctx, call.Caller, search.Filter{Tags: []string{tag}}, "", 1)
	return len(page.Links) > 0, err
}

func (a *api) deleteTags(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	doomed, err := tagFilterOf(call, "tags")
	if err := cmp.Or(err, call.Caller.RequireWriter()); err != nil {
		return endpoint.Answer{}, err
	}
	for _, tag := range doomed.tags {
		if err := a.replaceTag(ctx, call, tag); err != nil {
			return endpoint.Answer{}, err
		}
	}
	return endpoint.Answer{Status: http.StatusNoContent}, nil
}

// replaceTag changes every link that it may. If it had to leave any as they were, its error says why for the first.
func (a *api) replaceTag(ctx context.Context, call *endpoint.Call, tag string, replacements ...string) error {
	var first *link.Error
	summary, err := a.Updater.Update(ctx, call.Caller, bulk.Update{
		Filter:   search.Filter{Tags: []string{tag}},
		BulkEdit: links.BulkEdit{Patch: links.Patch{RemoveTags: []string{tag}, AddTags: replacements}},
	}, bulk.UpdateWatcher{Link: func(l bulk.UpdatedLink) error {
		if refusal := l.Refusal; refusal != nil && first == nil {
			first = &link.Error{Code: refusal.Code, Message: l.String() + ": " + refusal.Error(), RetryAfter: refusal.RetryAfter}
		}
		return nil
	}})
	if err != nil || first == nil {
		return err
	}
	first.Message = fmt.Sprintf("the tag %q is still on %d of its %d links; %s", tag, summary.Failed, summary.Matched, first.Message)
	return first
}
