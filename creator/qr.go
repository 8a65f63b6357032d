package creator

import (
	"context"

	"billet/internal/link"
	"billet/internal/qr"
)

// QR draws the short URL of a link that the caller may see, as png or svg.
func (s *Service) QR(ctx context.Context, caller link.Token, ref link.Ref, format string, size int) (data []byte, contentType string, err error) {
	ctx, cancel := context.WithTimeout(ctx, workTimeout)
	defer cancel()
	l, err := s.living(ctx, caller, ref)
	if err != nil {
		return nil, "", err
	}
	code, err := qr.New(s.ShortURL(l.Ref))
	if err != nil {
		return nil, "", err
	}
	return code.Image(format, size)
}
