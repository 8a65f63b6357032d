package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"billet/creator/auth"
	"billet/internal/qr"
)

type qrInput struct {
	LinkPath
	Format string `query:"format" enum:"png,svg" default:"png"`
	Size   int    `query:"size" minimum:"128" maximum:"2048" default:"512" doc:"The width and height in pixels."`
}

// fileOutput is an answer whose type the operation chooses.
type fileOutput struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (a *api) qrRoute() {
	route(a, huma.Operation{
		OperationID: "link-qr", Method: http.MethodGet, Path: "/links/{key}/qr", Summary: "Draw a link's QR code", Tags: []string{"Links"},
		Responses: map[string]*huma.Response{"200": {Description: "The image.", Content: fileBody("image/png", "image/svg+xml")}},
	}, func(ctx context.Context, caller auth.Principal, in *qrInput) (*fileOutput, error) {
		l, err := a.Editor.Find(ctx, caller, in.ref())
		if err != nil {
			return nil, err
		}
		code, err := qr.New(a.Site.Base.ShortURL(l.Ref))
		if err != nil {
			return nil, err
		}
		data, contentType, err := code.Image(in.Format, in.Size)
		return &fileOutput{contentType, data}, err
	})
}
