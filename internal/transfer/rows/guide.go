package rows

import "strings"

// Sample is a spreadsheet for people to start from.
const Sample = "url,key,title,tags,expires\r\n" +
	"https://example.com/spring-sale,spring,Spring sale,ads|spring,2099-06-30 18:00\r\n" +
	"https://example.com/handbook,handbook,Staff handbook,internal,\r\n" +
	"https://example.com/blog/hello,,A row without a key gets a new one,,\r\n"

// Field is something that a column may hold, as it is described to people.
type Field struct {
	Name     string
	Holds    string
	Headings []string // the commonest of those that mean it, beside its name
}

// Fields describes the columns of a spreadsheet. Only the first is required.
func Fields() (described []Field) {
	const mostHeadings = 4
	for _, f := range fields {
		if f.holds != "" {
			headings := strings.FieldsFunc(strings.ReplaceAll(f.headings, ", ", ","), func(r rune) bool { return r == ',' })
			described = append(described, Field{f.label, f.holds, headings[:min(len(headings), mostHeadings)]})
		}
	}
	return described
}
