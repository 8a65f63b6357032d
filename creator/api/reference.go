package api

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"billet/creator/httpx"
)

// document records an operation in the order of registration, which OpenAPI's maps forget.
func (a *api) document(op *huma.Operation) {
	o := httpx.Operation{ID: op.OperationID, Method: op.Method, Path: op.Path, Summary: op.Summary}
	for _, p := range op.Parameters {
		f := fieldOf(p.Name, p.Schema)
		f.Type, f.Required = f.Type+", in the "+p.In, p.Required
		o.Parameters = append(o.Parameters, f)
	}
	if op.RequestBody != nil && op.OperationID != importOperation {
		o.Body = fieldsOf(a.huma.OpenAPI().Components.Schemas.SchemaFromRef(op.RequestBody.Content["application/json"].Schema.Ref))
	}
	for _, status := range slices.Sorted(maps.Keys(op.Responses)) {
		response := op.Responses[status]
		f := httpx.Field{Type: strings.Join(slices.Sorted(maps.Keys(response.Content)), " or ")}
		for _, media := range response.Content {
			if media.Schema != nil && media.Schema.Ref != "" {
				f = fieldOf("", media.Schema)
			}
		}
		f.Name, f.Doc = strings.Replace(status, "default", "other", 1), response.Description
		o.Answers = append(o.Answers, f)
	}
	a.reference.Operations = append(a.reference.Operations, o)
}

func (a *api) finishReference() httpx.Reference {
	schemas := a.huma.OpenAPI().Components.Schemas.Map()
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		a.reference.Objects = append(a.reference.Objects, httpx.Object{Name: name, Fields: fieldsOf(schemas[name])})
	}
	return a.reference
}

// fieldsOf puts the required fields first.
func fieldsOf(object *huma.Schema) []httpx.Field {
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(object.Properties)), func(name string) bool { return slices.Contains(object.Required, name) })
	var fields []httpx.Field
	for i, name := range slices.Concat(object.Required, optional) {
		fields = append(fields, fieldOf(name, object.Properties[name]))
		fields[i].Required = i < len(object.Required)
	}
	return fields
}

func fieldOf(name string, s *huma.Schema) httpx.Field {
	f := httpx.Field{Name: name, Type: s.Type, Doc: s.Description}
	switch {
	case s.Ref != "":
		f.Type, f.Object = path.Base(s.Ref), path.Base(s.Ref)
	case s.Items != nil:
		item := fieldOf("", s.Items)
		f.Type, f.Object = "list of "+item.Type, item.Object
	case len(s.Enum) > 0:
		f.Type = strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Enum), "[]"), " ", " | ")
	case s.Format == "date-time":
		f.Type = "time"
	}
	if s.Default != nil {
		f.Doc = strings.TrimSpace(fmt.Sprintf("%s The default is %v.", f.Doc, s.Default))
	}
	f.Type = cmp.Or(f.Type, "object")
	return f
}
