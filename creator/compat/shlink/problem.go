package shlink

import (
	"cmp"
	"net/http"
	"strings"

	"billet/creator/compat/endpoint"
	"billet/internal/link"
)

// problem is Shlink's error. Each type has only some of the fields after Status.
type problem struct {
	Title  string `json:"title"`
	Type   string `json:"type"`
	Detail string `json:"detail"`
	Status int    `json:"status"`

	InvalidElements []string `json:"invalidElements,omitzero"`
	ExpectedHeaders []string `json:"expectedHeaders,omitempty"`
	Param           string   `json:"param,omitempty"`
	ShortCode       string   `json:"shortCode,omitempty"`
	CustomSlug      string   `json:"customSlug,omitempty"`
	Domain          string   `json:"domain,omitempty"`
	Authority       string   `json:"authority,omitempty"`
	Tag             string   `json:"tag,omitempty"`
	OldName         string   `json:"oldName,omitempty"`
	NewName         string   `json:"newName,omitempty"`
}

func newProblem(status int, kind, title, detail string) problem {
	return problem{Title: title, Type: "https://shlink.io/api/error/" + kind, Detail: detail, Status: status}
}

func (p problem) answer() endpoint.Answer {
	answer := endpoint.JSON(p.Status, p)
	answer.Header.Set("Content-Type", "application/problem+json")
	return answer
}

// fieldNames has Shlink's names for Billet's fields.
func fieldNames() map[string]string {
	return map[string]string{
		"url": "longUrl", "key": "customSlug", "key_length": "shortCodeLength", "starts_at": "validSince", "expires_at": "validUntil",
		"max_visits": "maxVisits", "q": "searchTerm", "tag": "tags", "created_to": "endDate",
		"home_url": "baseUrlRedirect", "not_found_url": "invalidShortUrlRedirect",
	}
}

func (a *api) Refuse(call *endpoint.Call, refusal *link.Error) endpoint.Answer {
	p := problemOf(call, refusal)
	if call.Operation == shortenOperation && wantsText(call) {
		return endpoint.NewAnswer(p.Status, endpoint.PlainText, []byte(p.Detail))
	}
	return p.answer()
}

func problemOf(call *endpoint.Call, refusal *link.Error) problem {
	field := cmp.Or(fieldNames()[refusal.Field], refusal.Field)
	if rest, ofRules := strings.CutPrefix(field, "rules"); ofRules {
		field = "redirectRules" + strings.Replace(rest, ".url", ".longUrl", 1)
	}
	status := endpoint.StatusOf(refusal.Code)
	detail := (&link.Error{Field: field, Message: refusal.Message}).Error()
	var p problem
	switch {
	case refusal.Cause == link.NoToken && call.Operation == shortenOperation:
		p = newProblem(status, "missing-authentication", "Invalid authorization", detail+", in the parameter apiKey")
		p.Param = "apiKey"
	case refusal.Cause == link.NoToken:
		p = newProblem(status, "missing-authentication", "Invalid authorization", detail+", in the header X-Api-Key")
		p.ExpectedHeaders = []string{"X-Api-Key"}
	case refusal.Code == link.Unauthorized:
		p = newProblem(status, "invalid-api-key", "Invalid API key", detail)
	case refusal.Code == link.Forbidden && (call.Operation == renameTagOperation || call.Operation == deleteTagsOperation):
		p = newProblem(status, "forbidden-tag-operation", "Forbidden tag operation", detail)
	case refusal.Code == link.NotFound:
		p = newProblem(status, "short-url-not-found", "Short URL not found", detail)
		p.ShortCode, p.Domain = link.Excerpt(call.Subject), link.Excerpt(call.Params.Get("domain"))
	case status == http.StatusBadRequest:
		p = newProblem(status, "invalid-data", "Invalid data", detail)
		p.InvalidElements = []string{}
		if outermost, _, _ := strings.Cut(strings.ReplaceAll(field, "[", "."), "."); outermost != "" {
			p.InvalidElements = []string{outermost}
		}
	default:
		title := http.StatusText(status)
		p = newProblem(status, strings.ToLower(strings.ReplaceAll(title, " ", "-")), title, detail)
	}
	return p
}
