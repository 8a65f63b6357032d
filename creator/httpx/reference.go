package httpx

// Reference is the OpenAPI document, arranged for people to read. The API builds
// it, and the web UI shows it.
type Reference struct {
	Operations []Operation
	Objects    []Object
}

// Operation is one route.
type Operation struct {
	ID, Method, Path, Summary string
	Parameters, Body          []Field
	Answers                   []Field // named by status
}

// Object is a JSON object that the API takes or gives.
type Object struct {
	Name   string
	Fields []Field
}

// Field is a parameter, a member of an object, or an answer.
type Field struct {
	Name, Type, Doc string
	Object          string // the Object that Type names, if it does
	Required        bool
}
