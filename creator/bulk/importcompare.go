package bulk

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
)

// This file deals with a row whose link is already there.

// reconcile takes the link that a row's key has, or that was found for a row without one.
func (r *importRun) reconcile(ctx context.Context, j *job, wanted, stored link.Link) error {
	bothExist := !j.Created && !wanted.Deleted && !stored.Deleted
	if r.options.Update && bothExist && wanted.Key != "" && stored.Owner == wanted.Owner {
		return r.updateToMatch(ctx, j, wanted, stored)
	}
	if r.options.Update && bothExist && wanted.Key != "" && r.caller.IsAdmin() {
		return link.Refuse(link.KeyTaken, "owner", "%q is a link of %s, and not of %s; to update it, name that owner in the file or for the whole import", wanted.Key, stored.Owner, wanted.Owner)
	}
	return j.compareWithStored(wanted, stored)
}

// compareWithStored refuses the row if its key holds some other link. A link that
// was imported before still counts as the same after its target was edited.
func (j *job) compareWithStored(wanted, stored link.Link) error {
	same := stored.Owner == wanted.Owner && (stored.URL == wanted.URL || stored.RequestDigest == wanted.RequestDigest)
	switch {
	case wanted.Key == "" && stored.Owner != wanted.Owner:
		j.Warning = "this row's link has been handed to another owner, and is left as it is"
	case wanted.Key == "" && stored.Deleted:
		j.Warning = fmt.Sprintf("this row's link, %q, was deleted here, and stays so; restore it, or shorten its target again", stored.Key)
	case wanted.Key != "" && !same:
		return errKeyTaken(wanted.Key)
	case j.Created, wanted.Deleted && stored.Deleted:
	case stored.Deleted:
		j.Warning = "this link was deleted here, and stays so"
	default:
		if differences := j.differences(wanted, stored); differences != nil {
			j.Warning = "this link is already there and is left as it is, though " + strings.Join(differences, "; ")
		}
	}
	return nil
}

// differences words how a stored link differs from the row. What a spreadsheet leaves
// empty is no difference, since it may simply lack that column.
func (j *job) differences(wanted, stored link.Link) []string {
	var found []string
	for _, setting := range []struct {
		name         string
		isGiven      bool
		here, inFile string
	}{
		{"target", true, stored.URL, wanted.URL},
		{"title", wanted.Title != "", stored.Title, wanted.Title},
		{"list of tags", len(wanted.Tags) > 0, joinSorted(stored.Tags), joinSorted(wanted.Tags)},
		{"start", !wanted.StartsAt.IsZero(), timeOrEmpty(stored.StartsAt), timeOrEmpty(wanted.StartsAt)},
		{"expiry", !wanted.ExpiresAt.IsZero(), timeOrEmpty(stored.ExpiresAt), timeOrEmpty(wanted.ExpiresAt)},
		{"redirect status", j.Link.Status != 0, strconv.Itoa(stored.Status), strconv.Itoa(wanted.Status)},
		{"forwarding of queries", wanted.ForwardQuery, onOrOff(stored.ForwardQuery), onOrOff(wanted.ForwardQuery)},
		{"set of options", link.EncodeOptions(wanted.Options) != "", describeOptions(stored.Options), describeOptions(wanted.Options)},
		{"state", true, describeSwitch(stored), describeSwitch(wanted)},
	} {
		if (setting.isGiven || j.Link.Native) && setting.here != setting.inFile {
			found = append(found, describeDifference(setting.name, setting.here, setting.inFile))
		}
	}
	return found
}

func describeDifference(name, here, inFile string) string {
	return fmt.Sprintf("its %s is %.200q here and %.200q in the file", name, here, inFile)
}

// describeOptions has only the end of a password's hash, which is enough to tell two apart.
func describeOptions(o link.Options) string {
	o.PasswordHash = o.PasswordHash[max(0, len(o.PasswordHash)-4):]
	return link.EncodeOptions(o)
}

func joinSorted(tags []string) string { return strings.Join(slices.Sorted(slices.Values(tags)), ", ") }

func timeOrEmpty(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func describeSwitch(l link.Link) string {
	switch {
	case l.Deleted:
		return "deleted"
	case l.Disabled != link.Enabled:
		return "disabled"
	}
	return "enabled"
}
