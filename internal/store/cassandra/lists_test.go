package cassandra_test

import (
	"crypto/rand"
	"testing"
	"time"

	"billet/internal/link"
	"billet/internal/store"
	"billet/internal/store/cassandra"
	"billet/internal/store/cassandra/index"
	"billet/internal/store/storetest"
)

func TestPagesThatStopAtOnceStillGiveEachMatchOnce(t *testing.T) {
	s := open(t)
	s.Limits.Quick, s.Limits.PageTime = 1, 0
	storetest.CheckQueries(t, s)
}

// fillMinutes stores ten links in each of some minutes, and returns the oldest. That alone has a title and a tag.
func fillMinutes(t *testing.T, s *cassandra.Store, minutes int) link.Link {
	owner, start := rand.Text(), link.Now().Add(-24*time.Hour).Truncate(time.Minute)
	links := make([]link.Link, 10*minutes)
	for i := range links {
		links[i] = storetest.NewLink()
		links[i].Owner, links[i].CreatedAt = owner, start.Add(time.Duration(i)*6*time.Second)
	}
	links[0].Title, links[0].Tags = "Handbook", []string{"finance"}
	if _, err := storetest.Put(t.Context(), s, links[0]); err != nil {
		t.Fatal(err)
	}
	if err := s.Reindex(t.Context(), links); err != nil {
		t.Fatal(err)
	}
	return links[0]
}

func TestALongSearchShowsWholeWordsFirstAndOtherwiseGoesOn(t *testing.T) {
	s := open(t)
	s.Limits.Quick = 20
	oldest := fillMinutes(t, s, 30)
	for word, stopsEarly := range map[string]bool{"handbook": true, "handb": false} {
		q := store.Query{Owner: oldest.Owner, Words: []store.Word{{Text: word}}}
		found, err := s.FindLinks(t.Context(), q, store.Paging{Limit: 5, MayStop: true, Guesses: store.Guesses{TitleWord: word}})
		if err != nil || len(found.Links) != 1 || found.SearchedBackTo.IsZero() == stopsEarly {
			t.Errorf("%s gave %+v, %v", word, found, err)
		}
	}
}

func TestAListPastTheLimitIsRefusedByItsEstimateAndTheAdviceWorks(t *testing.T) {
	s := open(t)
	oldest := fillMinutes(t, s, 560)
	all := store.Query{Owner: oldest.Owner}
	s.Limits = index.Limits{Whole: 5600, Quick: 1}
	if sum, err := s.CountLinks(t.Context(), all, false); sum.Links != 5600 || err != nil {
		t.Errorf("at the limit: %+v, %v", sum, err)
	}
	s.Limits.Whole = 4000
	if sum, err := s.CountLinks(t.Context(), all, false); !link.HasCause(err, link.TooManyLinks) {
		t.Errorf("past the limit: %+v, %v", sum, err)
	}
	if found, err := s.FindLinks(t.Context(), all, store.Paging{Offset: 5599, Limit: 1}); len(found.Links) != 1 || err != nil {
		t.Errorf("the last page is %+v, %v", found, err)
	}
	for _, narrower := range []store.Query{{Owner: all.Owner, Tags: oldest.Tags}, {Owner: all.Owner, To: oldest.CreatedAt.Add(time.Second)}} {
		storetest.ExpectFound(t, s, narrower, oldest)
	}
}
