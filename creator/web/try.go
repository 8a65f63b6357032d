package web

import (
	"fmt"
	"net/http"

	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/resolve"
)

// tryView is the form on a link's page that asks where a visitor would go, and its answer.
type tryView struct {
	Form         form
	Says, Target string // Says is empty until the form is sent
	Variants     []link.Variant
}

func (rq request) tryFields(l link.Link) []field {
	visitor := field{Name: "visitor", Label: "Visitor"}
	for _, sample := range resolve.SampleAgents() {
		visitor.Options = append(visitor.Options, option{sample.Name, sample.Label})
	}
	fields := []field{
		visitor,
		{Name: "language", Label: "Language", Hint: "Such as de-AT"},
		{Name: "country", Label: "Country", Hint: "Such as DE"},
		{Name: "query", Label: "Query", Hint: "Such as source=mail"},
	}
	if l.ForwardPath {
		fields = append(fields, field{Name: "path", Label: "Path after the key", Hint: "Such as guide/start"})
	}
	return append(fields, timeField("at", "When, if not now", rq.zone))
}

// try answers the form if the page's address has it.
func (rq request) try(l link.Link) tryView {
	typed := rq.r.URL.Query()
	view := tryView{Form: form{fields: rq.tryFields(l), values: typed}}
	if !typed.Has("visitor") {
		return view
	}
	trial := links.Trial{
		UserAgent: resolve.SampleAgentNamed(typed.Get("visitor")),
		Language:  typed.Get("language"), Country: typed.Get("country"), Query: typed.Get("query"), Path: typed.Get("path"),
	}
	var d links.Destination
	var err error
	if trial.At, err = readTime("at", typed.Get("at"), rq.zone); err == nil {
		d, err = rq.Editor.Try(rq.ctx, rq.caller, l.Ref, trial)
	}
	if err != nil {
		view.Form.refusal = rq.refusal(err)
		return view
	}
	view.Says, view.Target, view.Variants = destinationInWords(d), d.Target, d.Split
	return view
}

func destinationInWords(d links.Destination) string {
	if d.Target == "" {
		return fmt.Sprintf("This visitor gets %d %s.", d.Status, http.StatusText(d.Status))
	}
	why := "No rule matches."
	if d.Place.Rule > 0 {
		why = fmt.Sprintf("Rule %d matches.", d.Place.Rule)
	}
	switch d.Outcome {
	case resolve.Expired:
		return "The link has expired, so this visitor goes to:"
	case resolve.AskPassword:
		return why + " This visitor is asked for the password, and then goes to:"
	case resolve.AskToContinue:
		return why + " This visitor gets a page with a Continue button, which leads to:"
	}
	return why + " This visitor goes to:"
}
