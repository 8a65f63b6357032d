package bitly

import (
	"context"
	"encoding/json"
	"net/http"

	"billet/creator/compat/endpoint"
	"billet/creator/links"
	"billet/internal/link"
)

// updateBody takes a null as no change, since some clients send one for every field that they were not given.
type updateBody struct {
	LongURL      *string           `json:"long_url"`
	Title        *string           `json:"title"`
	Tags         []string          `json:"tags"`
	Archived     *bool             `json:"archived"`
	ExpirationAt *string           `json:"expiration_at"`
	Deeplinks    []json.RawMessage `json:"deeplinks"`
}

// patch takes the link as it is now.
func (b updateBody) patch(l link.Link) (p links.Patch, err error) {
	if len(b.Deeplinks) > 0 {
		return p, errDeeplinks()
	}
	if b.LongURL != nil {
		p.Fields, p.Values.URL = append(p.Fields, "url"), *b.LongURL
	}
	if b.Title != nil {
		p.Fields, p.Values.Title = append(p.Fields, "title"), *b.Title
	}
	if b.Tags != nil || b.Archived != nil {
		if b.Tags == nil {
			b.Tags = l.Tags
		}
		p.Fields, p.Values.Tags = append(p.Fields, "tags"), withoutArchivedTag(b.Tags)
		if b.Archived == nil && isArchived(l) || b.Archived != nil && *b.Archived {
			p.Values.Tags = append(p.Values.Tags, archivedTag)
		}
	}
	if b.ExpirationAt != nil {
		p.Fields = append(p.Fields, "expires_at")
		p.Values.ExpiresAt, err = endpoint.ParseTime("expiration_at", *b.ExpirationAt)
	}
	return p, err
}

func (a *api) update(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	body, err := endpoint.Decode[updateBody](call)
	if err != nil {
		return endpoint.Answer{}, err
	}
	// The new tags follow from the old ones, so the edit is worked out again if another came in between.
	for ctx.Err() == nil {
		l, err := a.Editor.Find(ctx, call.Caller, a.refOf(call.Subject))
		if err != nil {
			return endpoint.Answer{}, err
		}
		patch, err := body.patch(l)
		if err != nil {
			return endpoint.Answer{}, err
		}
		edited, err := a.Editor.Edit(ctx, call.Caller, l.Ref, patch, links.Precondition{Versions: []int64{l.Version}})
		if !link.HasCode(err, link.VersionMismatch) {
			return endpoint.JSON(http.StatusOK, a.wireBitlink(call, edited.Link)), err
		}
	}
	return endpoint.Answer{}, ctx.Err()
}
