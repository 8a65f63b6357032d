package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress shows how far a long job has come. On a terminal it draws a bar.
// Anywhere else, such as in a log, it prints a line now and then.
type progress struct {
	out        io.Writer
	unit       string                   // what is counted, such as "rows"
	bar        *progressbar.ProgressBar // nil unless out is a terminal
	startedAt  time.Time
	lastLineAt time.Time
}

const (
	barSteps     = 1000
	lineInterval = 10 * time.Second
)

// newProgress starts the clock. Unless the job's size is known, the bar is a spinner.
func newProgress(out io.Writer, unit string, sizeIsKnown bool) *progress {
	now := time.Now()
	p := &progress{out: out, unit: unit, startedAt: now, lastLineAt: now}
	if !isTerminal(out) {
		return p
	}
	steps := barSteps
	if !sizeIsKnown {
		steps = -1 // asks progressbar for a spinner
	}
	p.bar = progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(out),
		progressbar.OptionSetWidth(20),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false),
		progressbar.OptionThrottle(100*time.Millisecond),
	)
	return p
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// show reports that count things are done. They are the given fraction of the
// job, or the fraction is 0 if that is not known.
func (p *progress) show(count int64, fraction float64) {
	text := p.describe(count, fraction)
	if p.bar != nil {
		p.bar.Describe(text)
		// It stays one step short, because progressbar stops redrawing a bar that is full.
		step := min(barSteps-1, int(fraction*barSteps))
		_ = p.bar.Set(step) // a failed write to a terminal has nowhere to be reported
		return
	}
	if time.Since(p.lastLineAt) >= lineInterval {
		p.lastLineAt = time.Now()
		fmt.Fprintln(p.out, text)
	}
}

func (p *progress) describe(count int64, fraction float64) string {
	elapsed := time.Since(p.startedAt)
	perSecond := int64(float64(count) / elapsed.Seconds())
	text := fmt.Sprintf("%s %s, %s a second", humanize.Comma(count), p.unit, humanize.Comma(perSecond))
	if fraction > 0 {
		total := time.Duration(float64(elapsed) / fraction)
		text += fmt.Sprintf(", %s left", max(0, total-elapsed).Round(time.Second))
	}
	return text
}

// clear erases the bar, so that other text can be printed. The next show draws it again.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear() // a failed write to a terminal has nowhere to be reported
	}
}
