package web

import (
	"math"
	"slices"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"billet/internal/clicks"
	"billet/internal/link"
)

// maxBars is about what a phone can show.
const maxBars = 92

// chart is drawn in SVG attributes, in percent, since the content security
// policy allows no inline styles.
type chart struct {
	Imported int64 // of the clicks; they are in no bar
	link.Count
	Ranges      []choice
	Zone        *time.Location
	Bars        []bar
	Slot, Width float64 // of each bar
	Scale       [3]int64
	Axis        []string
}

type bar struct {
	Label              string
	Clicks             int64
	X, BarX, Y, Height float64
}

func newChart(total link.Count, series []clicks.Point, byHour bool, zone *time.Location, ranges []choice) chart {
	c := chart{Count: total, Ranges: ranges, Zone: zone}
	layout := "2 Jan"
	if byHour {
		layout = "Mon 15:04"
	} else if len(series) > 300 {
		layout = "2 Jan 2006"
	}
	var peak int64
	for points := range slices.Chunk(series, max(1, (len(series)+maxBars-1)/maxBars)) {
		b := bar{Label: points[0].Start.Format(layout)}
		if len(points) > 1 {
			b.Label += " to " + points[len(points)-1].Start.Format(layout)
		}
		for _, p := range points {
			b.Clicks += p.Clicks
		}
		c.Bars, peak = append(c.Bars, b), max(peak, b.Clicks)
	}
	// The scale has three marks: the top, half of it, and zero.
	half := roundUp((peak + 1) / 2)
	c.Scale, c.Slot = [3]int64{2 * half, half, 0}, 100/float64(max(1, len(c.Bars)))
	c.Width = percent(min(0.72*c.Slot, 10))
	for i := range c.Bars {
		b := &c.Bars[i]
		// A single click stays visible.
		b.Height = percent(max(1, 100*float64(b.Clicks)/float64(2*half)))
		b.X, b.BarX, b.Y = percent(float64(i)*c.Slot), percent((float64(i)+0.5)*c.Slot-c.Width/2), percent(100-b.Height)
	}
	c.Slot = percent(c.Slot)
	if len(series) > 0 {
		c.Axis = slices.Compact([]string{series[0].Start.Format(layout), series[len(series)/2].Start.Format(layout), series[len(series)-1].Start.Format(layout)})
	}
	return c
}

// percent rounds to two decimals, which keeps the page small.
func percent(p float64) float64 { return math.Round(p*100) / 100 }

// roundUp gives the next number that looks good on an axis.
func roundUp(n int64) int64 {
	for unit := int64(1); ; unit *= 10 {
		for _, tenths := range []int64{10, 15, 20, 25, 30, 40, 50, 60, 80} {
			if round := tenths * unit / 10; round >= n {
				return round
			}
		}
	}
}

type ranking struct {
	Title string
	Rows  []rank // the largest few
	More  []rank
}

type rank struct {
	Name   string
	Clicks int64
	Width  float64
}

func rankings(visits clicks.Stats) []ranking {
	return []ranking{
		newRanking("Referrers", visits.Shares[clicks.Referrers], shareName), newRanking("Countries", visits.Shares[clicks.Countries], countryName),
		newRanking("Devices", visits.Shares[clicks.Devices], shareName), newRanking("Browsers", visits.Shares[clicks.Browsers], shareName),
	}
}

// newRanking takes shares with the largest first.
func newRanking(title string, shares []clicks.Share, nameOf func(string) string) ranking {
	const inSight = 6
	var peak int64
	for _, s := range shares {
		peak = max(peak, s.Clicks)
	}
	var rows []rank
	for _, s := range shares {
		rows = append(rows, rank{nameOf(s.Name), s.Clicks, percent(max(2, 100*float64(s.Clicks)/float64(peak)))})
	}
	cut := min(len(rows), inSight)
	return ranking{title, rows[:cut], rows[cut:]}
}

func shareName(name string) string {
	if name == clicks.Direct || name == clicks.Unknown || name == clicks.Other {
		return capitalized(name)
	}
	return name
}

func countryName(code string) string {
	if region, err := language.ParseRegion(code); err == nil && display.English.Regions().Name(region) != "" {
		return display.English.Regions().Name(region)
	}
	return shareName(code)
}
