package web

import (
	"strings"
	"testing"
	"time"

	"billet/creator/reports"
	"billet/internal/clicks"
)

// steadyReport has ten clicks on each of some days.
func steadyReport(days int) (r reports.Report) {
	r.From = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	r.To, r.Series = r.From.AddDate(0, 0, days), make([]clicks.Point, days)
	for day := range r.Series {
		r.Series[day].Start, r.Series[day].Clicks = r.From.AddDate(0, 0, day), 10
	}
	return r
}

func TestSteadyClicksGiveLevelBarsButForAFirstThatSaysItIsShort(t *testing.T) {
	for days := 1; days < 1500; days++ {
		c := newChart(steadyReport(days))
		var sum int64
		for i, b := range c.Bars {
			sum += b.Clicks
			isLower := b.Clicks < c.Bars[len(c.Bars)-1].Clicks
			if b.Clicks > c.Bars[len(c.Bars)-1].Clicks || isLower && i > 0 || isLower != b.IsShort || isLower != strings.Contains(b.Label, "only") {
				t.Fatalf("of %d days, bar %d is %+v", days, i, b)
			}
		}
		if sum != int64(10*days) || len(c.Bars) > maxBars || c.Bars[0].IsShort != strings.Contains(c.Caption, "The first is only") {
			t.Fatalf("%d days give %d bars of %d clicks, and the caption %q", days, len(c.Bars), sum, c.Caption)
		}
	}
	for days, want := range map[int]string{365: "Each bar is 5 days.", 366: "Each bar is 6 days.", 90: ""} {
		if got := newChart(steadyReport(days)).Caption; got != want {
			t.Errorf("%d days have the caption %q, want %q", days, got, want)
		}
	}
}
