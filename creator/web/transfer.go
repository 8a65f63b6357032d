package web

import (
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"billet/creator/bulk"
	"billet/creator/httpx"
	"billet/internal/link"
	"billet/internal/transfer"
	"billet/internal/transfer/importfile"
	"billet/internal/transfer/rows"
)

const (
	transferPath, exportPath = Prefix + "transfer", Prefix + "export"
	uploadRoute, exportRoute = "POST " + transferPath, "GET " + exportPath
	// maxRemarks is how many failures, and how many warnings, the page lists.
	maxRemarks = 200
)

type transferView struct {
	frame
	Form   form
	Result *importResult
	// Preview and Kept are of a file that its user may want to send again with other choices.
	Preview importfile.Preview
	Kept    string // see keptfile.go
	// These are addresses.
	Upload, CSV, JSONLines string
}

func (rq request) newTransferView() transferView {
	export := func(format string) string { return rq.forThisOwner(withQuery(exportPath, "format", format)) }
	return transferView{
		frame: rq.frame("Import & export", "Transfer"), Form: form{fields: rq.importFields(), values: url.Values{}},
		Upload: rq.forThisOwner(transferPath), CSV: export("csv"), JSONLines: export("jsonl"),
	}
}

// Fields are those that an import knows.
func (transferView) Fields() []rows.Field { return rows.Fields() }

// importResult collects an import's outcome. A browser reads no answer until its
// upload has ended, so the page shows it all at once.
type importResult struct {
	bulk.ImportSummary
	DryRun                   bool
	Stopped                  string
	Notes                    []string
	Failures, Warned, Edited []remark

	wording httpx.Wording
}

type remark struct {
	transfer.Location
	Text string
}

func (r *importResult) Progress(bulk.ImportSummary) error { return nil }

func (r *importResult) Row(o bulk.Outcome) error {
	switch {
	case o.Note != "":
		r.Notes = append(r.Notes, sentence(o.Note+r.wording.Advice[o.NoteCause]))
	case o.Err != nil && len(r.Failures) < maxRemarks:
		r.Failures = append(r.Failures, remark{o.Location, r.wording.Apply(o.Err).Error()})
	case o.Err == nil && o.Warning != "" && len(r.Warned) < maxRemarks:
		r.Warned = append(r.Warned, remark{o.Location, o.Warning})
	}
	if o.Updated != nil && len(r.Edited) < maxRemarks {
		r.Edited = append(r.Edited, remark{o.Location, o.Ref.Key + ": " + strings.Join(o.Updated, ", ")})
	}
	return nil
}

// Heading must not read as a success unless it was one.
func (r *importResult) Heading() string {
	wroteNothing := r.Created+r.Updated+r.Domains+r.Blocks+r.Tokens == 0
	isWhole := r.Failed == 0 && r.Stopped == ""
	switch {
	case r.DryRun:
		return "Checked, and nothing was written"
	case wroteNothing && isWhole:
		return "Nothing new to import"
	case wroteNothing:
		return "Nothing was imported"
	case isWhole:
		return "Imported"
	}
	return "Imported in part"
}

// Unlisted is how many failures and warnings the page has no room for.
func (r *importResult) Unlisted() int64 {
	return r.Failed + r.Warnings - int64(len(r.Failures)+len(r.Warned))
}

func (rq request) importFields() []field {
	fields := []field{
		{Name: "dry_run", Label: "Action", Options: []option{{"", "Import"}, {"true", "Only check the file"}}},
		{Name: "update", Label: "Links that are already there", Options: []option{{"", "Stay as they are"}, {"true", "Are edited to match the file"}, {"force", "Are edited, even if they are newer"}}},
		{Name: "date_order", Label: "03/04/2024 means", Options: []option{{"", "Tell from the file"}, {"dmy", "3 April"}, {"mdy", "March 4"}, {"ymd", "The year is first"}}},
		{Name: "tz", Label: "Time zone", Hint: "Of times that name none; UTC if empty"},
		{Name: "site", Label: "Site", Hint: "Of relative targets, such as /about"},
	}
	if rq.caller.IsAdmin() {
		fields = append(fields, field{Name: "owner", Label: "Owner", Hint: "If empty, the file's, or you"})
	}
	return append(fields, field{Name: "file"})
}

func (rq request) transferPage() error {
	rq.render(http.StatusOK, "transfer", rq.newTransferView())
	return nil
}

func (rq request) upload() error {
	stream := httpx.NewStream(rq.w, rq.r.Body, nil)
	rq.r.Body = io.NopCloser(stream)
	view := rq.newTransferView()
	file, err := rq.uploadedFile(view.Form.values)
	if err != nil {
		view.Form.refusal = rq.refusal(err)
	} else if keeper := keep(file); !rq.importFile(keeper, &view) {
		// The copy needs memory until the page is sent, and so counts as a transfer.
		if end, err := rq.Importer.Transfers.Begin(rq.caller.Owner); err == nil {
			defer end()
			view.Kept = keeper.fieldValue()
		}
	}
	discardUpload(stream)
	rq.render(rq.statusOf(view.Form.refusal), "transfer", view)
	return nil
}

// importFile puts the outcome in the view, and reports whether the file is done with.
func (rq request) importFile(file io.Reader, view *transferView) (done bool) {
	form := &view.Form
	// The choices were for another sheet's columns.
	if form.Value("sheet") != form.Value("shown_sheet") {
		form.values.Del(columnField)
	}
	options := bulk.ImportOptions{
		Owner: form.Value("owner"), DryRun: form.Value("dry_run") != "", Update: form.Value("update") != "", Force: form.Value("update") == "force",
		DateOrder: form.Value("date_order"), Zone: form.Value("tz"), Sheet: form.Value("sheet"), Site: form.Value("site"),
		Columns: slices.DeleteFunc(slices.Clone(form.values[columnField]), func(choice string) bool { return choice == "" }), Preview: &view.Preview,
	}
	result := &importResult{DryRun: options.DryRun, wording: rq.wording}
	var err error
	result.ImportSummary, err = rq.Importer.Import(rq.ctx, rq.caller, file, options, result)
	switch {
	case err != nil && !result.Began():
		form.refusal = rq.refusal(err)
	case err != nil:
		result.Stopped, view.Result = sentence(rq.refusal(err).Error()), result
	default:
		view.Result = result
	}
	if err == nil && !result.DryRun && result.Failed == 0 {
		view.Preview = importfile.Preview{}
		return true
	}
	// No choice mends a file that cannot be read at all.
	if form.Failed() && form.refusal.Field == "file" && len(view.Preview.Sheets) < 2 {
		view.Preview = importfile.Preview{}
		return true
	}
	if form.Failed() && (form.refusal.Field == "file" || form.refusal.Field == columnField) {
		form.refusal.Field = "" // which has no one control to show it
	}
	if sheets := view.Preview.Sheets; len(sheets) > 1 {
		choices := []option{{"", "Choose…"}}
		for _, sheet := range sheets {
			choices = append(choices, option{sheet, sheet})
		}
		form.fields = slices.Insert(form.fields, 0, field{Name: "sheet", Label: "Sheet", Options: choices})
		form.values.Set("sheet", view.Preview.Sheet)
	}
	return false
}

// discardUpload takes the rest of a refused file, because a browser that is cut off while it sends shows no page.
func discardUpload(stream *httpx.Stream) {
	_, _ = io.CopyN(io.Discard, stream, maxDiscarded) // the page is worth a try whatever happened
	stream.ExtendWriteDeadline()
}

// uploadedFile reads the form's other fields, which the page puts before the file so that it need not be stored.
func (rq request) uploadedFile(values url.Values) (io.Reader, error) {
	const maxFields, maxValue = 1000, 1 << 10 // there is one for each column
	parts, err := rq.r.MultipartReader()
	for i := 0; err == nil && i < maxFields; i++ {
		var part *multipart.Part
		if part, err = parts.NextPart(); err != nil {
			break
		}
		switch part.FormName() {
		case "file":
			return part, nil
		case "kept":
			return openKept(part)
		}
		var value []byte
		value, err = io.ReadAll(io.LimitReader(part, maxValue))
		if notText(string(value)) {
			return nil, errNotText()
		}
		values.Add(part.FormName(), string(value))
	}
	return nil, link.Refuse(link.Invalid, "file", "is missing")
}

func (rq request) downloadSample() error {
	rq.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	rq.w.Header().Set("Content-Disposition", `attachment; filename="billet-sample.csv"`)
	_, _ = io.WriteString(rq.w, rows.Sample) // fails only if the visitor has left
	return nil
}

func (rq request) download() error {
	format := rq.r.Form.Get("format")
	stream := httpx.NewStream(rq.w, rq.r.Body, httpx.ExportHeader(format))
	filter, err := rq.filterOf(rq.listFilters())
	if err == nil {
		err = rq.Exporter.Export(rq.ctx, rq.caller, bulk.ExportOptions{Format: transfer.Format(format), Filter: filter}, stream)
	}
	if err != nil && stream.Begun() {
		_ = rq.refusal(err) // which logs a fault
		stream.Abort()
	}
	return err
}
