package abuse

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"billet/internal/link"
	"billet/internal/store"
)

// versionsLookedAt is how far back in a link's history its reported targets are looked for.
const versionsLookedAt = 20

// Reported is a report, and the link that its key has now.
type Reported struct {
	store.AbuseReport
	Link link.Link
	// FormerTargets are those that the link had while it was being reported, and has no longer.
	FormerTargets []string
}

// Hosts lists those that the link led to when it was reported, and then any others that it leads to now.
func (r Reported) Hosts() []string {
	return withHostsOf(slices.Concat(r.FormerTargets, r.Link.Targets()), r.ReportedHosts)
}

// withHostsOf adds the hosts of some targets to a list.
func withHostsOf(targets, hosts []string) []string {
	hosts = slices.Clip(hosts)
	for _, target := range targets {
		if host := link.Split(target).Host; host != "" && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func (r *Reports) withLinks(ctx context.Context, reports []store.AbuseReport) ([]Reported, error) {
	refs, list := make([]link.Ref, len(reports)), make([]Reported, len(reports))
	for i, report := range reports {
		refs[i], list[i].AbuseReport = report.Ref(), report
	}
	rows, err := r.Store.LinksAt(ctx, refs)
	if err != nil {
		return list, err
	}
	var reads errgroup.Group
	reads.SetLimit(store.ParallelReads)
	for i, l := range rows {
		list[i].Link = l
		reads.Go(func() error { return r.addFormerTargets(ctx, &list[i]) })
	}
	return list, reads.Wait()
}

func (r *Reports) addFormerTargets(ctx context.Context, reported *Reported) error {
	l, targets := reported.Link, []string{reported.URL}
	if !l.UpdatedAt.Before(reported.FirstAt) && !l.IsPurged() {
		revisions, err := r.Store.Revisions(ctx, l.HistoryID(), l.Version, versionsLookedAt)
		if err != nil {
			return err
		}
		for _, version := range revisions {
			if !version.At.After(reported.LastAt) {
				targets = append(targets, version.Settings.Targets()...)
			}
			if version.At.Before(reported.FirstAt) {
				break
			}
		}
	}
	present := l.Targets()
	for _, target := range targets {
		if target != "" && !slices.Contains(present, target) && !slices.Contains(reported.FormerTargets, target) {
			reported.FormerTargets = append(reported.FormerTargets, target)
		}
	}
	return nil
}
