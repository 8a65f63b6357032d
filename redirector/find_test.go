package redirector

import (
	"testing"
	"time"

	"billet/internal/link"
)

func forwardsPath(l *link.Link) { l.ForwardPath = true }

func TestTheLongestKeyThatAnswersAPathWins(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("Docs", "https://a.test/docs", forwardsPath)
		h.storeLink("docs/api", "https://b.test/", forwardsPath)
		h.storeLink("docs/faq", "https://c.test/")
		h.storeLink("docs/old", "https://d.test/", func(l *link.Link) { l.Deleted = true })
		for path, want := range map[string]string{
			"/docs": "https://a.test/docs", "/docs/": "https://a.test/docs", "/DOCS/Guide/c++": "https://a.test/docs/Guide/c++",
			"/docs/api/v1/a/b/c/d/e/": "https://b.test/v1/a/b/c/d/e/", "/docs/FAQ).": "https://c.test/", "/docs%2Ffaq": "https://c.test/",
			"/docs/faq/more": "https://a.test/docs/faq/more", "/docs%2Fa%2Fb": "https://a.test/docs/a/b", "/docs%EF%BF%BC": "https://a.test/docs",
		} {
			h.expect(path, 302, want)
		}
		h.expect("/docs/old", 410, "")
		h.expect("/docs/a/../../x", 404, "")
		h.expect("/docs/faq+", 200, "")

		h.db.takeReads()
		h.expect("/a/b/c/d/e/f/g/h/i/j/k/l", 404, "")
		h.expectReads(link.MaxKeyParts)
	})
}

func TestAChosenKeyAnswersInAnyCaseUnlessThatIsInDoubt(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("SummerSale", firstTarget)
		h.storeLink("aB1", firstTarget)
		h.storeLink("Ab1", secondTarget)
		h.storeLink("again", firstTarget, func(l *link.Link) { l.Deleted = true })
		h.storeLink("Again", secondTarget)
		h.storeLink("Ended", firstTarget, func(l *link.Link) { l.Deleted = true })
		h.expect("/summersale", 302, firstTarget)
		h.expect("/SUMMERSALE", 302, firstTarget)
		h.expect("/Ab1", 302, secondTarget)
		h.expect("/ab1", 404, "")
		h.expect("/AGAIN", 302, secondTarget)
		h.expect("/again", 410, "")
		h.expect("/ended", 410, "")
	})
}

func TestInAnOutageAPathIsAnsweredOnlyAsItWasBefore(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("Docs", firstTarget, forwardsPath)
		h.expect("/docs/known", 302, firstTarget+"/known")
		h.db.setFaults(faults{noQuorum: true, noReplica: true})
		time.Sleep(time.Minute)
		h.expect("/docs/known", 302, firstTarget+"/known")
		h.expect("/docs/new", 503, "")
	})
}

func TestAPathThatWasJustVisitedStillFollowsChanges(t *testing.T) {
	withFakeClock(t, func(h harness) {
		h.storeLink("docs", firstTarget, forwardsPath)
		h.storeLink("docs/a", secondTarget)
		h.expect("/docs/a/x", 302, firstTarget+"/a/x")
		h.expect("/docs/b", 302, firstTarget+"/b")
		h.storeLink("docs/b", secondTarget)
		h.publishNotice(h.storeLink("docs/a", secondTarget, forwardsPath))
		time.Sleep(refusalMaxAge - time.Millisecond)
		h.expect("/docs/a/x", 302, secondTarget+"/x")
		time.Sleep(time.Millisecond)
		h.expect("/docs/b", 302, secondTarget)

		h.expect("/docs/c", 302, firstTarget+"/c")
		h.publishNotice(h.storeLink("docs", firstTarget))
		time.Sleep(refusalMaxAge - time.Millisecond)
		h.expect("/docs", 302, firstTarget)
		h.expect("/docs/c", 404, "")
	})
}
