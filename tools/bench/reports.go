package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/axiomhq/hyperloglog"

	"billet/client"
	"billet/creator/reports"
	"billet/internal/clicks"
	"billet/internal/link"
	"billet/internal/store/cassandra"
)

const (
	campaignLinks = 1000
	// Each link of a campaign has these many clicks in each of these many hours of every day.
	hoursADay, clicksAnHour = 3, 4
	clicksAYear             = 365 * hoursADay * clicksAnHour
	// clickedLinks is how many of a large owner's links have clicks. A report from totals reads no more.
	clickedLinks = 100
)

// reports measures a year's report on a tag, and an owner's as its links grow tenfold.
func (b *bench) reports() (err error) {
	server, err := b.serveEmpty(onCassandra, "reports")
	if err != nil {
		return err
	}
	defer server.Kill()
	cfg, err := b.keyspace("reports")
	if err != nil {
		return err
	}
	store, err := b.openStore(cfg)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	for _, o := range []struct {
		owner          string
		links, clicked int
	}{{"campaign", campaignLinks, campaignLinks}, {"small", 2000, clickedLinks}, {"large", reports.MaxLinks + 1, clickedLinks}} {
		if err := b.seedOwner(server, store, o.owner, o.links, o.clicked); err != nil {
			return err
		}
	}

	// The second range cuts a month and a day at each end, which takes the most reads.
	year := client.StatsQuery{From: time.Now().AddDate(-1, 0, -4).Format(time.DateOnly), Zone: "America/New_York"}
	cut := client.StatsQuery{From: time.Now().AddDate(-1, 0, 0).Format(time.DateOnly), To: time.Now().AddDate(0, 0, -4).Format(time.DateOnly), Zone: year.Zone}
	millis := func(q client.ReportQuery, check func(client.Report, error) error) func() (float64, error) {
		return func() (float64, error) {
			start := time.Now()
			err := check(server.client.Report(b.ctx, q))
			return float64(time.Since(start).Microseconds()) / 1000, err
		}
	}
	totalNear := func(links int64) func(client.Report, error) error {
		return func(r client.Report, err error) error {
			if err != nil {
				return err
			}
			b.logf("%d clicks, each by a new visitor, are estimated to have %d visitors", r.Clicks, r.Visitors)
			if want := links * clicksAYear; r.Clicks > want || r.Clicks < want*97/100 || r.UnsplitClicks+r.ClicksWithoutVisitors > 0 {
				return fmt.Errorf("the report has %d clicks, want about %d; its notes are %q", r.Clicks, want, r.Notes)
			}
			return nil
		}
	}
	refused := func(_ client.Report, err error) error {
		if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Status != http.StatusUnprocessableEntity {
			return fmt.Errorf("a report past the limit gave %w", err)
		}
		return nil
	}
	twoSeconds := func() (float64, error) { return 2000, nil }
	ofTag := func(owner, tag string, during client.StatsQuery) client.ReportQuery {
		return client.ReportQuery{Owner: owner, Tags: []string{tag}, StatsQuery: during}
	}
	return errors.Join(
		b.compare(result{name: "A year of a tag of 1,000 links, cut at both ends", unit: "ms", against: "the limit", target: 1}, b.rounds,
			millis(ofTag("campaign", "all", cut), totalNear(campaignLinks)), twoSeconds),
		b.compare(result{name: "A year of an owner with 20,001 links", unit: "ms", against: "2,000 links", target: 1.2}, b.rounds,
			millis(client.ReportQuery{Owner: "large", StatsQuery: year}, totalNear(clickedLinks)),
			millis(client.ReportQuery{Owner: "small", StatsQuery: year}, totalNear(clickedLinks))),
		b.compare(result{name: "Refusing a tag of 20,001 links", unit: "ms", against: "adding up 20,000"}, min(3, b.rounds),
			millis(ofTag("large", "all", year), refused), millis(ofTag("large", "most", year), totalNear(clickedLinks))))
}

// seedOwner makes links with the tag "all", and all but the last with "most". The first few get a year of clicks, as an import would give them.
func (b *bench) seedOwner(server apiServer, store *cassandra.Store, owner string, count, clicked int) error {
	b.logf("Making %d links, of which %d have a year of clicks", count, clicked)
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
		requests[i] = client.CreateRequest{URL: fmt.Sprint(targetPrefix, owner, i), Tags: []string{"all", "most"}, Reuse: new(false)}
	}
	requests[count-1].Tags = []string{"all"}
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
	var totals clicks.TotalsImporter
	err = b.inParallel(clicked, func(i int) error {
		l, err := store.Link(b.ctx, link.Ref{Key: made[i].Link.Key})
		if err != nil {
			return err
		}
		history := yearOfClicks(rand.New(rand.NewChaCha8(sha256.Sum256([]byte(l.URL)))))
		return errors.Join(clicks.Restore(b.ctx, store, l.ID, history), totals.Add(b.ctx, store, []string{owner}, l, history))
	})
	if err != nil {
		return err
	}
	return totals.Flush(b.ctx, store)
}

// yearOfClicks ends two days ago. Each click is by a new visitor, from one of 20 referrers and 20 countries.
func yearOfClicks(random *rand.Rand) (history []clicks.DayTally) {
	for day := link.DayOf(time.Now()) - 366; len(history) < 365; day++ {
		var rows []clicks.Tally
		for part := range int64(hoursADay) {
			hour := clicks.Hour{Number: int64(day)*24 + part*8 + random.Int64N(8), Count: link.Count{Clicks: 1}}
			for range clicksAnHour {
				tally, sketch := clicks.Tally{First: hour.Number * 3_600_000, Last: hour.Number * 3_600_000, Hours: []clicks.Hour{hour}, Identified: 1}, hyperloglog.New14()
				for dimension, names := range []int{clicks.Referrers: 20, clicks.Countries: 20, clicks.Devices: 3, clicks.Browsers: 6, clicks.Systems: 5} {
					tally.Shares[dimension] = []clicks.Share{{Name: fmt.Sprint("name", random.IntN(names)), Clicks: 1}}
				}
				sketch.InsertHash(random.Uint64())
				tally.Visitors, _ = sketch.MarshalBinary() // which never fails
				rows = append(rows, tally)
			}
		}
		tally, _ := clicks.AddUpDay(day, rows) // whose sketches are whole
		history = append(history, tally)
	}
	return history
}
