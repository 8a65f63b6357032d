package released

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"reflect"
	"strings"

	"billet/test/testbed"
)

// ListGoClient describes the exported API of the client package in a checkout of
// Billet, as the compiler sees it.
func ListGoClient(bed *testbed.Bed, checkout string) (Facts, error) {
	const importPath = "billet/client"
	compiled, err := bed.Output("go", "-C", checkout, "list", "-export", "-f", "{{.Export}}", importPath)
	if err != nil {
		return nil, err
	}
	open := func(string) (io.ReadCloser, error) { return os.Open(compiled) }
	pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(importPath)
	if err != nil {
		return nil, err
	}
	var facts Facts
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		subject := "client." + name
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			facts.add(subject, fmt.Sprintf("const %s = %s", typeName(object.Type()), object.Val().ExactString()))
		case *types.Var:
			facts.add(subject, "var "+typeName(object.Type()))
		case *types.Func:
			facts.add(subject, typeName(object.Type()))
		case *types.TypeName:
			facts.addType(subject, object.Type())
		}
	}
	return facts, nil
}

func (f *Facts) addType(subject string, declared types.Type) {
	f.add(subject, "is a type")
	if structure, ok := declared.Underlying().(*types.Struct); ok {
		f.addFields(subject, structure)
	}
	// A pointer has the methods of its value too.
	for prefix, receiver := range map[string]types.Type{"": declared, "*": types.NewPointer(declared)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				f.add(prefix+subject+"."+method.Obj().Name(), typeName(method.Type()))
			}
		}
	}
}

func (f *Facts) addFields(subject string, structure *types.Struct) {
	hasExportedFields := false
	for i := range structure.NumFields() {
		field := structure.Field(i)
		if !field.Exported() {
			continue
		}
		hasExportedFields = true
		name := subject + "." + field.Name()
		f.add(name, "field "+typeName(field.Type()))
		if field.Embedded() {
			f.add(name, "embedded")
		}
		if jsonName, _, _ := strings.Cut(reflect.StructTag(structure.Tag(i)).Get("json"), ","); jsonName != "" {
			f.add(name, "JSON name "+jsonName)
		}
	}
	// A program that uses == on a struct stops compiling if the struct gains a slice or a map.
	if hasExportedFields && types.Comparable(structure) {
		f.add(subject, "can be compared with ==")
	}
}

// typeName leaves the names of parameters out, since a caller cannot depend on them.
func typeName(t types.Type) string {
	signature, ok := t.(*types.Signature)
	if !ok {
		return types.TypeString(t, (*types.Package).Name)
	}
	parameters := typeNames(signature.Params())
	if signature.Variadic() {
		last := len(parameters) - 1
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	return fmt.Sprintf("func(%s) (%s)", strings.Join(parameters, ", "), strings.Join(typeNames(signature.Results()), ", "))
}

func typeNames(tuple *types.Tuple) []string {
	var names []string
	for variable := range tuple.Variables() {
		names = append(names, typeName(variable.Type()))
	}
	return names
}
