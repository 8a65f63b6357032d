package bitly

import (
	"cmp"
	"context"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"

	"billet/creator/compat/endpoint"
	"billet/internal/folding"
	"billet/internal/link"
)

// A caller has one group, which is its owner. Any id in a request means that
// group, so that a script which still has its id from Bitly goes on working.

// groupIDOf has the shape of Bitly's ids, and is safe in a path whatever the owner's name.
func groupIDOf(owner string) string {
	digest := link.DigestOf("group", owner)
	return "B" + hex.EncodeToString(digest[:5])
}

// dates are those of the caller's token, since an owner has none. The first admin's token has none either.
type dates struct {
	Created  string `json:"created,omitempty"`
	Modified string `json:"modified,omitempty"`
}

func datesOf(call *endpoint.Call) dates {
	issued := formatTime(call.Caller.IssuedAt().UTC())
	return dates{issued, issued}
}

type user struct {
	dates
	Login            string    `json:"login"`
	Name             string    `json:"name"`
	IsActive         bool      `json:"is_active"`
	Is2FAEnabled     bool      `json:"is_2fa_enabled"`
	IsSSOUser        bool      `json:"is_sso_user"`
	Emails           [0]string `json:"emails"`
	DefaultGroupGUID string    `json:"default_group_guid"`
}

func (a *api) user(_ context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	owner := call.Caller.Owner
	return endpoint.JSON(http.StatusOK, user{dates: datesOf(call), Login: owner, Name: owner, IsActive: true, DefaultGroupGUID: groupIDOf(owner)}), nil
}

type group struct {
	dates
	GUID             string   `json:"guid"`
	OrganizationGUID string   `json:"organization_guid"`
	Name             string   `json:"name"`
	IsActive         bool     `json:"is_active"`
	Role             string   `json:"role"`
	Domains          []string `json:"bsds"`
}

type groupList struct {
	Groups []group `json:"groups"`
}

func (a *api) groupOf(ctx context.Context, call *endpoint.Call) (group, error) {
	id := groupIDOf(call.Caller.Owner)
	g := group{
		dates: datesOf(call), GUID: id, OrganizationGUID: "O" + id[1:], Name: call.Caller.Owner, IsActive: true,
		Role: string(call.Caller.Role), Domains: []string{a.Site.Base.Host()},
	}
	added, err := a.Domains.List(ctx, call.Caller)
	for _, domain := range added {
		g.Domains = append(g.Domains, domain.Host)
	}
	return g, err
}

func (a *api) listGroups(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	g, err := a.groupOf(ctx, call)
	return endpoint.JSON(http.StatusOK, groupList{[]group{g}}), err
}

func (a *api) getGroup(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	// The rest of such a path names one of a group's other calls.
	if strings.Contains(call.Subject, "/") {
		return endpoint.Answer{}, endpoint.ErrNoRoute()
	}
	g, err := a.groupOf(ctx, call)
	return endpoint.JSON(http.StatusOK, g), err
}

type tagList struct {
	Tags []string `json:"tags"`
}

// listTags reads every page, since the call has none of its own.
func (a *api) listTags(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	var names []string
	for cursor, more := "", true; more; more = cursor != "" {
		page, err := a.Index.Tags(ctx, call.Caller, "", cursor, false)
		if err != nil {
			return endpoint.Answer{}, err
		}
		for _, tag := range page.Tags {
			names = append(names, tag.Name)
		}
		cursor = page.Next
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(folding.Fold(a), folding.Fold(b)) })
	return endpoint.JSON(http.StatusOK, tagList{withoutArchivedTag(slices.CompactFunc(names, folding.Same))}), nil
}
