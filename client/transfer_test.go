package client_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"billet/client"
)

// A proxy that speaks HTTP/1.0 to Billet turns a broken connection into a clean end.
func TestAnAnswerThatEndsCleanlyButEarlyIsStillAFailure(t *testing.T) {
	var answer string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) }))
	defer server.Close()
	c, err := client.New(server.URL, "token")
	if err != nil {
		t.Fatal(err)
	}
	const start = `{"type":"export","format":1}` + "\n"
	for _, e := range []struct {
		format, answer string
		whole          bool
	}{
		{"jsonl", start + `{"type":"end","records":0}` + "\n", true}, {"jsonl", start, false}, {"jsonl", start + `{"type":"end",`, false},
		{"csv", "url\na.test\n", true}, {"csv", "url\na.te", false}, {"csv", "url\na.te" + client.CutShort + "\n", false},
	} {
		var file strings.Builder
		answer = e.answer
		err := c.Export(t.Context(), &file, client.ExportOptions{Format: e.format})
		if marks := strings.Count(file.String(), client.CutShort); e.whole != (err == nil) || e.whole != (marks == 0) || marks > 1 {
			t.Errorf("%q: got %v and the file %q", answer, err, file.String())
		}
	}
	answer = `{"type":"progress","created":5}` + "\n"
	if sum, err := c.Import(t.Context(), strings.NewReader("a.test"), client.ImportOptions{}, nil); err == nil || sum.Created != 5 {
		t.Errorf("an import with no summary: got %+v, %v", sum, err)
	}
}
