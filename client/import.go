package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

// ImportOptions are the settings of an import. Every field may be empty.
type ImportOptions struct {
	Owner     string // gets every link, whatever the file says; only an admin may name another
	DryRun    bool   // check and count the rows, but write nothing
	DateOrder string // how to read a date such as 03/04/2024: "dmy", "mdy" or "ymd"
	Zone      string // the time zone of times that have no offset; the default is UTC
	Report    bool   // also send an event for each link
	Update    bool   // edit the links that are already there to match their rows
	Force     bool   // with Update, also those that have changed since their rows were exported

	Columns *ImportColumns // what the columns hold that the server would ask about
	Sheet   string         // of a workbook, if several have URLs
	Site    string         // the URL that relative targets start from
}

// ImportColumns maps a column's heading, or its number from 1, to a field such as "url" or "expires_at", or to "ignore".
type ImportColumns map[string]string

// ImportEvent is something that the server reports during an import. Its Type says
// which fields are set. ImportSummary is nil except in "progress" and "summary".
type ImportEvent struct {
	Type string `json:"type" enum:"note,failure,warning,link,progress,summary" doc:"The summary is last. An answer without one was cut short."`

	Line   int    `json:"line,omitempty" doc:"Where the row begins in the file."`
	Item   int    `json:"item,omitempty" doc:"The row's number in a JSON list."`
	Code   string `json:"code,omitempty" doc:"Of a failure, as in a Problem."`
	Detail string `json:"detail,omitempty" doc:"Of a note, failure or warning. Of an updated link, the names of what changed."`

	Key         string `json:"key,omitempty"`
	OldShortURL string `json:"old_short_url,omitempty" doc:"As far as the file says."`
	ShortURL    string `json:"short_url,omitempty" doc:"Absent where a dry run would make a key."`
	URL         string `json:"url,omitempty"`
	Result      string `json:"result,omitempty" enum:"created,updated,existing" doc:"Of a link."`

	*ImportSummary
}

// ImportSummary counts what an import has done, or in a dry run would have.
type ImportSummary struct {
	Bytes    int64        `json:"bytes" required:"false" doc:"Read of the file. This and the counts are in progress and summary."`
	Created  int64        `json:"created" required:"false" doc:"Links."`
	Updated  int64        `json:"updated,omitempty" doc:"Links that were edited to match their rows."`
	Existing int64        `json:"existing" required:"false" doc:"Links that were already there."`
	Failed   int64        `json:"failed" required:"false"`
	Warnings int64        `json:"warnings" required:"false"`
	Tokens   int64        `json:"tokens,omitempty" doc:"Those added."`
	Domains  int64        `json:"domains,omitempty"`
	Blocks   int64        `json:"blocks,omitempty"`
	Hosts    []ImportHost `json:"hosts,omitempty" doc:"Up to 1,000 of the file's short hosts, in the summary."`
	DryRun   bool         `json:"dry_run,omitempty"`
	Error    *Problem     `json:"error,omitempty" doc:"Why the rest of the file was not tried."`
}

// ImportHost says which domain got the links whose old short URLs had one host.
type ImportHost struct {
	Host   string `json:"host"`
	Domain string `json:"domain" doc:"Empty for the default domain."`
	Links  int64  `json:"links"`
}

// Import sends a file of links in any format that Billet reads, and returns the
// counts. While the server works, Import calls watch with each event; watch may be
// nil, and an error from it stops the import.
//
// A row that fails is an event, not an error. Import is not retried, because the
// file has been consumed. Sending the same file again finishes the job, and doubles nothing.
func (c *Client) Import(ctx context.Context, file io.Reader, o ImportOptions, watch func(ImportEvent) error) (ImportSummary, error) {
	// Returning early must also stop the upload.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	query := nonEmpty(map[string]string{
		"sheet":      o.Sheet,
		"site":       o.Site,
		"owner":      o.Owner,
		"date_order": o.DateOrder,
		"tz":         o.Zone,
		"dry_run":    strconv.FormatBool(o.DryRun),
		"report":     strconv.FormatBool(o.Report),
		"update":     strconv.FormatBool(o.Update),
		"force":      strconv.FormatBool(o.Force),
	})
	if o.Columns != nil {
		for _, heading := range slices.Sorted(maps.Keys(*o.Columns)) {
			query.Add("column", heading+"="+(*o.Columns)[heading])
		}
	}
	// net/http would close a file that has a Close method, and the file is the caller's.
	body, err := c.stream(ctx, http.MethodPost, withValues("/import", query), io.NopCloser(file))
	if err != nil {
		return ImportSummary{}, err
	}
	defer body.Close()

	events := json.NewDecoder(body)
	var summary ImportSummary
	for {
		var event ImportEvent
		if err := events.Decode(&event); err != nil {
			return summary, fmt.Errorf("the import was cut short, and sending the file again will finish it: %w", err)
		}
		if event.ImportSummary != nil {
			summary = *event.ImportSummary
		}
		var watchErr error
		if watch != nil {
			watchErr = watch(event)
		}
		switch {
		case summary.Error != nil:
			return summary, summary.Error
		case watchErr != nil:
			return summary, watchErr
		case event.Type == "summary":
			return summary, nil
		}
	}
}
