package web

import (
	"maps"
	"slices"

	"billet/creator/bulk"
)

const (
	// maxNamed is how many links of each kind the page names.
	maxNamed = 200
	// maxWarned is lower, because one warning often holds for all the links.
	maxWarned = 10
)

// manyResult is what a change of many links did, or would do.
type manyResult struct {
	bulk.UpdateSummary
	IsPreview, Deletes bool
	IsRenewed          bool   // the preview stands in for one that was out of date
	Confirmation       string // for the preview's button
	Stopped            string // why the rest were not tried
	Spared             int64  // links that somebody else edited during the work
	Rows               []previewRow
	Warned, Failures   []namedLink

	ofOthers map[string]int64 // how many of each other owner's links would change
}

type namedLink struct{ ShortURL, Page, Text string }

type previewRow struct {
	namedLink
	Owner       string
	Differences []fieldChange
}

type ownersShare struct {
	Owner string
	Links int64
}

// OtherOwners is empty unless an admin's change reaches them. It counts all of the links, and not only the Rows.
func (r *manyResult) OtherOwners() (shares []ownersShare) {
	for _, owner := range slices.Sorted(maps.Keys(r.ofOthers)) {
		shares = append(shares, ownersShare{owner, r.ofOthers[owner]})
	}
	return shares
}

// HasRemarks reports whether there is more to say than a number.
func (r *manyResult) HasRemarks() bool { return r.Failed+r.Warnings+r.Spared > 0 }

func (r *manyResult) notice() notice {
	if r.Deletes {
		return noticeDeletedMany.counting(int(r.Changed))
	}
	return noticeChanged.counting(int(r.Changed))
}

// collectInto returns the function that a bulk.UpdateWatcher tells of each link.
func (rq request) collectInto(result *manyResult) func(bulk.UpdatedLink) error {
	result.ofOthers = map[string]int64{}
	return func(l bulk.UpdatedLink) error {
		named := func(text string) namedLink {
			return namedLink{ShortURL: bare(rq.Site.Base.ShortURL(l.Ref)), Page: linkPath(l.Ref, ""), Text: text}
		}
		if l.Refusal != nil && len(result.Failures) < maxNamed {
			result.Failures = append(result.Failures, named(sentence(rq.wording.Apply(l.Refusal).Error())))
		}
		if l.Warning != "" && len(result.Warned) < maxWarned {
			result.Warned = append(result.Warned, named(sentence(l.Warning)))
		}
		if l.Preview == nil {
			return nil
		}
		before := l.Preview.Before
		if before.Owner != rq.caller.Owner {
			result.ofOthers[before.Owner]++
		}
		if len(result.Rows) < maxNamed {
			row := previewRow{named(before.Settings.Title), before.Owner, rq.showChange(*l.Preview).Differences}
			if result.Deletes {
				row.Differences = []fieldChange{{"Long URL", before.Settings.URL, "Deleted"}}
			}
			result.Rows = append(result.Rows, row)
		}
		return nil
	}
}
