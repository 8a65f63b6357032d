package bitly

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"billet/creator/compat/endpoint"
	"billet/creator/reports"
	"billet/internal/clicks"
	"billet/internal/link"
)

// allUnits asks for a link's whole life.
const allUnits = -1

// window is the time that a call asks about: so many units, of which the last holds the reference.
type window struct {
	Unit      string `json:"unit"`
	Units     int    `json:"units"`
	Reference string `json:"unit_reference"`

	period reports.Period
}

func windowOf(call *endpoint.Call) (w window, err error) {
	const maxUnits = 20_000
	w.Unit = cmp.Or(call.Params.Get("unit"), "day")
	if !slices.Contains([]string{"hour", "day", "week", "month"}, w.Unit) {
		return w, link.Refuse(link.Invalid, "unit", "must be hour, day, week or month, since Billet counts by the hour")
	}
	if w.Units, err = call.Int("units", allUnits, allUnits, maxUnits); err != nil {
		return w, err
	}
	if w.Units == 0 {
		return w, link.Refuse(link.Invalid, "units", "must be 1 or more, or -1 for all")
	}
	reference, err := endpoint.ParseTime("unit_reference", call.Params.Get("unit_reference"))
	if err != nil {
		return w, err
	}
	if reference.IsZero() {
		reference = time.Now().UTC()
	} else {
		// Parsing may have chosen this machine's zone, whose offset changes in summer.
		_, offset := reference.Zone()
		reference = reference.In(time.FixedZone("", offset))
		w.period.To = reference.Add(time.Second)
	}
	w.Reference, w.period.Zone = formatTime(reference), reference.Location()
	if w.Units != allUnits {
		// Clicks are kept by the UTC hour, so a day in a zone such as India's begins at the nearest.
		w.period.From = w.startOfUnit(reference, 1-w.Units).Round(time.Hour)
		if w.period.From.Before(clicks.Earliest()) {
			w.period.From = clicks.Earliest()
		}
	}
	return w, nil
}

// startOfUnit is when the unit that holds t begins, moved on by so many units. A week begins on Monday.
func (w window) startOfUnit(t time.Time, moved int) time.Time {
	year, month, day := t.Date()
	switch w.Unit {
	case "hour":
		return t.Truncate(time.Hour).Add(time.Duration(moved) * time.Hour)
	case "day":
		day += moved
	case "week":
		day += 7*moved - (int(t.Weekday())+6)%7
	case "month":
		month, day = month+time.Month(moved), 1
	}
	return link.DayStart(year, month, day, t.Location())
}

// report reads the clicks that a call asks for. Only a series needs them by the hour.
func (a *api) report(ctx context.Context, call *endpoint.Call, asSeries bool) (window, reports.Report, error) {
	w, err := windowOf(call)
	if err != nil {
		return w, reports.Report{}, err
	}
	l, err := a.Editor.Find(ctx, call.Caller, a.refOf(call.Subject))
	if err != nil {
		return w, reports.Report{}, err
	}
	w.period.ByHour = asSeries && w.Unit == "hour"
	report, err := a.Reporter.ForLink(ctx, l, w.period)
	return w, report, err
}

type series struct {
	window
	LinkClicks []point `json:"link_clicks"`
}

type point struct {
	Date   string `json:"date"`
	Clicks int64  `json:"clicks"`
}

// clicks lists the newest unit first.
func (a *api) clicks(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	w, report, err := a.report(ctx, call, true)
	points := []point{}
	for _, p := range slices.Backward(report.Series) {
		date := formatTime(w.startOfUnit(p.Start, 0))
		if len(points) == 0 || points[len(points)-1].Date != date {
			points = append(points, point{Date: date})
		}
		points[len(points)-1].Clicks += p.Clicks
	}
	return endpoint.JSON(http.StatusOK, series{w, points}), err
}

type summary struct {
	window
	TotalClicks int64 `json:"total_clicks"`
}

func (a *api) clicksSummary(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	w, report, err := a.report(ctx, call, false)
	return endpoint.JSON(http.StatusOK, summary{w, report.Clicks}), err
}

type breakdown struct {
	window
	Facet   string   `json:"facet"`
	Metrics []metric `json:"metrics"`
}

type metric struct {
	Value  string `json:"value"`
	Clicks int64  `json:"clicks"`
}

// breakdown returns the operation that lists the clicks by one dimension, which Bitly calls a facet.
func (a *api) breakdown(facet string, dimension clicks.Dimension) func(context.Context, *endpoint.Call) (endpoint.Answer, error) {
	return func(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
		size, err := sizeOf(call)
		if err != nil {
			return endpoint.Answer{}, err
		}
		w, report, err := a.report(ctx, call, false)
		metrics := []metric{}
		for _, share := range endpoint.Part(report.Shares[dimension], 0, size) {
			metrics = append(metrics, metric{share.Name, share.Clicks})
		}
		return endpoint.JSON(http.StatusOK, breakdown{w, facet, metrics}), err
	}
}
