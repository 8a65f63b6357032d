package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// UpdateRequest is one change to all the links that match a filter.
type UpdateRequest struct {
	Filter     Filter       `json:"filter"`
	Set        *Patch       `json:"set,omitempty"`
	Replace    *Replacement `json:"replace,omitempty" doc:"It cannot go with a url in set."`
	AddTags    []string     `json:"add_tags,omitempty"`
	RemoveTags []string     `json:"remove_tags,omitempty"`
	Delete     bool         `json:"delete,omitempty" doc:"It cannot go with other changes."`
	DryRun     bool         `json:"dry_run,omitempty" doc:"Name and count the links that would change, but write nothing."`
	Expect     *int64       `json:"expect,omitempty" doc:"Nothing is done, and the answer is 409, unless exactly this many links match."`
}

// Replacement changes the start of every target that has it, also in rules, splits and expired_url.
type Replacement struct {
	From string `json:"from" doc:"The start of a URL, written as a target is."`
	To   string `json:"to" doc:"What takes its place. The rest of each URL is kept."`
}

// FieldValues has some of a link's fields as JSON, by their names in a [Snapshot], or "deleted". One that is not set may be null.
type FieldValues map[string]json.RawMessage

// UpdateEvent is something that the server reports during an update. UpdateSummary is nil except in "progress" and "summary".
type UpdateEvent struct {
	Type string `json:"type" enum:"link,warning,failure,progress,summary" doc:"A link is one that a dry run would change. The summary is last; an answer without one was cut short."`

	Key      string `json:"key,omitempty"`
	Domain   string `json:"domain,omitempty"`
	ShortURL string `json:"short_url,omitempty"`
	Code     string `json:"code,omitempty" doc:"Of a failure, as in a Problem."`
	Detail   string `json:"detail,omitempty" doc:"Of a warning or a failure."`

	// These are pointers so that events can be compared.
	Before *FieldValues `json:"before,omitempty" doc:"Of a link: the fields that would change, as they are. A new password shows only as has_password."`
	After  *FieldValues `json:"after,omitempty" doc:"The same fields, as they would be."`

	*UpdateSummary
}

// UpdateSummary counts what an update has done, or in a dry run would have.
type UpdateSummary struct {
	Matched  int64    `json:"matched" required:"false" doc:"The counts are in progress and summary. A link that needs no change is only matched."`
	Changed  int64    `json:"changed" required:"false"`
	Failed   int64    `json:"failed" required:"false"`
	Warnings int64    `json:"warnings,omitempty" doc:"How many links got a warning."`
	DryRun   bool     `json:"dry_run,omitempty"`
	Error    *Problem `json:"error,omitempty" doc:"Why the rest of the links were not tried."`
}

// Update changes many links, and returns the counts. While the server works, Update calls
// watch with each event; watch may be nil, and an error from it stops the update.
//
// A link that is refused is an event, not an error. Update is not retried. Calling it again changes only what is left.
func (c *Client) Update(ctx context.Context, req UpdateRequest, watch func(UpdateEvent) error) (summary UpdateSummary, err error) {
	if req.Set != nil {
		if err := checkUTF8(req.Set.targets()); err != nil {
			return summary, err
		}
	}
	if req.Replace != nil {
		if err := checkUTF8([]string{req.Replace.From, req.Replace.To}); err != nil {
			return summary, err
		}
	}
	encoded, err := json.Marshal(req)
	if err != nil {
		return summary, err
	}
	body, err := c.stream(ctx, http.MethodPost, "/links:update", bytes.NewReader(encoded))
	if err != nil {
		return summary, err
	}
	defer body.Close()
	for events := json.NewDecoder(body); ; {
		var event UpdateEvent
		if err := events.Decode(&event); err != nil {
			return summary, fmt.Errorf("the update was cut short, and running it again will finish it: %w", err)
		}
		if event.UpdateSummary != nil {
			summary = *event.UpdateSummary
		}
		if watch != nil {
			err = watch(event)
		}
		if summary.Error != nil {
			return summary, summary.Error
		}
		if err != nil || event.Type == "summary" {
			return summary, err
		}
	}
}
