package dates

import (
	"fmt"
	"regexp"
	"strings"

	"billet/internal/link"
)

// Order says how to read a date such as 03/04/24.
type Order string

// The orders. If none is given, each date must show its own, or the file's other dates must.
const (
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
	YearFirst  Order = "ymd"
)

// numericDate is a date written as three numbers, such as 03/04/24.
type numericDate struct {
	first, second, third int

	// order is the one that the date's own form implies, or empty if it is ambiguous.
	order Order
	// yearIsAmbiguous marks a date such as 24-03-25, whose year could be at either end.
	yearIsAmbiguous bool
}

var numericDatePattern = regexp.MustCompile(`^(\d{1,4})([-/.]) ?(\d\d?)[-/.] ?(\d{1,4})\.?$`)

func parseNumericDate(text string) (numericDate, bool) {
	match := numericDatePattern.FindStringSubmatch(text)
	if match == nil {
		return numericDate{}, false
	}
	first, separator, second, third := match[1], match[2], match[3], match[4]
	date := numericDate{first: atoi(first), second: atoi(second), third: atoi(third)}
	switch {
	case len(first) > 2:
		date.order = YearFirst
	case date.second > 12:
		date.order = MonthFirst
	case separator == "-" && len(third) <= 2:
		date.yearIsAmbiguous = true
	case date.first > 12, separator == ".": // no country puts the month first with dots
		date.order = DayFirst
	}
	return date, true
}

// dayAndMonthAreAmbiguous is true for 03/04/2024. It is false for 04/04/2024, which is the same day in either order.
func (d numericDate) dayAndMonthAreAmbiguous() bool {
	return d.order == "" && !d.yearIsAmbiguous && d.first != d.second
}

// provesOrder reports whether the date shows the order of its file's other dates,
// because one of its numbers is too large for a month.
func (d numericDate) provesOrder() bool {
	return (d.order == DayFirst || d.order == MonthFirst) && max(d.first, d.second) > 12
}

func (d numericDate) inOrder(order Order) calendarDate {
	switch order {
	case YearFirst:
		return calendarDate{year: d.first, month: d.second, day: d.third}
	case MonthFirst:
		return calendarDate{month: d.first, day: d.second, year: d.third}
	default:
		return calendarDate{day: d.first, month: d.second, year: d.third}
	}
}

// orderFor chooses the order in which to read a date, and refuses to guess. The
// cell's text is for the message.
func (p *Parser) orderFor(date numericDate, text string) (Order, error) {
	switch {
	case date.order == YearFirst:
		return YearFirst, nil
	case p.GivenOrder != "":
		return p.GivenOrder, nil
	case date.order != "":
		return date.order, nil
	case date.yearIsAmbiguous:
		return "", link.Refuse(link.Invalid, "", "%.40q is ambiguous; say where its year is", text).Because(link.AmbiguousYear)
	case !date.dayAndMonthAreAmbiguous():
		return DayFirst, nil // either order gives the same day
	case p.inferredOrder() != "":
		return p.inferredOrder(), nil
	default:
		return "", link.Refuse(link.Invalid, "", "%.40q is ambiguous; say whether the day or the month is first", text).Because(link.AmbiguousDayAndMonth)
	}
}

// Observe notes what a cell shows about the order of the file's dates. It reports
// whether the cell is ambiguous, so that later rows should be observed before it is parsed.
func (p *Parser) Observe(text string, lineNumber int) (needsMoreDates bool) {
	// Most cells are empty or ISO dates, and are not worth the patterns below.
	if p.GivenOrder != "" || len(text) < len("1/2/24") || startsLikeISODate(text) {
		return false
	}
	dateText, _ := cutTimeOfDay(text)
	date, ok := parseNumericDate(dateText)
	if !ok {
		return false
	}
	if date.provesOrder() && p.proofs[date.order] == "" {
		if p.proofs == nil {
			p.proofs = map[Order]string{}
		}
		p.proofs[date.order] = fmt.Sprintf("%s on line %d", dateText, lineNumber)
	}
	if !date.dayAndMonthAreAmbiguous() {
		return false
	}
	if p.firstAmbiguous == "" {
		p.firstAmbiguous = dateText
	}
	return !p.orderAnnounced
}

// startsLikeISODate reports whether text, of at least five bytes, begins like 2024-.
func startsLikeISODate(text string) bool {
	return text[4] == '-' && !strings.ContainsAny(text[:4], "-/.")
}

// inferredOrder returns the order that the file's dates have proved. It is empty
// if they have proved none, or both.
func (p *Parser) inferredOrder() Order {
	dayFirst, monthFirst := p.proofs[DayFirst] != "", p.proofs[MonthFirst] != ""
	switch {
	case dayFirst && !monthFirst:
		return DayFirst
	case monthFirst && !dayFirst:
		return MonthFirst
	default:
		return ""
	}
}

// AnnounceInferredOrder returns a note for the user the first time that an
// ambiguous date will be read in the inferred order. Otherwise it returns "".
func (p *Parser) AnnounceInferredOrder() string {
	order := p.inferredOrder()
	if p.orderAnnounced || p.firstAmbiguous == "" || order == "" {
		return ""
	}
	p.orderAnnounced = true
	firstPart := "day"
	if order == MonthFirst {
		firstPart = "month"
	}
	return fmt.Sprintf("%s is ambiguous; such dates are read %s first, as %s must be", p.firstAmbiguous, firstPart, p.proofs[order])
}
