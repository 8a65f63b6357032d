package web

import (
	"io"
	"net/http"
	"strings"

	"billet/creator/httpx"
	"billet/internal/page"
)

// progressMark is in the template of a slow page. All before it must not depend on the work's result.
const progressMark = `<div class="progress">`

// slowPage shows progress without a script. It sends the page up to its mark, then a line for each report,
// of which the stylesheet shows the last, and in the end the rest. Work that reports nothing gets a plain page.
type slowPage struct {
	rq     request
	name   string
	start  view
	stream *httpx.Stream
}

type progress struct {
	Doing       string
	Done, Total int64 // Total is 0 if it is not known
}

// newSlowPage also lifts the time limit of a request.
func (rq request) newSlowPage(name string, start view) *slowPage {
	// nginx holds an answer back unless it is told not to.
	header := http.Header{"Content-Type": {page.ContentType}, "X-Accel-Buffering": {"no"}}
	return &slowPage{rq, name, start, httpx.NewStream(rq.w, rq.r.Body, header)}
}

func (p *slowPage) hasBegun() bool { return p.stream.Begun() }

func (p *slowPage) report(now progress) error {
	var html strings.Builder
	if !p.hasBegun() {
		whole, err := p.rq.htmlOf(p.name, p.start)
		if err != nil {
			return err
		}
		top, _, _ := strings.Cut(whole, progressMark)
		html.WriteString(top + progressMark)
	}
	if err := p.rq.pages[p.name].ExecuteTemplate(&html, "progress", now); err != nil {
		return err
	}
	_, err := io.WriteString(p.stream, html.String())
	return err
}

func (p *slowPage) finish(status int, data view) {
	if !p.hasBegun() {
		p.stream.ExtendWriteDeadline()
		p.rq.render(status, p.name, data)
		return
	}
	whole, _ := p.rq.htmlOf(p.name, data) // which logs its failure, and it is too late to say more
	_, rest, _ := strings.Cut(whole, progressMark)
	_, _ = io.WriteString(p.stream, rest) // fails only if the visitor has left
}
