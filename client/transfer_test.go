package client_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"billet/client"
)

// clientAnswered returns a client whose server sends body and then ends cleanly.
// That is how a broken connection looks behind a proxy that speaks HTTP/1.0 to Billet.
func clientAnswered(t *testing.T, body string) *client.Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	api, err := client.New(server.URL, "token")
	if err != nil {
		t.Fatal(err)
	}
	return api
}

func TestAnExportThatEndsEarlyFailsAndIsMarkedOnce(t *testing.T) {
	const firstLine = `{"type":"export","format":1}` + "\n"
	tests := []struct {
		name, format, body string
		complete           bool
	}{
		{"complete JSON Lines", "jsonl", firstLine + `{"type":"end","records":0}` + "\n", true},
		{"no last line", "jsonl", firstLine, false},
		{"half of the last line", "jsonl", firstLine + `{"type":"end",`, false},
		{"complete CSV", "csv", "url\na.test\n", true},
		{"half of a row", "csv", "url\na.te", false},
		{"already marked by the server", "csv", "url\na.te" + client.CutShort + "\n", false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var file strings.Builder
			err := clientAnswered(t, test.body).Export(t.Context(), &file, client.ExportOptions{Format: test.format})
			if succeeded := err == nil; succeeded != test.complete {
				t.Errorf("got the error %v", err)
			}
			wantMarks := 1
			if test.complete {
				wantMarks = 0
			}
			if marks := strings.Count(file.String(), client.CutShort); marks != wantMarks {
				t.Errorf("the file has %d marks, want %d: %q", marks, wantMarks, file.String())
			}
		})
	}
}

func TestAnImportThatEndsWithoutASummaryFailsWithItsLastCounts(t *testing.T) {
	api := clientAnswered(t, `{"type":"progress","created":5}`+"\n")
	summary, err := api.Import(t.Context(), strings.NewReader("a.test"), client.ImportOptions{}, nil)
	if err == nil || summary.Created != 5 {
		t.Errorf("got %+v, %v", summary, err)
	}
}
