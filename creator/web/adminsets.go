package web

import (
	"net/url"
	"strings"

	"billet/creator/auth"
	"billet/creator/site"
	"billet/internal/link"
)

func (v visit) tokenSet() adminSet {
	return adminSet{
		name: "tokens", title: "Tokens", Verb: "Make a token", Columns: []string{"Owner", "Role", "Rate limit", "Id", "Made"},
		Intro:      "A token signs in here and calls the API. Tokens of one owner share its links.",
		Empty:      "No tokens yet, apart from the first admin's.",
		RemoveVerb: "Revoke", removeWarning: "It stops working, and its sessions end, within 5 seconds. Its links stay with its owner, and any webhooks that it added go on getting events.",
		fields: []field{
			{Name: "owner", Label: "Owner", Hint: "A team or a service"},
			{Name: "role", Label: "Role", Options: []option{{"member", "Member: manages its links"}, {"reader", "Reader: only looks"}, {"admin", "Admin: does anything"}}},
			{Name: "rate_limit", Label: "Rate limit", Hint: "Such as 100/m; empty for the default"},
		},
		list: func() (records []record, err error) {
			tokens, err := v.Tokens.List(v.ctx, v.caller)
			for _, t := range tokens {
				limit := "Default"
				switch {
				case t.Role == link.Admin, t.RateLimit != nil && t.RateLimit.Count == 0:
					limit = "None"
				case t.RateLimit != nil:
					limit = t.RateLimit.InWords("link")
				}
				records = append(records, record{
					id: t.ID, name: t.ID + ", of " + t.Owner, made: t.CreatedAt, Links: withQuery(Prefix+"links", "owner", t.Owner),
					Cells: []string{t.Owner, string(t.Role), limit, t.ID, v.date(t.CreatedAt)},
				})
			}
			return records, err
		},
		add: func(typed url.Values) (string, error) {
			_, secret, err := v.Tokens.Create(v.ctx, v.caller, auth.TokenRequest{
				Owner: typed.Get("owner"), Role: link.Role(typed.Get("role")), RateLimit: strings.TrimSpace(typed.Get("rate_limit")),
				IdempotencyKey: v.idempotencyKey(),
			})
			return secret, err
		},
		remove: func(id string) error { return v.Tokens.Revoke(v.ctx, v.caller, id) },
	}
}

func (v visit) domainSet() adminSet {
	return adminSet{
		name: "domains", title: "Domains", Verb: "Add a domain", Columns: []string{"Host", "Added"},
		Intro: "Each domain has keys of its own. Point its DNS at the redirectors. " +
			"Do not add a host on which people already follow the default domain's links: they would get 404.",
		More:       choice{Label: "Pages of the default domain", Href: domainPath(site.DefaultDomain)},
		Empty:      "No domains yet, apart from the default one.",
		RemoveVerb: "Remove", removeWarning: "Visitors to its links will be told that they are gone. Adding it again brings them back.",
		fields: []field{{Name: "host", Label: "Host", Hint: "Such as go.example.com"}},
		list: func() (records []record, err error) {
			domains, err := v.Domains.List(v.ctx)
			for _, d := range domains {
				records = append(records, record{id: d.Host, name: d.Host, made: d.CreatedAt, Edit: domainPath(d.Host), Cells: []string{d.Host, v.date(d.CreatedAt)}})
			}
			return records, err
		},
		add: func(typed url.Values) (string, error) {
			_, _, err := v.Domains.Add(v.ctx, v.caller, typed.Get("host"), site.PagesPatch{})
			return "", err
		},
		remove: func(host string) error { return v.Domains.Remove(v.ctx, v.caller, host) },
	}
}

func (v visit) blockSet() adminSet {
	return adminSet{
		name: "blocks", title: "Blocks", Verb: "Add a block", Columns: []string{"Host", "Path", "Reason", "Added"},
		Intro:      "A block refuses new links to a host, and stops those that exist within 2 seconds.",
		Empty:      "Nothing is blocked.",
		RemoveVerb: "Lift", removeWarning: "The links that it stopped will redirect again.",
		fields: []field{
			{Name: "host", Label: "Host", Hint: "Covers its subdomains"},
			{Name: "path_prefix", Label: "Path starts with", Hint: "Empty for the whole host"},
			{Name: "reason", Label: "Reason", Hint: "Only admins see it"},
		},
		list: func() (records []record, err error) {
			blocks, err := v.Blocks.List(v.ctx, v.caller)
			for _, b := range blocks {
				records = append(records, record{
					id: b.Name(), name: b.Host + b.PathPrefix, made: b.CreatedAt, Links: withQuery(Prefix+"links", "q", "host:"+b.Host),
					Cells: []string{b.Host, b.PathPrefix, b.Reason, v.date(b.CreatedAt)},
				})
			}
			return records, err
		},
		add: func(typed url.Values) (string, error) {
			_, _, err := v.Blocks.Add(v.ctx, v.caller, typed.Get("host"), typed.Get("path_prefix"), typed.Get("reason"))
			return "", err
		},
		remove: func(id string) error { return v.Blocks.Remove(v.ctx, v.caller, id) },
	}
}
