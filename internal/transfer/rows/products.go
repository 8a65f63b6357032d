package rows

import (
	"slices"

	"billet/internal/transfer"
)

// Product is what an import must know of the program that wrote a file, because the
// file itself does not say it. The zero Product is a spreadsheet of unknown origin.
type Product struct {
	Name string
	// ForwardsQuery is what its links do, unless a column says otherwise.
	ForwardsQuery bool
	// Status is that of a link whose row gives none.
	Status int

	// signatures are lists of headings that a person would hardly choose together. A file needs all of one list.
	signatures []string
	// apiSignatures are the same for its API's JSON. Nobody adds members to that, so all that are not known count as unused.
	apiSignatures []string
	// headings have a meaning of their own in its files.
	headings map[field]string
	// unused are the headings of its CSV that say nothing of where or when a link leads.
	unused string

	// mergesQuery means that a forwarded parameter replaces the target's of the same name.
	mergesQuery bool
	// hasTemplates means that its targets are golink's: see golinkTarget.
	hasTemplates bool
	// leavesDefaultDomainOut means that a link which names a domain was on a further
	// one, where its key may be in use a second time.
	leavesDefaultDomainOut bool
	// writesCellsExactly means that no cell has been through a spreadsheet or a database's shell.
	writesCellsExactly bool
	tagsHoldCommas     bool
}

var products = []Product{
	{Name: "Billet", apiSignatures: []string{"short url, redirect status, forward query"}, leavesDefaultDomainOut: true},
	{
		Name: "Shlink", ForwardsQuery: true, mergesQuery: true, leavesDefaultDomainOut: true, tagsHoldCommas: true,
		signatures:    []string{"createdAt, shortUrl, longUrl, visits"},
		apiSignatures: []string{"shortCode, longUrl, dateCreated, crawlable", "shortCode, longUrl, meta.validUntil"},
	},
	{
		Name: "Dub", ForwardsQuery: true, headings: map[field]string{fieldShortURL: "link"},
		signatures: []string{
			"short link, destination url, created at", "short link, destination url, archived", "short link, destination url, link id",
			"link, url, clicks, created at",
		},
		apiSignatures: []string{"shortLink, key, url, archived"},
		unused:        "updated at, last clicked, image, video, qr code",
	},
	{
		Name: "golink", ForwardsQuery: true, hasTemplates: true, headings: map[field]string{fieldKey: "short"},
		apiSignatures: []string{"Short, Long, LastEdit"}, unused: "LastEdit",
	},
	{
		Name: "Bitly", signatures: []string{"bitlink, long url"}, apiSignatures: []string{"link, long url, custom bitlinks", "link, long url, id, archived"},
		unused: "id, modified at",
	},
	{Name: "Kutt", apiSignatures: []string{"address, target, banned", "address, target, visit count"}, unused: "updated at"},
	{Name: "chhoto-url", apiSignatures: []string{"shortlink, longlink, expiry time"}, headings: map[field]string{fieldKey: "shortlink"}},
	{
		Name: "Firebase", signatures: []string{"short link, deep link", "short link, link, ios fallback link"},
		headings: map[field]string{fieldTarget: "deep link, link", fieldTitle: "link name"},
		unused:   "social image link, social title, social description, ios app store id, ios app store id isi",
	},
	{
		Name: "Cloudflare", Status: 301, mergesQuery: true, signatures: []string{"source url, target url, preserve query string"},
		headings: map[field]string{fieldShortURL: "source url"},
	},
	{
		Name: "WordPress's Redirection", signatures: []string{"source, target, regex, code"},
		headings: map[field]string{fieldKey: "source", fieldRedirectStatus: "code"},
	},
}

func (c *Columns) recognizeProduct() Product {
	if transfer.IsCSVHeader(c.Names) {
		return Product{Name: "Billet", leavesDefaultDomainOut: true, writesCellsExactly: true}
	}
	for _, product := range products {
		if slices.ContainsFunc(slices.Concat(product.signatures, product.apiSignatures), c.hasAll) {
			return product
		}
	}
	return Product{tagsHoldCommas: c.hasAll("long url, visits")}
}

// AreExact reports whether the file is Billet's own export, whose cells are all there and rightly quoted.
func (c *Columns) AreExact() bool { return c.product.writesCellsExactly }

// DescribeHabits is the end of a note, and tells the user what follows from the product. It may be empty.
func (p Product) DescribeHabits() string {
	switch {
	case p.hasTemplates:
		return "; as they did there, links forward a visitor's path and query"
	case p.ForwardsQuery:
		return "; as they did there, links forward a visitor's query, unless the file says that they did not"
	}
	return ""
}
