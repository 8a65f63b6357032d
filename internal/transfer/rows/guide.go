package rows

// Sample is a spreadsheet for people to start from.
const Sample = "url,key,title,tags,expires\r\n" +
	"https://example.com/spring-sale,spring,Spring sale,ads|spring,2099-06-30 18:00\r\n" +
	"https://example.com/handbook,handbook,Staff handbook,internal,\r\n" +
	"https://example.com/blog/hello,,A row without a key gets a new one,,\r\n"

// Column is one that an import reads, as it is described to people.
type Column struct {
	Holds    string
	Headings []string // the commonest of those that mean it
}

// KnownColumns describes the columns of a spreadsheet. Only the first is required.
func KnownColumns() []Column {
	return []Column{
		{"The long URL. It is the only column needed", []string{"url", "long url", "target", "destination", "link"}},
		{"The end of the short URL", []string{"key", "short code", "keyword", "slug", "alias"}},
		{"The whole short URL, in place of the key", []string{"short url", "short link"}},
		{"The short URL's host", []string{"domain"}},
		{"A title", []string{"title", "name", "description"}},
		{"Tags, separated by | or by commas", []string{"tags", "labels"}},
		{"When the link was made", []string{"created", "date", "timestamp"}},
		{"When it starts", []string{"starts", "valid from"}},
		{"When it expires", []string{"expires", "expiry", "valid until"}},
		{"Its clicks so far", []string{"clicks", "visits", "hits"}},
		{"Your own name for it, such as an order's number", []string{"external id"}},
		{"Its owner, in an admin's import", []string{"owner"}},
		{"Yes, for a link that is disabled", []string{"disabled"}},
		{"301, 302, 307 or 308", []string{"redirect status"}},
		{"Yes, to pass a visitor's query on", []string{"forward query"}},
		{"Yes, to pass on a path after the key", []string{"forward path"}},
		{"The most visits it may have, its clicks so far included", []string{"max visits", "click limit"}},
		{"Where visitors go once it has expired", []string{"expired url"}},
		{"A target for iPhones and iPads", []string{"ios url"}},
		{"A target for Android", []string{"android url"}},
		{"A target for computers", []string{"desktop url"}},
	}
}
