package web

import (
	"context"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"billet/creator/search"
	"billet/creator/site"
	"billet/internal/link"
	"billet/internal/store"
)

const (
	// confirmedBlockField holds the id of the block that was asked about, so that a changed form is asked about again.
	confirmedBlockField = "confirmed_block"
	// maxReachTime is how long an admin, who may be in a hurry, waits for a count.
	maxReachTime = 10 * time.Second
)

// blockReach says how many links a block would stop.
type blockReach struct {
	Text      string
	StopsNone bool   // which is known for sure
	List      string // the address of the links to its host
}

func linksToHostPath(host string) string { return withQuery(listPath, "q", "host:"+host) }

// checkNewBlock spares an admin a question about a block that would then be refused.
func checkNewBlock(typed link.Block) (link.Block, error) {
	block, err := site.CheckBlock(typed)
	if err != nil {
		return block, err
	}
	return block, site.CheckBlockMakesSense(block)
}

// isBlockedAlready reports whether one block forbids all that b would.
func (rq request) isBlockedAlready(b link.Block) bool {
	wider, found := rq.Site.Snapshot().Block("https://" + b.Host + "/" + strings.TrimPrefix(b.PathPrefix, "/"))
	return found && strings.HasPrefix(link.CanonicalPath(b.PathPrefix), link.CanonicalPath(wider.PathPrefix))
}

// askBeforeBlocking returns a question if a block may stop links, and the admin has not confirmed that very block.
func (rq request) askBeforeBlocking(typed link.Block, confirmed string) error {
	block, err := checkNewBlock(typed)
	if err != nil || confirmed == block.Name() || rq.isBlockedAlready(block) {
		return err
	}
	reach := rq.reachOf(block)
	if reach.StopsNone {
		return nil
	}
	return &question{
		code: link.Invalid, Title: "Block " + block.Host + block.PathPrefix + "?", Text: reach.Text,
		Answers: []answer{{Name: confirmedBlockField, Value: block.Name(), Label: "Block it", Destroys: true}},
		Look:    choice{Label: "See the links to this host", Href: reach.List},
	}
}

// reachOf never fails, since a block must be possible while links cannot be counted.
func (rq request) reachOf(b link.Block) blockReach {
	count, isExact, err := rq.countLinksUnder(b)
	reach := blockReach{List: linksToHostPath(b.Host)}
	links := humanize.Comma(count) + " " + english.PluralWord(int(count), "link", "")
	// A search for a host of one label leaves out its subdomains, which a block covers.
	missesSubdomains := !strings.ContainsAny(b.Host, ".:")
	switch {
	case link.HasCause(err, link.TooManyLinks):
		reach.Text = "There are too many links to count how many this would stop."
	case err != nil:
		_ = rq.refusal(err) // which logs the fault
		reach.Text = "The links that this would stop could not be counted just now."
	case !isExact:
		reach.Text = "The host has " + links + ", which is too many to count those under this path. It may stop them all."
	case missesSubdomains:
		reach.Text = "It would stop " + links + " to this very host, and any to its subdomains, which cannot be counted."
	case count == 0:
		reach.Text, reach.StopsNone = "No link leads there now.", true
	default:
		reach.Text = "It would stop " + links + "."
	}
	reach.Text += " A block holds for every owner and for the host's subdomains, and refuses new links too."
	return reach
}

// countLinksUnder gives all the links to a block's host, if they are too many to look at their paths.
func (rq request) countLinksUnder(b link.Block) (count int64, isExact bool, err error) {
	ctx, cancel := context.WithTimeout(rq.ctx, maxReachTime)
	defer cancel()
	toHost, err := rq.Index.Select(ctx, rq.caller, search.Filter{Search: "host:" + b.Host})
	if err != nil {
		return 0, false, err
	}
	count, err = toHost.Count(ctx)
	if err != nil || count == 0 || b.PathPrefix == "" || count > search.MaxPageSize {
		return count, count == 0 || b.PathPrefix == "", err
	}
	found, err := toHost.Find(ctx, store.Paging{Limit: search.MaxPageSize})
	count, onlyThis := 0, link.NewSite(nil, []link.Block{b})
	for _, l := range found.Links {
		if onlyThis.BlocksAny(l.Targets()) {
			count++
		}
	}
	return count, true, err
}
