package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"billet/client"
)

type importCmd struct {
	File      string   `arg:"" help:"CSV, an .xlsx workbook, JSON, a web server's redirects or a list of URLs; - for standard input."`
	DryRun    bool     `help:"Check the file and count, but write nothing."`
	Update    bool     `help:"Also edit the links that are already there, to match the file's columns. An empty cell clears its setting."`
	Force     bool     `help:"With --update, also edit a link that has changed since its row was exported."`
	Report    string   `placeholder:"FILE" help:"Write a CSV of each row's old and new short URL, or why it failed."`
	Owner     string   `help:"The owner of every link, whatever the file says. Only an admin may name another."`
	DateOrder string   `enum:",dmy,mdy,ymd" default:"" placeholder:"ORDER" help:"How to read a date such as 03/04/2024: dmy, mdy or ymd."`
	Zone      string   `name:"tz" placeholder:"ZONE" help:"The zone of the times that name none, such as Europe/Oslo (default: UTC)."`
	Column    []string `sep:"none" placeholder:"HEADING=FIELD" help:"What a column holds: url, key, short_url, title, expires_at and so on, or ignore. Its number may stand for its heading. Repeatable."`
	Sheet     string   `placeholder:"NAME" help:"Which sheet of a workbook to read, if several have URLs."`
	Site      string   `placeholder:"URL" help:"What a relative target such as /about is relative to."`
	Remote    remote   `embed:""`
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
	options, err := c.options()
	if err != nil {
		return err
	}
	size, err := c.checkFile(file)
	if err != nil {
		return err
	}
	report, err := createImportReport(c.Report)
	if err != nil {
		return err
	}
	err = c.upload(ctx, t, api, file, size, options, report)
	return errors.Join(err, report.close())
}

func (c importCmd) options() (client.ImportOptions, error) {
	columns := client.ImportColumns{}
	for _, choice := range c.Column {
		at := strings.LastIndexByte(choice, '=')
		if at < 1 {
			return client.ImportOptions{}, fmt.Errorf("--column takes HEADING=FIELD, as in End=expires_at, and not %q", choice)
		}
		if _, repeated := columns[choice[:at]]; repeated {
			return client.ImportOptions{}, fmt.Errorf("--column names %q twice", choice[:at])
		}
		columns[choice[:at]] = choice[at+1:]
	}
	return client.ImportOptions{
		Owner: c.Owner, DryRun: c.DryRun, Update: c.Update, Force: c.Force, Report: c.Report != "" || c.Update,
		DateOrder: c.DateOrder, Zone: c.Zone, Columns: &columns, Sheet: c.Sheet, Site: c.Site,
	}, nil
}

// checkFile refuses a folder, and a file that --report would overwrite. It returns
// the file's size, or 0 if that is not known, as for a pipe.
func (c importCmd) checkFile(file io.Reader) (size int64, err error) {
	osFile, ok := file.(*os.File)
	if !ok {
		return 0, nil
	}
	info, err := osFile.Stat()
	if err != nil {
		return 0, err
	}
	if reportInfo, err := os.Stat(c.Report); err == nil && os.SameFile(info, reportInfo) {
		return 0, errors.New("--report names the file that is being imported")
	}
	if info.IsDir() {
		return 0, fmt.Errorf("%s is a folder", c.File)
	}
	if !info.Mode().IsRegular() {
		return 0, nil
	}
	return info.Size(), nil
}

// upload sends the file, and shows the server's events as they arrive. It returns an error if any row failed.
func (c importCmd) upload(ctx context.Context, t terminal, api *client.Client, file io.Reader, size int64, options client.ImportOptions, report *importReport) error {
	progress := newProgress(t.err, "rows", size > 0)
	summary, err := api.Import(ctx, file, options, func(event client.ImportEvent) error {
		switch event.Type {
		case "progress":
			progress.show(event.Created+event.Updated+event.Existing+event.Failed, fractionRead(event.Bytes, size))
			return nil
		case "link":
			if event.Result != "updated" {
				return report.add(event)
			}
		}
		progress.clear()
		if err := c.printEvent(t, event); err != nil {
			return err
		}
		if event.Type == "failure" || event.Type == "link" {
			return report.add(event)
		}
		return nil
	})
	progress.clear()
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted; running it again will finish the import")
	case err != nil:
		return err
	case summary.Failed > 0:
		return fmt.Errorf("%s failed", countOf(summary.Failed, "row"))
	default:
		return nil
	}
}

// fractionRead returns 0 if it is not known. A workbook is read whole before its first row.
func fractionRead(bytesRead, size int64) float64 {
	if bytesRead >= size {
		return 0
	}
	return float64(bytesRead) / float64(size)
}

// printEvent prints notes, warnings, failures and updated links to standard error. Standard output
// gets the summary, or with --json each of these events.
func (c importCmd) printEvent(t terminal, event client.ImportEvent) error {
	location := fmt.Sprintf("line %d", event.Line)
	if event.Item > 0 {
		location += fmt.Sprintf(", item %d", event.Item)
	}
	switch event.Type {
	case "note":
		fmt.Fprintf(t.err, "Note: %s.\n", printable(event.Detail))
	case "warning":
		fmt.Fprintf(t.err, "%s: warning: %s\n", location, printable(event.Detail))
	case "link":
		fmt.Fprintf(t.err, "%s: %s: changes %s\n", location, printable(event.ShortURL), printable(event.Detail))
	case "failure":
		fmt.Fprintf(t.err, "%s: %s\n", location, printable(event.Detail))
	}
	if c.Remote.JSON {
		return printJSON(t.out, event)
	}
	if event.Type != "summary" {
		return nil
	}
	_, err := io.WriteString(t.out, describeImport(*event.ImportSummary))
	return err
}

func describeImport(summary client.ImportSummary) string {
	var text strings.Builder
	if summary.DryRun {
		text.WriteString("Dry run, so nothing was written: ")
	}
	fmt.Fprintf(&text, "%s created, ", humanize.Comma(summary.Created))
	if summary.Updated > 0 {
		fmt.Fprintf(&text, "%s updated, ", humanize.Comma(summary.Updated))
	}
	fmt.Fprintf(&text, "%s already there, %s failed\n", humanize.Comma(summary.Existing), humanize.Comma(summary.Failed))
	if summary.Tokens+summary.Domains+summary.Blocks > 0 {
		fmt.Fprintf(&text, "Also added %s, %s and %s\n",
			countOf(summary.Domains, "domain"), countOf(summary.Blocks, "block"), countOf(summary.Tokens, "token"))
	}
	for _, host := range summary.Hosts {
		where := "on the default domain"
		if host.Domain != "" {
			where = "kept on this domain"
		}
		fmt.Fprintf(&text, "%s: %s %s\n", printable(host.Host), countOf(host.Links, "link"), where)
	}
	return text.String()
}

// countOf returns text such as "1 link" or "2 links".
func countOf(count int64, noun string) string { return english.Plural(int(count), noun, "") }
