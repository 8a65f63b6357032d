package yourls

import (
	"net/http"

	"billet/creator/compat/endpoint"
	"billet/internal/link"
)

func (a *api) Refuse(call *endpoint.Call, refusal *link.Error) endpoint.Answer {
	worded := *refusal
	if worded.Field == "key" {
		worded.Field = "keyword"
	}
	r := result{Message: worded.Error(), ErrorCode: endpoint.StatusOf(refusal.Code)}
	switch {
	case refusal.Cause == link.NoToken:
		r.Message, r.ErrorCode = r.Message+", as signature", http.StatusForbidden
	case refusal.Code == link.Unauthorized:
		r.ErrorCode = http.StatusForbidden
	case refusal.Code == link.NotFound:
		r = notFound(call)
	case call.Operation == shortenAction:
		r.Status, r.Code, r.StatusCode = "fail", shortenErrorCode(refusal), r.ErrorCode
		if refusal.Code == link.KeyTaken {
			// Clients look for this code only in a 200.
			r.StatusCode = http.StatusOK
		}
	}
	if r.simple == "" {
		r.simple = r.Message
	}
	return r.answer(call)
}

// notFound has the very words of YOURLS, because clients have nothing else to compare.
func notFound(call *endpoint.Call) result {
	r := result{Message: "Error: short URL not found", simple: "not found"}
	if call.Operation == linkStatsAction {
		r.StatusCode = http.StatusNotFound
	} else {
		r.Keyword, r.ErrorCode = link.Excerpt(call.Subject), http.StatusNotFound
	}
	return r
}

// shortenErrorCode is empty where YOURLS has no code, and clients then show the message.
func shortenErrorCode(refusal *link.Error) string {
	switch {
	case refusal.Cause == link.OwnLink:
		return "error:noloop"
	case refusal.Field == "url":
		return "error:nourl"
	case refusal.Field == "key":
		return "error:keyword"
	}
	return ""
}
