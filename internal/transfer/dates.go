package transfer

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
)

// DateOrder says how to read a date such as 03/04/24.
type DateOrder string

// The orders. With none, a date must settle it, or the file's other dates.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd"
)

var (
	clockShape   = regexp.MustCompile(`(?:^|[\st,])(?:at )?(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:([ap])\.?m\.?)? ?(z|utc|gmt)? ?(?:([+-])(\d\d?)(?::?(\d\d))?)?(?: utc| \(.*\))?`)
	threeNumbers = regexp.MustCompile(`^(\d{1,4})([-/.]) ?(\d\d?)[-/.] ?(\d{1,4})\.?$`)
	dateWord     = regexp.MustCompile(`(\d+)(?:st|nd|rd|th)?|[^\d\s,./-]+`)
	plainNumber  = regexp.MustCompile(`^(\d+)([.,]\d+)?$`)
)

// dates reads the times of one file.
type dates struct {
	given DateOrder
	zone  *time.Location

	// proofs holds a date for each order that the file has been seen to use.
	proofs    map[DateOrder]string
	ambiguous string // the first date that needed one
	guessed   bool
}

// split takes the clock out of a time. The match is nil if there is none.
func split(text string) (date string, clock []string) {
	text = strings.Join(strings.Fields(strings.ToLower(text)), " ")
	clock = clockShape.FindStringSubmatch(text)
	if clock != nil {
		text = strings.Replace(text, clock[0], " ", 1)
	}
	return strings.Trim(text, " ,"), clock
}

// numbers reads a date of three numbers, and says which orders it can be in.
func numbers(date string) (n [3]int, orders []DateOrder) {
	m := threeNumbers.FindStringSubmatch(date)
	if m == nil {
		return n, nil
	}
	n = [3]int{atoi(m[1]), atoi(m[3]), atoi(m[4])}
	switch {
	case len(m[1]) > 2:
		return n, []DateOrder{YearFirst}
	case n[1] > 12:
		return n, []DateOrder{MonthFirst}
	case m[2] == "-" && len(m[4]) <= 2:
		return n, []DateOrder{DayFirst, YearFirst, MonthFirst}
	case n[0] > 12 || m[2] == ".": // no country puts the month first with dots
		return n, []DateOrder{DayFirst}
	}
	return n, []DateOrder{DayFirst, MonthFirst}
}

// learn notes what a cell shows of the file's order. It reports whether the cell
// is ambiguous, and the rows after it should be seen first.
func (d *dates) learn(text string, line int) bool {
	if d.given != "" || len(text) < 6 || text[4] == '-' && !strings.ContainsAny(text[:4], "-/.") {
		return false
	}
	date, _ := split(text)
	n, orders := numbers(date)
	if len(orders) == 1 && orders[0] != YearFirst && max(n[0], n[1]) > 12 && d.proofs[orders[0]] == "" {
		if d.proofs == nil {
			d.proofs = map[DateOrder]string{}
		}
		d.proofs[orders[0]] = fmt.Sprintf("%s on line %d", date, line)
	}
	if len(orders) != 2 || n[0] == n[1] {
		return false
	}
	d.ambiguous = cmp.Or(d.ambiguous, date)
	return !d.guessed
}

// learnt is the one order that the file has shown, if it has.
func (d *dates) learnt() DateOrder {
	for order := range d.proofs {
		if len(d.proofs) == 1 {
			return order
		}
	}
	return ""
}

// guess says, once, that ambiguous dates are being read as the others are.
func (d *dates) guess() string {
	if d.guessed || d.ambiguous == "" || d.learnt() == "" {
		return ""
	}
	d.guessed = true
	first := map[DateOrder]string{DayFirst: "day", MonthFirst: "month"}[d.learnt()]
	return fmt.Sprintf("%s is ambiguous; such dates are read %s first, as %s must be", d.ambiguous, first, d.proofs[d.learnt()])
}

func (d *dates) parse(text string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, nil
	}
	if t, ok := d.fromNumber(text); ok {
		return t, nil
	}
	date, clock := split(text)
	if date == "0000-00-00" { // MySQL's none
		return time.Time{}, nil
	}
	year, month, day := inWords(date)
	if n, orders := numbers(date); orders != nil {
		order := orders[0]
		switch {
		case order == YearFirst:
		case d.given != "":
			order = d.given
		case len(orders) == 2 && d.learnt() != "":
			order = d.learnt()
		case len(orders) == 3:
			return time.Time{}, badRow("%.40q is ambiguous; say where its year is", text).Because(link.AmbiguousYear)
		case len(orders) == 2 && n[0] != n[1]:
			return time.Time{}, badRow("%.40q is ambiguous; say whether the day or the month is first", text).Because(link.AmbiguousDayAndMonth)
		}
		at := func(letter string) int { return n[strings.Index(string(order), letter)] }
		year, month, day = at("y"), at("m"), at("d")
	}
	if t, ok := d.moment(year, month, day, clock); ok {
		return t, nil
	}
	if d.given != "" && threeNumbers.MatchString(date) {
		return time.Time{}, fmt.Errorf("%.40q is no date in the order %s", text, d.given)
	}
	return time.Time{}, fmt.Errorf("%.60q is not a date such as 2024-03-01, 1 Mar 2024 or 2024-03-01 09:30:00 +01:00", text)
}

// fromNumber reads a spreadsheet's day number, 20240301, or Unix seconds or milliseconds.
// Their ranges, over the years in which there have been links, do not overlap.
func (d *dates) fromNumber(text string) (time.Time, bool) {
	m := plainNumber.FindStringSubmatch(text)
	if m == nil {
		return time.Time{}, false
	}
	n, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64) // too large a number fits no case
	switch {
	case n == 0:
		return time.Time{}, true
	case 30_000 <= n && n < 80_000:
		return time.Date(1899, time.December, 30+int(n), 0, 0, int(math.Round((n-math.Floor(n))*86400)), 0, d.zone), true
	case len(text) == 8 && m[2] == "":
		return d.moment(int(n)/10000, int(n)/100%100, int(n)%100, nil)
	case 5e8 <= n && n < 5e9:
		return time.UnixMilli(int64(math.Round(n * 1000))), true
	case 5e11 <= n && n < 5e12:
		return time.UnixMilli(int64(n)), true
	}
	return time.Time{}, false
}

// inWords reads a date that names its month in English. It gives zeros for anything else.
func inWords(date string) (year, month, day int) {
	var found []string
	for _, m := range dateWord.FindAllStringSubmatch(date, -1) {
		starts := func(name string) bool { return len(m[0]) >= 3 && strings.HasPrefix(name, m[0]) }
		named := slices.IndexFunc(strings.Fields("january february march april may june july august september october november december"), starts)
		switch {
		case m[1] != "":
			found = append(found, m[1])
		case named >= 0 && month == 0:
			month = named + 1
		case m[0] != "of" && !slices.ContainsFunc(strings.Fields("monday tuesday wednesday thursday friday saturday sunday"), starts):
			return 0, 0, 0 // perhaps a zone such as IST, which has three meanings
		}
	}
	switch {
	case len(found) != 2:
		return 0, 0, 0
	case len(found[0]) == 4:
		return atoi(found[0]), month, atoi(found[1])
	}
	return atoi(found[1]), month, atoi(found[0])
}

// moment checks a date, and puts it together with a match of clockShape, if there is one.
func (d *dates) moment(year, month, day int, clock []string) (time.Time, bool) {
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	if clock == nil {
		clock = make([]string, clockShape.NumSubexp()+1)
	}
	hour, minute, second, half, zone := atoi(clock[1]), atoi(clock[2]), atoi(clock[3]), clock[5], d.zone
	valid := year >= 1970 && 1 <= month && month <= 12 && time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() == day &&
		hour < 24 && minute < 60 && second < 60 && (half == "" || 1 <= hour && hour <= 12) && atoi(clock[8]) < 15 && atoi(clock[9]) < 60
	if half != "" {
		hour = hour%12 + 12*strings.Index("ap", half)
	}
	if offset := atoi(clock[7]+"1") * (atoi(clock[8])*60 + atoi(clock[9])) * 60; clock[6]+clock[7] != "" {
		zone = time.FixedZone("", offset)
	}
	return time.Date(year, time.Month(month), day, hour, minute, second, atoi((clock[4] + "000000000")[:9]), zone), valid
}

// atoi is for digits that a pattern has matched. It gives 0 for none.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
