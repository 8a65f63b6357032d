package released

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"billet/client"
)

// ExportFile holds an admin's export, as jsonl or csv, of the stored data beside it.
func ExportFile(format string) string { return "export." + format }

// exportRecords are the lines of an export, as fields by name. Each is filed
// under what identifies it, since the order of an export is not promised.
type exportRecords map[string]map[string]any

// checkExport exports everything, and compares that with the release's own export.
func checkExport(t *testing.T, d *Deployment, format string, releasedExport []byte, ignored ...string) {
	admin, err := d.Admin()
	must(t, err)
	var export bytes.Buffer
	must(t, admin.Export(t.Context(), &export, client.ExportOptions{Format: format}))

	read := readJSONLines
	if format == "csv" {
		read = readCSV
	}
	released, today := read(t, releasedExport), read(t, export.Bytes())
	// An export may gain types of record.
	hadType := map[any]bool{}
	for _, record := range released {
		hadType[record["type"]] = true
	}
	maps.DeleteFunc(today, func(_ string, record map[string]any) bool { return !hadType[record["type"]] })
	if len(released) == 0 || len(today) != len(released) {
		t.Errorf("the export has %d records, and the release's has %d", len(today), len(released))
	}
	for name, record := range released {
		if today[name] == nil {
			t.Errorf("the export lacks %s", name)
			continue
		}
		for _, difference := range differences("", record, today[name], ignored) {
			t.Errorf("in the export of %s, %s", name, difference)
		}
	}
}

// readJSONLines leaves out the first and last lines, which describe the file.
func readJSONLines(t *testing.T, export []byte) exportRecords {
	identifyingFields := map[any][]string{
		"link": {"domain", "key"}, "clicks": {"domain", "key", "day"}, "domain": {"host"}, "block": {"host", "path_prefix"}, "token": {"id"},
		"webhook": {"id"}, "revision": {"of", "version"},
	}
	records := exportRecords{}
	for _, line := range lines(export) {
		var record map[string]any
		must(t, json.Unmarshal([]byte(line), &record))
		if fields, known := identifyingFields[record["type"]]; known {
			records.add(t, record, append([]string{"type"}, fields...))
		}
	}
	return records
}

func readCSV(t *testing.T, export []byte) exportRecords {
	// The first release lacked the byte order mark, so Excel garbled its accents. That is the one difference allowed.
	rows, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(export, []byte("\ufeff")))).ReadAll()
	must(t, err)
	records := exportRecords{}
	for _, row := range rows[1:] {
		record := map[string]any{}
		for i, column := range rows[0] {
			record[column] = row[i]
		}
		records.add(t, record, []string{"short_url"})
	}
	return records
}

func (records exportRecords) add(t *testing.T, record map[string]any, identifyingFields []string) {
	var parts []string
	for _, field := range identifyingFields {
		parts = append(parts, fmt.Sprintf("%s=%v", field, record[field]))
	}
	name := strings.Join(parts, " ")
	if records[name] != nil {
		t.Errorf("an export has %s twice", name)
	}
	records[name] = record
}
