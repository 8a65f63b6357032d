package reports

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// Notes says, in sentences, whatever a reader would otherwise take for a mistake.
func (r Report) Notes() (notes []string) {
	note := func(clicks int64, text string) {
		if clicks > 0 {
			notes = append(notes, fmt.Sprintf("%s of the clicks %s", humanize.Comma(clicks), text))
		}
	}
	if r.MatchesNothing {
		notes = append(notes, "No link matches.")
	}
	note(r.Imported, "were imported, and have no dates, so they are in no chart or breakdown.")
	note(r.Unsplit, `cannot be broken down, and are under "other". This range cuts a UTC day that was stored without hourly detail.`)
	note(r.Unidentified, "have no record of who made them, so the number of visitors is too low.")
	return notes
}
