package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"

	"billet/client"
	"billet/internal/transfer"
)

// importReport is the CSV file of import --report. A nil one writes nothing.
type importReport struct {
	file *os.File
	out  *bufio.Writer
}

// createImportReport returns nil for an empty path.
func createImportReport(path string) (*importReport, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("--report: %w", err)
	}
	report := &importReport{file: file, out: bufio.NewWriter(file)}
	return report, report.writeRow("old_short_url", "new_short_url", "url", "result", "line", "cause")
}

// add writes the row for a "link" or a "failure" event.
func (r *importReport) add(event client.ImportEvent) error {
	if r == nil {
		return nil
	}
	oldShortURL := cmp.Or(event.OldShortURL, event.Key)
	result := cmp.Or(event.Result, "failed")
	return r.writeRow(oldShortURL, event.ShortURL, event.URL, result, strconv.Itoa(event.Line), event.Detail)
}

func (r *importReport) writeRow(cells ...string) error {
	_, err := r.out.WriteString(transfer.CSVRow(cells...))
	return err
}

func (r *importReport) close() error {
	if r == nil {
		return nil
	}
	return errors.Join(r.out.Flush(), r.file.Close())
}
