package rows

import (
	"slices"
	"strings"

	"billet/internal/transfer"
)

// product is what an import must know of the program that wrote a file, because the
// file itself does not say it. The zero product is a spreadsheet of unknown origin.
type product struct {
	name string
	// forwardsQuery is what its links do, unless a column says otherwise.
	forwardsQuery bool
	// forwardsPath means that its links answer the paths below their keys.
	forwardsPath bool
	// leavesDefaultDomainOut means that a link which names a domain was on a further
	// one, where its key may be in use a second time.
	leavesDefaultDomainOut bool
	// writesCellsExactly means that no cell has been through a spreadsheet or a database's shell.
	writesCellsExactly bool
	tagsHoldCommas     bool
	hasTemplates       bool
}

// recognizeProduct goes by combinations of column names that a person would hardly choose.
func (c *Columns) recognizeProduct() product {
	hasAll := func(names string) bool {
		return !slices.ContainsFunc(strings.Fields(names), func(name string) bool { return !c.hasName(name) })
	}
	switch {
	case transfer.IsCSVHeader(c.Names):
		return product{name: "Billet", leavesDefaultDomainOut: true, writesCellsExactly: true}
	case hasAll("shorturl redirectstatus forwardquery"):
		return product{name: "Billet", leavesDefaultDomainOut: true}
	case hasAll("createdat shorturl longurl visits"), hasAll("shortcode longurl datecreated crawlable"), hasAll("shortcode longurl metavaliduntil"):
		return product{name: "Shlink", forwardsQuery: true, leavesDefaultDomainOut: true, tagsHoldCommas: true}
	case hasAll("shortlink destinationurl createdat"), hasAll("shortlink destinationurl archived"), hasAll("shortlink destinationurl linkid"),
		hasAll("link url clicks createdat"), hasAll("shortlink key url archived"):
		return product{name: "Dub", forwardsQuery: true}
	case slices.Contains(c.Names, "Short") && slices.Contains(c.Names, "Long") && c.hasName("lastedit"):
		return product{name: "golink", forwardsQuery: true, forwardsPath: true, hasTemplates: true}
	}
	return product{tagsHoldCommas: hasAll("longurl visits"), hasTemplates: hasAll("short long")}
}

// NetlifyColumns are those of a rule in a _redirects file: key, target, status, and whether it forwards paths.
func NetlifyColumns() *Columns {
	c := Match([]string{"key", "url", "redirect_status", "forward_path"})
	c.product = product{name: "Netlify", forwardsQuery: true}
	return c
}

// AreExact reports whether the file is Billet's own export, whose cells are all there and rightly quoted.
func (c *Columns) AreExact() bool { return c.product.writesCellsExactly }

// describeHabits tells the user what follows from the product, or returns "".
func (p product) describeHabits() string {
	switch {
	case p.forwardsPath:
		return "as in " + p.name + ", links forward a visitor's path and query"
	case p.forwardsQuery:
		return "as in " + p.name + ", links forward a visitor's query, unless the file says that they did not"
	}
	return ""
}
