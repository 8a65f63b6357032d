package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"billet/internal/link"
)

type qrInput struct {
	LinkPath
	Format string `query:"format" enum:"png,svg" default:"png"`
	Size   int    `query:"size" minimum:"128" maximum:"2048" default:"512" doc:"The width and height in pixels."`
}

type qrOutput struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (a *api) qrRoute() {
	route(a, huma.Operation{
		OperationID: "link-qr", Method: http.MethodGet, Path: "/links/{key}/qr", Summary: "Draw a link's QR code", Tags: []string{"Links"},
		Responses: map[string]*huma.Response{"200": {Description: "The image.", Content: map[string]*huma.MediaType{"image/png": {}, "image/svg+xml": {}}}},
	}, func(ctx context.Context, caller link.Token, in *qrInput) (*qrOutput, error) {
		data, contentType, err := a.service.QR(ctx, caller, in.ref(), in.Format, in.Size)
		return &qrOutput{contentType, data}, err
	})
}
