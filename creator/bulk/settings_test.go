package bulk_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/creator/links"
	"billet/internal/link"
	"billet/internal/link/linktest"
)

func TestEverySettingSurvivesExportAndImport(t *testing.T) {
	from, to := creatortest.New(t), creatortest.New(t)
	made := from.Create(links.Request{Settings: linktest.Full(t)})
	mustImport(to, creatortest.Admin(), bulk.ImportOptions{}, mustExport(from, creatortest.Admin()), 1, 0)
	if diff := cmp.Diff(linktest.Full(t), to.Get(made.Key).Settings); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
	if again := to.Create(links.Request{Settings: linktest.Full(t)}); again.Key != made.Key {
		t.Errorf("after the import, the same request gave %s and not %s", again.Key, made.Key)
	}
}

func TestAPurgeErasesEveryOption(t *testing.T) {
	h := creatortest.New(t)
	made := h.Create(links.Request{Settings: linktest.Full(t)})
	_, err := bulk.Purge(t.Context(), h.DB, bulk.PurgeOptions{EndedBefore: made.ExpiresAt}, func(bulk.PurgeSummary) {})
	h.Check(err)
	row, err := h.DB.Link(t.Context(), made.Ref)
	if err != nil || row.URL != "" || link.EncodeOptions(row.Options) != "" {
		t.Errorf("the row is %+v, %v", row, err)
	}
}
