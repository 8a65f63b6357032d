package links_test

import (
	"strings"
	"testing"

	"billet/creator/auth"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
)

func createKey(h creatortest.Harness, caller auth.Principal, key string, forwardPath bool) error {
	req := creatortest.To("a.test")
	req.Key, req.ForwardPath = key, forwardPath
	_, err := h.Maker.Create(h.Context(), caller, req, "")
	return err
}

func TestAKeyThatDiffersOnlyByCaseIsTakenInEitherOrder(t *testing.T) {
	h := creatortest.New(t)
	for _, keys := range [][2]string{{"one", "One"}, {"Two", "two"}, {"Three", "THREE"}, {"ΟΔΟΣ", "οδος"}, {"a/Four", "A/four"}} {
		h.Check(createKey(h, creatortest.Member(), keys[0], false))
		if err := createKey(h, creatortest.Member(), keys[1], false); err == nil || !strings.Contains(err.Error(), "differs only by case") {
			t.Errorf("%s after %s: %v", keys[1], keys[0], err)
		}
	}
	h.Check(h.Editor.Delete(t.Context(), creatortest.Member(), link.Ref{Key: "Two"}, links.Precondition{}))
	h.Check(createKey(h, creatortest.Member(), "TWO", false))
}

func TestOfTwoRivalSpellingsOnlyOneIsMadeWhereverTheyMeet(t *testing.T) {
	h := creatortest.New(t)
	rival := h.Another()
	for step := 1; ; step++ {
		stem := strings.Repeat("x", step)
		var first, second error
		overtake := func() error {
			second = createKey(rival, creatortest.Member(), stem+"SALE", false)
			return nil
		}
		if !interruptAt(h, step, overtake, func() { first = createKey(h, creatortest.Member(), stem+"Sale", false) }) {
			break
		}
		if (first == nil) == (second == nil) {
			t.Errorf("at step %d: %v and %v", step, first, second)
		}
	}
}

func TestOnlyItsOwnerMayPutAKeyBelowALinkThatForwardsPaths(t *testing.T) {
	h := creatortest.New(t)
	other := creatortest.Member()
	other.Owner = "other"
	h.Check(createKey(h, creatortest.Member(), "Docs", true))
	h.Check(createKey(h, creatortest.Member(), "plain", false))
	h.Check(createKey(h, creatortest.Member(), "docs/mine", false))
	h.Check(createKey(h, other, "plain/theirs", false))
	if err := createKey(h, other, "docs/a/theirs", false); err == nil || !strings.Contains(err.Error(), `lies below "Docs"`) {
		t.Errorf("got %v", err)
	}
}

func TestALongerPathOnOurHostIsRefusedOnlyIfALinkAnswersIt(t *testing.T) {
	h := creatortest.New(t)
	h.Check(createKey(h, creatortest.Member(), "Docs", true))
	h.Check(createKey(h, creatortest.Member(), "c/spring", false))
	for path, refused := range map[string]bool{"blog/post": false, "c/spring/more": false, "c/SPRING": true, "docs/a/b": true, "self/below": true} {
		req := creatortest.To("https://sho.rt/" + path)
		if strings.HasPrefix(path, "self") {
			req.Key, req.ForwardPath = "self", true
		}
		if _, err := h.Maker.Create(t.Context(), creatortest.Member(), req, ""); (err != nil) != refused {
			t.Errorf("%s: %v", path, err)
		}
	}
	toItself := links.Patch{Fields: []string{"url"}, Values: link.Settings{URL: "https://sho.rt/c/spring"}}
	_, err := h.Editor.Edit(t.Context(), creatortest.Member(), link.Ref{Key: "c/spring"}, toItself, links.Precondition{})
	h.Refused(link.Invalid, err)
}

func TestNoPlaceholderCanCloseALoop(t *testing.T) {
	h := creatortest.New(t)
	toPlaceholders := links.Patch{Fields: []string{"placeholders"}, Values: link.Settings{Options: link.Options{Placeholders: true}}}
	for path, refused := range map[string]bool{"{query.to}": true, "c/{1}": true, "-/links/{path}": false, "blog/find?q={path}": false} {
		l := h.Create(creatortest.To("https://sho.rt/" + path))
		if _, err := h.Editor.Edit(t.Context(), creatortest.Member(), l.Ref, toPlaceholders, links.Precondition{}); link.HasCause(err, link.OwnLink) != refused {
			t.Errorf("%s: %v", path, err)
		}
	}
	h.Create(links.Request{Key: "jira", Settings: link.Settings{URL: "a.test/{path}", Options: link.Options{Placeholders: true}}})
	_, err := h.Maker.Create(t.Context(), creatortest.Member(), creatortest.To("https://sho.rt/jira/ABC-1"), "")
	h.Refused(link.Invalid, err)
}
