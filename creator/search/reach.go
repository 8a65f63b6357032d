package search

import (
	"context"
	"strings"
	"time"

	"billet/internal/link"
	"billet/internal/store"
)

// This file finds the link at a path in the order of redirector/find.go, which does the same through its cache.

// Keys reads links by their keys.
type Keys interface {
	store.LinkReader
	store.SpellingReader
}

// Reached is the link that answers a path. It is zero if none does.
type Reached struct {
	link.Link
	Rest         string // of the path, after the key
	WantsPreview bool
}

// Reach returns the link that a visitor reaches at a percent-encoded path, whoever owns it and whatever its state.
func Reach(ctx context.Context, keys Keys, domain, path string) (Reached, error) {
	path, _, _ = strings.Cut(path, "#")
	if key, preview, isKey := link.KeyInPath(path); isKey {
		if l, err := reachKey(ctx, keys, link.Ref{Domain: domain, Key: key}); err != nil || l.Exists() {
			return Reached{Link: l, WantsPreview: preview}, err
		}
	}
	for _, above := range link.KeysAbove(path) {
		if l, err := reachKey(ctx, keys, link.Ref{Domain: domain, Key: above.Key}); err != nil || l.AnswersPaths() {
			rest, preview := link.CutPreviewSign(above.Rest)
			return Reached{Link: l, Rest: rest, WantsPreview: preview}, err
		}
	}
	return Reached{}, nil
}

// reachKey returns the link with the key as typed, or else in another spelling. Of those it prefers one that is still in use.
func reachKey(ctx context.Context, keys Keys, typed link.Ref) (link.Link, error) {
	var inUse, ended []link.Link
	try := func(spelling link.Spelling) error {
		l, err := store.ZeroIfNotFound(keys.Link(ctx, link.Ref{Domain: typed.Domain, Key: spelling.Key}))
		switch state := l.State(time.Now()); {
		case !l.Exists(), spelling.Lowered && l.Generated():
		case spelling.Lowered && state != link.Active && state != link.Scheduled:
			ended = append(ended, l)
		default:
			inUse = append(inUse, l)
		}
		return err
	}
	for _, spelling := range append([]link.Spelling{{Key: typed.Key}}, link.OtherSpellings(typed.Key)...) {
		if err := try(spelling); err != nil {
			return link.Link{}, err
		}
		if inUse != nil {
			return inUse[0], nil
		}
	}
	withCapitals, err := keys.Spellings(ctx, typed.Caseless())
	for i := 0; i < len(withCapitals) && err == nil; i++ {
		err = try(link.Spelling{Key: withCapitals[i], Lowered: true})
	}
	switch {
	case err != nil:
		return link.Link{}, err
	case len(inUse) == 1:
		return inUse[0], nil
	case inUse == nil && ended != nil:
		return ended[0], nil
	}
	return link.Link{}, nil
}
