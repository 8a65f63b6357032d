package web_test

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"
)

// sendImportForm takes names and values, in the order of the page's controls.
func (b *script) sendImportForm(fields ...string) *httptest.ResponseRecorder {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		b.Check(form.WriteField(fields[i], fields[i+1]))
	}
	b.Check(form.Close())
	r := httptest.NewRequest(http.MethodPost, "/-/transfer", &body)
	r.Header.Set("Content-Type", form.FormDataContentType())
	return b.send(r)
}

func TestAnUploadAndItsChoicesAreKeptUntilItIsImported(t *testing.T) {
	b := signInScript(t)
	keptIn := func(w *httptest.ResponseRecorder) string {
		return regexp.MustCompile(`name="kept" value="([^"]*)"`).FindStringSubmatch(w.Body.String())[1]
	}
	asked := b.expect(b.sendImportForm("file", "key,url,Ends\nsale,/sale,2090-01-01\n"), http.StatusUnprocessableEntity,
		`"Ends" holds dates`, `<option value="" selected>Choose…</option>`, `<option value="Ends=expires_at">`, ">2090-01-01</td>")
	twice := b.expect(b.sendImportForm("column", "key=key", "column", "Ends=key", "kept", keptIn(asked)), http.StatusUnprocessableEntity,
		"could each be the link's key", `<option value="Ends=key" selected>`)
	failed := b.expect(b.sendImportForm("column", "", "column", "Ends=expires_at", "kept", keptIn(twice)), http.StatusOK,
		"say which site it is on with the field Site below", `<option value="Ends=expires_at" selected>`)
	kept := keptIn(failed)
	b.expect(b.sendImportForm("column", "Ends=expires_at", "tz", "Mars/Gale", "kept", kept), http.StatusUnprocessableEntity, `name="column" value="Ends=expires_at"`, kept)
	b.expect(b.sendImportForm("kept", kept[:len(kept)/2]), http.StatusUnprocessableEntity, "id not arrive whole")
	b.expect(b.sendImportForm("column", "Ends=expires_at", "site", "a.test", "kept", kept), http.StatusOK, "<h2>Imported</h2>", `type="file"`)
	b.expect(b.get("/-/links/sale?view=settings"), http.StatusOK, "https://a.test/sale", "2090-01-01")
}
