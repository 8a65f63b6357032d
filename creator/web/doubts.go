package web

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"billet/internal/link"
)

// A value can be valid and yet most likely a mistake. The form then asks, and each answer is a text to
// put in its place, which may be the same. An answer finds its control by the value and not by the
// name, so one way serves every form, and a rule that has moved meanwhile.

const (
	// answerPrefix and the fingerprint of the doubted value make an answer's name.
	answerPrefix = "instead-of."
	// acceptedField has the fingerprint of each answer so far, in case the form is shown again.
	acceptedField = "accepted"
)

func useInstead(typed, instead, label string) answer {
	return answer{Name: answerPrefix + fingerprint(typed), Value: instead, Label: label}
}

// takeAnswer puts the form's answer, if it has one, into the controls that it is about.
func takeAnswer(typed url.Values) {
	for name := range typed {
		doubted, isAnswer := strings.CutPrefix(name, answerPrefix)
		if !isAnswer || doubted == "" {
			continue
		}
		instead := typed.Get(name)
		typed.Del(name)
		for _, values := range typed {
			for i, value := range values {
				if fingerprint(value) == doubted || fingerprint(strings.TrimSpace(value)) == doubted {
					values[i] = instead
				}
			}
		}
		typed.Add(acceptedField, fingerprint(instead))
		return
	}
}

func (rq request) hasAccepted(value string) bool {
	return slices.Contains(rq.r.PostForm[acceptedField], fingerprint(value))
}

// askAboutSlips returns a question about the first of the URLs that looks mistyped.
func (rq request) askAboutSlips(addresses ...string) error {
	for _, address := range addresses {
		address = strings.TrimSpace(address)
		slip, found := link.FindSlip(address)
		if !found || rq.hasAccepted(address) {
			continue
		}
		q := &question{code: link.Invalid, Title: "Is this URL right?", Subject: address, Text: "It " + slip.Problem + "."}
		for _, mend := range slip.Mends {
			q.Answers = append(q.Answers, useInstead(address, mend, "Use "+mend))
		}
		if _, err := rq.Site.Schemes.Target(address); err == nil {
			q.Answers = append(q.Answers, useInstead(address, address, "Keep it as typed"))
		}
		// With nothing to offer, the usual refusal says more, and at the right field.
		if len(q.Answers) > 0 {
			return q
		}
	}
	return nil
}

// askAboutPassword returns a question if it has a space at either end, which pasting leaves and nobody sees.
func (rq request) askAboutPassword(password string) error {
	trimmed := strings.TrimSpace(password)
	if trimmed == password || rq.hasAccepted(password) {
		return nil
	}
	if trimmed == "" {
		return link.Refuse(link.Invalid, "password", "has nothing but spaces")
	}
	return &question{
		code: link.Invalid, Title: "Is this password right?", Text: "It starts or ends with a space, which visitors would have to type too.",
		Answers: []answer{useInstead(password, trimmed, "Use it without the space"), useInstead(password, password, "Keep the space")},
	}
}

// askAboutExpiry returns a question if an edit's expiry has passed, as with a wrong year.
func (rq request) askAboutExpiry(expiry time.Time) error {
	typed := rq.r.PostForm.Get("expires_at")
	if expiry.IsZero() || expiry.After(time.Now()) || link.IsNow(typed) || rq.hasAccepted(typed) {
		return nil
	}
	expireNow := useInstead(typed, typed, "Expire it now")
	expireNow.Destroys = true
	return &question{
		code: link.Invalid, Title: "Is this expiry right?", Answers: []answer{expireNow},
		Text: rq.dateAndTime(expiry) + " has passed, so visitors would be turned away at once. If you meant another time, change it below.",
	}
}
