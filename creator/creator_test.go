package creator_test

import (
	"log/slog"
	"strings"
	"testing"

	"billet/creator"
	"billet/creator/creatortest"
	"billet/internal/link"
	"billet/internal/store"
)

func TestAnAddedDomainCannotBecomeTheBaseURLsHost(t *testing.T) {
	h := creatortest.New(t)
	_, err := store.Domains.Add(t.Context(), h.DB, link.Domain{Host: "sho.rt"})
	h.Check(err)
	_, err = creator.New(t.Context(), creator.Config{}, h.Site.Base, h.DB, h.DB, slog.New(slog.DiscardHandler), nil)
	if err == nil || !strings.Contains(err.Error(), "sho.rt was added as a domain") {
		t.Errorf("got %v", err)
	}
}
