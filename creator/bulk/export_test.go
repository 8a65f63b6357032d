package bulk_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"billet/creator/bulk"
	"billet/creator/creatortest"
	"billet/internal/link"
	"billet/internal/transfer"
)

func TestThePartsOfAnExportRestoreEveryLinkOnce(t *testing.T) {
	const links, parts = 60, 3
	from, to := creatortest.New(t), creatortest.New(t)
	for i := range links {
		from.Create(creatortest.To(fmt.Sprint("example.com/", i)))
	}
	var created int64
	for part := range parts {
		var file strings.Builder
		from.Check(from.Exporter.Export(t.Context(), creatortest.Admin(), bulk.ExportOptions{Format: transfer.JSONLines, Part: fmt.Sprint(part+1, "/", parts)}, &file))
		sum, err := to.Importer.Import(t.Context(), creatortest.Admin(), strings.NewReader(file.String()), bulk.ImportOptions{}, new(failures))
		if created += sum.Created; err != nil || sum.Created == 0 || sum.Existing+sum.Failed > 0 {
			t.Errorf("part %d gave %+v, %v", part+1, sum, err)
		}
	}
	if created != links {
		t.Errorf("the parts held %d of %d links", created, links)
	}
	for _, part := range []string{"0/3", "4/3", "1/0", "2", "1/2/3", "a/b"} {
		from.Refused(link.Invalid, from.Exporter.Export(t.Context(), creatortest.Admin(), bulk.ExportOptions{Format: transfer.JSONLines, Part: part}, io.Discard))
	}
}
