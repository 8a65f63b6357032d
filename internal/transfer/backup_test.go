package transfer_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"billet/internal/link"
	"billet/internal/transfer"
	"billet/internal/transfer/importfile"
)

// readFormat1Backup returns format 1 as it lies on users' disks, so the file must never be edited.
func readFormat1Backup(t *testing.T) string {
	t.Helper()
	file, err := os.ReadFile("testdata/format-1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return string(file)
}

func TestABackupInFormat1IsReadAndWrittenAgainUnchanged(t *testing.T) {
	backup := readFormat1Backup(t)
	var rewritten strings.Builder
	writer := transfer.NewWriter(&rewritten, transfer.JSONLines, link.Base{})
	for record, err := range importfile.Read(strings.NewReader(backup), importfile.Options{}) {
		if err != nil || record.Err != nil {
			t.Fatal(err, record.Err)
		}
		if err := writeRecord(writer, record); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Finish(); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(backup, rewritten.String()); diff != "" {
		t.Error(diff)
	}
}

func writeRecord(writer *transfer.Writer, record transfer.Record) error {
	if record.Link == nil {
		return writer.Site(record.SiteRecord)
	}
	exported := *record.Link
	exported.Clicks = exported.ImportedClicks + transfer.SumClicks(exported.History)
	return writer.Link(exported)
}

func TestABackupThatIsCutShortAnywhereIsReported(t *testing.T) {
	backup := readFormat1Backup(t)
	// The last byte is a line ending, without which the backup is still whole.
	for length := 1; length < len(backup)-1; length++ {
		if !reportsDamage(t, backup[:length]) {
			t.Fatalf("its first %d bytes pass for a whole export", length)
		}
	}
}

func TestABackupThatLacksALineIsReported(t *testing.T) {
	backup := readFormat1Backup(t)
	// Leaving out the first line is how a user imports only a part of an export.
	_, afterFirstLine, _ := strings.Cut(backup, "\n")
	for line := range strings.Lines(afterFirstLine) {
		if !reportsDamage(t, strings.Replace(backup, line, "", 1)) {
			t.Errorf("it passes without %s", line)
		}
	}
}

func TestABackupWithAnImpossibleValueIsReported(t *testing.T) {
	backup := readFormat1Backup(t)
	for _, edit := range []struct{ before, after string }{
		{`"hour":9`, `"hour":24`},
		{`"day":"2026-02-01"`, `"day":"2999-01-01"`}, // in the future
		{`"day":"2026-02-01"`, `"day":"2026-01-31"`}, // not after the day before
		{`"day":"2026-01-31"`, `"day":"1970-01-02"`},
		{`"t.co":2`, `"t.co":9`},      // more than the day's clicks
		{`"clicks":14`, `"clicks":1`}, // fewer than its days have
		{`"key_origin":"custom"`, `"key_origin":"other"`},
		{`"forward_query"`, `"forward"`},
		{`"disabled_by":"admin"`, `"disabled_by":"x"`},
	} {
		if !reportsDamage(t, strings.Replace(backup, edit.before, edit.after, 1)) {
			t.Errorf("it passes with %s", edit.after)
		}
	}
}

// reportsDamage reads a changed copy of the backup, and returns whether that gave an
// error. It also checks that the link with a history never arrives with only part of it.
func reportsDamage(t *testing.T, file string) bool {
	t.Helper()
	for record, err := range importfile.Read(strings.NewReader(file), importfile.Options{}) {
		if err != nil || record.Err != nil {
			return true
		}
		if record.Link != nil && record.Link.Key == "sale" && len(record.Link.History) != 2 {
			t.Errorf("a link came with %d of its 2 days", len(record.Link.History))
		}
	}
	return false
}
