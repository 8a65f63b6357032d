package testbed

import (
	"context"
	"errors"
	"io"
	"net/http"
)

// Answer is what a visitor got. Its Status is 0 if no response came.
type Answer struct {
	Status   int
	Location string
}

// Visit asks for a URL as a browser would, and follows no redirect.
func Visit(ctx context.Context, via http.RoundTripper, method, url string) (Answer, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return Answer{}, err
	}
	req.Header.Set("User-Agent", "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0")
	resp, err := via.RoundTrip(req)
	if err != nil {
		return Answer{}, err
	}
	_, err = io.Copy(io.Discard, resp.Body) // so that the connection is kept
	return Answer{Status: resp.StatusCode, Location: resp.Header.Get("Location")}, errors.Join(err, resp.Body.Close())
}
