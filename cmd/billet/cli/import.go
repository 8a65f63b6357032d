package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"billet/client"
	"billet/internal/transfer"
)

type importCmd struct {
	File      string `arg:"" help:"CSV, JSON or a list of URLs; - for standard input. Its header tells its shape."`
	DryRun    bool   `help:"Check the file and count, but write nothing."`
	Report    string `placeholder:"FILE" help:"Write a CSV of each row's old and new short URL, or why it failed."`
	Owner     string `help:"The owner of every link, whatever the file says. Only an admin may name another."`
	DateOrder string `enum:",dmy,mdy,ymd" default:"" placeholder:"ORDER" help:"How to read a date such as 03/04/2024: dmy, mdy or ymd."`
	Zone      string `name:"tz" placeholder:"ZONE" help:"The zone of the times that name none, such as Europe/Oslo (default: UTC)."`
	Remote    remote `embed:""`
}

func (c importCmd) Run(ctx context.Context, t terminal) error {
	api, err := c.Remote.client()
	if err != nil {
		return err
	}
	file := t.in
	if c.File != "-" {
		opened, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer func() { _ = opened.Close() }() // it was only read
		file = opened
	}
	size, err := c.sizeOf(file)
	if err != nil {
		return err
	}
	report, err := newReport(c.Report)
	if err != nil {
		return err
	}

	bar := newProgress(t.err, "rows", size > 0)
	options := client.ImportOptions{Owner: c.Owner, DryRun: c.DryRun, DateOrder: c.DateOrder, Zone: c.Zone, Report: c.Report != ""}
	sum, err := api.Import(ctx, file, options, func(e client.ImportEvent) error {
		if e.Type == "progress" {
			bar.show(e.Created+e.Existing+e.Failed, min(float64(e.Bytes), size)/max(size, 1))
			return nil
		}
		if e.Type != "link" {
			bar.clear()
			if err := c.print(t, e); err != nil {
				return err
			}
		}
		return report.add(e)
	})
	bar.clear()
	if ctx.Err() != nil {
		err = errors.New("interrupted; running it again will finish the import")
	}
	if err == nil && sum.Failed > 0 {
		err = fmt.Errorf("%s failed", english.Plural(int(sum.Failed), "row", ""))
	}
	return errors.Join(err, report.close())
}

// sizeOf is 0 for a pipe. It also keeps the report from being written over the file.
func (c importCmd) sizeOf(file io.Reader) (float64, error) {
	opened, ok := file.(*os.File)
	if !ok {
		return 0, nil
	}
	info, err := opened.Stat()
	if err != nil {
		return 0, err
	}
	if report, err := os.Stat(c.Report); err == nil && os.SameFile(info, report) {
		return 0, errors.New("--report names the file that is being imported")
	}
	if info.IsDir() {
		return 0, fmt.Errorf("%s is a folder", c.File)
	}
	if !info.Mode().IsRegular() {
		return 0, nil
	}
	return float64(info.Size()), nil
}

func (c importCmd) print(t terminal, e client.ImportEvent) error {
	place := fmt.Sprintf("line %d", e.Line)
	if e.Item > 0 {
		place += fmt.Sprintf(", item %d", e.Item)
	}
	switch e.Type {
	case "note":
		fmt.Fprintf(t.err, "Note: %s.\n", printable(e.Detail))
	case "warning":
		fmt.Fprintf(t.err, "%s: warning: %s\n", place, printable(e.Detail))
	case "failure":
		fmt.Fprintf(t.err, "%s: %s\n", place, printable(e.Detail))
	}
	if c.Remote.JSON {
		return printJSON(t.out, e)
	}
	if e.Type != "summary" {
		return nil
	}
	_, err := io.WriteString(t.out, summaryText(*e.ImportSummary))
	return err
}

func summaryText(s client.ImportSummary) string {
	var text strings.Builder
	if s.DryRun {
		text.WriteString("Dry run, so nothing was written: ")
	}
	fmt.Fprintf(&text, "%s created, %s already there, %s failed\n", humanize.Comma(s.Created), humanize.Comma(s.Existing), humanize.Comma(s.Failed))
	if s.Tokens+s.Domains+s.Blocks > 0 {
		fmt.Fprintf(&text, "Also added %s, %s and %s\n",
			english.Plural(int(s.Domains), "domain", ""), english.Plural(int(s.Blocks), "block", ""), english.Plural(int(s.Tokens), "token", ""))
	}
	for _, h := range s.Hosts {
		where := "on the default domain"
		if h.Domain != "" {
			where = "kept on this domain"
		}
		fmt.Fprintf(&text, "%s: %s %s\n", printable(h.Host), english.Plural(int(h.Links), "link", ""), where)
	}
	return text.String()
}

// report is the file of --report. A nil one writes nothing.
type report struct {
	file *os.File
	out  *bufio.Writer
}

func newReport(path string) (*report, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("--report: %w", err)
	}
	r := &report{file, bufio.NewWriter(file)}
	_, err = r.out.WriteString(transfer.CSVRow("old_short_url", "new_short_url", "url", "result", "line", "cause"))
	return r, err
}

func (r *report) add(e client.ImportEvent) error {
	if r == nil || e.Type != "link" && e.Type != "failure" {
		return nil
	}
	_, err := r.out.WriteString(transfer.CSVRow(cmp.Or(e.OldShortURL, e.Key), e.ShortURL, e.URL, cmp.Or(e.Result, "failed"), strconv.Itoa(e.Line), e.Detail))
	return err
}

func (r *report) close() error {
	if r == nil {
		return nil
	}
	return errors.Join(r.out.Flush(), r.file.Close())
}
