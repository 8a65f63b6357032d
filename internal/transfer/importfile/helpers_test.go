package importfile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"billet/internal/link"
	"billet/internal/transfer"
)

// summarize reads a file, and returns a line of text for each link, bad row and
// final error. Notes are left out.
func summarize(file io.Reader, options Options) []string {
	if options.Zone == nil {
		options.Zone = time.UTC
	}
	if options.Prefix == "" {
		options.Prefix = "/"
	}
	var summary []string
	for record, err := range Read(file, options) {
		switch {
		case err != nil:
			summary = append(summary, "stop: "+err.Error())
		case record.Err != nil:
			summary = append(summary, fmt.Sprintf("line %d: %s", record.Line, record.Err))
		case record.Link != nil:
			summary = append(summary, summarizeLink(record))
		case record.Warning != "":
			summary = append(summary, "warning: "+record.Warning)
		}
	}
	return summary
}

// summarizeLink returns "domain/key > target", and then name=value for each field that is set.
func summarizeLink(record transfer.Record) string {
	l := record.Link
	text := l.String() + " > " + l.URL
	add := func(name, value string) {
		if value != "" {
			text += " " + name + "=" + value
		}
	}
	add("title", l.Title)
	add("tags", strings.Join(l.Tags, "+"))
	add("created", formatTime(l.CreatedAt))
	add("expires", formatTime(l.ExpiresAt))
	if l.ImportedClicks != 0 {
		add("clicks", strconv.FormatInt(l.ImportedClicks, 10))
	}
	if l.Status != 0 && l.Status != link.DefaultStatus {
		add("status", strconv.Itoa(l.Status))
	}
	add("disabled", string(l.Disabled))
	add("owner", l.Owner)
	add("warning", record.Warning)
	return text
}

// expectRead checks the lines that summarize returns for a file. A wanted line that
// ends in … is a prefix. A small file is also read a byte at a time, as a slow
// upload arrives.
func expectRead(t *testing.T, options Options, file string, want ...string) {
	t.Helper()
	readers := []io.Reader{strings.NewReader(file)}
	if len(file) <= 10_000 {
		readers = append(readers, iotest.OneByteReader(strings.NewReader(file)))
	}
	for _, reader := range readers {
		got := summarize(reader, options)
		for i := range min(len(got), len(want)) {
			prefix, isPrefix := strings.CutSuffix(want[i], "…")
			if isPrefix && strings.HasPrefix(got[i], prefix) {
				got[i] = want[i]
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%.200q (-want +got)\n%s", file, diff)
			return
		}
	}
}

// lines joins the lines of a file, and ends each with LF.
func lines(each ...string) string { return strings.Join(each, "\n") + "\n" }

func readTestdata(t *testing.T, name string) string {
	t.Helper()
	file, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(file)
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
