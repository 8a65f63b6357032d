package httpx

import (
	"bytes"
	"cmp"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"billet/creator/admission"
)

// largeLimit is the length of list from which a read waits among the large ones.
const largeLimit = 100

// Answer has handle make the answer to a read in memory, and sends it if the budget
// has room. So a caller who reads slowly holds only counted bytes. After an error, nothing was sent.
func Answer(answers *admission.Answers, w http.ResponseWriter, r *http.Request, handle func(http.ResponseWriter)) error {
	limit, _ := strconv.Atoi(r.URL.Query().Get("limit")) // the handler refuses a bad one
	answer := &heldAnswer{header: w.Header().Clone()}
	// A report may hold thousands of links, however few it lists.
	isReport := strings.Contains(r.Pattern, "/reports/") || strings.Contains(r.Pattern, "/overview")
	release, err := answers.Make(r.Context(), limit > largeLimit || isReport, func() int {
		handle(answer)
		return answer.body.Len()
	})
	if err != nil {
		return err
	}
	defer release()
	maps.Copy(w.Header(), answer.header)
	w.WriteHeader(cmp.Or(answer.status, http.StatusOK))
	_, _ = answer.body.WriteTo(w) // fails only if the caller has left
	return nil
}

// heldAnswer is an http.ResponseWriter that sends nothing.
type heldAnswer struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (a *heldAnswer) Header() http.Header         { return a.header }
func (a *heldAnswer) Write(p []byte) (int, error) { return a.body.Write(p) }
func (a *heldAnswer) WriteHeader(status int)      { a.status = cmp.Or(a.status, status) }
