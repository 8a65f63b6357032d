package bulk

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"billet/creator/auth"
	"billet/internal/link"
	"billet/internal/requests"
)

// Plan stands for the links that a preview went through, each at the version that it had. It is small
// at any size, so a page can carry it, and any creator can then change exactly those links.
type Plan struct {
	// At is when the preview began. Later links are left out, so a filter that keeps gaining links can still be changed.
	At time.Time
	// Checksum is the sum of the links' marks, which does not depend on their order.
	Checksum uint64
}

// markOf tells one version of one link from every other.
func markOf(l link.Link) uint64 {
	digest := link.DigestOf(string(l.ID[:]), string(l.WriteID[:]))
	return binary.BigEndian.Uint64(digest[:])
}

// Preview is a dry run that also returns its plan.
func (u *Updater) Preview(ctx context.Context, caller auth.Principal, update Update, watcher UpdateWatcher) (UpdateSummary, Plan, error) {
	plan := Plan{At: link.Now()}
	update.DryRun = true
	summary, err := u.run(ctx, caller, update, watcher, func(r *updateRun) error {
		return r.walkAsOf(ctx, plan.At, func(page []link.Link) error {
			for _, l := range page {
				plan.Checksum += markOf(l)
			}
			return r.changeAll(ctx, page)
		})
	})
	return summary, plan, err
}

// CarryOut makes the update that was previewed. If those links are no longer as they were, it changes
// nothing, and refuses with link.VersionMismatch. One that someone edits during the work is left as it is.
func (u *Updater) CarryOut(ctx context.Context, caller auth.Principal, update Update, plan Plan, watcher UpdateWatcher) (UpdateSummary, error) {
	return u.run(ctx, caller, update, watcher, func(r *updateRun) error {
		marks, err := r.checkPlan(ctx, plan)
		if err != nil {
			return err
		}
		r.edit.Applies = func(l link.Link) bool {
			_, isPlanned := slices.BinarySearch(marks, markOf(l))
			return isPlanned
		}
		return r.walkAsOf(ctx, plan.At, func(page []link.Link) error { return r.changeAll(ctx, page) })
	})
}

// checkPlan returns the marks of the plan's links, in order. They take 8 bytes for each link.
func (r *updateRun) checkPlan(ctx context.Context, plan Plan) (marks []uint64, err error) {
	// This run counts apart, and tells of no link, or a missing one would be reported twice.
	check := &updateRun{
		Updater: r.Updater, caller: r.caller, request: new(requests.Record), selection: r.selection, refs: r.refs, edit: r.edit,
		watcher: UpdateWatcher{Progress: r.watcher.Progress}, lastProgress: r.lastProgress,
	}
	var checksum uint64
	err = check.walkAsOf(ctx, plan.At, func(page []link.Link) error {
		for _, l := range page {
			mark := markOf(l)
			marks, checksum = append(marks, mark), checksum+mark
		}
		return check.reportProgress()
	})
	if err == nil && checksum != plan.Checksum {
		err = link.Refuse(link.VersionMismatch, "", "some of these links have changed since the preview, so nothing was done")
	}
	slices.Sort(marks)
	return marks, err
}

// walkAsOf leaves out the links that a filter has gained by creates after a moment.
func (r *updateRun) walkAsOf(ctx context.Context, at time.Time, visit func([]link.Link) error) error {
	return r.walk(ctx, func(page []link.Link) error {
		return visit(slices.DeleteFunc(page, func(l link.Link) bool { return len(r.refs) == 0 && l.CreatedAt.After(at) }))
	})
}
