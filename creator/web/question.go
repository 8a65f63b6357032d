package web

import (
	"net/url"
	"strings"

	"billet/internal/link"
)

// question stops a form until the person has decided something. It is returned as an error.
type question struct {
	code        link.Code // gives the page's status
	Title, Text string
	// Differences compares what was typed with a link as it is now.
	Differences []difference
	Answers     []answer
	Look        choice // a page that helps to decide; zero for none
}

func (q *question) Error() string { return q.Title }

type difference struct{ Label, Typed, Stored string }

// answer is a button that sends the form again, with one more value.
type answer struct {
	Name, Value, Label string
	Destroys           bool
}

// differenceIn words one setting's two values as their control does.
func differenceIn(f settingField, typed, stored string) difference {
	shown := func(value string) string {
		f.Value = value
		return f.Shown()
	}
	return difference{f.Label, shown(typed), shown(stored)}
}

const (
	// chosenURLField is the name of the answers to a question about a URL.
	chosenURLField = "chosen_url"
	// checkedURLField remembers that answer, in case the form is shown again.
	checkedURLField = "checked_url"
)

// takeChosenURL puts the answer to a question about the URL into the form's own field.
func takeChosenURL(typed url.Values) {
	if chosen := typed.Get(chosenURLField); chosen != "" {
		typed.Set("url", chosen)
		typed.Set(checkedURLField, chosen)
	}
}

// askAboutSlip returns a question if the form's URL looks mistyped, and the person has not said that it is right.
func (rq request) askAboutSlip(typed url.Values) error {
	address := typed.Get("url")
	slip, found := link.FindSlip(address)
	if !found || address == typed.Get(checkedURLField) {
		return nil
	}
	q := &question{code: link.Invalid, Title: "Is this URL right?", Text: "It " + slip.Problem + "."}
	for _, mend := range slip.Mends {
		q.Answers = append(q.Answers, answer{Name: chosenURLField, Value: mend, Label: "Use " + mend})
	}
	if _, err := rq.Site.Schemes.Target(address); err == nil {
		q.Answers = append(q.Answers, answer{Name: chosenURLField, Value: address, Label: "Keep it as typed"})
	} else if len(q.Answers) == 0 {
		return err
	}
	return q
}

// bare leaves out the scheme, which says little in a list.
func bare(address string) string {
	return strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://")
}
