package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"billet/client"
	"billet/internal/backoff"
	"billet/test/testbed"
)

// plan is one run of faults.
type plan struct {
	links     int           // made beforehand
	rate      int           // redirects a second
	hold      time.Duration // how long a fault lasts
	only      string        // texts with | between them, of which a fault's name must have one
	commitLog string        // Cassandra's commitlog_sync
}

func (p plan) prepare(ctx context.Context, bed *testbed.Bed) (v *victim, err error) {
	v = &victim{bed: bed, hold: p.hold}
	// The cache has room for about a quarter of the links.
	cache := fmt.Sprint(max(64<<10, 70*p.links))
	v.System, err = bed.Cluster(testbed.ClusterOptions{
		Nodes: 3, CommitLog: p.commitLog, Balanced: true,
		RedirectorFlags: []string{"--cache-size", cache}, CreatorFlags: []string{"--webhook-allow", "127.0.0.1"},
	})
	if err != nil {
		return nil, err
	}
	if v.restoreMySQL, err = v.MySQL[0].Copy(); err != nil {
		return nil, err
	}
	api, err := client.New(v.Balancer.API, v.Token)
	if err != nil {
		return nil, err
	}
	v.traffic = &traffic{ctx: ctx, public: v.Balancer.Public, api: api, ledger: newLedger(), random: rand.New(rand.NewPCG(1, 2))}
	v.traffic.limited.needsNew = true
	if v.receiver, err = v.traffic.listen(); err != nil {
		return nil, err
	}
	fmt.Fprintf(bed.Progress, "Making %d links\n", p.links)
	if err := each(p.links, func(int) error { return v.traffic.create(ctx, api, true) }); err != nil {
		return nil, err
	}
	return v, v.dropTickets()
}

func (p plan) run(ctx context.Context, bed *testbed.Bed, out io.Writer, faults func(*victim) []fault) error {
	v, err := p.prepare(ctx, bed)
	if err != nil {
		return err
	}
	defer v.receiver.Close()
	chosen := slices.DeleteFunc(faults(v), func(f fault) bool { return !p.wants(f.name) })
	if len(chosen) == 0 {
		return fmt.Errorf("no fault's name has %q in it", p.only)
	}
	pager, err := newPager(bed, v.System, chosen)
	if err != nil {
		return err
	}
	var failures []error
	var notes, alerts []string
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\n"+tableHeading)
	for _, f := range chosen {
		if err := pager.awaitSilence(ctx, f); err != nil {
			return errors.Join(err, table.Flush())
		}
		began := time.Now()
		sum, err := v.traffic.during(p.rate, func() error { return errors.Join(f.do(), v.Start(), backoff.Sleep(ctx, p.hold/2)) })
		if err != nil {
			return errors.Join(fmt.Errorf("%s: %w", f.name, err), table.Flush())
		}
		raised, err := pager.check(f, began)
		alerts = append(alerts, fmt.Sprintf("%s raised %v", f.name, raised))
		failures = append(failures, err, f.report(io.MultiWriter(table, bed.Progress), sum))
		if f.proof != nil {
			note, err := f.proof()
			notes = append(notes, note)
			failures = append(failures, err)
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintf(out, "\n%s\n\n%s\n", strings.Join(alerts, "\n"), strings.Join(notes, "\n"))
	return errors.Join(append(failures, v.traffic.auditLimited(out), v.traffic.auditEvents(v.receiver, out), v.traffic.conclude(bed, v.System, out))...)
}

// wants reports whether -only lets a name through.
func (p plan) wants(name string) bool {
	return slices.ContainsFunc(strings.Split(p.only, "|"), func(text string) bool { return strings.Contains(name, text) })
}

const tableHeading = "FAULT\tREDIRECTS\tSUCCEEDED\tLATE\tP99\tCREATES FAILED\tSLOWEST\tCHANGES FAILED\tVERDICT"

// report prints a fault's row, and returns an error if its requirement was not met.
func (f fault) report(table io.Writer, sum *results) (err error) {
	share := float64(sum.visits[right]+sum.visits[late]) / float64(len(sum.latencies))
	if share < f.must.redirects {
		err = fmt.Errorf("%s: %d of %d redirects failed", f.name, sum.visits[unavailable]+sum.visits[wrong], len(sum.latencies))
	}
	for _, w := range []writes{sum.creates, sum.changes} {
		if f.must.writes && w.failed > 0 {
			err = errors.Join(err, fmt.Errorf("%s: a write failed: %w", f.name, w.lastError))
		}
	}
	verdict := "ok"
	if err != nil || sum.visits[wrong] > 0 {
		verdict = "FAILED"
	}
	slices.Sort(sum.latencies)
	fmt.Fprintf(table, "%s\t%d\t%.3f%%\t%d\t%v\t%d of %d\t%v\t%d of %d\t%s\n", f.name, len(sum.latencies), 100*share, sum.visits[late],
		sum.latencies[len(sum.latencies)*99/100].Round(time.Millisecond), sum.creates.failed, sum.creates.sent, sum.creates.slowest.Round(time.Millisecond),
		sum.changes.failed, sum.changes.sent, verdict)
	return err
}

// conclude audits the redirectors that served the traffic, and a new one, which
// knows only what Cassandra does. Then it proves that an audit can fail.
func (t *traffic) conclude(bed *testbed.Bed, s *testbed.System, out io.Writer) error {
	auditNew := func() error {
		r, err := bed.Billet("redirector", s.CassandraFlags("redirector")...)
		if err != nil {
			return err
		}
		defer r.Kill()
		if err := r.Start(); err != nil {
			return err
		}
		return t.audit(r.Public)
	}
	if err := errors.Join(auditNew(), backoff.Sleep(t.ctx, changeDeadline), t.audit(s.Redirectors[0].Public), t.audit(s.Redirectors[1].Public), t.auditForTwins()); err != nil {
		return err
	}
	if found := t.ledger.violations; len(found) > 0 {
		return fmt.Errorf("%d answers broke a promise:\n%s", len(found), strings.Join(found[:min(20, len(found))], "\n"))
	}
	fmt.Fprintf(out, "All %d acknowledged links answer as last written, on three redirectors. No key was given twice, none ever answered 404, and no retry made a second link.\n", len(t.ledger.keys))

	lost := t.ledger.keys[len(t.ledger.keys)/2]
	if err := errors.Join(s.Cassandra.Exec("", fmt.Sprintf(`DELETE FROM %s.links WHERE domain = '' AND key = '%s'`, testbed.Database, lost)), auditNew()); err != nil {
		return err
	}
	if found := t.ledger.violations; len(found) != 1 || !strings.HasPrefix(found[0], lost+" answered 404") {
		return fmt.Errorf("%s was removed from Cassandra, and the audit found %q", lost, found)
	}
	fmt.Fprintf(out, "A planted loss was caught: %s.\n", t.ledger.violations[0])
	return nil
}
