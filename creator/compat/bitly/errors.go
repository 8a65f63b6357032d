package bitly

import (
	"cmp"
	"net/http"
	"strings"

	"billet/creator/compat/endpoint"
	"billet/internal/link"
)

// failure is Bitly's error. Its Message is a code, and its Description is for people.
type failure struct {
	Message     string       `json:"message"`
	Resource    string       `json:"resource"`
	Description string       `json:"description"`
	Errors      []fieldError `json:"errors,omitempty"`
}

type fieldError struct {
	Field     string `json:"field"`
	ErrorCode string `json:"error_code"`
}

// fieldNames has Bitly's names for Billet's fields.
func fieldNames() map[string]string {
	return map[string]string{
		"url": "long_url", "key": "keyword", "expires_at": "expiration_at",
		"q": "query", "tag": "tags", "cursor": "search_after", "created_to": "created_before", "from": "units",
	}
}

func (a *api) Refuse(call *endpoint.Call, refusal *link.Error) endpoint.Answer {
	field := cmp.Or(fieldNames()[refusal.Field], refusal.Field)
	status := endpoint.StatusOf(refusal.Code)
	f := failure{Resource: resourceOf(call), Description: (&link.Error{Field: field, Message: refusal.Message}).Error()}
	switch {
	case status == http.StatusUnauthorized:
		status = http.StatusForbidden
	case status == http.StatusTooManyRequests:
		f.Message = "RATE_LIMIT_EXCEEDED"
	case status == http.StatusServiceUnavailable:
		f.Message = "TEMPORARILY_UNAVAILABLE"
	case status != http.StatusBadRequest:
	case field == "":
		// The fault is in the request as a whole, such as JSON that cannot be read.
		status = http.StatusUnprocessableEntity
	case refusal.Cause == link.OwnLink:
		f.Message = "ALREADY_A_BITLY_LINK"
	default:
		f.Message, f.Errors = "INVALID_ARG_"+strings.ToUpper(field), []fieldError{{field, "invalid"}}
	}
	if refusal.Cause == link.NoToken {
		f.Description += ", as Authorization: Bearer TOKEN"
	}
	f.Message = cmp.Or(f.Message, strings.ToUpper(strings.ReplaceAll(http.StatusText(status), " ", "_")))
	return endpoint.JSON(status, f)
}

func resourceOf(call *endpoint.Call) string {
	switch call.Operation {
	case "user":
		return "user"
	case "list-groups", "get-group":
		return "groups"
	}
	return "bitlinks"
}
