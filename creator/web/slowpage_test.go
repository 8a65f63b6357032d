package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"billet/creator/bulk"
	"billet/internal/requests"
)

func TestASlowPageSendsItsProgressAtOnceAndThenTheRest(t *testing.T) {
	u, w := &ui{assets: loadAssets()}, httptest.NewRecorder()
	u.pages = u.loadPages()
	rq := request{ui: u, w: w, r: httptest.NewRequest(http.MethodPost, manyPath, nil)}
	view := manyView{frame: frame{request: new(requests.Record)}, List: listPath}
	page := rq.newSlowPage("many", view)
	for done := range int64(2) {
		if err := page.report(progress{Doing: "Changing", Done: 1000 * (done + 1), Total: 3000}); err != nil {
			t.Fatal(err)
		}
	}
	if sent := w.Body.String(); !w.Flushed || !strings.Contains(sent, "Changing: 2,000 of 3,000") || strings.Contains(sent, "</main>") {
		t.Fatalf("during the work, the browser has:\n%s", sent)
	}
	view.Result = &manyResult{UpdateSummary: bulk.UpdateSummary{Matched: 3000, Changed: 3000}}
	page.finish(http.StatusOK, view)
	for _, part := range []string{"<h1>", progressMark, "<h2>Done</h2>", "</html>"} {
		if strings.Count(w.Body.String(), part) != 1 {
			t.Fatalf("the page must have %s once:\n%s", part, w.Body)
		}
	}
}
