package counting

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store/storetest"
	"billet/internal/units"
)

// send counts clicks that went to a variant, or for 0 to the link's own URL.
func (h harness) send(l link.Link, count, variant int, url, name string) {
	for range count {
		h.Count(&Visit{Link: l.ID, Ref: l.Ref, Owner: l.Owner, At: time.Now(), Agent: chrome, Place: link.Place{Variant: variant}, Target: url, TargetName: name})
	}
}

func (h harness) expectDestinations(all []clicks.Destination, want ...string) {
	h.Helper()
	var got []string
	for _, d := range all {
		got = append(got, fmt.Sprint(d.Name, " ", d.Places, " ", d.URL, "=", d.Clicks))
	}
	if !slices.Equal(got, want) {
		h.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestClicksStayUnderTheURLThatTheyWentTo(t *testing.T) {
	withFakeClock(t, 1<<20, func(h harness) {
		l := storetest.NewLink()
		l.URL = "https://a.test/B?now=1"
		h.send(l, 40, 0, "https://a.test/old?secret=1#top", "")
		h.send(l, 3, 1, "https://a.test/ended", "")
		h.send(l, 2, 2, "https://a.test/named", "Blue button")
		h.send(l, 1, 0, l.URL, "")
		h.awaitFlushes(1)
		want := []string{"url [url] https://a.test/old=40", "split[0] [split[0]] https://a.test/ended=3", "Blue button [split[1]] https://a.test/named=2", "url [url] https://a.test/B?now=1=1"}
		h.expectDestinations(h.stats(l).Destinations, want...)
		h.sumAllDays()
		h.expectDestinations(h.stats(l).Destinations, want...)
	})
}

func TestManyLinksAndTheirTotalAreReportedByLabel(t *testing.T) {
	withFakeClock(t, 1<<20, func(h harness) {
		one, two, unlisted := storetest.NewLink(), storetest.NewLink(), storetest.NewLink()
		h.send(one, 10, 1, "https://a.test/A?customer=1", "")
		h.send(one, 7, 2, "https://a.test/B", "")
		h.send(two, 6, 1, "https://a.test/B", "")
		h.send(two, 5, 2, "https://a.test/A?customer=2", "")
		h.send(one, 2, 3, "https://a.test/1", "Blue")
		h.send(two, 2, 4, "https://a.test/2", "Blue")
		h.send(unlisted, 2, 1, "https://a.test/x", "")
		h.send(unlisted, 1, 1, "https://a.test/y", "Red")
		h.send(two, 1, 0, "https://a.test/own", "")
		h.awaitFlushes(1)
		listed := h.addUp(one.ID, two.ID)
		h.expectDestinations(listed.ShownDestinations(), "split[0] [split[0] split[1]] https://a.test/A=15", "split[1] [split[0] split[1]] https://a.test/B=13",
			"Blue [split[2] split[3]] =4", "url [url] https://a.test/own=1")

		total := h.addUp(clicks.TotalID(one.Owner, ""))
		total.LabelDestinations(listed)
		h.expectDestinations(total.Destinations, "split[0] [split[0]] https://a.test/A=10", "split[1] [split[1]] https://a.test/B=7",
			"split[0] [split[0]] https://a.test/B=6", "split[1] [split[1]] https://a.test/A=5", "Blue [split[2] split[3]] =4", "split[0] [split[0]] =3", "url [url] =1")

		rows, err := h.db.ClickRows(h.Context(), []link.ID{clicks.TotalID(one.Owner, ""), clicks.TotalID(clicks.WholeSite, "")}, []units.Day{units.DayOf(time.Now())}, true)
		if err != nil || len(rows) != 2 {
			t.Fatal(len(rows), err)
		}
		for _, row := range rows {
			if stored := string(row.Detail); strings.Contains(stored, "a.test") || strings.Contains(stored, "Blue") {
				t.Errorf("a total holds a label: %q", stored)
			}
		}
	})
}

func TestATotalKeepsOnlyThePlaceOfEndlessLabels(t *testing.T) {
	withFakeClock(t, 1<<20, func(h harness) {
		l := storetest.NewLink()
		for i := range 1000 {
			h.send(l, 1, 1, fmt.Sprint("https://a.test/", i), "")
		}
		h.awaitFlushes(1)
		total, ofLink := h.addUp(clicks.TotalID(l.Owner, "")), h.stats(l).Destinations
		if len(total.Destinations) != maxLabels+1 {
			t.Errorf("the total has %d destinations", len(total.Destinations))
		}
		total.LabelDestinations(clicks.Stats{})
		h.expectDestinations(total.Destinations, "split[0] [split[0]] =1000")
		h.expectDestinations(ofLink[clicks.MaxDestinations-1:], "other [] =401")
	})
}
