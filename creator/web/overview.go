package web

import (
	"net/http"
	"time"
)

type overviewView struct {
	frame
	Owner string
	Chart chart
	Top   []shownLink
}

func (v visit) overviewPage() error {
	days := 30
	periods := []span{{"day", "Today", 1}, {"week", "7 days", 7}, {"month", "30 days", 30}}
	owner := v.r.Form.Get("owner")
	for _, p := range periods {
		if p.name == v.r.Form.Get("period") {
			days = p.days
		}
	}
	var ranges []choice
	for _, p := range periods {
		ranges = append(ranges, choice{p.label, withQuery(Prefix+"overview", "period", p.name, "owner", owner), p.days == days})
	}
	o, err := v.Stats.Overview(v.ctx, v.caller, owner, days, 10)
	if err != nil {
		return err
	}
	v.render(http.StatusOK, "overview", overviewView{v.frame("Overview", "Overview"), o.Owner, newChart(o.Count, o.Series, false, time.UTC, ranges), v.showAll(o.Top)})
	return nil
}
