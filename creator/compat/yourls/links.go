package yourls

import (
	"context"
	"net/http"
	"strings"
	"time"

	"billet/creator/compat/endpoint"
	"billet/creator/links"
	"billet/internal/link"
)

// newLink is a link in the answer to shorturl.
type newLink struct {
	Keyword string `json:"keyword" xml:"keyword"`
	URL     string `json:"url" xml:"url"`
	Title   string `json:"title" xml:"title"`
	Date    string `json:"date" xml:"date"`
	// IP stays empty. Clients need the field, but Billet stores nobody's address.
	IP     string `json:"ip" xml:"ip"`
	Clicks *int64 `json:"clicks,string,omitempty" xml:"clicks,omitempty"`
}

// countedLink is a link in statistics. YOURLS writes its counts as strings.
type countedLink struct {
	ShortURL  string `json:"shorturl" xml:"shorturl"`
	URL       string `json:"url" xml:"url"`
	Title     string `json:"title" xml:"title"`
	Timestamp string `json:"timestamp" xml:"timestamp"`
	IP        string `json:"ip" xml:"ip"`
	Clicks    int64  `json:"clicks,string" xml:"clicks"`
}

func (a *api) wireCounted(l link.Link, clicks int64) countedLink {
	return countedLink{ShortURL: a.Site.Base.ShortURL(l.Ref), URL: l.URL, Title: l.Title, Timestamp: dateOf(l), Clicks: clicks}
}

func dateOf(l link.Link) string { return l.CreatedAt.UTC().Format(time.DateTime) }

func (a *api) shorten(ctx context.Context, call *endpoint.Call) (result, error) {
	l, err := a.Maker.FindSimilarOrCreate(ctx, call.Caller, links.Request{
		Settings: link.Settings{URL: call.Params.Get("url"), Title: call.Params.Get("title")},
		Key:      strings.TrimSpace(call.Params.Get("keyword")), MayReplace: endpoint.NeverReplace,
	})
	if err != nil {
		return result{}, err
	}
	shortURL := a.Site.Base.ShortURL(l.Ref)
	r := result{
		Status: "success", Message: l.URL + " added to database", StatusCode: http.StatusOK,
		URL: &newLink{Keyword: l.Key, URL: l.URL, Title: l.Title, Date: dateOf(l.Link)}, Title: &l.Title, ShortURL: shortURL, simple: shortURL,
	}
	if !l.Created {
		r.Status, r.Code, r.Message, r.URL.Clicks = "fail", "error:url", l.URL+" already exists in database", &l.Clicks
	}
	return r, nil
}

// refOf reads the parameter shorturl, which is a keyword or a whole short URL. It makes the keyword the call's Subject.
func (a *api) refOf(call *endpoint.Call) link.Ref {
	ref := link.Ref{Key: strings.TrimSpace(call.Params.Get("shorturl"))}
	if strings.Contains(ref.Key, "://") {
		ref = endpoint.RefOfShortURL(a.Site.Base, ref.Key)
	}
	call.Subject = ref.Key
	return ref
}

func (a *api) expand(ctx context.Context, call *endpoint.Call) (result, error) {
	l, err := a.Editor.Find(ctx, call.Caller, a.refOf(call))
	r := success()
	r.Keyword, r.ShortURL, r.LongURL, r.Title, r.simple = l.Key, a.Site.Base.ShortURL(l.Ref), l.URL, &l.Title, l.URL
	return r, err
}

func (a *api) linkStats(ctx context.Context, call *endpoint.Call) (result, error) {
	l, err := a.Editor.Get(ctx, call.Caller, a.refOf(call))
	r := success()
	r.Link = new(a.wireCounted(l.Link, l.Clicks))
	return r, err
}

func success() result {
	return result{Message: "success", StatusCode: http.StatusOK, simple: "Statistics need the format xml, json or jsonp"}
}
