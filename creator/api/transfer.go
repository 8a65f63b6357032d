package api

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"billet/client"
	"billet/creator/auth"
	"billet/creator/bulk"
	"billet/creator/httpx"
	"billet/internal/link"
	"billet/internal/transfer"
	"billet/internal/transfer/rows"
)

// These are the operations that stream: an import's body is not read before it starts, and an export's is not held.
const importOperation, exportOperation = "import", "export"

type importInput struct {
	Owner     string   `query:"owner" doc:"Of every link, whatever the file says. Only an admin may name another."`
	DryRun    bool     `query:"dry_run" doc:"Check the file and count, but write nothing."`
	DateOrder string   `query:"date_order" enum:"dmy,mdy,ymd" doc:"How to read a date such as 03/04/2024."`
	Zone      string   `query:"tz" default:"UTC" doc:"The zone of the times that name none."`
	Update    bool     `query:"update" doc:"Edit the links that the owner already has for the rows, to match the file's columns."`
	Force     bool     `query:"force" doc:"With update, also where a link has changed since its row was exported."`
	Columns   []string `query:"column,explode" doc:"HEADING=FIELD says what a column holds, and HEADING=ignore leaves it out. A column's number may stand for its heading. Repeat it for each."`
	Sheet     string   `query:"sheet" doc:"Of a workbook, if several have URLs."`
	Site      string   `query:"site" doc:"The URL that relative targets start from."`
	Report    bool     `query:"report" doc:"Also send an event for each link."`
}

type exportInput struct {
	Format string `query:"format" enum:"jsonl,csv" default:"jsonl"`
	FilterInput
	Zone string `query:"tz" default:"UTC" doc:"Of the dates in created_from and created_to."`
	Part string `query:"part" doc:"Such as 3/16, for that share of an admin's export of everything."`
}

func (a *api) transferRoutes() {
	tags := []string{"Import and export"}
	route(a, huma.Operation{
		OperationID: importOperation, Method: http.MethodPost, Path: "/import", Summary: "Import a file of links, sent as it is", Tags: tags,
		RequestBody: &huma.RequestBody{Required: true, Content: fileBody("application/octet-stream")},
		Responses: map[string]*huma.Response{"200": {
			Description: "One event a line, sent while the file is still arriving.",
			Content:     map[string]*huma.MediaType{httpx.JSONLinesType: {Schema: a.schemaOf(reflect.TypeFor[client.ImportEvent]())}},
		}},
	}, streamed(a.importFile))
	route(a, huma.Operation{
		OperationID: exportOperation, Method: http.MethodGet, Path: "/export", Summary: "Export the links that match a filter, or as an admin everything", Tags: tags,
		Responses: map[string]*huma.Response{"200": {
			Description: "The file. If it fails part-way, the connection is broken off.", Content: fileBody(httpx.JSONLinesType, "text/csv"),
		}},
	}, streamed(a.export))
}

// fileBody documents a body of plain bytes. Without a schema, generated clients would drop it.
func fileBody(contentTypes ...string) map[string]*huma.MediaType {
	content := map[string]*huma.MediaType{}
	for _, contentType := range contentTypes {
		content[contentType] = &huma.MediaType{Schema: &huma.Schema{Type: "string", Format: "binary"}}
	}
	return content
}

// streamed lets an operation read and write the connection itself. The operation
// returns the problem to answer with, or nil if it has answered.
func streamed[Input any](handle func(huma.Context, auth.Principal, *Input) *problem) func(context.Context, auth.Principal, *Input) (*huma.StreamResponse, error) {
	return func(_ context.Context, caller auth.Principal, in *Input) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			status := http.StatusOK
			r, w := humago.Unwrap(ctx)
			if p := handle(ctx, caller, in); p != nil {
				status = p.Status
				p.refuse(w, r)
			}
			callOf(ctx.Context()).status = status
		}}, nil
	}
}

func (a *api) importFile(ctx huma.Context, caller auth.Principal, in *importInput) *problem {
	r, w := humago.Unwrap(ctx)
	_ = http.NewResponseController(w).EnableFullDuplex() // fails only on HTTP/2, which is full duplex already
	// An import that stops early leaves the rest of the file unread.
	stream := httpx.NewStream(w, r.Body, http.Header{"Content-Type": {httpx.JSONLinesType}, "Connection": {"close"}})
	events := importEvents{base: a.Site.Base, wording: a.wording, report: in.Report, out: bufio.NewWriterSize(stream, 32<<10)}
	options := bulk.ImportOptions{
		Owner: in.Owner, DryRun: in.DryRun, Update: in.Update, Force: in.Force, DateOrder: in.DateOrder, Zone: in.Zone,
		Columns: in.Columns, Sheet: in.Sheet, Site: in.Site,
	}
	sum, err := a.Importer.Import(r.Context(), caller, stream, options, events)
	last := wireSummary(sum)
	last.DryRun, last.Hosts = in.DryRun, wireAll(sum.Hosts, func(h bulk.HostCount) client.ImportHost { return client.ImportHost(h) })
	if err != nil {
		p := a.refuse(r.Context(), err)
		p.Detail += columnAdvice(err)
		if !stream.Begun() && !sum.Began() {
			return p
		}
		last.Error = &p.Problem
	}
	if events.send(client.ImportEvent{Type: "summary", ImportSummary: last}) == nil {
		_ = events.out.Flush() // fails only if the caller has left
	}
	return nil
}

// columnAdvice ends a question about columns with the flags that would settle it.
func columnAdvice(err error) string {
	question, isQuestion := errors.AsType[*rows.Question](err)
	if !isQuestion {
		return ""
	}
	advice := ", as with"
	for _, answer := range question.Answers {
		advice += " --column '" + strings.ReplaceAll(answer, "'", `'\''`) + "'"
	}
	if strings.Contains(advice, "=FIELD'") {
		advice += ", where FIELD is ignore, url, key, short_url, expires_at, starts_at, created_at or another field"
	}
	return advice
}

// importEvents writes an import's answer. Events about rows are buffered until the next progress event.
type importEvents struct {
	base    link.Base
	wording httpx.Wording
	report  bool // send an event for each link
	out     *bufio.Writer
}

func (e importEvents) send(event client.ImportEvent) error {
	encoder := json.NewEncoder(e.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(event)
}

func (e importEvents) Progress(sum bulk.ImportSummary) error {
	if err := e.send(client.ImportEvent{Type: "progress", ImportSummary: wireSummary(sum)}); err != nil {
		return err
	}
	return e.out.Flush()
}

func (e importEvents) Row(o bulk.Outcome) error {
	event := client.ImportEvent{Line: o.Line, Item: o.Item}
	if o.Link != nil {
		event.Key, event.OldShortURL, event.URL = o.Link.Key, o.Link.OldURL, o.Link.URL
	}
	switch {
	case o.Note != "":
		return e.send(client.ImportEvent{Type: "note", Detail: o.Note + e.wording.Advice[o.NoteCause]})
	case o.Err != nil:
		event.Type, event.Code, event.Detail = "failure", string(o.Err.Code), e.wording.Apply(o.Err).Error()
		return e.send(event)
	case o.Ref.Key != "":
		event.ShortURL = e.base.ShortURL(o.Ref)
	}
	if o.Warning != "" {
		warning := event
		warning.Type, warning.Detail = "warning", o.Warning
		if err := e.send(warning); err != nil {
			return err
		}
	}
	if !e.report || o.Link == nil {
		return nil
	}
	event.Type, event.Result = "link", "existing"
	if o.Created {
		event.Result = "created"
	} else if o.Updated != nil {
		event.Result, event.Detail = "updated", strings.Join(o.Updated, ", ")
	}
	return e.send(event)
}

func wireSummary(s bulk.ImportSummary) *client.ImportSummary {
	return &client.ImportSummary{
		Bytes: s.Bytes, Created: s.Created, Updated: s.Updated, Existing: s.Existing, Failed: s.Failed, Warnings: s.Warnings,
		Tokens: s.Tokens, Domains: s.Domains, Blocks: s.Blocks,
	}
}

func (a *api) export(ctx huma.Context, caller auth.Principal, in *exportInput) *problem {
	r, w := humago.Unwrap(ctx)
	stream := httpx.NewStream(w, r.Body, httpx.ExportHeader(in.Format))
	filter, err := in.filter(in.Zone)
	if err == nil {
		err = a.Exporter.Export(r.Context(), caller, bulk.ExportOptions{Format: transfer.Format(in.Format), Filter: filter, Part: in.Part}, stream)
	}
	if err == nil {
		return nil
	}
	p := a.refuse(r.Context(), err)
	if stream.Begun() {
		callOf(ctx.Context()).status = p.Status
		stream.Abort()
	}
	return p
}
