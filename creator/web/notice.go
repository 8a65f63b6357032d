package web

import (
	"cmp"
	"net/http"
	"net/url"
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
	noticeSaved             notice = "saved"
	noticeSavedBehindSplit  notice = "saved-behind-split"
	noticeDisabled          notice = "disabled"
	noticeEnabled           notice = "enabled"
	noticeSavedAndDisabled  notice = "saved-disabled"
	noticeSavedAndEnabled   notice = "saved-enabled"
	noticeDeleted           notice = "deleted"
	noticeSessionEnded      notice = "session-ended"
	noticeNotImported       notice = "not-imported"
	noticeRestored          notice = "restored"
	noticeNothingToRestore  notice = "nothing-to-restore"
	noticeChanged           notice = "changed"
	noticeDeletedMany       notice = "deleted-many"
	noticeUndeleted         notice = "undeleted"
	noticeNotRestored       notice = "not-restored"
	noticeNoneTicked        notice = "none-ticked"
	noticeSignedOutHereOnly notice = "signed-out-here-only"
)

const noticeCookie = "billet_notice"

type noticeText struct {
	Text      string
	IsWarning bool
}

func success(text string) noticeText { return noticeText{Text: text} }
func warning(text string) noticeText { return noticeText{Text: text, IsWarning: true} }

// Says is zero for a notice that is not known.
func (n notice) Says() noticeText { return cmp.Or(n.aboutLinks(), n.aboutSite()) }

func (n notice) aboutLinks() noticeText {
	count, _ := strconv.Atoi(n.detail()) // 0 for a notice that counts nothing
	links, stayed := english.Plural(count, "link", ""), stayedInWords(strings.Split(n.detail(), "."))
	return map[notice]noticeText{
		noticeSaved:             success("Saved. Visitors get the change within 2 seconds."),
		noticeSavedBehindSplit:  warning("Saved. But the split overrides the long URL, so no visitor will move. Change or remove the split."),
		noticeDisabled:          success("The link is disabled."),
		noticeEnabled:           success("The link is enabled."),
		noticeSavedAndDisabled:  success("Your changes are saved, and the link is disabled."),
		noticeSavedAndEnabled:   success("Your changes are saved, and the link is enabled."),
		noticeDeleted:           success("The link is deleted."),
		noticeSessionEnded:      warning("Your session has ended. Please sign in again."),
		noticeNotImported:       warning("Your session has ended, so nothing was imported. Please sign in, and choose the file again."),
		noticeRestored:          {Text: "The link has that version's settings again." + stayed, IsWarning: stayed != ""},
		noticeNothingToRestore:  warning("Nothing changed, since the link has that version's settings already." + stayed),
		noticeChanged:           success("Changed " + links + "."),
		noticeDeletedMany:       success("Deleted " + links + ". For 30 days, the list of deleted links can undo that."),
		noticeUndeleted:         success("The link is back, with its clicks."),
		noticeNotRestored:       warning("Somebody changed this link after you opened it, so nothing was restored. This is its history now."),
		noticeNoneTicked:        warning("Tick the links to change first."),
		noticeSignedOutHereOnly: warning("This browser is signed out. The store did not answer, so a copy of the session's cookie would work until it expires."),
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

// listing gives a notice the names of the sentences to add.
func (n notice) listing(names []string) notice { return n + ":" + notice(strings.Join(names, ".")) }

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
