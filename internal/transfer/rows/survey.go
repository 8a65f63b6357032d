package rows

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"billet/internal/link"
	"billet/internal/transfer/dates"
)

// Question stops an import until the user has said what some columns hold.
type Question struct {
	refusal *link.Error
	// Answers are choices, each of the form HEADING=FIELD, that would settle it.
	Answers []string
}

func (q *Question) Error() string { return q.refusal.Error() }
func (q *Question) Unwrap() error { return q.refusal }

// Survey watches a file's rows for what an import must not guess: columns that it does not
// know and that hold URLs or dates, and several columns that could hold one field.
type Survey struct {
	unmatched []Choice // those that no row has had a column for
	first     []Row    // for a preview
	latest    *Columns
	ambiguous *Columns // the first that had rivals
	hasTarget bool
	unknowns  []*unknownColumn
}

// unknownColumn counts what has been seen in a column that has no meaning.
type unknownColumn struct {
	name, quoted        string
	filled, urls, dates int
}

// holds is empty unless the column may matter. One URL among many notes is only a note.
func (u *unknownColumn) holds() string {
	const rare = 10
	switch {
	case u.urls > 0 && u.urls*rare >= u.filled:
		return "URLs"
	case u.dates > 0 && u.dates*rare >= u.filled:
		return "dates"
	}
	return ""
}

// NewSurvey starts on a file.
func NewSurvey(choices []Choice) *Survey { return &Survey{unmatched: slices.Clone(choices)} }

var (
	// wholeURL is stricter than a target's check, since a word such as report.pdf is no reason to ask.
	wholeURL = regexp.MustCompile(`(?i)^([a-z][a-z0-9+.-]*://\S|(www\.|[\pL\pN.-]+\.\pL{2,}/|/[\pL\pN])\S*$)`)
	// dayNumber is a spreadsheet's date under a timeHeading, and otherwise more likely an amount or an id.
	dayNumber   = regexp.MustCompile(`^(\d{5}([.,]\d+)?|\d{8})$`)
	timeHeading = regexp.MustCompile(`(?i)date|time|expir|until|valid|start|end|stop|live|launch`)
)

// Observe takes the next row, and reports whether later rows could still raise a question.
func (s *Survey) Observe(row Row) (needsMore bool) {
	const previewRows = 5
	c := row.columns
	if c == nil {
		return false
	}
	if len(s.first) < previewRows {
		s.first = append(s.first, row)
	}
	s.ObserveColumns(c)
	for column, state := range c.states {
		if state == unknown && !c.isFromAPI {
			needsMore = true
			s.observeCell(row, column)
		}
	}
	return needsMore || len(s.unmatched) > 0 || s.ambiguous != nil
}

// ObserveColumns takes a header, under which there may be no row that can be read.
func (s *Survey) ObserveColumns(c *Columns) {
	if c == s.latest {
		return
	}
	s.latest, s.hasTarget = c, s.hasTarget || c.has(fieldTarget)
	s.unmatched = slices.DeleteFunc(s.unmatched, func(choice Choice) bool { return c.columnsNamed(choice.column) != nil })
	if s.ambiguous == nil && slices.ContainsFunc(c.rivals[:], func(columns []int) bool { return columns != nil }) {
		s.ambiguous = c
	}
}

func (s *Survey) observeCell(row Row, column int) {
	const maxUnknowns = 1000 // each JSON object may have other members
	text := strings.TrimSpace(row.cellAt(column))
	if text == "" || text == "0" || meansNone(text) || row.Err != nil && row.columns.has(fieldTarget) {
		return
	}
	u := s.unknown(row.columns.nameForChoice(column))
	if u == nil {
		u = &unknownColumn{name: row.columns.nameForChoice(column), quoted: row.columns.quote(column)}
		if len(s.unknowns) < maxUnknowns {
			s.unknowns = append(s.unknowns, u)
		}
	}
	u.filled++
	if row.hyperlinks[column] != "" || wholeURL.MatchString(text) {
		u.urls++
	} else if dates.Resembles(text) && (!dayNumber.MatchString(text) || timeHeading.MatchString(u.name)) {
		u.dates++
	}
}

func (s *Survey) unknown(name string) *unknownColumn {
	if i := slices.IndexFunc(s.unknowns, func(u *unknownColumn) bool { return u.name == name }); i >= 0 {
		return s.unknowns[i]
	}
	return nil
}

// Err says why the rows so far cannot be imported. It is a *Question if a choice would help.
func (s *Survey) Err() error {
	const maxDoubts = 8
	if len(s.unmatched) > 0 {
		return s.errUnmatched()
	}
	doubts, answers := s.rivalries()
	for _, u := range s.unknowns {
		what := u.holds()
		if what == "" || len(doubts) >= maxDoubts {
			continue
		}
		doubt := u.quoted + " holds " + what
		if what == "URLs" && s.latest.has(fieldTarget) {
			doubt += ", beside the targets in " + s.latest.quote(s.latest.Target())
		}
		doubts = append(doubts, doubt)
		if what == "URLs" && !s.hasTarget && s.countHoldingURLs() == 1 {
			answers = append(answers, u.name+"=url")
		} else {
			answers = append(answers, u.name+"=FIELD")
		}
	}
	// An object without a target is a bad row, since the next may have one.
	if s.latest != nil && !s.hasTarget && (!s.latest.isJSON || len(doubts) > 0) {
		if doubts = append([]string{"no column is named url, long url, target or destination"}, doubts...); len(answers) == 0 {
			answers = []string{"HEADING=url"}
		}
	}
	if len(doubts) == 0 {
		return nil
	}
	// This is longer than link.Refuse allows, and bounded by maxDoubts.
	message := strings.Join(doubts, "; ") + "; say what to read or to ignore"
	return &Question{&link.Error{Code: link.Invalid, Field: "column", Message: message}, answers}
}

func (s *Survey) countHoldingURLs() (count int) {
	for _, u := range s.unknowns {
		if u.holds() == "URLs" {
			count++
		}
	}
	return count
}

func (s *Survey) rivalries() (doubts, answers []string) {
	const maxRivals = 4
	if s.ambiguous == nil {
		return nil, nil
	}
	for f, columns := range s.ambiguous.rivals {
		var names []string
		for _, column := range columns[:min(len(columns), maxRivals)] {
			names = append(names, s.ambiguous.quote(column))
		}
		if names != nil {
			doubts = append(doubts, fmt.Sprintf("%s could each be the link's %s", strings.Join(names, " and "), fields[f].label))
			answers = append(answers, s.ambiguous.nameForChoice(columns[0])+"="+fields[f].label)
		}
	}
	return doubts, answers
}

func (s *Survey) errUnmatched() error {
	if s.latest == nil {
		return link.Refuse(link.Invalid, "column", "this file has no columns to choose for")
	}
	var names []string
	for column := range s.latest.Names {
		names = append(names, s.latest.quote(column))
	}
	return link.Refuse(link.Invalid, "column", "%.40q is none of the file's columns, which are %s", s.unmatched[0].column, strings.Join(names, ", "))
}

// Column is one of a file's columns, for a person to look at.
type Column struct {
	Heading string
	Name    string // for a choice
	Field   string // or Ignore; empty if there is a question about it
	Cells   []string
}

// Preview returns the columns of the first row, each with its first cells.
func (s *Survey) Preview() (preview []Column) {
	if len(s.first) == 0 || s.first[0].columns.areFixed {
		return nil
	}
	c := s.first[0].columns
	for column, heading := range c.Names {
		shown := Column{Heading: heading, Name: c.nameForChoice(column), Field: Ignore}
		if f := slices.Index(c.index[:], column); f >= 0 {
			shown.Field = fields[f].label
		}
		if u := s.unknown(shown.Name); u != nil && u.holds() != "" || slices.Contains(slices.Concat(c.rivals[:]...), column) {
			shown.Field = ""
		}
		for _, row := range s.first {
			own := column
			if c.isJSON {
				own = slices.Index(row.columns.Names, heading)
			}
			shown.Cells = append(shown.Cells, cmp.Or(row.hyperlinks[own], row.cellAt(own)))
		}
		if heading != "" || shown.Field != Ignore || strings.Join(shown.Cells, "") != "" {
			preview = append(preview, shown)
		}
	}
	return preview
}
