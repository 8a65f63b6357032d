package web

import (
	"cmp"
	"net/url"
	"strings"

	"billet/creator/site"
	"billet/internal/link"
)

func (rq request) domainSet() adminSet {
	return adminSet{
		name: "domains", title: "Domains", Verb: "Add a domain", Columns: []string{"Host", "Kept for", "Added"},
		Intro: "Each domain has keys of its own. Point its DNS at the redirectors. " +
			"Do not add a host on which people already follow the default domain's links: they would get 404.",
		More:       choice{Label: "Settings of the default domain", Href: domainPath(site.DefaultDomain)},
		Empty:      "No domains yet, apart from the default one.",
		RemoveVerb: "Remove", removeWarning: "Visitors to its links will be told that they are gone. Adding it again brings them back.",
		fields: []field{{Name: "host", Label: "Host", Hint: "Such as go.example.com"}},
		list: func() (records []record, err error) {
			domains, err := rq.Domains.List(rq.ctx, rq.caller)
			for _, d := range domains {
				records = append(records, record{
					id: d.Host, name: d.Host, made: d.CreatedAt, Edit: domainPath(d.Host),
					Cells: []string{d.Host, cmp.Or(strings.Join(d.Owners, ", "), "Everyone"), rq.date(d.CreatedAt)},
				})
			}
			return records, err
		},
		add:    rq.addDomain,
		remove: func(host string) (notice, error) { return noticeRemoved, rq.Domains.Remove(rq.ctx, rq.caller, host) },
	}
}

func (rq request) addDomain(typed url.Values) error {
	domain, added, err := rq.Domains.Add(rq.ctx, rq.caller, typed.Get("host"), site.PagesPatch{})
	switch {
	case err != nil:
		return err
	case added || rq.isFromFirstClick(domain.CreatedBy, domain.CreatedAt):
		return rq.goToWith(noticeAdded, adminPath("domains"))
	}
	return rq.goToWith(noticeDomainWasThere, adminPath("domains"))
}

func (rq request) blockSet() adminSet {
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
			blocks, err := rq.Blocks.List(rq.ctx, rq.caller)
			for _, b := range blocks {
				records = append(records, record{
					id: b.Name(), name: b.Host + b.PathPrefix, made: b.CreatedAt, Links: linksToHostPath(b.Host),
					Cells: []string{b.Host, b.PathPrefix, b.Reason, rq.date(b.CreatedAt)},
				})
			}
			return records, err
		},
		add:    rq.addBlock,
		remove: func(id string) (notice, error) { return noticeRemoved, rq.Blocks.Remove(rq.ctx, rq.caller, id) },
	}
}

func (rq request) addBlock(typed url.Values) error {
	wanted := link.Block{Host: typed.Get("host"), PathPrefix: typed.Get("path_prefix"), Reason: typed.Get("reason")}
	if err := rq.askBeforeBlocking(wanted, typed.Get(confirmedBlockField)); err != nil {
		return err
	}
	block, added, err := rq.Blocks.Add(rq.ctx, rq.caller, wanted.Host, wanted.PathPrefix, wanted.Reason)
	switch {
	case err != nil:
		return err
	case added || block.Reason == wanted.Reason && rq.isFromFirstClick(block.CreatedBy, block.CreatedAt):
		return rq.goToWith(noticeAdded, adminPath("blocks"))
	}
	return rq.goToWith(noticeBlockWasThere, adminPath("blocks"))
}
