package released

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
)

// These are the parts of an OpenAPI document that a caller relies on.
type (
	apiDocument struct {
		Paths      map[string]map[string]apiOperation
		Components struct{ Schemas map[string]*apiSchema }
	}
	apiOperation struct {
		OperationID string
		Parameters  []apiParameter
		RequestBody apiBody
		Responses   map[string]apiBody
	}
	apiParameter struct {
		Name, In string
		Required bool
		Explode  bool
		Schema   *apiSchema
	}
	apiBody struct {
		Required bool
		Headers  map[string]json.RawMessage
		Content  map[string]struct{ Schema *apiSchema }
	}
	apiSchema struct {
		Ref        string `json:"$ref"`
		Type       apiTypes
		Format     string
		Default    json.RawMessage
		Enum       []json.RawMessage
		Required   []string
		Properties map[string]*apiSchema
		Items      *apiSchema
	}
)

// apiTypes is written as one name, or as a list such as ["string", "null"].
type apiTypes []string

func (types *apiTypes) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		text = fmt.Appendf(nil, "[%s]", text)
	}
	return json.Unmarshal(text, (*[]string)(types))
}

// ListAPI describes each operation in a deployment's OpenAPI document: its
// parameters, and the fields of its request and its responses.
func ListAPI(ctx context.Context, d *Deployment) (Facts, error) {
	response, err := d.Send(ctx, Request{Method: http.MethodGet, Path: "/api/openapi.json"})
	if err != nil {
		return nil, err
	}
	var document apiDocument
	if err := json.Unmarshal(response.Body, &document); err != nil {
		return nil, fmt.Errorf("read the OpenAPI document: %w", err)
	}
	lister := apiLister{schemas: document.Components.Schemas}
	for route, operations := range document.Paths {
		for method, operation := range operations {
			lister.operation(strings.ToUpper(method)+" "+route, operation)
		}
	}
	return lister.facts, nil
}

type apiLister struct {
	schemas map[string]*apiSchema
	facts   Facts
}

func (l *apiLister) operation(subject string, operation apiOperation) {
	l.facts.add(subject, "operation "+operation.OperationID)
	for _, parameter := range operation.Parameters {
		name := parameter.In + " " + parameter.Name
		if parameter.Required {
			l.facts.add(subject, requires+name)
		}
		value := parameter.Schema
		// A parameter that may be repeated still takes one value, written as before.
		if parameter.Explode && value.Items != nil {
			l.facts.add(subject+" "+name, "may be repeated")
			value = value.Items
		}
		l.walk(subject+" "+name, value, nil, l.input)
	}
	if operation.RequestBody.Required {
		l.facts.add(subject, requires+"a body")
	}
	for mediaType, content := range operation.RequestBody.Content {
		l.facts.add(subject, "reads "+mediaType)
		l.walk(subject+" body", content.Schema, nil, l.input)
	}
	for status, response := range operation.Responses {
		l.facts.add(subject, "answers "+status)
		answer := subject + " answer " + status
		for header := range response.Headers {
			l.facts.add(answer, "header "+header)
		}
		for mediaType, content := range response.Content {
			l.facts.add(answer, "content "+mediaType)
			l.walk(answer, content.Schema, nil, l.output)
		}
	}
}

// walk describes a value and the fields and items in it. It follows references,
// because a schema's name is not on the wire and may change.
func (l *apiLister) walk(subject string, value *apiSchema, enclosing []*apiSchema, describe func(string, *apiSchema)) {
	if value != nil && value.Ref != "" {
		value = l.schemas[path.Base(value.Ref)]
	}
	if value == nil || slices.Contains(enclosing, value) {
		return
	}
	describe(subject, value)
	enclosing = append(enclosing, value)
	for name, field := range value.Properties {
		l.walk(subject+"."+name, field, enclosing, describe)
	}
	l.walk(subject+"[]", value.Items, enclosing, describe)
}

// input lists each type apart, since an input may come to accept more of them.
func (l *apiLister) input(subject string, value *apiSchema) {
	for _, name := range value.Type {
		l.facts.add(subject, strings.TrimSpace("accepts "+name+" "+value.Format))
	}
	for _, choice := range value.Enum {
		l.facts.add(subject, "accepts "+string(choice))
	}
	if value.Default != nil {
		l.facts.add(subject, "default "+string(value.Default))
	}
	for _, name := range value.Required {
		l.facts.add(subject, requires+name)
	}
}

// output lists the types together, since one more would surprise a caller.
func (l *apiLister) output(subject string, value *apiSchema) {
	l.facts.add(subject, strings.TrimSpace("is "+strings.Join(value.Type, " or ")+" "+value.Format))
	for _, choice := range value.Enum {
		l.facts.add(subject, "may be "+string(choice))
	}
	for _, name := range value.Required {
		l.facts.add(subject+"."+name, "always present")
	}
}
