package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"billet/client"
	"billet/creator/auth"
	"billet/creator/httpx"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/requests"
)

type batchInput struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"For 24 hours, a repeat with this key returns the same links."`
	Body           batchBody
}

// batchBody is a client.Batch whose rows are read later, so that a bad one fails alone.
type batchBody struct{ raw []byte }

func (b *batchBody) UnmarshalJSON(data []byte) error {
	b.raw = bytes.Clone(data)
	return nil
}

func (batchBody) Schema(r huma.Registry) *huma.Schema {
	return r.Schema(reflect.TypeFor[client.Batch](), true, "")
}

type batchOutput struct{ Body client.BatchResults }

func (a *api) batchRoute() {
	rowSchema := a.schemaOf(reflect.TypeFor[client.CreateRequest]())
	route(a, huma.Operation{
		OperationID: "create-links", Method: http.MethodPost, Path: "/links:batch", Tags: []string{"Links"},
		Summary: "Make up to 1,000 links", MaxBodyBytes: maxBatchBody, SkipValidateBody: true,
	}, func(ctx context.Context, caller auth.Principal, in *batchInput) (*batchOutput, error) {
		rows, err := a.readRows(in.Body.raw, rowSchema)
		if err == nil {
			err = a.Maker.CreateBatch(ctx, caller, rows, in.IdempotencyKey)
		}
		if err != nil {
			return nil, err
		}
		results := wireAll(rows, func(row links.Row) client.Result { return a.wireResult(ctx, row) })
		return &batchOutput{client.BatchResults{Results: results}}, nil
	})
}

func (a *api) wireResult(ctx context.Context, row links.Row) client.Result {
	if row.Err != nil {
		refusal := a.wording.Apply(requests.Of(ctx).CountRefusal(row.Err))
		p := wireProblem(ctx, httpx.StatusOf(refusal.Code), refusal)
		return client.Result{Status: p.Status, Error: &p}
	}
	return client.Result{Status: createdOrOK(row.Result.Created), Link: new(a.wireLink(row.Result.Counted))}
}

func (a *api) readRows(body []byte, schema *huma.Schema) ([]links.Row, error) {
	// An array drops what does not fit, so a million rows cost no more than one too many.
	var batch struct {
		Links *[links.MaxBatch + 1]json.RawMessage `json:"links"`
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&batch) != nil || batch.Links == nil {
		return nil, link.Refuse(link.Invalid, "links", `the body must be {"links": [...]}, with no other field`)
	}
	var rows []links.Row
	for _, raw := range batch.Links {
		if raw != nil {
			row, err := a.readRow(raw, schema)
			rows = append(rows, links.Row{Request: row.request(), Err: err})
		}
	}
	return rows, nil
}

// readRow checks a row as huma checks the body of a single create.
func (a *api) readRow(raw json.RawMessage, schema *huma.Schema) (row createBody, err error) {
	if len(raw) > httpx.MaxBody {
		return row, link.Refuse(link.TooLarge, "", "the row is over the limit of %d MiB", httpx.MaxBody>>20)
	}
	if err := httpx.CheckValueCount(raw); err != nil {
		return row, err
	}
	var untyped any
	var findings huma.ValidateResult
	if json.Unmarshal(raw, &untyped) == nil {
		huma.Validate(a.huma.OpenAPI().Components.Schemas, schema, huma.NewPathBuffer([]byte("body"), len("body")), huma.ModeWriteToServer, untyped, &findings)
	}
	var details []*huma.ErrorDetail
	for _, finding := range findings.Errors {
		if detail, ok := errors.AsType[*huma.ErrorDetail](finding); ok {
			details = append(details, detail)
		}
	}
	if len(details) > 0 {
		return row, refusalOfFindings(details...)
	}
	if err := json.Unmarshal(raw, &row); err != nil {
		return row, link.Refuse(link.Invalid, "", "%v", err)
	}
	return row, nil
}
