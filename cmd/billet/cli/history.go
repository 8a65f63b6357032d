package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"billet/client"
)

// historyLimit is the flag of the commands that print changes.
type historyLimit struct {
	Limit int `default:"50" help:"The most changes to print; 0 for all."`
}

// readPages calls read with each page's cursor, until it has enough changes.
func readPages[Change client.Change | client.SiteChange](t terminal, h historyLimit, read func(cursor string) ([]Change, string, error)) (all []Change, err error) {
	for cursor := ""; ; {
		var page []Change
		if page, cursor, err = read(cursor); err != nil {
			return nil, err
		}
		all = append(all, page...)
		if h.Limit > 0 && (len(all) > h.Limit || len(all) == h.Limit && cursor != "") {
			fmt.Fprintln(t.err, "There are more; --limit 0 prints them all.")
			return all[:h.Limit], nil
		}
		if cursor == "" {
			return all, nil
		}
	}
}

type linksHistoryCmd struct {
	Link oneLink      `embed:""`
	Most historyLimit `embed:""`
}

func (c linksHistoryCmd) Run(ctx context.Context, t terminal) error {
	api, ref, err := c.Link.find(ctx)
	if err != nil {
		return err
	}
	changes, err := readPages(t, c.Most, func(cursor string) ([]client.Change, string, error) {
		page, err := api.History(ctx, ref, cursor)
		return page.Changes, page.NextCursor, err
	})
	if err != nil {
		return err
	}
	return printList(t, c.Link.Remote, changes, []string{"VERSION", "WHEN", "BY", "ACTION", "CHANGES"}, func(change client.Change) []string {
		return []string{strconv.FormatInt(change.Version, 10), when(&change.At), author(change.By, change.ByName), change.Action, describeChange(change)}
	})
}

func author(id, name string) string {
	if name == "" {
		return id
	}
	return name + " (" + id + ")"
}

func describeChange(change client.Change) string {
	switch {
	case change.After == nil:
		return ""
	case change.Before == nil:
		return clip(change.After.URL, 100)
	}
	before, after := fieldsOf(change.Before), fieldsOf(change.After)
	var parts []string
	for _, name := range change.Changed {
		if name == "password" {
			parts = append(parts, describePassword(change.After.HasPassword))
		} else {
			parts = append(parts, describeDifference(name, before[name], after[name]))
		}
	}
	return strings.Join(parts, "; ")
}

func describePassword(isSet bool) string {
	if isSet {
		return "password set"
	}
	return "password removed"
}

// fieldsOf has each field that is set, as text, by its JSON name.
func fieldsOf(s *client.Snapshot) map[string]string {
	var fields map[string]json.RawMessage
	encoded, _ := json.Marshal(s) // it came as JSON
	_ = json.Unmarshal(encoded, &fields)
	texts := map[string]string{}
	for name, value := range fields {
		texts[name] = valueText(value)
	}
	return texts
}

// valueText unquotes a string, and is empty for null. Any other value stays JSON.
func valueText(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func orNone(value string) string {
	if value == "" || value == "[]" {
		return "none"
	}
	return value
}

func describeDifference(name, before, after string) string {
	return name + ": " + clip(orNone(before), 60) + " → " + clip(orNone(after), 60)
}

type linksRestoreCmd struct {
	Version int64  `placeholder:"N" help:"The version whose settings come back. Without it, a delete is undone."`
	Change  change `embed:""`
}

func (c linksRestoreCmd) Run(ctx context.Context, t terminal) error {
	api, ref, err := c.Change.Link.find(ctx)
	if err != nil {
		return err
	}
	l, err := api.Restore(ctx, ref, c.Version, client.IfVersion(c.Change.IfVersion))
	if err != nil {
		return err
	}
	return c.Change.Link.print(t, l)
}

type historyCmd struct {
	Most   historyLimit `embed:""`
	Remote remote       `embed:""`
}

func (c historyCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	changes, err := readPages(t, c.Most, func(cursor string) ([]client.SiteChange, string, error) {
		page, err := api.SiteHistory(ctx, cursor)
		return page.Changes, page.NextCursor, err
	})
	if err != nil {
		return err
	}
	return printList(t, c.Remote, changes, []string{"WHEN", "BY", "ACTION", "SUBJECT", "DETAILS"}, func(change client.SiteChange) []string {
		return []string{when(&change.At), author(change.By, change.ByName), change.Action, change.Subject, describeSiteChange(change)}
	})
}

func describeSiteChange(change client.SiteChange) string {
	all := map[string]string{}
	maps.Copy(all, change.Before)
	maps.Copy(all, change.After)
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if change.Before == nil || change.After == nil {
			parts = append(parts, name+": "+clip(all[name], 60))
		} else if change.Before[name] != change.After[name] {
			parts = append(parts, describeDifference(name, change.Before[name], change.After[name]))
		}
	}
	return strings.Join(parts, "; ")
}
