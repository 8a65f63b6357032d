package transfer

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"billet/internal/clicks"
	"billet/internal/link"
)

// These are the lines of Billet's JSON Lines. People keep them as backups, so
// whatever one release wrote, every later one must read.

const format = 1

type (
	typed struct {
		Type string `json:"type"`
	}
	startLine struct {
		typed
		Format int `json:"format"`
	}
	endLine struct {
		typed
		Records int `json:"records"` // links, domains, blocks and tokens
	}
	tokenLine struct {
		typed
		link.Token
	}
	domainLine struct {
		typed
		link.Domain
	}
	blockLine struct {
		typed
		link.Block
	}
)

type linkLine struct {
	typed
	Domain string `json:"domain"`
	Key    string `json:"key"`
	link.Settings
	DisabledBy    link.DisabledBy `json:"disabled_by,omitempty"`
	Deleted       bool            `json:"deleted,omitempty"`
	Owner         string          `json:"owner"`
	CreatedBy     string          `json:"created_by"`
	CreatedAt     time.Time       `json:"created_at"`
	UpdatedAt     time.Time       `json:"updated_at"`
	Origin        string          `json:"key_origin"`
	RequestDigest string          `json:"request"`
	Reused        bool            `json:"reused,omitempty"`
	Clicks        int64           `json:"clicks"`               // those of its days, and any that have no date
	Days          int             `json:"click_days,omitempty"` // the number of clicksLines that follow
}

type clicksLine struct {
	typed
	Domain    string           `json:"domain"`
	Key       string           `json:"key"`
	Day       string           `json:"day"`
	First     time.Time        `json:"first_clicked_at,omitzero"`
	Last      time.Time        `json:"last_clicked_at,omitzero"`
	Hours     []hourCount      `json:"hours"`
	Referrers map[string]int64 `json:"referrers,omitempty"`
	Countries map[string]int64 `json:"countries,omitempty"`
	Devices   map[string]int64 `json:"devices,omitempty"`
	Browsers  map[string]int64 `json:"browsers,omitempty"`
	Systems   map[string]int64 `json:"systems,omitempty"`
}

type hourCount struct {
	Hour   int64 `json:"hour"`
	Clicks int64 `json:"clicks"`
	Bots   int64 `json:"bot_clicks"`
}

// shares are in the order of the dimensions.
func (c *clicksLine) shares() []*map[string]int64 {
	return []*map[string]int64{&c.Referrers, &c.Countries, &c.Devices, &c.Browsers, &c.Systems}
}

func lineOf(l Link) linkLine {
	origin := "generated"
	if l.Custom {
		origin = "custom"
	} else if l.Imported {
		origin = "imported"
	}
	l.Tags = append([]string{}, l.Tags...) // so that none are written as [] and not as null
	return linkLine{
		typed: typed{"link"}, Domain: l.Domain, Key: l.Key, Settings: l.Settings, DisabledBy: l.Disabled, Deleted: l.Deleted,
		Owner: l.Owner, CreatedBy: l.CreatedBy, CreatedAt: l.CreatedAt, UpdatedAt: l.UpdatedAt,
		Origin: origin, RequestDigest: hex.EncodeToString(l.RequestDigest[:]), Reused: l.Reused, Clicks: l.Clicks, Days: len(l.History),
	}
}

func datedClicks(history []clicks.DayTally) (sum int64) {
	for _, d := range history {
		sum += d.Count().Clicks
	}
	return sum
}

func (l linkLine) link(history []clicks.DayTally) (*Link, error) {
	out := &Link{Native: true, Reused: l.Reused, History: history, Link: link.Link{
		Ref:      link.Ref{Domain: l.Domain, Key: l.Key},
		Settings: l.Settings,
		Custom:   l.Origin == "custom", Imported: l.Origin == "imported" || l.Origin == "", Disabled: l.DisabledBy, Deleted: l.Deleted,
		Owner: l.Owner, CreatedBy: l.CreatedBy, CreatedAt: l.CreatedAt, UpdatedAt: l.UpdatedAt, ImportedClicks: l.Clicks - datedClicks(history),
	}}
	request, err := hex.DecodeString(l.RequestDigest)
	copy(out.RequestDigest[:], request)
	switch {
	case l.Key == "":
		return nil, errors.New("key: must not be empty")
	case err != nil || len(request) != 0 && len(request) != len(out.RequestDigest):
		return nil, errors.New("request: must be 32 hexadecimal digits")
	case out.Generated() && l.Origin != "generated":
		return nil, errors.New("key_origin: must be generated, custom or imported")
	case !slices.Contains([]link.DisabledBy{link.Enabled, link.DisabledByOwner, link.DisabledByAdmin}, l.DisabledBy):
		return nil, errors.New("disabled_by: must be owner or admin")
	case l.Clicks < 0 || l.Clicks > maxCount || out.ImportedClicks < 0:
		return nil, errors.New("clicks: is less than those of its days, or out of range")
	}
	return out, nil
}

func clicksLineOf(ref link.Ref, d clicks.DayTally) clicksLine {
	c := clicksLine{
		typed: typed{"clicks"}, Domain: ref.Domain, Key: ref.Key, Day: d.Day.Start().Format(time.DateOnly),
		First: link.FromMillis(d.First), Last: link.FromMillis(d.Last),
	}
	for _, h := range d.Hours {
		c.Hours = append(c.Hours, hourCount{h.Number - int64(d.Day)*24, h.Clicks, h.Bots})
	}
	for dimension, names := range c.shares() {
		*names = map[string]int64{}
		for _, s := range d.Shares[dimension] {
			(*names)[s.Name] = s.Clicks
		}
	}
	return c
}

// tally checks that the line is something that a Billet could have counted.
func (c clicksLine) tally(after link.Day) (d clicks.DayTally, err error) {
	const maxNames, maxNameBytes, maxHourly = 100, 253, 1 << 32
	start, err := time.Parse(time.DateOnly, c.Day)
	// The other machine's clock may be a little ahead.
	if d.Day = link.DayOf(start); err != nil || d.Day <= after || start.After(time.Now().Add(time.Minute)) {
		return d, fmt.Errorf("%.20q is not a past day that follows the one before", c.Day)
	}
	for _, t := range []time.Time{c.First, c.Last} {
		if !t.IsZero() && link.DayOf(t) != d.Day || c.First.IsZero() != t.IsZero() || t.Before(c.First) {
			return d, errors.New("its first and last click do not lie in the day")
		}
	}
	d.First, d.Last = link.Millis(c.First), link.Millis(c.Last)
	for i, h := range c.Hours {
		if h.Hour < 0 || h.Hour > 23 || i > 0 && h.Hour <= c.Hours[i-1].Hour || min(h.Clicks, h.Bots) < 0 || max(h.Clicks, h.Bots) > maxHourly {
			return d, errors.New("its hours are out of order, or out of range")
		}
		d.Hours = append(d.Hours, clicks.Hour{Number: int64(d.Day)*24 + h.Hour, Count: link.Count{Clicks: h.Clicks, Bots: h.Bots}})
	}
	for dimension, names := range c.shares() {
		left := d.Count().Clicks
		for _, name := range slices.Sorted(maps.Keys(*names)) {
			n := (*names)[name]
			if n < 1 || n > left || len(*names) > maxNames || len(name) > maxNameBytes {
				return d, fmt.Errorf("it has more names, or clicks for %.40q, than it can", name)
			}
			d.Shares[dimension], left = append(d.Shares[dimension], clicks.Share{Name: name, Clicks: n}), left-n
		}
		slices.SortStableFunc(d.Shares[dimension], func(a, b clicks.Share) int { return cmp.Compare(b.Clicks, a.Clicks) })
	}
	return d, nil
}
