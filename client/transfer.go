package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
)

// CutShort ends an export that failed part-way, so that the file cannot pass for
// a whole one. Its open quote also stops a CSV or JSON parser.
const CutShort = `,"THIS EXPORT WAS CUT SHORT AND LACKS LINKS`

// ImportOptions are the choices of an import. Each may be empty.
type ImportOptions struct {
	Owner     string // of every link, whatever the file says; only an admin may name another
	DryRun    bool
	DateOrder string // dmy, mdy or ymd
	Zone      string // of the times that name none; the default is UTC
	Report    bool   // also send an event for each link
}

// ImportEvent is one line of an import's answer.
type ImportEvent struct {
	Type string `json:"type" enum:"note,failure,warning,link,progress,summary" doc:"The summary is last. An answer without one was cut short."`

	Line   int    `json:"line,omitempty" doc:"Where the row begins in the file."`
	Item   int    `json:"item,omitempty" doc:"The row's number in a JSON list."`
	Code   string `json:"code,omitempty" doc:"Of a failure, as in a Problem."`
	Detail string `json:"detail,omitempty" doc:"Of a note, failure or warning."`

	Key         string `json:"key,omitempty"`
	OldShortURL string `json:"old_short_url,omitempty" doc:"As far as the file says."`
	ShortURL    string `json:"short_url,omitempty" doc:"Absent where a dry run would make a key."`
	URL         string `json:"url,omitempty"`
	Result      string `json:"result,omitempty" enum:"created,existing" doc:"Of a link."`

	*ImportSummary
}

// ImportSummary counts what an import has done, or in a dry run would have.
type ImportSummary struct {
	Bytes    int64        `json:"bytes" required:"false" doc:"Read of the file. This and the counts are in progress and summary."`
	Created  int64        `json:"created" required:"false" doc:"Links."`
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

// ImportHost says where the links of one of a file's hosts went.
type ImportHost struct {
	Host   string `json:"host"`
	Domain string `json:"domain" doc:"Empty for the default domain."`
	Links  int64  `json:"links"`
}

// Import sends a file of links in any shape that Billet reads, and calls watch,
// unless nil, with each event. Rows that fail are events, and no error. It is not
// retried, since the file is used up; sending it again finishes the job.
func (c *Client) Import(ctx context.Context, file io.Reader, o ImportOptions, watch func(ImportEvent) error) (ImportSummary, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	path := "/import" + query(map[string]string{
		"owner": o.Owner, "date_order": o.DateOrder, "tz": o.Zone, "dry_run": strconv.FormatBool(o.DryRun), "report": strconv.FormatBool(o.Report),
	})
	answer, err := c.stream(ctx, http.MethodPost, path, io.NopCloser(file))
	if err != nil {
		return ImportSummary{}, err
	}
	defer answer.Close()
	var sum ImportSummary
	for events := json.NewDecoder(answer); ; {
		var e ImportEvent
		if err := events.Decode(&e); err != nil {
			return sum, fmt.Errorf("the import was cut short, and sending the file again will finish it: %w", err)
		}
		if e.ImportSummary != nil {
			sum = *e.ImportSummary
		}
		if watch != nil {
			err = watch(e)
		}
		if sum.Error != nil {
			return sum, sum.Error
		}
		if err != nil || e.Type == "summary" {
			return sum, err
		}
	}
}

// ExportOptions are the choices of an export. Each may be empty.
type ExportOptions struct {
	Format string // jsonl (the default) or csv
	Owner  string // for admins, who otherwise get everything
}

// Export writes the caller's links to w. If it fails once it has begun, it ends what it wrote with CutShort.
func (c *Client) Export(ctx context.Context, w io.Writer, o ExportOptions) error {
	var answer io.ReadCloser
	err := c.repeat(ctx, call{}, func() (err error) {
		answer, err = c.stream(ctx, http.MethodGet, "/export"+query(map[string]string{"format": o.Format, "owner": o.Owner}), nil)
		return err
	})
	if err != nil {
		return err
	}
	defer answer.Close()
	var last tail
	_, err = io.Copy(io.MultiWriter(w, &last), answer)
	// A proxy may turn a broken connection into a clean end.
	marked := bytes.HasSuffix(last, []byte(CutShort+"\n"))
	if err == nil && (marked || !bytes.HasSuffix(last, []byte("\n")) || o.Format != "csv" && !bytes.Contains(last, []byte("\n"+`{"type":"end",`))) {
		err = io.ErrUnexpectedEOF
	}
	if err == nil {
		return nil
	}
	if !marked {
		_, _ = io.WriteString(w, CutShort+"\n") // w may be what failed
	}
	return fmt.Errorf("the export was cut short, and lacks links: %w", err)
}

// tail keeps the last bytes that were written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 100
	*t = append(*t, p[max(0, len(p)-kept):]...)
	*t = (*t)[max(0, len(*t)-kept):]
	return len(p), nil
}

// stream makes a request that may take any time, and returns the body of a success.
func (c *Client) stream(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.api+path, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	if body != nil {
		req.Header.Set("Content-Type", "application/octet-stream")
	}
	patient := *c.http
	patient.Timeout = 0
	resp, err := patient.Do(req)
	if err != nil {
		return nil, networkError{err}
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	answer, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	return nil, errors.Join(c.problemOf(resp, answer), err, resp.Body.Close())
}
