package links_test

import (
	"testing"
	"testing/synctest"
	"time"

	"billet/creator"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
)

func retitle(h creatortest.Harness, ref link.Ref, title string) error {
	_, err := h.Editor.Edit(h.Context(), creatortest.Member(), ref, links.Patch{Fields: []string{"title"}, Values: link.Settings{Title: title}}, links.Precondition{})
	return err
}

func TestEditsThatChangeNothingWriteNoNotice(t *testing.T) {
	h := creatortest.New(t)
	l := h.Create(creatortest.To("example.com"))
	for range 20 {
		h.Check(retitle(h, l.Ref, "The same"))
	}
	if notices, err := h.DB.Notices(t.Context(), l.CreatedAt, time.Now(), 100); len(notices) != 1 {
		t.Errorf("one change and its repeats wrote %d notices, %v", len(notices), err)
	}
}

func TestEditsAndDeletesShareARateLimitThatSparesCreates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := creatortest.New(t, func(c *creator.Config) { _ = c.EditRateLimit.UnmarshalText([]byte("2/m")) })
		l := h.Create(creatortest.To("example.com"))
		h.Check(retitle(h, l.Ref, "One"))
		h.Check(retitle(h, l.Ref, "One"))
		h.Refused(link.RateLimited, retitle(h, l.Ref, "One"))
		wait := h.Refused(link.RateLimited, h.Editor.Delete(t.Context(), creatortest.Member(), l.Ref, links.Precondition{})).RetryAfter
		h.Create(creatortest.To("example.org"))
		time.Sleep(wait)
		h.Check(h.Editor.Delete(t.Context(), creatortest.Member(), l.Ref, links.Precondition{}))
	})
}
