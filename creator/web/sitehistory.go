package web

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"billet/internal/store"
)

type siteHistoryView struct {
	frame
	AdminTabs []choice
	Changes   []shownChange
	Older     string
}

func (rq request) siteHistoryPage() error {
	changes, next, err := rq.SiteHistory.Page(rq.ctx, rq.caller, rq.r.Form.Get("cursor"), 0)
	if err != nil {
		return err
	}
	view := siteHistoryView{frame: rq.frame("History", "Admin"), AdminTabs: rq.adminTabs("history")}
	for _, c := range changes {
		view.Changes = append(view.Changes, shownChange{
			When: rq.dateAndTime(c.ID.Time()), By: author(c.By, c.ByName), What: inWords(c.Action) + ": " + c.Subject, Differences: differencesOf(c),
		})
	}
	if next != "" {
		view.Older = withQuery(adminPath("history"), "cursor", next)
	}
	rq.render(http.StatusOK, "site-history", view)
	return nil
}

func inWords(name string) string { return capitalized(strings.ReplaceAll(name, "_", " ")) }

func differencesOf(c store.SiteChange) (differences []fieldChange) {
	names := slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(c.Before)), maps.Keys(c.After))))
	for _, name := range slices.Compact(names) {
		switch before, after := c.Before[name], c.After[name]; {
		case c.After == nil: // it was removed, and this says what it was
			differences = append(differences, fieldChange{Label: inWords(name), After: before})
		case before != after:
			differences = append(differences, fieldChange{inWords(name), before, after})
		}
	}
	return differences
}
