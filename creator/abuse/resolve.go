package abuse

import (
	"context"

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

// Resolve acts on a report, and then takes it off the list. The host is for Block, and if empty is that of the main target when the link was reported.
func (r *Reports) Resolve(ctx context.Context, caller auth.Principal, id string, action Action, host string) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	reported, err := r.find(ctx, id)
	if err != nil {
		return err
	}
	outcome, err := r.act(ctx, caller, reported, action, host)
	if err != nil {
		return err
	}
	return r.Queue.Write(ctx, caller, func(ctx context.Context) error {
		if err := r.Store.DeleteRecord(ctx, string(waiting), id); err != nil {
			return err
		}
		r.Count.forget()
		r.Audit.AbuseReport(ctx, caller.Actor(), reported.Ref(), outcome)
		return nil
	})
}

func (r *Reports) find(ctx context.Context, id string) (Reported, error) {
	ctx, cancel := context.WithTimeout(ctx, admission.WorkTimeout)
	defer cancel()
	report, err := store.ZeroIfNotFound(waiting.Get(ctx, r.Store, id))
	if err != nil {
		return Reported{}, err
	}
	if report.Key == "" {
		return Reported{}, link.Refuse(link.NotFound, "", "there is no such report; another admin may have dealt with it")
	}
	list, err := r.withLinks(ctx, []Report{report})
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
