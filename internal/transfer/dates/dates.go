// Package dates reads dates and times as people, spreadsheets and databases write them. It never guesses whether the day or the month is first.
package dates

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Parser reads the dates and times of one file. It remembers what the file
// has shown about the order of day and month: see order.go.
type Parser struct {
	GivenOrder Order          // the user's choice, if any
	Zone       *time.Location // for times that have no offset

	// proofs has, for each order, the first date that could be read in no other.
	proofs         map[Order]string
	firstAmbiguous string
	orderAnnounced bool
}

// calendarDate is a date that has not been checked yet. Its year may have two digits.
type calendarDate struct{ year, month, day int }

// Parse reads a date, with or without a time of day. It returns the zero time for
// the values with which databases say that there is none.
func (p *Parser) Parse(text string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, nil
	}
	if t, ok := p.parseNumber(text); ok {
		return t, nil
	}
	dateText, clock := cutTimeOfDay(text)
	if dateText == "0000-00-00" { // MySQL's missing date
		return time.Time{}, nil
	}
	var date calendarDate
	numeric, isNumeric := parseNumericDate(dateText)
	if isNumeric {
		order, err := p.orderFor(numeric, text)
		if err != nil {
			return time.Time{}, err
		}
		date = numeric.inOrder(order)
	} else {
		date = parseDateInWords(dateText)
	}
	if t, ok := p.combine(date, clock); ok {
		return t, nil
	}
	if isNumeric && p.GivenOrder != "" {
		return time.Time{}, fmt.Errorf("%.40q is no date in the order %s", text, p.GivenOrder)
	}
	return time.Time{}, fmt.Errorf("%.60q is not a date such as 2024-03-01, 1 Mar 2024 or 2024-03-01 09:30:00 +01:00", text)
}

// datePattern matches a date in numbers or in any language's words, whatever comes after it.
var datePattern = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(\d{4}|\d\d)|\d\d?\.? \pL+\.? \d{4})($|[\sT,])`)

// Resembles reports whether text is likely to be meant as a date, even one that Parse would refuse.
func Resembles(text string) bool {
	const longest = 80
	if len(text) > longest || !strings.ContainsAny(text, "0123456789") {
		return false
	}
	t, err := (&Parser{Zone: time.UTC}).Parse(text)
	return err == nil && !t.IsZero() || datePattern.MatchString(text)
}

var plainNumber = regexp.MustCompile(`^\d+([.,]\d+)?$`)

// parseNumber reads a date written as one number. The size of the number tells its
// kind, because the kinds do not overlap in the years that a link's dates can have.
func (p *Parser) parseNumber(text string) (time.Time, bool) {
	if !plainNumber.MatchString(text) {
		return time.Time{}, false
	}
	number, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64) // one that is too large is no date below
	switch {
	case number == 0:
		return time.Time{}, true
	case 30_000 <= number && number < 80_000: // a spreadsheet's days since 30 December 1899
		days, fraction := math.Modf(number)
		seconds := math.Round(fraction * (24 * 60 * 60))
		return time.Date(1899, time.December, 30+int(days), 0, 0, int(seconds), 0, p.Zone), true
	case len(text) == len("20240301") && !strings.ContainsAny(text, ".,"):
		return p.combine(calendarDate{year: atoi(text[:4]), month: atoi(text[4:6]), day: atoi(text[6:])}, timeOfDay{})
	case 5e8 <= number && number < 5e9: // Unix seconds
		return time.UnixMilli(int64(math.Round(number * 1000))), true
	case 5e11 <= number && number < 5e12: // Unix milliseconds
		return time.UnixMilli(int64(number)), true
	default:
		return time.Time{}, false
	}
}

// numberOrWord matches the parts of a date in words, and captures a number without its "th".
var numberOrWord = regexp.MustCompile(`(\d+)(?:st|nd|rd|th)?|[^\d\s,./-]+`)

// parseDateInWords reads lower-case text that names its month in English, such as
// "monday, 25th of march 2024". For anything else it returns an invalid date.
func parseDateInWords(text string) calendarDate {
	var numbers []string
	month := 0
	for _, match := range numberOrWord.FindAllStringSubmatch(text, -1) {
		word, number := match[0], match[1]
		switch {
		case number != "":
			numbers = append(numbers, number)
		case month == 0 && numberAmong(months, word) != 0:
			month = numberAmong(months, word)
		case word == "of", numberAmong(weekdays, word) != 0:
			// These add nothing to the date.
		default:
			// It may be a zone, which can be neither ignored nor trusted: IST has three meanings.
			return calendarDate{}
		}
	}
	if len(numbers) != 2 {
		return calendarDate{}
	}
	day, year := numbers[0], numbers[1]
	if len(day) == 4 {
		day, year = year, day
	}
	return calendarDate{year: atoi(year), month: month, day: atoi(day)}
}

const (
	months   = "january february march april may june july august september october november december"
	weekdays = "monday tuesday wednesday thursday friday saturday sunday"
)

// numberAmong returns which of the names a word stands for, counting from 1, or 0 for none. Three letters are enough.
func numberAmong(names, word string) int {
	return 1 + slices.IndexFunc(strings.Fields(names), func(name string) bool { return len(word) >= 3 && strings.HasPrefix(name, word) })
}

// timeOfDay is a time as it was written, not checked yet. The zero value is
// midnight in the file's zone.
type timeOfDay struct {
	hour, minute, second, nanosecond int
	amOrPM                           string // "a", "p", or empty on a 24-hour clock

	hasOffset, offsetIsNegative bool
	offsetHours, offsetMinutes  int
}

var timeOfDayPattern = regexp.MustCompile(`(?:^|[\st,])(?:at )?` +
	`(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?` +
	` ?(?:(?P<amOrPM>[ap])\.?m\.?)?` +
	` ?(?P<utc>z|utc|gmt)?` +
	` ?(?:(?P<sign>[+-])(?P<offsetHours>\d\d?)(?::?(?P<offsetMinutes>\d\d))?)?` +
	`(?: utc| \(.*\))?`) // Go and JavaScript print the zone's name after its offset

// cutTimeOfDay takes the time of day, if any, out of text. It returns the date that is left, in lower case.
func cutTimeOfDay(text string) (date string, clock timeOfDay) {
	text = strings.Join(strings.Fields(strings.ToLower(text)), " ")
	if match := timeOfDayPattern.FindStringSubmatch(text); match != nil {
		text = strings.Replace(text, match[0], " ", 1)
		group := func(name string) string { return match[timeOfDayPattern.SubexpIndex(name)] }
		nineDigitFraction := (group("fraction") + "000000000")[:9]
		clock = timeOfDay{
			hour:             atoi(group("hour")),
			minute:           atoi(group("minute")),
			second:           atoi(group("second")),
			nanosecond:       atoi(nineDigitFraction),
			amOrPM:           group("amOrPM"),
			hasOffset:        group("utc") != "" || group("sign") != "",
			offsetIsNegative: group("sign") == "-",
			offsetHours:      atoi(group("offsetHours")),
			offsetMinutes:    atoi(group("offsetMinutes")),
		}
	}
	return strings.Trim(text, " ,"), clock
}

func (t timeOfDay) isValid() bool {
	if t.amOrPM != "" && (t.hour < 1 || t.hour > 12) {
		return false
	}
	return t.hour < 24 && t.minute < 60 && t.second < 60 && t.offsetHours < 15 && t.offsetMinutes < 60
}

// zoneOr returns the zone of the time's own offset, or fallback if it has none.
func (t timeOfDay) zoneOr(fallback *time.Location) *time.Location {
	if !t.hasOffset {
		return fallback
	}
	seconds := (t.offsetHours*60 + t.offsetMinutes) * 60
	if t.offsetIsNegative {
		seconds = -seconds
	}
	return time.FixedZone("", seconds)
}

// combine makes a time of a date and a time of day. The result is false if either is invalid.
func (p *Parser) combine(date calendarDate, clock timeOfDay) (time.Time, bool) {
	year, month := date.year, time.Month(date.month)
	switch {
	case year < 70:
		year += 2000
	case year < 100:
		year += 1900
	}
	// time.Date would turn 30 February into a day in March.
	dayExists := time.Date(year, month, date.day, 0, 0, 0, 0, time.UTC).Day() == date.day
	if year < 1970 || month < time.January || month > time.December || !dayExists || !clock.isValid() {
		return time.Time{}, false
	}
	if clock.amOrPM != "" {
		clock.hour = clock.hour%12 + map[string]int{"p": 12}[clock.amOrPM]
	}
	return time.Date(year, month, date.day, clock.hour, clock.minute, clock.second, clock.nanosecond, clock.zoneOr(p.Zone)), true
}

// atoi reads digits that a pattern has already matched. It returns 0 for none.
func atoi(digits string) int {
	number, _ := strconv.Atoi(digits)
	return number
}
