package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"billet/client"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store/cassandra"
	"billet/internal/units"
)

const (
	campaignLinks = 1000
	// Each link of a campaign has these many clicks in each of these many hours of every day.
	hoursADay, clicksAnHour, visitorsAnHour = 3, 4, 3
	clicksAYear                             = 365 * hoursADay * clicksAnHour
)

// reportServer is a Billet on Cassandra, and its store, into which clicks are written directly.
type reportServer struct {
	apiServer
	store *cassandra.Store
}

func (b *bench) withReportServer(keyspace string, measure func(reportServer) error) error {
	server, err := b.serveEmpty(onCassandra, keyspace)
	if err != nil {
		return err
	}
	defer server.Kill()
	cfg, err := b.keyspace(keyspace)
	if err != nil {
		return err
	}
	store, err := b.openStore(cfg)
	if err != nil {
		return err
	}
	return errors.Join(measure(reportServer{server, store}), store.Close())
}

// pastYear is a range that cuts a month and a day at its start. With an end, it cuts them there too, which takes the most reads.
func pastYear(withEnd bool) client.StatsQuery {
	q := client.StatsQuery{From: time.Now().AddDate(-1, 0, 0).Format(time.DateOnly), Zone: "America/New_York"}
	if withEnd {
		q.To = time.Now().AddDate(0, 0, -4).Format(time.DateOnly)
	}
	return q
}

// reports measures a year's report on a tag.
func (b *bench) reports() error {
	return b.withReportServer("reports", func(s reportServer) error {
		if err := b.seedOwner(s, "campaign", campaignLinks); err != nil {
			return err
		}
		twoSeconds := func() (float64, error) { return 2000, nil }
		ofTag := func(withEnd bool) func() (float64, error) {
			return b.reportMillis(s, client.ReportQuery{Tags: []string{"all"}, StatsQuery: pastYear(withEnd)}, campaignLinks)
		}
		return errors.Join(
			b.compare(result{name: "A year of a tag of 1,000 links, up to now", unit: "ms", against: "the limit", target: 1}, b.rounds, ofTag(false), twoSeconds),
			b.compare(result{name: "The same, cut at both ends", unit: "ms", against: "the limit", target: 1}, b.rounds, ofTag(true), twoSeconds))
	})
}

// reportMillis times a report, and checks that it has about a year of so many links.
func (b *bench) reportMillis(s reportServer, q client.ReportQuery, links int64) func() (float64, error) {
	return func() (float64, error) {
		start := time.Now()
		r, err := s.client.Report(b.ctx, q)
		millis := float64(time.Since(start).Microseconds()) / 1000
		if err != nil {
			return millis, err
		}
		b.logf("%d visitors are estimated as %d", r.Clicks/clicksAnHour*visitorsAnHour, r.Visitors)
		if want := links * clicksAYear; r.Clicks > want || r.Clicks < want*97/100 || r.UnsplitClicks+r.ClicksWithoutVisitors > 0 {
			return 0, fmt.Errorf("the report has %d clicks, want about %d; its notes are %q", r.Clicks, want, r.Notes)
		}
		return millis, nil
	}
}

// seedOwner makes links with the tag "all". Each gets a year of clicks, as an import would give them.
func (b *bench) seedOwner(server reportServer, owner string, count int) error {
	store := server.store
	b.logf("Making %d links with a year of clicks", count)
	token, err := server.client.CreateToken(b.ctx, client.TokenRequest{Owner: owner, Role: "member", RateLimit: "0"})
	if err != nil {
		return err
	}
	api, err := client.New(server.API, token.Token)
	if err != nil {
		return err
	}
	requests := make([]client.CreateRequest, count)
	for i := range requests {
		requests[i] = client.CreateRequest{URL: fmt.Sprint(targetPrefix, owner, i), Tags: []string{"all"}, Reuse: new(false)}
	}
	var made []client.Result
	for some := range slices.Chunk(requests, client.MaxBatch) {
		results, err := api.CreateBatch(b.ctx, some)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(results, func(r client.Result) bool { return r.Error != nil }); i >= 0 {
			return results[i].Error
		}
		made = append(made, results...)
	}
	return b.inParallel(count, func(i int) error {
		l, err := store.Link(b.ctx, link.Ref{Key: made[i].Link.Key})
		if err != nil {
			return err
		}
		history := yearOfClicks(rand.New(rand.NewChaCha8(sha256.Sum256([]byte(l.URL)))))
		return clicks.Restore(b.ctx, store, l.ID, history)
	})
}

// yearOfClicks ends two days ago. Each hour has new visitors, and each click is from one of 20 referrers and 20 countries.
func yearOfClicks(random *rand.Rand) (history []clicks.DayTally) {
	for day := units.DayOf(time.Now()) - 366; len(history) < 365; day++ {
		var rows []clicks.Tally
		for part := range int64(hoursADay) {
			hour := int64(day)*24 + part*8 + random.Int64N(8)
			var visitor uint64
			for click := range clicksAnHour {
				if click < visitorsAnHour {
					visitor = random.Uint64()
				}
				rows = append(rows, oneClick(random, hour, visitor))
			}
		}
		tally, _ := clicks.AddUpDay(day, rows) // whose sketches are whole
		history = append(history, tally)
	}
	return history
}
