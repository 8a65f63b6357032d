package bitly

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"billet/creator/compat/endpoint"
	"billet/creator/links"
	"billet/internal/folding"
	"billet/internal/link"
)

// archivedTag marks an archived link. In Bitly such a link is only hidden, and goes on redirecting.
const archivedTag = "archived"

// expanded is the part of a bitlink that expand gives.
type expanded struct {
	CreatedAt string `json:"created_at"`
	ID        string `json:"id"`
	Link      string `json:"link"`
	LongURL   string `json:"long_url"`
}

type bitlink struct {
	expanded
	Title        string   `json:"title,omitempty"`
	Archived     bool     `json:"archived"`
	Tags         []string `json:"tags"`
	CreatedBy    string   `json:"created_by"`
	ExpirationAt string   `json:"expiration_at,omitempty"`
	// These two are always empty: a link in Billet has one key, and no deep links.
	CustomBitlinks [0]string       `json:"custom_bitlinks"`
	Deeplinks      [0]string       `json:"deeplinks"`
	References     groupReferences `json:"references"`
}

type groupReferences struct {
	Group string `json:"group"`
}

func (a *api) idOf(ref link.Ref) string {
	_, id, _ := strings.Cut(a.Site.Base.ShortURL(ref), "://")
	return id
}

func (a *api) wireExpanded(l link.Link) expanded {
	return expanded{formatTime(l.CreatedAt.UTC()), a.idOf(l.Ref), a.Site.Base.ShortURL(l.Ref), l.URL}
}

func (a *api) wireBitlink(call *endpoint.Call, l link.Link) bitlink {
	return bitlink{
		expanded: a.wireExpanded(l), Title: l.Title, Archived: isArchived(l), Tags: withoutArchivedTag(l.Tags), CreatedBy: l.Owner,
		ExpirationAt: formatTime(l.ExpiresAt.UTC()), References: groupReferences{originOf(call) + "/v4/groups/" + groupIDOf(l.Owner)},
	}
}

func isArchived(l link.Link) bool { return l.HasTag(archivedTag) }

func withoutArchivedTag(tags []string) []string {
	return slices.DeleteFunc(append([]string{}, tags...), func(tag string) bool { return folding.Same(tag, archivedTag) })
}

// domainOf takes Bitly's own domains, which clients send unasked, as the default one.
func domainOf(host string) string {
	if slices.Contains([]string{"bit.ly", "bitly.com", "j.mp"}, strings.ToLower(host)) {
		return ""
	}
	return host
}

// refOf reads a bitlink's id. It also takes a short URL or a key alone, which npm's client may pass on.
func (a *api) refOf(id string) link.Ref {
	if !strings.Contains(id, "/") {
		return link.Ref{Key: id}
	}
	ref := endpoint.RefOfShortURL(a.Site.Base, id)
	ref.Domain = domainOf(ref.Domain)
	return ref
}

type createBody struct {
	LongURL      string            `json:"long_url"`
	Domain       string            `json:"domain"`
	Title        string            `json:"title"`
	Tags         []string          `json:"tags"`
	Keyword      string            `json:"keyword"`
	ExpirationAt string            `json:"expiration_at"`
	ForceNewLink bool              `json:"force_new_link"`
	Deeplinks    []json.RawMessage `json:"deeplinks"`
}

func errDeeplinks() error {
	return link.Refuse(link.Invalid, "deeplinks", "are not taken; give the link rules for ios and android in Billet instead")
}

func (a *api) create(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	body, err := endpoint.Decode[createBody](call)
	if err != nil {
		return endpoint.Answer{}, err
	}
	if len(body.Deeplinks) > 0 {
		return endpoint.Answer{}, errDeeplinks()
	}
	req := links.Request{
		Settings: link.Settings{URL: body.LongURL, Title: body.Title, Tags: body.Tags},
		Domain:   domainOf(body.Domain), Key: body.Keyword, NoReuse: body.ForceNewLink, MayReplace: endpoint.NeverReplace,
	}
	if req.ExpiresAt, err = endpoint.ParseTime("expiration_at", body.ExpirationAt); err != nil {
		return endpoint.Answer{}, err
	}
	var result links.Result
	// A similar link may have another title, and the caller's would be lost.
	if body.ForceNewLink || body.Title != "" {
		result, err = a.Maker.Create(ctx, call.Caller, req, "")
	} else {
		result, err = a.Maker.FindSimilarOrCreate(ctx, call.Caller, req)
	}
	status := http.StatusOK
	if result.Created {
		status = http.StatusCreated
	}
	return endpoint.JSON(status, a.wireBitlink(call, result.Link)), err
}

type expandBody struct {
	BitlinkID string `json:"bitlink_id"`
}

func (a *api) expand(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	body, err := endpoint.Decode[expandBody](call)
	if err != nil {
		return endpoint.Answer{}, err
	}
	if body.BitlinkID == "" {
		return endpoint.Answer{}, link.Refuse(link.Invalid, "bitlink_id", "must be given")
	}
	l, err := a.Editor.Find(ctx, call.Caller, a.refOf(body.BitlinkID))
	return endpoint.JSON(http.StatusOK, a.wireExpanded(l)), err
}

func (a *api) get(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	l, err := a.Editor.Find(ctx, call.Caller, a.refOf(call.Subject))
	return endpoint.JSON(http.StatusOK, a.wireBitlink(call, l)), err
}

type deletion struct {
	LinksDeleted []deletedLink `json:"links_deleted"`
}

type deletedLink struct {
	ID string `json:"id"`
}

func (a *api) delete(ctx context.Context, call *endpoint.Call) (endpoint.Answer, error) {
	ref := a.refOf(call.Subject)
	err := a.Editor.Delete(ctx, call.Caller, ref, links.Precondition{})
	return endpoint.JSON(http.StatusOK, deletion{[]deletedLink{{a.idOf(ref)}}}), err
}
