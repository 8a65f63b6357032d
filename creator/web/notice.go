package web

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"billet/internal/link"
)

// notice is a message for the page that follows an action. It travels in a cookie
// which that page removes, so that Back, a reload or a bookmark cannot show it again.
// The cookie only names the message, so nobody can put words of their own on a page.
type notice string

// The notices.
const (
	noticeSaved               notice = "saved"
	noticeSavedBehindSplit    notice = "saved-behind-split"
	noticeDisabled            notice = "disabled"
	noticeEnabled             notice = "enabled"
	noticeSavedAndDisabled    notice = "saved-disabled"
	noticeSavedAndEnabled     notice = "saved-enabled"
	noticeDeleted             notice = "deleted"
	noticeAdded               notice = "added"
	noticeRemoved             notice = "removed"
	noticeRevoked             notice = "revoked"
	noticeRevokedAndSignedOut notice = "revoked-signed-out"
	noticeWebhookEnabled      notice = "webhook-enabled"
	noticeReportedAgain       notice = "reported-again"
	noticeTestDelivered       notice = "test-delivered"
	noticeSessionEnded        notice = "session-ended"
	noticeNotImported         notice = "not-imported"
	noticeRestored            notice = "restored"
	noticeUndeleted           notice = "undeleted"
	noticeNotRestored         notice = "not-restored"
	noticeNoneTicked          notice = "none-ticked"
	noticeReported            notice = "reported"
	noticeBlocked             notice = "blocked"
	noticeDismissed           notice = "dismissed"
	noticeResolvedAlready     notice = "resolved-already"
	noticeSignedOutHereOnly   notice = "signed-out-here-only"
)

const noticeCookie = "billet_notice"

// Text is empty for a notice that is not known.
func (n notice) Text() string {
	count, _ := strconv.Atoi(n.detail()) // 0 for a notice that counts nothing
	tokens := english.Plural(count, "token", "")
	return map[notice]string{
		noticeRevoked:             "Revoked " + tokens + ".",
		noticeRevokedAndSignedOut: "Revoked " + tokens + ", and ended every session of that person.",
		noticeWebhookEnabled:      "The webhook is on again, and gets the events that it has missed.",
		noticeReportedAgain:       "That link was reported again after you opened the page, so it stays on the list. Please look at the new reports.",
		noticeSaved:               "Saved. Visitors get the change within 2 seconds.",
		noticeSavedBehindSplit:    "Saved. But the split overrides the long URL, so no visitor will move. Change or remove the split.",
		noticeDisabled:            "The link is disabled.",
		noticeEnabled:             "The link is enabled.",
		noticeSavedAndDisabled:    "Your changes are saved, and the link is disabled.",
		noticeSavedAndEnabled:     "Your changes are saved, and the link is enabled.",
		noticeDeleted:             "The link is deleted.",
		noticeAdded:               "Added.",
		noticeRemoved:             "Removed.",
		noticeTestDelivered:       "The receiver accepted the test.",
		noticeSessionEnded:        "Your session has ended. Please sign in again.",
		noticeNotImported:         "Your session has ended, so nothing was imported. Please sign in, and choose the file again.",
		noticeRestored:            "The link has that version's settings again. Its owner, its password, an admin's disabling and a used-up limit stay as they were.",
		noticeUndeleted:           "The link is back, with its clicks.",
		noticeNotRestored:         "Somebody changed this link after you opened it, so nothing was restored. This is its history now.",
		noticeNoneTicked:          "Tick the links to change first.",
		noticeReported:            "Thank you. An admin will look at the link.",
		noticeBlocked:             "The host is blocked, and no link leads there any more.",
		noticeDismissed:           "The report is dismissed.",
		noticeResolvedAlready:     "That report has been dealt with already.",
		noticeSignedOutHereOnly:   "This browser is signed out. The store did not answer, so a copy of the session's cookie would work until it expires.",
	}[n.kind()]
}

// about ties a notice to a link, which gives it no words, but only the address of its Undo.
func (n notice) about(ref link.Ref) notice { return n + ":" + notice(url.QueryEscape(ref.String())) }

func (n notice) kind() notice {
	kind, _, _ := strings.Cut(string(n), ":")
	return notice(kind)
}

// counting gives a notice the number that it tells of.
func (n notice) counting(count int) notice { return n + ":" + notice(strconv.Itoa(count)) }

func (n notice) detail() string {
	_, detail, _ := strings.Cut(string(n), ":")
	return detail
}

// Undo is the address at which what the notice tells of can be undone, or empty.
func (n notice) Undo() string {
	name, err := url.QueryUnescape(n.detail())
	if n.kind() != noticeDeleted || name == "" || err != nil {
		return ""
	}
	return linkPath(link.ParseRef(name), "/history")
}

// IsWarning tells a notice of a failure from one of success.
func (n notice) IsWarning() bool {
	return slices.Contains([]notice{noticeSavedBehindSplit, noticeSessionEnded, noticeNotImported, noticeNotRestored, noticeNoneTicked, noticeSignedOutHereOnly, noticeReportedAgain}, n)
}

// goToWith is goTo, with a notice for the page there.
func (rq request) goToWith(n notice, address string) error {
	const seconds = 60 // in case that page is never reached
	rq.setNotice(n, seconds)
	return rq.goTo(address)
}

// takeNotice returns the notice that awaits this page, if one does.
func (rq request) takeNotice() notice {
	cookie, err := rq.r.Cookie(noticeCookie)
	if err != nil || rq.r.Method != http.MethodGet {
		return ""
	}
	rq.setNotice("", -1)
	return notice(cookie.Value)
}

// setNotice gives the cookie the whole site as its path, since the UI's own may be a proxy's. It holds no secret.
func (rq request) setNotice(n notice, seconds int) {
	http.SetCookie(rq.w, rq.newCookie(noticeCookie, string(n), "/", seconds))
}
