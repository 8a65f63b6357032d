package links_test

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/creator/search"
	"billet/internal/link"
)

func withExternalID(url, id string) links.Request {
	return links.Request{Settings: link.Settings{URL: url, Options: link.Options{ExternalID: id}}}
}

func setExternalID(h creatortest.Harness, ref link.Ref, id string) error {
	patch := links.Patch{Fields: []string{"external_id"}, Values: withExternalID("", id).Settings}
	_, err := h.Editor.Edit(h.Context(), creatortest.Member(), ref, patch, links.Precondition{})
	return err
}

func TestAnExternalIDNamesOneOfAnOwnersLinksUntilItIsGivenUp(t *testing.T) {
	h, member := creatortest.New(t), creatortest.Member()
	req := withExternalID("a.test", "order-1")
	first, other := h.Create(req), h.Create(creatortest.To("b.test"))
	_, err := h.Editor.Edit(t.Context(), member, first.Ref, links.Patch{Fields: []string{"url"}, Values: link.Settings{URL: "moved.test"}}, links.Precondition{})
	h.Check(err)
	req.NoReuse = true
	if again := h.Create(req); again.Created || again.ID != first.ID {
		t.Errorf("the same request gave %s after %s", again.Key, first.Key)
	}
	_, err = h.Maker.Create(t.Context(), member, withExternalID("c.test", " order-1 "), "")
	if refusal := h.Refused(link.ExternalIDTaken, err); !strings.Contains(refusal.Message, first.Key) {
		t.Error(err)
	}
	h.Refused(link.ExternalIDTaken, setExternalID(h, other.Ref, "order-1"))
	for _, dryRun := range []bool{true, false} {
		sum, err := h.Importer.Import(t.Context(), member, strings.NewReader("url,key,External ID\nd.test,d,order-1\ne.test,,order-1\n"), bulk.ImportOptions{DryRun: dryRun}, creatortest.Unwatched{})
		if sum.Failed != 2 || err != nil {
			t.Errorf("the import gave %+v, %v", sum, err)
		}
	}
	_, err = h.Maker.Create(t.Context(), creatortest.Admin(), withExternalID("c.test", "order-1"), "")
	h.Check(errors.Join(err, setExternalID(h, first.Ref, ""), setExternalID(h, other.Ref, "order-1")))
	if found := h.List(search.Filter{Owner: member.Owner, ExternalID: "order-1"}); len(found) != 1 || found[0].ID != other.ID {
		t.Errorf("the list has %v", found)
	}
	h.Check(h.Editor.Delete(t.Context(), member, other.Ref, links.Precondition{}))
	if third := h.Create(req); !third.Created {
		t.Error("the request found a link that no longer has the id")
	}
}

func TestOfRivalsForAnExternalIDOnlyOneRequestWins(t *testing.T) {
	h := creatortest.New(t)
	creators := []creatortest.Harness{h, h.Another()}
	for round := range 5 {
		id, edited := fmt.Sprint("order-", round), h.Create(creatortest.To(fmt.Sprint("edited.test/", round)))
		var rivals errgroup.Group
		var winners atomic.Uint32 // a bit for each request
		for i := range 16 {
			rivals.Go(func() (err error) {
				if request := i % 4; request == 0 {
					err = setExternalID(creators[i/8], edited.Ref, id)
				} else {
					_, err = creators[i/8].Maker.Create(t.Context(), creatortest.Member(), withExternalID(fmt.Sprint("a.test/", request), id), "")
				}
				if refusal, _ := link.Refusal(err); err != nil && refusal.Code == link.ExternalIDTaken {
					return nil
				}
				winners.Or(1 << (i % 4))
				return err
			})
		}
		h.Check(rivals.Wait())
		if found := h.List(search.Filter{ExternalID: id}); len(found) != 1 || bits.OnesCount32(winners.Load()) != 1 {
			t.Fatalf("%d links have the id, and the winners are %04b", len(found), winners.Load())
		}
	}
}

func TestAnExternalIDWhoseCreatorDiedGoesToTheRetryOrIsFreeAfterAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, member := creatortest.New(t), creatortest.Member()
		h.DB.Hook = func(call string) error { return map[string]error{"Commit": creatortest.ErrCrash}[call] }
		for _, id := range []string{"retried", "abandoned"} {
			if _, err := h.Maker.Create(t.Context(), member, withExternalID("a.test", id), ""); !errors.Is(err, creatortest.ErrCrash) {
				t.Fatal(err)
			}
		}
		h.DB.Hook = nil
		h.Create(withExternalID("a.test", "retried"))
		_, err := h.Maker.Create(t.Context(), member, withExternalID("b.test", "abandoned"), "")
		h.Refused(link.Overloaded, err)
		time.Sleep(time.Minute)
		h.Create(withExternalID("b.test", "abandoned"))
	})
}

func TestMetadataAndAnExternalIDHaveLimits(t *testing.T) {
	h := creatortest.New(t)
	withMetadata := func(name string, bytes int) links.Request {
		return links.Request{Settings: link.Settings{URL: "a.test", Options: link.Options{Metadata: map[string]string{name: strings.Repeat("<", bytes)}}}}
	}
	h.Create(withMetadata("a", link.MaxMetadataBytes-len(`{"a":""}`)))
	h.Create(withExternalID("a.test", strings.Repeat("é", link.MaxExternalID)))
	for code, requests := range map[link.Code][]links.Request{
		link.OverLimit: {withMetadata("ab", link.MaxMetadataBytes-len(`{"a":""}`)), withExternalID("a.test", strings.Repeat("é", link.MaxExternalID+1))},
		link.Invalid:   {withMetadata("", 1), withExternalID("a.test", "a\nb")},
	} {
		for _, req := range requests {
			_, err := h.Maker.Create(t.Context(), creatortest.Member(), req, "")
			h.Refused(code, err)
		}
	}
}
