package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"
)

// CallOption adjusts one write.
type CallOption func(*call)

// IdempotencyKey makes a create safe to repeat for 24 hours, even from another
// process. Without it, the client makes a key of its own where a retry needs one.
func IdempotencyKey(key string) CallOption { return func(c *call) { c.idempotencyKey = key } }

// IfVersion makes an edit or delete fail with status 412 unless the link is still at version.
func IfVersion(version int64) CallOption { return func(c *call) { c.ifVersion = version } }

func (c call) with(needsKey bool, options []CallOption) call {
	if needsKey {
		c.idempotencyKey = rand.Text()
	}
	for _, option := range options {
		option(&c)
	}
	return c
}

// Reuse already makes a create safe to repeat, and costs the server less than a key.
func (r CreateRequest) needsKey() bool { return r.Reuse != nil && !*r.Reuse }

func (r Ref) route() string { return "/links/" + url.PathEscape(r.Key) }

func (r Ref) path() string { return r.route() + query(map[string]string{"domain": r.Domain}) }

// query encodes the parameters that are not empty, with the question mark.
func query(params map[string]string) string {
	values := url.Values{}
	for name, value := range params {
		if value != "" {
			values.Set(name, value)
		}
	}
	if len(values) == 0 {
		return ""
	}
	return "?" + values.Encode()
}

func unlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// Shorten returns a short URL for a long one.
func (c *Client) Shorten(ctx context.Context, longURL string) (string, error) {
	l, err := c.Create(ctx, CreateRequest{URL: longURL})
	return l.ShortURL, err
}

// Create returns the link that req asks for, whether it is new or not.
func (c *Client) Create(ctx context.Context, req CreateRequest, options ...CallOption) (l Link, err error) {
	err = c.do(ctx, call{method: http.MethodPost, path: "/links", body: req, targets: []string{req.URL}, answer: &l}.with(req.needsKey(), options))
	return l, err
}

// CreateBatch creates up to MaxBatch links, and returns a result for each, in
// order. It sends the batch again while rows fail for a passing reason, for as
// long as that gets it further.
func (c *Client) CreateBatch(ctx context.Context, reqs []CreateRequest, options ...CallOption) ([]Result, error) {
	batch := call{method: http.MethodPost, path: "/links:batch", body: Batch{Links: append([]CreateRequest{}, reqs...)}}.
		with(slices.ContainsFunc(reqs, CreateRequest.needsKey), options)
	for _, req := range reqs {
		batch.targets = append(batch.targets, req.URL)
	}
	var results []Result
	for pace := (pacer{budget: c.retryFor}); ; {
		var answer BatchResults
		batch.answer = &answer
		err := c.do(ctx, batch)
		if err == nil && len(answer.Results) != len(reqs) {
			err = fmt.Errorf("the server answered %d rows with %d results", len(reqs), len(answer.Results))
		}
		switch {
		case err != nil && results == nil:
			return nil, err
		case err != nil:
			return results, nil // each row that is left says why
		case results == nil:
			results = answer.Results
		}
		var slowest *Problem
		for i, r := range answer.Results {
			if results[i].Link != nil {
				continue
			}
			if results[i] = r; r.Link != nil {
				pace = pacer{budget: c.retryFor}
			} else if r.Error != nil && passing(r.Error) && (slowest == nil || r.Error.RetryAfter > slowest.RetryAfter) {
				slowest = r.Error
			}
		}
		if slowest == nil || !pace.wait(ctx, slowest) {
			return results, nil
		}
	}
}

// Get returns a link.
func (c *Client) Get(ctx context.Context, ref Ref) (l Link, err error) {
	err = c.do(ctx, call{method: http.MethodGet, path: ref.path(), answer: &l})
	return l, err
}

// Edit changes a link. Redirectors follow within 2 seconds.
func (c *Client) Edit(ctx context.Context, ref Ref, p Patch, options ...CallOption) (l Link, err error) {
	edit := call{method: http.MethodPatch, path: ref.path(), body: p, answer: &l}
	if p.URL != nil {
		edit.targets = []string{*p.URL}
	}
	err = c.do(ctx, edit.with(true, options))
	return l, err
}

// Delete ends a link. Its key answers 410, and only its owner can use it again.
func (c *Client) Delete(ctx context.Context, ref Ref, options ...CallOption) error {
	return c.do(ctx, call{method: http.MethodDelete, path: ref.path()}.with(true, options))
}

// QR returns a link's QR code as a "png" or "svg" image. A size of 0 is 512 pixels.
func (c *Client) QR(ctx context.Context, ref Ref, format string, size int) (image []byte, err error) {
	path := ref.route() + "/qr" + query(map[string]string{"domain": ref.Domain, "format": format, "size": unlessZero(size)})
	err = c.do(ctx, call{method: http.MethodGet, path: path, bytes: &image})
	return image, err
}

// List returns one page of links, newest first.
func (c *Client) List(ctx context.Context, q Query) (page Page, err error) {
	params := query(map[string]string{"q": q.Search, "tag": q.Tag, "url": q.URL, "owner": q.Owner, "cursor": q.Cursor, "limit": unlessZero(q.Limit)})
	err = c.do(ctx, call{method: http.MethodGet, path: "/links" + params, answer: &page})
	return page, err
}

// Links goes through every page of List. An error ends the sequence.
func (c *Client) Links(ctx context.Context, q Query) iter.Seq2[Link, error] {
	return func(yield func(Link, error) bool) {
		for q := q; ; {
			page, err := c.List(ctx, q)
			if err != nil {
				yield(Link{}, err)
				return
			}
			for _, l := range page.Links {
				if !yield(l, nil) {
					return
				}
			}
			if q.Cursor = page.NextCursor; q.Cursor == "" {
				return
			}
		}
	}
}
