package creatortest

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"billet/creator"
	"billet/creator/auth"
	"billet/creator/bulk"
	"billet/creator/links"
	"billet/creator/reports"
	"billet/creator/search"
	"billet/internal/account"
	"billet/internal/clicks"
	"billet/internal/jobs"
	"billet/internal/link"
	"billet/internal/store"
)

// modelLink and modelClick are all that the model knows.
type modelLink struct {
	key, owner, tag string
	deleted, purged bool
}

type modelClick struct {
	link    *modelLink
	owner   string // of the link at that moment
	daysAgo int
}

type reportModel struct {
	Harness
	store  store.Store
	random *rand.Rand
	links  []*modelLink
	clicks []modelClick
}

// CheckReports holds reports to a model of single clicks, through seeded random creates, clicks, retagging,
// deletes, hand-overs, imports and purges. The store must have no links.
func CheckReports(t *testing.T, s store.Store) {
	h := Harness{T: t}
	base, err := link.ParseBase("https://sho.rt")
	h.Check(err)
	cfg := creator.Config{AdminToken: AdminToken, Keys: links.Hash, Workers: 8, Queue: 100}
	h.Creator, err = creator.New(t.Context(), cfg, base, s, nil, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
	h.Check(err)
	defer func() { h.Check(h.Close()) }()
	m := &reportModel{Harness: h, store: s, random: rand.New(rand.NewPCG(28, 1))}
	for round := range 4 {
		for range 30 {
			m.act()
		}
		m.check()
		if round%2 == 1 {
			m.purge()
			m.check()
		}
	}
}

func (m *reportModel) oneOf(choices ...string) string { return choices[m.random.IntN(len(choices))] }

func memberOf(owner string) auth.Principal {
	return auth.Principal{ID: "m", Owner: owner, Role: account.Member}
}

func (m *reportModel) act() {
	action := m.oneOf("create", "import", "click", "click", "click", "retag", "delete or undo", "hand over")
	left := slices.DeleteFunc(slices.Clone(m.links), func(l *modelLink) bool { return l.purged })
	if len(left) == 0 || action == "create" || action == "import" {
		m.add(action == "import")
		return
	}
	l := left[m.random.IntN(len(left))]
	ref, edit := link.Ref{Key: l.key}, func(p links.Patch) {
		_, err := m.Editor.Edit(m.Context(), Admin(), link.Ref{Key: l.key}, p, links.Precondition{})
		m.Check(err)
	}
	switch {
	case l.deleted && action == "delete or undo":
		_, err := m.Editor.Restore(m.Context(), Admin(), ref, 0, links.Precondition{})
		m.Check(err)
		l.deleted = false
	case l.deleted:
	case action == "delete or undo":
		m.Check(m.Editor.Delete(m.Context(), Admin(), ref, links.Precondition{}))
		l.deleted = true
	case action == "retag":
		l.tag = m.oneOf("spring", "autumn")
		edit(links.Patch{Fields: []string{"tags"}, Values: link.Settings{Tags: []string{l.tag}}})
	case action == "hand over":
		l.owner = m.oneOf("shop", "heir")
		edit(links.Patch{Owner: &l.owner})
	default:
		click := modelClick{l, l.owner, m.random.IntN(2)}
		m.Check(countClicks(m.Context(), m.store, time.Now().AddDate(0, 0, -click.daysAgo), m.Get(l.key).Link))
		m.clicks = append(m.clicks, click)
	}
}

// add makes a link, or imports one with a click of 40 days ago.
func (m *reportModel) add(isImported bool) {
	l := &modelLink{key: fmt.Sprint("k", len(m.links)), owner: m.oneOf("shop", "heir"), tag: m.oneOf("spring", "autumn")}
	m.links = append(m.links, l)
	if !isImported {
		_, err := m.Maker.Create(m.Context(), memberOf(l.owner), links.Request{Key: l.key, Settings: link.Settings{URL: "a.test", Tags: []string{l.tag}}}, "")
		m.Check(err)
		return
	}
	day := time.Now().UTC().AddDate(0, 0, -40).Format(time.DateOnly)
	file := fmt.Sprintf(`{"type":"link","key":%q,"url":"https://a.test/","tags":[%q],"clicks":1,"click_days":1}
{"type":"clicks","key":%[1]q,"day":%[3]q,"hours":[{"hour":8,"clicks":1}]}`, l.key, l.tag, day)
	sum, err := m.Importer.Import(m.Context(), memberOf(l.owner), strings.NewReader(file), bulk.ImportOptions{}, Unwatched{})
	if m.Check(err); sum.Created != 1 {
		m.Fatalf("the import gave %+v", sum)
	}
	m.clicks = append(m.clicks, modelClick{l, l.owner, 40})
}

func (m *reportModel) purge() {
	m.Check(clicks.SumClosedDays(m.Context(), m.store, jobs.NewRunner(m.store, "test", nil)))
	_, err := bulk.Purge(m.Context(), m.store, bulk.PurgeOptions{EndedBefore: time.Now().Add(time.Second)}, func(bulk.PurgeSummary) {})
	m.Check(err)
	for _, l := range m.links {
		l.purged = l.deleted
	}
}

func (m *reportModel) check() {
	for _, owner := range []string{"shop", "heir", ""} {
		for _, tag := range []string{"", "spring"} {
			for _, days := range []int{0, 7} {
				m.checkOne(owner, tag, days)
			}
		}
	}
}

// checkOne takes no tag for an account's report, and 0 days for all time.
func (m *reportModel) checkOne(owner, tag string, days int) {
	want, got := map[string]int64{}, map[string]int64{}
	for _, c := range m.clicks {
		isOwned := !c.link.purged && (owner == "" || c.link.owner == owner)
		switch {
		case days > 0 && c.daysAgo > days:
		case tag != "" && isOwned && c.link.tag == tag, tag == "" && isOwned && (owner == "" || c.owner == owner):
			want[c.link.key]++
		case tag == "" && (owner == "" || c.owner == owner):
			want["others"]++
		}
	}
	q := reports.Query{Filter: search.Filter{Owner: owner, Tags: strings.Fields(tag)}, Period: reports.Period{Range: clicks.Range{Zone: time.UTC}}}
	if days > 0 {
		q.From = time.Now().AddDate(0, 0, -days)
	}
	report, err := m.Reporter.ForLinks(m.Context(), Admin(), q)
	m.Check(err)
	unexplained := report.Clicks
	for _, l := range append(report.Links, link.Counted{Count: report.OtherLinks}) {
		if unexplained -= l.Clicks; l.Clicks > 0 {
			got[cmp.Or(l.Key, "others")] = l.Clicks
		}
	}
	if !maps.Equal(want, got) || unexplained != 0 {
		m.Fatalf("owner %q, tag %q, %d days: got %d in all and %v, want %v", owner, tag, days, report.Clicks, got, want)
	}
}
