package web

import (
	"strings"

	"billet/internal/link"
)

// question stops a form until the person has decided something. It is returned as an error.
type question struct {
	code        link.Code // gives the page's status
	Title, Text string
	Subject     string // what was typed, if the question is about one value
	// Differences compares what was typed with a link as it is now.
	Differences []difference
	Answers     []answer
	Look        choice // a page that helps to decide, which opens beside the form; zero for none
	Leave       choice // a way out that gives up the form; zero for none
}

func (q *question) Error() string { return q.Title }

// difference is one field's two values, in words.
type difference struct {
	Label, Typed, Stored    string
	name, storedFingerprint string
}

// answer is a button that sends the form again, with one more value.
type answer struct {
	Name, Value, Label string
	Action             string // unless it is empty, where the form goes instead
	Destroys           bool
}

// differenceIn words one field's two values as its control does.
func differenceIn(f field, typed, stored string) difference {
	shown := func(value string) string {
		f.Value = value
		return f.Shown()
	}
	return difference{Label: f.Label, Typed: shown(typed), Stored: shown(stored), name: f.Name}
}

// bare leaves out the scheme, which says little in a list.
func bare(address string) string {
	return strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://")
}
