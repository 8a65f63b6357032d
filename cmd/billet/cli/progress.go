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

// progress shows how far a long job has come: as a bar on a terminal, and
// elsewhere as a line now and then, which a log can hold.
type progress struct {
	out         io.Writer
	unit        string
	bar         *progressbar.ProgressBar // nil if out is no terminal
	began, said time.Time
}

const (
	progressSteps = 1000
	lineInterval  = 10 * time.Second
)

// newProgress takes whether the job can say what share of it is done.
func newProgress(out io.Writer, unit string, measured bool) *progress {
	p := &progress{out: out, unit: unit, began: time.Now(), said: time.Now()}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		steps := -1 // a spinner
		if measured {
			steps = progressSteps
		}
		p.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(20), progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionThrottle(100*time.Millisecond))
	}
	return p
}

// show takes the things done, and their share of the whole, or 0 if that is not known.
func (p *progress) show(count int64, share float64) {
	spent := time.Since(p.began)
	text := fmt.Sprintf("%s %s, %s a second", humanize.Comma(count), p.unit, humanize.Comma(int64(float64(count)/spent.Seconds())))
	if share > 0 {
		text += fmt.Sprintf(", %s left", time.Duration(float64(spent)*max(0, 1/share-1)).Round(time.Second))
	}
	if p.bar != nil {
		p.bar.Describe(text)
		// A bar that has reached its end is drawn no more.
		_ = p.bar.Set(min(progressSteps-1, int(share*progressSteps))) // a failed write to a terminal has nowhere to be reported
	} else if time.Since(p.said) >= lineInterval {
		p.said = time.Now()
		fmt.Fprintln(p.out, text)
	}
}

// clear makes room for other text. The bar comes back with the next show.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear() // as above
	}
}
