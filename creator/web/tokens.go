package web

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/dustin/go-humanize/english"

	"billet/creator/auth"
	"billet/internal/account"
	"billet/internal/link"
)

func (rq request) tokenSet() adminSet {
	set := adminSet{
		name: "tokens", title: "Tokens", Verb: "Make a token", forMembers: true,
		Columns:    []string{"Owner", "Name", "Role", "Rate limit", "Id", "Made", "Expires", "Last used"},
		Intro:      "A token signs in here and calls the API. Tokens of one owner share its links.",
		Empty:      "No tokens yet.",
		RemoveVerb: "Revoke", removeWarning: "It stops working, and its sessions end, within 5 seconds. Its links stay with its owner, and so do any webhooks that it made.",
		fields: rq.tokenFields(), list: rq.tokenRecords, add: rq.makeToken, remove: rq.revokeToken,
	}
	if rq.caller.IsAdmin() {
		set.Empty = "No tokens yet, apart from the first admin's."
		set.More = choice{Label: "End all that a person or a token made…", Href: revokeByMakerPath}
	}
	return set
}

func (rq request) tokenFields() []field {
	name := field{Name: "name", Label: "Name", Hint: "What it is for"}
	role := field{Name: "role", Label: "Role", Options: []option{{"member", "Member: manages its links"}, {"reader", "Reader: only looks"}}}
	expiry := timeField("expires_at", "Expires", rq.zone)
	if !rq.caller.IsAdmin() {
		return []field{name, role, expiry}
	}
	role.Options = append(role.Options, option{"admin", "Admin: does anything"})
	return []field{
		{Name: "owner", Label: "Owner", Hint: "A team or a service"}, name, role,
		{Name: "rate_limit", Label: "Rate limit", Hint: "Such as 100/m; empty for the default"}, expiry,
	}
}

func (rq request) tokenRecords() (records []record, err error) {
	owner, _ := rq.caller.Scope("") // which refuses only a named one
	tokens, err := rq.Tokens.List(rq.ctx, rq.caller, auth.TokenFilter{Owner: owner})
	for _, t := range tokens {
		limit := "Default"
		switch {
		case t.Role == account.Admin, t.RateLimit != nil && t.RateLimit.Count == 0:
			limit = "None"
		case t.RateLimit != nil:
			limit = t.RateLimit.InWords("link")
		}
		expires, warning, alsoRemoved := cmp.Or(rq.date(t.ExpiresAt), "Never"), "", ""
		if t.State == auth.Expired {
			expires = "Expired " + expires
		} else if t.State != auth.Active {
			warning = "This token " + t.Reason + "."
		}
		if t.Dependents > 0 {
			alsoRemoved = " This also revokes " + english.Plural(t.Dependents, "token", "") + " that came from it."
		}
		records = append(records, record{
			id: t.ID, name: author(t.ID, t.Label) + ", of " + t.Owner, made: t.CreatedAt, Links: withQuery(listPath, "owner", t.Owner),
			Warning: warning, alsoRemoved: alsoRemoved,
			Cells: []string{t.Owner, t.Label, string(t.Role), limit, t.ID, rq.date(t.CreatedAt) + " by " + t.CreatedBy, expires, cmp.Or(rq.date(t.LastUsedAt), "Never")},
		})
	}
	return records, err
}

func (rq request) makeToken(typed url.Values) error {
	expires, err := readTime("expires_at", typed.Get("expires_at"), rq.zone)
	if err != nil {
		return err
	}
	_, secret, err := rq.Tokens.Create(rq.ctx, rq.caller, auth.TokenRequest{
		Name: typed.Get("name"), Owner: typed.Get("owner"), Role: account.Role(typed.Get("role")), ExpiresAt: expires,
		RateLimit: strings.TrimSpace(typed.Get("rate_limit")), IdempotencyKey: rq.idempotencyKey(),
	})
	if err != nil {
		return err
	}
	return rq.goToSecret(tokenCookie, secret, adminPath("tokens"))
}

func (rq request) revokeToken(id string) (notice, error) {
	done, err := rq.revoke(auth.Revocation{ID: id})
	// A member is not told whether a token is gone or another's. But the page that asked had found it among theirs.
	if link.HasCode(err, link.Forbidden) && rq.formID() != "" {
		return noticeRemovedAlready, nil
	}
	return done, err
}
