package transfer_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/transfer"
	"billet/internal/units"
)

// busyLink has a click in each hour of its days, and a sketch of the largest size for each.
func busyLink(days int) transfer.Link {
	sketch := append([]byte("\x02\x0e\x00\x00\x00\x00\x40\x00"), make([]byte, 1<<14)...)
	l := transfer.Link{Link: link.Link{Ref: link.Ref{Key: "busy"}}, Clicks: int64(24 * days)}
	for day := units.Day(20_000); len(l.History) < days; day++ {
		tally := clicks.DayTally{Day: day, Tally: clicks.Tally{Visitors: sketch, Identified: 24}}
		for hour := range int64(24) {
			part := clicks.Tally{Hours: []clicks.Hour{{Number: transfer.FirstHour(day) + hour, Count: link.Count{Clicks: 1}}}, Visitors: sketch, Identified: 1}
			part.Destinations = []clicks.Share{{Name: "split[1] 0000000a", Clicks: 1}}
			tally.Hours, tally.Parts = append(tally.Hours, part.Hours...), append(tally.Parts, part)
		}
		l.History = append(l.History, tally)
	}
	return l
}

func exported(t *testing.T, l transfer.Link) string {
	var file bytes.Buffer
	writer := transfer.NewWriter(&file, transfer.JSONLines, link.Base{})
	if err := errors.Join(writer.Link(l), writer.Finish()); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestAHistoryThatIsTooLargeToImportLosesItsOldestHoursFirst(t *testing.T) {
	l := busyLink(3)
	whole, err := transfer.HistoryLines(l.Ref, l.History, transfer.MaxHistory)
	if err != nil {
		t.Fatal(err)
	}
	day := len(whole[0])
	// Each day is described by its lines and its sketches.
	for limit, want := range map[int]string{3 * day: "25,25 25,25 25,25 ", 3*day - 1: "1,1 25,25 25,25 ", day / 20: "1,0 1,0 1,1 "} {
		days, err := transfer.HistoryLines(l.Ref, l.History, limit)
		var got string
		for _, lines := range days {
			got += fmt.Sprintf("%d,%d ", bytes.Count(lines, []byte("\n")), bytes.Count(lines, []byte("visitor_sketch")))
		}
		if got != want || err != nil || len(bytes.Join(days, nil)) > limit {
			t.Errorf("within %d bytes: got %s, %v; want %s", limit, got, err, want)
		}
	}
}

func TestDamageToADaysPartsFailsItsLink(t *testing.T) {
	l := busyLink(2)
	for i := range l.History {
		l.History[i].Hours, l.History[i].Parts, l.History[i].Identified = l.History[i].Hours[:2], l.History[i].Parts[:2], 2
	}
	file := exported(t, l)
	if reportsDamage(t, file) {
		t.Fatal("the whole file is refused")
	}
	for line := range strings.Lines(file[strings.Index(file, "\n")+1:]) {
		if !reportsDamage(t, strings.Replace(file, line, "", 1)) {
			t.Errorf("it passes without %.100s", line)
		}
	}
	for before, after := range map[string]string{
		`"parts":2`: `"parts":1`, `"hours":[{"hour":1,"clicks":1`: `"hours":[{"hour":1,"clicks":2`, `"split[1]`: `"=cmd`,
		`"visitor_sketch":"Ag4A`: `"visitor_sketch":"AhIA`, `"clicks_in_sketch":2`: `"clicks_in_sketch":3`,
	} {
		if !reportsDamage(t, strings.Replace(file, before, after, 1)) {
			t.Errorf("it passes with %s", after)
		}
	}
}

func TestADayWithManyLongDestinationsCanStillBeImported(t *testing.T) {
	l := busyLink(1)
	day := &l.History[0]
	day.Parts, day.Hours[0].Clicks = nil, clicks.MaxDestinations
	l.Clicks = day.Count().Clicks
	for i := range clicks.MaxDestinations {
		name := clicks.LinkDestination(link.Place{Rule: 50, Variant: 10}, fmt.Sprint("https://a.test/", i, strings.Repeat("x", 300)), strings.Repeat("😀", link.MaxDestinationName))
		day.Destinations = append(day.Destinations, clicks.Share{Name: name, Clicks: 1})
	}
	file := exported(t, l)
	if reportsDamage(t, file) || !strings.Contains(file, day.Destinations[0].Name) || strings.Count(file, "rules[49].split[9]") != clicks.MaxDestinations {
		t.Errorf("it is refused, or lacks destinations: %.300s", file)
	}
}
