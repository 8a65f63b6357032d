package web

import (
	"crypto/rand"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"billet/internal/link"
)

const formIDField = "form_id"

// formID is new with each page, and goes into its forms. It lets any creator tell
// the second of two clicks from a new request.
type formID string

func newFormID() formID {
	return formID(strconv.FormatInt(time.Now().UnixMilli(), 10) + "-" + rand.Text())
}

// shownAt is when the form's page was made.
func (id formID) shownAt() time.Time {
	text, _, _ := strings.Cut(string(id), "-")
	millis, _ := strconv.ParseInt(text, 10, 64) // long ago, if it is not a number
	return time.UnixMilli(millis)
}

// formID is that of the form which was sent.
func (rq request) formID() formID { return formID(rq.r.PostForm.Get(formIDField)) }

// idempotencyKey is the same when one page's form is sent twice with the same values.
func (rq request) idempotencyKey() string {
	if rq.formID() == "" {
		return ""
	}
	digest := link.DigestOf(rq.r.URL.RequestURI(), rq.r.PostForm.Encode())
	return hex.EncodeToString(digest[:])
}
