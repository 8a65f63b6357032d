package link_test

import (
	"testing"
	"time"

	"billet/internal/link"
)

func TestNowIsEitherEndOfARange(t *testing.T) {
	for text, isEnd := range map[string]bool{"now": true, "Now": false} {
		before := time.Now()
		if got, err := link.ParseBound("to", text, time.UTC, isEnd); err != nil || got.Before(before) || got.After(time.Now()) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}
