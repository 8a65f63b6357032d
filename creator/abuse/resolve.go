package abuse

import (
	"cmp"
	"context"
	"time"

	"billet/creator/admission"
	"billet/creator/auth"
	"billet/internal/link"
	"billet/internal/store"
)

// Action is what an admin does about a report.
type Action string

// The actions.
const (
	Disable Action = "disable" // the link
	Block   Action = "block"   // a host that it leads to
	Dismiss Action = "dismiss" // the report, and leave the link as it is
)

// Resolution is an admin's decision about a link's reports.
type Resolution struct {
	Action Action
	// Host is for Block, and if empty is that of the main target when the link was reported.
	Host string
	// SeenUpTo is the LastAt that the admin saw. If it is zero, they decide about all that there are now.
	SeenUpTo time.Time
}

// Resolve acts on a report, and then takes it off the list. If there are reports that the admin has not
// seen, it leaves it on the list, and refuses with link.VersionMismatch after it has acted.
func (r *Reports) Resolve(ctx context.Context, caller auth.Principal, id string, decided Resolution) error {
	reported, err := r.Get(ctx, caller, id)
	if err != nil {
		return err
	}
	outcome, err := r.act(ctx, caller, reported, decided.Action, decided.Host)
	if err != nil {
		return err
	}
	seenUpTo := cmp.Or(decided.SeenUpTo, reported.LastAt)
	return r.Queue.Write(ctx, caller, func(ctx context.Context) error {
		gone, err := store.AbuseReports.DeleteIf(ctx, r.Store, id, func(now store.AbuseReport) bool { return !now.LastAt.After(seenUpTo) })
		switch {
		case err != nil:
			return err
		case !gone && decided.Action == Dismiss:
			return link.Refuse(link.VersionMismatch, "", "the link has been reported again since, so nothing was dismissed")
		case !gone:
			return link.Refuse(link.VersionMismatch, "", "%s, but the link has been reported again since, and so stays on the list", outcome)
		}
		r.Count.forget()
		r.Audit.AbuseReport(ctx, caller.Actor(), reported.Ref(), outcome)
		return nil
	})
}

// Get returns one report that is waiting.
func (r *Reports) Get(ctx context.Context, caller auth.Principal, id string) (Reported, error) {
	if err := caller.RequireAdmin(); err != nil {
		return Reported{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	report, err := store.ZeroIfNotFound(store.AbuseReports.Get(ctx, r.Store, id))
	if err != nil {
		return Reported{}, err
	}
	if report.Key == "" {
		return Reported{}, link.Refuse(link.NotFound, "", "there is no such report; another admin may have dealt with it")
	}
	list, err := r.withLinks(ctx, []store.AbuseReport{report})
	return list[0], err
}

// act returns what it did, in words.
func (r *Reports) act(ctx context.Context, caller auth.Principal, reported Reported, action Action, host string) (outcome string, err error) {
	switch {
	case action != Disable && action != Block && action != Dismiss:
		return "", link.Refuse(link.Invalid, "action", "must be disable, block or dismiss")
	case host != "" && action != Block:
		return "", link.Refuse(link.Invalid, "host", "goes only with the action block")
	case action == Dismiss:
		return "dismissed", nil
	case action == Disable && reported.Link.IsPurged():
		return "", link.Refuse(link.Invalid, "action", "the reported link is gone for good, so there is nothing to disable")
	case action == Disable:
		return "disabled", r.Editor.Lock(ctx, caller, reported.Link)
	}
	if hosts := reported.Hosts(); host == "" && len(hosts) > 0 {
		host = hosts[0]
	}
	block, _, err := r.Blocks.Add(ctx, caller, host, "", "Reported by visitors to "+reported.Key)
	return "blocked " + block.Host, err
}
