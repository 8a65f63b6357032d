package transfer

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

// readJSONLines reads the lines of Billet's own export by their type, and any
// other object by the names of its members.
func (r *reader) readJSONLines() error {
	var export exportCheck
	return r.emitRows(func() (row, error) { return r.nextJSONRow(&export) })
}

func (r *reader) nextJSONRow(export *exportCheck) (row, error) {
	for {
		next, err := r.lines.nextNotBlank()
		if errors.Is(err, io.EOF) && export.isOpen() {
			return row{}, export.errCutShort()
		}
		if err != nil {
			return row{}, err
		}
		switch kind := typeOfLine(next); kind {
		case typeExport:
			err = export.begin(next)
		case typeEnd:
			err = export.end(next)
		case typeClicks, typePart:
			// A link reads its own lines of clicks, so this one is left over.
			return failedRow(Location{Line: next.number}, rowError("these clicks follow no link that has room for them")), nil
		case typeRevision:
			return failedRow(Location{Line: next.number}, rowError("this version follows no link")), nil
		default:
			export.records++
			return r.recordRow(next, kind)
		}
		if err != nil {
			return row{}, err
		}
	}
}

// typeOfLine returns typeForeign for anything but a line of Billet's own export.
func typeOfLine(l line) lineType {
	var object typed
	if json.Unmarshal([]byte(l.text), &object) != nil {
		return typeForeign
	}
	switch object.Type {
	case typeExport, typeEnd, typeLink, typeClicks, typePart, typeRevision, typeToken, typeDomain, typeBlock, typeWebhook,
		typePerson, typeAbuseReport, typeSiteChange:
		return object.Type
	default:
		return typeForeign
	}
}

// exportCheck makes sure that each export in a file has its last line and all of its records.
type exportCheck struct {
	firstLine int // of the export that is being read; 0 outside one
	records   int
}

func (e *exportCheck) isOpen() bool { return e.firstLine > 0 }

func (e *exportCheck) errCutShort() error {
	return fileError("the export that begins on line %d has no last line, so it was cut short and lacks links; export again", e.firstLine)
}

func (e *exportCheck) begin(l line) error {
	if e.isOpen() {
		return e.errCutShort()
	}
	// Unknown members are allowed here, so that a later format is refused by its number.
	var start startLine
	if json.Unmarshal([]byte(l.text), &start) != nil || start.Format < 1 {
		return fileError("line %d begins an export, but its format is not a number from 1 up", l.number)
	}
	if start.Format != formatVersion {
		return fileError("it is in format %d and this Billet reads only %d, so import it into a newer one", start.Format, formatVersion)
	}
	*e = exportCheck{firstLine: l.number}
	return nil
}

func (e *exportCheck) end(l line) error {
	var end endLine
	err := decodeLine(l, &end)
	lacksRecords := e.isOpen() && e.records < end.Records
	if err != nil || lacksRecords {
		return fileError("the export had %d records, and only %d are left; if that is meant, remove its first line", end.Records, e.records)
	}
	e.firstLine = 0
	return nil
}

// decodeLine refuses what encoding/json would silently change or drop: invalid UTF-8 and unknown members.
func decodeLine[T exportLine](l line, into *T) error {
	if !utf8.ValidString(l.text) {
		return errRowNotUTF8()
	}
	decoder := json.NewDecoder(strings.NewReader(l.text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// recordRow reads a line that holds a link or a SiteRecord.
func (r *reader) recordRow(l line, kind lineType) (row, error) {
	location := Location{Line: l.number}
	if l.tooLong {
		return failedRow(location, errRowTooLong()), nil
	}
	record := Record{Location: location}
	var err error
	switch kind {
	case typeLink:
		record.Link, err = r.readLinkWithHistory(l)
	case typeToken:
		var decoded tokenLine
		err = decodeLine(l, &decoded)
		record.Token = &decoded.Token
	case typeDomain:
		var decoded domainLine
		err = decodeLine(l, &decoded)
		record.Domain = &decoded.Domain
	case typeBlock:
		var decoded blockLine
		err = decodeLine(l, &decoded)
		record.Block = &decoded.Block
	case typeWebhook:
		var decoded webhookLine
		err = decodeLine(l, &decoded)
		record.Webhook = &decoded.Webhook
	case typePerson:
		var decoded personLine
		err = decodeLine(l, &decoded)
		record.Person = &decoded.Person
	case typeAbuseReport:
		var decoded abuseReportLine
		err = decodeLine(l, &decoded)
		record.AbuseReport = &decoded.AbuseReport
	case typeSiteChange:
		var decoded siteChangeLine
		err = decodeLine(l, &decoded)
		record.SiteChange = &decoded.SiteChange
	default:
		return r.objectRow(location, []byte(l.text))
	}
	if err != nil {
		return failedRow(location, rowError("%.300s", strings.TrimPrefix(err.Error(), "json: "))), nil
	}
	return row{decoded: &record}, nil
}
