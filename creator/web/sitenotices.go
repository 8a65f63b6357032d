package web

import (
	"strconv"

	"github.com/dustin/go-humanize/english"
)

// The notices of the pages that are not about links.
const (
	noticeAdded               notice = "added"
	noticeRemoved             notice = "removed"
	noticeRevoked             notice = "revoked"
	noticeRevokedAndSignedOut notice = "revoked-signed-out"
	noticeWebhookEnabled      notice = "webhook-enabled"
	noticeReportedAgain       notice = "reported-again"
	noticeTestDelivered       notice = "test-delivered"
	noticeReported            notice = "reported"
	noticeBlocked             notice = "blocked"
	noticeDismissed           notice = "dismissed"
	noticeResolvedAlready     notice = "resolved-already"
)

func (n notice) aboutSite() noticeText {
	count, _ := strconv.Atoi(n.detail()) // 0 for a notice that counts nothing
	tokens := english.Plural(count, "token", "")
	return map[notice]noticeText{
		noticeRevoked:             success("Revoked " + tokens + "."),
		noticeRevokedAndSignedOut: success("Revoked " + tokens + ", and ended every session of that person."),
		noticeWebhookEnabled:      success("The webhook is on again, and gets the events that it has missed."),
		noticeReportedAgain:       warning("That link was reported again after you opened the page, so it stays on the list. Please look at the new reports."),
		noticeAdded:               success("Added."),
		noticeRemoved:             success("Removed."),
		noticeTestDelivered:       success("The receiver accepted the test."),
		noticeReported:            success("Thank you. An admin will look at the link."),
		noticeBlocked:             success("The host is blocked, and no link leads there any more."),
		noticeDismissed:           success("The report is dismissed."),
		noticeResolvedAlready:     success("That report has been dealt with already."),
	}[n.kind()]
}
